"""Which of an adjudicator's rulings counts."""

from collections.abc import Iterable

from council.core.findings import Ruling
from council.core.verdict import Concern
from council.review.anchor import Code


def usable_ruling(concern: Concern, rulings: Iterable[Ruling], code: Code) -> Ruling | None:
    """Upholding needs no proof. Lifting needs a reason and a real line, and loses to any upholding."""
    own = [ruling for ruling in rulings if ruling.id == concern.id]
    upheld = [ruling for ruling in own if ruling.ruling == "upheld"]
    proven = [ruling for ruling in own if ruling.reason.strip() and code.proves(ruling.path, ruling.quote)]
    return next(iter(upheld + proven), None)
