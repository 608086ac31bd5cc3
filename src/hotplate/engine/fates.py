"""What will become of a holder whose own resource cannot have its turn before the taker's."""

from __future__ import annotations

import enum

from hotplate.cloud.names import NameNotUsable
from hotplate.engine import controls, nesting
from hotplate.engine.choice import from_records
from hotplate.engine.graph import Node
from hotplate.engine.policies import protect, protect_replaced
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Run
from hotplate.planning.decisions import Desired, Verb
from hotplate.problems import BadInput
from hotplate.records import Instance
from hotplate.sdk import Claim, ResourceError
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import EvaluationError
from hotplate.values import is_known


class Fate(enum.Enum):
    WANTS_IT = enum.auto()  # Its resource still wants the claim.
    GOES = enum.auto()  # It is replaced or removed, however the unknown values turn out.
    MAY_STAY = enum.auto()


async def foretell(run: Run, owner: Node, holder: Instance, claim: Claim) -> Fate:
    """`owner` is the holder's resource, or a nested stack around it that is not open yet."""
    try:
        return await _foretell(run, owner, holder, claim)
    except (NotKnownYet, BadInput, EvaluationError, NameNotUsable, ResourceError):
        return Fate.MAY_STAY  # If that is a mistake, its resource reports it in its own turn.


async def _foretell(run: Run, node: Node, holder: Instance, claim: Claim) -> Fate:
    resolver, name = _looking_ahead(node), node.definition.name
    last_change = max((other.last_change for other in node.dependencies), default=0)
    pins = resolver.compared_with(name)
    written = await resolver.resolve(node.definition, pins, last_change)
    if node.path != holder.path:
        return await _within(run, node, written, holder, claim) if written.is_nest else Fate.GOES

    wishes: dict[str, Desired] = {}
    parts: dict[str, Instance] = {}
    async for desired, due in resolver.expansions(written, parts, pins):
        wishes |= {wish.part: wish for wish in (desired, *due)}
        for part in due:
            if kept := from_records(run, part, run.books.at(part.path, part.part)).kept:
                parts[part.part] = kept
    if any(claim.collides_with(one) for wish in wishes.values() for one in wish.claims()):
        return Fate.WANTS_IT
    if holder.part not in wishes:
        return Fate.GOES if is_known(written.properties) else Fate.MAY_STAY
    decision = from_records(run, wishes[holder.part], [holder])
    if decision.kept or not decision.certain:
        return Fate.MAY_STAY
    controls.demand_permission(run, node, holder, Verb.REPLACE)
    holder.delete_hooks = []  # Its resource stays.
    return Fate.GOES


async def _within(run: Run, node: Node, nest: Desired, holder: Instance, claim: Claim) -> Fate:
    """Look into a nested stack, with the safeguards that opening it would put up."""
    decision = from_records(run, nest, run.books.at(node.path))
    protect_replaced(run.books, decision)
    instance = decision.instance
    if instance is None or not (decision.kept or decision.certain):
        return Fate.MAY_STAY
    if decision.kept is None:
        controls.demand_permission(run, node, instance, Verb.REPLACE)
        return Fate.GOES
    _, contents = nesting.contents_of(run, nest, instance)
    outline = await run.runtime.compute(
        run.root.project_id, lambda: nesting.outline_of(node.resolver, nest, instance, contents)
    )
    if any(problem.severity == "error" for problem in outline.own_problems()):
        return Fate.MAY_STAY
    child = Resolver(run, outline, nesting.site_of(node.resolver, nest, instance, contents))
    protect(child)
    name, fate = holder.path.removeprefix(child.site.prefix).partition("/")[0], Fate.GOES
    if name in nesting.listed_names(contents, outline):
        inner = Node(
            child.path(name), outline.blueprint.resources[name], outline.types[name], child
        )
        fate = await _foretell(run, inner, holder, claim)
    if fate is Fate.GOES:
        controls.demand_permission(run, node, instance, Verb.UPDATE)
        run.books.save(instance)  # A group must remember whom it removed, once that one is gone.
    return fate


def _looking_ahead(node: Node) -> Resolver:
    """Return a resolver in which what is not in place yet keeps its id, or else is unknown.

    That can only understate a change: if such an object is replaced, its id is one that nobody has.
    """
    real, outline = node.resolver, node.resolver.outline
    ahead = Resolver(real.run, outline, real.site)
    for name in outline.after[node.definition.name]:
        resource_type, instances = outline.types[name], real.instances(name)
        if name in real.in_place:
            ahead.in_place[name] = real.in_place[name]
            if nest := real.nest(name):
                ahead.nests[name] = nest
        # The id of an unmarked type may be chosen, as a key pair's is.
        elif len(instances) == 1 and resource_type.kind and resource_type.marked:
            (only,) = instances
            is_managed = outline.blueprint.resources[name].external_id is None
            if is_managed and only.type == resource_type.name and only.physical_id:
                ahead.in_place[name] = only
                ahead.changing.add(name)
    return ahead
