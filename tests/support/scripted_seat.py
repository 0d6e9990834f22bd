"""A command seat that does as its script says: `python scripted_seat.py FOLDER`.

FOLDER holds `script.json`, a list with one step for each call (the last repeats), and gets a `call-N.json`
for each call. See `Seat.script` in council.py for a step's keys.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

folder = Path(sys.argv[1])
prompt = sys.stdin.buffer.read().decode()
number = 0
while True:
    try:
        (folder / f"claim-{number}").touch(exist_ok=False)
        break
    except FileExistsError:
        number += 1
call = {"prompt": prompt, "pid": os.getpid(), "cwd": str(Path.cwd()), "env": dict(os.environ)}
call["files"] = sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())
(folder / f"draft-{number}").write_text(json.dumps(call))
(folder / f"draft-{number}").rename(folder / f"call-{number:04}.json")

script = json.loads((folder / "script.json").read_text())
step = script["steps"][min(max(number - script["from"], 0), len(script["steps"]) - 1)]
marks = re.findall(r"^COUNCIL-MARK \d+/\d+ ([0-9a-f]{8})$", prompt, re.M)
concerns = re.findall(r"^COUNCIL-CONCERN (\S+)$", prompt, re.M)

answer = {"marks": marks[: step.get("marks")], "complete": True}
if prompt.startswith("COUNCIL-ROLE adjudicate"):
    ruling = {"ruling": "upheld", "reason": "Scripted.", "path": None, "quote": None} | step.get("ruling", {})
    answer["rulings"] = [{"id": id, **ruling} for id in concerns]
else:
    answer["summary"] = "Scripted."
    answer["findings"] = [each for each in step.get("findings", []) if each.pop("if", "") in prompt]
    answer["earlier"] = [
        {"id": id, "state": step["earlier"], "reason": "Scripted."} for id in concerns if "earlier" in step
    ]
answer |= step.get("answer", {})

sys.stdout.buffer.write(step.get("before", "").encode())
sys.stdout.flush()
while step.get("hold") and not (folder / "release").exists():
    time.sleep(0.02)
while "flood" in step:
    sys.stdout.write("x" * 65536)
sys.stderr.write(step.get("stderr", ""))
text = step.get("text", json.dumps(answer).replace("<cwd>", Path.cwd().as_posix()))
sys.stdout.buffer.write(text[: step.get("cut")].encode() + step.get("after", "").encode())
sys.exit(step.get("exit", 0))
