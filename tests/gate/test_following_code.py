"""A concern follows its code. The seat names the defect once, and after that says only what its script says."""

import pytest

from tests.support.codes import FAIL, INCONCLUSIVE, PASS, STALE
from tests.support.council import BLOCKER, CHANGE, DISMISSAL, FIX, wait_until
from tests.support.sandbox import Repo

FIXED = {"earlier": "fixed"}
NOTES = {"notes.txt": "more\n"}
LOOKALIKE = {"csv.py": "def body(items):\n    # row one is a header\n    return sum(items[1:])\n"}
GUARD = "assert items[0] == 'a header, and no amount'\n"


@pytest.fixture
def seat(council):
    seat = council.seat("a", {"findings": [BLOCKER]}, {})
    council.policy()
    return seat


@pytest.fixture
def remote(repo, sandbox):
    repo.git("remote", "add", "origin", Repo.init(sandbox / "origin.git", "--bare").path)
    repo.git("push", "-q", "origin", "main")


def fresh_branch(repo, name="other"):
    repo.git("switch", "-q", "--discard-changes", "-c", name, "main")


@pytest.mark.parametrize("move", [("switch", "-c", "feat"), ("switch", "--detach")])
def test_a_block_on_uncommitted_work_survives_a_move_and_an_edit(council, repo, seat, move):
    repo.write({"app.py": CHANGE})
    id = council.gate("--worktree").concern["id"]
    repo.git(*move)
    repo.write(NOTES)

    result = council.gate("--worktree")

    assert (result.code, result.concern["id"]) == (FAIL, id)


@pytest.mark.usefixtures("change")
@pytest.mark.parametrize("flags", [(), ("--range", "main..other"), ("--staged",)])
def test_a_copy_of_the_code_is_asked_about_in_its_new_place(council, repo, seat, flags):
    id = council.gate().concern["id"]
    fresh_branch(repo)
    repo.commit({"sums.py": f"import os\n{CHANGE}"})
    if flags == ("--staged",):
        repo.git("reset", "--soft", "main")

    result = council.gate(*flags)

    assert (result.code, result.concern["path"], result.concern["line"]) == (FAIL, "sums.py", 3)
    assert f"COUNCIL-CONCERN {id}" in seat.prompts[-1]


@pytest.mark.usefixtures("change", "seat")
@pytest.mark.parametrize("files", [NOTES, {"app.py": FIX}])
def test_a_change_without_the_code_hears_nothing(council, repo, files):
    council.gate()
    fresh_branch(repo)
    repo.commit(files)

    result = council.gate()

    assert (result.code, result.json["concerns"]) == (PASS, [])


@pytest.mark.usefixtures("seat")
@pytest.mark.parametrize("place", [("--detach",), ("main",)])
@pytest.mark.parametrize(("text", "code"), [(CHANGE.replace("items", "rows"), FAIL), (None, PASS)])
def test_with_no_branch_of_its_own_a_concern_stays_while_its_file_is_changed(
    council, repo, place, text, code
):
    repo.git("switch", *place)
    repo.write({"app.py": CHANGE})
    council.gate("--worktree")
    repo.git("restore", "app.py")
    repo.write({"app.py": text} if text else NOTES)

    result = council.gate("--worktree")

    assert result.code == code


@pytest.mark.usefixtures("seat")
@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("move", [("switch", "-c", "next"), ("branch", "-m", "next"), ("switch", "--detach")])
def test_work_that_grows_from_failed_work_is_asked_though_the_line_is_rewritten(
    council, repo, move, is_committed
):
    repo.branch("feat")
    (repo.commit if is_committed else repo.write)({"app.py": CHANGE})
    id = council.gate("--worktree").concern["id"]
    repo.git(*move)
    repo.write({"app.py": CHANGE.replace("items", "rows")})

    result = council.gate("--worktree")

    assert (result.code, result.concern["id"]) == (FAIL, id)


@pytest.mark.usefixtures("change")
def test_gating_the_faulty_commits_again_leaves_the_fixed_files_passed(council, repo, seat):
    council.gate()
    repo.write({"app.py": FIX})
    seat.script(FIXED)
    assert council.gate("--worktree").code == PASS

    assert council.gate().code == FAIL
    assert council.status("--worktree").code == PASS


@pytest.mark.usefixtures("change")
def test_code_that_was_rewritten_and_is_still_faulty_is_followed_too(council, repo, seat):
    council.gate()
    half_fix = CHANGE.replace("[1:]", "[2:]")
    repo.commit({"app.py": half_fix})
    seat.script({"earlier": "open"}, {})
    council.gate()
    fresh_branch(repo)
    repo.commit({"app.py": half_fix} | NOTES)

    result = council.gate()

    assert result.code == FAIL


