"""A run's cards, its output and its keys."""

import re

import pytest
from msgspec import structs

from council.core import events
from council.core.findings import Finding, Ruling
from council.core.view import QUIET_AFTER
from council.report.formats import render
from council.store.runs import words_file
from tests.support.scene import REFUND

HOSTILE = "a[bold]b[/api] \x1b[31m\x1b]0;x\a"
SHOWN = r"a[bold]b[/api] \x1b[31m\x1b]0;x\x07"


def test_a_silent_seat_is_quiet_and_not_dead_until_it_writes_again(scene):
    script = scene.run(ago=1)
    script.start("a")
    script.stream("a", [1])

    async def steps(viewer):
        assert "━ ● running ━" in await viewer.look()
        scene.now += QUIET_AFTER + 3600
        screen = await viewer.look()
        assert "○ quiet but alive" in screen
        assert "silent 1:00:10" in screen
        script.stream("a", [3611])
        assert "━ ● running ━" in await viewer.look()

    scene.drive(steps, script)


@pytest.mark.parametrize(("alive", "abandoned"), [(False, 3), (True, 0)])
def test_a_run_whose_process_died_is_abandoned_with_its_unfinished_seats(scene, alive, abandoned):
    screen = scene.screen(script=scene.busy(alive=alive))
    assert screen.count("† abandoned") == abandoned
    assert "✓ reviewed" in screen


def test_output_streams_without_an_event_and_pauses_while_scrolled_back(scene):
    script = scene.run()
    file = script.start("a", "".join(f"line {n}.\n" for n in range(5000)))

    def write(text):
        with file.open("a") as stream:
            stream.write(text)

    async def steps(viewer):
        assert "line 4999." in await viewer.look()
        write("half a li")
        assert "half a li" in await viewer.look()
        paused = await viewer.look("pageup")
        assert "paused at" in paused
        write("ne\nthe last\n")
        assert await viewer.look() == paused
        assert "line 0." in await viewer.look("home")
        assert "the last" in await viewer.look("end")

    scene.drive(steps, script)


@pytest.mark.parametrize(("keys", "shown"), [((), "weighing it"), (("left",), "my review")])
def test_the_pane_turns_to_the_adjudicator_unless_a_seat_was_picked(scene, keys, shown):
    script = scene.run()
    script.start("a", "my review")

    async def steps(viewer):
        await viewer.look(*keys)
        script.end("a", 5)
        script.start("judge", "weighing it", role="adjudicate")
        screen = await viewer.look()
        assert shown in screen
        assert "judge is ruling" in screen

    scene.drive(steps, script)


def test_an_earlier_attempt_can_be_read(scene):
    script = scene.run()
    script.start("a", "the first try")
    script.fail("a", 1, reason="malformed", retry_in=0.0)
    script.start("a", "the second try", attempt=2)
    assert "the second try" in scene.screen(script=script)
    assert "the first try" in scene.screen("t", script=script)


def test_an_event_stream_is_shown_as_words_until_its_events_are_asked_for(scene):
    script = scene.run()
    words_file(script.start("a", '{"type": "text", "data": "so far so good"}')).write_text("so far so good")
    screens = [scene.screen(*keys, script=script) for keys in ("", "e", "ee")]
    assert all("so far so good" in screen for screen in screens)
    assert ['"type"' in screen for screen in screens] == [False, True, False]


def test_a_pruned_transcript_is_said_to_be_so(scene):
    script = scene.run()
    script.start("a", "words").unlink()
    assert "has been pruned" in scene.screen(script=script)


def test_a_waiver_shows_the_reviews_that_it_carried_over(scene):
    waiver = scene.run(purpose="waive")
    waiver.receipts = scene.passed("elsewhere").receipts
    assert scene.screen(script=waiver.conclude("PASS")).count("✓ reviewed") == 2


