"""Runs, what happened in them, and their verdicts."""

import os
import platform
import time
import zlib
from pathlib import Path
from typing import Any, cast

from msgspec import Struct, structs

from council.core import events
from council.core.errors import CouncilError
from council.core.memory import Purpose, Run
from council.core.request import Request
from council.core.seat import Role
from council.core.subject import Pin
from council.core.verdict import Receipt, Verdict
from council.core.view import RunView
from council.store.database import Database

_EVENT = cast(Any, events.Event)
_CLOCK_SLACK = 2.0  # a process's start time is derived from the boot time, which clock changes move


class Leftover(Struct, frozen=True, omit_defaults=True):
    """A process or a scratch folder that a killed run would leave behind."""

    folder: str | None = None
    pid: int | None = None
    started: float = 0.0
    token: str = ""


def prompt_file(transcript: Path) -> Path:
    """Where the prompt of an attempt is kept, beside its reply."""
    return transcript.with_suffix(".prompt.txt")


def words_file(transcript: Path) -> Path:
    """Where a reply that is a stream of events is also kept in readable form."""
    return transcript.with_suffix(".words.txt")


class Runs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def start(self, purpose: Purpose, request: Request, pin: Pin, policy_sha: str, round: int) -> Run:
        import psutil

        run = Run(
            id=f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}",
            purpose=purpose,
            request=request,
            pin=pin,
            policy_sha=policy_sha,
            round=round,
            started=time.time(),
            host=platform.node(),
            pid=os.getpid(),
            pid_started=psutil.Process().create_time(),
        )
        self.add(run)
        return run

    def add(self, run: Run) -> None:
        pin = run.pin
        self._db.insert(
            "runs",
            id=run.id,
            purpose=run.purpose,
            started=run.started,
            ended=run.ended,
            lane=pin.lane,
            round=run.round,
            commit_sha=None if pin.kind == "doc" else pin.head,
            diff_sha=pin.diff_sha,
            policy_sha=run.policy_sha,
            json=run,
        )

    def end(self, run: str) -> None:
        """Its seats are gone by now. Its scratch folder lasts as long as its process, so stays listed."""
        with self._db.transaction():
            self._db.execute("update runs set ended = coalesce(ended, ?) where id = ?", [time.time(), run])
            self._db.execute("delete from leftovers where run = ? and json_extract(json, '$.pid')", [run])
            self._db.execute("delete from cancels where run = ?", [run])

    def get(self, id: str) -> Run | None:
        return next(iter(self._select("id = ?", id)), None)

    def find(self, name: str | None) -> Run:
        """By the start or the end of its id; the latest without a name."""
        found = (
            self.recent(1) if name is None else self._select("id glob ? or id glob ?", f"{name}*", f"*{name}")
        )
        if len(found) == 1:
            return found[0]
        if name is None:
            raise CouncilError("The record holds no run yet.", "Start one with: council gate")
        problem = f"{len(found)} runs match {name!r}." if found else f"There is no run {name!r}."
        raise CouncilError(problem, "List the runs with: council log")

    def recent(self, limit: int, lane: str | None = None) -> list[Run]:
        return self._select("purpose != 'import' and (?1 is null or lane = ?1)", lane, limit=limit)

    def latest_by_lane(self) -> list[Run]:
        return self._select("seq in (select max(seq) from runs where purpose != 'import' group by lane)")

    def unended(self) -> list[Run]:
        """Those in progress, and those that were killed and are not yet cleared away."""
        return self._select("ended is null")

    def uncleared(self) -> list[Run]:
        """Those that may still have a process or a scratch folder."""
        return self._select("id in (select run from leftovers)")

    def is_alive(self, run: Run) -> bool:
        return run.ended is None and self.has_process(run)

    def has_process(self, run: Run) -> bool:
        if run.host != platform.node():  # another machine's or container's process ids mean nothing here
            return time.time() - run.started < 24 * 3600
        import psutil

        try:
            process = psutil.Process(run.pid)
            same = abs(process.create_time() - run.pid_started) < _CLOCK_SLACK
            return same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False

    def append(self, run: str, event: events.Event) -> None:
        with self._db.transaction():
            self._db.insert("events", run=run, at=event.at, type=type(event).__name__, json=event)
            if isinstance(event, events.SeatEnded):
                receipt = event.receipt
                self._db.insert(
                    "receipts",
                    run=run,
                    seat=receipt.name,
                    role=receipt.role,
                    state=receipt.state,
                    reused=receipt.reused,
                    seconds=receipt.seconds,
                    json=receipt,
                )

    def events(self, run: str, after: int = 0) -> list[tuple[int, events.Event]]:
        """Each with a number to pass as `after` next time."""
        rows = self._db.rows(
            "select seq, json from events where run = ? and seq > ? order by seq", [run, after]
        )
        return [(seq, self._db.decode(_EVENT, text)) for seq, text in rows]

    def view(self, run: str) -> RunView:
        view = RunView()
        for _, event in self.events(run):
            view.apply(event)
        return view

    def receipts(self) -> list[Receipt]:
        """Every turn that a seat really took."""
        return self._db.load(Receipt, "select json from receipts where not reused order by seq")

    def usual_seconds(self, seat: str, role: Role) -> float | None:
        """The median of the seat's last reviews."""
        rows = self._db.rows(
            "select seconds from receipts where seat = ? and role = ? and state = 'reviewed' and not reused"
            " order by seq desc limit 21",
            [seat, role],
        )
        return float(sorted(rows)[len(rows) // 2][0]) if rows else None

    def save_verdict(self, verdict: Verdict) -> None:
        self._db.insert(
            "verdicts",
            run=verdict.run,
            verdict=verdict.verdict,
            lane=verdict.lane,
            diff_sha=verdict.diff_sha,
            policy_sha=verdict.policy_sha,
            json=verdict,
        )

    def verdict(self, run: str) -> Verdict | None:
        return self._verdict("run = ? order by seq desc", run)

    def verdict_for(self, pin: Pin, policy_sha: str) -> Verdict | None:
        """The latest for this diff and policy; the lane's own if it has one."""
        where = "diff_sha = ? and policy_sha = ? order by lane is ? desc, seq desc"
        return self._verdict(where, pin.diff_sha, policy_sha, pin.lane)

    def official_verdict(self, pin: Pin) -> Verdict | None:
        """The lane's latest on this diff under a policy that the command line did not override."""
        where = "diff_sha = ? and lane is ? and json_extract(json, '$.official') order by seq desc"
        return self._verdict(where, pin.diff_sha, pin.lane)

    def verdict_with(self, concern: str, lane: str | None) -> Verdict | None:
        """The latest that holds the concern; the lane's own if it has one."""
        where = "instr(json, ?) order by coalesce(lane = ?, 0) desc, seq desc"
        return self._verdict(where, f'{{"id":"{concern}","severity"', lane)

    def verdicts_of(self, lane: str | None = None) -> list[Verdict]:
        """Oldest first; of every lane if none is named."""
        return self._db.load(
            Verdict, "select json from verdicts where ?1 is null or lane = ?1 order by seq", [lane]
        )

    def keep_diff(self, sha: str, raw: bytes) -> None:
        if not self._db.value("select 1 from diffs where sha = ?", [sha]):
            self._db.insert("diffs", once=True, sha=sha, zlib=zlib.compress(raw, 1))

    def diff(self, sha: str) -> bytes | None:
        packed = self._db.value("select zlib from diffs where sha = ?", [sha])
        return zlib.decompress(packed) if packed else None

    def transcripts(self, run: str) -> Path:
        return self._db.folder / "transcripts" / run

    def leave(self, run: str, leftover: Leftover) -> None:
        self._db.insert("leftovers", run=run, json=leftover)

    def leftovers(self, run: str) -> list[Leftover]:
        return self._db.load(Leftover, "select json from leftovers where run = ? order by seq desc", [run])

    def forget_leftovers(self, run: str) -> None:
        self._db.execute("delete from leftovers where run = ?", [run])

    def cancel(self, run: str, seat: str) -> None:
        """Ask the run, from any process, to stop one seat."""
        self._db.insert("cancels", run=run, seat=seat)

    def cancelled(self, run: str) -> list[str]:
        return [seat for (seat,) in self._db.rows("select seat from cancels where run = ?", [run])]

    def _select(self, where: str, *parameters: object, limit: int = -1) -> list[Run]:
        sql = f"select json, ended from runs where {where} order by seq desc limit {limit}"
        rows = self._db.rows(sql, parameters)
        return [structs.replace(self._db.decode(Run, text), ended=ended) for text, ended in rows]

    def _verdict(self, where: str, *parameters: object) -> Verdict | None:
        return next(
            iter(self._db.load(Verdict, f"select json from verdicts where {where} limit 1", parameters)), None
        )
