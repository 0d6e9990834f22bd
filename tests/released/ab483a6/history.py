"""The commits and concerns that the fixtures hold. The dates are fixed, so the SHAs never change."""

import re
from pathlib import Path

from tests.released import history
from tests.released.history import commit
from tests.support.sandbox import Repo

FIXTURES = Path(__file__).parent

OPEN = "C-e738"  # in app.py
WAIVED = "C-d45b"  # in auth.py
TAKEN_BACK = "C-3319"  # in orders.py
FIXED = "C-71d2"  # in tax.py
# Only the record holds these.
WAIVED_DISPUTE = "C-da10"  # in cache.py
WAIVED_ADVISORY = "C-9c3a"  # in export.py
PUSHED = "C-d39b"  # in refund.py, on `hotfix`

ROUND_ONE = history.ROUND_ONE | {
    "cache.py": "def lookup(cache, key):\n    return cache.pop(key)\n",
    "export.py": "def export(path, rows):\n    open(path, 'w').writelines(rows)\n",
    "orders.py": "def cancel(db, order):\n    db.execute('delete from orders')\n",
}
ROUND_TWO = history.ROUND_TWO
ROUND_THREE = history.ROUND_THREE
HOTFIX_ONE = {"refund.py": "def refund(paid, fee):\n    return paid + fee\n"}
HOTFIX_TWO = {"refund.py": "def refund(paid, fee):\n    return paid - fee\n"}


def first_round(folder):
    """Make a repository whose branch `hotfix` has one defect, and whose branch `feat` has six."""
    repo = Repo.init(folder)
    commit(repo, history.START)
    repo.branch("hotfix")
    commit(repo, HOTFIX_ONE)
    repo.git("switch", "-q", "main")
    repo.branch("feat")
    commit(repo, ROUND_ONE)
    return repo


def asked_about(seat):
    """Return the ids of the concerns that the seat's one prompt puts to it."""
    [prompt] = seat.prompts
    return set(re.findall(r"^COUNCIL-CONCERN (\S+)$", prompt, re.M))


def waivers(result):
    """Return who waived each concern of a JSON verdict and why, by id."""
    return {
        concern["id"]: (concern["waiver"]["by"], concern["waiver"]["reason"])
        for concern in result.json["concerns"]
        if concern["waiver"]
    }
