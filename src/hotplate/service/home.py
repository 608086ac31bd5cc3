"""Where state is kept: a folder with the store, its key, locks and the sandbox, or a database."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import os
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from hotplate.problems import BadInput
from hotplate.service.settings import whole_number_in
from hotplate.store.database import Database, Executor, ThreadExecutor
from hotplate.store.errors import StoreError
from hotplate.store.sealing import WrongKey, demand_long_enough
from hotplate.store.sqlite import SqliteConnection

_TAKEOVER_S, _QUICKEST_TAKEOVER_S = 8, 3
# These are no fault of the settings, and may pass.
_OF_THE_DISK = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


@dataclass(frozen=True, slots=True)
class Home:
    path: Path
    secret_key: str | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)  # None: the store is in the folder.
    takeover_s: int = _TAKEOVER_S

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Home:
        folder = environ.get("HOTPLATE_HOME") or platformdirs.user_data_dir("hotplate")
        url = environ.get("HOTPLATE_DATABASE") or None
        if url and not url.startswith(("postgresql://", "postgres://")):
            raise BadInput(
                "HOTPLATE_DATABASE must be a URL such as postgresql://USER:PASSWORD@HOST/NAME. "
                "For SQLite, unset it: the store is then a file in HOTPLATE_HOME."
            )
        takeover_s = whole_number_in(
            environ, "HOTPLATE_TAKEOVER_SECONDS", _TAKEOVER_S, least=_QUICKEST_TAKEOVER_S
        )
        secret_key = environ.get("HOTPLATE_SECRET_KEY") or None
        return cls(Path(folder).expanduser(), secret_key, url, takeover_s)

    @property
    def store(self) -> Path:
        return self.path / "hotplate.db"

    @property
    def key_file(self) -> Path:
        return self.path / "secret.key"

    @property
    def next_key_file(self) -> Path:
        """It has the new key from before a rotation commits until that has been seen to."""
        return self.path / "secret.next"

    @property
    def token_file(self) -> Path:
        return self.path / "token"

    @property
    def copying_note(self) -> Path:
        """It becomes `copied_note` once the copy is known to have committed."""
        return self.path / "copying"

    @property
    def copied_note(self) -> Path:
        """It is there once the store has been copied to PostgreSQL, and says where to."""
        return self.path / "copied"

    @property
    def locks(self) -> Path:
        return self.path / "locks"

    @property
    def sandbox(self) -> Path:
        return self.path / "sandbox.db"

    def prepare(self) -> None:
        with self._clear_errors():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.locks.mkdir(exist_ok=True)
            if not self.sandbox.exists():
                self.sandbox.touch(mode=0o600)  # It gets user data and the like, unencrypted.

    def open_store(self, executor: Executor, readers: int = 0) -> Database:
        """Open the folder's own, with that many more threads for reading."""
        with self.opening():
            connection = self.connect()
        if not readers:
            return Database(connection, executor)
        connection.open_readers(readers + 1)  # And one to peek.
        return Database(connection, executor, ThreadExecutor(readers))

    @contextlib.contextmanager
    def opening(self) -> Iterator[None]:
        """Two first commands at once must agree on one key and one schema."""
        self.prepare()
        with self._clear_errors(), (self.locks / "open.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def connect(self) -> SqliteConnection:
        """Call this only while `opening`."""
        secret = self.own_secret()
        if not self.store.exists():
            self._create_store(secret)
        try:
            return SqliteConnection(self.store, secret, refusal=self._refusal())
        except WrongKey:
            if self.secret_key is not None:
                raise
            if not self.next_key_file.exists():
                raise WrongKey(self.key_file) from None
        rotated = _key_in(self.next_key_file)
        connection = SqliteConnection(self.store, rotated, refusal=self._refusal())
        self.next_key_file.replace(self.key_file)
        return connection

    def _create_store(self, secret: str) -> None:
        """It appears whole or not at all, so a file with no store in it has been damaged."""
        log = self.store.with_name(f"{self.store.name}-wal")
        if log.exists():  # SQLite would play it into the new store.
            raise StoreError(
                f"The store {self.store} is missing, but {log.name} is still there. Put the store "
                "back, or use a new home."
            )
        demand_long_enough(secret, "HOTPLATE_SECRET_KEY")
        with contextlib.closing(SqliteConnection(None, secret)) as new, _drafting(self.store) as to:
            new.copy_to(to)

    def _refusal(self) -> str | None:
        if self.copied_note.exists():
            return (
                f"The store in {self.path} was copied to {self.copied_note.read_text().strip()}, "
                "so it is only for reading. Set HOTPLATE_DATABASE to work there. To go back to "
                f"this one, delete {self.copied_note}."
            )
        if self.copying_note.exists():
            return (
                f"Copying the store in {self.path} to {self.copying_note.read_text().strip()} "
                "was interrupted. To finish it, run `hotplate db copy` again."
            )
        return None

    def shared_secret(self) -> str:
        if self.secret_key is None:
            raise BadInput(
                "With HOTPLATE_DATABASE, set HOTPLATE_SECRET_KEY too, the same on every host. "
                "For a new database, make one with: openssl rand -hex 32"
            )
        return self.secret_key

    def own_secret(self) -> str:
        if self.secret_key is not None:
            return self.secret_key
        if not self.key_file.exists():
            if self.store.exists():
                raise BadInput(
                    f"The store in {self.path} is encrypted, but HOTPLATE_SECRET_KEY is not set "
                    f"and there is no {self.key_file.name} beside it."
                )
            write_durably(self.key_file, secrets.token_urlsafe(48) + "\n")
        return _key_in(self.key_file)

    @contextlib.contextmanager
    def _clear_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kind = StoreError if error.errno in _OF_THE_DISK else BadInput
            raise kind(f"Cannot keep state in {self.path} (HOTPLATE_HOME): {error}") from error


def _key_in(file: Path) -> str:
    return file.read_text(errors="replace").strip()


def write_durably(path: Path, text: str) -> None:
    """A crash must not leave a store whose key never reached the disk."""
    with _drafting(path) as draft:
        draft.write_text(text)


@contextlib.contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    """Give an empty, private file, which takes the path's place once it is on the disk."""
    draft = path.with_suffix(".new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    yield draft
    _sync(draft)
    draft.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
