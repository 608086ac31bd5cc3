"""Pays once what a real process pays once, although the tests open thousands of stores.

A command that runs in a process of its own takes none of these shortcuts.
"""

import functools
import gc
import tempfile
from pathlib import Path

from sqlalchemy import Engine, event

from hotplate.service.home import Home
from hotplate.store import sealing

SECRET_KEY = "a secret key for the tests"

_open_store = Home.open_store


class _CompiledStatements(dict):
    """SQLAlchemy's keys begin with the dialect, of which each engine makes an equal one anew."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


def take():
    statements = _CompiledStatements()

    @event.listens_for(Engine, "engine_connect")
    def share_statements(connection):
        connection.execution_options(compiled_cache=statements)

    sealing._wrapper = functools.cache(sealing._wrapper)  # scrypt
    Home.open_store = _open_store_quickly
    gc.set_threshold(20_000, 20, 100)


def _open_store_quickly(home, executor, readers=0):
    """The fixtures' homes start from a copy of a new store, and do not wait for the disk.

    A killed process loses nothing by that: only a power cut would.
    """
    if home.secret_key != SECRET_KEY:
        return _open_store(home, executor, readers)
    store = home.path / "hotplate.db"
    if not store.exists():
        home.path.mkdir(mode=0o700, exist_ok=True)
        store.touch(mode=0o600)
        store.write_bytes(_new_store())
    database = _open_store(home, executor, readers)
    database._connection._connection.exec_driver_sql("PRAGMA synchronous=OFF")
    return database


@functools.cache
def _new_store():
    with tempfile.TemporaryDirectory() as folder:
        _open_store(Home(Path(folder), SECRET_KEY), executor=None)._connection.close()
        return (Path(folder) / "hotplate.db").read_bytes()
