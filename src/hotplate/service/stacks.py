"""Creating, changing and deleting stacks: previewed, approved, requested and seen through."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from hotplate.cloud.client import Cloud
from hotplate.dispatch import Dispatch
from hotplate.engine.run import Runtime
from hotplate.problems import Busy, Forbidden, NameTaken, NotFound, WrongState
from hotplate.records import (
    Action,
    Operation,
    Options,
    Root,
    Status,
    Tenant,
    check_stack_name,
    status_of,
)
from hotplate.service.access import Access
from hotplate.service.adopting import read_adoption, refuse_managed, refuse_unfit
from hotplate.service.directory import Directory, find_root
from hotplate.service.plans import Plan, approval_of, deletion_plan, plan_of
from hotplate.service.proposals import Aim, Foresight, Notify, Proposal, Target, propose
from hotplate.service.reach import demand_reach
from hotplate.store import admission, history, queries, requests, revisions, snapshots
from hotplate.store.database import Transaction
from hotplate.store.operations import Terms
from hotplate.template import Sources

T = TypeVar("T")

DEFAULT_TIMEOUT_S = Options().timeout_s

_ONE_TEAM = Tenant()
_TRIES_AGAINST_OTHER_REQUESTS = 20

Approve = Callable[[Plan], object]
"""Is shown what would be done, before anything is stored, and refuses by raising."""

Revise = Callable[[Sources, Options], Awaitable[tuple[Sources, Options]]]
"""Makes a stack's next revision and options from its present ones."""


@dataclass(frozen=True, slots=True)
class Ticket:
    """A request that is durable, with the credentials that can run it."""

    operation: Operation
    cloud: Cloud | None
    issued_at: float  # Events from before this are not news to whoever holds the ticket.


