"""The backend that opens the home folder, and runs operations in this process."""

from __future__ import annotations

from typing import Any

from hotplate.problems import HotplateError
from hotplate.records import Action, Status
from hotplate.service.actions import Actions
from hotplate.service.documents import Accepted, Consent, OperationDocument
from hotplate.service.reach import demand_reach_to_resume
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
        ticket = await self._stacks.unfinished(name, cloud_name=self._cloud_name)
        runtime, operation = self._stacks.runtime, ticket.operation
        if operation.revision_id and not self._stacks.dispatch.has_runner(operation.root_id):
            await demand_reach_to_resume(runtime, ticket.cloud, operation.root_id)
        return await self._keep(ticket)

    async def see_through(self, operation: OperationDocument) -> None:
        await self._stacks.see_through(self._tickets.pop(operation["stack_id"]))

    async def signal(self, name: str, path: str, data: Any) -> None:
        stacks = self._stacks
        root = await stacks.root(name)
        await Actions(stacks).signal(root, path, data)
        number = (await stacks.root(root.id)).generation
        status = (await self.operation(root.id, number))["status"]
        # Only a scaling that this signal began: an earlier one may be waiting for the next signal.
        if number > root.generation and status == f"{Action.SCALE}_{Status.IN_PROGRESS}":
            await self._scale(root.id)

    async def _scale(self, root_id: str) -> None:
        """Nobody else may be there to do it."""
        try:
            ticket = await self._stacks.unfinished(root_id, cloud_name=self._cloud_name)
        except HotplateError as error:
            raise HotplateError(f"The scaling is stored, for `resume` to do. {error}") from error
        if (ended := await self._stacks.see_through(ticket)).status is Status.FAILED:
            raise HotplateError(ended.reason)

    async def _keep(self, ticket: Ticket) -> Accepted:
        self._tickets[ticket.operation.root_id] = ticket
        return await self.accepted(ticket)
