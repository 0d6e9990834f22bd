"""Where the change that a push sends begins."""

from council.git.repo import Repo

_LOCAL = "refs/heads/"


def start_of_push(repo: Repo, target: str, head: str, theirs: str | None) -> str | None:
    """Return the commit or tree from which a push of `head` is gated, or None for where `council gate` starts.

    Only a push to the default branch starts at the remote's tip, `theirs`. A history that shares nothing
    with the remote's starts at the empty tree.
    """
    default = repo.default_branch()
    tip = default.sha if default else theirs
    if default and target == _LOCAL + default.name:
        tip = theirs or (default.sha if default.remote else None)
    if not (tip and repo.git.ask("merge-base", tip, head)):
        return repo.git.text("hash-object", "-t", "tree", "--stdin")
    return None if default and tip == default.sha else tip
