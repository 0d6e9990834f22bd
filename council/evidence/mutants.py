"""Edits the changed source, one small edit at a time, to see whether the tests notice."""

import math
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from council.core.evidence import Mutant, MutantOutcome
from council.core.findings import Finding
from council.core.secrets import mask_secrets
from council.evidence import findings
from council.evidence.catalog import language_of
from council.evidence.copy import Copy
from council.evidence.run import Run
from council.evidence.runner import Runner
from council.evidence.sources import Edit, FileEdits, in_order

_SHOWN_CHARS = 200


class OutOfTime(Exception):
    """Another run might not end before the seat's timeout."""


class Selection(NamedTuple):
    """Some test files, or with none the whole suite, and how they do on the unedited head."""

    tests: Sequence[str]
    baseline: Run


class Mutator:
    """Runs the mutants of a change in one copy of the head, so that what was built there is used again."""

    def __init__(
        self, runner: Runner, copy: Copy, files: Sequence[FileEdits], deadline: float = math.inf
    ) -> None:
        self.mutants: list[Mutant] = []
        self.not_exercised: dict[str, int] = {}  # the first line that would have been edited, by path
        self._runner, self._copy, self._deadline = runner, copy, deadline
        self._texts = {file.path: file.text for file in files}
        self._candidates = in_order(files)
        self._selections: list[Selection] = []  # the quickest first, and the whole suite last
        self._reached_by: dict[str, list[Selection]] = {}

    async def run(self, whole_suite: Run, changed_tests: Sequence[str]) -> None:
        """Try up to the seat's number of mutants. Raises OutOfTime, and keeps what was learned until then."""
        wanted = self._runner.seat.mutants
        candidates = self._candidates
        self._selections = [Selection((), whole_suite)]
        if candidates and changed_tests and "{tests}" in self._runner.seat.command:
            await self._add_selection(changed_tests, whole_suite)
        for file, edit in candidates:
            counted = sum(mutant.outcome != "did_not_build" for mutant in self.mutants)
            if counted == wanted or len(self.mutants) + len(self.not_exercised) >= 2 * wanted:
                break
            if file.path not in self._reached_by:
                await self._run_control(file)
            if self._reached_by[file.path]:
                await self._try(file.path, edit, f"mutant {counted + 1} of {min(wanted, len(candidates))}")

    def findings(self) -> list[Finding]:
        """Return a finding for each file that is not exercised, and for each line with a survivor."""
        found = [findings.not_exercised(path, line) for path, line in self.not_exercised.items()]
        by_line = defaultdict(list)
        for mutant in self.mutants:
            if mutant.outcome == "survived":
                by_line[mutant.path, mutant.line].append(mutant)
        for (path, line), survivors in sorted(by_line.items()):
            source_line = self._texts[path].split("\n")[line - 1].rstrip()
            found.append(findings.surviving_mutants(survivors, mask_secrets(source_line)[:_SHOWN_CHARS]))
        return found

    async def _add_selection(self, tests: Sequence[str], whole_suite: Run) -> None:
        """Try the changed tests first, if they also pass apart from the rest."""
        run = await self._runner.run(
            self._copy, "running the changed tests", tests, limit=self._limit(whole_suite)
        )
        if not _fails(run, whole_suite) and len(run.cases) < len(whole_suite.cases):
            self._selections.insert(0, Selection(tests, run))

    async def _run_control(self, file: FileEdits) -> None:
        """Learn which selections use the file. A survivor means nothing in a file that no test loads."""
        for index, selection in enumerate(self._selections):
            if await self._control_fires(file, selection):
                self._reached_by[file.path] = self._selections[index:]
                return
        self._reached_by[file.path] = []
        self.not_exercised[file.path] = min(edit.line for edit in file.edits)

    async def _control_fires(self, file: FileEdits, selection: Selection) -> bool:
        """Return whether the tests fail because the file raises an error.

        Some runners, and tests that start a process, swallow the error's text. Such a failure counts only
        if the same tests pass after a harmless edit.
        """
        token = f"council-control-{secrets.token_hex(8)}"
        label = f"negative control of {file.path}"
        run = await self._run_with(file.path, file.control.replace("{token}", token), selection, label)
        if not _fails(run, selection.baseline):
            return False
        if run.shows(token):
            return True
        harmless = await self._run_with(
            file.path, f"{file.text}\n", selection, f"harmless edit of {file.path}"
        )
        return not _fails(harmless, selection.baseline)

    async def _try(self, path: str, edit: Edit, label: str) -> None:
        original = self._texts[path]
        text = original[: edit.start] + edit.new + original[edit.end :]
        outcome: MutantOutcome = "survived"
        for selection in self._reached_by[path]:
            run = await self._run_with(path, text, selection, f"{label}: {path}:{edit.line}")
            if _fails(run, selection.baseline):
                outcome = _how_it_died(run, path)
                break
        old, new = _as_shown(original, edit)
        self.mutants.append(
            Mutant(path=path, line=edit.line, mutation=edit.mutation, old=old, new=new, outcome=outcome)
        )

    async def _run_with(self, path: str, text: str, selection: Selection, label: str) -> Run:
        limit = self._limit(selection.baseline)
        self._copy.write(path, text.encode())
        run = await self._runner.run(self._copy, label, selection.tests, limit=limit)
        self._copy.write(path, self._texts[path].encode())
        return run

    def _limit(self, baseline: Run) -> float:
        if time.monotonic() + baseline.time_limit > self._deadline:
            raise OutOfTime
        return baseline.time_limit


def _fails(run: Run, baseline: Run) -> bool:
    """Whether the run is worse than the baseline, in which some tests may already fail."""
    return run.trouble is not None or not run.ids("failed") <= baseline.ids("failed")


def _how_it_died(run: Run, path: str) -> MutantOutcome:
    if run.trouble == "timeout":
        return "timed_out"
    language = language_of(path)
    if language and language.build_failure and re.search(language.build_failure, run.output):
        return "did_not_build"
    return "killed"


def _as_shown(text: str, edit: Edit) -> tuple[str, str]:
    """Return the edited lines before and after. An operator alone would not tell the reader where it is."""
    start = text.rfind("\n", 0, edit.start) + 1
    before = mask_secrets(text[start : edit.start])[-_SHOWN_CHARS // 2 :]
    after = mask_secrets(text[edit.end :].partition("\n")[0])
    old = " ".join(f"{before}{text[edit.start : edit.end]}{after}".split())
    new = " ".join(f"{before}{edit.new}{after}".split())
    return mask_secrets(old)[:_SHOWN_CHARS], mask_secrets(new)[:_SHOWN_CHARS]
