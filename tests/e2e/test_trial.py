import subprocess
import sys

from tests.support.sandbox import PROJECT


def test_a_models_kept_replies_still_give_the_expected_verdicts():
    done = subprocess.run(
        [sys.executable, PROJECT / "bench/prompts.py"], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout.splitlines()[-1:]) == (0, ["21 of 21 as expected"]), (
        done.stdout + done.stderr
    )
