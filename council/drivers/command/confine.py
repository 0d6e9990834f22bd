"""What the presets of codex and grok need to keep those CLIs in the tree. The others have a flag for it."""

import json
import shlex
import sys
from pathlib import Path

_GUARD = Path(__file__).with_name("grok_guard.py")


def codex_files(program: Path) -> str:
    """Return where codex is installed, as a TOML string. Its sandbox starts each command through codex itself."""
    real = program.resolve()
    # npm's launcher starts a binary from another package, and a standalone release has its own ripgrep.
    for folder in reversed(real.parents):
        if folder.name == "node_modules" or (folder / "codex-package.json").is_file():
            return json.dumps(str(folder), ensure_ascii=False)
    return json.dumps(str(real), ensure_ascii=False)


def grok_agent(tree: Path) -> str:
    """Return the definition of an agent that is grok's usual one with the guard as its hook, and start the log."""
    guard_log(tree).touch()
    command = shlex.join([sys.executable, "-IS", str(_GUARD), str(tree), str(guard_log(tree))])
    hook = {"type": "command", "command": command, "timeout": 600}
    agent = {
        "name": "council",
        "description": "Reviews a change.",
        "hooks": {"PreToolUse": [{"hooks": [hook]}]},
    }
    return f"---\n{json.dumps(agent, ensure_ascii=False)}\n---\n"


def guard_log(tree: Path) -> Path:
    """Return the file that lists the calls which grok's guard has passed. It exists only if there is a guard."""
    return tree.parent / "guard.log"
