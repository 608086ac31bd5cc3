"""What a tenant does with software configs and deployments directly, without a stack."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from hotplate.engine.run import Runtime
from hotplate.problems import NotFound, NotSupported, Problem
from hotplate.records import Tenant
from hotplate.service.software_requests import config_content, deployment_fields
from hotplate.service.submissions import Malformed
from hotplate.store import software, subjects
from hotplate.store.database import Transaction
from hotplate.store.software import Config, Deployment

T = TypeVar("T")

_NEW_STATE = dict.fromkeys(("action", "status", "status_reason", "output_values"))


class Software:
    def __init__(self, runtime: Runtime, tenant: Tenant) -> None:
        self._runtime, self._database = runtime, runtime.database
        self._tenant = dataclasses.replace(tenant, is_admin=False)
        # As with stacks, an admin may read and delete by id in any project.
        self._by_id = tenant

    async def create_config(self, body: Mapping[str, Any]) -> Config:
        config_id, now = str(self._runtime.new_id()), self._runtime.clock()
        content = {"id": config_id, **config_content(body)}
        config = Config(config_id, self._tenant.project_id, now, content)
        await self._write(config.project_id, lambda tx: software.add_config(tx, config))
        return config

    async def config(self, config_id: str) -> Config:
        return await self._database.read(lambda tx: _config(tx, self._by_id, config_id))

    async def configs(
        self, marker: str | None, limit: int | None, *, of_all_projects: bool = False
    ) -> list[Config]:
        """As in Heat, a marker that is not found is ignored."""
        tenant = dataclasses.replace(self._tenant, is_admin=of_all_projects)

        def read(tx: Transaction) -> list[Config]:
            after = software.config(tx, tenant, marker) if marker else None
            return software.configs(tx, tenant, after, limit)

        return await self._database.read(read)

    async def delete_config(self, config_id: str) -> None:
        project_id = (await self.config(config_id)).project_id
        await self._write(project_id, lambda tx: software.delete_config(tx, project_id, config_id))

    async def create_deployment(self, body: Mapping[str, Any]) -> Deployment:
        if body.get("stack_user_project_id"):
            raise NotSupported(
                "Hotplate has no stack user projects, so leave out 'stack_user_project_id'."
            )
        fields = deployment_fields(body)
        for name in ("server_id", "config_id"):
            if name not in fields:
                raise Malformed(f"A software deployment needs a {name!r}.")
        deployment = Deployment(
            id=str(self._runtime.new_id()),
            project_id=self._tenant.project_id,
            server_id=fields.pop("server_id"),
            config_id=fields.pop("config_id"),
            created_at=self._runtime.clock(),
            updated_at=None,
            state={**_NEW_STATE, "input_values": {}, **fields},
        )

        def write(tx: Transaction) -> None:
            _config(tx, self._tenant, deployment.config_id)
            software.add_deployment(tx, deployment)

        await self._write(deployment.project_id, write)
        return deployment

    async def update_deployment(self, deployment_id: str, body: Mapping[str, Any]) -> Deployment:
        """What the body leaves out or empty stays as it is."""
        fields, now = deployment_fields(body), self._runtime.clock()
        server_id, config_id = fields.pop("server_id", None), fields.pop("config_id", None)

        def write(tx: Transaction) -> Deployment:
            old = _deployment(tx, self._tenant, deployment_id)
            if server_id not in (None, old.server_id):
                raise Malformed("A software deployment cannot move to another server.")
            if config_id:
                _config(tx, self._tenant, config_id)
            new = dataclasses.replace(
                old,
                config_id=config_id or old.config_id,
                updated_at=now,
                state={**old.state, **fields},
            )
            software.change_deployment(tx, new)
            return new

        return await self._write((await self.deployment(deployment_id)).project_id, write)

    async def deployment(self, deployment_id: str) -> Deployment:
        return await self._database.read(lambda tx: _deployment(tx, self._by_id, deployment_id))

    async def deployments(self, server_id: str | None) -> list[Deployment]:
        return await self._database.read(
            lambda tx: software.deployments(tx, self._tenant, server_id)
        )

    async def deployed_to(self, server_id: str) -> list[Config]:
        return await self._database.read(
            lambda tx: software.deployed_to(tx, self._tenant, server_id)
        )

    async def delete_deployment(self, deployment_id: str) -> None:
        found = await self.deployment(deployment_id)
        await self._write(found.project_id, lambda tx: software.delete_deployment(tx, found.id))

    async def _write(self, project_id: str, work: Callable[[Transaction], T]) -> T:
        return await self._database.write(subjects.software(project_id), work)


def _config(tx: Transaction, tenant: Tenant, config_id: str) -> Config:
    if found := software.config(tx, tenant, config_id):
        return found
    message = f"Software config with id {config_id} not found"
    raise NotFound("software config", config_id, Problem(message))


def _deployment(tx: Transaction, tenant: Tenant, deployment_id: str) -> Deployment:
    if found := software.deployment(tx, tenant, deployment_id):
        return found
    message = f"Deployment with id {deployment_id} not found"
    raise NotFound("software deployment", deployment_id, Problem(message))
