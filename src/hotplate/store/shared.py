"""Software configs, which are outside any job's fence."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, and_, insert, select

from hotplate.clock import Clock
from hotplate.store import subjects, tables
from hotplate.store.database import Database
from hotplate.store.software import delete_config


class StoredConfigs:
    """One project's software configs, as its stacks use them."""

    def __init__(self, database: Database, project_id: str, clock: Clock) -> None:
        self._database, self._project_id, self._clock = database, project_id, clock
        self._subject = subjects.software(project_id)

    async def put(self, config_id: str, config: Mapping[str, Any]) -> None:
        statement = insert(tables.software_configs).values(
            id=config_id,
            project_id=self._project_id,
            created_at=self._clock(),
            sealed=self._database.sealer.seal(config),
        )
        await self._database.write(
            self._subject, lambda tx: tx.connection.execute(statement).close()
        )

    async def get(self, config_id: str) -> Mapping[str, Any] | None:
        query = select(tables.software_configs.c.sealed).where(self._is(config_id))
        sealed = await self._database.read(lambda tx: tx.connection.execute(query).scalar())
        return self._database.sealer.open(sealed) if sealed else None

    async def delete(self, config_id: str) -> None:
        await self._database.write(
            self._subject, lambda tx: delete_config(tx, self._project_id, config_id)
        )

    def _is(self, config_id: str) -> ColumnElement[bool]:
        table = tables.software_configs
        return and_(table.c.id == config_id, table.c.project_id == self._project_id)
