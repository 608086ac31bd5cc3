"""Encryption at rest.

Data is sealed with a random key, which is stored wrapped by the user's secret. So a wrong secret
is noticed when the store opens, and changing the secret rewrites one row.
"""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import time
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt
from sqlalchemy import Connection, delete, insert, select

from hotplate.problems import BadInput
from hotplate.store import tables
from hotplate.store.errors import Damaged, StoreError

_FORMAT = b"\x01"  # AES-256-GCM: this byte, a 12-byte nonce, then the ciphertext.
_NONCE_BYTES = 12
_SHORTEST_SECRET = 16
_to_json = json.JSONEncoder(separators=(",", ":")).encode
_from_json = json.JSONDecoder().raw_decode

_unused_nonces: list[bytes] = []
os.register_at_fork(after_in_child=_unused_nonces.clear)  # Using one twice would break the cipher.


class WrongKey(BadInput):
    def __init__(self, file: Path | None = None) -> None:
        """With the file that the key came from, unless it was the environment's."""
        key = f"The key in {file}" if file else "The secret key"
        otherwise = "put the right file back" if file else "unset it if Hotplate generated the key"
        super().__init__(
            f"{key} is not the one that this store was made with, or last rotated to. "
            f"Set HOTPLATE_SECRET_KEY to that key, or {otherwise}."
        )


class Sealer:
    def __init__(self, data_key: bytes) -> None:
        self._cipher = AESGCM(data_key[:32])
        self._data_key, self._digest_key = data_key, data_key[32:]
        self.mark = self.derive("mark", "")

    def wrapped_by(self, secret: str) -> dict[str, Any]:
        """Return the row from which the secret gets this sealer."""
        demand_long_enough(secret, "HOTPLATE_SECRET_KEY")
        salt = os.urandom(16)
        wrapped = _encrypt(_wrapper(secret, salt), self._data_key)
        return {"id": 1, "salt": salt, "wrapped": wrapped, "mark": self.mark}

    def seal(self, document: Any) -> bytes:
        return _encrypt(self._cipher, _to_json(document).encode())

    def open(self, sealed: bytes) -> Any:
        try:
            return _from_json(_decrypt(self._cipher, sealed).decode())[0]
        except (InvalidTag, TypeError):  # SQLite lets any column hold text or a number.
            raise Damaged from None

    def digest(self, document: Any) -> str:
        """Name some content. The hash is keyed, so that it cannot confirm a guess at a secret."""
        return hmac.new(self._digest_key, json.dumps(document).encode(), hashlib.sha256).hexdigest()

    def derive(self, purpose: str, subject: str) -> str:
        """Return a secret that is the same each time. No `digest` is it: no JSON has a NUL."""
        return hmac.digest(self._digest_key, f"{purpose}\0{subject}".encode(), "sha256").hex()


def demand_long_enough(secret: str, variable: str) -> None:
    if len(secret) < _SHORTEST_SECRET:
        raise BadInput(f"{variable} needs at least {_SHORTEST_SECRET} characters.")


def unlock(connection: Connection, secret: str) -> Sealer:
    """Return the store's sealer, making its key if the store is new."""
    row = connection.execute(select(tables.data_keys)).one_or_none()
    if row is None:
        if connection.execute(select(tables.revisions.c.id).limit(1)).first():
            raise StoreError("The store has lost the row with its key. Restore it from a backup.")
        sealer = Sealer(os.urandom(64))
        set_secret(connection, sealer, secret)
        return sealer
    try:
        return Sealer(_decrypt(_wrapper(secret, row.salt), row.wrapped))
    except InvalidTag:
        raise WrongKey from None


def set_secret(connection: Connection, sealer: Sealer, secret: str) -> None:
    row = sealer.wrapped_by(secret)
    connection.execute(delete(tables.data_keys))
    connection.execute(insert(tables.data_keys), row)


def _wrapper(secret: str, salt: bytes) -> AESGCM:
    # Every command pays for this, so the cost is modest; the secret's length does the rest.
    stretch = Scrypt(salt=salt, length=32, n=2**13, r=8, p=1)
    return AESGCM(stretch.derive(secret.encode(errors="surrogateescape")))


def _nonce() -> bytes:
    """They are drawn in bulk, because each draw lets another thread take the interpreter."""
    try:
        nonce = _unused_nonces.pop()
    except IndexError:
        drawn = os.urandom(_NONCE_BYTES * 256)
        nonce, *rest = (drawn[at : at + _NONCE_BYTES] for at in range(0, len(drawn), _NONCE_BYTES))
        _unused_nonces.extend(rest)
    # A machine that is restored from a snapshot has the same ones left, but not the same time.
    return (int.from_bytes(nonce) ^ time.time_ns()).to_bytes(_NONCE_BYTES)


def _encrypt(cipher: AESGCM, plain: bytes) -> bytes:
    nonce = _nonce()
    return _FORMAT + nonce + cipher.encrypt(nonce, plain, _FORMAT)


def _decrypt(cipher: AESGCM, sealed: bytes) -> bytes:
    nonce, ciphertext = sealed[1 : 1 + _NONCE_BYTES], sealed[1 + _NONCE_BYTES :]
    if len(nonce) < _NONCE_BYTES:
        raise InvalidTag
    return cipher.decrypt(nonce, ciphertext, sealed[:1])
