"""Centroid clustering: the two most alike clusters join, until no two that may join are alike enough."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from council.core.findings import Finding
from council.review.claims import Claim, read_claims
from council.review.neighbours import likely_pairs
from council.review.similarity import ENOUGH, distinct, similarity

_WITNESSES = 12  # parts of a cluster that may object to a newcomer; only an absurd run has more


class Cluster:
    """A concern in the making."""

    def __init__(self, id: str | None, findings: Sequence[Finding], examples: Sequence[Finding]) -> None:
        self.id = id
        self.findings = list(findings) if id is None else []  # the new ones
        self.examples = examples  # what it is compared by: its first findings, less copies
        self.answers = {finding.answer for finding in findings}
        self.rules = {(finding.seat, finding.rule) for finding in findings if finding.rule}

    def admits(self, other: "Cluster") -> bool:
        """The limits that no likeness overrides."""
        return (
            (self.id is None or other.id is None)
            and self.answers.isdisjoint(other.answers)
            and not any(seat == s and rule != r for seat, rule in self.rules for s, r in other.rules)
        )

    def absorb(self, other: "Cluster") -> None:
        self.id = other.id if self.id is None else self.id
        self.findings += other.findings
        self.answers |= other.answers
        self.rules |= other.rules


def join_alike(clusters: Sequence[Cluster]) -> list[Cluster]:
    """The clusters that remain once the alike have absorbed each other. Ties go to the earlier."""
    return _Joiner(clusters).run()


class _Node:
    """A cluster, with what it takes to compare it."""

    def __init__(self, cluster: Cluster, claims: Sequence[Claim]) -> None:
        self.cluster = cluster
        self.parts = [claims]  # the claims of each cluster that went into it
        self.links: defaultdict[int, float] = defaultdict(float)  # summed similarity to other nodes
        self.centroid: defaultdict[str, float] = defaultdict(float)
        self.length = 1.0
        for claim in claims:
            self.add_weights(claim.weights)

    def add_weights(self, weights: Mapping[str, float]) -> None:
        for term, weight in weights.items():
            self.centroid[term] += weight
        self.length = math.hypot(*self.centroid.values()) or 1.0

    def objects_to(self, other: "_Node") -> bool:
        """Whether two parts are distinct defects, which a vague third finding must not bridge.

        A known concern is one part and may span places, so fitting one of its claims is enough.
        """
        return any(
            all(distinct(a, b) for a in ours for b in theirs)
            for ours in self.parts[:_WITNESSES]
            for theirs in other.parts[:_WITNESSES]
        )


class _Joiner:
    def __init__(self, clusters: Sequence[Cluster]) -> None:
        claims = read_claims([example for cluster in clusters for example in cluster.examples])
        owners = [index for index, cluster in enumerate(clusters) for _ in cluster.examples]
        unread = iter(claims)
        self.nodes = {i: _Node(c, [next(unread) for _ in c.examples]) for i, c in enumerate(clusters)}
        self.queue: list[tuple[float, int, int]] = []
        for a, b in likely_pairs(claims):
            i, j = owners[a], owners[b]
            if i == j or not clusters[i].admits(clusters[j]):
                continue
            if score := similarity(claims[a], claims[b], len(claims)):
                self.nodes[i].links[j] += score
                self.nodes[j].links[i] += score

    def run(self) -> list[Cluster]:
        for i, node in self.nodes.items():
            self._offer(i, (j for j in node.links if i < j))
        while self.queue:
            negated, i, j = heapq.heappop(self.queue)
            if i not in self.nodes or j not in self.nodes or self._score(i, j) != -negated:
                continue  # one of the two has changed since the offer
            if not self.nodes[i].objects_to(self.nodes[j]):
                self._join(i, j)
        return [node.cluster for node in self.nodes.values()]

    def _score(self, i: int, j: int) -> float:
        """Positive if the two are alike enough, and higher the sooner they should join."""
        ours, theirs = self.nodes[i], self.nodes[j]
        # Dividing by the centroids' lengths, not by the sizes, credits what several findings agree on.
        likeness = ours.links.get(j, 0.0) / (ours.length * theirs.length)
        # The larger go first, or one defect grows into two halves that their answers then keep apart.
        return (likeness - ENOUGH) * math.sqrt(len(ours.parts) * len(theirs.parts))

    def _offer(self, i: int, others: Iterable[int]) -> None:
        for j in others:
            if (score := self._score(i, j)) > 0:
                heapq.heappush(self.queue, (-score, min(i, j), max(i, j)))

    def _join(self, i: int, j: int) -> None:
        kept, gone = self.nodes[i], self.nodes.pop(j)
        kept.cluster.absorb(gone.cluster)
        kept.parts += gone.parts
        kept.add_weights(gone.centroid)
        for k, score in gone.links.items():
            del self.nodes[k].links[j]
            if k != i:
                kept.links[k] += score
        for k in list(kept.links):
            if kept.cluster.admits(self.nodes[k].cluster):
                self.nodes[k].links[i] = kept.links[k]
            else:
                del kept.links[k]
                self.nodes[k].links.pop(i, None)
        self._offer(i, kept.links)
