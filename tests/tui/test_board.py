"""The board, and which run the view opens on and follows."""

import pytest

from council.core.freshness import CHECKING, Freshness


def row(screen, lane):
    return " ".join(next(line for line in screen.split("\n") if line[1:].startswith(lane)).split())


@pytest.mark.parametrize(
    ("freshness", "shown"),
    [
        (Freshness("PASS"), "✓ PASS current"),
        (Freshness("STALE", "The diff has changed."), "≠ STALE was PASS"),
        (Freshness("FAIL", "Another run has raised a concern."), "✗ FAIL was PASS"),
        (Freshness("unknown", "Only GitHub knows."), "? PASS may be stale"),
        (CHECKING, "… PASS checking"),
    ],
)
def test_a_pass_is_current_only_when_status_says_so(scene, freshness, shown):
    scene.actions.fresh[scene.passed().id] = freshness
    screen = scene.screen()
    assert row(screen, "feat") == f"▌feat 1 {shown} ✓ ✓ 1 min ago"
    assert freshness.why in screen


@pytest.mark.parametrize("option", [{"seat": ("gronk",)}, {"config": "mine.toml"}, {"base": "HEAD~1"}])
def test_a_pass_on_other_terms_names_them(scene, option):
    scene.passed(**option)
    assert row(scene.screen(), "feat") == f"▌feat 1 ✓ PASS with --{next(iter(option))} ✓ ✓ 1 min ago"


def test_it_opens_on_the_one_run_in_progress(scene):
    scene.passed("done")
    scene.busy("killed", alive=False)
    scene.busy("live")
    assert "council / live" in scene.screen()
    assert "3 lanes, 1 running" in scene.screen("escape")


def test_it_opens_on_the_board_when_two_are_in_progress(scene):
    scene.busy("one")
    scene.busy("two", ago=50)
    assert "2 lanes, 2 running" in scene.screen()
    assert "council / one" in scene.screen("down", "enter")


def test_an_empty_board_opens_the_first_run_and_follows_its_lane_and_no_other(scene):
    async def steps(viewer):
        assert "No runs yet" in await viewer.look()
        first = scene.run("feat")
        assert "round 1" in await viewer.look()
        first.conclude("PASS")
        scene.run("other", 60, round=7)
        assert "✓ PASS" in await viewer.look()
        scene.run("feat", 5, round=2)
        screen = await viewer.look()
        assert "round 2" in screen
        assert "● running" in screen

    scene.drive(steps)


def test_someone_reading_an_earlier_run_is_left_there(scene):
    async def steps(viewer):
        assert "round 1" in await viewer.look("[", "[")
        scene.run("refund-retries", 5, round=3)
        assert "round 1" in await viewer.look()
        assert "round 3" in await viewer.look("]", "]", "]")

    scene.drive(steps, scene.failed())


def test_the_cursor_stays_on_its_lane_when_the_order_changes(scene):
    scene.passed("older", 300)
    scene.passed("newer", 200)

    async def steps(viewer):
        await viewer.look("down")
        scene.run("newest", 1)
        assert row(await viewer.look(), "older").startswith("▌")

    scene.drive(steps)


def test_a_long_board_scrolls_and_asks_only_about_the_lanes_in_sight(scene):
    ids = [scene.run(f"lane-{n:02}", 100 + n).conclude("PASS").id for n in range(30)]
    asked = set()
    scene.actions.freshness = lambda run: asked.add(run.id) or CHECKING
    assert "4 to 12 of 30" in scene.screen(*["down"] * 11)
    assert asked == set(ids[:12])
