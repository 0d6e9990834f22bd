"""One seat on each machine, and a last one that adjudicates."""

import pytest

from tests.support.council import BLOCKER

pytestmark = pytest.mark.usefixtures("change")


@pytest.fixture
def folder(council, sandbox):
    council.seat("a")
    council.seat("b")
    council.policy()
    return sandbox / "reviews"


def review(council, folder, seat):
    own_record = {"COUNCIL_HOME": str(folder.parent / f"machine-{seat}")}
    return council("review", "--seat", seat, "--output", folder / seat / "review.json", env=own_record)


@pytest.mark.parametrize(
    ("step", "reviewed", "gated"), [({}, 0, 0), ({"findings": [BLOCKER]}, 0, 1), ({"exit": 1}, 3, 3)]
)
def test_the_files_stand_for_the_seats(council, folder, step, reviewed, gated):
    council.seats["b"].script(step)
    assert [review(council, folder, seat).code for seat in "ab"] == [0, reviewed]
    assert council.gate("--reviews", folder).code == gated
    assert [len(seat.calls) for seat in council.seats.values()] == [1, 1]


def test_a_missing_file_is_a_dead_seat(council, folder):
    review(council, folder, "a")
    result = council.gate("--reviews", folder)
    assert (result.code, result.seat("b")["state"], council.seats["b"].calls) == (3, "dead", [])


@pytest.mark.parametrize("fault", ["cut", "edited", "diff", "policy"])
def test_a_damaged_or_foreign_file_is_refused(council, repo, folder, fault):
    council.seats["b"].script({"findings": [BLOCKER]})
    for seat in "ab":
        review(council, folder, seat)
    file = folder / "b" / "review.json"
    match fault:
        case "cut":
            file.write_text(file.read_text()[:-40])
        case "edited":
            file.write_text(file.read_text().replace('"P1"', '"P3"'))
        case "diff":
            repo.commit({"notes.txt": "more\n"})
        case "policy":
            council.policy(block_on="P0")
    result = council("gate", "--reviews", folder)
    assert (result.code, "review.json" in result.err) == (2, True)


def test_the_seat_must_be_on_the_panel(council, folder):
    result = review(council, folder, "rules")
    assert (result.code, "The panel is: a, b." in result.err) == (2, True)


def test_a_second_seat_is_refused_and_not_dropped(council, folder):
    result = council("review", "--seat", "a", "--seat", "b", "--output", folder / "both.json")
    assert (result.code, "give --seat once" in result.err) == (2, True)