class Stacks(Directory):
    def __init__(
        self,
        runtime: Runtime,
        dispatch: Dispatch,
        access: Access,
        notify: Notify,
        tenant: Tenant = _ONE_TEAM,
    ) -> None:
        super().__init__(runtime, dispatch, tenant)
        self.access, self._notify = access, notify

    async def request_up(
        self,
        name: str,
        sources: Sources,
        approve: Approve,
        *,
        cloud_name: str | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        rollback: bool = False,
    ) -> Ticket:
        """Ask for a stack to be created or updated, once all that can be checked has been."""

        async def aim_for(_: Target) -> Aim:
            return Aim(sources, cloud_name)

        return await self.request_planned(
            name, aim_for, approve, timeout_s=timeout_s, rollback=rollback
        )

    async def request_planned(
        self,
        name: str,
        aim_for: Callable[[Target], Awaitable[Aim]],
        approve: Approve,
        *,
        timeout_s: float,
        rollback: bool = False,
    ) -> Ticket:
        """Ask for a change that replaces and deletes nothing but what its plan names."""

        async def attempt() -> Ticket:
            root = await self._database.read(lambda tx: find_root(tx, name, self.tenant))
            target = await self._updatable(root, revives=True) if root else self._new(name)
            proposal = await self._propose(target, await aim_for(target))
            demand_reach(self.runtime, proposal.cloud, proposal.preview)  # Before anyone is asked.
            approve(plan_of(proposal))
            action = proposal.aim.action or (Action.UPDATE if root else Action.CREATE)
            terms = Terms(action, timeout_s, approved=approval_of(proposal), rollback=rollback)
            options = target.root.options if target.root else Options()
            return await self._commit(proposal, options, terms, joins=True)

        return await _against_other_requests(name, attempt)

    async def plan(self, name: str, aim: Aim) -> Proposal:
        """Tell what `request_up` would do. Nothing is stored."""
        root = await self._database.read(lambda tx: find_root(tx, name, self.tenant))
        if root and root.is_deleted:
            raise NotFound("stack", name)
        return await self._propose(await self.target(root) if root else self._new(name), aim)

    async def create(
        self, name: str, sources: Sources, options: Options, adopt: Mapping[str, Any] | None = None
    ) -> Ticket:
        """Ask for a new stack: made afresh, or from the objects in abandon data's "resources"."""
        adoption = None if adopt is None else read_adoption(adopt)
        proposal = await self._propose(await self._unclaimed(name), Aim(sources, adoption=adoption))
        terms = Terms(Action.CREATE, options.timeout_s, rollback=options.rollback)
        if adoption is not None:
            refuse_unfit(adoption, proposal)
            await self._database.read(
                lambda tx: refuse_managed(tx, adoption, proposal, self.runtime.catalog, self.tenant)
            )
            terms = Terms(Action.ADOPT, options.timeout_s, adoption=adoption)
        return await self._commit(proposal, options, terms)

    async def update(self, root: Root, change: Revise, *, observes: bool = False) -> Ticket:
        """Ask for an update that may destroy whatever it must, as Heat's does."""

        async def attempt() -> Ticket:
            target = await self._updatable(root)
            latest = target.root or root
            sources, options = await change(await self.sources(latest), latest.options)
            terms = Terms(Action.UPDATE, options.timeout_s, rollback=options.rollback)
            proposal = await self._propose(target, Aim(sources, observes=observes))
            return await self._commit(proposal, options, terms)

        return await _against_other_requests(root.name, attempt)

    async def restore(self, root: Root, snapshot_id: str) -> Ticket:
        """Ask for a snapshot's revision to be put in place, and then its data."""

        def saved(tx: Transaction) -> Aim:
            snapshot = snapshots.named(tx, root.id, snapshot_id)
            if (snapshot.action, snapshot.status) != (Action.CREATE, Status.COMPLETE):
                state = status_of(snapshot)
                raise WrongState(f"Snapshot {snapshot_id} is {state}, so it cannot be restored.")
            reached = history.last_reached(tx, root.id, snapshot.revision_id)
            return Aim(revisions.get(tx, snapshot.revision_id), undoes_moves_from=reached)

        async def attempt() -> Ticket:
            target = await self._updatable(root)
            options = (target.root or root).options
            proposal = await self._propose(target, await self._database.read(saved))
            terms = Terms(Action.RESTORE, options.timeout_s, snapshot_id=snapshot_id)
            return await self._commit(proposal, options, terms)

        return await _against_other_requests(root.name, attempt)

    async def foresee(self, name: str, root: Root | None, aim: Aim) -> Foresight:
        """Tell what a create or an update would do. Nothing is written."""
        target = await self.target(root) if root else await self._unclaimed(name)
        return (await self._propose(target, aim)).foresight()

    async def request_down(
        self,
        name: str,
        approve: Approve | None = None,
        *,
        cloud_name: str | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
        force: bool = False,
    ) -> Ticket:
        """Ask for a stack to be deleted. It is no error if it has been already."""
        root = await self.root(name, or_deleted=True)
        cloud = delegation_id = None
        # An administrator's own credentials are for another project, so the stored ones stay.
        is_foreign = self.tenant.is_admin and root.project_id != self.tenant.project_id
        instances = []
        if approve or force:
            instances = await self._database.read(lambda tx: queries.instances(tx, root.id))
        if not root.is_deleted or (force and instances):
            if not is_foreign:
                self.demand_own(root)
                cloud, _ = await self.access.of(root, cloud_name)
            await self._database.peek(lambda tx: admission.for_deletion(tx, root.id))
            if approve and not root.is_deleted:
                approve(deletion_plan(self.runtime.catalog, root, instances))
            delegation_id = await self.access.delegate(root) if cloud else None
        now, terms = self.runtime.clock(), Terms(Action.DELETE, timeout_s, forced=force)

        def request(tx: Transaction) -> Operation:
            if queries.root(tx, root.id).binding is not None and root.binding is None:
                raise Busy(f"Stack {root.name!r} has just been given a cloud. Try again.")
            return requests.deletion(tx, root.id, terms, delegation_id, now)

        return Ticket(await self.request(root.id, request), cloud, now)

    async def unfinished(self, name: str, *, cloud_name: str | None = None) -> Ticket:
        """Return a stack's latest operation, ready to be carried on if it has not ended."""
        root = await self.root(name, or_deleted=True)
        operation = await self._database.read(lambda tx: queries.latest_operation(tx, root.id))
        cloud = None
        if operation.status is Status.IN_PROGRESS:
            self.demand_own(root)
            cloud, _ = await self.access.of(root, cloud_name)
        return Ticket(operation, cloud, self.runtime.clock())

    async def see_through(self, ticket: Ticket) -> Operation:
        """Return the operation once it has ended, whichever process ran it."""
        return await self.dispatch.see_through(
            ticket.operation,
            ticket.cloud,
            lambda: self._notify("Another process is running this stack. Following it."),
        )

    async def request(self, root_id: str, work: Callable[[Transaction], T]) -> T:
        """Commit a request, and tell whoever runs stacks."""
        result = await self._database.write(root_id, work)
        self.dispatch.wake(root_id)
        return result

    def demand_own(self, root: Root) -> None:
        """Seeing a stack is not enough to change one that belongs to a Keystone project."""
        tenant = self.tenant
        if root.user_id and not (tenant.user_id and tenant.project_id == root.project_id):
            raise Forbidden(
                f"Stack {root.name!r} belongs to the project {root.project_id}. Change it through "
                "the server, with a token for that project."
            )

    async def target(self, root: Root) -> Target:
        self.demand_own(root)
        return await self._database.read(lambda tx: Target.read(tx, root.id, self.runtime.clock()))

    def _new(self, name: str) -> Target:
        check_stack_name(name)
        return Target(str(self.runtime.new_id()), name, self.tenant.project_id)

    async def _unclaimed(self, name: str) -> Target:
        target = self._new(name)
        if await self._database.peek(lambda tx: queries.roots_named(tx, name, self.tenant)):
            raise NameTaken(name)
        return target

    async def _updatable(self, root: Root, *, revives: bool = False) -> Target:
        def read(tx: Transaction) -> Target:
            target = Target.read(tx, root.id, self.runtime.clock())
            if revives and target.root and target.root.is_deleted and not root.is_deleted:
                raise requests.StackChanged  # Its name is free now.
            admission.for_change(tx, root.id, revives=revives)
            return target

        self.demand_own(root)
        return await self._database.read(read)

    async def _propose(self, target: Target, aim: Aim) -> Proposal:
        return await propose(self.runtime, self.access, self._notify, target, aim)

    async def _commit(
        self, proposal: Proposal, options: Options, terms: Terms, *, joins: bool = False
    ) -> Ticket:
        target, root, aim = proposal.target, proposal.target.root, proposal.aim
        if terms.adoption is None:
            demand_reach(self.runtime, proposal.cloud, proposal.preview)
        # With no good revision a rollback empties the stack, which must not cost what it had.
        has_fallback = bool(root and root.good_revision_id) or not any(
            instance.was_ready for instance in target.instances
        )
        request = requests.Change(
            root_id=target.id,
            name=target.name,
            tenant=self.tenant,
            checked_generation=target.generation,
            checked_moves=len(target.moves),
            sources=proposal.outline.blueprint.sources,
            summary=proposal.preview.summaries[""],
            binding=proposal.binding,
            delegation_id=await self.access.delegate(root) if proposal.binding else None,
            options=options,
            terms=replace(
                terms,
                undoable=has_fallback,
                observes=aim.observes,
                undoes_moves_from=aim.undoes_moves_from,
            ),
            joins=joins,
        )
        now = self.runtime.clock()
        operation = await self._database.write(
            request.subject, lambda tx: requests.change(tx, request, now)
        )
        if operation.revision_id:
            offer = self.runtime.prepared.offer
            offer(operation.revision_id, proposal.pseudo_parameters, proposal.outline)
        self.dispatch.wake(operation.root_id)  # Not the target's, if it joined another's create.
        return Ticket(operation, proposal.cloud, now)


async def _against_other_requests(name: str, attempt: Callable[[], Awaitable[Ticket]]) -> Ticket:
    for _ in range(_TRIES_AGAINST_OTHER_REQUESTS):
        try:
            return await attempt()
        except requests.StackChanged:
            continue
    raise Busy(f"Other requests keep changing stack {name!r}. Nothing was changed.")
