"""Software configs, which belong to a project and not to one of its stacks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from hotplate.clock import Clock
from hotplate.records import Tenant
from hotplate.store import software, subjects
from hotplate.store.database import Database, Transaction
from hotplate.store.journal import Journal
from hotplate.store.software import Config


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
        new = Config(config_id, self._project_id, self._clock(), config)
        await self._write(lambda tx: software.add_config(tx, new))

    async def get(self, config_id: str) -> Mapping[str, Any] | None:
        own = Tenant.of_project(self._project_id)
        found = await self._database.read(lambda tx: software.config(tx, own, config_id))
        return found.content if found else None

    async def delete(self, config_id: str) -> None:
        await self._write(lambda tx: software.delete_config(tx, self._project_id, config_id))