def test_text_from_a_seat_is_never_markup_or_an_escape_code(scene):
    script = scene.run(HOSTILE)
    script.start("a", HOSTILE)
    script.stream("a", [99], HOSTILE)
    script.emit(events.Noted, 1, text=HOSTILE)
    finding = Finding(seat="a", severity="P1", title=HOSTILE, detail=HOSTILE, fix=HOSTILE, quote=HOSTILE)
    concern = structs.replace(
        REFUND,
        title=HOSTILE,
        path=HOSTILE,
        code=f"> 1 | {HOSTILE}",
        findings=(finding,),
        ruling=Ruling(REFUND.id, "upheld", HOSTILE),
    )
    scene.actions.refusal = (HOSTILE,)

    async def steps(viewer):
        running = await viewer.look()
        assert running.count(SHOWN) == 5  # the lane, the card, the note, the pane's title, the pane
        script.end("a", 5, "dead", reason="crashed", evidence=HOSTILE)
        script.conclude("FAIL", concern)
        for keys in [(), ("c",), ("w",), ("x", "enter"), ("escape", "v"), ("escape", "escape")]:
            screen = await viewer.look(*keys)
            assert SHOWN in screen
            assert not re.search("[\x1b\a]|ab\\[/api", screen)

    scene.drive(steps, script, (160, 50))


@pytest.mark.parametrize(
    ("keys", "seats"),
    [
        (("right", "x", "y"), ["codex"]),
        (("right", "x", "n"), []),
        (("down", "x", "y"), []),  # it has already ended
    ],
)
def test_cancelling_asks_first(scene, keys, seats):
    script = scene.busy()
    scene.screen(*keys, script=script)
    assert scene.actions.calls == [("cancel", script.id, seat) for seat in seats]


@pytest.mark.parametrize("alive", [False, True])
def test_only_a_run_that_is_over_can_be_run_again(scene, alive):
    script = scene.busy(alive=alive)
    scene.screen("r", "y", script=script)
    assert scene.actions.calls == ([] if alive else [("run_again", script.id)])


@pytest.mark.parametrize(("key", "amendment"), [("a", "appeal"), ("w", "waive")])
def test_an_amendment_needs_a_reason(scene, key, amendment):
    script = scene.failed()
    scene.screen("c", key, "space", "enter", *"quay", "enter", script=script)
    assert scene.actions.calls == [(amendment, script.id, REFUND.id, "quay")]


@pytest.mark.parametrize(("keys", "offered"), [((), True), (("down",), False), (("[",), False)])
def test_only_an_open_concern_of_the_latest_run_can_be_waived(scene, keys, offered):
    assert ("w waive" in scene.screen("c", *keys, script=scene.failed())) == offered


def test_a_refusal_is_shown(scene):
    scene.actions.refusal = ("It has been appealed.", "Fix it.")
    assert "It has been appealed. Fix it." in scene.screen("c", "a", "x", "enter", script=scene.failed())


def test_the_markdown_report_is_copied(scene):
    script = scene.failed()

    async def steps(viewer):
        await viewer.look("y")
        assert viewer.app.clipboard == render(scene.writer.runs.verdict(script.id), "markdown")

    scene.drive(steps, script)


def test_a_click_picks_a_card(scene):
    async def steps(viewer):
        await viewer.look()
        await viewer.pilot.click(offset=(50, 9))
        assert "┏━ local" in await viewer.look()

    scene.drive(steps, scene.busy())


@pytest.mark.parametrize("size", [(1, 1), (20, 6)])
def test_a_tiny_terminal_breaks_nothing(scene, size):
    scene.crowded()

    async def steps(viewer):
        await viewer.look(
            "pageup", "c", "pagedown", "escape", "v", "escape", "escape", "enter", "?", "escape"
        )
        await viewer.pilot.resize_terminal(80, 24)
        assert "quiet but alive" in await viewer.look()

    scene.drive(steps, scene.failed(), size)


def test_a_bug_is_handed_to_the_caller(scene):
    async def steps(viewer):
        await viewer.look()
        scene.actions.freshness = lambda run: 1 / 0
        viewer.app.screen.call_later(viewer.app.screen.redraw)
        await viewer.app._task

    with pytest.raises(ZeroDivisionError):
        scene.drive(steps, scene.passed())
