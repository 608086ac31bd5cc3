"""The backend that opens the home folder, and runs operations in this process."""

from __future__ import annotations

from typing import Any

from hotplate.backends.base import Ask
from hotplate.problems import HotplateError
from hotplate.records import Action, Status
from hotplate.service import drifting, moving, protecting, saved_plans
from hotplate.service.actions import Actions
from hotplate.service.diagnosis import diagnose
from hotplate.service.documents import (
    Accepted,
    Diagnosis,
    DriftReport,
    Graph,
    History,
    LeftoverList,
    OperationDocument,
    SavedPlan,
)
from hotplate.service.graphs import stack_graph
from hotplate.service.history import history_of, request_rollback
from hotplate.service.leftovers import leftovers
from hotplate.service.proposals import Aim
from hotplate.service.reach import demand_reach_to_resume
from hotplate.service.reports import Reports
from hotplate.service.stacks import Approve, Stacks, Ticket
from hotplate.template import Sources


class LocalBackend(Reports):
    poll_s = 0.2

    def __init__(self, stacks: Stacks, cloud_name: str | None) -> None:
        super().__init__(stacks)
        self._cloud_name = cloud_name
        self._tickets: dict[str, Ticket] = {}  # By stack id. They hold the credentials.

    async def history(self, name: str) -> History:
        return await history_of(self._stacks, await self._stacks.root(name, or_deleted=True))

    async def graph(self, name: str) -> Graph:
        return await stack_graph(self._stacks, await self._stacks.root(name))

    async def why(self, name: str) -> Diagnosis:
        root = await self._stacks.root(name, or_deleted=True)
        return await diagnose(self._stacks, root, self._cloud_name)

    async def drift(self, name: str) -> DriftReport:
        return await drifting.report(self._stacks, await self._stacks.root(name), self._cloud_name)

    async def leftovers(self) -> LeftoverList:
        return await leftovers(self._stacks)

    async def plan(self, name: str, sources: Sources) -> SavedPlan:
        return await saved_plans.make(self._stacks, name, Aim(sources, self._cloud_name))

    async def up(
        self, name: str, wanted: Sources | SavedPlan, ask: Ask, *, rollback: bool
    ) -> Accepted:
        stacks, approve, cloud_name = self._stacks, _approving(ask), self._cloud_name
        if not isinstance(wanted, Sources):
            opened = saved_plans.open_saved(stacks, wanted, name)
            wanted, approve = opened.sources, opened.unless_stale(approve)
            cloud_name = cloud_name or opened.cloud_name
        ticket = await stacks.request_up(
            name, wanted, approve, cloud_name=cloud_name, timeout_s=ask.timeout_s, rollback=rollback
        )
        return await self._keep(ticket)

    async def down(self, name: str, ask: Ask, *, force: bool) -> Accepted:
        ticket = await self._stacks.request_down(
            name, _approving(ask), cloud_name=self._cloud_name, timeout_s=ask.timeout_s, force=force
        )
        return await self._keep(ticket)

    async def rollback(self, name: str, revision: int | None, ask: Ask) -> Accepted:
        stacks, root = self._stacks, await self._stacks.root(name)
        ticket = await request_rollback(
            stacks,
            root,
            revision,
            _approving(ask),
            cloud_name=self._cloud_name,
            timeout_s=ask.timeout_s,
        )
        return await self._keep(ticket)

    async def fix(self, name: str, ask: Ask) -> Accepted:
        stacks, root = self._stacks, await self._stacks.root(name)
        ticket = await drifting.request_fix(
            stacks, root, _approving(ask), cloud_name=self._cloud_name, timeout_s=ask.timeout_s
        )
        return await self._keep(ticket)

    async def move(self, name: str, old_path: str, new_path: str) -> None:
        await moving.move(self._stacks, await self._stacks.root(name), old_path, new_path)

    async def protect(self, name: str, path: str, *, on: bool) -> None:
        change = protecting.protect if on else protecting.unprotect
        await change(self._stacks, await self._stacks.root(name), path)

    async def resume(self, name: str) -> Accepted:
        ticket = await self._stacks.unfinished(name, cloud_name=self._cloud_name)
        runtime, operation = self._stacks.runtime, ticket.operation
        if operation.revision_id and not await self._stacks.dispatch.attended([operation.root_id]):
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


def _approving(ask: Ask) -> Approve:
    return lambda plan: ask.consent.review(plan.document)
