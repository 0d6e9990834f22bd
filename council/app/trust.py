"""`council trust`."""

from contextlib import ExitStack
from pathlib import Path

from council.app.places import find_pull, project_of
from council.config.source import checkout_source, find_source
from council.config.trust import powers, trust
from council.core.errors import CouncilError
from council.core.masks import Masks
from council.core.request import Request
from council.git.repo import Repo
from council.process.scratch import scratch_folder
from council.report.upkeep import trusted_text


def trust_policy(request: Request) -> str:
    """Approve the policy of the repository, or of the request's pull request. Return what was approved."""
    with ExitStack() as stack:
        repo = Repo.find(Path(request.cwd))
        scratch = stack.enter_context(scratch_folder())
        project = project_of(repo, scratch, find_pull(request, repo, scratch, stack))
        if project is None:
            raise CouncilError(f"{request.cwd} is not in a git repository.", "Go to one, or give --pr URL.")
        source = find_source(None, project)
        if source is None or source.origin == "user":
            hint = "Write one with: council init"
            raise CouncilError("This repository has no council.toml to trust.", hint)
        checkout = checkout_source(project)
        trust(source, project)
    checkout_differs = checkout is not None and checkout.file.text != source.file.text
    text = trusted_text(source.file.label, powers(source.file), checkout_differs=checkout_differs)
    return Masks([]).text(text)
