"""The live view. It only reads the record."""
