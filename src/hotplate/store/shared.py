"""Rows outside any job's fence: software configs, and the inbox of signals."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, and_, insert, select

from hotplate.clock import Clock
from hotplate.store import tables
from hotplate.store.database import Database, Transaction
from hotplate.store.software import delete_config


class StoredConfigs:
    """One project's software configs, as its stacks use them."""

    def __init__(self, database: Database, project_id: str, clock: Clock) -> None:
        self._database, self._project_id, self._clock = database, project_id, clock

    async def put(self, config_id: str, config: Mapping[str, Any]) -> None:
        statement = insert(tables.software_configs).values(
            id=config_id,
            project_id=self._project_id,
            created_at=self._clock(),
            sealed=self._database.sealer.seal(config),
        )
        await self._database.write(lambda tx: tx.connection.execute(statement).close())

    async def get(self, config_id: str) -> Mapping[str, Any] | None:
        query = select(tables.software_configs.c.sealed).where(self._is(config_id))
        sealed = await self._database.read(lambda tx: tx.connection.execute(query).scalar())
        return self._database.sealer.open(sealed) if sealed else None

    async def delete(self, config_id: str) -> None:
        await self._database.write(lambda tx: delete_config(tx, self._project_id, config_id))

    def _is(self, config_id: str) -> ColumnElement[bool]:
        table = tables.software_configs
        return and_(table.c.id == config_id, table.c.project_id == self._project_id)


def add_signal(tx: Transaction, instance_id: str, body: Any, now: float) -> bool:
    """Put a signal in an instance's inbox. Return False if there is no such instance."""
    instances = tables.instances
    if not tx.connection.execute(
        select(instances.c.id).where(instances.c.id == instance_id)
    ).first():
        return False
    row = {"instance_id": instance_id, "received_at": now, "sealed": tx.sealer.seal(body)}
    tx.connection.execute(insert(tables.signals), row)
    return True


def signals(tx: Transaction, instance_id: str) -> list[Any]:
    table = tables.signals
    query = select(table.c.sealed).where(table.c.instance_id == instance_id)
    found = tx.connection.execute(query.order_by(table.c.number))
    return [tx.sealer.open(sealed) for sealed in found.scalars()]