@pytest.mark.usefixtures("change")
def test_what_a_killed_gate_had_found_follows_the_code(council, repo, seat):
    slow = council.seat("slow", {"hold": True}, {})
    council.policy()
    killed = council.start("gate")
    wait_until(lambda: slow.calls and "a: reviewed" in council("show").err, killed)
    killed.kill()
    killed.communicate()
    fresh_branch(repo)
    repo.commit({"app.py": CHANGE} | NOTES)

    result = council.gate()

    assert result.code == FAIL


class TestAFixThatIsUndone:
    @pytest.fixture(
        params=[{"app.py": FIX}, {"app.py": GUARD + CHANGE}, {"check.py": GUARD}],
        ids=["line", "beside", "elsewhere"],
    )
    def fix(self, request, council, repo, seat, change):
        """The commit of a fix that has passed: of the line itself, beside it, or in another file."""
        council.gate()
        commit = repo.commit(request.param)
        seat.script(FIXED, {})
        assert council.gate().code == PASS
        return commit

    @pytest.mark.parametrize("branch", [None, "other"])
    def test_reopens_its_concern(self, council, repo, fix, branch):
        if branch:
            repo.branch(branch)
        repo.git("revert", "--no-edit", fix)
        repo.commit(NOTES)

        result = council.gate()

        assert (result.code, result.concern["basis"]) == (FAIL, "carried")

    @pytest.mark.usefixtures("fix")
    @pytest.mark.parametrize("branch", [None, "other"])
    def test_one_that_stays_is_not_asked_about_again(self, council, repo, branch):
        if branch:
            repo.branch(branch)
        repo.commit(NOTES)

        result = council.gate()

        assert (result.code, result.json["concerns"]) == (PASS, [])

    def test_on_another_branch_leaves_this_one_cleared(self, council, repo, fix):
        repo.git("switch", "-q", "-c", "other", f"{fix}~")
        repo.commit(NOTES)
        other = council.gate()
        repo.git("switch", "-q", "feat")

        status = council.status()

        assert (other.code, status.code) == (FAIL, PASS)


@pytest.mark.usefixtures("change")
@pytest.mark.parametrize("text", [FIX, GUARD + CHANGE])
def test_reverting_a_fix_that_has_been_merged_reopens_its_concern(council, repo, seat, text):
    council.gate()
    fix = repo.commit({"app.py": text})
    seat.script(FIXED, {})
    council.gate()
    repo.git("branch", "-f", "main")
    fresh_branch(repo)
    repo.git("revert", "--no-edit", fix)

    result = council.gate()

    assert result.code == FAIL


@pytest.mark.usefixtures("change")
@pytest.mark.parametrize(("undo", "code"), [("app.py", FAIL), ("notes.txt", PASS)])
def test_a_guard_that_goes_reopens_its_concern_though_its_comment_stays(council, repo, seat, undo, code):
    remark = "# The first row of every ledger is a header, so refuse anything that lacks one.\n"
    seat.script({"findings": [BLOCKER]}, FIXED, {})
    council.gate()
    repo.commit({"app.py": remark + GUARD + CHANGE})
    fixed = council.gate()
    repo.commit({undo: remark + CHANGE.replace("items", "rows" if code == PASS else "items")})

    assert (fixed.code, council.gate().code) == (PASS, code)


def test_what_has_changed_is_exact_in_a_long_file(council, repo):
    lines = [f"value_{number} = {number}\n" for number in range(5000)]
    repo.commit({"long.py": "".join(lines)})
    repo.branch("feat")
    lines[9] = "value_9 = 0\n"
    repo.commit({"long.py": "".join(lines)})
    seat = council.seat("a", {"findings": [BLOCKER | {"path": "long.py", "line": 10, "quote": lines[9]}]}, {})
    council.policy()
    council.gate()
    lines[4500] = "value_4500 = 0\n"
    repo.commit({"long.py": "import os\n" + "".join(lines)})

    council.gate()

    shown = seat.prompts[-1].partition("What has changed")[2].split("\n")
    changed = [row.strip() for row in shown if row.startswith(("  +", "  -v"))]
    assert changed == ["+import os", "-value_4500 = 4500", "+value_4500 = 0"]


