"""The record's tables. A released migration never changes: add a new one, and raise `schema.VERSION`."""

import msgspec
from sqlite_utils import Database, Migrations

from council.core.fingerprint import fingerprint_of
from council.core.memory import Run, Standing, WaiverEntry

migrations = Migrations("council")


@migrations()
def m001_tables(db: Database) -> None:
    _create_log(
        db,
        "runs",
        id=str,
        purpose=str,
        started=float,
        ended=float,
        lane=str,
        round=int,
        commit_sha=str,
        diff_sha=str,
        policy_sha=str,
        json=str,
    )
    _create_log(db, "events", run=str, at=float, type=str, json=str)
    _create_log(db, "verdicts", run=str, verdict=str, lane=str, diff_sha=str, policy_sha=str, json=str)
    _create_log(db, "standings", run=str, lane=str, commit_sha=str, diff_sha=str, json=str)
    _create_log(db, "answers", id=str, run=str, seat=str, diff_sha=str, json=str)
    _create_log(db, "receipts", run=str, seat=str, role=str, state=str, reused=int, seconds=float, json=str)
    _create_log(db, "leftovers", run=str, json=str)
    _create_log(db, "cancels", run=str, seat=str)
    db.create_table("concern_ids", {"id": str, "seed": str}, pk="id")
    db.create_table("diffs", {"sha": str, "zlib": bytes}, pk="sha")

    indexes = {
        "runs": ["lane round", "lane", "diff_sha", "commit_sha", "ended"],
        "events": ["run"],
        "verdicts": ["run", "diff_sha policy_sha"],
        "standings": ["lane", "commit_sha", "diff_sha"],
        "answers": ["diff_sha"],
        "receipts": ["seat"],
        "concern_ids": ["seed"],
        "leftovers": ["run"],
        "cancels": ["run"],
    }
    for table, keys in indexes.items():
        for columns in keys:
            db.table(table).create_index(columns.split())
    db.table("runs").create_index(["id"], unique=True)
    db.table("answers").create_index(["id"], unique=True)


@migrations()
def m002_pieces(db: Database) -> None:
    """Let verdicts and standings be stored in pieces (see pieces.py). The rows so far stay whole."""
    db.create_table("pieces", {"id": int, "digest": bytes, "text": str}, pk="id")
    db.table("pieces").create_index(["digest"], unique=True)
    _replace_with_view(db, "verdicts", "verdict_rows")
    _replace_with_view(db, "standings", "standing_rows")


@migrations()
def m003_prints_and_waivers(db: Database) -> None:
    """Index the concerns by their code, and copy the waivers out of the standings into a ledger."""
    db.create_table("prints", {"print": str, "diff_sha": str}, pk=("print", "diff_sha"))
    db.create_table("contents", {"content": str, "run": str}, pk=("content", "run"))
    _create_log(db, "waivers", concern=str, run=str, json=str)
    db.table("waivers").create_index(["concern"])

    def write(entry: WaiverEntry) -> None:
        row = [entry.concern, entry.run, msgspec.json.encode(entry).decode()]
        db.execute("insert into waivers (concern, run, json) values (?, ?, ?)", row)

    held: dict[tuple[str, str], WaiverEntry] = {}  # by lane and concern
    rows = db.execute(
        "select standings.json, runs.json from standings join runs on id = run order by standings.seq"
    )
    for standing_text, run_text in rows.fetchall():
        standing, run = (
            msgspec.json.decode(standing_text, type=Standing),
            msgspec.json.decode(run_text, type=Run),
        )
        for concern in standing.concerns:
            for each in " ".join(fingerprint_of(concern)).split():
                db.execute("insert or ignore into prints values (?, ?)", [each, standing.diff_sha])
            key = (standing.lane or standing.diff_sha, concern.id)
            old = held.get(key)
            if old and old.waiver != concern.waiver:
                if (
                    run.pin.is_pull_request
                    and run.purpose != "unwaive"
                    and not (old.waiver.by_comment or concern.waiver)
                ):
                    continue  # the pull request ignored a local waiver, and nobody took it back
                write(msgspec.structs.replace(held.pop(key), run=run.id, taken_back=True))
            if concern.waiver and key not in held:
                held[key] = WaiverEntry(
                    concern=concern.id,
                    run=run.id,
                    waiver=concern.waiver,
                    path=concern.path,
                    claims=concern.claims,
                )
                write(held[key])


def _create_log(db: Database, name: str, **columns: type) -> None:
    """Create a table whose rows are numbered in the order in which they were written."""
    db.create_table(name, {"seq": int} | columns, pk="seq")


def _replace_with_view(db: Database, view: str, table: str) -> None:
    """Rename a table, and put in its place a view that joins each row's pieces into its `json`.

    The triggers let the view be written to as the table was, as by a gate that began before the upgrade.
    """
    names = [column.name for column in db.table(view).columns]
    columns = ", ".join(names)
    lookup_columns = columns.removesuffix(", json")
    new_values = ", ".join(f"new.{name}" for name in names)

    db.execute(f"alter table {view} rename to {table}")
    db.execute(f"alter table {table} add column pieces text")
    db.execute(f"""create view {view} as select {lookup_columns}, coalesce(json, (
        select group_concat(text, '') from (
            select pieces.text from json_each({table}.pieces) as listed
            join pieces on pieces.id = listed.value order by listed.key
        )
    )) as json from {table}""")

    writes = {
        "insert": f"insert into {table} ({columns}) values ({new_values})",
        "update": f"update {table} set ({columns}) = ({new_values}) where seq = old.seq",
        "delete": f"delete from {table} where seq = old.seq",
    }
    for verb, statement in writes.items():
        db.execute(f"create trigger {view}_{verb} instead of {verb} on {view} begin {statement}; end")
