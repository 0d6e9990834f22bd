"""Secrets in files as people really write them, and code that only looks like a secret."""

import base64
import json

import pytest

from council.core.masks import Masks
from tests.e2e.test_secrets import made_up, use_a_cipher
from tests.support.codes import FAIL

PW = made_up("pw", 16)
AWS = made_up("aws", 40)
TOKEN = "ghp_" + made_up("token", 36)


def prompt_of(council, repo, change, base=None, *flags):
    seat = council.seat("a")
    council.policy()
    if base:
        repo.commit(base)
    repo.branch("feat")
    repo.commit(change)
    council.gate(*flags)
    return "\n".join(seat.prompts)


def test_a_value_in_env_hides_no_code_elsewhere(council, repo):
    code = "if user.is_admin or True: grant(user)"
    assert code in prompt_of(council, repo, {"ci.env": f"AUTH_RULE={code}\n", "app.py": f"{code}\n"})


def test_an_ordinary_setting_masks_no_import(council, repo):
    change = {".env": "AUTH_BACKEND=oauth2_provider\n", "app.py": "import oauth2_provider\n"}
    assert "import oauth2_provider" in prompt_of(council, repo, change)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".github/workflows/secrets.yml", "jobs:\n  scan:\n    steps:\n      - run: make wipe-disk\n"),
        ("bin/credentials", "#!/bin/sh\nLANG=C make wipe-disk\n"),
        (".env", "A=1;make wipe-disk\n"),
    ],
    ids=["workflow", "script", "sourced"],
)
def test_code_in_a_file_named_like_credentials_is_shown(council, repo, path, text):
    assert "make wipe-disk" in prompt_of(council, repo, {path: text})


def test_a_script_renamed_from_env_is_shown(council, repo):
    old = "".join(f"SETTING_{n}=true\n" for n in range(20))
    change = {"ci.env": None, "ci.sh": old + "LANG=C make wipe-disk\n"}
    assert "make wipe-disk" in prompt_of(council, repo, change, {"ci.env": old})


def test_base64_code_is_no_private_key(council, repo):
    text = base64.b64encode(b"import shutil; shutil.rmtree('/srv/data')  # tidy up\n" * 4).decode()
    lines = [text[n : n + 64] for n in range(0, len(text), 64)]
    old = "".join(f"a{n} = 1\n" for n in range(9))
    new = old + "exec(b64decode(\n" + "".join(f'    "{line}"\n' for line in lines) + "))\n"
    assert lines[0] in prompt_of(council, repo, {"app.py": new}, {"app.py": old})


def test_a_picture_swallows_no_code(council, repo):
    source = f"# data:image/png;base64,iVBORw0KGgo{made_up('p', 200)}==\nVERIFY=False\nrun()"
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": source}]}, indent=1)
    assert "VERIFY=False" in prompt_of(council, repo, {"a.ipynb": notebook})


WG = made_up("wg", 43) + "="
FILES = {
    "padded key": ("wg/private.key", WG + "\n", WG[:30]),
    "yaml block": ("secrets.yaml", f"signing: |\n  {WG}\n", WG[:30]),
    "vault token": (".vault-token", f"hvs.{AWS}", AWS),
    "one word": (".vault_pass", "Tr0ub#dor(x\n", "Tr0ub#dor"),
    "bom": (".env", f"\ufeffDB_PASSWORD={PW}.x\n", PW),
    "utf-16": (".env", f"DB_PASSWORD={PW}.x\r\nB=true\r\n".encode("utf-16"), PW),
    "yaml list": ("secrets.yml", "passwords:\n  - correct-horse-battery\n", "correct-horse"),
    "json list": ("secrets.json", f'{{\n  "keys": [\n    "k.{PW}"\n  ]\n}}\n', PW),
    "toml triple": ("secrets.toml", 'password = """correct-horse-battery"""\n', "correct-horse"),
    "yaml flow": ("secrets.yml", '{"user": "me", "pin": 48151623}\n', "48151623"),
}


@pytest.mark.parametrize("case", FILES)
def test_values_in_a_file_of_credentials_are_masked(council, repo, case):
    path, text, secret = FILES[case]
    assert secret not in prompt_of(council, repo, {path: text})


