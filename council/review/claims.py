"""Findings prepared for comparison: what each says, and what it says it about."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct

from council.core.findings import Finding
from council.review.terms import code_terms, terms

_MAX_TEXT = 2000  # a defect is stated well before this; the rest would only cost time
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")

# Rarity is judged as if the run had this many more findings. In a run of two or three, every shared term
# would otherwise look common.
_UNSEEN_FINDINGS = 15
_REPETITION = 0.7  # a term said n times weighs n to this power
_OPENING_TERMS = 10  # the first term counts double, this one half as much again: the point comes first


class Claim(Struct, frozen=True):
    finding: Finding
    weights: Mapping[str, float]  # of the terms of its title and detail; a unit vector
    title: tuple[str, ...]  # its terms
    quote: str  # without white space
    quoted: frozenset[str]  # the terms of the quote
    names: frozenset[str]  # the terms that name code, as opposed to saying what is wrong with it


def bare_quote(finding: Finding) -> str:
    return "".join((finding.quote or "").split())


def read_claims(findings: Sequence[Finding]) -> list[Claim]:
    """One claim for each finding. Terms are weighed by how rare they are among these findings."""
    texts = _texts(findings)
    counts = [Counter(terms(text)) for text in texts]
    spread = Counter(term for count in counts for term in count)
    # Never near zero: when every finding says the same, that is still what they say.
    rarity = {term: max(math.log((len(findings) + _UNSEEN_FINDINGS) / n), 1.0) for term, n in spread.items()}
    claims = []
    for finding, text, count in zip(findings, texts, counts, strict=True):
        title = tuple(terms(finding.title[:_MAX_TEXT]))
        quoted = frozenset(terms((finding.quote or "")[:_MAX_TEXT]))
        names = quoted.union(code_terms(text))
        claims.append(Claim(finding, _weigh(count, rarity), title, bare_quote(finding), quoted, names))
    return claims


def _weigh(count: Counter[str], rarity: Mapping[str, float]) -> dict[str, float]:
    weights = {
        term: rarity[term] * n**_REPETITION * (1 + _OPENING_TERMS / (_OPENING_TERMS + position))
        for position, (term, n) in enumerate(count.items())
    }
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def _texts(findings: Sequence[Finding]) -> list[str]:
    """Each finding's words, less any sentence that also stands under another title: that is boilerplate."""
    details = [_sentences(finding) for finding in findings]
    titles = defaultdict(set)
    for finding, sentences in zip(findings, details, strict=True):
        for form in sentences:
            titles[form].add(finding.title)
    texts = []
    for finding, sentences in zip(findings, details, strict=True):
        detail = " ".join(sentence for form, sentence in sentences.items() if len(titles[form]) == 1)
        # A title that is only the detail's opening adds nothing, and may end in half a word.
        title = "" if detail.startswith(finding.title.rstrip(".… ")) else finding.title[:_MAX_TEXT]
        texts.append(f"{title}\n{detail}\n{finding.rule or ''}")
    return texts


def _sentences(finding: Finding) -> dict[str, str]:
    """The detail's sentences by their form, which is what is left with the title taken out."""
    sentences = _SENTENCE_END.split(finding.detail[:_MAX_TEXT])
    return {sentence.replace(finding.title, ""): sentence for sentence in sentences}
