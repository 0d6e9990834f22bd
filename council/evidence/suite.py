"""Runs the whole suite at the head, and on the base where that is needed to judge it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

from msgspec import structs

from council.core.evidence import FailedTest
from council.core.findings import Finding
from council.evidence import findings, residue
from council.evidence.changed import ChangedFiles
from council.evidence.copy import Copy
from council.evidence.junit import Case
from council.evidence.owed import Owed
from council.evidence.run import CannotRun, Run
from council.evidence.runner import Runner
from council.report.words import count
from council.review.evidence import key_of

_MOST_OF_A_KIND = 10  # findings about single tests; one more stands for the rest
_PROGRAM_NOT_FOUND = (126, 127)


class Suite:
    """The checks of a tests seat, but for its mutants. Each adds to `findings` and `notes` at once."""

    def __init__(self, runner: Runner, changed: ChangedFiles, found: list[Finding], notes: list[str]) -> None:
        self.head_runs: list[Run] = []
        self.failed_on_base: set[str] = (
            set()
        )  # the names of the tests that fail in the same way on both sides
        self.cleared: list[str] = []  # the keys of the earlier failures that are no more
        self._runner, self._changed, self._found, self._notes = runner, changed, found, notes
        self._target = runner.target
        self._base: Run | None = None

    @property
    def is_green(self) -> bool:
        return all(run.is_green for run in self.head_runs)

    async def check_head(self) -> Copy:
        """Report what fails at the head, and return the copy of its first run.

        Raises CannotRun if the base fails in the same way, since the environment is then at fault.
        """
        copy = await self._runner.copy_of(self._target.head)
        first = await self._run_head(copy, "running the tests")
        await self._refuse_broken_environment(first)
        if not first.trouble and (first.ids("failed") or self._target.failed_before):
            await self._run_head(await self._runner.copy_of(self._target.head), "running the tests again")

        await self._report_failures()
        if self.failed_on_base and (lacks := self._runner.lacks(of_the_project=True)):
            raise CannotRun(f"The base too has {count(len(self.failed_on_base), 'test')} failing. {lacks}")
        await self._look_for_owed_tests(first)
        for run in self.head_runs:
            if run.trouble:
                self._found.append(findings.broken_run(run, await self._on_base()))
        if first.ids("passed"):
            for path, neighbour in self._changed.never_collected(first.cases):
                self._found.append(findings.never_collected(path, neighbour))
        return copy

    async def check_residue(self) -> None:
        """Report what the first run left, if it passed, and if the base does not leave the like."""
        run = self.head_runs[0]
        if not run.is_green or not (run.processes_left or run.files_left):
            return
        base = await self._on_base()
        if processes := residue.not_on_the_base(run.processes_left, base.processes_left):
            self._found.append(findings.leftover_processes(processes))
        if files := residue.not_on_the_base(run.files_left, base.files_left):
            self._found.append(findings.leftover_files(files))

    async def check_skipped(self) -> None:
        """Report, by file, the tests that are skipped at the head and were not on the base."""
        head, owed = self.head_runs[0], {failure.quote for failure in self._target.owed}
        if not head.ids("skipped"):
            return
        base = await self._on_base()
        skipped_before, ran = base.ids("skipped"), [case for case in base.cases if case.status != "skipped"]
        by_file = defaultdict(list)
        for case in head.having("skipped"):
            if case.id not in skipped_before and findings.quoted_name(case) not in owed:
                test = self._located(case)
                by_file[test.path].append(test)

        found, stopped = [], {case.id for case in ran} - head.ids("passed") - head.ids("failed")
        for path, tests in by_file.items():
            old = [test for test in tests if test.case.id in stopped]
            if path and self._changed.origins.is_named_as(
                tests[0].case, path
            ):  # the file is skipped as a whole
                cases = [case for case in self._changed.origins.cases_of(path, ran) if case.id in stopped]
                old = [self._located(case._replace(message=tests[0].case.reason)) for case in cases]
            is_changed = path in self._changed.tests
            if old or is_changed:
                found.append(
                    findings.skipped_tests(old or tests, ran_on_base=bool(old), is_changed=is_changed)
                )
        self._found += _limited(found)

    async def check_new_tests_can_fail(self, head_copy: Copy) -> None:
        """Put the change's tests on the base's source, where at least one of them should fail.

        This run has the change's code in it anyway, so it may use what the compiler cached for the head.
        """
        head = self.head_runs[0]
        chosen = list(self._changed.collected(head.cases))
        if not chosen or not self._changed.has_source:
            return
        copy = await self._runner.copy_of(self._target.base, head_copy.cache)
        for path in self._changed.removed_tests:
            copy.remove(path)
        await self._runner.add_files(copy, self._target.head, self._changed.tests)
        run = await self._runner.run(
            copy, "running the changed tests on the base's source", chosen, limit=head.time_limit
        )
        if not run.trouble and run.ids("failed") <= head.ids("failed"):
            self._found.append(findings.passes_on_base(chosen, run))
        elif run.trouble and (why := await self.why_files_cannot_be_chosen(head_copy, chosen)):
            self._notes.append(f"The changed tests were not tried on the base's source. {why}")

    async def why_files_cannot_be_chosen(self, copy: Copy, chosen: list[str] | None = None) -> str | None:
        """Run some test files at the head, by default the first that passed. Return what is wrong, if anything."""
        head = self.head_runs[0]
        chosen = chosen or list(islice(filter(None, map(self._changed.file_of, head.having("passed"))), 1))
        if not chosen or "{tests}" not in self._runner.seat.command:
            return None
        run = await self._runner.run(copy, f"running {chosen[0]} apart", chosen, limit=head.time_limit)
        if not run.trouble:
            return None
        return (
            f"Given {chosen[0]} for {{tests}}, the command {run.problem}. Check that it takes files in that place."
            f" {findings.ending_of(run, 300)}"
        )

    async def _run_head(self, copy: Copy, label: str) -> Run:
        self.head_runs.append(await self._runner.run(copy, label, watch=not self.head_runs))
        return self.head_runs[-1]

    async def _on_base(self) -> Run:
        if self._base is None:
            copy = await self._runner.copy_of(self._target.base)
            self._base = await self._runner.run(copy, "running the tests on the base", watch=True)
        return self._base

    async def _refuse_broken_environment(self, head: Run) -> None:
        if head.ids("passed") and not head.trouble:
            return
        base = await self._on_base()
        if not _broken_alike(head, base):
            return
        problem = head.problem or "passed no test"
        what = f"The test command {problem}, and does the same on the base. {self._runner.lacks()}".strip()
        ending = findings.ending_of(head, 600)
        if head.trouble == "limit":
            raise CannotRun(f"{what} If the tests need more, raise that key.", "crashed")
        if head.exit_code in _PROGRAM_NOT_FOUND:
            remedy = "If its program is installed outside /usr, add that folder to the seat's mount."
            raise CannotRun(f"{what} {remedy} {ending}")
        remedy = "Mend the environment or the command, or add to mount any ignored file that the tests need."
        raise CannotRun(f"{what} {remedy} {ending}", "crashed")

    async def _report_failures(self) -> None:
        first = self.head_runs[0]
        found = [findings.flaky_test(self._located(case)) for case in first.cases if case.was_retried]
        failures = defaultdict(list)
        for run in self.head_runs:
            for case in run.having("failed"):
                failures[case.id].append(case)
        if failures:
            on_base = {case.id: case for case in (await self._on_base()).cases}
            passed_once = {id for run in self.head_runs for id in run.ids("passed")}
            owed = Owed(self._changed, first.cases)
            for id, cases in failures.items():
                test, before = self._located(cases[0]), on_base.get(id)
                if why := self._why_it_counts(cases, before, has_passed=id in passed_once):
                    known_by = FailedTest()
                    if len(found) <= 10 * _MOST_OF_A_KIND:  # the rest are never shown alone
                        known_by = owed.describe(test.case, test.path)
                    on_both = before is not None and before.status == "failed"
                    found.append(
                        findings.failing_test(test, why, structs.replace(known_by, fails_on_base=on_both))
                    )
                elif id in passed_once:
                    found.append(findings.flaky_test(test))
                else:
                    self.failed_on_base.add(test.name)
                    found.append(findings.already_failing(test))
        self._found += _limited(found)

    def _why_it_counts(self, failures: list[Case], on_base: Case | None, *, has_passed: bool) -> str | None:
        """Return why a test's failures at the head are the change's, or None if they are not."""
        name = findings.quoted_name(failures[0])
        if not has_passed:
            if on_base is None or on_base.status == "skipped":
                return "It failed twice at the head, and is new."
            if on_base.status == "passed":
                return "It failed twice at the head, and passes on the base."
            if _fails_in_a_new_way(failures, on_base):
                return f"It fails on the base too, but in another way: {on_base.cause}"
        if name in self._target.failed_before:
            return "It blocked this diff before, and must pass twice."
        for owed in self._target.owed:
            if name in (owed.quote or "").split("\n") and not (owed.test and owed.test.fails_on_base):
                return "It has failed with this change before, and only passing clears that."
        return None

    async def _look_for_owed_tests(self, run: Run) -> None:
        """Clear the earlier failures whose tests have passed, and report those that no longer run.

        While a file or a build fails as a whole, a test that is missing may only be waiting behind that.
        """
        if run.trouble not in (None, "no_tests"):
            return
        is_cut_short = any(each.test and each.test.whole is not None for each in self._found)
        owed = Owed(self._changed, run.cases)
        for failure in self._target.owed:
            ran_on_base = []
            if (failure.quote or "").endswith(findings.AND_THE_REST):
                ran_on_base = (await self._on_base()).having("passed")
            is_cleared, how_it_went = owed.what_became_of(failure, ran_on_base)
            if is_cleared or failure.quote in self.failed_on_base:
                self.cleared.append(key_of(failure))
            elif how_it_went and not is_cut_short:
                self._found.append(findings.no_longer_runs(failure, how_it_went))

    def _located(self, case: Case) -> findings.Test:
        path = self._changed.file_of(case)
        declaration = self._changed.origins.declaration_of(case, path) if path else None
        return findings.Test(case, path, declaration and declaration.line)


def _fails_in_a_new_way(at_head: list[Case], on_base: Case) -> bool:
    """A message that differs even between two runs at the head tells nothing, but for the kind of its error."""
    if len({case.cause for case in at_head}) == 1:
        return at_head[0].cause != on_base.cause
    return all(case.kind_of_error != on_base.kind_of_error for case in at_head)


def _broken_alike(head: Run, base: Run) -> bool:
    """Whether the base fails just as the head does. The head has trouble, or no test that passes."""
    if (head.trouble, head.exit_code) != (base.trouble, base.exit_code):
        return False
    if head.trouble:
        return head.trouble != "limit" or head.problem == base.problem
    causes_on_base = {case.cause for case in base.having("failed")}
    return not base.ids("passed") and all(case.cause in causes_on_base for case in head.having("failed"))


def _limited(found: Iterable[Finding]) -> list[Finding]:
    by_rule = defaultdict(list)
    for finding in found:
        by_rule[finding.rule, finding.severity].append(finding)
    shown = []
    for alike in by_rule.values():
        if len(alike) > _MOST_OF_A_KIND + 1:
            alike[_MOST_OF_A_KIND:] = [findings.more_of_the_same(alike[_MOST_OF_A_KIND:])]
        shown += alike
    return shown
