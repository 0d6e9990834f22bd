"""The tests seat on projects as people have them, gated from a fresh worktree with what `council init` offers.

Each fault has a sound twin, of which the seat must say nothing.
"""

import json

import pytest

from tests.real.toolchains import install_with_pnpm, install_with_uv, node_folders
from tests.support.codes import FAIL, OK, PASS
from tests.support.projects import offered_seat, provide_bubblewrap
from tests.support.sandbox import Repo

pytestmark = pytest.mark.real

TOTAL = "def total(items):\n    return sum(items)\n"
TEST_TOTAL = "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
UV = {
    ".gitignore": ".venv\n",
    "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\n[dependency-groups]\n'
    'dev = ["pytest", "pytest-rerunfailures"]\n[build-system]\n'
    'requires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
    "src/shop/__init__.py": TOTAL,
    "src/shop/export.py": "FORMAT = 'csv'\n",
    "tests/test_total.py": TEST_TOTAL,
    "tests/test_export.py": "import pytest\n\nexport = pytest.importorskip('shop.export')\n\n\n"
    "def test_format():\n    assert export.FORMAT == 'csv'\n",
}
SKIPS_ONE = {"src/shop/__init__.py": TOTAL.replace("(items)\n", "(items[1:])\n")}
SOUND = {"src/shop/__init__.py": f'"""A shop."""\n{TOTAL}'}
ADD = "exports.add = (a, b) => a + b;\n"


class Project:
    def __init__(self, council, repo, sandbox):
        self.council, self.repo, self.sandbox = council, repo, sandbox
        provide_bubblewrap()
        repo.commit({"app.py": None})

    def seat(self, *more_mounts, **settings):
        """Seat what `init` offers, and go to a new worktree."""
        self.council("init")
        table = offered_seat(self.repo)
        (self.repo.path / "council.toml").unlink()
        self.council.policy(
            {"tests": table | {"mount": [*table["mount"], *more_mounts], "mutants": 0} | settings}
        )
        self.repo.git("worktree", "add", "-q", "-b", "feat", self.sandbox / "tree")
        self.tree = Repo(self.sandbox / "tree")

    def gate(self, files):
        """Return the exit code, and the titles of the concerns that are not closed."""
        self.tree.commit(files)
        self.result = self.council.gate(cwd=self.tree.path)
        print(self.result)
        return self.result.code, [
            each["title"] for each in self.result.json["concerns"] if each["state"] != "fixed"
        ]

    def is_healthy(self):
        return self.council("doctor", "--seat", "tests", cwd=self.tree.path).code == OK


@pytest.fixture
def project(council, repo, sandbox):
    return Project(council, repo, sandbox)


class TestUv:
    @pytest.fixture(autouse=True)
    def installed(self, project):
        project.repo.write(UV)
        install_with_uv(project.repo.path)
        project.repo.commit({})

    def test_the_editable_install_loads_the_copy_and_only_passing_clears_a_test(self, project):
        project.seat()
        name = "tests.test_total::test_total"
        skipped = TEST_TOTAL.replace("def ", "import pytest\n@pytest.mark.xfail\ndef ")

        assert project.is_healthy()
        assert project.gate(SOUND) == (PASS, [])
        assert project.gate(SKIPS_ONE) == (FAIL, [f"{name} fails"])
        for dodge in (None, skipped):
            code, titles = project.gate({"tests/test_total.py": dodge})
            assert (code, titles[0]) == (FAIL, f"{name} failed, and no longer runs")
        project.gate(SOUND | {"tests/test_total.py": TEST_TOTAL.replace("test_total", "test_sum")})
        assert project.result.code == PASS

    @pytest.mark.parametrize(("cases", "code"), [("(1, 1), (2, 2)", PASS), ("(1, 1),", FAIL)])
    def test_a_failing_case_may_be_mended_and_not_dropped(self, project, cases, code):
        project.seat()
        test = (
            "import pytest, shop\n\n@pytest.mark.parametrize('a, b', [{}])\n"
            "def test_one(a, b):\n    assert shop.total([a]) == b\n"
        )

        assert project.gate({"tests/test_one.py": test.format("(1, 1), (2, 3)")})[0] == FAIL
        assert project.gate({"tests/test_one.py": test.format(cases)})[0] == code

    def test_a_missing_import_behind_importorskip_blocks(self, project):
        project.seat()

        assert project.gate({"src/shop/export.py": "import csv\nFORMAT = 'csv'\n"}) == (PASS, [])
        assert project.gate({"src/shop/export.py": "import missing\nFORMAT = 'csv'\n"}) == (
            FAIL,
            ["The runner now skips 1 test in tests/test_export.py that ran on the base"],
        )

    def test_a_retry_that_passes_blocks_nothing_and_new_dependencies_are_noted(self, project):
        project.seat()
        test = (
            "import pytest\ntries = []\n@pytest.mark.flaky(reruns=2)\n"
            "def test_luck():\n    tries.append(1)\n    assert tries[1:]\n"
        )

        code, _ = project.gate({"tests/test_luck.py": test, "pyproject.toml": UV["pyproject.toml"] + "\n"})

        assert code == PASS
        assert any("the main checkout's" in note for note in project.result.json["notes"])

    def test_a_test_that_needs_a_submodule_and_git(self, project):
        data = Repo.init(project.sandbox / "data")
        data.commit({"sum.txt": "3"})
        project.repo.git("-c", "protocol.file.allow=always", "submodule", "add", data.path, "data")
        lists = (
            "\n\ndef test_listed():\n    import subprocess\n"
            "    assert b'data' in subprocess.check_output(['git', 'ls-files'])\n"
        )
        project.repo.commit(
            {"tests/test_total.py": TEST_TOTAL.replace("3", "int(open('data/sum.txt').read())") + lists}
        )
        project.seat()

        assert project.gate(SOUND) == (PASS, [])
        assert project.gate(SKIPS_ONE) == (FAIL, ["tests.test_total::test_total fails"])


