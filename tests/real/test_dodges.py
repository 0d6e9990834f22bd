"""What real runners report when a failing test is dodged, and when it is mended in an untidy way."""

import shutil
import tomllib

import pytest

from tests.real.toolchains import node_folders, node_modules, pytest_environment
from tests.support.codes import FAIL, PASS
from tests.support.council import CHANGE, DISMISSAL
from tests.support.projects import APP, TEST_APP, provide_bubblewrap
from tests.support.sandbox import PROJECT, Repo

pytestmark = pytest.mark.real

SOUND = APP + "\nLIMIT = 1\n"
TESTS = "tests/test_app.py"
OTHER = {"tests/test_other.py": "def test_other():\n    assert 1 + 1 == 2\n"}
ADD = "exports.add = (a, b) => a + b;\n"
BAD_ADD, SOUND_ADD = {"add.js": ADD.replace("+", "-")}, {"add.js": f"// Sums.\n{ADD}"}
HEAD = {
    "Jest": "const assert = require('node:assert');\nconst { add } = require('../add');\n",
    "node:test": "const { test, describe, before: beforeAll, after: afterAll } = require('node:test');\n"
    "const assert = require('node:assert');\nconst { add } = require('../add');\n",
    "Vitest": "import { test, describe, beforeAll, afterAll } from 'vitest';\n"
    "import assert from 'node:assert';\nimport { add } from '../add';\n",
}
OFFERS = {
    each["name"]: each["settings"]
    for each in tomllib.loads((PROJECT / "seats/tests/runners.toml").read_text())["runners"]
}


class Work:
    def __init__(self, council, repo):
        self.council, self.repo = council, repo
        provide_bubblewrap()

    def start(self, files, runner="pytest", more=None, **policy):
        """Commit the base, seat what init offers for the runner, and start a branch."""
        base = {".gitignore": ".venv\nnode_modules\n"}
        if runner == "pytest":
            (self.repo.path / ".venv").symlink_to(pytest_environment())
            base |= OTHER
        else:
            (self.repo.path / "node_modules").symlink_to(node_modules())
            base |= {"package.json": "{}", "add.js": ADD}
        self.repo.commit(base | files)
        seat = tomllib.loads(OFFERS[runner]) | {"kind": "tests", "mutants": 0} | (more or {})
        seat["mount"] += [] if runner == "pytest" else node_folders()
        self.council.policy({"tests": seat}, **policy)
        self.repo.branch("feat")

    def gate(self, files):
        self.repo.commit(files)
        self.result = result = self.council.gate()
        print(result)
        return result.code


@pytest.fixture
def work(council, repo):
    return Work(council, repo)


# Dodges


def test_a_namesake_in_another_file_does_not_clear_a_deleted_test(work):
    runner = "Jest"
    test = (
        HEAD[runner].replace("{", "{{").replace("}", "}}")
        + "test('works', () => {{\n  assert.equal({});\n}});\n"
    )
    slow_last = "test('waits', () => new Promise((done) => setTimeout(done, 1500)));\n"
    work.start(
        {
            "test/a.test.js": test.format("add(1, 2), 3") + "// the larger file runs first\n" * 9,
            "test/b.test.js": test.format("typeof add, 'function'") + slow_last,
        },
        runner,
    )
    assert work.gate(BAD_ADD) == FAIL
    assert work.gate({"test/a.test.js": None}) == FAIL


@pytest.mark.parametrize(
    "dodge",
    [
        "# def test_mean():\n#     assert mean([1]) == 1\n",
        "import pytest\n@pytest.mark.skip\ndef test_mean():\n    assert mean([1]) == 1\n",
    ],
    ids=["commented out", "skipped"],
)
def test_a_file_that_could_not_load_is_not_cleared_by_disabling_the_test(work, dodge):
    mean = "def test_mean():\n    assert mean([1]) == 1\n"
    work.start(
        {"app.py": APP + "def mean(x):\n    return 1\n", TESTS: f"from app import mean\n{TEST_APP}{mean}"}
    )
    assert work.gate({"app.py": APP}) == FAIL
    assert work.gate({TESTS: TEST_APP + dodge}) == FAIL


