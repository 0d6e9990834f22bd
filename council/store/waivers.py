"""The ledger of waivers. It only grows, and it lies beside the concerns' states, so neither can erase the other."""

import json
from collections.abc import Iterable

from msgspec import structs

from council.core.memory import WaiverEntry
from council.core.verdict import Concern, Waiver
from council.store.database import Database


class Waivers:
    def __init__(self, db: Database) -> None:
        self._db = db

    def give(self, concern: Concern, waiver: Waiver, run: str) -> None:
        self._add(
            WaiverEntry(concern=concern.id, run=run, waiver=waiver, path=concern.path, claims=concern.claims)
        )

    def take_back(self, entry: WaiverEntry, run: str) -> None:
        self._add(structs.replace(entry, run=run, taken_back=True))

    def in_force(self, concerns: Iterable[str]) -> list[WaiverEntry]:
        """Return the concerns' waivers that have not been taken back."""
        sql = "select json from waivers where concern in (select value from json_each(?)) order by seq"
        entries = self._db.load(WaiverEntry, sql, [json.dumps(list(concerns))])
        last = {(entry.concern, entry.waiver): entry for entry in entries}
        return [entry for entry in last.values() if not entry.taken_back]

    def _add(self, entry: WaiverEntry) -> None:
        self._db.insert("waivers", concern=entry.concern, run=entry.run, json=entry)
