"""How often the built-in rules are right on other projects' tests, and how fast they are.

    python -m bench.rules [--set tuning|held-out] [--unlabelled]

Each test file is scanned as if a change had added it whole. `assertions-removed` needs a real change, so it is
scanned over the diff between two releases. The labels in rules_labels.json are model-labelled: a hit is
right if what the rule says of the code is so, whether or not its authors meant it that way.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from bench.rules_corpus import SETS, Package, tests_of
from council.core.findings import Finding, Scan
from council.core.seat import Seat
from council.drivers.rules import scan
from council.drivers.rules.catalog import built_in
from tests.support.changes import Files, change

LABELS = json.loads(Path(__file__).with_name("rules_labels.json").read_text("utf-8"))["labels"]
LEVELS = {rule.id: rule.severity for rule in built_in()}
SEAT = Seat(name="rules", kind="rules", rules={name: "P2" for name in LEVELS if LEVELS[name] == "off"})
SAMPLE = 20  # labelled hits for each advisory rule; every blocking hit is labelled
PER_FILE = 2  # so that one habit in one file does not fill a sample
DIFF_LINES = 5_000

Hit = tuple[Package, Finding]


def scan_package(package: Package) -> Scan:
    texts = tests_of(package, package.version)
    added = scan([change(path, text) for path, text in texts.items()], SEAT, Files(texts))
    earlier = tests_of(package, package.earlier) if package.earlier else {}
    edits = [change(path, texts[path], earlier[path]) for path in texts if path in earlier]
    removed = [each for each in scan(edits, SEAT, Files(texts)).findings if each.rule == "assertions-removed"]
    return Scan((*added.findings, *removed), added.unchecked)


def place(hit: Hit) -> str:
    package, finding = hit
    return f"{package.name} {finding.path}:{finding.line}"


def sample(rule: str, hits: list[Hit]) -> list[Hit]:
    """Seeded by place, so that a hit stays in the sample when a rule change removes others."""
    shuffled = sorted(hits, key=lambda hit: random.Random(place(hit)).random())
    if LEVELS[rule] == "P1":
        return shuffled
    by_file: dict[str, list[Hit]] = defaultdict(list)
    for hit in shuffled:
        by_file[place(hit).rpartition(":")[0]].append(hit)
    spread = [hit for hits in by_file.values() for hit in hits[:PER_FILE]]
    return [hit for hit in shuffled if hit in spread][:SAMPLE]


def report(name: str, show_unlabelled: bool) -> None:
    hits: dict[str, list[Hit]] = defaultdict(list)
    unparsed = 0
    for package in SETS[name]:
        result = scan_package(package)
        unparsed += sum("parse" in skipped.reason for skipped in result.unchecked)
        for finding in result.findings:
            hits[finding.rule or ""].append((package, finding))
    texts = [text for package in SETS[name] for text in tests_of(package, package.version).values()]
    lines = sum(text.count("\n") for text in texts)
    print(
        f"\n{name}: {len(SETS[name])} packages, {len(texts):,} files, {lines:,} lines, {unparsed} do not parse\n"
    )
    print("| Rule | Default | Hits | Labelled | False |\n|---|---|---|---|---|")
    unlabelled = []
    for rule in sorted(LEVELS, key=lambda rule: (LEVELS[rule], rule)):
        chosen, labels = sample(rule, hits[rule]), LABELS.get(rule, {})
        known = [labels[place(hit)] for hit in chosen if place(hit) in labels]
        unlabelled += [hit for hit in chosen if place(hit) not in labels]
        print(f"| `{rule}` | {LEVELS[rule]} | {len(hits[rule])} | {len(known)} | {known.count(False)} |")
    for hit in unlabelled if show_unlabelled else ():
        show(hit)


def show(hit: Hit) -> None:
    package, finding = hit
    lines, line = tests_of(package, package.version)[finding.path or ""].split("\n"), finding.line or 1
    print(f"\n## {finding.rule} {place(hit)}", *lines[max(0, line - 4) : line + 10], sep="\n")


def time_one_diff(lines_per_file: int) -> None:
    """Print the seconds, files and lines for a diff of added test code, loading the rules included."""
    texts: dict[str, str] = {}
    packages = [package for package in SETS["tuning"] if package.name in ("flask", "aiohttp", "fastify")]
    sources = [item for package in packages for item in tests_of(package, package.version).items()]
    random.Random(0).shuffle(sources)
    for path, text in sources:
        if sum(each.count("\n") for each in texts.values()) >= DIFF_LINES:
            break
        if lines_per_file / 2 <= text.count("\n") <= lines_per_file * 2:
            texts[path] = text
    files = [change(path, text) for path, text in texts.items()]
    built_in.cache_clear()
    began = time.perf_counter()
    scan(files, Seat(name="rules", kind="rules"), Files(texts))
    seconds = time.perf_counter() - began
    print(json.dumps([seconds, len(files), sum(text.count("\n") for text in texts.values())]))


def report_speed() -> None:
    print()
    for lines_per_file in (500, 100):
        command = [sys.executable, "-m", "bench.rules", "--time", str(lines_per_file)]
        runs = [json.loads(subprocess.check_output(command)) for _ in range(5)]
        seconds, (_, files, lines) = statistics.median(run[0] for run in runs), runs[0]
        print(f"A diff of {lines:,} lines in {files} files: {seconds:.2f} s (median of 5 fresh processes)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--set", choices=SETS, help="one set only, and no timing")
    parser.add_argument("--unlabelled", action="store_true", help="print the sampled hits that lack a label")
    parser.add_argument("--time", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.time:
        time_one_diff(options.time)
        return
    for name in [options.set] if options.set else SETS:
        report(name, options.unlabelled)
    if not options.set:
        report_speed()


if __name__ == "__main__":
    main()
