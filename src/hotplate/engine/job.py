"""One job runs one tree: it takes an epoch, and turns to each new request until none is left."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping

from hotplate.cloud.client import Cloud
from hotplate.engine.books import Books
from hotplate.engine.convergence import Convergence
from hotplate.engine.handover import unlink_users
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.engine.outputs import read_outputs
from hotplate.engine.removal import forget_unmarked_attempts, remove_all, sweep
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Progress, Run, Runtime
from hotplate.records import Action, Binding, Instance, Operation, Output, Phase, Root, Status
from hotplate.store import operations, queries, revisions
from hotplate.store.journal import Journal
from hotplate.template import compile_stack

_MOST_PASSES = 10


def binding_of(cloud: Cloud, name: str | None) -> Binding:
    token = cloud.token
    return Binding(name, token.identity_urls, token.region, token.project_id, token.project_name)


async def run_job(runtime: Runtime, root_id: str, cloud: Cloud | None) -> None:
    """Run a root's operations until it has no unfinished one that these credentials can run."""
    while True:
        root, operation = await runtime.database.write(
            lambda tx: operations.take(tx, root_id, runtime.clock())
        )
        if operation.status is not Status.IN_PROGRESS or not can_run(root, cloud):
            return
        instances = await runtime.database.read(lambda tx: queries.instances(tx, root_id))
        await _Attempt(runtime, cloud if root.binding else None, root, operation, instances).run()


def can_run(root: Root, cloud: Cloud | None) -> bool:
    """Other credentials must never run a stack: their 404s would read as "deleted"."""
    if root.binding is None:
        return True
    return cloud is not None and root.binding.is_same_place(binding_of(cloud, None))


class _Attempt:
    """One epoch's go at one operation."""

    def __init__(
        self,
        runtime: Runtime,
        cloud: Cloud | None,
        root: Root,
        operation: Operation,
        instances: list[Instance],
    ) -> None:
        self._root, self._operation, self._database = root, operation, runtime.database
        self._journal = Journal(runtime.database, root, instances)
        self._books = Books(instances, self._journal, runtime.clock)
        self._run = Run(runtime, cloud, self._books, root.name, operation.generation)
        self._run.approved = operation.approved
        self._failures: list[str] = []
        self._outputs: Mapping[str, Output] | None = None

    async def run(self) -> None:
        for instance in self._books.all():
            self._books.set_wait(instance, None)
        work = asyncio.create_task(self._work())
        try:
            overtaken = await self._supervise(work)
        finally:
            # Waits end at once, and writes under way get their moment of grace.
            work.cancel()
            await asyncio.wait([work])
            error = None if work.cancelled() else work.exception()
            await self._journal.commit()
        if error:
            raise _first_cause(error)
        if not overtaken:
            await self._end(timed_out=work.cancelled())

    async def _supervise(self, work: asyncio.Task[None]) -> bool:
        """Return when the work is done or late, or with True when a newer request has come."""
        run, operation = self._run, self._operation
        while True:
            await asyncio.wait([work], timeout=run.limits.request_poll_s)
            if work.done() or self._journal.failure or run.clock() >= (operation.deadline or 0):
                return False
            generation = await self._database.read(lambda tx: queries.generation(tx, self._root.id))
            if generation != operation.generation:
                return True

    async def _work(self) -> None:
        run, revision_id = self._run, self._operation.revision_id
        forget_unmarked_attempts(run)
        if revision_id is None:
            stack = await self._database.read(lambda tx: queries.stack(tx, self._root.id))
            self._books.redact.learn(v.data for v in stack.summary.parameters.values() if v.secret)
            self._doubt_everything()
            self._failures += map(str, await remove_all(run, self._books.all()))
            self._failures += map(str, await sweep(run, last=not self._failures))
            self._outputs = {}
            return
        outline = await self._outline(revision_id)
        if outline.is_broken:  # It was valid for the Hotplate that accepted it.
            self._failures += [str(p) for p in outline.problems() if p.severity == "error"]
            return
        for _ in range(_MOST_PASSES):
            run.progress, resolver = Progress(), Resolver(run, outline, self._root.id)
            await Convergence(run, self._failures).converge(resolver)
            if not self._failures and not run.progress.undecided:
                await self._remove_unwanted()
            if self._failures or not run.progress.disturbed:
                break
        else:
            self._failures.append("Its resources keep displacing one another.")
        self._failures += map(str, await sweep(run, last=False))
        if not run.progress.undecided:
            self._outputs = await read_outputs(run, resolver)

    async def _outline(self, revision_id: str) -> Outline:
        run, root = self._run, self._root
        sources = await self._database.read(lambda tx: revisions.get(tx, revision_id))
        pseudo = pseudo_parameters(root.name, root.id, run.cloud.project_id if run.cloud else "")
        return Outline(compile_stack(sources, pseudo=pseudo), run.catalog)

    async def _remove_unwanted(self) -> None:
        run = self._run
        unwanted = [i for i in self._books.all() if i.id not in run.progress.in_place]
        failures = await remove_all(run, unwanted, lambda going: unlink_users(run, going))
        self._failures += map(str, failures)

    def _doubt_everything(self) -> None:
        """Should the delete be cut short and the stack wanted again, look before trusting."""
        for instance in self._books.all():
            if instance.type in self._run.catalog and self._run.catalog[instance.type].service:
                self._books.doubt(instance)

    async def _end(self, *, timed_out: bool) -> None:
        run, operation = self._run, self._operation
        late = f"Timed out after {operation.timeout_s:g} s"
        for instance in self._books.all():
            if instance.status is Status.IN_PROGRESS and instance.phase is not Phase.ABANDONED:
                reason = _timed_out(late, instance, run) if timed_out else "It was cut short."
                self._books.mark(instance, instance.action, Status.FAILED, reason)
                if timed_out:
                    self._failures.append(f"{instance.label}: {instance.reason}")
        if timed_out and not self._failures:
            self._failures.append(f"{late}.")
        failure = _headline(operation.action, self._failures)
        await self._journal.commit_with(
            lambda tx: operations.end(tx, operation, failure, self._outputs, run.clock())
        )


def _timed_out(late: str, instance: Instance, run: Run) -> str:
    wait = instance.wait
    if wait is None:
        return f"{late}."
    seen = f" Last seen: {wait.seen}" if wait.seen else ""
    return f"{late}, having waited {run.clock() - wait.since:.0f} s for {wait.what}.{seen}"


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
