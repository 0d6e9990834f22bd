"""`council init`."""

import os
import shutil
from pathlib import Path

from council.app.places import project_of
from council.config.places import user_file
from council.config.policy import build_policy
from council.config.settings import ConfigFile
from council.config.source import Project, Source, checkout_source, find_source
from council.config.trust import trust
from council.core.errors import CouncilError
from council.core.listings import Initialised
from council.core.policy import POLICY_FILE, Policy
from council.git.repo import Repo
from council.process.scratch import scratch_folder
from council.setup import ci
from council.setup.agents import agent_files, find_agents
from council.setup.files import NewFile, write
from council.setup.runners import tests_seat_offer
from council.setup.starter import detect_instructions, detect_seats, policy_text


def init(cwd: Path, *, forge: str | None, action: str | None, agents: bool) -> Initialised:
    """Write a first policy, and what the options add to it. After an error, nothing has been written.

    A policy that exists is kept if there is something else to write, and is an error if there is not.
    """
    repo = Repo.find(cwd)
    with scratch_folder() as scratch:
        project = project_of(repo, scratch)
        if not repo or not project or repo.is_bare:
            hint = f"Go to one, or run `git init`. A policy for every folder goes in {user_file()}"
            raise CouncilError(f"{cwd} is not in a git checkout.", hint)
        kept = _existing_policy(repo, project, may_keep=bool(forge or agents))
        source = kept or _first_policy(repo, for_runner=bool(forge))
        result = Initialised(policy=build_policy(source), policy_file=source.file.label, kept=bool(kept))

        files = []
        if forge:
            setup = ci.BY_FORGE[forge](repo.root, action, result.policy)
            files.append(setup.file)
            result.next_steps += setup.next_steps
        elif result.policy.models:
            result.next_steps += ["Prove that they work: council doctor", "Review your branch: council gate"]
        if agents:
            files += _for_agents(repo.root, result)

        if not kept:
            trust(source, project)
            write(NewFile(repo.root / POLICY_FILE, source.file.text))
            result.next_steps += _instructions_to_commit(result.policy, project)
        for file in files:
            write(file)
            result.written.append(str(file.path))
    return result


def _existing_policy(repo: Repo, project: Project, *, may_keep: bool) -> Source | None:
    """Return the checkout's policy or the default branch's, or None if there is neither."""
    source = None
    if os.path.lexists(repo.root / POLICY_FILE):
        where = str(repo.root / POLICY_FILE)
        if may_keep:
            source = checkout_source(project)
    elif project.default_tree and project.default_tree.read(POLICY_FILE) is not None:
        where = f"{POLICY_FILE} on {project.default_branch}"
        if may_keep:
            source = find_source(None, project)
    else:
        return None
    if source is None:
        hint = "Edit it. `council seats` lists what this machine could seat."
        raise CouncilError(f"{where} already exists, and init overwrites nothing.", hint)
    return source


def _first_policy(repo: Repo, *, for_runner: bool) -> Source:
    text = policy_text(detect_seats(for_runner=for_runner), detect_instructions(repo))
    text += tests_seat_offer(repo)
    file = ConfigFile(str(repo.root / POLICY_FILE), text.encode())
    return Source("checkout", file, read=lambda name: (repo.root / name).read_bytes())


def _instructions_to_commit(policy: Policy, project: Project) -> list[str]:
    """Remind the user of the files that the policy names and git does not have yet."""
    steps = []
    for name in policy.instructions:
        if not project.is_tracked(name):
            steps.append(f"Commit {name} together with {POLICY_FILE}, which names it.")
    return steps


def _for_agents(root: Path, result: Initialised) -> list[NewFile]:
    """Return the skills and settings that the user's agents lack, and add the steps that are left to `result`."""
    agents = find_agents(root)
    files = agent_files(root, agents)
    result.agents = [agent.name for agent in agents]

    steps = result.next_steps
    if files:
        steps.append("Commit these files, so that every worktree has them.")
        steps += filter(None, [agent.approval for agent in agents])
    if agents and not shutil.which("council"):
        steps.append("Put `council` on the PATH, where the agents' hooks look for it.")
    if result.policy.waivers == "anyone":
        steps.append(f'Keep agents from waiving by accident: set waivers = "terminal" in {POLICY_FILE}.')
    return files
