"""One job runs one tree: it takes an epoch, and turns to each new request until none is left."""

from __future__ import annotations

import asyncio
import enum

from hotplate.cloud.client import Cloud, before_each_write
from hotplate.engine import moving
from hotplate.engine.books import Books
from hotplate.engine.failures import Failure
from hotplate.engine.run import Run, Runtime
from hotplate.engine.stalls import Stalls
from hotplate.engine.work import Work
from hotplate.records import Action, Binding, Instance, Operation, Phase, Root, Status
from hotplate.store import operations, queries
from hotplate.store.database import Transaction
from hotplate.store.errors import Fenced
from hotplate.store.journal import Journal
from hotplate.store.news import Listener

_EPOCH_TRUSTED_S = 2  # Far less than it takes for a silent process to be given up for dead.


class _Stop(enum.Enum):
    DONE = enum.auto()
    LATE = enum.auto()
    CALLED_OFF = enum.auto()


def binding_of(cloud: Cloud, name: str | None) -> Binding:
    token = cloud.token
    return Binding(name, token.identity_urls, token.region, token.project_id, token.project_name)


def can_run(root: Root, cloud: Cloud | None) -> bool:
    """Other credentials must never run a stack: their 404s would read as "deleted"."""
    if root.binding is None:
        return True
    return cloud is not None and root.binding.is_same_place(binding_of(cloud, None))


async def run_job(runtime: Runtime, root_id: str, cloud: Cloud | None) -> None:
    """Run a root's operations until it has no unfinished one that these credentials can run."""
    while True:
        root, operation = await take(runtime, root_id)
        if operation.status is not Status.IN_PROGRESS or not can_run(root, cloud):
            return
        await run_operation(runtime, root, operation, cloud)


async def take(runtime: Runtime, root_id: str) -> tuple[Root, Operation]:
    def work(tx: Transaction) -> tuple[Root, Operation]:
        root, operation = operations.take(tx, root_id, runtime.clock())
        if operation.status is Status.IN_PROGRESS and operation.undoes_moves_from is not None:
            moving.undo_for(tx, operation, runtime.clock())  # Only now is no earlier job at work.
            root = queries.root(tx, root_id)
        return root, operation

    return await runtime.database.write(root_id, work)


async def run_operation(
    runtime: Runtime, root: Root, operation: Operation, cloud: Cloud | None
) -> Operation | None:
    """Run what `take` gave, and return it once it has ended. None: it was overtaken."""
    with runtime.database.news.listener(root.id) as listener:
        listener.wake()  # A request may have come since `take`.
        return await (await _Attempt.of(runtime, root, operation, cloud)).run(listener)


async def give_up(
    runtime: Runtime, root: Root, operation: Operation, cause: str
) -> Operation | None:
    """End what `take` gave as failed, because it cannot be run at all."""
    attempt = await _Attempt.of(runtime, root, operation, None)
    return await attempt.end(f"Stack {operation.action} failed: {cause}")


