"""Brings a store's schema up to date."""

from __future__ import annotations

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from hotplate.problems import BadInput
from hotplate.store import sealing

REVISIONS = ("0001",)

_SCRIPTS = Path(__file__).parent


def format_of(connection: Connection) -> str | None:
    """None: it is no store yet. One from a newer Hotplate is refused."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found is not None and found not in REVISIONS:
        raise BadInput(f"The store has format {found}, from a newer Hotplate. Upgrade Hotplate.")
    return found


def upgrade(connection: Connection, secret: str) -> None:
    """A script that rewrites sealed values finds the `sealer` among its config's attributes."""
    found = format_of(connection)
    if found == REVISIONS[-1]:
        return
    sealer = sealing.unlock(connection, secret) if found else None

    # Alembic is slow to import, and most commands find nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "sealer": sealer})
    config.set_main_option("script_location", str(_SCRIPTS).replace("%", "%%"))
    command.upgrade(config, "head")
