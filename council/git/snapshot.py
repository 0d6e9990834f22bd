"""The index or the working files as a tree, made from a copy of the index in a scratch repository."""

import os
import shutil

from council.core.errors import CouncilError
from council.git.names import shown
from council.git.objects import Objects
from council.git.process import Git
from council.git.repo import Repo

# The user's settings that describe their disk. Without them, every file could look changed.
_DISK_SETTINGS = r"^core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)$"
# This outranks the change's own .gitattributes, which could rewrite content on its way in.
_AS_IT_IS = b"* -filter -ident -working-tree-encoding\n"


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
        (objects.folder / "info/attributes").write_bytes(_AS_IT_IS)

    def staged_tree(self) -> str:
        if unmerged := self._git.records("ls-files", "-z", "--unmerged"):
            names = sorted({shown(record.partition(b"\t")[2]) for record in unmerged})
            raise CouncilError(
                f"The index has unresolved conflicts: {', '.join(names[:5])}",
                "Resolve them and `git add` the files, or abort the merge. `git status` lists them.",
            )
        return self._git.text("write-tree", "--missing-ok")

    def working_tree(self, head: str) -> str:
        self.staged_tree()
        self._adopt_disk_settings()
        self._forget_cached_state(head)
        changes = self._changes()
        self._update(
            [name for name, status in changes.items() if status == b"D"], "--force-remove", "--stdin"
        )
        present = [name for name, status in changes.items() if status != b"D"] + self._untracked()
        self._update(present, "--add", "--remove", "--replace", "--stdin")
        return self._git.text("write-tree", "--missing-ok")

    def has_uncommitted_work(self, head: str) -> bool:
        """Unlike `git status`, this runs no filter."""
        self._adopt_disk_settings()
        return bool(self._staged(head) or self._changes() or self._untracked())

    def _adopt_disk_settings(self) -> None:
        rows = self._repo.git.ask("config", "--get-regexp", _DISK_SETTINGS) or ""
        settings = (row.partition(" ") for row in rows.split("\n") if row)
        self._git = self._git.with_config(*((key, value or "true") for key, _, value in settings))

    def _forget_cached_state(self, head: str) -> None:
        """Have git read again each file that a flag tells it to skip, or that a filter may have staged."""
        staged, entries = self._staged(head), []
        for record in self._git.records("ls-files", "-z", "--stage", "-v"):
            flag, entry = record[:1], record[2:]
            name = entry.partition(b"\t")[2]
            if flag in b"Ss":  # absent from a sparse checkout is not deleted
                suspect = os.path.lexists(self._repo.root / os.fsdecode(name))
            else:
                suspect = flag.islower() or name in staged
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
        names = self._repo.git.records("ls-files", "-z", "--others", "--exclude-standard")
        return [name.removesuffix(b"/") for name in names]

    def _update(self, records: list[bytes], *flags: str) -> None:
        if records:
            self._git.run("update-index", "-z", *flags, stdin=b"\0".join(records) + b"\0")