class _Attempt:
    """One epoch's go at one operation."""

    def __init__(self, run: Run, journal: Journal, root: Root, operation: Operation) -> None:
        self._run, self._journal, self._operation = run, journal, operation
        self._books, self._root, self._work = run.books, root, Work(run, root, operation)
        self._confirmed_at = 0.0  # When the epoch was last known to be this job's.

    @classmethod
    async def of(
        cls, runtime: Runtime, root: Root, operation: Operation, cloud: Cloud | None
    ) -> _Attempt:
        def open_books(tx: Transaction) -> tuple[Journal, Books]:
            instances, stacks = queries.instances(tx, root.id), queries.stacks_of(tx, root.id)
            journal = Journal(runtime.database, root, [*instances, *stacks])
            return journal, Books(instances, journal, runtime.clock, stacks)

        journal, books = await runtime.database.read(open_books)
        run = Run(runtime, cloud if root.binding else None, books, root, operation.generation)
        return cls(run, journal, root, operation)

    async def run(self, listener: Listener) -> Operation | None:
        for instance in self._books.all():
            self._books.set_wait(instance, None)
        stop = _Stop.CALLED_OFF if self._operation.cancelled else await self._supervised(listener)
        if stop is _Stop.CALLED_OFF:
            root_id, generation = self._operation.root_id, self._operation.generation
            latest = await self._run.runtime.database.read(
                lambda tx: queries.operation(tx, root_id, generation)
            )
            if latest.status is not Status.IN_PROGRESS:
                return None  # What overtook it carries on with the unfinished instances.
        return await self.end(timed_out=stop is _Stop.LATE)

    async def end(self, failure: str | None = None, *, timed_out: bool = False) -> Operation | None:
        run, operation, work = self._run, self._operation, self._work
        failures, late = work.failures, f"Timed out after {operation.timeout_s:g} s"
        for instance in self._books.all():
            if _is_unfinished(instance) and not instance.is_nest:
                if timed_out:
                    self._books.give_up(instance, instance.action, late)
                    failures.append(str(Failure.of(instance)))
                else:
                    self._books.mark(instance, instance.action, Status.FAILED, "It was cut short.")
        if timed_out:
            for path, hook in run.paused.items():
                failures.append(f"{path}: {late}, waiting for the hook {hook} to be cleared.")
            failures += [] if failures else [f"{late}."]
        _fail_nests(self._books, failures)
        failure = failure or _headline(operation.action, failures)
        await self._journal.flush()
        return await self._journal.write_fenced(
            lambda tx: operations.end(
                tx,
                operation,
                failure,
                work.outputs,
                run.clock(),
                is_in_place=work.is_in_place,
                remark=work.remark,
            )
        )

    async def _supervised(self, listener: Listener) -> _Stop:
        work = asyncio.create_task(self._fenced_work())
        try:
            called_off = await self._watch(work, listener)
        except Fenced:
            await self._hear_creates_out(work)
            raise
        finally:
            # Waits end at once, and writes under way get their moment of grace.
            work.cancel()
            await asyncio.wait([work])
            error = None if work.cancelled() else work.exception()
            self._work.graph.dissolve()
            self._run.dissolve()
            await self._journal.flush()
        if error:
            raise _first_cause(error)
        return _Stop.CALLED_OFF if called_off else _Stop.LATE if work.cancelled() else _Stop.DONE

    async def _hear_creates_out(self, work: asyncio.Task[None]) -> None:
        """Only this job can learn their ids, and nobody is waiting for it to stop."""
        run, self._confirmed_at = self._run, 0.0  # It sends no further write.
        give_up_at = run.clock() + run.limits.longest_call_s
        while not work.done() and run.clock() < give_up_at:
            if not any(one.sending and not one.physical_id for one in self._books.all()):
                return
            await asyncio.wait([work], timeout=run.limits.request_poll_s)

    async def _fenced_work(self) -> None:
        before_each_write.set(self._confirm_epoch)
        await self._work.do()

    async def _confirm_epoch(self) -> None:
        """Stop a process that wakes from a pause. For one that runs, `_watch` often asks."""
        if self._run.clock() - self._confirmed_at > _EPOCH_TRUSTED_S:
            await self._read_news()

    async def _read_news(self) -> bool:
        run, asked_at = self._run, self._run.clock()
        is_called_off, run.protected = await run.runtime.database.peek(
            lambda tx: queries.news_for(tx, self._root, self._operation.generation)
        )
        self._confirmed_at = asked_at
        return is_called_off

    async def _watch(self, work: asyncio.Task[None], listener: Listener) -> bool:
        """Return when the work is done or late, or with True when a request has called it off."""
        run, operation = self._run, self._operation
        stalls = Stalls(run, operation)
        while True:
            left_s = (operation.deadline or 0) - run.clock()
            await listener.nap(min(run.limits.request_poll_s, left_s), or_until=work)
            if isinstance(self._journal.failure, Fenced):
                raise self._journal.failure
            if work.done() or self._journal.failure or run.clock() >= (operation.deadline or 0):
                return False
            if await self._read_news():
                return True
            await stalls.record(self._work.graph)


def _is_unfinished(instance: Instance) -> bool:
    return instance.status is Status.IN_PROGRESS and instance.phase is not Phase.ABANDONED


def _fail_nests(books: Books, failures: list[str]) -> None:
    """Each nested stack around a failure quotes it, innermost first. None is one more failure."""
    causes: dict[str, str] = {}
    for failure in failures:
        for slash in (index for index, letter in enumerate(failure) if letter == "/"):
            causes.setdefault(failure[:slash], failure)
    for nest in sorted(books.nests(), key=lambda nest: -nest.path.count("/")):
        cause = causes.get(nest.path)
        if _is_unfinished(nest) or (cause and nest.current and nest.status is Status.COMPLETE):
            step = nest.action if _is_unfinished(nest) else Action.UPDATE
            books.mark(nest, step, Status.FAILED, cause or "It was cut short.")


def _headline(action: Action, failures: list[str]) -> str | None:
    """The first real cause goes to the top; the others are in the events."""
    if not failures:
        return None
    more = f" ({len(failures) - 1} more failed: see the events.)" if len(failures) > 1 else ""
    return f"Resource {action} failed: {failures[0]}{more}"


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error
