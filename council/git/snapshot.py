"""The index or the working files as a tree, made from a copy of the index in a scratch repository."""

import os
import shutil

from council.core.errors import CouncilError
from council.git.names import shown
from council.git.objects import Objects
from council.git.process import Git, lines, users_git
from council.git.repo import Repo

# The user's settings that describe their disk. Without them, every file could look changed.
_DISK_SETTINGS = r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)$"
# The attributes that rewrite content on its way into git.
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")


class Snapshot:
    def __init__(self, repo: Repo, objects: Objects) -> None:
        if repo.is_bare:
            raise CouncilError("There are no working files here.", "Run in a checkout, or use --range A..B.")
        self._repo, self._objects = repo, objects
        # Not named `index`, where the diff would find it and obey the .gitattributes in it.
        index = objects.folder / "snapshot"
        self._git = Git(repo.root, objects.git.env).with_env(
            GIT_WORK_TREE=str(repo.root), GIT_INDEX_FILE=str(index)
        )
        if repo.index.exists():
            # With its date, by which git knows the entries whose cached state it cannot trust.
            shutil.copy2(repo.index, index)
        for shared in repo.git_dir.glob("sharedindex.*"):
            shutil.copy(shared, objects.folder)

    def staged_tree(self) -> str:
        if unmerged := self._git.records("ls-files", "-z", "--unmerged"):
            names = sorted({shown(record.partition(b"\t")[2]) for record in unmerged})
            raise CouncilError(
                f"The index has unresolved conflicts: {', '.join(names[:5])}",
                "Resolve them and `git add` the files, or abort the merge. `git status` lists them.",
            )
        return self._git.text("write-tree", "--missing-ok")

    def working_tree(self, base: str, head: str) -> str:
        self.staged_tree()
        self._adopt_disk_settings()
        self._forget_cached_state(self._staged(head) | self._newly_converted(base))
        self._switch_off_conversions()
        changes = self._changes()
        self._update(
            [name for name, status in changes.items() if status == b"D"], "--force-remove", "--stdin"
        )
        untracked = self._untracked()
        for nested in (os.fsdecode(name) for name in untracked if name.endswith(b"/")):
            if not users_git(self._repo.root / nested).ask("rev-parse", "--verify", "HEAD"):
                raise CouncilError(
                    f"{nested} is a git repository of its own with no commit, so git cannot add it.",
                    "Commit in it, remove its .git, or ignore it.",
                )
        present = [name for name, status in changes.items() if status != b"D"]
        present += [name.removesuffix(b"/") for name in untracked]
        self._update(present, "--add", "--remove", "--replace", "--stdin")
        return self._git.text("write-tree", "--missing-ok")

    def has_uncommitted_work(self, head: str) -> bool:
        """Unlike `git status`, this runs no filter."""
        self._adopt_disk_settings()
        self._switch_off_conversions()
        return bool(self._staged(head) or self._changes() or self._untracked())

    def _adopt_disk_settings(self) -> None:
        rows = self._repo.git.ask("config", "--get-regexp", _DISK_SETTINGS) or ""
        settings = (row.partition(" ") for row in rows.split("\n") if row)
        self._git = self._git.with_config(*((key, value or "true") for key, _, value in settings))

    def _switch_off_conversions(self) -> None:
        """This file outranks the change's own .gitattributes."""
        (self._objects.folder / "info/attributes").write_bytes(
            lines(*(f"* -{name}" for name in _CONVERSIONS))
        )

    def _newly_converted(self, base: str) -> set[bytes]:
        """The files for which the change itself picks a conversion."""
        names = self._git.run("ls-files", "-z")

        def conversions(git: Git, *flags: str) -> set[tuple[bytes, bytes, bytes]]:
            fields = git.run("check-attr", "-z", "--stdin", *flags, *_CONVERSIONS, stdin=names).split(b"\0")
            found = zip(fields[:-1:3], fields[1::3], fields[2::3], strict=True)
            return {conversion for conversion in found if conversion[2] != b"unspecified"}

        if not (now := conversions(self._git)):
            return set()
        self._objects.need_trees(base)
        at_base = self._git.with_env(GIT_INDEX_FILE=str(self._objects.folder / "base"))
        at_base.run("read-tree", base)
        return {name for name, _, _ in now - conversions(at_base, "--cached")}

    def _forget_cached_state(self, suspects: set[bytes]) -> None:
        """Have git read these files again, and each that a flag tells it to skip."""
        entries = []
        for record in self._git.records("ls-files", "-z", "--stage", "-v"):
            flag, entry = record[:1], record[2:]
            name = entry.partition(b"\t")[2]
            if flag in b"Ss":  # absent from a sparse checkout is not deleted
                suspect = os.path.lexists(self._repo.root / os.fsdecode(name))
            else:
                suspect = flag.islower() or name in suspects
            if suspect:
                entries.append(entry)
        self._update(entries, "--index-info")

    def _staged(self, head: str) -> set[bytes]:
        self._objects.need_trees(head)
        return set(self._git.records("diff-index", "-z", "--cached", "--name-only", head, "--"))

    def _changes(self) -> dict[bytes, bytes]:
        # To see whether a submodule is dirty, git would run there with that repository's own settings.
        records = self._git.records("diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
        return dict(zip(records[1::2], records[::2], strict=True))

    def _untracked(self) -> list[bytes]:
        """A name that ends in a slash is a nested repository."""
        return self._repo.git.records("ls-files", "-z", "--others", "--exclude-standard")

    def _update(self, records: list[bytes], *flags: str) -> None:
        if records:
            self._git.run("update-index", "-z", *flags, stdin=b"\0".join(records) + b"\0")
