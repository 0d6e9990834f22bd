"""What a tests seat is given, and what the adjudicator is told about it."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from council.config.places import config_folder
from council.core.calls import Target
from council.core.change import Change
from council.core.evidence import ReproducerWork
from council.core.findings import Finding
from council.core.seat import Seat
from council.git.repo import Repo
from council.git.submodules import read_submodule
from council.panel.context import Context
from council.review.evidence import failed_before
from council.review.visible import visible

_SAMPLE_TESTS = 8
_LONGEST_SAMPLE = 120


def target_of(
    change: Change, context: Context, key: str, owed: Sequence[Finding], reproducers: ReproducerWork | None
) -> Target | None:
    """Return the trees and folders that a tests seat works with. `key` is that of its answer."""
    head, base = change.tree, change.subject.base_tree
    if head is None or base is None:
        return None
    repo = Repo.find(Path(context.request.cwd))
    return Target(
        head=head,
        base=base,
        files=change.subject.diff.files,
        checkout=repo.root if repo and not repo.is_bare else None,
        main_checkout=repo.main_checkout if repo else None,
        read_submodule=lambda path, commit: (
            read_submodule(repo, context.scratch, path, commit) if repo else None
        ),
        owed=tuple(owed),
        private=(
            context.record.db.folder,
            context.scratch,
            config_folder(),
            *([repo.common_dir] if repo else []),
        ),
        failed_before=failed_before(context.record.lanes.answers(change.pin.diff_sha), key),
        from_fork=change.from_fork,
        reproducers=reproducers,
    )


def tree_ids(change: Change) -> list[str]:
    """Return the ids of the head's and the base's trees. A run of the tests holds for these alone."""
    return [tree.id() for tree in (change.tree, change.subject.base_tree) if tree]


def how_tests_are_run(change: Change, seat: Seat) -> dict[str, str]:
    """Return the variables of the prompt that asks for reproducers: the command, and some tests to go by."""
    from council.evidence.catalog import file_kinds, language_of

    paths = list(change.paths)
    if change.tree:
        paths += change.tree.paths()
    samples = []
    for path in dict.fromkeys(paths):
        is_plain = len(path) <= _LONGEST_SAMPLE and path.isprintable()
        if is_plain and file_kinds().is_test(path) and language_of(path):
            samples.append(f"- {visible(path)}")
        if len(samples) == _SAMPLE_TESTS:
            break
    return {"test_command": visible(shlex.join(seat.command)), "test_files": "\n".join(samples)}
