import json

import pytest
from msgspec import structs

from council.drivers.api import tools
from council.drivers.api.turn import ToolCall


@pytest.fixture
def use(repo, head_tree):
    def use(name, files=None, **arguments):
        if files:
            repo.commit(files)
        result = tools.run(ToolCall("1", name, json.dumps(arguments)), head_tree())
        assert result.failed == result.text.startswith("error: ")
        return result.text

    return use


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({}, "1\tone\n2\ttwo\fmore\n3\t\\xff\0"),
        ({"start_line": 2, "end_line": 2}, "2\ttwo\fmore"),
        ({"start_line": "3", "end_line": 99}, "3\t\\xff\0"),
        ({"path": "./src/../src/a.txt", "end_line": 1}, "1\tone"),
        ({"path": "wide.ps1"}, "1\tWrite-Host é"),
        ({"path": "empty"}, "[the file is empty]"),
        ({"start_line": 4}, "error: that range is empty; 'src/a.txt' has lines 1 to 3"),
        ({"start_line": 0}, "error: bad arguments: Expected `int` >= 1 - at `$.start_line`"),
        ({"offset": 2}, "error: bad arguments: Object contains unknown field `offset`"),
        ({"path": "logo.png"}, "error: 'logo.png' is a binary file of 64 bytes"),
    ],
)
def test_read_file(use, arguments, text):
    files = {"src/a.txt": b"one\ntwo\fmore\n\xff\0\n", "empty": "", "logo.png": bytes(64)}
    files["wide.ps1"] = "Write-Host é\n".encode("utf-16")
    assert use("read_file", files, **{"path": "src/a.txt"} | arguments) == text


def test_only_the_pinned_tree_can_be_read(use, repo, sandbox):
    repo.write({"untracked": "secret", "../outside": "secret"})
    for path in ("untracked", "../outside", str(sandbox / "outside"), ".git/config", "", "a\0b", "a\nb"):
        assert use("read_file", path=path).startswith(f"error: there is no file {path!r}")


def test_a_long_file_is_cut_and_says_where_to_go_on(use):
    *rows, note = use("read_file", {"long": ("x" * 95 + "\n") * 1000}, path="long").split("\n")
    assert note == "[cut at line 401 of 1000; go on with start_line 402]"
    assert rows[-1].startswith("401\t")


def test_a_long_line_is_cut(use):
    assert use("read_file", {"wide": "x" * 50_000}, path="wide") == f"1\t{'x' * 998} [line cut]"


def test_search(use):
    files = {"src/a.py": "x = total([])\n", "docs/a.md": "total\n"}
    assert use("search", files, pattern=r"total\(") == "app.py:1:def total(items):\nsrc/a.py:1:x = total([])"
    assert use("search", pattern="total", path="./docs/") == "docs/a.md:1:total"
    assert use("search", pattern="total(").startswith("error: ")


@pytest.mark.parametrize(
    ("count", "last"),
    [(100, "many:100:hit"), (101, "[there are more matches; narrow the pattern or the path]")],
)
def test_search_says_when_it_left_matches_out(use, count, last):
    assert use("search", {"many": "hit\n" * count}, pattern="hit").split("\n")[-1] == last


def test_list_files(use):
    assert use("list_files", {"src/a/b.py": "", "src2/c.py": ""}) == "app.py\nsrc/a/b.py\nsrc2/c.py"
    assert use("list_files", path="src/") == "src/a/b.py"
    assert use("list_files", path="sr") == "error: there is no file under 'sr'"


def test_a_large_tree_is_listed_a_level_at_a_time(use):
    assert use("list_files", {f"big/{number:03}": "" for number in range(502)}, path=".") == "app.py\nbig/"
    assert use("list_files", path="big").endswith("big/499\n[and 2 more]")


def test_an_unknown_tool_is_an_error(use):
    assert use("shell") == "error: there is no tool 'shell'; the tools are read_file, search, list_files"


def test_the_descriptions_name_the_arguments_that_the_tools_take():
    described = {
        spec.name: {
            name: name in spec.parameters.get("required", []) for name in spec.parameters["properties"]
        }
        for spec in tools.wording().tools
    }
    taken = {
        name: {field.name: field.required for field in structs.fields(tool)}
        for name, tool in tools._TOOLS.items()
    }
    assert described == taken
