"""From findings to a verdict, through the installed command."""

import hashlib

import pytest

from tests.support.council import BLOCKER, DISMISSAL

pytestmark = pytest.mark.usefixtures("change")

PARAPHRASE = BLOCKER | {"title": "The first item is left out of total()", "line": 1}


def test_a_clean_review_passes_and_is_pinned_to_the_diff(council, change, repo):
    seats = [council.seat("a"), council.seat("b")]
    council.policy()
    result = council.gate()
    assert result.code == 0, result
    verdict = result.json
    assert (verdict["schema"], verdict["verdict"], verdict["lane"], verdict["round"]) == (
        1,
        "PASS",
        "feat",
        1,
    )
    assert (verdict["head"], verdict["base"]) == (change, repo.git("rev-parse", "main"))
    assert verdict["diff_sha"] == hashlib.sha256(council("show", "--diff").raw).hexdigest()
    assert [(s["name"], s["state"], s["exit_code"], s["cost_usd"]) for s in verdict["seats"]] == [
        ("a", "reviewed", 0, None),
        ("b", "reviewed", 0, None),
    ]
    for seat in seats:
        [call] = seat.calls
        assert "\n+    return sum(items[1:])\n" in call["prompt"]
        assert call["files"] == []


def test_a_lone_finding_blocks_when_there_is_no_adjudicator(council):
    council.seat("a", {"findings": [BLOCKER]})
    council.seat("b")
    council.policy()
    result = council.gate()
    assert result.code == 1, result
    assert (result.concern["state"], result.concern["seats"], result.concern["line"]) == (
        "blocking",
        ["a"],
        2,
    )


def test_a_unanimous_finding_blocks_without_a_ruling_and_its_line_is_corrected(council):
    council.seat("a", {"findings": [BLOCKER]})
    council.seat("b", {"findings": [PARAPHRASE]})
    judge = council.seat("judge", {"ruling": DISMISSAL})
    council.policy(adjudicator="judge")
    result = council.gate()
    assert result.code == 1, result
    assert [(f["seat"], f["line"], f["quote_found"]) for f in result.concern["findings"]] == [
        ("a", 2, True),
        ("b", 2, True),
    ]
    assert judge.calls == []


@pytest.mark.parametrize(
    ("step", "code", "state"),
    [
        ({"ruling": {"ruling": "upheld"}}, 1, "blocking"),
        ({"ruling": DISMISSAL}, 0, "dismissed"),
        ({"ruling": DISMISSAL | {"ruling": "Advisory"}}, 0, "advisory"),
        ({"ruling": DISMISSAL | {"quote": "return sum"}}, 3, "disputed"),
        ({"ruling": DISMISSAL | {"quote": "    return sum(items[2:])"}}, 3, "disputed"),
        ({"ruling": DISMISSAL | {"path": "other.py"}}, 3, "disputed"),
        ({"ruling": DISMISSAL | {"reason": " "}}, 3, "disputed"),
        ({"answer": {"rulings": []}}, 3, "disputed"),
        ({"ruling": DISMISSAL, "exit": 1}, 3, "disputed"),
        ({"ruling": DISMISSAL, "marks": 1}, 3, "disputed"),
    ],
)
def test_only_a_proven_ruling_lifts_a_dispute(council, step, code, state):
    council.seat("gronk", {"findings": [BLOCKER]})
    council.seat("jenny")
    judge = council.seat("judge", step)
    council.policy(adjudicator="judge")
    result = council.gate()
    assert (result.code, result.concern["state"]) == (code, state), result
    [prompt] = judge.prompts
    assert f"\nCOUNCIL-CONCERN {result.concern['id']}\n" in prompt
    assert BLOCKER["detail"] in prompt
    assert "gronk" not in prompt


def test_a_repeat_asks_nobody_and_after_a_fault_only_the_unfinished(council):
    a = council.seat("a", {"findings": [BLOCKER]})
    b = council.seat("b", {"exit": 1}, {})
    judge = council.seat("judge", {"exit": 1}, {"ruling": DISMISSAL})
    council.policy(adjudicator="judge")
    assert [council.gate().code for _ in range(2)] == [3, 0]
    again = council.gate()
    assert (again.code, again.seat("a")["reused"], again.concern["state"]) == (0, True, "dismissed")
    assert [len(seat.calls) for seat in (a, b, judge)] == [1, 2, 2]


@pytest.mark.parametrize(("block_on", "code"), [("P1", 0), ("p2", 1)])
def test_block_on_sets_what_blocks(council, block_on, code):
    council.seat("a", {"findings": [BLOCKER | {"severity": "medium"}]})
    council.policy(block_on=block_on)
    assert council.gate().code == code


@pytest.mark.parametrize(
    ("required", "min_reviews", "code"), [(True, 1, 3), (False, 1, 0), (False, 2, 3), (False, 9, 3)]
)
def test_a_dead_seat_is_forgiven_only_if_optional_and_enough_others_finish(
    council, required, min_reviews, code
):
    council.seat("a")
    council.seat("b", {"text": ""}, required=required)
    council.policy(min_reviews=min_reviews)
    assert council.gate().code == code


def test_no_finished_seat_is_no_pass_even_if_all_are_optional(council):
    council.seat("a", {"text": ""}, required=False)
    council.policy(min_reviews=0)
    result = council.gate()
    assert (result.code, result.json["reasons"]) == (3, ["No seat finished."])


def test_a_quote_that_is_nowhere_is_flagged_and_the_finding_stays(council):
    council.seat("a", {"findings": [BLOCKER | {"quote": "invented()"}]})
    council.policy()
    result = council.gate()
    assert (result.code, result.concern["findings"][0]["quote_found"]) == (1, False)


