"""Where the database is, and errors that say so without its password."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import psycopg
from procrastinate.exceptions import ConnectorException
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy.exc import DBAPIError

from hotplate.problems import BadInput
from hotplate.store.errors import StoreError

# A host that vanishes sends no reset, and the system's own time-outs take a quarter of an hour.
_UNLESS_GIVEN = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
    "target_session_attrs": "read-write",
    "fallback_application_name": "hotplate",
}

DRIVER_ERRORS = (DBAPIError, psycopg.Error, ConnectorException)


@dataclass(frozen=True, slots=True)
class Address:
    conninfo: str = field(repr=False)
    shown: str

    @classmethod
    def of(cls, url: str) -> Address:
        try:
            given = {key: str(value) for key, value in conninfo_to_dict(url).items()}
        except (psycopg.Error, ValueError):  # Its text quotes the URL.
            given = None
        if given is None or _has_strayed(given):
            raise BadInput(
                "HOTPLATE_DATABASE is not a URL that PostgreSQL's client can read. In a password, "
                "write @ as %40, / as %2F and % as %25."
            )
        host, port = (
            given.get(key, os.environ.get(f"PG{key.upper()}")) for key in ("host", "port")
        )
        place = f"{host or 'this host'}{f':{port}' if port else ''}"
        shown = f"{given['dbname']!r} on {place}" if "dbname" in given else f"on {place}"
        settings = {**_UNLESS_GIVEN, **given, "client_encoding": "UTF8"}
        return cls(make_conninfo("", **settings), shown)

    @contextlib.contextmanager
    def clear_errors(self) -> Iterator[None]:
        try:
            yield
        except DRIVER_ERRORS as error:
            # Later lines quote the statement and its values.
            cause = str(driver_error(error)).strip().partition("\n")[0].rstrip(".")
            raise StoreError(f"Cannot use the database {self.shown}: {cause}.") from error


def _has_strayed(given: dict[str, str]) -> bool:
    """Whether a password with an @ or a /, or with no host after it, was read as something else."""
    is_port = re.fullmatch(r"[0-9,]*", given.get("port", ""))
    return not is_port or "@" in given.get("host", "") + given.get("dbname", "")


def driver_error(error: BaseException) -> BaseException:
    """Return psycopg's own error, which SQLAlchemy and Procrastinate both wrap."""
    if isinstance(error, DBAPIError):
        return error.orig or error
    return (error.__cause__ or error) if isinstance(error, ConnectorException) else error
