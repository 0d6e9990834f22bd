"""Which findings are the same defect.

Copies of a finding are bundled, a finding that repeats a known concern rejoins it, and the rest is left to
likeness. Everything is first sorted by content, so neither the order of arrival nor the ids of seats and
answers can sway the result.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from council.core.findings import Finding
from council.review.claims import bare_quote
from council.review.clusters import Cluster, join_alike


class Group(NamedTuple):
    """The findings that make up, or join, one concern."""

    id: str | None  # the known concern they join, or None for a new one
    findings: tuple[Finding, ...]


def merge(findings: Sequence[Finding], known: Mapping[str, Sequence[Finding]]) -> list[Group]:
    """Put every finding in exactly one group, and never two findings of one answer in one concern.

    `known` holds the findings of existing concerns, by id. They never merge with each other, and one that
    nothing joins is left out.
    """
    if not findings or (len(findings) == 1 and not known):
        return [Group(None, (finding,)) for finding in findings]
    concerns = [Cluster(id, known[id], _without_copies(known[id])) for id in sorted(known)]
    newcomers = _rejoin(_bundle(findings), concerns)
    clusters = join_alike([*concerns, *newcomers])
    return [Group(c.id, tuple(sorted(c.findings, key=_order))) for c in clusters if c.findings]


def _content(f: Finding) -> tuple[str, int, str, str, str, str, str]:
    return f.path or "", f.line or 0, f.quote or "", f.title, f.detail, f.rule or "", f.diff_sha


def _order(f: Finding) -> tuple[object, ...]:
    # Seat and answer come last, where they only order the copies within a bundle.
    return _content(f), f.severity, f.fix or "", str(f.quote_found), f.seat, f.answer


def _without_copies(findings: Iterable[Finding]) -> list[Finding]:
    return sorted({_content(finding): finding for finding in findings}.values(), key=_content)


def _bundle(findings: Iterable[Finding]) -> list[Cluster]:
    """A cluster for each set of copies. An answer that says a thing twice adds to two."""
    said: Counter[object] = Counter()
    bundles = defaultdict(list)
    for finding in sorted(findings, key=_order):
        content = _content(finding)
        said[content, finding.answer] += 1
        bundles[content, said[content, finding.answer]].append(finding)
    return [Cluster(None, copies, copies[:1]) for _, copies in sorted(bundles.items())]


def _rejoin(bundles: Sequence[Cluster], concerns: Sequence[Cluster]) -> list[Cluster]:
    """Move each bundle that repeats a known concern, on whatever line, into it. Return the others."""
    earlier, repeats = _by_identity(concerns), _by_identity(bundles)
    left = dict.fromkeys(bundles)
    for identity, lines in repeats.items():
        for bundle, concern in _pairings(lines, earlier.get(identity, {})):
            if bundle in left and concern.admits(bundle):
                concern.absorb(bundle)
                del left[bundle]
    return list(left)


def _by_identity(clusters: Iterable[Cluster]) -> dict[object, dict[Cluster, int]]:
    """For each thing said of some code, the clusters that say it and the line where each does."""
    found: defaultdict[object, dict[Cluster, int]] = defaultdict(dict)
    for cluster in clusters:
        for f in cluster.examples:
            found[f.path, bare_quote(f), f.rule or (f.title, f.detail)][cluster] = f.line or 0
    return found


def _pairings(now: Mapping[Cluster, int], before: Mapping[Cluster, int]) -> list[tuple[Cluster, Cluster]]:
    """The ways to pair the repeats of one piece of code with its concerns, likeliest first."""
    pairs = sorted(product(now, before), key=lambda pair: abs(now[pair[0]] - before[pair[1]]))
    if len(now) != len(before):
        return pairs
    # As many as before: however far they have shifted, they have kept their order.
    return [
        *zip(sorted(now, key=now.__getitem__), sorted(before, key=before.__getitem__), strict=True),
        *pairs,
    ]
