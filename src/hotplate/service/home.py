"""The folder that holds the store, its key, the locks and the sandbox."""

from __future__ import annotations

import fcntl
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from hotplate.problems import BadInput
from hotplate.store.connection import SqliteConnection
from hotplate.store.database import Database, Executor

_SHORTEST_KEY = 16


@dataclass(frozen=True, slots=True)
class Home:
    path: Path
    secret_key: str | None = field(default=None, repr=False)

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Home:
        folder = environ.get("HOTPLATE_HOME") or platformdirs.user_data_dir("hotplate")
        return cls(Path(folder).expanduser(), environ.get("HOTPLATE_SECRET_KEY") or None)

    @property
    def locks(self) -> Path:
        return self.path / "locks"

    @property
    def sandbox(self) -> Path:
        return self.path / "sandbox.db"

    def open_store(self, executor: Executor) -> Database:
        store = self.path / "hotplate.db"
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.locks.mkdir(exist_ok=True)
            # Two first commands at once must agree on one key and one schema.
            with (self.locks / "open.lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                is_new = not store.exists()
                secret = self._secret(is_new=is_new)
                if is_new:
                    store.touch(mode=0o600)
                if not self.sandbox.exists():
                    self.sandbox.touch(mode=0o600)  # It gets user data and the like, unencrypted.
                return Database(SqliteConnection(store, secret), executor)
        except OSError as error:
            raise BadInput(f"Cannot keep state in {self.path} (HOTPLATE_HOME): {error}") from error

    def _secret(self, *, is_new: bool) -> str:
        if self.secret_key is not None:
            if is_new and len(self.secret_key) < _SHORTEST_KEY:
                raise BadInput(f"HOTPLATE_SECRET_KEY needs at least {_SHORTEST_KEY} characters.")
            return self.secret_key
        key_file = self.path / "secret.key"
        if not key_file.exists():
            if not is_new:
                raise BadInput(
                    f"The store in {self.path} is encrypted, but HOTPLATE_SECRET_KEY is not set "
                    f"and there is no {key_file.name} beside it."
                )
            write_durably(key_file, secrets.token_urlsafe(48) + "\n")
        return key_file.read_text().strip()


def write_durably(path: Path, text: str) -> None:
    """A crash must not leave a store whose key never reached the disk."""
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
