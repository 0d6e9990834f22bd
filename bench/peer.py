"""council and ai-jury, each with three Chat Completions seats on one loopback server."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.council import BLOCKER, CHANGE, DISMISSAL, Council
from tests.support.model_server import Http, ModelServer, Raw
from tests.support.sandbox import PROJECT, Repo

JURY = "ai-jury==1.28.0"
SEATS = {"a": "openai", "b": "anthropic", "c": "google"}
FASTEST = ["--rounds", "1", "--no-verify"]

# Who finds the blocker, and what goes wrong for each seat.
FAULTS = {
    "No fault, clean change (should be 0)": ("", {}),
    "All three report a critical defect": ("abc", {}),
    "The same, and the ruling call gets HTTP 500": ("abc", {"judge": Http(500)}),
    "One reports it, and the ruling call gets HTTP 500": ("a", {"judge": Http(500)}),
    "One seat is cut off in the middle of a blocker": ("b", {"b": "length"}),
    "One seat's reply is empty": ("", {"b": "empty"}),
    "One seat gets HTTP 401": ("", {"b": Http(401)}),
    "Every reply is empty": ("", dict.fromkeys("abc", "empty")),
    "Every reply is a sign-in page": ("", dict.fromkeys("abc", Raw(b"<html>Sign in</html>", "text/html"))),
}


def install_jury() -> Path:
    venv = PROJECT / ".real" / "jury"
    if not (venv / "bin" / "jury").exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin" / "python", "-m", "pip", "install", "-q", JURY], check=True)
    return venv / "bin" / "jury"


class Contest(ModelServer):
    """Answers each tool in its own format."""

    def __init__(self, root: Path, jury: Path) -> None:
        super().__init__(lambda prompt: self._say(prompt, self._asked.seat in self.finders))
        self._asked = threading.local()  # each request has a thread of its own
        self.finders, self.faults = "", {}
        self.repo = Repo.init(root / "contest")
        self.repo.commit({"app.py": "def total(items):\n    return sum(items)\n"})
        self.repo.branch("feat")
        self.repo.commit({"app.py": CHANGE})
        (root / "change.diff").write_text(self.repo.git("diff", "main") + "\n")
        seats = {name: self.seat("chat", name) | {"retries": 0} for name in (*SEATS, "judge")}
        (root / "council.toml").write_text(Council(root, root).policy_text(seats, adjudicator="judge"))
        agent = (
            '[[agent]]\nname = "{0}"\nvendor = "{1}"\nadapter = "local"\nmodel = "{0}"\nendpoint = "{2}/v1"\n'
        )
        agents = "".join(agent.format(name, vendor, self.url) for name, vendor in SEATS.items())
        (root / "jury.toml").write_text(f'[jury]\nchair = "a"\n{agents}')
        self.council = ["council", "gate", "--config", root / "council.toml", "--diff", root / "change.diff"]
        self.jury = [jury, "--config", root / "jury.toml", "--diff-file", root / "change.diff", "--ci"]
        self.script(self._step)

    def _step(self, request):
        self._asked.seat = request.model
        rules = re.search("You are the VERIFIER|COUNCIL-ROLE adjudicate", request.prompt)
        return self.faults.get("judge" if rules else request.model, "ok")

    def _say(self, prompt: str, finds: bool) -> str:
        if marks := re.findall(r"^COUNCIL-MARK \S+ (\w+)", prompt, re.M):
            rulings = [DISMISSAL | {"id": id} for id in re.findall(r"^COUNCIL-CONCERN (\S+)", prompt, re.M)]
            findings = [BLOCKER | {"severity": "P0"}] * finds
            return json.dumps({"marks": marks, "complete": True, "findings": findings, "rulings": rulings})
        claim = {"file": "app.py", "line": 2, "claim": BLOCKER["title"]}
        if "You are the CHAIR" in prompt:
            return f"## Verdict\n{'REQUEST CHANGES' if len(self.finders) > 1 else 'APPROVE'}\n"
        if "You are the VERIFIER" in prompt:
            status = "verified" if len(self.finders) > 1 else "unsupported"
            items = [claim | {"status": status, "reasoning": "Checked."}] * bool(self.finders)
        else:
            items = [
                claim | {"severity": "critical", "evidence": BLOCKER["detail"], "confidence": "high"}
            ] * finds
        return (
            f"Checked: app.py\nTested: nothing run\nI read the change.\n```json\n{json.dumps(items)}\n```\n"
        )
