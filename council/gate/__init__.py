"""The pipeline, from a pinned diff to a recorded verdict."""
