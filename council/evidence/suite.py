"""Runs the whole suite at the head, and on the base where that is needed to judge it."""

from itertools import islice

from council.core.findings import Finding
from council.evidence import findings, residue
from council.evidence.changed import ChangedFiles
from council.evidence.comparison import Comparison
from council.evidence.copy import Copy
from council.evidence.run import CannotRun, Run
from council.evidence.runner import Runner
from council.report.words import count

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

        is_plain = self.is_green and not first.ids("skipped")
        owes_a_file = any(test.whole is not None for each in self._target.owed for test in each.tests or ())
        base = Run() if is_plain and not owes_a_file else await self._on_base()
        comparison = Comparison(self._target, self._changed, self.head_runs, base)
        self.failed_on_base, self.cleared = comparison.failed_on_base, comparison.cleared
        self._found += comparison.make()
        if self.failed_on_base and (lacks := self._runner.lacks(of_the_project=True)):
            raise CannotRun(f"The base too has {count(len(self.failed_on_base), 'test')} failing. {lacks}")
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


def _broken_alike(head: Run, base: Run) -> bool:
    """Whether the base fails just as the head does. The head has trouble, or no test that passes."""
    if (head.trouble, head.exit_code) != (base.trouble, base.exit_code):
        return False
    if head.trouble:
        return head.trouble != "limit" or head.problem == base.problem
    causes_on_base = {case.cause for case in base.having("failed")}
    return not base.ids("passed") and all(case.cause in causes_on_base for case in head.having("failed"))
