"""Errors that the user can act on. Anything else that escapes is a bug in council."""


class CouncilError(Exception):
    """A bad call, config or input. The message says what happened; `hint` names the next step."""

    exit_code = 2

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


class Unavailable(CouncilError):
    """Something that the review needs, such as the network or the record, is out of order."""

    exit_code = 3


def require_text(name: str) -> str:
    """For an argument or a folder. Those go into the record, which holds only text."""
    if any("\ud800" <= char <= "\udfff" for char in name):
        raise CouncilError(f"{name!a} is not valid UTF-8.", "Rename it, or check the terminal's encoding.")
    return name
