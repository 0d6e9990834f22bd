"""Installed outside the checkout, with the newest dependencies that the project allows."""

import os
import subprocess
import sys

import pytest

from tests.support.sandbox import PROJECT

pytestmark = pytest.mark.real

OUTER = dict(os.environ)  # pip needs the machine's own index settings


@pytest.mark.usefixtures("change")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_council_gates_and_gives_its_tour(council, sandbox, monkeypatch, source):
    scripts = sandbox / "venv" / ("Scripts" if os.name == "nt" else "bin")

    def pip(*args):
        subprocess.run([scripts / "python", "-m", "pip", "-q", *args], env=OUTER, check=True)

    subprocess.run([sys.executable, "-m", "venv", scripts.parent], check=True)
    if source == "wheel":
        pip("wheel", "--no-deps", "-w", sandbox / "dist", PROJECT)
        pip("install", *(sandbox / "dist").glob("*.whl"))
    else:
        pip("install", f"git+{PROJECT.as_uri()}")
    monkeypatch.setenv("PATH", f"{scripts}{os.pathsep}{sandbox / 'bin'}")
    seat = council.seat("a")
    council.policy(panel=["a", "rules"])
    result = council.gate()
    assert (result.code, [each["state"] for each in result.json["seats"]]) == (0, ["reviewed"] * 2), result
    assert len(seat.calls) == 1
    assert council("demo").code == 0
