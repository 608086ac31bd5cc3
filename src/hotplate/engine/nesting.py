"""Opening a nested stack, for runs, previews and readers alike."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterator
from typing import Any

from hotplate.engine import extent
from hotplate.engine.contents import Contents, Owner, compile_contents
from hotplate.engine.context import resource_for
from hotplate.engine.failures import Vanished
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.engine.preflight import immutable_problems, parameter_problems
from hotplate.engine.reader import Nest, Reader
from hotplate.engine.resolver import Resolver, Site
from hotplate.engine.retrying import persist
from hotplate.engine.run import Run
from hotplate.planning.decisions import Desired
from hotplate.planning.paths import is_within
from hotplate.problems import BadInput, HotplateError
from hotplate.records import Instance, Phase, Status, Summary
from hotplate.sdk import Existing, Members, NestType, ResourceError, Situation, Template
from hotplate.sdk.properties import NotKnownYet
from hotplate.store.errors import StoreError
from hotplate.template import Facade
from hotplate.values import UNKNOWN, is_known

INNER_CHANGE = "a resource in it changes"


def contents_of(run: Run, desired: Desired, instance: Instance) -> tuple[NestType[Any], Contents]:
    """Raises `NotKnownYet`."""
    resource = resource_for(run, instance, desired.properties)
    assert isinstance(resource, NestType)
    shape, policy = resource.update_policies, desired.update_policy.data
    if shape and policy is UNKNOWN:
        policy = {}  # Only a preview can meet this, and batches do not change what it shows.
    situation = Situation(
        existing=existing(run, instance),
        update_policy=shape.restore(policy) if shape else None,
        is_rollback=run.is_rollback,
    )
    return resource, resource.contents(situation)


def outline_of(
    parent: Resolver, desired: Desired, instance: Instance | None, contents: Contents
) -> Outline:
    """Compile the contents. Pure, so it can be done on a thread. Raises `NotKnownYet`."""
    name, stack_id = _identity(instance)
    facade = Facade(desired.metadata, desired.update_policy, desired.deletion_policy)
    owner = Owner(parent.outline.blueprint, desired.name, desired.secret_paths, facade)
    pseudo = pseudo_parameters(name, stack_id, parent.run.project_id)
    return parent.outline.below(desired.name, compile_contents(owner, contents, pseudo))


def site_of(
    parent: Resolver, desired: Desired, instance: Instance | None, contents: Contents
) -> Site:
    """Raises `NotKnownYet`."""
    run, region = parent.run, parent.site.region
    if isinstance(contents, Template) and contents.region is not None:
        if not is_known(contents.region):
            raise NotKnownYet
        is_home = run.cloud is None or run.cloud.token.region == contents.region
        region = None if is_home else contents.region
    stack_id = instance and instance.physical_id
    return Site(stack_id or f"new:{desired.path}", f"{desired.path}/", region)


def nest_of(
    resource: NestType[Any], instance: Instance, contents: Contents, stack: Resolver
) -> Nest:
    name, stack_id = _identity(instance)
    arn: Any = UNKNOWN
    if stack_id is not UNKNOWN:
        arn = f"arn:openstack:heat::{stack.run.root.project_id}:stacks/{name}/{stack_id}"
    return Nest(resource, stack, name, arn, listed_names(contents, stack.outline))


def listed_names(contents: Contents, outline: Outline) -> list[str]:
    spares = {one.name for one in contents.spares} if isinstance(contents, Members) else ()
    return [name for name in outline.blueprint.resources if name not in spares]


async def open_nest(
    parent: Resolver, desired: Desired, instance: Instance
) -> tuple[Resolver, Contents]:
    """Check a nested stack against its real values. Raises `BadInput` and `NotKnownYet`."""
    run = parent.run
    if not parent.site.prefix and run.scaled is None:
        run.progress.count("", len(parent.outline.types))
    # Listing members is costly too. A group that is being scaled may be shrinking.
    if run.scaled != desired.path:
        _demand_room(run, desired.path, 0)
    resource, contents = contents_of(run, desired, instance)
    if isinstance(contents, Members):
        await _count_members(parent, desired, instance, len(contents.members))

    def compiled() -> Outline:
        outline = outline_of(parent, desired, instance, contents)
        if errors := [one for one in outline.own_problems() if one.severity == "error"]:
            raise BadInput(dict.fromkeys(errors))
        return outline.warm()

    site = site_of(parent, desired, instance, contents)
    run.cloud_in(site.region)
    outline = await run.runtime.compute(run.root.project_id, compiled)
    if isinstance(contents, Template):
        _demand_room(run, desired.path, len(outline.types))
    child = Resolver(run, outline, site)
    stored = run.books.stacks.get(site.stack_id)
    earlier = stored.summary if stored else Summary()
    if not run.is_rollback:
        problems = await parameter_problems(child, earlier)
        if problems := [*problems, *immutable_problems(outline, earlier)]:
            raise BadInput(problems)
    parent.nests[desired.name] = nest_of(resource, instance, contents, child)
    return child, contents


async def _count_members(parent: Resolver, group: Desired, instance: Instance, count: int) -> None:
    """Refuse a group by what its members will hold, before any of them is compiled."""
    run = parent.run
    if run.scaled == group.path and count <= len(existing(run, instance)):
        return
    _demand_room(run, group.path, count)
    if count > 1:
        each = await run.runtime.compute(
            run.root.project_id, lambda: extent.within_member(parent.outline, group.name)
        )
        opening = count - len(existing(run, instance)) if run.scaled == group.path else count
        _demand_room(run, group.path, count, foreseen=opening * each)


def _demand_room(run: Run, path: str, resources: int, foreseen: int = 0) -> None:
    run.progress.count(path, resources)
    if run.progress.size + foreseen > run.input_limits.resources:
        raise ResourceError(f"The stack would have more than {run.input_limits.told('resources')}.")


def count_standing(run: Run, group: Instance, newcomers: Collection[str]) -> None:
    """Before a group is scaled, count the resources of the stacks that will not be opened."""
    opened = {one.id for one in run.books.within(f"{group.path}/{name}" for name in newcomers)}
    others = (one for one in run.books.of_resources() if one.stack_id != group.physical_id)
    run.progress.count("", len({one.path for one in others if one.id not in opened}))


def with_masks(desired: Desired, contents: Contents, child: Outline) -> Desired:
    """Also mask the properties that only the nested stack knows to be secret."""
    secret = desired.secret_properties | child.secret_inputs(contents)
    return dataclasses.replace(desired, secret_properties=secret & desired.properties.keys())


def strays(run: Run, child: Resolver, wanted: list[str]) -> Iterator[Instance]:
    """Yield what a nested stack has made for resources that it no longer has."""
    paths = set(map(child.path, wanted))
    for instance in run.books.in_stack(child.site.stack_id):
        if instance.path not in paths and instance.phase is not Phase.ABANDONED:
            yield instance


async def note_reference(group: Resolver, member: Instance) -> None:
    """A removal policy may name a member by what `get_resource` gave, when its template is gone."""
    run, reader = group.run, Reader(group.run, group, {})
    if not (member.is_nest or run.catalog[member.type].referenced_by):
        return
    try:
        value = await persist(
            run, None, lambda: reader.evaluate(lambda s: s.reference(member.name))
        )
    except (Vanished, StoreError):
        raise
    except HotplateError:
        return  # Whatever uses it will fail, and say why.
    reference = str(value.data) if isinstance(value.data, str | int) else None
    if reference != member.reference:
        member.reference = reference
        run.books.save(member)


def _identity(instance: Instance | None) -> tuple[Any, Any]:
    if instance is None or instance.physical_id is None:
        return UNKNOWN, UNKNOWN
    return instance.default_name, instance.physical_id


def existing(run: Run, nest: Instance) -> dict[str, Existing]:
    shown: dict[str, Instance] = {}
    for one in run.books.in_stack(nest.physical_id or ""):
        is_member = not one.part and one.phase is not Phase.ABANDONED
        if is_member and not (one.name in shown and shown[one.name].current):
            shown[one.name] = one
    return {
        name: Existing(
            one.physical_id,
            one.reference or one.physical_id,
            one.was_ready,
            one.status is Status.FAILED or one.unhealthy or one.gone,
            has_arrived=any(inner.has_arrived for inner in run.books.with_contents(one)),
            is_protected=any(is_within(path, one.path) for path in run.protected),
        )
        for name, one in shown.items()
    }
