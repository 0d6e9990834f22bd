"""The driver of a `tests` seat. Its reply is a `Scan` as JSON, and its transcript is what the tests print."""

import asyncio
import math
import time
from collections.abc import Awaitable

import msgspec
from msgspec import structs

from council.core.calls import Call, Fault, Reply, Tap, Target
from council.core.evidence import Evidence, ReproducerWork, Trial
from council.core.findings import Finding, Scan
from council.core.seat import Seat
from council.evidence import findings
from council.evidence.catalog import file_kinds
from council.evidence.changed import ChangedFiles
from council.evidence.mounts import TrackedMount
from council.evidence.mutants import Mutator, OutOfTime
from council.evidence.reproducers import Reproducers
from council.evidence.run import CannotRun
from council.evidence.runner import Runner, open_runner
from council.evidence.sources import CannotMutate, FileEdits, changed_sources, find_edits
from council.evidence.suite import Suite
from council.process.waiting import in_thread, uninterrupted

_NEEDS_A_TREE = "Tests need the files, and a patch has none. Gate the branch, a --range or a --pr instead."
_NOT_FOR_FORKS = (
    'sandbox = "none" is refused for a fork\'s pull request, so no test was run. Use bubblewrap, on Linux.'
)
_SECONDS_TO_FINISH = 2  # kept free before the seat's timeout, for removing the copies


def validate(seat: Seat) -> None:
    """Accept the seat. A missing sandbox or program makes a dead seat, and not a bad policy."""


def prompt_limit(seat: Seat) -> int:
    return seat.max_prompt_bytes


async def version(seat: Seat) -> str | None:
    return None


async def send(call: Call, reply: Reply, tap: Tap) -> None:
    """Run the tests or, if the call has any, the reproducers.

    The reply holds what was found so far also when the seat is stopped or cannot go on.
    """
    reply.text = msgspec.json.encode(Scan()).decode()
    if call.target is None:
        reply.fault = Fault("incomplete", _NEEDS_A_TREE, permanent=True)
        return
    if call.seat.sandbox == "none" and call.target.from_fork:
        reply.fault = Fault("refused", _NOT_FOR_FORKS, permanent=True)
        return
    examination = _Examination(call, call.target, tap)
    try:
        async with open_runner(call.seat, call.target, call.scratch, tap) as runner:
            if call.target.reproducers:
                await examination.run_reproducers(runner, call.target.reproducers)
            else:
                await examination.run(runner)
        reply.ended = True
    except TrackedMount as error:
        examination.findings.append(findings.hidden_by_mount(str(error)))
        reply.ended = True
    except CannotRun as error:
        reply.fault = Fault(error.reason, str(error), permanent=True)
    finally:
        reply.text = msgspec.json.encode(examination.scan()).decode()


class _Examination:
    """One attempt of the seat: its checks in order, and what they have found."""

    def __init__(self, call: Call, target: Target, tap: Tap) -> None:
        self._call, self._target, self._tap = call, target, tap
        self._deadline = time.monotonic() + (call.seat.timeout or math.inf) - _SECONDS_TO_FINISH
        self.findings: list[Finding] = []
        self._notes: list[str] = []
        self._trials: list[Trial] = []
        self._runner: Runner | None = None
        self._suite: Suite | None = None
        self._mutator: Mutator | None = None

    async def run(self, runner: Runner) -> None:
        """Make every check. The source is parsed for mutants beside the first run, so that it takes no time."""
        self._runner = runner
        parsing = asyncio.create_task(self._find_edits())
        try:
            await self._check(runner, parsing)
        finally:
            parsing.cancel()
            await uninterrupted(asyncio.wait([parsing]))

    async def _check(self, runner: Runner, parsing: Awaitable[list[FileEdits]]) -> None:
        changed = ChangedFiles(self._target)
        self._note_the_environment(runner)
        self._suite = suite = Suite(runner, changed, self.findings, self._notes)
        copy = await suite.check_head()
        is_a_checkup = self._target.head is self._target.base  # `council doctor`, on the project as it is
        if is_a_checkup and (why := await suite.why_files_cannot_be_chosen(copy)):
            raise CannotRun(why, "crashed")
        await suite.check_residue()
        if self._has_blocker() and not suite.is_green:  # the rest needs a suite that passes
            return
        await suite.check_new_tests_can_fail(copy)

        head = suite.head_runs[0]
        self._mutator = Mutator(runner, copy, await parsing, self._deadline)
        try:
            await self._mutator.run(head, list(changed.collected(head.cases)))
        except OutOfTime:
            self._notes.append("Some mutants were left out, so as to end before the seat's timeout.")

    def _note_the_environment(self, runner: Runner) -> None:
        self._notes += runner.missing_submodules
        edited = [file.path for file in self._target.files if file_kinds().names_dependencies(file.path)]
        if edited and runner.mounts.is_borrowed:
            self._notes.append(
                f"The change edits {edited[0]}, but the environment is the main checkout's."
                " To test with new dependencies, install them in this worktree."
            )

    async def run_reproducers(self, runner: Runner, work: ReproducerWork) -> None:
        reproducers = Reproducers(runner, work.time_limit)
        for stored in work.stored:
            self._trials.append(await reproducers.run_stored(stored))
        for proposal in work.new:
            self._trials.append(await reproducers.try_new(proposal))

    async def _find_edits(self) -> list[FileEdits]:
        if not self._call.seat.mutants:
            return []
        sources = await in_thread(lambda: changed_sources(self._call.diffs, self._target.head))
        try:
            return await find_edits(sources, self._tap)
        except CannotMutate as error:
            self._notes.append(f"No mutant was run. {error}")
            return []

    def _has_blocker(self) -> bool:
        return any(finding.severity == "P1" for finding in self.findings)

    def scan(self) -> Scan:
        seat = self._call.seat
        found = list(self.findings)
        evidence = Evidence(seat=seat.name, sandbox=seat.sandbox, notes=tuple(self._notes))
        if self._runner:
            evidence = structs.replace(
                evidence, runs=self._runner.runs, seconds=round(self._runner.seconds, 3)
            )
        if self._suite and self._suite.head_runs:
            runs = self._suite.head_runs
            evidence = structs.replace(
                evidence,
                passed=len(runs[0].having("passed")),
                failed=len(runs[0].having("failed")),
                skipped=len(runs[0].having("skipped")),
                failed_on_base=len(self._suite.failed_on_base),
                cleared=tuple(self._suite.cleared),
                head_runs=len(runs),
                green=self._suite.is_green and not self._has_blocker(),
            )
        if self._mutator:
            found += self._mutator.findings()
            evidence = structs.replace(
                evidence,
                mutants=tuple(self._mutator.mutants),
                not_exercised=tuple(self._mutator.not_exercised),
            )
        return Scan(tuple(found), evidence=evidence, trials=tuple(self._trials))
