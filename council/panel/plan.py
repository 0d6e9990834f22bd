"""What one seat will be sent: the parts of the diff, and the prompt for each."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from council.config.prompts import prompts_sha
from council.core.change import Change
from council.core.digest import digest
from council.core.errors import CouncilError
from council.core.evidence import ReproducerWork
from council.core.findings import Finding
from council.core.intent import Intent
from council.core.oversize import exclude_line
from council.core.policy import Policy, seat_sha
from council.core.seat import Role, Scope, Seat
from council.core.subject import Tree
from council.core.text import size
from council.core.verdict import Concern
from council.panel.drivers import driver_for
from council.panel.frame import Frame, Increment
from council.panel.tests_seat import tree_ids
from council.review import marks
from council.review.briefs import Brief, into_batches, join_briefs
from council.review.parts import Part, part_of, split
from council.review.retry import Retry

# The share of a prompt that is kept for concerns. It is fixed so that the parts, and with them the
# reuse of finished reviews, do not depend on which concerns are open.
_CONCERN_SHARE = 0.12
_LEAST_ROOM = 500
_POSITIONS = re.compile(r"^(@@|index|similarity index) .*", re.MULTILINE)  # what a rebase changes in a diff


class Prompt(NamedTuple):
    text: str
    marks: tuple[str, ...]  # the codes that the answer must repeat


class Batch(NamedTuple):
    """What one prompt holds: a part of the diff, and the concerns that are put with it."""

    part: int
    briefs: Sequence[Brief] = ()


class Plan:
    """The prompts for one seat in one role. Making it refuses a diff that is too large for the seat."""

    def __init__(
        self,
        change: Change,
        policy: Policy,
        seat: Seat,
        role: Role,
        *,
        intent: Intent | None = None,
        increment: Increment | None = None,
        longest_brief: int = 0,
        reproducers: ReproducerWork | None = None,
        owed: Sequence[Finding] = (),
    ) -> None:
        """With `longest_brief`, the diff gives up as much as half its room so that such a concern fits whole."""
        self.change = change
        self.policy = policy
        self.seat = seat
        self.role = role
        self.intent: Intent | None = None  # set if the seat is told what the change is for
        if seat.takes_intent and role == "review":
            self.intent = intent or Intent()
        self.increment = increment or Increment()
        self.reproducers = reproducers  # for a tests seat to run, in place of the suite
        self.owed = owed  # a tests seat's earlier failures, each of which it must see pass
        self.tree: Tree | None = None  # set if the seat may read the files
        self.scope: Scope = "bounded"
        self._limit = driver_for(seat).prompt_limit(seat)
        if seat.is_tool:
            self.tree = change.tree
            self.parts = [Part("", ())]
            return
        if seat.scope == "unbounded" and change.tree is not None:
            self.tree = change.masks.tree(change.tree)
            self.scope = "unbounded"
        self._frame = Frame(
            template=self._template,
            role=role,
            scope=self.scope,
            change=change,
            policy=policy,
            increment=self.increment,
            intent=self.intent,
            limit=self._limit,
        )
        self.parts = self._split(longest_brief)

    def key(self, part: int) -> str:
        """Return a digest of all that shapes the review of a part. An answer with the same key can be reused."""
        if self.seat.kind == "tests":
            return digest(self._settings, self.change.paths, tree_ids(self.change))
        if self.seat.is_tool:
            return digest(self._settings, self.change.paths, self.change.pin.diff_sha)
        text = _POSITIONS.sub("", self.parts[part].text)
        question = (part, len(self.parts), text, sorted(self.increment.unchanged))
        return digest(self._settings, question)

    @property
    def settings_key(self) -> str:
        """A digest of all that shapes the seat's reviews and what becomes of them, apart from the diff."""
        return digest(self._settings, self.policy.sha)

    def batches(self, briefs: Sequence[Brief]) -> list[Batch]:
        """Return the prompts to send: one for each part, and more where its concerns do not fit in one.

        A concern goes with the part that holds its line, or else with the first. A tool is asked about none.
        """
        if self.seat.is_tool:
            return [Batch(0)]
        by_part: list[list[Brief]] = [[] for _ in self.parts]
        for brief in briefs:
            if self._shows_file_of(brief.concern):
                by_part[part_of(self.parts, brief.concern.path, brief.concern.line)].append(brief)
        batches = []
        for part, waiting in enumerate(by_part):
            if not waiting:
                batches.append(Batch(part))
                continue
            for batch in into_batches(waiting, self._room_for_concerns(part)):
                batches.append(Batch(part, batch))
        return batches

    def prompt(self, batch: Batch, retry: Retry | None = None) -> Prompt:
        """Write a batch's prompt, with new marks. `retry` says what was wrong with the last answer."""
        if self.seat.is_tool:
            return Prompt("".join(file.text() for file in self.change.files), ())
        marked = marks.mark(self.parts[batch.part].text)
        concerns = join_briefs(batch.briefs, self._room_for_concerns(batch.part))
        return Prompt(
            self._frame.fill(marked, batch.part + 1, len(self.parts), concerns, retry), marked.codes
        )

    @property
    def _settings(self) -> object:
        """What shapes a review besides its diff. A description or a commit message is left out on purpose."""
        return (
            seat_sha(self.seat),
            prompts_sha(with_rules=self.seat.kind == "rules"),
            None if self.seat.is_tool else self.policy.instructions,
            self.intent.context if self.intent else {},
            self._template,
            self.tree is not None,
            self.change.pin.base if self.policy.strict_base else None,
        )

    @property
    def _template(self) -> str:
        if self.role == "review" and self.change.pin.kind == "doc":
            return "document"
        return self.role

    def _shows_file_of(self, concern: Concern) -> bool:
        """Return whether the seat is sent enough to answer for the concern."""
        unchanged = self.increment.unchanged
        if not unchanged:
            return True
        sent = {*self.change.paths, *(file.path for file in self.increment.reverts)}.difference(unchanged)
        return concern.path in sent

    def _room_for_concerns(self, part: int) -> int:
        return self._limit - self._frame.overhead(len(self.parts)) - size(self.parts[part].text)

    def _split(self, longest_brief: int) -> list[Part]:
        room = int(self._limit * (1 - _CONCERN_SHARE)) - self._frame.overhead(self.policy.max_parts + 1)
        if room < _LEAST_ROOM:
            raise CouncilError(
                f"{self.seat.name} takes prompts of {self._limit:,} bytes, which leaves no room for the diff.",
                f"Raise its max_prompt_bytes by at least {(_LEAST_ROOM - room) * 2:,},"
                " or shorten `instructions` and any --context.",
            )
        shortfall = max(longest_brief - int(self._limit * _CONCERN_SHARE), 0)
        files = [file for file in self.change.files if file.path not in self.increment.unchanged]
        shown = [self.change.masks.diff(file) for file in (*files, *self.increment.reverts)]
        parts = split(shown, room - min(shortfall, room // 2)) or [Part("", ())]
        if len(parts) > self.policy.max_parts and not longest_brief:
            raise _too_many_parts(self.change, self.policy, self.seat, len(parts))
        return parts


def check_fits(change: Change, policy: Policy, seat: Seat, role: Role) -> None:
    """Raise CouncilError if the change is too large for a seat that may be asked later in the run."""
    Plan(change, policy, seat, role)


def plan_reviews(
    change: Change, policy: Policy, seats: Sequence[Seat], intent: Intent | None = None
) -> dict[str, Plan]:
    """Plan the review of each seat and of each of its fallbacks, by name.

    It is done before any seat is asked, so that bad settings or a diff that is too large are refused at once.
    """
    plans = {}
    for seat in seats:
        for candidate in policy.with_fallbacks(seat):
            driver_for(candidate).validate(candidate)
            if change.files:
                plans[candidate.name] = Plan(change, policy, candidate, "review", intent=intent)
    return plans


def _too_many_parts(change: Change, policy: Policy, seat: Seat, count: int) -> CouncilError:
    sizes: Counter[str] = Counter()
    for file in change.files:
        sizes[file.path] += size(change.masks.diff(file).text())
    listing = ""
    for path, file_size in sizes.most_common(5):
        listing += f"\n  {file_size:>12,}  {path}"
    line = exclude_line(sizes, sizes.total() * policy.max_parts / count, policy.exclude)
    return CouncilError(
        f"The diff makes {count:,} parts for {seat.name}, and max_parts is {policy.max_parts}."
        f" The largest files, in bytes:{listing}",
        f"Raise max_parts or the seat's max_prompt_bytes, or leave files out: {line}",
    )
