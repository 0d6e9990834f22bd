"""Patches and documents as people save them, brought to one form."""

import codecs
import hashlib
import re

from council.core.diff import Diff, FileDiff
from council.core.errors import CouncilError
from council.git.encoding import is_mostly_text, wide_encoding
from council.git.headers import blob_ids
from council.git.hidden import refuse_hidden_text
from council.git.limit import Excluded, check_patch_size
from council.git.names import quote, shown
from council.git.parse import SAVE_AGAIN, parse

_COLOUR = re.compile(rb"\x1b\[[0-9;:]*[mK]")
_FIRST_HEADER = re.compile(rb"^((?:\x1b\[[0-9;:]*m)*+)(?:diff -|\+\+\+ |Binary files ).*", re.MULTILINE)


def read_patch(data: bytes, excluded: Excluded) -> Diff:
    raw = _as_git_wrote_it(_without_wide_encoding(data, "The patch"))
    if not raw.strip():
        return parse(b"")
    check_patch_size(raw, excluded)
    diff = parse(raw if raw.endswith(b"\n") else raw + b"\n")
    if raw.startswith(b"+", raw.rfind(b"\n") + 1) and not _is_provably_whole(diff.files[-1]):
        raise CouncilError(
            "The patch seems cut off: its last line is an added line with no line break after it.",
            f"If the line is whole, add the line break. {SAVE_AGAIN}",
        )
    refuse_hidden_text(diff, excluded)
    return _without_blank_tail(diff)


def read_document(data: bytes, path: str) -> Diff:
    """The document as a diff that adds every line of it."""
    data = _without_wide_encoding(data, path)
    if not data.strip():
        return parse(b"")
    if data.startswith(b"%PDF-") or (b"\0" in data and not is_mostly_text(data)):
        raise CouncilError(f"{path} is not a text file.", "Export it as Markdown or plain text.")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="backslashreplace")
    rows = re.split(r"\r*\n|\r", text.rstrip("\r\n"))
    old, new = (quote(f"{side}/{path}".encode(errors="surrogateescape")) for side in "ab")
    header = f"diff --git {old} {new}\nnew file mode 100644\n--- /dev/null\n+++ {new}\n"
    return parse("\n+".join([f"{header}@@ -0,0 +1,{len(rows)} @@", *rows]).encode() + b"\n")


def _without_wide_encoding(data: bytes, what: str) -> bytes:
    if name := wide_encoding(data):
        try:
            data = data.decode(name).encode()
        except UnicodeDecodeError as error:
            raise CouncilError(
                f"{what} starts as {name.upper()} but is cut off or damaged at byte {error.start}.",
                "Save it again, as UTF-8.",
            ) from None
    return data.removeprefix(codecs.BOM_UTF8)


def _as_git_wrote_it(data: bytes) -> bytes:
    """Colours and CRs can be content, so they go only if a header, which has none of its own, shows them."""
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    header = _FIRST_HEADER.search(data)
    if not header:
        return data
    if header[1]:
        data = _COLOUR.sub(b"", data)
    line = _COLOUR.sub(b"", header[0])
    added = line[len(line.rstrip(b"\r")) :]
    return data.replace(added + b"\n", b"\n") if added else data


def _without_blank_tail(diff: Diff) -> Diff:
    """Blank lines that an editor left after the last hunk are no part of the patch."""
    body, last = diff.raw.rstrip(), diff.files[-1]
    text = last.text().encode()
    tail, own = diff.raw[len(body) :], text[len(text.rstrip()) :]
    if last.hunks and tail != own and tail.startswith(own) and shown(body).endswith(shown(text.rstrip())):
        return parse(body + own)
    return diff


def _is_provably_whole(file: FileDiff) -> bool:
    """Whether the hunks spell out the very blob that the header names."""
    ids = blob_ids(file)
    content = "".join(f"{line.text}\n" for line in file.lines() if line.sign != "-").encode()
    blob = hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False)
    return ids is not None and blob.hexdigest().startswith(ids[1])