class TestARebaseThatOnlyMovesTheHunks:
    PADDING = "".join(f"LIMIT_{number} = {number}\n" for number in range(9))

    @pytest.fixture
    def seats(self, council, repo):
        repo.commit({"app.py": self.PADDING + FIX, "far.py": self.PADDING})
        repo.branch("feat")
        repo.commit({"app.py": self.PADDING + CHANGE})
        return (
            council.seat("a", {"findings": [BLOCKER | {"line": 11}]}),
            council.seat("b"),
            council.seat("judge"),
        )

    def rebase(self, repo, text):
        repo.git("switch", "-q", "main")
        repo.commit({"app.py": text + FIX})
        repo.git("rebase", "main", "feat")

    @pytest.mark.parametrize("incremental", [False, True])
    @pytest.mark.parametrize(("ruling", "code"), [({}, FAIL), (DISMISSAL, PASS)])
    def test_asks_no_model_and_gets_its_own_verdict(self, council, repo, seats, ruling, code, incremental):
        seats[2].script({"ruling": ruling})
        council.policy(adjudicator="judge", incremental=incremental)
        before = council.gate()
        for top in ("import os\n", "import os\nimport sys\n"):
            self.rebase(repo, top + self.PADDING)
            status = council.status()
            after = council.gate()

        assert (status.code, after.code) == (STALE, code)
        assert after.json["diff_sha"] != before.json["diff_sha"]
        assert (after.concern["id"], after.concern["line"]) == (before.concern["id"], 13)
        assert [len(seat.calls) for seat in seats] == [1, 1, 1]

    def test_new_context_asks_again(self, council, repo, seats):
        council.policy(adjudicator="judge")
        council.gate()
        self.rebase(repo, self.PADDING.replace("LIMIT_7 = 7", "LIMIT_7 = 0"))

        council.gate()

        assert len(seats[1].calls) == 2


@pytest.mark.usefixtures("change")
class TestWaiversBesideStates:
    @pytest.mark.parametrize(
        ("flags", "code"), [(("waive", "--reason", "Known."), PASS), (("unwaive",), FAIL)]
    )
    def test_a_gate_in_progress_ends_with_the_waivers_of_that_moment(self, council, repo, seat, flags, code):
        id = council.gate().concern["id"]
        if code == FAIL:
            council("waive", id, "--reason", "Known.")
        repo.commit(NOTES)
        seat.script({"hold": True})
        gate = council.start("gate", "--format", "json")
        wait_until(lambda: len(seat.calls) == 2, gate)
        council(*flags, id)
        seat.release()

        assert (council.finish(gate).code, council.status().code) == (code, code)

    @pytest.mark.parametrize(("ruling", "code"), [({}, FAIL), (DISMISSAL, PASS)])
    def test_a_waiver_during_an_appeal_and_the_ruling_both_stand(self, council, seat, ruling, code):
        judge = council.seat("judge", {}, {"hold": True, "ruling": ruling})
        council.policy(adjudicator="judge")
        id = council.gate().concern["id"]
        appeal = council.start("appeal", id, "--reason", "A header.", "--format", "json")
        wait_until(lambda: len(judge.calls) == 2, appeal)
        council("waive", id, "--reason", "Known.")
        judge.release()

        heard = council.finish(appeal)
        unwaived = council("unwaive", id)

        assert (heard.code, heard.concern["state"]) == (PASS, "waived")
        assert unwaived.code == code

    def test_unwaive_leaves_a_disputed_concern_disputed(self, council, seat):
        council.seat("judge", {"exit": 1})
        council.policy(adjudicator="judge")
        id = council.gate().concern["id"]
        council("waive", id, "--reason", "Known.")

        result = council("unwaive", id, "--format", "json")

        assert (result.code, result.concern["state"]) == (INCONCLUSIVE, "disputed")


