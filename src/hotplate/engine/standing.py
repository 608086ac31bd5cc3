"""A tree as it stands, for evaluating a revision against what exists without changing anything."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from hotplate.engine import nesting
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.engine.reader import Nest
from hotplate.engine.resolver import Resolver, Site
from hotplate.engine.run import Run
from hotplate.limits import InputLimits
from hotplate.planning.decisions import Desired
from hotplate.problems import HotplateError
from hotplate.records import Instance
from hotplate.sdk.properties import NotKnownYet
from hotplate.store import revisions
from hotplate.template import compile_stack


async def root_outline(run: Run, revision_id: str, limits: InputLimits) -> Outline:
    root = run.root
    pseudo = pseudo_parameters(root.name, root.id, run.project_id)
    outline = None if run.is_preview else run.runtime.prepared.take(revision_id, pseudo)
    if outline is None:
        sources = await run.runtime.database.read(lambda tx: revisions.get(tx, revision_id))

        def compiled() -> Outline:
            return Outline(compile_stack(sources, pseudo=pseudo, limits=limits), run.catalog).warm()

        outline = await run.runtime.compute(root.project_id, compiled)
    if not run.is_preview:
        outline.blueprint.budget.lift_total_time()
    return outline


async def standing(run: Run, revision_id: str) -> Standing:
    """The run's books must have the instances of the whole tree."""
    outline = await root_outline(run, revision_id, run.catalog.limits.for_stored())
    return Standing(run, outline, Site(run.root.id))


class Standing(Resolver):
    """Whatever has an id counts as in place, and a nested stack opens when it is asked for."""

    def __init__(self, run: Run, outline: Outline, site: Site) -> None:
        super().__init__(run, outline, site)
        self._children: dict[str, Standing | None] = {}
        for name, resource_type in outline.types.items():
            made = [
                one
                for one in self.instances(name)
                if one.physical_id and one.type == resource_type.name and not one.gone
            ]
            if made:
                self.in_place[name] = max(made, key=relevance)

    async def at(self, path: str) -> Standing | None:
        """Return the stack of that path below this one, if the revision has it and it exists."""

        def opened() -> Standing | None:
            stack: Standing | None = self
            for name in filter(None, path.split("/")):
                stack = stack.child(name) if stack else None
            return stack

        return await self.run.runtime.compute(self.run.root.project_id, opened) if path else self

    async def open_all(self, names: Iterable[str], but: str = "") -> None:
        """Open these and all below them beside the event loop, except the one at a path."""

        def open_below(stack: Standing, names: Iterable[str]) -> None:
            for name in names:
                if stack.path(name) != but and (child := stack.child(name)):
                    open_below(child, child.in_place)

        await self.run.runtime.compute(self.run.root.project_id, lambda: open_below(self, names))

    def child(self, name: str) -> Standing | None:
        if name not in self._children:
            self._children[name] = None
            if name in self.in_place and self.in_place[name].is_nest:
                with contextlib.suppress(NotKnownYet, HotplateError):
                    self._children[name] = self._open(name, self.in_place[name])
        return self._children[name]

    def nest(self, name: str) -> Nest | None:
        self.child(name)
        return super().nest(name)

    def applied(self, name: str) -> Desired:
        """Return a resource that is in place, as its record has it."""
        instance = self.in_place[name]
        return Desired(
            stack_id=instance.stack_id,
            path=instance.path,
            type=self.outline.types[name],
            written_type=instance.written_type,
            source=instance.source,
            region=instance.region,
            properties=instance.properties,
            secret_properties=frozenset(instance.secret_properties),
            secret_paths=frozenset(instance.secret_paths),
            metadata=instance.metadata,
            update_policy=instance.update_policy,
            deletion_policy=instance.deletion_policy,
            external_id=instance.physical_id if instance.external else None,
            delete_hooks=instance.delete_hooks,
            names=instance.names,
            reads=instance.reads,
            read_in=instance.read_in,
        )

    def _open(self, name: str, instance: Instance) -> Standing:
        desired = self.applied(name)
        resource, contents = nesting.contents_of(self.run, desired, instance)
        outline = nesting.outline_of(self, desired, instance, contents)
        child = Standing(self.run, outline, nesting.site_of(self, desired, instance, contents))
        self.nests[name] = nesting.nest_of(resource, instance, contents, child)
        return child


def relevance(instance: Instance) -> tuple[bool, bool, float]:
    """One that is being made is what its guest and its waiting dependants mean."""
    return instance.is_coming, instance.current, instance.created_at
