"""The record's tables. A released migration never changes: add a new one, and raise `database.VERSION`."""

from sqlite_utils import Database, Migrations

migrations = Migrations("council")


@migrations()
def m001_tables(db: Database) -> None:
    def table(name: str, *indexes: list[str], pk: str = "seq", **columns: type) -> None:
        created = db.create_table(name, ({"seq": int} if pk == "seq" else {}) | columns, pk=pk)
        for index in indexes:
            created.create_index(index)

    table(
        "runs",
        ["lane", "round"],
        ["lane"],
        ["diff_sha"],
        ["commit_sha"],
        ["ended"],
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
    table("events", ["run"], run=str, at=float, type=str, json=str)
    table(
        "verdicts",
        ["run"],
        ["diff_sha", "policy_sha"],
        run=str,
        verdict=str,
        lane=str,
        diff_sha=str,
        policy_sha=str,
        json=str,
    )
    table(
        "standings",
        ["lane"],
        ["commit_sha"],
        ["diff_sha"],
        run=str,
        lane=str,
        commit_sha=str,
        diff_sha=str,
        json=str,
    )
    table("answers", ["diff_sha"], id=str, run=str, seat=str, diff_sha=str, json=str)
    table("receipts", ["seat"], run=str, seat=str, role=str, state=str, reused=int, seconds=float, json=str)
    table("concern_ids", ["seed"], pk="id", id=str, seed=str)
    table("diffs", pk="sha", sha=str, zlib=bytes)
    table("leftovers", ["run"], run=str, json=str)
    table("cancels", ["run"], run=str, seat=str)
    for name in ("runs", "answers"):
        db.table(name).create_index(["id"], unique=True)
