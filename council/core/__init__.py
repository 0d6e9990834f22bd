"""Frozen types and events. No I/O."""
