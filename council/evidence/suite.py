"""Runs the whole suite at the head, and on the base where that is needed to judge it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import islice

from msgspec import structs

from council.core.evidence import FailedTest
from council.core.findings import Finding
from council.evidence import findings, residue
from council.evidence.changed import ChangedFiles
from council.evidence.copy import Copy
from council.evidence.junit import Case
from council.evidence.owed import Base, Owed
from council.evidence.run import CannotRun, Run
from council.evidence.runner import Runner
from council.report.words import count
from council.review.evidence import key_of

_MOST_OF_A_KIND = 10  # findings about single tests; one more stands for the rest
_MOST_OWED = 200  # failed tests are remembered one by one. For the rest, every test of the base must run.
_EVERY_TEST = FailedTest(name="", size=0, whole="")
_PROGRAM_NOT_FOUND = (126, 127)


class Suite:
    """The checks of a tests seat, but for its mutants. Each adds to `findings` and `notes` at once."""

    def __init__(self, runner: Runner, changed: ChangedFiles, found: list[Finding], notes: list[str]) -> None:
        self.head_runs: list[Run] = []
        self.failed_on_base: list[str] = []  # the tests that fail in the same way on both sides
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
        for run in self.head_runs:
            if run.trouble:
                self._found.append(findings.broken_run(run, await self._on_base()))
        if self.failed_on_base and not any(each.severity == "P1" for each in self._found):
            await self._check_exit_code(first)
        await self._report_stopped_tests(first)
        await self._look_for_owed_tests(first)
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
            base = await self._on_base()
            on_base, at_head = {case.id: case for case in base.cases}, {case.id for case in first.cases}
            moved = {case.cause: case for case in base.having("failed") if case.id not in at_head}
            passed_once = {id for run in self.head_runs for id in run.ids("passed")}
            for id, cases in failures.items():
                test, before = self._located(cases[0]), on_base.get(id) or moved.get(cases[0].cause)
                if why := self._why_it_counts(test, cases, before, has_passed=id in passed_once):
                    known_by = _EVERY_TEST
                    if len(found) < _MOST_OWED:
                        on_both = before is not None and before.status == "failed"
                        known_by = structs.replace(
                            self._owed.describe(test.case, test.path), fails_on_base=on_both
                        )
                    found.append(findings.failing_test(test, why, known_by))
                elif id in passed_once:
                    found.append(findings.flaky_test(test))
                else:
                    self.failed_on_base.append(test.name)
                    found.append(findings.already_failing(test))
        self._found += _limited(found)

    def _why_it_counts(
        self, test: findings.Test, failures: list[Case], on_base: Case | None, *, has_passed: bool
    ) -> str | None:
        """Return why a test's failures at the head are the change's, or None if they are not."""
        if not has_passed:
            if on_base is None or on_base.status == "skipped":
                return "It failed twice at the head, and is new."
            if on_base.status == "passed":
                return "It failed twice at the head, and passes on the base."
            if self._fails_in_a_new_way(test, failures, on_base):
                return f"It fails on the base too, but in another place or another way: {on_base.cause}"
        if test.name in self._target.failed_before:
            return "It blocked this diff before, and must pass twice."
        for failure in self._target.owed:
            for owed in _tests_of(failure):
                if owed.name == test.name and owed.path in (None, test.path) and not owed.fails_on_base:
                    return "It has failed with this change before, and only passing clears that."
        return None

    def _fails_in_a_new_way(self, test: findings.Test, at_head: list[Case], on_base: Case) -> bool:
        """A message that differs even between two runs at the head tells nothing, but for the kind of its error."""
        old_path = self._changed.origins_on_base.file_of(on_base, filter(None, [test.path]))
        lines = (
            self._changed.origins.failing_line(test.case, test.path),
            self._changed.origins_on_base.failing_line(on_base, old_path),
        )
        if all(lines) and lines[0] != lines[1]:
            return True
        if len({case.cause for case in at_head}) == 1:
            return at_head[0].cause != on_base.cause
        return all(case.kind_of_error != on_base.kind_of_error for case in at_head)

    async def _check_exit_code(self, head: Run) -> None:
        """Old failures account for the exit code only if the base has the same."""
        base = await self._on_base()
        if head.exit_code not in (0, base.exit_code):
            problem = f"exited {head.exit_code}, though no new test failed"
            self._found.append(
                findings.broken_run(structs.replace(head, trouble="bad_exit", problem=problem), base)
            )

    async def _report_stopped_tests(self, head: Run) -> None:
        """Report, by file, the tests that are skipped at the head and were not on the base.

        Where an old failure makes the exit code say nothing, a file that is not in the report counts as skipped.
        """
        if head.trouble or not (head.ids("skipped") or self.failed_on_base):
            return
        base, origins = await self._on_base(), self._changed.origins
        still_run = head.ids("passed") | head.ids("failed")
        stopped = {
            case.id: case for case in base.cases if case.status != "skipped" and case.id not in still_run
        }
        skipped_before = base.ids("skipped")
        by_file = defaultdict(list)
        for case in head.having("skipped"):
            if case.id not in skipped_before:
                test = self._located(case)
                by_file[test.path].append(test)
        for case in stopped.values() if self.failed_on_base and not self._is_cut_short else ():
            path = self._changed.origins_on_base.file_of(case, ())
            if path and path not in self._changed.removed_tests and not self._owed.has_tests_of(path):
                by_file[path].append(self._located(case._replace(message="it is not in the report")))

        found = []
        failures = [owed for each in (*self._found, *self._target.owed) for owed in _tests_of(each)]
        for path, tests in by_file.items():
            if path and any(owed.path == path and owed.whole is not None for owed in failures):
                continue
            tests = [test for test in tests if all(owed.name != test.name for owed in failures)]
            old = [test for test in tests if test.case.id in stopped]
            if path and tests and origins.is_named_as(tests[0].case, path):  # the file is skipped as a whole
                cases = origins.cases_of(path, stopped.values())
                old = [self._located(case._replace(message=tests[0].case.reason)) for case in cases]
            if path in self._changed.tests and tests:
                found.append(findings.skipped_tests(old or tests, ran_on_base=bool(old), unseen=None))
            elif old:
                unseen = self._owed.whole_file(path or old[0].name, path, old[0].case.suite)
                found.append(findings.skipped_tests(old, ran_on_base=True, unseen=unseen))
        self._found += _limited(found)

    async def _look_for_owed_tests(self, run: Run) -> None:
        """Clear the earlier failures whose tests have passed, and report those that no longer run."""
        if run.trouble not in (None, "no_tests"):
            return
        is_cut_short = self._is_cut_short
        for failure in self._target.owed:
            tests, base = _tests_of(failure), None
            if any(test.whole is not None for test in tests):
                base = Base((await self._on_base()).cases, self._changed.origins_on_base)
            fates = {test: self._owed.fate_of(test, base) for test in tests}
            gone = {test: fate.is_gone for test, fate in fates.items() if fate.is_gone}
            if gone and not is_cut_short:
                self._found.append(
                    findings.no_longer_runs(failure, gone, [each for each in tests if each not in gone])
                )
            # Those of several that still fail have findings of their own in this run.
            elif not gone and (
                tests[1:] or fates[tests[0]].has_passed or tests[0].name in self.failed_on_base
            ):
                self.cleared.append(key_of(failure))

    @property
    def _is_cut_short(self) -> bool:
        """Whether a file or a build fails as a whole. A test that is missing may only be waiting behind that."""
        tests = (test for each in self._found for test in each.tests or ())
        return any(test.whole is not None and not test.is_gone for test in tests)

    @cached_property
    def _owed(self) -> Owed:
        return Owed(self._changed, self.head_runs[0].cases)

    def _located(self, case: Case) -> findings.Test:
        path = self._changed.file_of(case)
        declaration = self._changed.origins.declaration_of(case, path) if path else None
        return findings.Test(case, path, declaration and declaration.line)


def _tests_of(finding: Finding) -> list[FailedTest]:
    """Return the tests that must pass to clear a finding. One that was stored without them names them in its quote."""
    if finding.tests or finding.rule != "failing-test":
        return list(finding.tests or ())
    return [FailedTest(name=name) for name in (finding.quote or "").split("\n")]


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
