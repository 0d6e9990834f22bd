"""Cheap ways for a long-lived reader to tell that the record has changed."""

from council.store.database import Database

# A finding or a concern counts wherever it was raised: a lane answers for any run on one of its commits.
_BEARING_ON = """select
    (select max(seq) from verdicts where diff_sha = :diff_sha),
    (select max(seq) from answers where diff_sha = :diff_sha or json_array_length(json, '$.findings')),
    (select max(seq) from standings)"""


def revision(db: Database) -> object:
    """Differs after any write by another connection."""
    return db.value("pragma data_version")


def revision_of(db: Database, diff_sha: str) -> object:
    """Differs after a write that could change what holds for this diff."""
    return db.rows(_BEARING_ON, {"diff_sha": diff_sha})