@pytest.mark.usefixtures("seat")
class TestWhereAWaiverHolds:
    def waive(self, council, *flags):
        assert council("waive", council.gate(*flags).concern["id"], "--reason", "Known.").code == PASS

    @pytest.mark.parametrize("later", [None, "feat"])
    @pytest.mark.parametrize(
        ("throw_away", "code"),
        [(("restore", "."), FAIL), (("reset", "--hard"), FAIL), (("stash",), FAIL), (("status",), PASS)],
    )
    def test_an_experiment_on_main_that_is_thrown_away_takes_it_along(
        self, council, repo, throw_away, code, later
    ):
        repo.write({"app.py": CHANGE})
        self.waive(council, "--worktree")
        repo.git(*throw_away)
        if later:
            repo.branch(later)
        repo.write({"app.py": CHANGE} | NOTES)

        result = council.gate("--worktree")

        assert result.code == code

    @pytest.mark.parametrize(("reset", "code"), [(True, FAIL), (False, PASS)])
    @pytest.mark.parametrize("branch", [None, "feat"])
    def test_so_do_commits_that_are_reset_away(self, council, repo, remote, branch, reset, code):
        if branch:
            repo.branch(branch)
        repo.commit({"app.py": CHANGE})
        self.waive(council)
        if reset:
            repo.git("reset", "--hard", "origin/main")
        repo.commit({"app.py": CHANGE + "x = 1\n"})

        result = council.gate()

        assert result.code == code

    def test_files_that_are_committed_and_reset_away_take_it_along(self, council, repo):
        repo.branch("feat")
        repo.write({"app.py": CHANGE})
        self.waive(council, "--worktree")
        repo.commit({})
        repo.git("reset", "--hard", "main")
        repo.write({"app.py": CHANGE} | NOTES)

        assert council.gate("--worktree").code == FAIL

    @pytest.mark.parametrize("then", [("status",), ("reset", "--mixed", "HEAD~1")])
    def test_commits_beneath_an_experiment_do_not_keep_it(self, council, repo, remote, then):
        repo.commit(NOTES)
        repo.write({"app.py": CHANGE})
        self.waive(council, "--worktree")
        repo.git("reset", "--hard")
        repo.commit({"app.py": CHANGE + "x = 1\n"})
        repo.git(*then)

        assert council.gate("--worktree").code == FAIL

    @pytest.mark.parametrize(("lands", "code"), [(False, PASS), (True, FAIL)])
    def test_on_main_it_lasts_through_an_amend_until_that_lands(
        self, council, repo, seat, remote, lands, code
    ):
        repo.commit({"app.py": CHANGE})
        self.waive(council)
        repo.git("mv", "app.py", "sums.py")
        repo.git("commit", "--amend", "--no-edit")
        if lands:
            repo.git("push", "-q", "origin", "main")
            repo.commit({"sums.py": CHANGE + "\n\n" + CHANGE.replace("total", "invoice")})

        assert council.gate().code == code

    def test_it_ends_when_its_work_has_landed_on_main(self, council, repo, seat, remote):
        repo.commit({"app.py": CHANGE})
        self.waive(council)
        repo.git("push", "-q", "origin", "main")
        repo.write({"app.py": CHANGE + "\n\n" + CHANGE.replace("total", "invoice")})
        seat.script({"findings": [BLOCKER | {"line": 6}]})

        assert council.gate("--worktree").code == FAIL

    @pytest.mark.usefixtures("change")
    def test_a_squash_in_place_keeps_it(self, council, repo):
        repo.commit({"feature.py": "x = 1\n"})
        self.waive(council)
        repo.git("reset", "--soft", "main")
        repo.commit(NOTES)

        assert council.gate().code == PASS

    @pytest.mark.parametrize("flags", [(), ("--seat", "rules")])
    @pytest.mark.parametrize(("is_waived", "code"), [(True, PASS), (False, FAIL)])
    def test_it_holds_for_the_commit_of_its_files(self, council, repo, flags, is_waived, code):
        repo.branch("feat")
        repo.commit(NOTES)
        repo.write({"app.py": CHANGE})
        council.gate("--worktree")
        if is_waived:
            self.waive(council, "--worktree")
        repo.git("add", "-A")

        assert council("hook", "pre-commit", *flags).code == code

    @pytest.mark.usefixtures("change")
    @pytest.mark.parametrize("old_file", [CHANGE, "print(1)\n"])
    def test_the_same_line_in_another_file_is_not_covered(self, council, repo, seat, old_file):
        self.waive(council)
        repo.commit({"app.py": old_file, "billing.py": CHANGE})
        seat.script({"findings": [BLOCKER | {"path": "billing.py"}]})

        assert council.gate().code == FAIL

    @pytest.mark.usefixtures("change")
    def test_once_merged_it_does_not_cover_the_line_written_again(self, council, repo, seat):
        self.waive(council)
        repo.git("switch", "-q", "main")
        repo.git("merge", "feat")
        fresh_branch(repo)
        repo.commit({"app.py": CHANGE + "\n\n" + CHANGE.replace("total", "invoice")})
        seat.script({"findings": [BLOCKER | {"line": 6, "title": "invoice() skips the first item"}]})

        assert council.gate().code == FAIL

    @pytest.mark.parametrize(("lands", "code"), [(False, PASS), (True, FAIL)])
    def test_a_lookalike_is_a_copy_only_until_the_branch_has_landed(self, council, repo, lands, code):
        start = repo.git("rev-parse", "HEAD")
        repo.branch("feat")
        repo.commit({"app.py": CHANGE})
        self.waive(council)
        if lands:
            repo.commit({"app.py": repo.git("show", f"{start}:app.py") + "\n"} | NOTES)
            repo.git("branch", "-f", "main")
        fresh_branch(repo)
        repo.commit({"app.py": CHANGE + "x = 1\n"})

        assert council.gate().code == code

    @pytest.mark.usefixtures("change")
    def test_other_work_with_the_same_line_is_not_covered(self, council, repo):
        repo.commit({"feature.py": "x = 1\n"})
        self.waive(council)
        fresh_branch(repo)
        repo.commit({"app.py": CHANGE} | NOTES)

        result = council.gate()

        assert result.code == FAIL

    @pytest.mark.usefixtures("change")
    @pytest.mark.parametrize("how", ["--no-ff", "--squash"])
    def test_it_lands_with_its_work_after_the_branch_is_deleted(self, council, repo, how):
        start = repo.git("rev-parse", "main")
        repo.commit({"feature.py": "x = 1\n"})
        self.waive(council)
        repo.git("switch", "-q", "main")
        repo.git("merge", how, "--no-commit", "feat")
        repo.commit({})
        repo.git("branch", "-D", "feat")
        repo.commit(NOTES)

        result = council.gate("--base", start)

        assert (result.code, result.concern["state"]) == (PASS, "waived")


