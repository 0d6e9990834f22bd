"""What the tests seat finds on merged commits, and what it costs.

    python -m bench.evidence CLONE POLICY COMMIT...

CLONE has the project's dependencies installed, and POLICY is a council.toml whose panel is one tests seat.
Each commit is gated against its parent, from a fresh linked worktree and in a record of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil


@contextmanager
def worktree(clone: str, commit: str) -> Iterator[Path]:
    """Check the commit out in a linked worktree, with nothing installed and no submodule."""
    git = ["git", "-C", clone, "worktree"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*git, "add", "--quiet", "--detach", folder, commit], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run([*git, "remove", "--force", folder], check=True)


def gate(clone: str, policy: Path, commit: str) -> tuple[dict, float, float]:
    """Return the verdict, the seconds that the command took, and the CPU seconds of council's own process."""
    with tempfile.TemporaryDirectory() as folder, worktree(clone, commit) as checkout:
        report = Path(folder, "verdict.json")
        words = ["gate", "--config", policy, "--range", "HEAD~1..HEAD", "--output", report]
        started = time.monotonic()
        with psutil.Popen(
            [sys.executable, "-P", "-m", "council", *words],
            cwd=checkout,
            env=os.environ | {"COUNCIL_HOME": folder},
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # as the tests are, so that a busy machine schedules both alike
        ) as process:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)  # its times stay readable
            seconds, times = time.monotonic() - started, process.cpu_times()
        return json.loads(report.read_text(encoding="utf-8")), seconds, times.user + times.system


def main(clone: str, policy: str, *commits: str) -> None:
    print(
        "commit    verdict  runs  tests_s  council_s  share  council_cpu_s  failed_on_base  mutants; findings"
    )
    for commit in commits:
        verdict, seconds, cpu = gate(clone, Path(policy).resolve(), commit)
        if not verdict["evidence"]:
            print(commit[:8], verdict["verdict"], verdict["seats"][0]["evidence"])
            continue
        [ran] = verdict["evidence"]
        own = seconds - ran["seconds"]
        mutants = Counter(mutant["outcome"] for mutant in ran["mutants"])
        findings = Counter(concern["findings"][0]["rule"] for concern in verdict["concerns"])
        print(
            f"{commit[:8]}  {verdict['verdict']:7} {ran['runs']:5} {ran['seconds']:8.1f} {own:10.2f}"
            f" {own / ran['seconds']:6.1%} {cpu:14.2f} {ran['failed_on_base']:15}  {dict(mutants)}; {dict(findings)}",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
