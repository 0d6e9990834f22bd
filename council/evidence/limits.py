"""Watches what a run of the tests takes of the machine, and ends it at the first limit that it passes.

An unprivileged user has no cgroup to put a limit on, and the limits of `ulimit` hold for each process alone.
"""

import asyncio
import os
import shutil
import stat
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from council.core.seat import Seat
from council.process.processes import GONE
from council.process.waiting import in_thread

_MB = 2**20
_PAUSE = 0.2  # the least seconds between two looks
_REST = 50  # times as long as a look or a walk through the folders took, before the next


class Limits:
    """The seat's limits on one run, which may write in `folders`."""

    def __init__(self, seat: Seat, folders: Sequence[Path]) -> None:
        self.passed: str | None = None  # the limit, as the end of a sentence
        self._seat, self._folders = seat, folders
        self._started = time.time()
        self._next_walk = time.monotonic() + 1
        self._walk_when_free = self._free() - seat.max_disk_mb * _MB

    async def watch(self, find: Callable[[], Collection[psutil.Process]]) -> None:
        """Look at the run's processes again and again, until they have been killed for passing a limit."""
        pause = _PAUSE
        while not self.passed:
            await asyncio.sleep(pause)
            seconds = await in_thread(lambda: self._look(find))
            pause = min(max(_PAUSE, _REST * seconds), 1)

    def _look(self, find: Callable[[], Collection[psutil.Process]]) -> float:
        """Return the CPU time that it took."""
        began, seat, processes = time.thread_time(), self._seat, find()
        if len(processes) > seat.max_processes:
            self.passed = f"{seat.max_processes:,} processes, the seat's max_processes"
        elif all(_memory(processes, exact=exact) > seat.max_memory_mb * _MB for exact in (False, True)):
            self.passed = f"{seat.max_memory_mb:,} MB of memory, the seat's max_memory_mb"
        elif self._has_filled_the_disk(processes):
            self.passed = f"{seat.max_disk_mb:,} MB on disk, the seat's max_disk_mb"
        for process in processes if self.passed else ():
            with suppress(*GONE):
                process.kill()
        return time.thread_time() - began

    def _has_filled_the_disk(self, processes: Collection[psutil.Process]) -> bool:
        """Walking is slow, so it is done seldom, unless the disk has lost all the room that was left to the run."""
        began, free = time.monotonic(), self._free()
        if began < self._next_walk and free > self._walk_when_free:
            return False
        files = [*_files_in(self._folders), *_unnamed_files(processes)]
        written = {
            (file.st_dev, file.st_ino): _size(file) for file in files if file.st_ctime >= self._started - 1
        }
        room = self._seat.max_disk_mb * _MB - sum(written.values())
        self._next_walk = began + _REST * (time.monotonic() - began)
        self._walk_when_free = free - room
        return room < 0

    def _free(self) -> int:
        return shutil.disk_usage(self._folders[0]).free


def _memory(processes: Collection[psutil.Process], *, exact: bool) -> int:
    """The quick sum counts a shared page once for each process."""
    total = 0
    for process in processes:
        with suppress(*GONE):
            use = process.memory_full_info() if exact and psutil.LINUX else process.memory_info()
            total += getattr(use, "pss", use.rss)
    return total


def _files_in(folders: Sequence[Path]) -> Iterator[os.stat_result]:
    for top in folders:
        for folder, names, files in os.walk(top):
            for name in (*names, *files):
                with suppress(OSError):
                    yield os.lstat(f"{folder}/{name}")


def _unnamed_files(processes: Collection[psutil.Process]) -> Iterator[os.stat_result]:
    """Yield the open files that are in no folder, such as those in which a runner captures output."""
    for process in processes:
        with suppress(OSError):
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                with suppress(OSError):
                    if stat.S_ISREG((file := link.stat()).st_mode) and not file.st_nlink:
                        yield file


def _size(file: os.stat_result) -> int:
    return 512 * getattr(file, "st_blocks", file.st_size // 512)  # a sparse file takes less than its size
