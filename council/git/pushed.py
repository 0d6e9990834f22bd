"""Which commits a push would send."""

from council.git.process import lines
from council.git.repo import Repo


def pushed_range(repo: Repo, remote: str, local: str, theirs: str | None) -> str | None:
    """`A..B` for what `local` adds to a ref that the remote has at `theirs`. None if it adds no commit."""
    head, known = _commit(repo, local), theirs and _commit(repo, theirs)
    if not head:  # a deletion, or a tag of something else
        return None
    if known and repo.git.ask("merge-base", known, head) == known:
        return f"{known}..{head}"
    # A new branch, or a rewritten one: it starts where it leaves what the remote is known to have.
    had = [*filter(None, [known]), *(_tips(repo, f"--remotes={remote}") or _tips(repo, "--remotes"))]
    walk = lines(head, *(f"^{tip}" for tip in had))
    commits = repo.git.text("rev-list", "--boundary", "--stdin", stdin=walk).split()
    if not commits:
        return None
    if starts := [commit[1:] for commit in commits if commit.startswith("-")]:
        return f"{repo.git.text('merge-base', '--independent', *starts).split()[0]}..{head}"
    return f"{repo.git.text('hash-object', '-t', 'tree', '--stdin')}..{head}"


def _commit(repo: Repo, name: str) -> str | None:
    return repo.git.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def _tips(repo: Repo, refs: str) -> list[str]:
    return repo.git.text("rev-parse", refs).split()
