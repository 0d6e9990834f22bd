"""Records transcripts/CLI/CASE.json again: `python -m tests.real.record_transcripts [CLI...]`."""

import json
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from tests.real.agent_clis import PACKAGES, AgentServer, install, read
from tests.real.namespace import Namespace
from tests.support.commands import Files, Recorder, attempt, preset
from tests.support.model_server import Http, Tools
from tests.support.sandbox import PROJECT, bare_environment

ANSWER = '{"complete": true, "findings": []}'
TREE = Files({"app.py": "total = sum\n"})


def cases(cli):
    shared = {"ok": ["ok"], "read": [read(cli, "app.py"), "ok"], "refusal": ["refusal"], "401": [Http(401)]}
    own = {
        "codex": {"empty": ["empty"], "length": ["length"], "retry": ["reset", "ok"]},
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
        seat = replace(seat, command=(*namespace.prefix, *seat.command, *server.flags(cli)))
        with mock.patch.dict(os.environ, bare_environment(Path(root)), clear=True):
            os.environ.update(server.connect(programs, Path.home()))
            os.chdir(root)
            reply = attempt(seat, "Review this.", tap=tap, tree=TREE if "read" in case else None)
            os.chdir(PROJECT)

    def scrub(output):
        text = output.decode()
        for path in (tap.folders[0], root, programs.parent.parent, PROJECT):
            text = text.replace(str(path).lstrip("/"), "scratch")
        return text.splitlines()

    return {
        "label": "recorded",
        "program": f"{cli} {PACKAGES[cli][1]}",
        "exit_code": reply.exit_code,
        "stdout": scrub(tap.stdout),
        "stderr": scrub(tap.stderr)[:5],
    }


def main(clis):
    programs = install()
    with Namespace() as namespace:
        for cli in clis:
            for case, steps in cases(cli).items():
                file = PROJECT / "transcripts" / cli / f"{case}.json"
                file.parent.mkdir(parents=True, exist_ok=True)
                recording = record(cli, case, steps, programs, namespace)
                file.write_text(json.dumps(recording, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or PACKAGES)
