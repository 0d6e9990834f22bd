"""Text that a patch passes off as binary, as a `-diff` attribute or one NUL makes git do."""

import base64
import posixpath
import re
import zlib
from contextlib import suppress

from council.core.diff import Diff
from council.core.errors import CouncilError
from council.git.encoding import SAMPLE_BYTES, is_mostly_text, is_named_as_data, is_source, is_wide_text
from council.git.headers import BINARY_PATCH
from council.git.limit import Excluded
from council.git.names import shown

_LITERAL = re.compile(r"\nliteral \d+\n((?:.+\n){1,8000})")


def refuse_hidden_text(diff: Diff, excluded: Excluded) -> None:
    """A file whose content the patch leaves out may be text, unless it is named like an image or an archive."""
    binaries = [file for file in diff.files if file.binary]
    text, at, hidden = shown(diff.raw) if binaries else "", 0, []
    for file in binaries:
        start = b""
        if file.header[-1] == BINARY_PATCH:
            header = "\n".join(file.header)
            at = text.index(header, at) + len(header)
            start = _start_of_literal(text, at)
        if _may_be_text(file.path, start) and not (excluded(file.path) and excluded(file.old_path)):
            hidden.append(file.path)
    if hidden:
        raise CouncilError(
            f"The patch gives text as binary, or what may be text, so no seat could read it: {', '.join(hidden[:5])}",
            "Gate the commits themselves with --range, `exclude` the file, or make the patch with: git diff --text",
        )


def _may_be_text(path: str, start: bytes) -> bool:
    if not start:
        return not is_named_as_data(path)
    named_so = posixpath.basename(path) == ".gitattributes" or is_source(path, start)
    return named_so or is_mostly_text(start, path) or is_wide_text(start)


def _start_of_literal(text: str, at: int) -> bytes:
    """The new content is deflated, in rows of base 85 that each start with their length. Empty for a delta."""
    if literal := _LITERAL.match(text, at):
        with suppress(ValueError, zlib.error):
            packed = b"".join(base64.b85decode(row[1:]) for row in literal[1].split())
            return zlib.decompressobj().decompress(packed, SAMPLE_BYTES)
    return b""
