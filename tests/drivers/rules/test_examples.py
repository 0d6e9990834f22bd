"""Every example in seats/rules/, through the whole seat."""

import pytest

from council.core.seat import Seat
from council.drivers.rules import scan
from council.drivers.rules.catalog import built_in
from council.drivers.rules.rule import Example
from tests.support.changes import Files, change

PATHS = {
    "python": "tests/test_a.py",
    "javascript": "tests/a.test.js",
    "typescript": "tests/a.test.ts",
    "tsx": "tests/a.test.tsx",
    "go": "a_test.go",
    "bash": "tests/smoke.sh",
}


def examples(kind, only=lambda rule: True):
    for rule in filter(only, built_in()):
        for number, example in enumerate(getattr(rule.examples, kind)):
            example = Example(example) if isinstance(example, str) else example
            yield pytest.param(rule, example, id=f"{rule.id}-{rule.language or 'text'}-{number}")


def path_of(rule, example):
    return example.path or rule.examples.path or PATHS[rule.language]


def hits(rule, file, head):
    seat = Seat(name="rules", kind="rules", rules={rule.id: "P1"})
    return [finding for finding in scan([file], seat, head).findings if finding.rule == rule.id]


def hits_in(rule, example):
    path, code = path_of(rule, example), example.code + "\n"
    return hits(rule, change(path, code, example.before), Files({path: code}))


@pytest.mark.parametrize(("rule", "example"), list(examples("match")))
def test_an_example_that_must_match_gives_one_finding(rule, example):
    assert len(hits_in(rule, example)) == 1, example.code


@pytest.mark.parametrize(("rule", "example"), list(examples("no_match")))
def test_an_example_that_must_not_match_gives_none(rule, example):
    assert hits_in(rule, example) == [], example.code


@pytest.mark.parametrize(("rule", "example"), list(examples("match", lambda rule: rule.severity == "P1")))
def test_a_blocking_rule_fires_on_a_hunk_with_no_tree(rule, example):
    file = change(path_of(rule, example), example.code, example.before or "")
    assert len(hits(rule, file, None)) == 1, example.code


@pytest.mark.parametrize("rule", built_in(), ids=lambda rule: f"{rule.id}-{rule.language or 'text'}")
def test_a_rule_explains_itself_and_has_examples_of_both_kinds(rule):
    assert all((rule.message, rule.note, rule.fix, rule.examples.match, rule.examples.no_match))
