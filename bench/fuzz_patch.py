"""Fuzz the patch reader and the parser. Needs atheris, which is not one of the project's dependencies.

python bench/fuzz_patch.py -max_total_time=60
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["council"]):
    from council.core.errors import CouncilError
    from council.git.subjects import patch

EDIT = "--- a/x y\t\n+++ b/x y\t\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n"
GIT = f"diff --git a/x y b/x y\nindex 1234567..89abcde 100644\n{EDIT}"
SEEDS = (
    EDIT + "Binary files old/a and new/a differ\n",
    f"From 1234567 Mon\nSubject: s\n\n- m\n---\n{GIT}-- \n2.39\n",
    'diff --git "a/\\303\\251" b/b\nsimilarity index 100%\nrename from "\\303\\251"\nrename to b\n',
    "diff --git a/a b/a\nnew file mode 100644\nindex 0000000..1234567\nGIT binary patch\nliteral 1\nIcm\n\n",
    "".join(f"\x1b[1m{line}\x1b[m\r\n" for line in GIT.splitlines()),
)


def check(data: bytes) -> None:
    """Input is refused with a message, or gives named files whose pinned bytes read back the same."""
    try:
        diff = patch(data, "fuzz").diff
    except CouncilError:
        return
    for file in diff.files:
        assert file.path
        assert all(line.sign in ("+", "-", " ") for line in file.lines())
        file.text().encode()
    assert patch(diff.raw, "again").diff == diff


def main() -> int:
    """libFuzzer ends its process abruptly, so it runs in a child and this one removes the corpus."""
    with tempfile.TemporaryDirectory(prefix="council-") as corpus:
        for number, seed in enumerate(SEEDS):
            for encoding in ("utf-8", "utf-16"):
                Path(corpus, f"{number}-{encoding}").write_bytes(seed.encode(encoding))
        return subprocess.call([sys.executable, *sys.argv, corpus])


if __name__ == "__main__":
    if not Path(sys.argv[-1]).is_dir():
        sys.exit(main())
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
