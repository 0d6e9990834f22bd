"""Measure the live view on a 160x50 pseudo-terminal, against a real gate in another process. POSIX only.

python bench/tui.py

Twelve scripted seats each write ten lines a second, and the one in view has written 20 MB first. Latency runs
from the seat's write to the line's arrival on the terminal. CPU counts the view, its threads and its children.
"""

import os
import re
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from tests.support.council import CHANGE, Council
from tests.support.sandbox import Repo, bare_environment
from tests.support.terminal import Terminal

SEATS, LANES, SECONDS = 12, 6, 20
LATENCY_TARGET, CPU_TARGET = 0.5, 3.0

SEAT = """
import pathlib, sys, time
root, megabytes = pathlib.Path(sys.argv[1]), int(sys.argv[2])
for _ in range(megabytes):
    sys.stdout.write(("some words " * 9 + "\\n") * 10_000)
while not (root / "hush").exists():
    print(f"written at {time.time():.4f}.", flush=True)
    time.sleep(0.1)
while not (root / "end").exists():
    time.sleep(0.5)
"""


class Timed(Terminal):
    def __init__(self, *args: object, **more: object) -> None:
        self.arrivals: dict[float, float] = {}  # when each line was written, and when it was first drawn
        super().__init__(*args, **more)

    def received(self, data: bytes) -> None:
        now, start = time.time(), max(len(self.raw) - 40, 0)
        super().received(data)
        for written in re.findall(rb"written at (\d+\.\d+)\.", self.raw[start:]):
            self.arrivals.setdefault(float(written), now)


def cpu_percent(view: Terminal) -> float:
    process = psutil.Process(view.process.pid)
    before = sum(process.cpu_times()[:4])
    time.sleep(SECONDS)
    return 100 * (sum(process.cpu_times()[:4]) - before) / SECONDS


def report_idle(what: str, view: Terminal) -> None:
    print(f"idle, {what}: {cpu_percent(view):.1f}% of a core (target: under {CPU_TARGET:g}%)")


def build(root: Path) -> Council:
    """Lanes that have passed, then a last branch whose seats stream."""
    repo = Repo.init(root / "repo")
    repo.commit({"app.py": "\n"})
    council = Council(repo.path, root)
    council.seat("quick")
    seats = {
        f"seat{n}": {
            "kind": "command",
            "command": [sys.executable, "-ISc", SEAT, str(root), str(20 * (n == 0))],
        }
        for n in range(SEATS)
    }
    council.policy({name: seat | {"retries": 0} for name, seat in seats.items()}, panel=list(seats))
    for lane in range(LANES + 1):
        repo.git("switch", "-c", f"lane{lane}", "main")
        repo.commit({"app.py": f"{CHANGE}# {lane}\n"})
        if lane < LANES:
            assert council.gate("--seat", "quick").code == 0
    return council


def measure(root: Path, view: Timed) -> None:
    view.expect("written at")
    view.type("h")  # stay on the first seat
    view.expect("20.0 MB")
    view.expect("written at")
    started = time.time()
    busy = cpu_percent(view)
    (root / "hush").touch()
    time.sleep(15)  # until every seat is quiet
    delays = sorted(seen - written for written, seen in view.arrivals.items() if written > started)
    print(
        f"{SEATS} seats streaming, 20 MB open, {len(delays)} lines: median {statistics.median(delays):.2f} s, "
        f"worst {delays[-1]:.2f} s (target: within {LATENCY_TARGET} s); {busy:.0f}% of a core"
    )
    report_idle(f"{SEATS} quiet seats", view)
    (root / "end").touch()
    view.expect("INCONCLUSIVE  current")
    report_idle("a finished run", view)
    view.type("\x1b")
    view.expect(f"{LANES + 1} lanes")
    time.sleep(2 * LANES)  # until each lane has been checked
    report_idle(f"a board of {LANES + 1} lanes", view)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="council-") as scratch:
        root = Path(scratch)
        env = bare_environment(root)
        os.environ.clear()
        os.environ.update(env)
        with closing(build(root)) as council:
            council.start("gate")
            time.sleep(2)
            with closing(Timed([shutil.which("council"), "watch"], council.cwd, env, size=(160, 50))) as view:
                measure(root, view)


if __name__ == "__main__":
    main()
