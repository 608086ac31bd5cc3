"""Locks between processes. One is dropped when its holder dies, so none is left behind."""

from __future__ import annotations

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from hotplate.store.errors import StoreError


class Locks(Protocol):
    async def try_lock(self, name: str, *, shared: bool) -> contextlib.ExitStack | None:
        """Return what releases it when closed, or at once None."""

    def forget(self, name: str) -> None:
        """Clear up after a name that will not be needed again."""


class FileLocks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def try_lock(self, name: str, *, shared: bool) -> contextlib.ExitStack | None:
        with contextlib.ExitStack() as hold:
            attempt = try_lock(self._file(name), fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
            return hold.pop_all() if hold.enter_context(attempt) else None

    def forget(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    def _file(self, name: str) -> Path:
        return self._folder / f"{name}.lock"


@contextlib.contextmanager
def try_lock(path: Path, mode: int) -> Iterator[bool]:
    """Give True with the lock held, or False at once."""
    try:
        file = path.open("a")
    except OSError as error:
        raise StoreError(f"Cannot use the lock file {path}: {error.strerror}.") from error
    with file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            locked = False
        else:
            locked = True
        yield locked
