"""Make random git moves around one defect, and hold every door's answer against an oracle.

    python -m bench.moves [--runs N] [--seed N] [--rounds N] [--jobs N] [--shrink]

Each run is one seed of the machine in tests/support/git_moves.py, and ends at its first wrong answer. It exits 1
if there was one. To see the fewest moves that lead to it: --seed N --runs 1 --shrink
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

from tests.support.git_moves import ERROR, WRONG_BLOCK, WRONG_PASS, WRONG_QUESTION, Outcome, play
from tests.support.sandbox import bare_environment


def play_in_scratch(seed: int, **what) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        with mock.patch.dict(os.environ, bare_environment(root), clear=True):
            return play(root, seed, **what)


def shrink(seed: int, outcome: Outcome) -> Outcome:
    """Leave out each step without which a door is still wrong in the same way."""
    for step in reversed(outcome.steps[:-1]):
        shorter = play_in_scratch(seed, steps=[each for each in outcome.steps if each != step])
        if shorter.disagreement and shorter.disagreement.kind == outcome.disagreement.kind:
            outcome = shorter
    return outcome


def run(options: argparse.Namespace, seed: int) -> Counter[str]:
    outcome = play_in_scratch(seed, rounds=options.rounds)
    if not outcome.disagreement:
        return outcome.counts
    what = shrink(seed, outcome) if options.shrink else str(outcome.disagreement).split("\n")[0]
    print(f"Seed {seed}: {what}", flush=True)
    return outcome.counts + Counter([outcome.disagreement.kind])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1, help="that of the first run")
    parser.add_argument("--rounds", type=int, default=4, help="how often a run tries every door")
    parser.add_argument("--jobs", type=int, default=1, help="how many runs go at once")
    parser.add_argument("--shrink", action="store_true", help="print the fewest moves for each wrong answer")
    options = parser.parse_args()

    with ProcessPoolExecutor(options.jobs) as pool:
        seeds = range(options.seed, options.seed + options.runs)
        counts = sum(pool.map(partial(run, options), seeds), Counter())
    print(
        f"{options.runs:,} runs, {counts['moves']:,} moves, {counts['door answers']:,} door answers"
        f" ({counts['PASS']:,} PASS, {counts['FAIL']:,} FAIL, {counts['STALE']:,} STALE)\n"
        f"{counts[WRONG_PASS]} wrong PASSes, {counts[WRONG_BLOCK]} wrong blocks,"
        f" {counts[WRONG_QUESTION]} needless questions, {counts[ERROR]} errors; the target is 0 of each"
    )
    sys.exit(any(counts[kind] for kind in (WRONG_PASS, WRONG_BLOCK, WRONG_QUESTION, ERROR)))


if __name__ == "__main__":
    main()
