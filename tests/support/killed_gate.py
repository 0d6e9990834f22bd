"""`python killed_gate.py N ARGS...` is `council ARGS...`, but is killed just after it commits its Nth write."""

import contextlib
import os
import signal
import sys

from council.cli.main import main
from council.store.database import Database

remaining = int(sys.argv.pop(1))
transaction = Database.transaction


@contextlib.contextmanager
def counted(self):
    global remaining
    with transaction(self):
        yield
    remaining -= not self._connection.in_transaction
    if not remaining:
        os.kill(os.getpid(), signal.SIGKILL)


Database.transaction = counted
main()
