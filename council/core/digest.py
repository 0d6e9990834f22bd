"""Stable hashes of values."""

import hashlib

import msgspec


def digest(*values: object) -> str:
    """SHA-256 of the values as JSON with sorted keys."""
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic")).hexdigest()


def short(sha: str | None) -> str:
    return sha[:12] if sha else "-"
