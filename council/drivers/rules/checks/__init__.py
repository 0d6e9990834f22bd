"""Judgements that a pattern cannot make. A rule names one under `check`.

A check is given each node that the rule matched, and returns the node to report, or None.
"""

from collections.abc import Callable

from ast_grep_py import SgNode

from council.drivers.rules.source import Source

CHECKS: dict[str, Callable[[SgNode, Source], SgNode | None]] = {}
