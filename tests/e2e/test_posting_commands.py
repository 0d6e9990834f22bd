import pytest

from tests.support import github, github_jobs
from tests.support.council import BLOCKER, CHANGE, DISMISSAL, wait_until

hub, jobs = github.hub, github_jobs.jobs

FOUND = {"findings": [BLOCKER]}
WORSE = {"findings": [BLOCKER | {"severity": "P0"}], "earlier": "open"}


@pytest.fixture
def id(council, jobs):
    """Of the concern that fails #46."""
    council.seat("a", FOUND)
    council.seat("judge")
    jobs.open(adjudicator="judge")
    return jobs.run().concern["id"]


def test_a_writers_waiver_clears_without_asking_a_seat_and_lasts(council, hub, jobs, id):
    result = jobs.comment(f"/council waive {id.lower()} The first item is a header.")
    waiver = result.concern["waiver"]
    assert (result.code, waiver["by"], waiver["reason"]) == (0, "maintainer", "The first item is a header.")
    assert [len(seat.calls) for seat in council.seats.values()] == [1, 1]
    jobs.push({"more.py": "x = 1\n"})
    assert (jobs.run().concern["waiver"], hub.states()[-1]) == (waiver, "success")
    assert "Waived by maintainer" in jobs.text


def test_nobody_else_is_obeyed(hub, jobs, id):
    for by, body in [
        ("reader", "/council waive {} x"),
        ("stranger", "/council gate"),
        ("owner", "> /council waive {} x"),
    ]:
        result = jobs.comment(body.format(id), by=by)
        assert (result.code, result.out) == (0, "")
    assert hub.states() == ["pending", "failure"]
    assert jobs.run().code == 1


def test_a_writer_is_told_of_a_command_that_cannot_be_read(hub, jobs, id):
    result = jobs.comment(f"/council waive {id}")
    assert (result.code, "waive ID REASON" in result.err, hub.states()) == (2, True, ["pending", "failure"])


def test_an_appeal_is_heard_once(council, hub, jobs, id):
    judge = council.seats["judge"]
    event = hub.comment_event(hub.say("maintainer", f"/council appeal {id} It is a header."))
    assert jobs.run(event=event).code == 1
    assert "It is a header." in judge.prompts[-1]
    judge.script({"ruling": DISMISSAL})
    assert jobs.run(event=event).out == ""
    assert (jobs.comment(f"/council appeal {id} Please.").code, len(judge.calls)) == (1, 2)
    assert "already been appealed" in jobs.text


def test_an_appeal_that_is_won_stays_won(council, hub, jobs, id):
    council.seats["judge"].script({"ruling": DISMISSAL}, {})
    assert (jobs.comment(f"/council appeal {id} It is a header.").code, jobs.run().code) == (0, 0)


@pytest.mark.parametrize(("edited", "code"), [(False, 0), (True, 1)])
def test_a_command_whose_job_was_dropped_acts_in_the_next_unless_edited(hub, jobs, id, edited, code):
    comment = hub.say("maintainer", f"/council waive {id} known")
    if edited:
        hub.edit(comment, f"/council waive {id} well known")
    assert jobs.run().code == code


def test_a_waiver_does_not_cover_what_a_later_push_brings(council, hub, jobs, id):
    event = hub.comment_event(hub.say("maintainer", f"/council waive {id} known"))
    council.seats["a"].script(WORSE)
    jobs.push({"app.py": CHANGE + "x = 1\n"})
    result = jobs.run(event=event)
    assert [(c["severity"], c["state"]) for c in result.json["concerns"]] == [
        ("P0", "blocking"),
        ("P1", "waived"),
    ]


@pytest.mark.parametrize(("step", "code"), [(FOUND, 0), (WORSE, 1)])
def test_a_waiver_written_during_a_run_holds_only_if_the_concern_is_the_same(
    council, hub, jobs, id, step, code
):
    seat = council.seats["a"].script(step | {"hold": True})
    jobs.push({"app.py": CHANGE + "x = 1\n"})
    job = jobs.start()
    wait_until(lambda: len(seat.calls) == 2, job)
    hub.say("maintainer", f"/council waive {id} known")
    seat.release()
    assert (council.finish(job).code, jobs.run().code) == (1, code)


def test_a_waiver_written_before_the_report_never_acts(hub, jobs, id):
    hub.statuses.clear()
    hub.delete(jobs.summary)
    event = hub.comment_event(hub.say("maintainer", f"/council waive {id} whatever it is"))
    assert jobs.run().concern["id"] == id
    assert "had no effect" in jobs.text
    assert (jobs.run(event=event).out, hub.states()[-1]) == ("", "failure")
