"""What each kind of operation does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from hotplate.engine import actions, adoption, copies, drift, scaling
from hotplate.engine.convergence import Convergence
from hotplate.engine.failures import Failure
from hotplate.engine.graph import Graph
from hotplate.engine.handover import unlink_users
from hotplate.engine.outputs import read_outputs
from hotplate.engine.removal import forget_unmarked_attempts, remove_all, sweep
from hotplate.engine.resolver import Resolver, Site
from hotplate.engine.run import Progress, Run
from hotplate.engine.standing import root_outline
from hotplate.records import Action, Operation, Output, Phase, Root, Snapshot
from hotplate.store import queries, snapshots

_MOST_PASSES = 10


class Work:
    """It may be cancelled at any point. What it has found by then stays in its attributes."""

    def __init__(self, run: Run, root: Root, operation: Operation) -> None:
        self._run, self._root, self._operation = run, root, operation
        self._books, self._database = run.books, run.runtime.database
        self.failures: list[str] = []
        self.outputs: Mapping[str, Output] | None = None
        self.remark = ""  # On an operation that succeeds.
        self.graph = Graph()  # Of the pass under way.
        self.is_in_place = False  # All that is wanted is, and the deleting of the old has begun.

    async def do(self) -> None:
        run, operation = self._run, self._operation
        run.approved, run.protected = operation.approved, self._root.protected
        run.is_forced = operation.forced
        if operation.is_automatic_rollback:
            run.own_from = operation.generation - 1
        run.is_rollback = operation.action is Action.ROLLBACK
        forget_unmarked_attempts(run)
        adoption.forget_half_adopted(run)
        if operation.action.queues:
            await self._act()
        elif operation.forced:
            await self._remove_by_force()
        elif operation.revision_id is None:
            await self._remove_everything()
        else:
            await self._converge(operation.revision_id)

    async def _act(self) -> None:
        run, root, action = self._run, self._root, self._operation.action
        await self._learn_secrets()
        if action is Action.DELETE_SNAPSHOT:
            self._note(await copies.discard(run, self._operation.snapshot_id))
            return
        if action is Action.SCALE:
            self.outputs = await scaling.scale(run, root, self.failures)
            return
        if action is not Action.SNAPSHOT:
            step = {Action.SUSPEND: actions.suspend, Action.RESUME: actions.resume}
            self._note(await step.get(action, actions.check)(run))
        # An action's status must not make a broken stack look well. Nor is there a template
        # that a snapshot of it could be restored to.
        if not root.converged or root.good_revision_id is None:
            self.failures.append("The stack's last change did not succeed. Update it first.")
        elif action is Action.SNAPSHOT and (snapshot := await self._snapshot()):
            self._note(await copies.take(run, snapshot, root.good_revision_id))

    async def _remove_everything(self) -> None:
        run, is_final = self._run, self._operation.action is Action.DELETE
        await self._learn_secrets()
        run.doubt_the_cloud()
        self._note(await remove_all(run, self._books.of_resources()))
        if is_final and not self.failures:  # Last: a restored server's disk may rest on its image.
            self._note(await copies.discard_all(run))
        self._note(await sweep(run, last=is_final and not self.failures))
        self.outputs = {}

    async def _remove_by_force(self) -> None:
        """What refuses stays on the books, and fails nothing."""
        run, books = self._run, self._books
        await self._learn_secrets()
        run.doubt_the_cloud()
        before = len(books.of_resources())
        if await remove_all(run, books.of_resources()) and len(books.of_resources()) < before:
            await remove_all(run, books.of_resources())  # What went since may have freed it.
        await copies.discard_all(run)
        await sweep(run, last=all(one.phase is Phase.ABANDONED for one in books.all()))
        if left := [one for one in books.all() if one.phase is not Phase.ABANDONED]:
            self.remark = f", but {len(left)} of its objects refused to go. See: hotplate leftovers"
        self.outputs = {}

    async def _converge(self, revision_id: str) -> None:
        run, operation = self._run, self._operation
        run.revision_id = revision_id
        outline = await root_outline(run, revision_id, run.input_limits)
        if outline.is_broken:  # It was valid for the Hotplate that accepted it.
            self.failures += [str(p) for p in outline.problems() if p.severity == "error"]
            return
        if operation.action is Action.ADOPT:
            run.adoption = await self._database.read(lambda tx: queries.adoption(tx, operation))
        snapshot = await self._snapshot() if operation.snapshot_id else None
        if snapshot:
            self._note(await copies.take_stock(run, snapshot))
        if self.failures:
            return
        await sweep(run, last=False)  # What has landed may be in the way. The last one reports.
        await drift.take_in(run, everything=operation.observes)
        for _ in range(_MOST_PASSES):
            run.progress, resolver = Progress(), Resolver(run, outline, Site(run.root.id))
            self.is_in_place = False
            walk = Convergence(run, self.failures)
            self.graph = walk.graph
            await walk.converge(resolver)
            if not self.failures and not run.progress.undecided:
                await self._remove_unwanted(snapshot)
            if self.failures or not run.progress.disturbed:
                break
        else:
            self.failures.append("Its resources keep displacing one another.")
        self._note(await sweep(run, last=False))
        if snapshot and not self.failures:
            self._note(await copies.put_back(run, snapshot))
        if not run.progress.undecided:
            self.outputs = await read_outputs(run, resolver)

    async def _remove_unwanted(self, restoring: Snapshot | None) -> None:
        run = self._run
        if restoring and (refusals := await copies.refusals(run, restoring)):
            self._note(refusals)
            return
        unwanted = [i for i in self._books.of_resources() if i.id not in run.progress.in_place]
        self.is_in_place = any(instance.is_at_stake for instance in unwanted)
        self._note(await remove_all(run, unwanted, lambda going: unlink_users(run, going)))

    async def _learn_secrets(self) -> None:
        """For an operation that reads no template."""
        stack = await self._database.peek(lambda tx: queries.stack(tx, self._run.root.id))
        self._books.redact.learn_parameters([stack, *self._books.stacks.values()])

    async def _snapshot(self) -> Snapshot | None:
        root_id, snapshot_id = self._run.root.id, self._operation.snapshot_id
        snapshot = await self._database.read(lambda tx: snapshots.get(tx, root_id, snapshot_id))
        if snapshot is None:
            self.failures.append("The snapshot has been deleted.")
        return snapshot

    def _note(self, failures: Iterable[Failure]) -> None:
        self.failures += map(str, failures)
