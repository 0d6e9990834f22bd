"""Score the merge on recorded reviews, and time it on 1,000 findings.

    python bench/merge.py REVIEWS.jsonl

Each row is a pull request: {repo, reviews: {tool: [{text, gold: [index], label}]}}, cut from the offline set
of withmartian/code-review-benchmark. A panel's findings for one pull request are merged. Of the pairs from
different tools that both have `gold`, those that share an index are the same defect.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from council.core.findings import Finding
from council.review.merge import merge

Row = dict[str, Any]
Panels = Sequence[Sequence[str]]
Feed = Callable[[str], tuple[str, str]]

PANELS = (
    ("augment", "qodo-v2", "bugbot", "devin", "propel"),
    ("claude", "gemini", "copilot", "coderabbit", "baz"),
)
FEEDS: dict[str, Feed] = {
    "title only": lambda text: (text, ""),
    "title is the first 80 characters": lambda text: (text[:80], text),
    "title and detail alike": lambda text: (text, text),
}


def recorded(row: Row, tools: Sequence[str], feed: Feed) -> Iterator[tuple[Finding, set[int]]]:
    for tool in tools:
        for item in row["reviews"].get(tool, ()):
            if item["label"] != "superseded":
                title, detail = feed(item["text"])
                finding = Finding(seat=tool, answer=tool, severity="P1", title=title, detail=detail)
                yield finding, set(item["gold"])


def count_pairs(row: Row, panel: Sequence[str], feed: Feed) -> Counter[tuple[bool, bool]]:
    """How many pairs there are of each (same defect, merged)."""
    labelled = list(recorded(row, panel, feed))
    groups = merge([finding for finding, _ in labelled], {})
    concern = {id(finding): index for index, group in enumerate(groups) for finding in group.findings}
    return Counter(
        (bool(gold_a & gold_b), concern[id(a)] == concern[id(b)])
        for (a, gold_a), (b, gold_b) in combinations(labelled, 2)
        if gold_a and gold_b and a.seat != b.seat
    )


def score(rows: Sequence[Row], panels: Panels, feed: Feed = FEEDS["title only"]) -> str:
    pairs: Counter[tuple[bool, bool]] = Counter()
    for row in rows:
        for panel in panels:
            pairs += count_pairs(row, panel, feed)
    right = pairs[True, True]
    merged, same = right + pairs[False, True], right + pairs[True, False]
    precision, recall, f1 = right / max(merged, 1), right / max(same, 1), 2 * right / max(merged + same, 1)
    return f"precision {precision:.3f}  recall {recall:.3f}  F1 {f1:.3f}  ({same} pairs of one defect)"


def scores(rows: Sequence[Row], tools: Sequence[str]) -> Iterator[tuple[str, str]]:
    for name, feed in FEEDS.items():
        yield f"two panels, {name}", score(rows, PANELS, feed)
    for repo in sorted({row["repo"] for row in rows}):
        yield f"two panels, {repo} alone", score([row for row in rows if row["repo"] == repo], PANELS)
    yield "the tools outside both panels", score(rows, [[t for t in tools if t not in sum(PANELS, ())]])
    draw = random.Random(0)
    for size in (5, 3, 2):
        yield f"40 random panels of {size}", score(rows, [draw.sample(tools, size) for _ in range(40)])


def workloads(rows: Sequence[Row], tools: Sequence[str]) -> dict[str, list[Finding]]:
    real = [finding for row in rows for finding, _ in recorded(row, tools, FEEDS["title only"])]
    varied = [real[n % len(real)] for n in range(1000)]
    in_one_file = [replace(f, path="app.py", line=n // 5, quote=f"f({n // 5})") for n, f in enumerate(varied)]
    alike = [replace(real[0], title=f"{real[0].title} {n}", answer=str(n % 5)) for n in range(1000)]
    return {
        "recorded": varied,
        "all in one file": in_one_file,
        "nearly identical": alike,
        "nearly identical, on one line": [replace(f, path="app.py", line=1, quote="f()") for f in alike],
        "nearly identical, 1,000 answers": [replace(f, answer=f.title) for f in alike],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reviews", type=Path)
    rows = [json.loads(line) for line in parser.parse_args().reviews.read_bytes().splitlines()]
    tools = sorted({tool for row in rows for tool in row["reviews"]})
    for name, result in scores(rows, tools):
        print(f"{name:<50}{result}")
    for name, findings in workloads(rows, tools).items():
        start = time.process_time()
        concerns = len(merge(findings, {}))
        print(
            f"{'1,000 findings, ' + name:<50}{time.process_time() - start:.2f} s of CPU, {concerns} concerns"
        )


if __name__ == "__main__":
    main()
