"""The submodules of the head and of the base, each at the commit that its side pins."""

from council.core.calls import Target
from council.core.subject import Tree
from council.evidence.run import CannotRun

_GET_IT = "Get it with: git submodule update --init --recursive"


class Submodules:
    def __init__(self, target: Target) -> None:
        self._target = target
        self._by_commit: dict[str, Tree | None] = {}

    def of(self, tree: Tree, under: str = "") -> dict[str, Tree | None]:
        """Return a tree's submodules by path, each before its own. One that is not on this machine is None."""
        found: dict[str, Tree | None] = {}
        for name, commit in tree.submodules().items():
            if commit not in self._by_commit:
                self._by_commit[commit] = self._target.read_submodule(under + name, commit)
            found[under + name] = files = self._by_commit[commit]
            if files:
                found |= self.of(files, f"{under}{name}/")
        return found

    def check(self) -> list[str]:
        """Return a sentence for each submodule that the head lacks. Raises CannotRun if the change moves it."""
        head, base = self._target.head, self._target.base
        lacking = [path for path, files in self.of(head).items() if files is None]
        for path, commit in head.submodules().items():
            if path in lacking and base.submodules().get(path) != commit:
                raise CannotRun(
                    f"The change pins the submodule {path} to {commit[:12]}, which is not on this machine. {_GET_IT}"
                )
        return [
            f"The submodule {path} is not on this machine, so its folder is empty. {_GET_IT}"
            for path in lacking
        ]
