"""What the record remembers of each lane and each diff: answers, standings and concern ids."""

import itertools
import json

from council.core.digest import digest
from council.core.memory import Answer, Run, Standing
from council.core.subject import Subject
from council.store.database import Database

# A lane's own rows, under any of its names, and those of any run on one of its unmerged commits.
_LINEAGE = """(lane in (select value from json_each(:lanes))
    or commit_sha in (select value from json_each(:commits)))"""


class Lanes:
    def __init__(self, db: Database) -> None:
        self._db = db

    def round_of(self, subject: Subject) -> int:
        """The lane's latest round if that was on this diff, else the next."""
        latest = "select round, diff_sha from runs where {} order by round desc, seq desc limit 1"
        for where in ("lane = :lane", _LINEAGE):  # the first is the usual case, and quicker
            for round, diff_sha in self._db.rows(latest.format(where), _parameters(subject)):
                return int(round + (diff_sha != subject.pin.diff_sha))
        return 1

    def history(self, subject: Subject) -> list[tuple[Standing, bool]]:
        """Oldest first: the lane's standings (True), and other lanes' on the same diff (False)."""
        sql = f"select json, {_LINEAGE} from standings where {_LINEAGE} or diff_sha = :diff_sha order by seq"
        rows = self._db.rows(sql, _parameters(subject))
        return [(self._db.decode(Standing, text), bool(is_own)) for text, is_own in rows]

    def unjudged(self, subject: Subject) -> list[Run]:
        """The lane's runs on other diffs that have asked seats and given no verdict."""
        sql = f"""select json from runs where {_LINEAGE} and diff_sha != :diff_sha
            and purpose in ('gate', 'review') and not exists (select 1 from verdicts where run = runs.id)
            order by seq"""
        return self._db.load(Run, sql, _parameters(subject))

    def save_standing(self, standing: Standing) -> None:
        if not standing.concerns:
            return
        with self._db.transaction():
            commit = self._db.value("select commit_sha from runs where id = ?", [standing.run])
            self._db.insert(
                "standings",
                run=standing.run,
                lane=standing.lane,
                commit_sha=commit,
                diff_sha=standing.diff_sha,
                json=standing,
            )
            for concern in standing.concerns:  # an id from another machine must not be minted again here
                self._db.insert("concern_ids", once=True, id=concern.id, seed=None)

    def save_answer(self, run: str, answer: Answer) -> None:
        row = {"id": answer.id, "run": run, "seat": answer.seat, "diff_sha": answer.diff_sha, "json": answer}
        self._db.insert("answers", once=True, **row)

    def answers(self, diff_sha: str) -> list[Answer]:
        return self._db.load(Answer, "select json from answers where diff_sha = ? order by seq", [diff_sha])

    def mint(self, seed: str) -> str:
        """The concern id for a seed: four hex digits, and more as the short ones run out."""
        with self._db.transaction():
            if id := self._db.value("select id from concern_ids where seed = ?", [seed]):
                return str(id)
            candidates = (f"C-{digest(seed, attempt)[: 4 + attempt // 4]}" for attempt in itertools.count())
            id = next(
                id for id in candidates if not self._db.value("select 1 from concern_ids where id = ?", [id])
            )
            self._db.insert("concern_ids", id=id, seed=seed)
            return id


def _parameters(subject: Subject) -> dict[str, object]:
    return {
        "lane": subject.pin.lane,
        "lanes": json.dumps([subject.pin.lane, *subject.former_lanes]),
        "commits": json.dumps(subject.commits),
        "diff_sha": subject.pin.diff_sha,
    }
