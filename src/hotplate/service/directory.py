"""Finding and reading the stacks that one tenant may see. None of this needs a cloud."""

from __future__ import annotations

from hotplate.dispatch import Dispatch
from hotplate.engine.run import Runtime
from hotplate.problems import BadInput, NotFound, NotSupported, Problem, closest
from hotplate.records import Event, Operation, Root, Status, Tenant, is_stack_name, is_uuid
from hotplate.service.definitions import Definition, Definitions
from hotplate.service.views import StackView, read_part, read_view
from hotplate.store import queries, revisions, trees
from hotplate.store.database import Transaction
from hotplate.store.trees import Place
from hotplate.template import Sources

__all__ = ["Directory", "Place", "as_root", "find_root"]

_MOST_NAMES_COMPARED = 100  # For a suggestion. Some clients ask for missing names all the time.


class Directory:
    """A method that takes a `Root`, its id or a `Place` trusts that it was found here."""

    def __init__(self, runtime: Runtime, dispatch: Dispatch, tenant: Tenant) -> None:
        self.runtime, self.dispatch, self.tenant = runtime, dispatch, tenant
        self._database = runtime.database

    async def root(self, name: str, *, or_deleted: bool = False) -> Root:
        """Find a stack by name or id, and refuse one that is nested."""
        return as_root(await self.place(name, or_deleted=or_deleted))

    async def place(self, name: str, *, or_deleted: bool = False) -> Place:
        """Find a stack by name or id. A deleted one has only its id, unless `or_deleted`."""

        def find(tx: Transaction) -> Place:
            if root := find_root(tx, name, self.tenant):
                return Place.of_root(root)
            if is_uuid(name) and (nested := trees.nested_with_id(tx, name, self.tenant)):
                return nested
            is_name = is_stack_name(name)
            if is_name and (nested := trees.nested_named(tx, name, self.tenant)):
                return nested
            deleted = queries.last_deleted_root(tx, name, self.tenant) if is_name else None
            if deleted and or_deleted:
                return Place.of_root(deleted)
            if deleted:
                raise NotFound("stack", name, Problem(f"Stack {name!r} has been deleted."))
            names = queries.live_names(tx, self.tenant, _MOST_NAMES_COMPARED)
            meant = closest(name, names.values())
            raise NotFound("stack", name, Problem(f"There is no stack {name!r}.", None, meant))

        root = await self._database.peek(lambda tx: find_root(tx, name, self.tenant))
        return Place.of_root(root) if root else await self._database.read(find)

    async def view(self, root_id: str, only: str | None = None) -> StackView:
        return await self._database.read(lambda tx: read_view(tx, root_id, only))

    async def part(self, place: Place, depth: int = 0, only: str | None = None) -> StackView:
        return await self._database.read(lambda tx: read_part(tx, place, depth, only))

    async def definition(self, place: Place) -> Definition:
        return await self._database.read(lambda tx: Definitions(tx).of(queries.stack(tx, place.id)))

    async def events(self, root_id: str, after: int = 0) -> list[Event]:
        return await self._database.read(lambda tx: queries.events(tx, root_id, after))

    async def sources(self, root: Root) -> Sources:
        """Return the revision that the stack shows. Nothing in it is masked."""
        return await self._database.read(lambda tx: revisions.get(tx, root.revision_id))

    async def is_interrupted(self, operation: Operation) -> bool:
        """Whether it is unfinished, and no process is running it."""
        in_progress = operation.status is Status.IN_PROGRESS
        return in_progress and not await self.dispatch.attended([operation.root_id])


def as_root(place: Place) -> Root:
    if place.is_nested:
        root = place.root
        raise NotSupported(
            f"Stack {place.name!r} is nested, as {place.path!r}, in the stack {root.name!r} "
            f"({root.id}). Ask this of that stack."
        )
    return place.root


def find_root(tx: Transaction, name: str, tenant: Tenant) -> Root | None:
    if is_uuid(name) and (root := queries.root_with_id(tx, name, tenant)):
        return root
    found = queries.roots_named(tx, name, tenant) if is_stack_name(name) else []
    found = [root for root in found if root.project_id == tenant.project_id] or found
    if len(found) > 1:
        choices = ", ".join(f"{root.id} (project {root.project_id})" for root in found)
        raise BadInput(f"Several projects have a stack {name!r}. Name one by its id: {choices}.")
    return found[0] if found else None
