"""What users do with stacks. A change is previewed, approved, requested and seen through."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hotplate.cloud.client import Cloud
from hotplate.cloud.names import zones
from hotplate.dispatch.local import LocalDispatch
from hotplate.engine.books import Books
from hotplate.engine.outline import Outline, pseudo_parameters
from hotplate.engine.preflight import cloud_problems
from hotplate.engine.preview import Step, deletion_steps, preview
from hotplate.engine.resolver import Resolver
from hotplate.engine.run import Run, Runtime
from hotplate.problems import BadInput, HotplateError, Problem, closest
from hotplate.records import Binding, Event, Instance, Operation, Root, Status, Summary
from hotplate.service.clouds import Clouds
from hotplate.service.validation import has_errors, in_order
from hotplate.service.views import StackView, read_view
from hotplate.store import operations, queries
from hotplate.store.database import Transaction
from hotplate.template import Blueprint, Sources, compile_stack
from hotplate.values import UNKNOWN, same

DEFAULT_TIMEOUT_S = 3600.0

_STACK_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_.-]{0,254}")
_TRIES_AGAINST_OTHER_REQUESTS = 20

Approve = Callable[[list[Step]], bool]
"""Is shown what would be done, before anything is stored, and refuses by raising.

It returns True to allow whatever else the run may find that it must destroy.
"""


@dataclass(frozen=True, slots=True)
class Ticket:
    """A request that is durable, with the credentials that can run it."""

    operation: Operation
    cloud: Cloud | None
    issued_at: float  # Events from before this are not news to whoever holds the ticket.


@dataclass(frozen=True, slots=True)
class _Existing:
    root: Root
    summary: Summary
    instances: list[Instance]


class Stacks:
    def __init__(
        self,
        runtime: Runtime,
        dispatch: LocalDispatch,
        clouds: Clouds,
        notify: Callable[[Problem | str], None],
    ) -> None:
        self._runtime, self._database = runtime, runtime.database
        self._dispatch, self._clouds, self._notify = dispatch, clouds, notify

    async def request_up(
        self,
        name: str,
        sources: Sources,
        approve: Approve,
        *,
        cloud_name: str | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
    ) -> Ticket:
        """Ask for a stack to be created or updated, once all that can be checked has been."""
        _check_name(name)
        for _ in range(_TRIES_AGAINST_OTHER_REQUESTS):
            try:
                return await self._request_up(name, sources, approve, cloud_name, timeout_s)
            except operations.StackChanged:
                continue
        raise HotplateError(f"Other requests keep changing stack {name!r}. Nothing was changed.")

    async def request_down(
        self,
        name: str,
        approve: Approve,
        *,
        cloud_name: str | None = None,
        timeout_s: float = DEFAULT_TIMEOUT_S,
    ) -> Ticket:
        """Ask for a stack to be deleted. It is no error if it has been already."""
        root = await self.root(name, or_deleted=True)
        instances = await self._database.read(lambda tx: queries.instances(tx, root.id))
        cloud = None
        if await self._database.read(lambda tx: queries.root_named(tx, name)):
            cloud, _ = await self._clouds.of(root, cloud_name)
            approve(deletion_steps(instances))

        now = self._runtime.clock()

        def request(tx: Transaction) -> Operation:
            if queries.root(tx, root.id).binding is not None and root.binding is None:
                raise HotplateError(f"Stack {name!r} has just been given a cloud. Try again.")
            return operations.request_delete(tx, root.id, operations.Terms(timeout_s), now)

        return Ticket(await self._database.write(request), cloud, now)

    async def unfinished(self, name: str, *, cloud_name: str | None = None) -> Ticket:
        """Return a stack's latest operation, ready to be carried on if it has not ended."""
        root = await self.root(name, or_deleted=True)
        operation = await self._database.read(
            lambda tx: queries.operation(tx, root.id, root.generation)
        )
        cloud = None
        if operation.status is Status.IN_PROGRESS:
            cloud, _ = await self._clouds.of(root, cloud_name)
        return Ticket(operation, cloud, self._runtime.clock())

    async def see_through(self, ticket: Ticket) -> Operation:
        """Return the operation once it has ended, whichever process ran it."""
        return await self._dispatch.see_through(
            ticket.operation,
            ticket.cloud,
            lambda: self._notify("Another process is running this stack. Following it."),
        )

    async def root(self, name: str, *, or_deleted: bool = False) -> Root:
        _check_name(name)

        def find(tx: Transaction) -> Root:
            if root := queries.root_named(tx, name):
                return root
            deleted = queries.last_deleted_root(tx, name)
            if deleted and or_deleted:
                return deleted
            if deleted:
                raise BadInput(f"Stack {name!r} has been deleted.")
            names = [root.name for root in queries.live_roots(tx)]
            raise BadInput([Problem(f"There is no stack {name!r}.", None, closest(name, names))])

        return await self._database.read(find)

    async def view(self, root_id: str) -> StackView:
        return await self._database.read(lambda tx: read_view(tx, root_id))

    async def views(self) -> list[StackView]:
        return await self._database.read(
            lambda tx: [read_view(tx, root.id) for root in queries.live_roots(tx)]
        )

    async def events(self, root_id: str, after: int = 0) -> list[Event]:
        return await self._database.read(lambda tx: queries.events(tx, root_id, after))

    def is_interrupted(self, view: StackView) -> bool:
        """Whether the stack has an unfinished operation that no process is running."""
        in_progress = view.operation.status is Status.IN_PROGRESS
        return in_progress and not self._dispatch.has_runner(view.root.id)

    async def _request_up(
        self,
        name: str,
        sources: Sources,
        approve: Approve,
        cloud_name: str | None,
        timeout_s: float,
    ) -> Ticket:
        runtime = self._runtime
        existing = await self._database.read(lambda tx: _existing(tx, name))
        root_id = existing.root.id if existing else str(runtime.new_id())
        generation = existing.root.generation if existing else 0

        def outlined(project_id: object) -> Outline:
            pseudo = pseudo_parameters(name, root_id, project_id)
            return Outline(compile_stack(sources, pseudo=pseudo), runtime.catalog)

        outline = outlined(UNKNOWN)
        uses_project = any("OS::project_id" in text for text in sources.files.values())
        try:
            wants_cloud = outline.needs_cloud or (uses_project and self._clouds.has_default)
            cloud, binding = await self._cloud_for(existing, cloud_name, wants_cloud)
        except HotplateError:
            if has_errors(problems := outline.problems()):
                raise BadInput(in_order(problems)) from None
            raise
        if cloud and sources.needs_zones:
            sources = dataclasses.replace(sources, availability_zones=await zones(cloud))
        if uses_project or sources.needs_zones:
            outline = outlined(cloud.project_id if cloud else "")

        books = Books(existing.instances if existing else [], None, runtime.clock)
        run = Run(runtime, cloud, books, name, generation + 1)
        run.names.on_invented = self._notify
        resolver, earlier = (
            Resolver(run, outline, root_id),
            existing.summary if existing else Summary(),
        )
        problems = outline.problems() + await cloud_problems(resolver, earlier)
        problems += _immutable_problems(outline.blueprint, earlier)
        if has_errors(problems):
            raise BadInput(in_order(problems))
        for warning in in_order(problems):
            self._notify(warning)
        steps = await preview(resolver)
        shown = frozenset(step.destroys for step in steps if step.destroys)
        terms = operations.Terms(timeout_s, None if approve(steps) else shown)

        request = operations.UpRequest(
            root_id=root_id,
            name=name,
            checked_generation=generation,
            sources=sources,
            summary=outline.summary(),
            binding=binding,
            terms=terms,
        )
        now = runtime.clock()
        operation = await self._database.write(lambda tx: operations.request_up(tx, request, now))
        return Ticket(operation, cloud, now)

    async def _cloud_for(
        self, existing: _Existing | None, cloud_name: str | None, wants_cloud: bool
    ) -> tuple[Cloud, Binding] | tuple[None, None]:
        if existing and existing.root.binding:
            return await self._clouds.of(existing.root, cloud_name)
        if cloud_name or wants_cloud:
            return await self._clouds.chosen(cloud_name)
        return None, None


def _check_name(name: str) -> None:
    if not _STACK_NAME.fullmatch(name):
        raise BadInput(
            f"{name!r} is not a valid stack name. Start with a letter, and use at most 255 "
            "letters, digits, underscores, dots and hyphens."
        )


def _existing(tx: Transaction, name: str) -> _Existing | None:
    root = queries.root_named(tx, name)
    if root is None:
        return None
    return _Existing(root, queries.stack(tx, root.id).summary, queries.instances(tx, root.id))


def _immutable_problems(blueprint: Blueprint, earlier: Summary) -> Iterator[Problem]:
    for name in earlier.immutable:
        parameter = blueprint.parameters.get(name)
        if parameter is None or parameter.value.data is UNKNOWN:
            continue
        if not same(earlier.parameters[name].data, parameter.value.data):
            message = f"Parameter {name!r} is immutable, so an update cannot change it."
            yield blueprint.locate(Problem(message, parameter.position))
