"""The tour that `council demo` gives."""
