"""What a seat inherits: enough to run and reach the network, and no one else's secrets."""

import os
import subprocess
from pathlib import Path

from council.core.bundled import bundled
from council.core.seat import Seat

_BASE = frozenset(
    {
        *("HOME", "USER", "LOGNAME", "LANG", "LANGUAGE", "TZ"),
        *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
        *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
        *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"),
        *("XDG_CONFIG_DIRS", "XDG_DATA_DIRS"),
        *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE"),
        *("USERNAME", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA"),
        *("PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"),
    }
)
_LOCALE = frozenset(
    f"LC_{part}" for part in ("ALL", "COLLATE", "CTYPE", "MESSAGES", "MONETARY", "NUMERIC", "TIME")
)


def environment(seat: Seat, temp: Path) -> dict[str, str]:
    """`temp` becomes the seat's temporary folder, so that what it leaves there goes when the attempt ends."""
    env = {name: value for name, value in os.environ.items() if name.upper() in _BASE | _LOCALE}
    env |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temp))
    env |= {name: os.environ[name] for name in seat.env if name in os.environ}
    env |= {name: value.replace("{seats}", str(bundled("seats"))) for name, value in seat.set_env.items()}
    env["PATH"] = os.pathsep.join(map(str, search_path(seat))) or os.defpath
    if os.name == "nt":
        env["NoDefaultCurrentDirectoryInExePath"] = "1"
    return env


def search_path(seat: Seat) -> list[Path]:
    """The PATH entries into which the change under review cannot have put a program."""
    entries = seat.set_env.get("PATH", os.environ.get("PATH", os.defpath)).split(os.pathsep)
    folders = [folder for entry in entries if (folder := Path(entry.strip('"'))).is_absolute()]
    here = Path.cwd()
    checkout = next((folder for folder in (here, *here.parents) if os.path.lexists(folder / ".git")), None)
    if checkout is None:
        return folders
    outside = [folder for folder in folders if not _is_inside(folder, checkout)]
    return [folder for folder in folders if folder in outside or _is_ignored(folder, checkout, outside)]


def find(name: str, folders: list[Path]) -> Path | None:
    """`shutil.which`, less its look into the current folder on Windows."""
    names = [name]
    if os.name == "nt":
        suffixes = [suffix.lower() for suffix in os.environ.get("PATHEXT", ".exe;.cmd").split(";") if suffix]
        names = [name] if Path(name).suffix.lower() in suffixes else [name + suffix for suffix in suffixes]
    files = (folder / name for folder in folders for name in names)
    return next((file for file in files if os.access(file, os.X_OK) and file.is_file()), None)


def _is_inside(folder: Path, checkout: Path) -> bool:
    return folder.is_relative_to(checkout) or Path(os.path.realpath(folder)).is_relative_to(checkout)


def _is_ignored(folder: Path, checkout: Path, outside: list[Path]) -> bool:
    """Whether git sees no file in a folder of the checkout, as in a virtual environment."""
    git = find("git", outside)
    if git is None:
        return False
    listing = ["ls-files", "--cached", "--others", "--exclude-standard", "--", os.path.realpath(folder)]
    done = subprocess.run(
        [git, "--literal-pathspecs", *listing], cwd=checkout, stdin=subprocess.DEVNULL, capture_output=True
    )
    return done.returncode == 0 and not done.stdout