def test_a_folder_whose_conftest_fails_is_not_cleared_by_deleting_it(work):
    work.start({"tests/api/conftest.py": "from app import total\n", "tests/api/test_api.py": TEST_APP})
    assert work.gate({"app.py": APP.replace("total", "totals")}) == FAIL
    assert work.gate({"tests/api/conftest.py": None, "tests/api/test_api.py": None}) == FAIL


def test_another_assertion_that_fails_is_a_new_way(work):
    app = "def valid(x):\n    return x > 0\n\ndef online():\n    return False\n"
    test = "from app import *\n\ndef test_it():\n    assert valid(1)\n    assert online()\n"
    work.start({"app.py": app, TESTS: test})
    assert work.gate({"app.py": app.replace(">", "<")}) == FAIL


def test_tests_that_the_change_made_skip_are_not_cleared_by_deleting_them(work):
    test = (
        "import pytest\napp = pytest.importorskip('app')\n\ndef test_it():\n    assert app.total([1]) == 1\n"
    )
    work.start({TESTS: test})
    assert work.gate({"app.py": "import missing\n" + APP}) == FAIL
    assert work.gate({TESTS: None}) == FAIL


def test_a_dismissed_removal_does_not_cover_the_test_when_it_fails_again(work, council):
    council.seat("judge", {"ruling": DISMISSAL})
    work.start({TESTS: TEST_APP}, adjudicator="judge")
    assert work.gate({"app.py": CHANGE}) == FAIL
    assert work.gate({"pytest.ini": f"[pytest]\naddopts = --ignore={TESTS}\n"}) == PASS
    assert work.gate({"pytest.ini": None, "app.py": APP.replace("sum(items)", "0")}) == FAIL


# Sound work


def test_mending_an_import_that_broke_twelve_files_passes(work):
    work.start({f"tests/test_{n}.py": TEST_APP for n in range(12)})
    assert work.gate({"app.py": "import missing\n" + APP}) == FAIL
    assert work.gate({"app.py": SOUND}) == PASS


def test_twelve_failures_that_move_and_pass_are_cleared(work):
    tests = "from app import total\n" + "".join(
        f"def test_{n}():\n    assert total([{n}]) == {n}\n" for n in range(1, 13)
    )
    work.start({TESTS: tests})
    assert work.gate({"app.py": CHANGE}) == FAIL
    assert work.gate({"app.py": SOUND, TESTS: None, "tests/test_sums.py": tests}) == PASS


def test_a_test_that_failed_with_its_teardown_is_cleared_by_passing(work):
    fixture = (
        "import pytest\n@pytest.fixture(autouse=True)\ndef check():\n    yield\n    assert total([1]) == 1\n"
    )
    work.start({TESTS: TEST_APP + fixture})
    assert work.gate({"app.py": CHANGE}) == FAIL
    assert work.gate({"app.py": SOUND}) == PASS


def test_a_test_that_failed_all_its_retries_is_cleared_by_passing(work):
    work.start({TESTS: TEST_APP, "pytest.ini": "[pytest]\naddopts = --reruns 2\n"})
    assert work.gate({"app.py": CHANGE}) == FAIL
    assert work.gate({"app.py": SOUND}) == PASS


@pytest.mark.parametrize(
    ("runner", "hook"),
    [("Vitest", "beforeAll"), ("Vitest", "afterAll"), ("Jest", "afterAll")],
)
def test_a_mended_hook_passes(work, runner, hook):
    test = (
        f"describe('cart', () => {{\n  {hook}(() => {{\n    assert.equal(add(1, 2), 3);\n  }});\n"
        "  test('is there', () => {\n    assert.ok(add);\n  });\n});\n"
    )
    other = "test('other', () => {\n  assert.ok(1);\n});\n"
    work.start({"test/a.test.js": HEAD[runner] + test + other}, runner)
    assert work.gate(BAD_ADD) == FAIL
    assert work.gate(SOUND_ADD) == PASS


def test_a_renamed_test_with_a_namesake_in_another_class_is_cleared(work):
    tests = (
        "from app import total\n\nclass TestSome:\n    def {}(self):\n        assert total([1, 2]) == 3\n\n"
        "class TestNone:\n    def test_total(self):\n        assert total([]) == 0\n"
    )
    work.start({TESTS: tests.format("test_total")})
    assert work.gate({"app.py": CHANGE}) == FAIL
    assert work.gate({"app.py": SOUND, TESTS: tests.format("test_sum")}) == PASS


