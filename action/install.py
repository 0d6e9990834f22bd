"""Makes an environment with the locked dependencies, in which `council` is the action's own copy."""

import os
import subprocess
import sysconfig
import tempfile
import venv
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent


def main() -> None:
    # New each time, so that no record outlives its job on a self-hosted runner, which empties RUNNER_TEMP.
    root = Path(tempfile.mkdtemp(prefix="council-", dir=os.environ["RUNNER_TEMP"]))
    home, environment = root / "home", root / "venv"
    home.mkdir()
    venv.create(environment, with_pip=True, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(environment), "platbase": str(environment)})
    python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")

    options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--no-compile"]
    lock = PROJECT / "requirements.lock"
    subprocess.run([python, "-I", "-m", "pip", "install", *options, "-r", lock], cwd=root, check=True)
    # Building a wheel would fetch a build backend that the lock does not pin.
    Path(paths["purelib"], "council.pth").write_text(f"{PROJECT}\n", encoding="utf-8")

    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as outputs:
        outputs.write(f"python={python.as_posix()}\nhome={home.as_posix()}\n")


if __name__ == "__main__":
    main()
