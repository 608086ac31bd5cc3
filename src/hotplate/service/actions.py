"""What users do to a stack short of changing its template."""

from __future__ import annotations

from typing import Any

from hotplate.engine.books import event_of
from hotplate.problems import BadInput, WrongState
from hotplate.records import Action, Instance, Root, Snapshot, Status
from hotplate.service.signals import admit, deliver, newest_instance
from hotplate.service.stacks import Stacks
from hotplate.service.views import current_instance
from hotplate.store import admission, events, hooks, requests, rewriting, snapshots
from hotplate.store.database import Transaction
from hotplate.template.registry import HOOKS


class Actions:
    def __init__(self, stacks: Stacks) -> None:
        self._stacks, self._runtime = stacks, stacks.runtime
        self._database, self._clock = stacks.runtime.database, stacks.runtime.clock

    async def cancel(self, root: Root, *, rollback: bool) -> None:
        self._stacks.demand_own(root)
        delegation_id = await self._delegation(root) if rollback else None
        await self._stacks.request(
            root.id, lambda tx: requests.cancellation(tx, root.id, delegation_id, rollback=rollback)
        )

    async def act(self, root: Root, action: Action) -> None:
        """Ask for a suspend, a resume or a check."""
        delegation_id = await self._delegation(root)
        await self._stacks.request(
            root.id,
            lambda tx: requests.action(tx, root.id, action, None, delegation_id, self._clock()),
        )

    async def snapshot(self, root: Root, name: str | None) -> Snapshot:
        delegation_id, now = await self._delegation(root), self._clock()
        snapshot = Snapshot(
            id=str(self._runtime.new_id()),
            root_id=root.id,
            name=name,
            action=Action.CREATE,
            status=Status.IN_PROGRESS,
            reason="",
            created_at=now,
            revision_id=root.revision_id,
            resources={},
        )

        def request(tx: Transaction) -> None:
            snapshots.add(tx, snapshot)
            requests.action(tx, root.id, Action.SNAPSHOT, snapshot.id, delegation_id, now)

        await self._stacks.request(root.id, request)
        return snapshot

    async def snapshots(self, root: Root) -> list[Snapshot]:
        return await self._database.read(lambda tx: snapshots.of_root(tx, root.id))

    async def snapshot_named(self, root: Root, snapshot_id: str) -> Snapshot:
        return await self._database.read(lambda tx: snapshots.named(tx, root.id, snapshot_id))

    async def delete_snapshot(self, root: Root, snapshot_id: str) -> None:
        await self.snapshot_named(root, snapshot_id)
        delegation_id = await self._delegation(root)

        def request(tx: Transaction) -> None:
            snapshot = snapshots.named(tx, root.id, snapshot_id)
            if snapshot.status is Status.IN_PROGRESS and snapshot.action is Action.CREATE:
                raise WrongState("Deleting in-progress snapshot is not supported.")
            if snapshot.status is not Status.IN_PROGRESS:
                action = Action.DELETE_SNAPSHOT
                requests.action(tx, root.id, action, snapshot_id, delegation_id, self._clock())
                snapshots.condemn(tx, snapshot)

        await self._stacks.request(root.id, request)

    async def mark(self, root: Root, path: str, *, unhealthy: bool, reason: str) -> None:
        """Have the next update replace a resource, or take that back."""
        self._stacks.demand_own(root)

        def request(tx: Transaction) -> None:
            instance = current_instance(tx, admission.for_rewriting(tx, root.id), path)
            if unhealthy and (instance is None or instance.external):
                raise WrongState(f"The stack has made nothing for {path!r} that it could replace.")
            if instance is None or not (unhealthy or _looks_unhealthy(instance)):
                return
            instance.doubted |= instance.status is Status.FAILED
            instance.unhealthy, instance.reason = unhealthy, reason
            instance.action, instance.updated_at = Action.CHECK, self._clock()
            instance.status = Status.FAILED if unhealthy else Status.COMPLETE
            rewriting.put_instance(tx, root.id, instance)
            events.add(tx, root.id, event_of(instance, instance.updated_at, reason))

        await self._database.write(root.id, request)

    async def signal(self, root: Root, path: str, body: Any) -> None:
        """Clear a hook, or put a signal in a resource's inbox. Either is durable on return."""
        self._stacks.demand_own(root)
        admit(self._runtime, root.id, path, body)

        def request(tx: Transaction) -> None:
            current_instance(tx, root, path)
            if isinstance(body, dict) and "unset_hook" in body:
                _clear_hook(tx, root, path, body["unset_hook"], self._clock())
                return
            # The newest, which may still be waiting for this very signal to become the current.
            deliver(tx, self._runtime, root.id, newest_instance(tx, root.id, path), body)

        await self._stacks.request(root.id, request)

    async def _delegation(self, root: Root) -> str | None:
        stacks = self._stacks
        stacks.demand_own(root)
        cloud, _ = await stacks.access.of(root, None)
        return await stacks.access.delegate(root) if cloud else None


def _looks_unhealthy(instance: Instance) -> bool:
    return instance.unhealthy or (instance.action, instance.status) == (Action.CHECK, Status.FAILED)


def _clear_hook(tx: Transaction, root: Root, path: str, hook: Any, now: float) -> None:
    if hook not in HOOKS:
        raise BadInput(f'Invalid hook type "{hook}" for {path}. It is one of: {", ".join(HOOKS)}.')
    if not hooks.clear(tx, root.id, path, hook, now):
        raise BadInput(f'The "{hook}" hook is not defined on {path}.')
