"""The secret that one team shares under `--auth token`."""

from __future__ import annotations

import fcntl
import hashlib
import hmac
import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from hotplate.problems import BadInput
from hotplate.service.home import Home, write_durably
from hotplate.store import shared_secrets, subjects
from hotplate.store.database import Database

_FIT_TOKEN = re.compile(r"[!-~]{16,}")


class SharedToken:
    def __init__(self, token: str, advice: Sequence[str] = ()) -> None:
        self._digest, self.advice = _digest(token), advice

    @classmethod
    async def of(cls, given: str | None, home: Home, database: Database) -> SharedToken:
        """If none is given, use the one that is kept in the home, and generate that if need be.

        On PostgreSQL the first server's goes into the database, and from there into every home.
        """
        if given is not None:
            return cls(given)
        home.prepare()
        file, lock_file = home.token_file, home.locks / "token.lock"
        token = own = _kept(file, lock_file)
        if home.database_url:
            token = await database.write(
                subjects.SECRETS, lambda tx: shared_secrets.agree(tx, shared_secrets.TOKEN, own)
            )
            if token != own:
                _kept(file, lock_file, replacement=token)
        # Its place, not the token itself: what a server prints ends up in logs.
        return cls(token, [f"HOTPLATE_TOKEN is not set. Send the token in {file} as X-Auth-Token."])

    def matches(self, text: str) -> bool:
        # Digests are of one length, so the time taken does not even tell the token's.
        return hmac.compare_digest(self._digest, _digest(text))


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _kept(file: Path, lock_file: Path, replacement: str | None = None) -> str:
    try:
        with lock_file.open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # Two first servers must agree.
            if replacement or not file.exists():
                write_durably(file, (replacement or secrets.token_hex(32)) + "\n")
            token = file.read_text(errors="replace").strip()
    except OSError as error:
        raise BadInput(f"Cannot keep the server's token in {file}: {error.strerror}.") from None
    if not _FIT_TOKEN.fullmatch(token):
        raise BadInput(
            f"{file} must hold a token of at least 16 ASCII characters, with no spaces. "
            "Delete it to have a new one generated."
        )
    return token
