"""Storing verdicts and standings without repeating what they have in common.

Each lists every concern of its lane, and most of a concern stays the same from round to round. So their JSON is
cut into pieces, and each distinct piece is stored once. The views `verdicts` and `standings` join the pieces
again, byte for byte. Where the cuts fall decides only how much is saved.
"""

import hashlib
import json
import re

import msgspec

from council.store.database import Database

# These keys of a concern start the stretches that change at different times.
_KEYS = (
    "findings",
    "basis",
    "code",
    "change",
    "opened_diff_sha",
    "code_round",
    "reproducer",
    "reproducer_state",
    "fingerprint",
)
_CUT = re.compile(f'(?="(?:{"|".join(_KEYS)})":)')


def save_pieces(db: Database, value: msgspec.Struct) -> str:
    """Store the JSON of a value in pieces, and return the list of their ids for a `pieces` column."""
    text = msgspec.json.encode(value).decode()
    ids = [_save_piece(db, piece) for piece in _CUT.split(text)]
    return json.dumps(ids, separators=(",", ":"))


def _save_piece(db: Database, text: str) -> int:
    digest = hashlib.blake2b(text.encode(), digest_size=16).digest()
    id = db.value("select id from pieces where digest = ?", [digest])
    if id is None:
        db.insert("pieces", digest=digest, text=text)
        id = db.value("select last_insert_rowid()")
    return int(id)
