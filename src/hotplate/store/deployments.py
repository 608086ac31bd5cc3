"""Software deployments as a stack's resources run them. The rows are those of `store.software`."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select

from hotplate.clock import Clock
from hotplate.records import Instance, Phase, Status, Tenant
from hotplate.store import rows, software, subjects, tables
from hotplate.store.database import Transaction
from hotplate.store.shared import SoftwareWriter
from hotplate.store.software import Config, ConfigInUse, Deployment


class StoredDeployments:
    """A project's deployments, as one of its trees uses them."""

    def __init__(self, writer: SoftwareWriter, root_id: str, clock: Clock) -> None:
        self._database, self._write = writer.database, writer.write
        self._root_id, self._clock = root_id, clock
        self._tenant = Tenant.of_project(writer.project_id)

    async def get(self, deployment_id: str) -> Mapping[str, Any] | None:
        found = await self._database.read(lambda tx: self._row(tx, deployment_id))
        if found is None:
            return None
        return {"server_id": found.server_id, "config_id": found.config_id, **found.state}

    async def publish(
        self,
        deployment_id: str,
        server_id: str,
        action: str,
        config: Mapping[str, Any],
        input_values: Mapping[str, Any],
    ) -> None:
        project_id, now = self._tenant.project_id, self._clock()
        derived = Config(config["id"], project_id, now, {**config, "is_derived": True})
        state = {
            "action": action,
            "status": Status.IN_PROGRESS,
            "status_reason": "Deploy data available",
            "input_values": input_values,
        }

        def write(tx: Transaction) -> None:
            software.add_config(tx, derived)
            old = self._row(tx, deployment_id)
            new = Deployment(
                id=deployment_id,
                project_id=project_id,
                server_id=server_id,
                config_id=derived.id,
                created_at=old.created_at if old else now,
                updated_at=now if old else None,
                state={"output_values": None, **(old.state if old else {}), **state},
                awaited_by=self._root_id,
            )
            if old:
                software.change_deployment(tx, new)
                self._discard(tx, old.config_id)
            else:
                software.add_deployment(tx, new)

        await self._write(write)

    async def conclude(
        self, deployment_id: str, status: str, reason: str, outputs: Mapping[str, Any] | None
    ) -> None:
        def write(tx: Transaction) -> None:
            if found := self._row(tx, deployment_id):
                _end(tx, found, self._clock(), status, reason, output_values=outputs)

        await self._write(write)

    async def delete(self, deployment_id: str) -> None:
        def write(tx: Transaction) -> None:
            if found := self._row(tx, deployment_id):
                software.delete_deployment(tx, deployment_id)
                self._discard(tx, found.config_id)

        await self._write(write)

    async def discard(self, config_id: str) -> None:
        await self._write(lambda tx: self._discard(tx, config_id))

    async def configs_for(self, server_id: str) -> list[dict[str, Any]]:
        found = await self._database.read(
            lambda tx: software.deployed_to(tx, self._tenant, server_id)
        )
        return [config.document() for config in found]

    async def is_in_a_stack(self, server_id: str, types: Sequence[str]) -> bool:
        return await self._server(server_id, types) is not None

    async def server(
        self, server_id: str, types: Sequence[str]
    ) -> tuple[dict[str, Any], Mapping[str, Any]] | None:
        found = await self._server(server_id, types)
        return (found.memo, found.metadata.data) if found and found.phase is Phase.MADE else None

    async def _server(self, server_id: str, types: Sequence[str]) -> Instance | None:
        instances, roots = tables.instances, tables.roots
        query = select(instances).join(roots, roots.c.id == instances.c.root_id)
        query = query.where(
            roots.c.project_id == self._tenant.project_id, instances.c.type.in_(types)
        )

        def read(tx: Transaction) -> Instance | None:
            servers = (rows.instance(tx.sealer, row) for row in tx.connection.execute(query).all())
            made = (one for one in servers if one.physical_id == server_id and not one.external)
            return next(made, None)

        return await self._database.read(read)

    def _row(self, tx: Transaction, deployment_id: str) -> Deployment | None:
        return software.deployment(tx, self._tenant, deployment_id)

    def _discard(self, tx: Transaction, config_id: str) -> None:
        """Through the API a user may have swapped in their own config, or deployed this one too."""
        config = software.config(tx, self._tenant, config_id)
        if config and config.content.get("is_derived"):
            with contextlib.suppress(ConfigInUse):
                software.delete_config(tx, config.project_id, config.id)


def call_off(tx: Transaction, root_id: str, now: float) -> None:
    """Fail the runs that a root still waits for, because its operation has ended."""
    if not (awaited := software.awaited_by(tx, root_id)):
        return
    tx.lock(subjects.software(awaited[0].project_id))
    for one in software.awaited_by(tx, root_id):
        if one.state["status"] == Status.IN_PROGRESS:
            _end(tx, one, now, Status.FAILED, "Deployment cancelled.")


def _end(
    tx: Transaction, deployment: Deployment, now: float, status: str, reason: str, **more: Any
) -> None:
    state = {**deployment.state, "status": status, "status_reason": reason, **more}
    ended = dataclasses.replace(deployment, state=state, updated_at=now, awaited_by=None)
    software.change_deployment(tx, ended)
