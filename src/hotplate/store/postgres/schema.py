"""Setting a database up, upgrading it, and keeping out the processes that do not fit it.

Each connection holds a shared lock from before it checks the schema. An upgrade needs that lock
alone, so no process ever works on tables that have changed since it looked.
"""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, cast

import psycopg
import sqlalchemy
from procrastinate.schema import SchemaManager
from psycopg.rows import TupleRow
from sqlalchemy.pool import NullPool

from hotplate.problems import BadInput, WrongState
from hotplate.store import migrations, sealing
from hotplate.store.errors import StoreError
from hotplate.store.postgres.address import Address

Driver = psycopg.Connection[TupleRow]

_IN_USE, _SETTING_UP = "schema", "setting up"
# Procrastinate ships its upgrades as SQL files, and leaves it to its users to note which have run.
_QUEUE_MIGRATIONS = "procrastinate_applied_migrations"
_OWN_TABLES = ("alembic_version", "data_keys", _QUEUE_MIGRATIONS)


def lock_number(subject: str) -> int:
    text = f"hotplate {subject}".encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


def driver_of(connection: sqlalchemy.Connection) -> Driver:
    return cast("Driver", connection.connection.driver_connection)


def open_up(address: Address, secret: str) -> sealing.Sealer:
    """Set an empty database up. Refuse one that needs an upgrade, or another secret."""
    with _one_at_a_time(address) as connection:
        driver = driver_of(connection)
        if _is_empty(driver):
            _bring_up_to_date(connection, secret)
        if mismatch := _mismatch(driver):
            raise BadInput(f"The database {address.shown} {mismatch}")
        return sealing.unlock(connection, secret)


def upgrade(address: Address, secret: str) -> bool:
    """Return whether there was anything to do."""
    with _one_at_a_time(address) as connection:
        driver = driver_of(connection)
        if is_needed := _is_empty(driver) or bool(_mismatch(driver)):
            _demand_alone(driver, address)
            _bring_up_to_date(connection, secret)
        sealing.unlock(connection, secret)
        return is_needed


@contextlib.contextmanager
def alone(address: Address, secret: str) -> Iterator[sqlalchemy.Connection]:
    """Give one transaction on an up-to-date database, to which no process is connected."""
    with _one_at_a_time(address) as connection:
        _demand_alone(driver_of(connection), address)
        _bring_up_to_date(connection, secret)
        yield connection


def enter(driver: Driver, address: Address, sealer: sealing.Sealer) -> None:
    """Have a new connection keep upgrades out, unless one has come since the process started."""
    driver.execute("SELECT pg_advisory_lock_shared(%s)", [lock_number(_IN_USE)])
    if mismatch := _mismatch(driver):
        raise StoreError(f"The database {address.shown} {mismatch}")
    if not driver.execute("SELECT FROM data_keys WHERE mark = %s", [sealer.mark]).rowcount:
        raise StoreError(f"The database {address.shown} now holds another store. Start again.")


@contextlib.contextmanager
def _one_at_a_time(address: Address) -> Iterator[sqlalchemy.Connection]:
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(address.conninfo),
        poolclass=NullPool,
        isolation_level="READ COMMITTED",
        hide_parameters=True,
    )
    with address.clear_errors(), engine.begin() as connection:
        driver = driver_of(connection)
        if (encoding := driver.info.parameter_status("server_encoding")) != "UTF8":
            raise BadInput(f"The database {address.shown} must be in UTF8. It is in {encoding}.")
        driver.execute("SELECT pg_advisory_lock(%s)", [lock_number(_SETTING_UP)])
        yield connection


def _demand_alone(driver: Driver, address: Address) -> None:
    driver.execute("SET lock_timeout = '1s'")  # For the connections of one that has just stopped.
    try:
        driver.execute("SELECT pg_advisory_lock(%s)", [lock_number(_IN_USE)])
    except psycopg.errors.LockNotAvailable:
        problem = f"Hotplate is running on the database {address.shown}. Stop it first."
        raise WrongState(problem) from None
    driver.execute("RESET lock_timeout")


def _is_empty(driver: Driver) -> bool:
    found = [_value(driver, "SELECT to_regclass(%s)", table) for table in _OWN_TABLES]
    if any(found) and not all(found):
        raise BadInput("The database has another program's tables. Give Hotplate one of its own.")
    return not any(found)


def _mismatch(driver: Driver) -> str | None:
    if _is_empty(driver):
        return "has lost its tables."
    found = _value(driver, "SELECT version_num FROM alembic_version")
    applied, known = _applied_to_queue(driver), _queue_migrations().keys()
    if found not in migrations.REVISIONS:
        return f"has format {found}, from a newer Hotplate. Upgrade Hotplate."
    if applied - known:
        return "has the job queue of a newer Procrastinate. Upgrade that package."
    if found != migrations.REVISIONS[-1] or known - applied:
        return "has an older format. Back it up, stop Hotplate, and run: hotplate db upgrade"
    return None


def _bring_up_to_date(connection: sqlalchemy.Connection, secret: str) -> None:
    driver, known = driver_of(connection), _queue_migrations()
    if is_new := _is_empty(driver):
        driver.execute(SchemaManager.get_schema())
        driver.execute(f"CREATE TABLE {_QUEUE_MIGRATIONS} (name text PRIMARY KEY)")
    applied = _applied_to_queue(driver)
    if applied - known.keys():
        raise BadInput(f"The database {_mismatch(driver)}")
    migrations.upgrade(connection, secret)
    for name in sorted(known.keys() - applied):
        driver.execute(f"INSERT INTO {_QUEUE_MIGRATIONS} VALUES (%s)", [name])
        if not is_new:
            driver.execute(known[name].read_bytes())
            driver.commit()  # The next may use a value that this one has added to an enum.


def _applied_to_queue(driver: Driver) -> set[str]:
    return {name for (name,) in driver.execute(f"SELECT name FROM {_QUEUE_MIGRATIONS}")}


@cache
def _queue_migrations() -> dict[str, Path]:
    return {file.stem: file for file in Path(SchemaManager.get_migrations_path()).glob("*.sql")}


def _value(driver: Driver, query: str, *parameters: object) -> Any:
    row = driver.execute(query, parameters).fetchone()
    return row[0] if row else None