def test_excluded_and_binary_files_are_listed_and_not_sent(council, repo):
    repo.commit({"deps.lock": "pinned-thing\n", "logo.png": bytes(range(256)) * 4})
    seat = council.seat("a")
    council.policy(exclude="*.lock")
    assert council.gate().json["not_reviewed"] == [
        {"path": "deps.lock", "reason": "excluded"},
        {"path": "logo.png", "reason": "binary"},
    ]
    assert "pinned-thing" not in seat.prompts[0]
    only_those = council("gate", "--range", "HEAD~1..HEAD")
    assert (only_those.code, len(seat.calls)) == (0, 1)
    assert "no seat was asked" in only_those.out


def test_a_rename_into_an_excluded_path_is_reviewed(council, repo):
    repo.git("mv", "app.py", "app.lock")
    repo.commit({})
    seat = council.seat("a")
    council.policy(exclude=["*.lock"])
    assert council.gate("--range", "HEAD~1..HEAD").json["not_reviewed"] == []
    assert "rename to app.lock" in seat.prompts[0]


def test_a_fallback_sits_in_for_an_outage_and_is_named(council):
    first = council.seat(
        "a", {"text": "", "stderr": "You've hit your usage limit", "exit": 1}, fallback="spare"
    )
    spare = council.seat("spare")
    council.policy(panel=["a"])
    result = council.gate()
    assert (result.code, result.seat("a")["reason"], result.seat("a")["fallback"]) == (0, "quota", "spare")
    assert result.seat("spare")["state"] == "reviewed"
    assert (council.gate().code, len(first.calls), len(spare.calls)) == (0, 1, 1)


@pytest.mark.parametrize("role", ["review", "adjudicate"])
def test_a_fallback_that_cannot_be_used_gives_way_to_the_next(council, role):
    council.seat(
        "a", {"text": "", "stderr": "quota exceeded", "exit": 1}, fallback=["absent", "spare", "last"]
    )
    council.seat("absent", command=["no-such-reviewer"])
    council.seat("spare", {"ruling": DISMISSAL})
    council.seat("finder", {"findings": [BLOCKER]})
    last = council.seat("last")
    council.policy(**({"panel": ["a"]} if role == "review" else {"panel": ["finder"], "adjudicator": "a"}))
    result = council.gate()
    assert (result.code, result.seat("a", role)["fallback"], last.calls) == (0, "spare", [])


def test_a_fallback_does_not_cover_for_a_broken_seat(council):
    council.seat("a", {"text": "Looks fine."}, fallback=["spare"])
    spare = council.seat("spare")
    council.policy(panel=["a"])
    assert (council.gate().code, spare.calls) == (3, [])


@pytest.mark.parametrize(("min_reviews", "code"), [(1, 0), (2, 3)])
def test_a_seat_that_is_also_a_fallback_counts_once(council, min_reviews, code):
    council.seat("a", {"text": "", "stderr": "503 Service Unavailable", "exit": 1}, fallback=["b"])
    b = council.seat("b")
    council.policy(min_reviews=min_reviews)
    assert (council.gate().code, len(b.calls)) == (code, 1)


@pytest.mark.parametrize(("min_reviews", "first", "calls"), [(1, 0, 1), (2, 3, 2)])
def test_seats_that_shared_a_fallback_are_asked_again_if_that_was_not_enough(
    council, min_reviews, first, calls
):
    out = {"text": "", "stderr": "quota exceeded", "exit": 1}
    seats = [council.seat(name, out, {}, fallback=["spare"]) for name in "ab"]
    council.seat("spare")
    council.policy(panel=["a", "b"], min_reviews=min_reviews)
    assert [council.gate().code, council.gate().code] == [first, 0]
    assert [len(seat.calls) for seat in seats] == [calls] * 2


def test_an_adjudicator_has_a_fallback_too_and_a_ruling_on_its_own_finding_is_noted(council):
    council.seat("a", {"findings": [BLOCKER]}, {"ruling": DISMISSAL})
    council.seat("judge", {"text": "", "stderr": "quota exceeded", "exit": 1}, fallback=["a"])
    council.policy(adjudicator="judge")
    result = council.gate()
    assert (result.code, result.seat("judge", "adjudicate")["fallback"]) == (0, "a")
    assert f"a ruled on its own finding, {result.concern['id']}." in result.json["notes"]


@pytest.mark.parametrize(("vendor", "noted"), [("acme", True), ("other", False)])
def test_a_panel_of_one_vendor_is_noted(council, vendor, noted):
    council.seat("a", vendor="acme")
    council.seat("b", vendor=vendor)
    council.policy()
    assert any("one vendor" in note for note in council.gate().json["notes"]) is noted


def test_a_budget_warns_of_a_seat_that_it_cannot_price(council):
    council.seat("a")
    council.policy(max_cost_usd=1)
    result = council.gate()
    assert result.code == 0
    assert "a cannot be priced" in result.err


def test_with_no_policy_the_best_verdict_is_inconclusive(council):
    result = council("gate")
    assert result.code == 3, result
    assert "council init" in result.out
    assert "pattern checks only" in result.out.splitlines()[-1]
    named = council("gate", "--seat", "rules")
    assert named.code == 0, named
    assert "pattern checks only" in named.out.splitlines()[0]


@pytest.mark.parametrize(("path", "code"), [("<cwd>/app.py", 0), ("<cwd>/other.py", 3)])
def test_an_adjudicator_may_cite_a_file_by_its_path_in_the_scratch_tree(council, path, code):
    council.seat("a", {"findings": [BLOCKER]})
    council.seat("judge", {"ruling": DISMISSAL | {"path": path}}, scope="unbounded")
    council.policy(adjudicator="judge")
    assert council.gate().code == code
