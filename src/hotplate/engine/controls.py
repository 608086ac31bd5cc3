"""What an environment may put in an operation's way: hooks, and restricted actions."""

from __future__ import annotations

import dataclasses

from hotplate.clock import backoff
from hotplate.engine.books import event_of
from hotplate.engine.failures import Failure, Stopped
from hotplate.engine.graph import Graph, Node
from hotplate.engine.run import Run
from hotplate.records import Action, Event, Instance, Status
from hotplate.store import hooks

_SLOWEST_POLL_S = 1.0


async def before_change(run: Run, graph: Graph, node: Node) -> None:
    if not node.definition.hooks:
        return
    instances = node.resolver.instances(node.definition.name)
    earlier = [i for i in instances if i.was_ready and i.generation < run.generation]
    hook = "pre-update" if earlier else "pre-create"
    if hook in node.definition.hooks:
        current = next((instance for instance in earlier if instance.current), None)
        await _pause(run, graph, hook, event_of(current, 0, "") if current else _unstarted(node))


async def after_change(run: Run, graph: Graph, node: Node, instance: Instance) -> None:
    # From the record, not from this job's decision, so that a resumed operation still waits.
    if instance.generation == run.generation:
        hook = None if instance.is_successor else "post-create"
    else:
        hook = "post-update" if instance.changed_in == run.generation else None
    if hook and hook in node.definition.hooks:
        await _pause(run, graph, hook, event_of(instance, 0, ""))


async def around_deletion(run: Run, instance: Instance, hook: str) -> None:
    if hook in instance.delete_hooks and instance.was_ready:
        await _pause(run, None, hook, event_of(instance, 0, ""))


def demand_permission(run: Run, node: Node | None, instance: Instance, verb: str) -> None:
    """Fail a resource that must not be updated or replaced. Its instance stays as it is."""
    if node is None or verb not in node.definition.restricted_actions:
        return
    if instance.was_ready and not instance.part and not run.is_rollback:
        reason = f"{verb} is restricted for resource."
        event = event_of(instance, run.clock(), reason)
        run.books.emit(dataclasses.replace(event, action=Action.UPDATE, status=Status.FAILED))
        raise Failure(instance.label, reason)


async def _pause(run: Run, graph: Graph | None, hook: str, about: Event) -> None:
    """Wait until a user clears the hook. The operation's deadline bounds this."""
    if run.is_rollback or run.is_forced:
        return
    root_id, path = run.root.id, about.path
    reason = f"{hook.partition('-')[2].upper()} paused until Hook {hook} is cleared"
    event = dataclasses.replace(about, time=run.clock(), reason=reason)
    await run.books.commit_with(lambda tx: hooks.reach(tx, root_id, run.generation, hook, event))
    run.paused[path] = hook
    delays = backoff(run.runtime.rng, run.limits.request_poll_s, _SLOWEST_POLL_S)
    database = run.runtime.database
    with database.news.listener(root_id) as listener:
        while not await database.read(lambda tx: hooks.is_cleared(tx, root_id, path, hook)):
            if graph and graph.stopped:
                del run.paused[path]
                raise Stopped
            await listener.nap(next(delays))
    run.paused.pop(path, None)


def _unstarted(node: Node) -> Event:
    blank = node.resolver.blank(node.definition)
    return Event(
        time=0,
        stack_id=blank.stack_id,
        path=node.path,
        type=blank.written_type,
        action=Action.INIT,
        status=Status.COMPLETE,
        reason="",
    )
