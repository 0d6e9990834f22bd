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
    assert jobs.run(event=event).code == 1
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
    hub.line_comments.clear()
    hub.delete(jobs.summary)
    event = hub.comment_event(hub.say("maintainer", f"/council waive {id} whatever it is"))
    assert jobs.run().concern["id"] == id
    assert "had no effect" in jobs.text
    assert (jobs.run(event=event).code, hub.states()[-1]) == (1, "failure")


@pytest.mark.parametrize(("step", "code"), [(FOUND, 0), (WORSE, 1)])
def test_a_waiver_that_is_only_in_its_event_is_judged_by_its_time(council, hub, jobs, id, step, code):
    comment = hub.say("maintainer", f"/council waive {id} known")
    hub.delete(comment)
    council.seats["a"].script(step)
    jobs.push({"app.py": CHANGE + "x = 1\n"})
    assert (jobs.run().code, jobs.run(event=hub.comment_event(comment)).code) == (1, code)


@pytest.mark.parametrize("more", [{}, {"id": 900, "created_at": "2020-01-01T00:00:00Z"}])
def test_a_waiver_needs_no_id_and_no_plausible_time(hub, jobs, id, more):
    comment = {"body": f"/council waive {id} known", "user": {"login": "maintainer"}} | more
    assert jobs.run(event=hub.comment_event(comment)).code == 0


def test_a_rerun_of_a_commands_job_repeats_the_gate_but_not_on_a_newer_push(council, hub, jobs):
    seat = council.seat("a", {"text": ""})
    jobs.open(fork=True)
    event = hub.comment_event(hub.say("maintainer", "/council gate"))
    assert jobs.run(event=event).code == 3
    seat.script({})
    assert (jobs.run(event=event).code, hub.states()[-1]) == (0, "success")
    calls = len(seat.calls)
    jobs.push({"more.py": "x = 1\n"})
    assert (jobs.run(event=event).code, hub.states(), len(seat.calls)) == (3, [], calls)


def test_a_gate_that_names_a_commit_reviews_no_other(council, hub, jobs):
    seat = council.seat("a")
    seen = jobs.open(fork=True)
    pushed = jobs.push({"more.py": "x = 1\n"})
    assert (jobs.comment(f"/council gate {seen}").code, seat.calls) == (3, [])
    assert jobs.comment(f"/council gate {pushed}").code == 0


def test_a_command_waits_while_its_authors_permission_is_unknown(hub, jobs, id):
    hub.fail("repos/get-collaborator-permission-level", 403)
    assert (jobs.comment(f"/council waive {id} known").code, jobs.run().code) == (3, 1)
    hub.faults.clear()
    assert jobs.run().code == 0