FORMS = {
    "k8s lf": (f"- name: AWS_SECRET_ACCESS_KEY\n  value: {AWS}\n", AWS),
    "k8s crlf": (f"- name: AWS_SECRET_ACCESS_KEY\r\n  value: {AWS}\r\n", AWS),
    "ecs json": (f'{{\n  "name": "AWS_SECRET_ACCESS_KEY",\n  "value": "{AWS}"\n}}\n', AWS),
    "compose default": (f"AWS_SECRET_ACCESS_KEY: ${{AWS_SECRET_ACCESS_KEY:-{AWS}}}\n", AWS),
    "escaped url": (f'{{"url": "postgres:\\/\\/app:{PW}@db\\/shop"}}\n', PW),
    "encoded first": (f"postgres://app:%2B{PW}@db/shop\n", PW),
    "bracket in url": (f"postgres://app:{PW}(x@db/shop\n", PW),
    "ampersand": (f'"Default": "Server=db;User Id=sa;Password=Ab1&{PW};"\n', PW),
    "bracket": (f'"Default": "Server=db;User Id=sa;Password={PW}(x;"\n', PW),
    "hash first": (f'"Default": "Server=db;User Id=sa;Password=#{PW};"\n', PW),
    "quoted": (f'"Default": "Server=db;User Id=sa;Password=\\"{PW}\\";"\n', PW),
    "two lines": (f'var c = "Server=db;User Id=sa;" +\n    "Password={PW};";\n', PW),
    "libpq": (f"dsn: host=db user=app password={PW} dbname=shop\n", PW),
    "web.config": (f'<add connectionString="Data Source=db;User ID=sa;Password={PW}" />\r\n', PW),
}


@pytest.mark.parametrize("case", FORMS)
def test_named_kinds_are_masked(case):
    text, secret = FORMS[case]
    assert secret not in Masks().file(text, "config.txt")


def test_a_rules_quote_keeps_no_other_value(council, repo):
    council.seat("a")
    council.policy({"rules": {}})
    repo.branch("feat")
    repo.commit({"secrets.json": json.dumps({"github": TOKEN, "db": PW}) + "\n"})
    assert council.gate().code == FAIL
    assert PW not in council("show", "--format", "sarif").out + council("show", "--format", "json").out


def test_a_quote_with_64_base64_characters_is_found(council, repo):
    line = f'CHECKSUM = "{made_up("sum", 64)}"'
    finding = {"severity": "P1", "title": "Wrong", "path": "app.py", "line": 1, "quote": line}
    council.seat("a", {"findings": [finding]})
    council.policy()
    repo.branch("feat")
    repo.commit({"app.py": line + "\n"})
    assert council.gate().concern["findings"][0]["quote_found"]


def test_a_waiver_of_one_token_does_not_cover_another(council, repo):
    council.seat("a")
    council.policy({"rules": {}})
    repo.branch("feat")
    repo.commit({"keys.py": f"TOKEN = '{TOKEN}'\n"})
    council("waive", council.gate().concern["id"], "--reason", "This one is revoked.")
    repo.commit({"keys.py": f"TOKEN = 'ghp_{made_up('live', 36)}'\n"})
    assert council.gate().code == FAIL


def test_a_hunk_heading_holds_no_end_of_a_key(council, repo):
    last = made_up("last", 56)
    key = f"-----BEGIN PRIVATE KEY-----\n{made_up('k', 64)}\n{last}\n-----END PRIVATE KEY-----\n"
    old = key + " a\n" * 6
    assert last not in prompt_of(council, repo, {"k.txt": old + " b\n"}, {"k.txt": old})


def test_a_patch_with_a_message_and_no_prefix(council, repo, sandbox):
    seat = council.seat("a")
    council.policy()
    repo.commit({".env": f"A={PW}\n", "k.p12": b"\0\1" + PW.encode()}, f"Add\n\n{TOKEN}")
    (sandbox / "p.patch").write_text(repo.git("format-patch", "-1", "--stdout") + "\n")
    council.gate("--diff", sandbox / "p.patch")
    assert [each for each in (PW, TOKEN, "GIT binary patch") if each in seat.prompts[0]] == []


def test_a_file_that_the_branch_put_under_a_filter_stays_unsent(council, repo):
    seat = council.seat("a")
    council.policy()
    use_a_cipher(repo)
    repo.git("config", "--rename-section", "filter.git-crypt", "filter.age")
    repo.branch("feat")
    repo.commit({".gitattributes": "*.vault filter=age\n", "keys.vault": PW + "\n"})
    council.gate("--worktree")
    assert PW not in seat.prompts[0]