class TestLookalikes:
    """The faulty line is also in a place where it is right."""

    @pytest.mark.usefixtures("change")
    @pytest.mark.parametrize("answer", ["withdrawn", "fixed"])
    def test_what_closes_it_there_does_not_close_it_here(self, council, repo, seat, answer):
        seat.script({"findings": [BLOCKER]}, {"earlier": answer}, {})
        council.gate()
        fresh_branch(repo)
        repo.commit(LOOKALIKE)
        there = council.gate()
        repo.git("switch", "-q", "feat")
        repo.commit(NOTES)

        assert (there.code, council.gate().code) == (PASS, FAIL)

    @pytest.mark.usefixtures("change")
    def test_a_dismissal_here_does_not_hold_there(self, council, repo, seat):
        council.seat("judge", {"ruling": DISMISSAL}, {})
        council.policy(adjudicator="judge")
        here = council.gate()
        fresh_branch(repo)
        repo.commit({"billing.py": CHANGE})
        seat.script({"findings": [BLOCKER | {"path": "billing.py"}]})

        assert (here.code, council.gate().code) == (PASS, FAIL)

    @pytest.mark.usefixtures("change", "seat")
    def test_the_concern_stays_in_its_own_file(self, council, repo):
        repo.commit(LOOKALIKE)
        council.gate()
        repo.commit({"app.py": CHANGE.replace("[1:]", "[2:]")})

        assert council.gate().concern["path"] == "app.py"


@pytest.mark.parametrize("place", [{}, {"path": "app.py"}])
@pytest.mark.parametrize(("text", "code"), [("def run():\n    print(1)\n", PASS), (CHANGE, FAIL)])
def test_a_finding_with_no_line_is_not_brought_by_one_common_line(council, repo, seat, place, text, code):
    ending = '\nif __name__ == "__main__":\n    run()\n'
    seat.script(
        {"findings": [{"severity": "P1", "title": "Breaks totals", "detail": "It skips."} | place]}, {}
    )
    repo.branch("feat")
    repo.commit({"app.py": CHANGE + ending})
    council.gate()
    fresh_branch(repo)
    repo.commit({"tool.py": text + ending})

    assert council.gate().code == code


@pytest.mark.parametrize(("line", "code"), [("    require_admin(request.user)  # keep\n", PASS), ("", FAIL)])
def test_a_new_comment_on_a_line_does_not_delete_it(council, repo, seat, line, code):
    check = "    require_admin(request.user)"
    repo.commit({"views.py": f"def drop(request):\n{check}\n    wipe()\n"})
    seat.script({"findings": [BLOCKER | {"path": "views.py", "quote": check}]}, {})
    repo.branch("feat")
    repo.commit({"views.py": "def drop(request):\n    wipe()\n"})
    council.gate()
    fresh_branch(repo)
    repo.commit({"views.py": f"def drop(request):\n{line}    wipe()\n"} | NOTES)

    assert council.gate().code == code
