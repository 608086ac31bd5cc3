"""The backend that opens the home folder, and runs operations in this process."""

from __future__ import annotations

from typing import Any

from hotplate.service.actions import Actions
from hotplate.service.documents import Accepted, Consent, OperationDocument
from hotplate.service.reports import Reports, asking
from hotplate.service.stacks import Stacks, Ticket
from hotplate.template import Sources


class LocalBackend(Reports):
    poll_s = 0.2

    def __init__(self, stacks: Stacks, cloud_name: str | None) -> None:
        super().__init__(stacks)
        self._cloud_name = cloud_name
        self._tickets: dict[str, Ticket] = {}  # By stack id. They hold the credentials.

    async def up(self, name: str, sources: Sources, consent: Consent, timeout_s: float) -> Accepted:
        ticket = await self._stacks.request_up(
            name, sources, asking(consent), cloud_name=self._cloud_name, timeout_s=timeout_s
        )
        return await self._keep(ticket)

    async def down(self, name: str, consent: Consent, timeout_s: float) -> Accepted:
        ticket = await self._stacks.request_down(
            name, asking(consent), cloud_name=self._cloud_name, timeout_s=timeout_s
        )
        return await self._keep(ticket)

    async def resume(self, name: str) -> Accepted:
        return await self._keep(await self._stacks.unfinished(name, cloud_name=self._cloud_name))

    async def see_through(self, operation: OperationDocument) -> None:
        await self._stacks.see_through(self._tickets.pop(operation["stack_id"]))

    async def signal(self, name: str, path: str, data: Any) -> None:
        await Actions(self._stacks).signal(await self._stacks.root(name), path, data)

    async def _keep(self, ticket: Ticket) -> Accepted:
        self._tickets[ticket.operation.root_id] = ticket
        return await self.accepted(ticket)
