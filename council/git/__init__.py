"""Diffs and trees."""
