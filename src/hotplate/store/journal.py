"""A job's writes: gathered in memory, committed in order in batches, and fenced by its epoch."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from sqlalchemy import bindparam, delete, insert, select, update

from hotplate.records import Event, Instance, Root, Stack
from hotplate.store import rows, tables
from hotplate.store.database import Database, Transaction
from hotplate.store.errors import Fenced, StoreError

T = TypeVar("T")

_LONGEST_BACKLOG = 128
_GATHERING_S = 0.02  # For writes that nobody waits for, which would each start a commit.

# Building a statement costs more than running it.
_ADD_STACK = insert(tables.stacks)
_CHANGE_STACK = update(tables.stacks).where(tables.stacks.c.id == bindparam("key"))
_ADD_INSTANCE = insert(tables.instances)
_CHANGE_INSTANCE = update(tables.instances).where(tables.instances.c.id == bindparam("key"))
_DROP_INSTANCE = delete(tables.instances).where(tables.instances.c.id == bindparam("key"))
_ADD_EVENT = insert(tables.events)
_ADD_RECEIPT = insert(tables.receipts)
_STANDING = (
    select(*tables.roots.c["epoch", "generation"], tables.operations.c.cancelled)
    .join_from(tables.roots, tables.operations)
    .where(tables.roots.c.id == bindparam("key"))
    .where(tables.operations.c.generation == tables.roots.c.generation)
)


@dataclass(frozen=True, slots=True)
class _Batch:
    inserts: list[dict[str, Any]]
    updates: list[dict[str, Any]]
    deletes: list[dict[str, Any]]
    events: list[dict[str, Any]]
    new_stacks: list[dict[str, Any]] = field(default_factory=list)
    reopened_stacks: list[dict[str, Any]] = field(default_factory=list)
    statuses: list[dict[str, Any]] = field(default_factory=list)


class Journal:
    """`save`, `forget` and `emit` return at once, and are written soon. `commit` waits for them."""

    def __init__(self, database: Database, root: Root, stored: Iterable[Instance | Stack]) -> None:
        self._database, self._root = database, root
        self._stored = {record.id for record in stored}
        self._stacks: dict[str, Stack] = {}
        self._templates: dict[str, Mapping[str, str]] = {}
        self._changed: dict[str, Instance | None] = {}  # None: forgotten.
        self._events: list[Event] = []
        self._new_ids: dict[str, str | None] = {}  # By instance.
        self._waiters: list[asyncio.Future[None]] = []
        self._writer: asyncio.Task[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._is_due = False
        self.is_called_off = False
        """Whether a request had overtaken or cancelled the operation before its last commit."""
        self.failure: Exception | None = None
        """Why a write failed. Nothing is written after that, so the store never has a gap."""

    def save(self, instance: Instance) -> None:
        self._changed[instance.id] = instance
        self._write_soon()

    def save_stack(self, stack: Stack, template: Mapping[str, str] | None = None) -> None:
        """Without a template only its status is written. A new one commits with its template."""
        self._stacks[stack.id] = stack
        if template is not None:
            self._templates[stack.id] = template
        self._write_soon()

    def forget(self, instance: Instance) -> None:
        self._changed[instance.id] = None
        self._write_soon()

    def emit(self, event: Event) -> None:
        self._events.append(event)
        self._write_soon()

    async def commit(self) -> None:
        waiter = asyncio.get_running_loop().create_future()
        self._waiters.append(waiter)
        self._write_now()
        await waiter

    async def flush(self) -> None:
        """Wait until all is written. Unlike `commit`, it makes no write to confirm the epoch."""
        self._write_now()
        if self._writer:
            await asyncio.wait([self._writer])
        if self.failure:
            raise self.failure

    async def catch_up(self) -> None:
        """Wait while much is unwritten, so that no batch keeps the store from others for long."""
        if len(self._changed) > _LONGEST_BACKLOG:
            with contextlib.suppress(Exception):  # It stays in `failure`, for the next commit.
                await self.commit()

    async def commit_with(self, work: Callable[[Transaction], T]) -> T:
        """Commit, and then do more work behind the same fence."""
        await self.commit()
        return await self.write_fenced(work)

    async def write_fenced(self, work: Callable[[Transaction], T]) -> T:
        def fenced(tx: Transaction) -> T:
            self._check_epoch(tx)
            return work(tx)

        return await self._database.write(self._root.id, fenced)

    async def commit_physical_id(self, instance: Instance) -> None:
        """Commit a new object's id. Even a job that has lost its epoch must not lose that."""
        self._new_ids[instance.id] = instance.physical_id
        self.save(instance)
        await self.commit()

    def _write_soon(self) -> None:
        if self._timer is None and not self._is_due:
            self._timer = asyncio.get_running_loop().call_later(_GATHERING_S, self._write_now)

    def _write_now(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._is_due = None, True
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._drain())

    async def _drain(self) -> None:
        while self._is_due:
            self._is_due = False
            has_changes = not self.failure and (self._changed or self._events or self._stacks)
            if not (self._waiters or has_changes):
                return
            waiters, self._waiters = self._waiters, []
            new_ids, self._new_ids = self._new_ids, {}
            try:
                if not self.failure:
                    await self._write(self._take_batch())
            except Exception as error:
                self.failure = error
            if new_ids and isinstance(self.failure, Fenced):
                await self._leave_receipts(new_ids)
            for waiter in waiters:
                if waiter.cancelled():
                    continue
                if self.failure:
                    waiter.set_exception(self.failure)
                else:
                    waiter.set_result(None)

    async def _leave_receipts(self, new_ids: Mapping[str, str | None]) -> None:
        seal = self._database.sealer.seal
        receipts = [
            {"instance_id": key, "root_id": self._root.id, "sealed": seal(physical_id)}
            for key, physical_id in new_ids.items()
        ]
        with contextlib.suppress(StoreError):  # The markers are still there to be found.
            await self._database.write(
                self._root.id, lambda tx: tx.connection.execute(_ADD_RECEIPT, receipts).close()
            )

    def _take_batch(self) -> _Batch:
        # Rows are made here, on the loop, because instances go on changing during the write.
        sealer, root_id = self._database.sealer, self._root.id
        batch = _Batch([], [], [], [rows.event_row(sealer, root_id, e) for e in self._events])
        for instance_id, instance in self._changed.items():
            if instance is None:
                batch.deletes.append({"key": instance_id})
                self._stored.discard(instance_id)
            elif instance_id in self._stored:
                row = rows.instance_row(sealer, root_id, instance)
                batch.updates.append({"key": row.pop("id"), **row})
            else:
                batch.inserts.append(rows.instance_row(sealer, root_id, instance))
                self._stored.add(instance_id)
        for stack_id, stack in self._stacks.items():
            if stack_id not in self._templates:
                batch.statuses.append({"key": stack_id, **rows.status_row(sealer, stack)})
                continue
            row = rows.nested_stack_row(sealer, stack, self._templates[stack_id])
            if stack_id in self._stored:
                batch.reopened_stacks.append({"key": row.pop("id"), **row})
            else:
                batch.new_stacks.append(row)
                self._stored.add(stack_id)
        self._changed, self._events, self._stacks, self._templates = {}, [], {}, {}
        return batch

    async def _write(self, batch: _Batch) -> None:
        def work(tx: Transaction) -> None:
            self._check_epoch(tx)
            for statement, parameters in (
                (_ADD_STACK, batch.new_stacks),
                (_CHANGE_STACK, batch.reopened_stacks),
                (_CHANGE_STACK, batch.statuses),
                (_ADD_INSTANCE, batch.inserts),
                (_CHANGE_INSTANCE, batch.updates),
                (_DROP_INSTANCE, batch.deletes),
                (_ADD_EVENT, batch.events),
            ):
                if parameters:
                    tx.connection.execute(statement, parameters)

        await self._database.write(self._root.id, work)

    def _check_epoch(self, tx: Transaction) -> None:
        """It holds until the commit, because the root is the write's subject."""
        now = tx.connection.execute(_STANDING, {"key": self._root.id}).first()
        if now is None or now.epoch != self._root.epoch:
            raise Fenced
        self.is_called_off = now.cancelled or now.generation != self._root.generation
