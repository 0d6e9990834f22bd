"""What a verdict's reader should know about how the review was made. A note never changes the verdict."""

from collections.abc import Sequence

from council.core.change import Change
from council.core.digest import short
from council.core.findings import Masked
from council.core.memory import Answer
from council.core.outcome import Reviewed
from council.core.policy import Policy
from council.core.seat import Seat
from council.core.verdict import Concern
from council.gate.policy_edit import policy_edit_notes
from council.review.evidence import evidence_of

_MOST_NAMED = 10


def review_notes(change: Change, policy: Policy, reviews: Sequence[Reviewed]) -> list[str]:
    """Return the notes that follow from the change, the policy and the finished reviews."""
    notes = []
    if not change.files and not reviews:
        notes.append("Every changed file is excluded or binary, so no seat was asked.")
    notes += policy_edit_notes(change, policy)
    if policy.borrowed:
        notes.append(f"Your own council.toml, not the repository's, defines {', '.join(policy.borrowed)}.")
    if change.tree is None and any(seat.scope == "unbounded" for seat in policy.models):
        notes.append("There is no tree to read, so every seat ran bounded.")
    for review in reviews:
        if review.answers and all(answer.read_nothing for answer in review.answers):
            notes.append(
                f"{review.receipt.name} is unbounded but read no file, so it reviewed the diff alone."
            )
    for seat in policy.panel:
        if seat.sandbox == "none":
            notes.append(f"{seat.name} has no sandbox: it runs the change's code with this user's rights.")
    for evidence in evidence_of(reviews):
        notes += [f"{evidence.seat}: {note}" for note in evidence.notes]
    notes += _other_heads(change, reviews)
    notes += _one_vendor(policy, reviews)
    return notes


def mask_notes(masked: Sequence[Masked]) -> list[str]:
    """Say in which files the models saw markers, and for what."""
    kinds: dict[str, list[str]] = {}
    for each in masked:
        is_counted = each.number > 1 and each.kind != "private-key"
        kinds.setdefault(each.path, []).append(f"{each.kind} x{each.number}" if is_counted else each.kind)
    files = [f"{path} ({', '.join(names)})" for path, names in kinds.items()]
    more = f", and {len(files) - _MOST_NAMED} more files" if len(files) > _MOST_NAMED else ""
    return [f"Masked for the models: {', '.join(files[:_MOST_NAMED])}{more}."] if files else []


def answer_notes(answers: Sequence[Answer]) -> list[str]:
    """Return the notes on malformed replies. Like their findings, they hold for every run on the diff."""
    notes = []
    for answer in answers:
        for note in answer.notes:
            notes.append(f"{answer.seat} {note}")
    return notes


def ruling_notes(concerns: Sequence[Concern]) -> list[str]:
    """Return a note for each ruling in force that an unbounded adjudicator made without reading the tree."""
    notes = []
    for concern in concerns:
        if concern.ruling and concern.ruled_without_reading:
            notes.append(
                f"{concern.ruled_without_reading} is unbounded but read no file to rule on {concern.id}."
            )
    return notes


def _other_heads(change: Change, reviews: Sequence[Reviewed]) -> list[str]:
    """Name the reviews that were reused from before a rebase."""
    names_by_head: dict[str, list[str]] = {}
    for review in reviews:
        receipt = review.receipt
        if receipt.head and receipt.head != change.pin.head:
            names_by_head.setdefault(receipt.head, []).append(receipt.name)
    notes = []
    for head, names in names_by_head.items():
        notes.append(f"{', '.join(names)} reviewed the same diff at head {short(head)}.")
    return notes


def _one_vendor(policy: Policy, reviews: Sequence[Reviewed]) -> list[str]:
    vendors = []
    for review in reviews:
        if not review.receipt.tool:
            vendors.append(_vendor(policy.seats[review.receipt.name]))
    if len(vendors) < 2 or len(set(vendors)) > 1 or vendors[0] is None:
        return []
    return [f"Every model on the panel is from one vendor, {vendors[0]}, so they may share blind spots."]


def _vendor(seat: Seat) -> str | None:
    """Return who makes the seat's model, where that is known."""
    if seat.vendor:
        return seat.vendor
    if seat.base_url or seat.command:
        return None
    return seat.kind