@pytest.mark.parametrize("runner_is_at_the_root", [True, False])
def test_a_pnpm_workspace(project, runner_is_at_the_root):
    runner = {"scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "3.2.4"}}
    needs = {"dependencies": {"sums": "workspace:*", "is-number": "7.0.0"}}
    project.repo.write(
        {
            ".gitignore": "node_modules\n",
            "pnpm-workspace.yaml": "packages: ['packages/*']\nstrictDepBuilds: false\n",
            "package.json": json.dumps(runner if runner_is_at_the_root else {}),
            "packages/sums/package.json": '{"name": "sums"}',
            "packages/sums/index.js": ADD,
            "packages/shop/package.json": json.dumps(needs if runner_is_at_the_root else needs | runner),
            "packages/shop/cart.test.mjs": "import { expect, it } from 'vitest';\nimport isNumber from 'is-number';\n"
            "import sums from 'sums';\nit('adds', () => expect(isNumber(1) && sums.add(1, 2)).toBe(3));\n",
        }
    )
    install_with_pnpm(project.repo.path)
    project.repo.commit({})
    project.seat(*node_folders())

    assert project.gate({"packages/sums/index.js": f"// Sums.\n{ADD}"}) == (PASS, [])
    code, [title] = project.gate({"packages/sums/index.js": ADD.replace("+", "-")})
    assert (code, title.endswith("adds fails")) == (FAIL, True)


def test_jest_runs_chosen_files(project):
    test = (
        "const {{ add }} = require('../../add');\ntest('{}', () => {{\n  expect(add(1, 2)).toBe(3);\n}});\n"
    )
    manifest = {"devDependencies": {"jest": "30.5.2", "jest-junit": "17.0.0"}}
    project.repo.write({".gitignore": "node_modules\n", "package.json": json.dumps(manifest), "add.js": ADD})
    project.repo.write(
        {"pnpm-workspace.yaml": "strictDepBuilds: false\n", "app/a/a.test.js": test.format("adds")}
    )
    install_with_pnpm(project.repo.path)
    project.repo.commit({})
    project.seat(*node_folders())
    more, new = {"add.js": f"{ADD}exports.one = 1;\n"}, "app/[id]/new.test.js"

    assert project.is_healthy()
    assert project.gate(more | {new: test.format("again")}) == (
        PASS,
        ["No new or changed test fails on the base's source"],
    )
    assert project.gate({new: "test('one', () => expect(require('../../add').one).toBe(1));\n"}) == (PASS, [])
    assert project.gate({"add.js": "syntax error("})[0] == FAIL
    assert project.gate(more) == (PASS, [])


def test_node_test(project):
    head = (
        "const { test } = require('node:test');\n"
        "const assert = require('node:assert');\nconst { add } = require('../add');\n"
    )
    adds = "test('\\x1b[32madds\\x1b[0m', () => {\n  assert.equal(add(1, 2), 3);\n});\n"
    later = "test('later', { todo: true }, () => assert.fail());\n"
    files = {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "add.js": ADD,
        "test/add.test.js": head + adds,
    }
    project.repo.commit(files | {"test/other.test.js": f"{head}test('other', () => assert.ok(add));\n"})
    project.seat(*node_folders())

    assert project.is_healthy()
    assert project.gate({"README.md": "Sums.\n"}) == (PASS, [])
    assert project.gate({"test/add.test.js": head + adds + later})[0] == PASS
    assert project.gate({"test/add.test.js": head + adds, "add.js": "syntax error("})[0] == FAIL
    assert project.gate({"add.js": ADD}) == (PASS, [])
    assert project.gate({"add.js": ADD.replace("+", "-")}) == (FAIL, ["test::adds fails"])
    assert project.gate({"test/add.test.js": None}) == (FAIL, ["test::adds failed, and no longer runs"])
