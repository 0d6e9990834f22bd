"""The CPU time of `council status --all` on 500 lanes, and the model calls that a rebase costs. POSIX only.

    python -m bench.lanes [--lanes N]

Each lane is a branch that has been gated under a committed policy, and main has moved on since. One in three fails.
"""

import argparse
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.codes import FAIL, OK, PASS
from tests.support.council import Council
from tests.support.sandbox import Repo, bare_environment

TARGET_SECONDS = 5
TARGET_CALLS = 0
REPEATS = 3
MODULES = 20


def module(name: str) -> str:
    return "".join(f"{name}_setting_{number} = {number}\n" for number in range(60))


def make_project(repo: Repo, council: Council, **policy) -> None:
    files = {f"module_{number}.py": module(f"module_{number}") for number in range(MODULES)}
    repo.commit(files | {"council.toml": council.policy_text(exclude=["*.lock"], **policy)})
    assert council("trust").code == OK


def edit(repo: Repo, path: str, line: int, text: str) -> dict:
    """Replace a line, and return a blocker that cites it."""
    lines = (repo.path / path).read_text().split("\n")
    lines[line - 1] = text
    repo.write({path: "\n".join(lines)})
    finding = {"severity": "P1", "title": f"{text.split()[0]} is wrong", "detail": "Scripted."}
    return finding | {"path": path, "line": line, "quote": text}


def move_main(repo: Repo) -> None:
    """Add a line at the top of every module, which moves each line number and blob id."""
    repo.git("switch", "-q", "main")
    repo.commit({file.name: f"import logging\n{file.read_text()}" for file in repo.path.glob("module_*.py")})


def cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def make_lanes(root: Path, lanes: int) -> tuple[Council, dict[str, str]]:
    """Return the command, and the verdict of each lane."""
    repo = Repo.init(root / "repo")
    council = Council(repo.path, root)
    seat = council.seat("a")
    make_project(repo, council)
    verdicts = {}
    for number in range(lanes):
        lane, fails = f"lane-{number}", number % 3 == 0
        repo.git("switch", "-q", "-c", lane, "main")
        blocker = edit(repo, f"module_{number % MODULES}.py", 30, f"value_of_lane_{number} = compute()")
        repo.commit({f"lane_{number}.py": module(f"lane_{number}"), "deps.lock": f"pin {number}\n"})
        for call in [*seat.folder.glob("call-*"), *seat.folder.glob("claim-*")]:
            call.unlink()  # the seat would read them all at each call
        seat.script({"findings": [blocker] * fails})
        result = council.gate()
        assert result.code == (FAIL if fails else PASS), result
        verdicts[lane] = result.json["verdict"]
    move_main(repo)
    return council, verdicts


def status_of_all(root: Path, lanes: int) -> bool:
    council, verdicts = make_lanes(root, lanes)
    times = []
    for _ in range(REPEATS):
        before = cpu_of_children()
        result = council.as_process("status", "--all", "--format", "json")
        times.append(cpu_of_children() - before)
        assert {row["lane"]: row["verdict"] for row in result.json} == verdicts, result
    mix = Counter(verdicts.values())
    print(
        f"status --all on {lanes} lanes ({mix['PASS']} PASS, {mix['FAIL']} FAIL): {min(times):.2f} s of CPU,"
        f" the best of {REPEATS}; the target is under {TARGET_SECONDS} s"
    )
    return min(times) < TARGET_SECONDS


def positions(repo: Repo) -> set[str]:
    """Return the line numbers and the blob ids in the branch's diff."""
    return set(re.findall(r"^(?:@@ .* @@|index .*)", repo.git("diff", "main...HEAD"), re.M))


def calls_after_rebase(root: Path, ruling: str, code: int) -> bool:
    """One seat of two raises a blocker, so the adjudicator is asked as well."""
    repo = Repo.init(root / "repo")
    council = Council(repo.path, root)
    seats = finder, _, judge = [council.seat(name) for name in ("a", "b", "judge")]
    make_project(repo, council, adjudicator="judge")
    repo.branch("feat")
    for number in range(3):
        for line in (10, 30, 50):
            blocker = edit(repo, f"module_{number}.py", line, f"value_{number}_at_{line} = compute()")
    repo.commit({})
    finder.script({"findings": [blocker]})
    proof = {"reason": "Scripted.", "path": blocker["path"], "quote": blocker["quote"]}
    judge.script({"ruling": proof | {"ruling": ruling}})
    first, old_positions = council.as_process("gate", "--format", "json"), positions(repo)
    assert (first.code, [len(seat.calls) for seat in seats]) == (code, [1, 1, 1]), first

    move_main(repo)
    repo.git("rebase", "-q", "main", "feat")
    second = council.as_process("gate", "--format", "json")
    assert old_positions.isdisjoint(positions(repo))
    assert second.code == code, second
    assert second.json["diff_sha"] != first.json["diff_sha"]
    calls = sum(len(seat.calls) - 1 for seat in seats)
    print(
        f"A rebase of 9 hunks after a {first.json['verdict']} (the blocker was {ruling}): {calls} model calls,"
        f" where the first gate made {len(seats)}; the target is {TARGET_CALLS}"
    )
    return calls == TARGET_CALLS


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lanes", type=int, default=500)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        environment = bare_environment(root)
        os.environ.clear()
        os.environ.update(environment)
        met = [
            calls_after_rebase(root / "upheld", "upheld", FAIL),
            calls_after_rebase(root / "dismissed", "dismissed", PASS),
            status_of_all(root / "lanes", options.lanes),
        ]
    if not all(met):
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()
