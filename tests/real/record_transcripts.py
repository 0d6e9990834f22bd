"""Records transcripts/CLI/CASE.json again: `python -m tests.real.record_transcripts [CLI[/CASE]...]`."""

import json
import os
import re
import sys
import tempfile
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from council.drivers.command.confine import codex_files
from tests.real.agent_clis import (
    PACKAGES,
    WITH_A_FAILING_BWRAP,
    WITHOUT_PRIVILEGES,
    AgentServer,
    install,
    read,
)
from tests.real.namespace import Namespace
from tests.support.commands import Files, Recorder, attempt, preset
from tests.support.model_server import Http, Tools
from tests.support.sandbox import PROJECT, bare_environment

ANSWER = '{"complete": true, "findings": []}'
TREE = Files({"app.py": "total = sum\n"})

BREAKERS = {"read-broken": WITHOUT_PRIVILEGES, "read-broken-unlisted": WITH_A_FAILING_BWRAP}


def cases(cli):
    no_match = Tools(("exec_command", {"cmd": "rg nowhere"}))
    codex_reads = {"read-no-match": [no_match, "ok"], "read-broken-unlisted": [read("codex", "app.py"), "ok"]}
    shared = {"ok": ["ok"], "read": [read(cli, "app.py"), "ok"], "refusal": ["refusal"], "401": [Http(401)]}
    shared |= {"read-missing": [read(cli, "absent.py"), "ok"], "read-broken": [read(cli, "app.py"), "ok"]}
    own = {
        "codex": {"empty": ["empty"], "length": ["length"], "retry": ["reset", "ok"]} | codex_reads,
        "claude": {
            "empty": ["empty"],
            "length": ["length"],
            "resumed": ["length", Tools(text=ANSWER[len(ANSWER) // 2 :])],
            "not-resumed": ["length", "empty"],
            "refusal-then-ok": ["refusal", "ok"],
        },
        "gemini": {"empty": ["empty"], "empty200": ["empty200"], "cut": ["cut"]},
        "grok": {"length": ["length"], "cut": ["cut"], "read-then-cut": [read(cli, "app.py"), "cut"]},
        "opencode": {"empty": ["empty"], "length": ["length"], "cut": ["cut"]},
    }
    return shared | own[cli]


def record(cli, case, steps, programs, namespace):
    with (
        tempfile.TemporaryDirectory(prefix="council-") as root,
        AgentServer(namespace, lambda _: ANSWER) as server,
    ):
        server.script(*steps)
        seat, tap = preset(cli), Recorder()
        breaker = BREAKERS.get(case, ())
        seat = replace(seat, command=(*namespace.prefix, *breaker, *seat.command, *server.flags(cli)))
        installed = codex_files(programs / cli)  # the prefix hides it from the placeholder
        unbounded = tuple(word.replace("{codex_files}", installed) for word in seat.args.unbounded)
        seat = replace(seat, args=replace(seat.args, unbounded=unbounded))
        with mock.patch.dict(os.environ, bare_environment(Path(root)), clear=True):
            os.environ.update(server.connect(programs, Path.home()))
            os.chdir(root)
            reply = attempt(seat, "Review this.", tap=tap, tree=TREE if "read" in case else None)
            os.chdir(PROJECT)

    def scrub(output):
        text = output.decode()
        text = re.sub(r"/[^\s\"']*/council-\w+(?=/work)", "/scratch", text)
        for path in (root, programs.parent.parent, PROJECT):
            text = text.replace(str(path).lstrip("/"), "scratch")
        return text.splitlines()

    return {
        "label": "recorded",
        "program": f"{cli} {PACKAGES[cli][1]}",
        "exit_code": reply.exit_code,
        "stdout": scrub(tap.stdout),
        "stderr": scrub(tap.stderr)[:12],
    }


def main(names):
    """Record each case that is named, as CLI or as CLI/CASE."""
    programs = install()
    with Namespace() as namespace:
        for name in names:
            cli, _, only = name.partition("/")
            for case, steps in cases(cli).items():
                if only not in ("", case):
                    continue
                file = PROJECT / "transcripts" / cli / f"{case}.json"
                file.parent.mkdir(parents=True, exist_ok=True)
                recording = record(cli, case, steps, programs, namespace)
                file.write_text(json.dumps(recording, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or PACKAGES)
