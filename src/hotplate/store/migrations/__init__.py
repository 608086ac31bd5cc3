"""Brings a store's schema up to date."""

from __future__ import annotations

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from hotplate.problems import BadInput

REVISIONS = ("0001",)


def upgrade(connection: Connection) -> bool:
    """Return whether there was anything to do."""
    found = None
    if inspect(connection).has_table("alembic_version"):
        found = connection.execute(text("SELECT version_num FROM alembic_version")).scalar()
    if found == REVISIONS[-1]:
        return False
    if found is not None and found not in REVISIONS:
        raise BadInput(f"The store has format {found}, from a newer Hotplate. Upgrade Hotplate.")

    # Alembic is slow to import, and most commands find nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
    return True
