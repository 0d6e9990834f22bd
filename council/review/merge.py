"""Which findings are the same defect."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from council.core.findings import Finding


class Group(NamedTuple):
    """The findings that make up, or join, one concern."""

    id: str | None  # the known concern they join, or None for a new one
    findings: tuple[Finding, ...]


def merge(findings: Sequence[Finding], known: Mapping[str, Sequence[Finding]]) -> list[Group]:
    """Put every finding in exactly one group. A known concern that nothing joins is left out."""
    groups = [Group(id, ()) for id in sorted(known)]
    for finding in sorted(findings, key=lambda f: (f.path or "", f.line or 0, f.title, f.detail)):
        for index, group in enumerate(groups):
            members = (*(() if group.id is None else known[group.id]), *group.findings)
            if all(m.answer != finding.answer for m in members) and any(_alike(finding, m) for m in members):
                groups[index] = Group(group.id, (*group.findings, finding))
                break
        else:
            groups.append(Group(None, (finding,)))
    return [group for group in groups if group.findings]


def _alike(a: Finding, b: Finding) -> bool:
    ours, theirs = (set(re.findall(r"\w+", f.title.lower())) for f in (a, b))
    return a.path == b.path and 2 * len(ours & theirs) >= len(ours | theirs)
