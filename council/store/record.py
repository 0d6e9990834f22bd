"""The record: `council.db` and `transcripts/` in one folder, shared by every worktree."""

from pathlib import Path

from council.store.database import Database
from council.store.lanes import Lanes
from council.store.runs import Runs


class Record:
    """For one thread. Open another for each."""

    def __init__(self, folder: Path) -> None:
        self.db = Database(folder)
        self.runs = Runs(self.db)
        self.lanes = Lanes(self.db)

    def close(self) -> None:
        self.db.close()
