import asyncio
import json
import os

import pytest

from council.drivers.command import locate, version
from tests.support.commands import Files, attempt, command_seat, install, preset

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the programs here are #! scripts")

ARGV = "import json, sys; print(json.dumps(sys.argv[1:]))"
NODE_SHIM = """@ECHO off
IF EXIST "%dp0%\\node.exe" ( SET "_prog=%dp0%\\node.exe" ) ELSE ( SET "_prog=node" )
endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\\node_modules\\it\\cli.js" %*
"""


@pytest.mark.parametrize(
    ("program", "words"),
    [("absent", "not on the PATH"), ("./it", "relative path"), ("bin/it", "relative path")],
)
def test_a_program_that_is_missing_or_relative_is_not_installed(sandbox, program, words):
    install(sandbox, "it", "")
    install(sandbox / "bin", "it", "")
    fault = attempt(command_seat(program)).fault
    assert (fault.reason, words in fault.message) == ("not_installed", True)
    assert locate(command_seat(program)) is None


def test_a_name_on_the_path_and_a_path_from_home_are_found(sandbox):
    assert locate(command_seat("it")) is None
    on_path, at_home = install(sandbox / "bin", "it", ""), install(sandbox / "home", "it", "")
    assert (locate(command_seat("it")), locate(command_seat("~/it"))) == (on_path, at_home)


def test_a_script_that_cannot_be_started_is_not_installed(sandbox):
    install(sandbox / "bin", "it", "").write_text("#!/no/such/interpreter\n")
    assert attempt(command_seat("it")).fault.reason == "not_installed"


def test_relative_path_entries_are_neither_searched_nor_inherited(sandbox, monkeypatch):
    install(sandbox, "it", "print('planted')")
    install(sandbox / "bin", "it", "import os; print(os.environ['PATH'], end='')")
    monkeypatch.setenv("PATH", os.pathsep.join([".", "", "tools", str(sandbox / "bin")]))
    assert attempt(command_seat("it"), tree=Files({"it": "planted"})).text == str(sandbox / "bin")


def test_a_path_entry_in_the_checkout_counts_only_while_git_sees_no_file_in_it(repo, monkeypatch):
    program = install(repo.path / "tools", "it", "")
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(repo.path)
    assert locate(command_seat("it")) is None
    repo.commit({".gitignore": "tools/\n"})
    assert locate(command_seat("it")) == program
    repo.git("add", "--force", "tools/it")
    assert locate(command_seat("it")) is None


def test_an_npm_shim_is_bypassed(sandbox):
    shim = install(sandbox / "npm", "it.cmd", "")
    shim.write_text(NODE_SHIM)
    install(sandbox / "bin", "node", ARGV)
    reply = attempt(command_seat(str(shim), "{prompt}"), '" & calc')
    assert json.loads(reply.text) == [str(sandbox / "npm/node_modules/it/cli.js"), '" & calc']


def test_an_npm_shim_for_a_native_program_is_bypassed(sandbox):
    shim = install(sandbox / "npm", "it.cmd", "")
    shim.write_text('@ECHO off\n"%dp0%\\bin\\it.exe"   %*\n')
    install(sandbox / "npm" / "bin", "it.exe", ARGV)
    assert json.loads(attempt(command_seat(str(shim), "{prompt}"), "%PATH%").text) == ["%PATH%"]


@pytest.mark.parametrize(
    ("word", "file", "fault"),
    [
        ("{prompt}", "a.py", "not_installed"),
        ("{files}", "a&calc.py", "not_installed"),
        ("{files}", "a.py", None),
    ],
)
def test_any_other_batch_file_gets_no_untrusted_text(sandbox, word, file, fault):
    reply = attempt(command_seat(str(install(sandbox, "it.bat", "")), word), tree=Files({}), files=(file,))
    assert (reply.fault and reply.fault.reason) == fault


def test_only_a_known_cli_is_asked_for_its_version(sandbox):
    assert asyncio.run(version(preset("codex"))) is None
    for name in ("codex", "mine"):
        install(
            sandbox / "bin", name, "import sys; assert sys.argv[1:] == ['--version']; print('cli 0.17.3 (x)')"
        )
    assert asyncio.run(version(preset("codex"))) == "0.17.3"
    assert asyncio.run(version(command_seat("mine"))) is None
