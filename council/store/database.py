"""The SQLite file: opening it safely from many processes, and turning its faults into clear errors."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from council.core.errors import Unavailable

T = TypeVar("T")
Parameters = Sequence[object] | Mapping[str, object]

VERSION = 1  # the number of migrations

_BUSY_SECONDS = 120


class Database:
    """Reads find nothing until the first write has made the file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "council.db"
        self._connection: sqlite3.Connection | None = None

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        with self.faults():
            if not (self._connection or self.file.exists()):
                return []
            return self._connect().execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def load(self, kind: type[T], sql: str, parameters: Parameters = ()) -> list[T]:
        """Decode the first column of each row."""
        return [self.decode(kind, row[0]) for row in self.rows(sql, parameters)]

    def decode(self, kind: type[T], text: str) -> T:
        with self.faults():
            return msgspec.json.decode(text or "", type=kind)

    def execute(self, sql: str, parameters: Parameters = ()) -> None:
        with self.transaction():
            self._connect().execute(sql, parameters)

    def insert(self, table: str, *, once: bool = False, **row: object) -> None:
        """With `once`, a row whose key is already there is left as it is. Structs go in as JSON."""
        values = [
            msgspec.json.encode(v).decode() if isinstance(v, msgspec.Struct) else v for v in row.values()
        ]
        places = ", ".join("?" * len(row))
        self.execute(f"insert {'or ignore ' * once}into {table} ({', '.join(row)}) values ({places})", values)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once: upgrading a read lock fails without waiting. Nests."""
        with self.faults():
            connection = self._connect()
            if connection.in_transaction:
                yield
                return
            connection.execute("begin immediate")
            try:
                yield
                connection.commit()
            finally:
                connection.rollback()

    @contextlib.contextmanager
    def faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (OSError, sqlite3.OperationalError) as error:
            raise Unavailable(
                f"Cannot use the record in {self.folder}: {getattr(error, 'strerror', None) or error}.",
                "Check the disk's free space and the folder's permissions, or set COUNCIL_HOME to another folder.",
            ) from None
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            raise self._damaged(str(error)) from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            if not self.file.exists():
                self._migrate()
            with contextlib.ExitStack() as unless_sound:
                connection = unless_sound.enter_context(contextlib.closing(_open(self.file)))
                self._check_version(connection.execute("pragma user_version").fetchone()[0])
                connection.execute("pragma synchronous = normal")
                unless_sound.pop_all()
            self._connection = connection
        return self._connection

    def _check_version(self, version: int) -> None:
        if version > VERSION:
            raise Unavailable(
                f"The record {self.file} is from a newer council (format {version}; this one reads {VERSION}).",
                "Upgrade council, or set COUNCIL_HOME to another folder.",
            )
        if version == 0:
            raise self._damaged("it is empty, or is not council's")
        if version < VERSION:
            self._migrate()

    def _migrate(self) -> None:
        """A new file is built aside and moved into place, so that nobody sees half a schema."""
        import filelock
        import sqlite_utils

        from council.store.migrations import migrations

        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(self.folder / "council.db.lock"):
            target = self.file if self.file.exists() else self.folder / "council.db.new"
            with contextlib.closing(_open(target)) as connection:
                if connection.execute("pragma user_version").fetchone()[0] < VERSION:
                    connection.execute("pragma journal_mode = wal")
                    migrations.apply(sqlite_utils.Database(connection, execute_plugins=False))
                    connection.execute(f"pragma user_version = {VERSION}")
            if target != self.file:
                target.replace(self.file)

    def _damaged(self, why: str) -> Unavailable:
        return Unavailable(
            f"The record {self.file} is damaged: {why}.",
            "Move it aside and run again. Its verdicts and open concerns go with it.",
        )


def _open(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None)
