"""Software configs, which belong to a project and not to one of its stacks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, insert, select

from hotplate.clock import Clock
from hotplate.store import subjects, tables
from hotplate.store.database import Database, Transaction
from hotplate.store.journal import Journal
from hotplate.store.software import delete_config


@dataclass(frozen=True, slots=True)
class SoftwareWriter:
    """Anyone may write a project's software, except for a job that has lost its epoch."""

    database: Database
    project_id: str
    journal: Journal | None

    async def write(self, work: Callable[[Transaction], object]) -> None:
        subject = subjects.software(self.project_id)

        def in_turn(tx: Transaction) -> None:
            tx.lock(subject)
            work(tx)

        await (
            self.journal.write_fenced(in_turn)
            if self.journal
            else self.database.write(subject, work)
        )


class StoredConfigs:
    """One project's software configs, as its stacks use them."""

    def __init__(self, writer: SoftwareWriter, clock: Clock) -> None:
        self._database, self._project_id = writer.database, writer.project_id
        self._write, self._clock = writer.write, clock

    async def put(self, config_id: str, config: Mapping[str, Any]) -> None:
        statement = insert(tables.software_configs).values(
            id=config_id,
            project_id=self._project_id,
            created_at=self._clock(),
            sealed=self._database.sealer.seal(config),
        )
        await self._write(lambda tx: tx.connection.execute(statement).close())

    async def get(self, config_id: str) -> Mapping[str, Any] | None:
        query = select(tables.software_configs.c.sealed).where(self._is(config_id))
        sealed = await self._database.read(lambda tx: tx.connection.execute(query).scalar())
        return self._database.sealer.open(sealed) if sealed else None

    async def delete(self, config_id: str) -> None:
        await self._write(lambda tx: delete_config(tx, self._project_id, config_id))

    def _is(self, config_id: str) -> ColumnElement[bool]:
        table = tables.software_configs
        return and_(table.c.id == config_id, table.c.project_id == self._project_id)
