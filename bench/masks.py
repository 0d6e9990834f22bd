"""What is masked in real commits, and what masking costs.

    python -m bench.masks [--commits N] CLONE...

It takes the last N commits of each clone, less merges, and prints each line in which something is masked.
Then it times whole gates of the last commit of each, with an instant seat, against the time inside the masks.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from council.core.errors import CouncilError
from council.core.masks import Masks
from council.git import subjects
from council.git.repo import Repo
from tests.support.council import Council
from tests.support.sandbox import bare_environment

REPEATS = 5
# Runs a gate, and prints the share of its CPU time, git's included, that was spent inside the masks.
TIMED_GATE = """
import os, sys, time
from council.core.masks import Masks
inside, depth = 0.0, 0
def timed(method):
    def call(*args, **more):
        global inside, depth
        depth, began = depth + 1, time.thread_time()
        try:
            return method(*args, **more)
        finally:
            depth -= 1
            inside += 0 if depth else time.thread_time() - began
    return call
for name in ("text", "within", "raw", "unfinished", "file", "diff", "listed"):
    setattr(Masks, name, timed(getattr(Masks, name)))
from council.cli.main import exit_code
from council.core.interrupt import Interrupt
assert exit_code(sys.argv[1:], Interrupt()) == 0
print(inside / sum(os.times()[:4]), file=sys.stderr)
"""


def masked_commits(clone: Path, most: int, scratch: Path) -> tuple[int, int]:
    """Return how many commits were read, and how many of them have a mask."""
    repo = Repo.find(clone)
    read = with_masks = 0
    for commit in repo.git.text("rev-list", "--no-merges", "--min-parents=1", f"-{most}", "HEAD").split():
        try:
            files = subjects.commit_range(repo, f"{commit}^..{commit}", scratch).diff.files
        except CouncilError:
            continue
        masks, rows = Masks(files=files), []
        for file in files:
            pairs = zip(file.lines(), masks.diff(file).lines(), strict=True)
            rows += [f"{file.path}: {real.text.strip()[:150]}" for real, shown in pairs if real != shown]
        read, with_masks = read + 1, with_masks + bool(rows)
        for row in rows[:4]:
            print(clone.parent.name, commit[:8], len(rows), row)
    return read, with_masks


def share_of_a_gate(clone: Path, root: Path) -> float:
    council = Council(clone, root)
    environment = bare_environment(root) | {"COUNCIL_HOME": str(root / "record")}
    council.seat("a")
    (root / "council.toml").write_text(council.policy_text())
    words = ["gate", "--range", "HEAD~1..HEAD", "--config", root / "council.toml", "--fresh"]
    command = [sys.executable, "-P", "-c", TIMED_GATE, *words]
    runs = (
        subprocess.run(command, cwd=clone, env=environment, capture_output=True, check=True)
        for _ in range(REPEATS)
    )
    return statistics.median(float(run.stderr.split()[-1]) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("clones", nargs="+", type=Path)
    options = parser.parse_args()

    counts, shares = [], []
    for clone in options.clones:
        with tempfile.TemporaryDirectory() as folder:
            counts.append(masked_commits(clone, options.commits, Path(folder)))
            shares.append(share_of_a_gate(clone, Path(folder)))
    read, with_masks = map(sum, zip(*counts, strict=True))
    print(f"{with_masks} of {read} commits have a mask; the target is at most one false one in 500")
    median, most = statistics.median(shares), max(shares)
    print(f"Masking takes {median:.1%} of a gate, and at most {most:.1%}; the target is under 5%")


if __name__ == "__main__":
    main()
