"""Telling text from binary data, and one encoding from another."""

import codecs
import re
from pathlib import PurePosixPath

SAMPLE_BYTES = 2**18

_MARKS = (  # UTF-32's little-endian mark starts with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_NOISE = re.compile("[\x01-\x08\x0e-\x1a\x1c-\x1f\x7f\ufffd]+")
_ASCII_RUN = re.compile(rb"[\t\n\r -~]{12,}")
_SOURCE_SUFFIXES = (
    ".bash .bat .c .cc .cjs .cmd .cpp .cs .css .go .h .hpp .htm .html .java .js .json .jsx .kt .lua .mjs"
    " .php .pl .ps1 .py .rb .rs .sh .sql .swift .toml .ts .tsx .yaml .yml .zsh"
)
_DATA_SUFFIXES = (
    ".7z .a .avif .bin .bmp .class .dat .db .dll .dylib .exe .gif .gz .ico .jar .jpeg .jpg .mo .mp3 .mp4 .o"
    " .otf .pdf .png .pyc .so .sqlite .tiff .ttf .wasm .wav .webm .webp .woff .woff2 .xz .zip .zst"
)


def wide_encoding(data: bytes) -> str | None:
    """UTF-16 or UTF-32, by its byte order mark or by where the zero bytes of its first characters fall."""
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    for _, name in _MARKS:
        start = data[:256].decode(name, errors="replace")
        if b"\0" in data[:16] and 2 * sum("\t" <= char <= "~" for char in start) > len(start):
            return name
    return None


def is_mostly_text(data: bytes, path: str = "") -> bool:
    """NULs do not count and a run of other noise counts for little, so padding hides no text.

    A file that is named like an image or an archive gets no such benefit of the doubt.
    """
    longest = len(data) if is_named_as_data(path) else 8
    sample = data.replace(b"\0", b"")[:SAMPLE_BYTES].decode(errors="replace")
    runs = [len(run) for run in _NOISE.findall(sample)]
    text, noise = len(sample) - sum(runs), sum(min(run, longest) for run in runs)
    return text >= 4 * noise + 16 if noise else text > 0


def is_named_as_data(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in _DATA_SUFFIXES.split()


def is_wide_text(data: bytes) -> bool:
    name = wide_encoding(data)
    return name is not None and is_mostly_text(data.decode(name, errors="replace").encode())


def is_source(path: str, data: bytes) -> bool:
    """Whether something would run or load this file as text, however much noise it holds."""
    return data.startswith(b"#!") or PurePosixPath(path).suffix.lower() in _SOURCE_SUFFIXES.split()


def readable(data: bytes) -> bytes:
    """UTF-16 or UTF-32 as UTF-8, and anything else as it is."""
    name = wide_encoding(data)
    # Plain ASCII decodes as UTF-16 too, into ideographs. A script must not hide that way.
    if not name or any(len(run.split()) > 1 for run in _ASCII_RUN.findall(data)):
        return data
    try:
        return data.decode(name).removeprefix("\ufeff").encode()
    except UnicodeDecodeError:
        return data
