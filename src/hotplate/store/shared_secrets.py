"""Generated secrets on which the servers on all hosts must agree."""

from __future__ import annotations

from sqlalchemy import select

from hotplate.store import tables
from hotplate.store.database import Transaction

TOKEN = "token"


def agree(tx: Transaction, name: str, proposed: str) -> str:
    """Return the first that was proposed."""
    table = tables.shared_secrets
    tx.insert_if_new(table, {"name": name, "sealed": tx.sealer.seal(proposed)})
    sealed = tx.connection.execute(select(table.c.sealed).where(table.c.name == name)).scalar_one()
    return str(tx.sealer.open(sealed))
