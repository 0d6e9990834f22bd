"""The record: `council.db` and `transcripts/` in one folder, shared by every worktree."""

from pathlib import Path

from council.store.database import Database
from council.store.diffs import Diffs
from council.store.lanes import Lanes
from council.store.leftovers import Leftovers
from council.store.locks import RunLocks
from council.store.runs import Runs
from council.store.waivers import Waivers


class Record:
    """One thread's way into the record. Open another for each thread."""

    def __init__(self, folder: Path) -> None:
        self.db = Database(folder)
        self.locks = RunLocks(self.db)
        self.runs = Runs(self.db, self.locks)
        self.lanes = Lanes(self.db)
        self.waivers = Waivers(self.db)
        self.diffs = Diffs(self.db)
        self.leftovers = Leftovers(self.db, self.locks)

    def close(self) -> None:
        """Close the file. A run that was started here and has not ended counts as abandoned from then on."""
        self.db.close()
        self.locks.release()