def test_a_move_that_is_undone_clears_the_test(work):
    work.start({TESTS: TEST_APP})
    assert work.gate({"app.py": CHANGE, TESTS: None, "tests/test_sums.py": TEST_APP}) == FAIL
    assert work.gate({"app.py": SOUND, TESTS: TEST_APP, "tests/test_sums.py": None}) == PASS


def test_moving_a_test_that_already_fails_blocks_nothing(work):
    old = "def test_online():\n    raise OSError('no network here')\n"
    work.start({"tests/test_net.py": old})
    assert work.gate({"tests/test_net.py": None, "tests/test_network.py": old}) == PASS


def test_a_new_namesake_of_an_old_failure_blocks_nothing(work):
    head = HEAD["node:test"]
    work.start(
        {"test/b.test.js": head + "test('works', () => assert.fail('no network'));\ntest('ok', () => {});\n"},
        "node:test",
    )
    assert work.gate({"test/a.test.js": head + "test('works', () => assert.ok(add));\n"}) == PASS


# The copy


def test_an_old_failure_does_not_hide_a_package_whose_tests_no_longer_start(work):
    script = '{{"name": "{}", "scripts": {{"test": "vitest run"}}}}'
    head = "import { test } from 'vitest';\n"
    work.start(
        {
            "pnpm-workspace.yaml": "packages: ['packages/*']\n",
            "packages/a/package.json": script.format("a"),
            "packages/a/a.test.mjs": head
            + "test('old', () => { throw Error('no network'); });\ntest('ok', () => {});\n",
            "packages/b/package.json": script.format("b"),
            "packages/b/settings.mjs": "export const test = {};\n",
            "packages/b/vitest.config.mjs": "import { test } from './settings.mjs';\nexport default { test };\n",
            "packages/b/b.test.mjs": head + "test('b', () => {});\n",
        },
        "pnpm",
    )
    assert work.gate({"README.md": "Hello.\n"}) == PASS
    assert work.result.json["evidence"][0]["passed"] == 2
    assert work.gate({"packages/b/settings.mjs": "syntax error("}) == FAIL


def test_a_pattern_reaches_into_a_submodule(work, sandbox):
    lib = Repo.init(sandbox / "lib")
    lib.commit({".gitignore": "deps\n", "README": "A package.\n"})
    work.repo.git("-c", "protocol.file.allow=always", "submodule", "add", lib.path, "lib")
    work.repo.write({"lib/deps/sum": "3", "deps/other": ""})
    test = "import app\n\ndef test_it():\n    assert int(open('lib/deps/sum').read()) == app.total([1, 2])\n"
    work.start({TESTS: test, ".gitignore": ".venv\ndeps\n"}, more={"mount": [".venv", "**/deps"]})
    assert work.gate({"app.py": CHANGE}) == FAIL


def test_an_environment_outside_the_checkout_loads_the_copy_in_a_worktree(work, council, sandbox):
    environment = sandbox / "envs" / "shop"
    shutil.copytree(pytest_environment(), environment, symlinks=True)
    [packages] = environment.glob("lib/python*/site-packages")
    (packages / "shop.pth").write_text(f"{work.repo.path}/src\n")
    command = [f"{environment}/bin/python", "-m", "pytest", "--junitxml={junit}", "{tests}"]
    work.start(
        {"src/shop.py": APP, TESTS: TEST_APP.replace("app", "shop")},
        more={"command": command, "mount": [str(environment)]},
    )
    assert work.gate({"README.md": "Hello.\n"}) == PASS
    work.repo = work.repo.add_worktree("other", sandbox / "tree")
    council.cwd = work.repo.path
    assert work.gate({"src/shop.py": SOUND}) == PASS


def test_an_old_failure_is_one_concern_over_two_rounds(work):
    work.start({TESTS: "def test_online():\n    raise OSError('no network here')\n"})
    work.gate({"README.md": "Hello.\n"})
    work.gate({"app.py": SOUND})
    assert len([each for each in work.result.json["concerns"] if each["state"] != "fixed"]) == 1


def test_a_file_that_a_document_broke_is_cleared_after_two_rounds(work):
    work.start({"README.md": "3", TESTS: "N = int(open('README.md').read())\n" + TEST_APP})
    assert work.gate({"README.md": "three"}) == FAIL
    assert work.gate({"app.py": SOUND}) == FAIL
    assert work.gate({"README.md": "3"}) == PASS
