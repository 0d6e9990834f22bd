"""Where the subject of a past run is now. Its branch may have moved to another worktree, or be in none."""

from pathlib import Path
from typing import Self

from msgspec import Struct, structs

from council.core.errors import CouncilError
from council.core.memory import Run
from council.core.request import Request
from council.git.process import users_git
from council.git.repo import Repo

_LOCAL = "refs/heads/"


class Branches(Struct, frozen=True):
    """A repository's branches and worktrees at one moment. It is empty outside a repository."""

    tips: dict[str, str] = {}  # the commit, by branch
    checkouts: dict[str, Path] = {}  # the worktree, by branch

    @classmethod
    def read(cls, repo: Repo | None) -> Self:
        if repo is None:
            return cls()
        git = users_git(repo.root)
        tips = _pairs(git.text("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", _LOCAL))
        worktrees = map(_pairs, git.text("worktree", "list", "--porcelain").split("\n\n"))
        checkouts = {
            facts["branch"].removeprefix(_LOCAL): Path(facts["worktree"])
            for facts in worktrees
            if "branch" in facts and Path(facts["worktree"]).is_dir()
        }
        return cls(tips, checkouts)

    def request_to_repeat(self, run: Run) -> Request:
        """Return the run's request, from the folder in which it still means the same lane."""
        branch = branch_of(run)
        if branch is None or run.request.branch:
            if not Path(run.request.cwd).is_dir():
                raise CouncilError(f"Its folder, {run.request.cwd}, is gone.")
            return run.request
        if branch not in self.checkouts:
            raise CouncilError(f"{branch} is not checked out in any worktree.", "Check it out first.")
        return moved_to(self.checkouts[branch], run.request)


def branch_of(run: Run) -> str | None:
    """Return the branch that the run reviewed, if that branch is its lane."""
    if run.pin.kind in ("branch", "worktree") and not run.request.lane:
        return run.pin.lane
    return None


def folder_of(run: Run, fallback: Path) -> Path:
    """Return the folder in which the run was started, or `fallback` if that is gone."""
    folder = Path(run.request.cwd)
    return folder if folder.is_dir() else fallback


def moved_to(folder: Path, request: Request) -> Request:
    """Return the request as it reads from another folder. Its `--config` still names the same file."""
    if request.config:
        request = structs.replace(request, config=str(Path(request.cwd, request.config)))
    return structs.replace(request, cwd=str(folder))


def _pairs(text: str) -> dict[str, str]:
    """Read lines of the form "key value"."""
    return {key: value for key, _, value in (line.partition(" ") for line in text.split("\n"))}
