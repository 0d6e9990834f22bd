"""Deleting what is bulky in old runs. Verdicts, reviews, rounds and pinned diffs stay."""

import shutil

from msgspec import Struct

from council.core.events import OutputSeen
from council.store.record import Record

_OUTPUT_EVENTS = f"from events where run = ? and type = '{OutputSeen.__name__}'"


class Freed(Struct):
    runs: int = 0
    files: int = 0
    bytes: int = 0
    events: int = 0


def prune(record: Record, before: float, freed: Freed, *, dry_run: bool) -> None:
    """Prune the runs that were over by `before`, and add to `freed` what went, or would go."""
    db, runs = record.db, record.runs
    for (id,) in db.rows("select id from runs where coalesce(ended, started) <= ?", [before]):
        folder = runs.transcripts(id)
        if not (folder.exists() or db.value(f"select 1 {_OUTPUT_EVENTS}", [id])):
            continue
        if (run := runs.get(id)) and runs.is_alive(run):
            continue
        with db.faults():
            sizes = [file.lstat().st_size for file in folder.rglob("*") if not file.is_dir()]
            freed.runs += 1
            freed.files += len(sizes)
            freed.bytes += sum(sizes)
            freed.events += db.value(f"select count(*) {_OUTPUT_EVENTS}", [id])
            if not dry_run:
                db.execute(f"delete {_OUTPUT_EVENTS}", [id])
                if folder.exists():
                    shutil.rmtree(folder)
