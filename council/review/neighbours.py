"""Which pairs of claims are worth comparing: all in a usual run, the likeliest in a huge one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from council.review.claims import Claim

_COMPARE_ALL_UP_TO = 200
_NEIGHBOURS = 10
_LOOKUPS = 400  # for each claim, spent on its rarest terms first


def likely_pairs(claims: Sequence[Claim]) -> list[tuple[int, int]]:
    """Pairs of indexes into `claims`, the lower first."""
    if len(claims) <= _COMPARE_ALL_UP_TO:
        return list(combinations(range(len(claims)), 2))
    pairs = (*_by_wording(claims), *_by_place(claims))
    return sorted({(i, j) if i < j else (j, i) for i, j in pairs if i != j})


def _by_wording(claims: Sequence[Claim]) -> Iterator[tuple[int, int]]:
    users = defaultdict(list)
    for index, claim in enumerate(claims):
        for term in claim.weights:
            users[term].append(index)
    for index, claim in enumerate(claims):
        met: list[int] = []
        for others in sorted((users[term] for term in claim.weights), key=len):
            met += others[: _LOOKUPS - len(met)]
        for other, _ in Counter(met).most_common(_NEIGHBOURS):
            yield index, other


def _by_place(claims: Sequence[Claim]) -> Iterator[tuple[int, int]]:
    by_line = sorted((c.finding.path or "", c.finding.line or 0, i) for i, c in enumerate(claims))
    by_quote = sorted((c.finding.path or "", c.quote, i) for i, c in enumerate(claims) if c.quote)
    for order in ([i for *_, i in by_line], [i for *_, i in by_quote]):
        for step in range(1, _NEIGHBOURS):
            yield from zip(order, order[step:], strict=False)
