"""What an operator does to a whole store: upgrade, copy and purge it, and change its key."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from hotplate.engine.run import Limits
from hotplate.problems import BadInput
from hotplate.service.home import Home, write_durably
from hotplate.service.stores import open_store, postgres_address
from hotplate.store import purging, sealing, subjects
from hotplate.store.database import Database, Transaction
from hotplate.store.sqlite import SqliteConnection

_DAY_S = 24 * 3600


@dataclass(slots=True)
class Purged:
    stacks: int = 0
    nested_stacks: int = 0
    events: int = 0
    revisions: int = 0


def upgrade(home: Home) -> bool:
    """Return whether there was anything to do."""
    if home.database_url:
        address = postgres_address(home.database_url)
        from hotplate.store.postgres import schema

        return schema.upgrade(address, home.shared_secret())
    is_new = not home.store.exists()
    with home.opening(), contextlib.closing(home.connect()) as connection:
        return is_new or connection.was_upgraded


def copy(home: Home) -> int:
    """Copy the folder's store to the database, and return how many live stacks it has."""
    if home.database_url is None:
        raise BadInput("Set HOTPLATE_DATABASE to the PostgreSQL database that is to get the copy.")
    address, secret = postgres_address(home.database_url), home.shared_secret()
    from hotplate.store.postgres import copying

    _demand_store(home)
    with home.opening(), contextlib.closing(_source(home)) as source:
        if not home.copying_note.exists():
            source.commit([], "")  # Refused if it has been copied before.
        source.keep_others_out()
        token = home.token_file.read_text().strip() if home.token_file.exists() else None

        def before_commit() -> None:
            # Two stores that both ran the stacks would fight over their objects.
            write_durably(home.copying_note, f"the database {address.shown}\n")

        is_retry = home.copying_note.exists()
        target = copying.Target(address, secret, token, is_retry)
        stacks = source.read(lambda tx: copying.copy(tx, target, before_commit))
        home.copying_note.replace(home.copied_note)
        return stacks


async def purge(home: Home, days: int) -> Purged:
    if days < 0:
        raise BadInput(f"--older-than must be 0 or more days. It is {days}.")
    if not home.database_url:
        _demand_store(home)
    now, purged = time.time(), Purged()
    cutoff = purging.Cutoff(now - min(days * _DAY_S, now), now - Limits().abandoned_s)
    async with open_store(home) as store:
        database = store.database
        for root_id in await database.read(lambda tx: purging.root_ids(tx, cutoff)):
            steps = (purging.some_events, purging.root, purging.some_nested_stacks)
            events, roots, nested = [
                await _until_done(database, root_id, partial(step, root_id=root_id, cutoff=cutoff))
                for step in steps
            ]
            purged.events += events
            purged.stacks += roots
            purged.nested_stacks += nested
        purged.revisions = await _until_done(database, subjects.REVISIONS, purging.some_revisions)
    return purged


async def rotate_key(home: Home, new_secret: str | None) -> bool:
    """Return whether the home's key file has the new key. Running processes are not disturbed."""
    if not new_secret:
        raise BadInput("Set HOTPLATE_NEW_SECRET_KEY to the new key. Try: openssl rand -hex 32")
    sealing.demand_long_enough(new_secret, "HOTPLATE_NEW_SECRET_KEY")
    if new_secret != new_secret.strip() or not new_secret.isprintable():
        raise BadInput("HOTPLATE_NEW_SECRET_KEY must be printable, with no space at either end.")
    if home.database_url:
        async with open_store(home) as store:
            await store.database.write(subjects.SECRETS, partial(_rewrap, secret=new_secret))
        return False
    _demand_store(home)
    with home.opening(), contextlib.closing(home.connect()) as connection:
        if is_in_file := home.secret_key is None:
            write_durably(home.next_key_file, new_secret + "\n")  # It may be the only copy.
        connection.commit([partial(_rewrap, secret=new_secret)], subjects.SECRETS)
        if is_in_file:
            home.next_key_file.replace(home.key_file)
    return is_in_file


def _rewrap(tx: Transaction, secret: str) -> None:
    sealing.set_secret(tx.connection, tx.sealer, secret)


def _demand_store(home: Home) -> None:
    if not home.store.exists():
        raise BadInput(f"There is no store in {home.path} (HOTPLATE_HOME).")


def _source(home: Home) -> SqliteConnection:
    try:
        return home.connect()
    except sealing.WrongKey:
        if not home.key_file.exists():
            raise
    # The key that is set is the database's, and the folder has the one that was generated for it.
    return dataclasses.replace(home, secret_key=None).connect()


async def _until_done(database: Database, subject: str, step: Callable[[Transaction], int]) -> int:
    total = 0
    while count := await database.write(subject, step):
        total += count
    return total
