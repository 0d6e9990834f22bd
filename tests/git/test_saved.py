import random
import subprocess

import pytest

from council.core.errors import CouncilError
from council.git.subjects import EmptyDiff, patch

ADDED = {"app.py": ["café"], "dos.txt": ["one\r", "two\r"], "logo.png": [], "z z.txt": ["last"]}


@pytest.fixture
def git(repo):
    repo.commit({"app.py": "café\n", "dos.txt": "one\r\ntwo\r\n"}, "First\n\n- a point\n+ another\n1a2")
    repo.commit({"logo.png": b"\0\1", "z z.txt": "last\n"}, "Second\n\n-- dashes")
    return lambda command: subprocess.check_output(["git", *command.split()], cwd=repo.path)


def test_one_patch_saved_in_any_way_has_one_sha(git, added):
    plain = git("diff HEAD~2")
    expected = patch(plain, "p")
    assert (added(expected), expected.diff.raw, expected.tree) == (ADDED, plain, None)
    for text in (plain.decode(), git("diff --color HEAD~2").decode()):
        for saved in (text, text.replace("\n", "\r\n"), text.removesuffix("\n"), text + "\n  \n", text + " "):
            for encoding in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
                for mark in ("", "\ufeff"):
                    assert patch((mark + saved).encode(encoding), "p").pin == expected.pin


@pytest.mark.parametrize(
    "command",
    [
        "format-patch --stdout -2",
        "format-patch --stdout --cover-letter --base=HEAD~2 -2",
        "show --stat -p HEAD~1 HEAD",
        "log -p --color --oneline -2",
        "diff --no-prefix HEAD~2",
        "diff --binary HEAD~2",
        "diff --src-prefix=before/ --dst-prefix=after/ HEAD~2 -- app.py dos.txt",
        "-c diff.mnemonicPrefix diff HEAD~2",
    ],
)
def test_each_way_to_make_a_patch(git, added, command):
    subject = patch(git(command), "p")
    assert added(subject) == {path: ADDED[path] for path in command.partition(" -- ")[2].split() or ADDED}
    assert all(file.binary == (file.path == "logo.png") for file in subject.diff.files)


def test_a_patch_cut_within_its_last_line_is_refused(git):
    with pytest.raises(CouncilError, match="cut off"):
        patch(git("diff HEAD~2")[:-2], "p")
    with pytest.raises(CouncilError, match="UTF-16-LE but is cut off"):
        patch(git("diff HEAD~2").decode().encode("utf-16-le")[:-1], "p")


@pytest.mark.parametrize("data", [b"", b"\r\n", b"\xff\xfe"])
def test_an_empty_patch(data):
    with pytest.raises(EmptyDiff):
        patch(data, "p")


@pytest.mark.parametrize(
    ("flag", "name"), [("--binary", "run.py"), ("--binary", "Makefile"), ("--no-color", "run.py")]
)
def test_text_that_a_patch_gives_as_binary_is_refused_unless_it_is_excluded(repo, flag, name):
    repo.commit({".gitattributes": f"{name} -diff\n", name: "print('hidden')\n" * 40})
    hiding, showing = (repo.git("diff", each, "HEAD~").encode() + b"\n\n" for each in (flag, "--text"))
    with pytest.raises(CouncilError, match=f"gives text as binary.*: {name}$"):
        patch(hiding, "p")
    assert patch(hiding, "p", excluded=name.__eq__).diff.files[1].binary
    assert not patch(showing, "p").diff.files[1].binary


def test_data_under_any_name_is_accepted_if_the_patch_holds_it(repo):
    repo.commit({"model.weights": random.Random(0).randbytes(2000)})
    assert patch(repo.git("diff", "--binary", "HEAD~").encode() + b"\n\n", "p").diff.files[0].binary
    with pytest.raises(CouncilError, match=r"may be text.*: model\.weights$"):
        patch(repo.git("diff", "HEAD~").encode() + b"\n", "p")
