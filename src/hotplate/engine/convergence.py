"""The forward walk: each resource is put in place the moment its own dependencies are."""

from __future__ import annotations

import asyncio

from hotplate.engine import creation, handover
from hotplate.engine.application import apply, is_in_doubt, unfitness
from hotplate.engine.context import persist, resource_for
from hotplate.engine.failures import Failure, Stopped, describe
from hotplate.engine.graph import Graph, Node
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Run
from hotplate.plan.decisions import Decision, Desired, Verb, decide, refusals
from hotplate.records import Action, Instance, Status
from hotplate.sdk import ResourceError
from hotplate.store.errors import StoreError
from hotplate.values import leaves


class Convergence:
    def __init__(self, run: Run, failures: list[str]) -> None:
        self._run, self._books = run, run.books
        self._graph = Graph()
        self._unfit: dict[str, str] = {}
        self._failures = failures

    async def converge(self, resolver: Resolver) -> None:
        """Put one stack's resources in place, as part of this tree."""
        nodes = {
            name: Node(resolver.path(name), definition, resolver.outline.types[name], resolver)
            for name, definition in resolver.outline.blueprint.resources.items()
        }
        for node in nodes.values():
            node.dependencies = [nodes[name] for name in sorted(node.definition.depends_on)]
            self._graph.add(node)
            self._run.progress.undecided.add(node.path)
            self._protect(node)
        async with asyncio.TaskGroup() as group:
            for node in nodes.values():
                group.create_task(self._visit(node))

    def _protect(self, node: Node) -> None:
        """Record a policy that saves data at once: the operation may fail before it gets here."""
        for instance in self._books.at(node.path):
            same_type = instance.type == node.type.name
            lets_go = instance.physical_id and instance.physical_id == node.definition.external_id
            policy = "Retain" if lets_go else node.definition.deletion_policy
            if same_type and policy not in ("Delete", instance.deletion_policy):
                instance.deletion_policy = policy
                self._books.save(instance)

    async def _visit(self, node: Node) -> None:
        try:
            for dependency in node.dependencies:
                await self._graph.wait(dependency.done)
            await self._put_in_place(node)
        except Stopped:
            pass
        except StoreError:
            self._graph.stopped = True
            raise
        except Exception as error:
            self._graph.stopped = True
            self._record_failure(node, error)
        node.resolved.set()
        node.done.set()

    async def _put_in_place(self, node: Node) -> None:
        resolver, name = node.resolver, node.definition.name
        before = list(node.dependencies)
        for other in (self._graph.nodes[resolver.path(n)] for n in resolver.named_by(name)):
            if await self._graph.wait_unless_circular(node, other, other.done):
                before.append(other)
        last_change = max((other.last_change for other in before), default=0)

        pins = resolver.compared_with(name)
        desired = await self._resolve(node, pins, last_change, before)
        decision = await self._decide(desired)
        if decision.verb is Verb.REPLACE and pins and (pins.names or pins.reads):
            # A new object gets what the names and attributes mean today.
            desired = await self._resolve(node, None, last_change, before)
            decision = await self._decide(desired)

        instance = await self._carry_out(node, desired, decision, before)
        node.instance = resolver.in_place[name] = instance
        own = (instance, *node.parts.values())
        self._run.progress.in_place.update(one.id for one in own)
        self._run.progress.undecided.remove(node.path)
        replaced = decision.instance
        if replaced and replaced.id in self._unfit:
            await handover.clear_away(self._run, replaced)
        node.last_change = max(last_change, *(one.changed_in for one in own))

    async def _resolve(
        self, node: Node, pins: Instance | None, last_change: int, before: list[Node]
    ) -> Desired:
        """Resolve a resource, putting its helper objects in place on the way."""
        run, resolver = self._run, node.resolver
        written = await persist(
            run, pins, lambda: resolver.resolve(node.definition, pins, last_change)
        )
        node.parts = {}
        while True:
            desired, due = await persist(run, pins, lambda: resolver.expand(written, node.parts))
            for wish in (desired, *due):
                handover.announce_claims(run, wish)
            node.desired = desired
            node.resolved.set()
            if not due:
                return desired
            for part in due:
                decision = await self._decide(part)
                node.parts[part.part] = await self._carry_out(node, part, decision, before)

    async def _decide(self, desired: Desired) -> Decision:
        """Decide, observing first any instance that the decision would rely on and is in doubt."""
        run = self._run
        while True:
            instances = self._books.at(desired.path, desired.part)
            decision = decide(desired, instances, run.generation, self._unfit)
            instance = decision.instance
            if instance is None or decision.verb is Verb.REPLACE or not is_in_doubt(run, instance):
                return decision
            with self._books.failing(instance):
                if not await creation.locate(run, instance):
                    continue
                found = await persist(run, instance, resource_for(run, instance).observe)
                if not (why := unfitness(run, instance, found)):
                    return decision
            self._unfit[instance.id] = why

    async def _carry_out(
        self, node: Node, desired: Desired, decision: Decision, before: list[Node]
    ) -> Instance:
        run = self._run
        if refused := refusals(desired, decision):
            raise ResourceError(" ".join(refusal.message for refusal in refused))
        linked = await self._graph.wait_for_links(node, desired.needs())
        if self._graph.stopped:
            raise Stopped
        chosen = decision.instance if decision.verb in (Verb.KEEP, Verb.UPDATE) else None
        await handover.free_claims(run, self._graph, node, desired, chosen)
        if run.progress.disturbed:
            self._graph.stopped = True  # What was resolved may be stale. The next pass goes on.
            raise Stopped
        if chosen and chosen not in self._books:
            chosen = None  # A handover elsewhere had to delete it meanwhile.

        uses = {other.instance.id for other in (*before, *linked) if other.instance}
        mentioned = set(leaves(desired.properties)) if desired.part else None
        uses |= {p.id for p in node.parts.values() if not mentioned or p.physical_id in mentioned}
        if chosen is None and desired.external_id is not None:
            chosen = await creation.refer(run, desired, desired.external_id)
        elif chosen is None:
            cause = f"replacing, because {decision.cause}" if decision.cause else ""
            chosen = await creation.create(run, desired, uses, cause)
        await apply(run, chosen, desired, uses, decision.cause)
        return chosen

    def _record_failure(self, node: Node, error: Exception) -> None:
        if isinstance(error, Failure) and error.label == node.path:
            reason = error.reason
        else:
            instance = node.resolver.compared_with(node.definition.name) or creation.new_instance(
                self._run, node.resolver.blank(node.definition)
            )
            action = Action.UPDATE if instance.was_ready else Action.CREATE
            self._books.mark(instance, action, Status.FAILED, describe(error))
            reason = instance.reason
        position = node.definition.position
        self._failures.append(f"{node.path} ({position.file}:{position.line}): {reason}")
