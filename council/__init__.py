"""A merge gate. Its modules are internal: the public interface is the CLI and its formats."""

__version__ = "0.1.0"
