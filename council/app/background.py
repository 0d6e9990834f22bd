"""The verdict of `council gate --watch`, once its view is closed."""

from contextlib import ExitStack

from council.app.detached import Detached
from council.app.job import open_job
from council.core.request import Request
from council.core.verdict import Gap, Verdict
from council.gate.clearance import clearance
from council.gate.conclude import conclude


def verdict_after_view(request: Request, gate: Detached, *, post: bool) -> Verdict | None:
    """Return the verdict that holds now, or None if the gate has not given one yet.

    The subject is read anew, since the view may have been open for hours and may have given a waiver.
    """
    with ExitStack() as stack:
        job = open_job(request, stack)
        if job.context.record.runs.verdict(gate.run) is None:
            return None
        verdict = clearance(job.memory)
        if post and verdict.verdict == "PASS" and gate.process.wait() != 0:
            gap = Gap("publishing", "No PASS was published. Post it again.")
            return conclude(verdict, verdict.concerns, [gap], job.policy, request)
        return verdict
