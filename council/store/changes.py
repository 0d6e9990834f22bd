"""Cheap ways for a long-lived reader to tell that the record has changed."""

from council.core.subject import Pin
from council.store.database import Database

# The last clause covers the runs that a lane may inherit from, which are older than its first.
_BEARING_ON = """select
    (select max(seq) from verdicts where diff_sha = :diff_sha),
    (select max(seq) from answers where diff_sha = :diff_sha),
    (select max(seq) from standings where lane = :lane or diff_sha = :diff_sha
        or run_seq < coalesce((select min(seq) from runs where lane = :lane), 9e18))"""


def revision(db: Database) -> object:
    """Differs after any write by another connection."""
    return db.value("pragma data_version")


def revision_of(db: Database, pin: Pin) -> object:
    """Differs after a write that could change what holds for this diff in this lane."""
    return db.rows(_BEARING_ON, {"lane": pin.lane, "diff_sha": pin.diff_sha})
