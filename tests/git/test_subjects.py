import pytest

from council.core.errors import CouncilError
from council.core.subject import Pin
from council.git import subjects
from council.git.repo import Repo
from council.git.subjects import EmptyDiff
from tests.support import sandbox as support


@pytest.fixture
def diverged(repo):
    """The branch feat, and a main that has moved on. Returns their merge base and feat's head."""
    base = repo.git("rev-parse", "HEAD")
    repo.git("branch", "feat")
    repo.commit({"main.py": "main\n"})
    repo.git("switch", "-q", "feat")
    return base, repo.commit({"feat.py": "feat\n"})


def test_a_branch_is_diffed_from_its_merge_base(found, scratch, diverged, added):
    base, head = diverged

    subject = subjects.branch(found, None, scratch)

    assert added(subject) == {"feat.py": ["feat"]}
    assert subject.pin == Pin(
        kind="branch", label="feat against main", lane="feat", base=base, head=head, diff_sha=subject.diff.sha
    )
    assert subject.base_tree.paths() == ["app.py"]


@pytest.mark.usefixtures("diverged")
def test_a_detached_head_has_no_lane(repo, found, scratch):
    repo.git("switch", "-q", "--detach")

    subject = subjects.branch(found, "main", scratch)

    assert subject.pin.lane is None


@pytest.mark.parametrize(
    ("spec", "paths"),
    [
        ("main..feat", ["feat.py", "main.py"]),
        ("main...feat", ["feat.py"]),
        ("main...", ["feat.py"]),
        ("4b825dc642cb6eb9a060e54bf8d69288fbee4904..feat", ["app.py", "feat.py"]),
    ],
)
def test_a_range_reads_as_in_git_diff(found, scratch, diverged, added, spec, paths):
    _, head = diverged

    subject = subjects.commit_range(found, spec, scratch)

    assert list(added(subject)) == paths
    assert subject.pin.head == head
    assert subject.pin.lane is None


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("main", "not a range"),
        ("nope..main", "no commit 'nope'"),
        ("--output=x..main", "is not a ref"),
        ("main..^main", "no commit"),
        ("main..main", "Nothing to review"),
    ],
)
def test_a_bad_range_is_refused(found, scratch, spec, message):
    with pytest.raises(CouncilError, match=message):
        subjects.commit_range(found, spec, scratch)


@pytest.mark.parametrize(("files", "advice"), [({}, "--range"), ({"new.py": "x\n"}, "--worktree")])
@pytest.mark.parametrize(
    "read",
    [subjects.staged, lambda repo, scratch: subjects.branch(repo, None, scratch)],
    ids=["staged", "branch"],
)
def test_an_empty_diff_names_the_next_step(repo, found, scratch, files, advice, read):
    repo.write(files)

    with pytest.raises(EmptyDiff) as error:
        read(found, scratch)

    assert advice in error.value.hint


def test_with_no_default_branch_and_no_remote_the_base_must_be_named(repo, found, scratch):
    repo.git("branch", "-m", "trunk")

    with pytest.raises(CouncilError, match="default branch") as error:
        subjects.branch(found, None, scratch)

    assert error.value.hint == "Name the base with --base REF."


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
def test_a_partial_clone_is_filled_in_elsewhere(repo, sandbox, scratch, change, contents, omitted):
    expected = change({"app.py": "changed\n"}, before={"src/other.py": "other\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--no-checkout", f"--filter={omitted}", repo.path.as_uri(), sandbox / "partial")
    before = contents(sandbox / "partial")
    partial = Repo.find(sandbox / "partial")

    subject = subjects.branch(partial, "origin/main", scratch)
    matches = subject.tree.search("^other")
    at_base = partial.tree(subject.pin.base, scratch).read("src/other.py")

    assert subject.diff == expected.diff
    assert matches == [("src/other.py", 1, "other")]
    assert at_base == b"other\n"
    assert contents(sandbox / "partial") == before


@pytest.fixture
def bare_sha256(sandbox):
    source = support.Repo.init(sandbox / "source", "--object-format=sha256")
    source.commit({"a": "1\n"})
    source.commit({"a": "2\0\n", "empty": ""})
    source.git("clone", "-q", "--bare", ".", sandbox / "bare")
    return Repo.find(sandbox / "bare")


def test_a_range_needs_no_checkout_and_may_be_sha256(bare_sha256, scratch, added):
    subject = subjects.commit_range(bare_sha256, "main~1..main", scratch)

    assert added(subject) == {"a": ["2\0"], "empty": []}


def test_a_bare_repository_has_nothing_staged(bare_sha256, scratch):
    with pytest.raises(CouncilError, match="no working files"):
        subjects.staged(bare_sha256, scratch)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_document_is_all_added_lines(repo, found, scratch, added, encoding):
    repo.write({"docs/é plan.md": "# Café\r\n\r\n--- end\r\n".encode(encoding)})
    head = repo.git("rev-parse", "HEAD")

    subject = subjects.document(found, repo.path / "docs/é plan.md", scratch)

    assert added(subject) == {"docs/é plan.md": ["# Café", "", "--- end"]}
    assert subject.pin.lane == "doc:docs/é plan.md"
    assert subject.pin.head == head
    assert subject.tree.paths() == ["app.py"]


def test_a_document_outside_any_repository_has_no_tree(sandbox, scratch):
    (sandbox / "plan.md").write_text("plan")

    subject = subjects.document(None, sandbox / "plan.md", scratch)

    assert subject.pin.lane == f"doc:{sandbox.as_posix()}/plan.md"
    assert subject.tree is None


@pytest.mark.parametrize(
    ("content", "message"), [(None, "Cannot read"), (b" \n", "is empty"), (bytes(range(256)), "not a text")]
)
def test_a_bad_document_is_refused(sandbox, scratch, content, message):
    if content:
        (sandbox / "plan").write_bytes(content)

    with pytest.raises(CouncilError, match=message):
        subjects.document(None, sandbox / "plan", scratch)


@pytest.mark.parametrize(
    ("command", "is_same"),
    [
        (("tag", "v1"), True),
        (("commit", "--allow-empty", "-m", "more"), False),
        (("merge", "--no-edit", "main"), False),
    ],
)
def test_a_branch_keeps_its_ends_until_its_head_or_merge_base_moves(
    repo, found, scratch, diverged, command, is_same
):
    known = subjects.branch(found, None, scratch)
    repo.git(*command)

    again = subjects.branch(found, None, scratch, known=known)

    assert (again is known) == is_same
