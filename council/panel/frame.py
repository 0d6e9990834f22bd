"""All of a prompt but its diff and its concerns: the task, the house rules, the file list and the author's claims."""

from msgspec import Struct, structs

from council.config.prompts import render
from council.core.change import Change
from council.core.diff import FileDiff
from council.core.intent import MAX_CLAIMS_BYTES, Intent
from council.core.policy import Policy
from council.core.seat import Role, Scope
from council.core.secrets import MARKER, marker
from council.core.text import size
from council.panel.tests_seat import how_tests_are_run
from council.review import marks
from council.review.claimed_intent import as_data, write_claims, write_context
from council.review.retry import PROBLEM_BYTES, Retry
from council.review.visible import visible

_CLAIMS_SHARE = 0.08
_ANY_MARKER = marker("value", "")  # so that there is room to explain markers


class Increment(Struct, frozen=True):
    """How an incremental review differs from a whole one."""

    unchanged: dict[str, int] = {}  # the files that are not sent, each with the round in which it was read
    reverts: tuple[FileDiff, ...] = ()  # the undoing of the files that have left the diff


class Frame:
    """Fills in one template for one seat."""

    def __init__(
        self,
        *,
        template: str,
        role: Role,
        scope: Scope,
        change: Change,
        policy: Policy,
        increment: Increment,
        intent: Intent | None,
        limit: int,
    ) -> None:
        """`limit` is the most that a whole prompt may hold, in bytes."""
        self._template = template
        self._change = change
        self._increment = increment
        self._limit = limit
        # The room for the claims is fixed, so that editing a description moves no part of the diff.
        self._claims_room = 0
        if intent:
            self._claims_room = min(MAX_CLAIMS_BYTES, int(limit * _CLAIMS_SHARE))
        masks, intent = change.masks, intent or Intent()
        context = {name: masks.file(text, name) for name, text in intent.context.items()}
        intent = structs.replace(masks.within(intent), context=context)
        self._variables: dict[str, object] = {
            "role": role,
            "unbounded": scope == "unbounded",
            "document": change.pin.kind == "doc",
            "block_on": policy.block_on,
            "instructions": {
                name: as_data(masks.file(text, name)).strip("\n")
                for name, text in policy.instructions.items()
            },
            "incremental": bool(increment.unchanged),
            "reverts": bool(increment.reverts),
            "claims": write_claims(intent, self._claims_room),
            "context": write_context(intent),
            "retry": "",
            "last_reply": "",
        }
        if role == "reproduce" and policy.reproducing_seat:
            self._variables |= how_tests_are_run(change, policy.reproducing_seat)

    def fill(self, marked: marks.Marked, part: int, parts: int, concerns: str, retry: Retry | None) -> str:
        """Return the prompt for one part. `retry` says what was wrong with the last answer."""
        if retry is None:
            return self._render(marked, part, parts, concerns=concerns)
        # The last reply gets only the room that is left, so that a retry never changes the parts.
        problem = retry.shown_problem()
        without_reply = self._render(marked, part, parts, concerns=concerns, retry=problem, last_reply=".")
        last_reply = retry.shown_reply(self._limit - size(without_reply))
        return self._render(marked, part, parts, concerns=concerns, retry=problem, last_reply=last_reply)

    def overhead(self, parts: int) -> int:
        """Return the most that a prompt takes besides its diff and its concerns."""
        longest = self._render(
            marks.mark(""),
            parts,
            parts,
            concerns=_ANY_MARKER,
            claims="." * self._claims_room,
            retry="." * PROBLEM_BYTES,
        )
        return size(longest) + marks.MOST * marks.MARK_BYTES

    def _render(self, marked: marks.Marked, part: int, parts: int, **variables: str) -> str:
        """All but the diff, which comes masked by file, is masked here, whatever was done to it before."""
        texts = {
            name: self._change.masks.file(value, is_whole=False) if isinstance(value, str) else value
            for name, value in (
                self._variables | variables | {"changed": self._file_list(with_shown=parts > 1)}
            ).items()
        }
        return render(
            self._template,
            first_mark=marked.first,
            diff=marked.diff,
            last_mark=marked.last,
            marks=len(marked.codes),
            part=part,
            parts=parts,
            has_markers=texts["unbounded"]
            or any(MARKER.search(str(each)) for each in (marked.diff, *texts.values())),
            **texts,
        )

    def _file_list(self, *, with_shown: bool) -> str:
        """List the changed files that the seat is not shown and, if `with_shown`, the others too."""
        unchanged = self._increment.unchanged
        names = []
        if with_shown:
            names += [path for path in self._change.paths if path not in unchanged]
        for file in self._increment.reverts:
            names.append(f"{file.path} (reverted)")
        for skipped in self._change.not_reviewed:
            names.append(f"{skipped.path} ({skipped.reason})")
        for path in unchanged:
            names.append(f"{path} (reviewed, unchanged)")
        rows: list[str] = []
        room = self._limit // 4
        for name in names:
            row = "- " + visible(name).replace("\n", "\\n")
            room -= size(row) + 1
            if room < 0:
                rows.append(f"- and {len(names) - len(rows):,} more")
                break
            rows.append(row)
        return "\n".join(rows)
