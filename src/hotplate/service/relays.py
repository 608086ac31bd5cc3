"""Finding the resource to which a `RelayType`'s signed URL passes signals on."""

from __future__ import annotations

from hotplate.problems import NotFound
from hotplate.records import Instance, Root, Tenant
from hotplate.service.signals import newest_instance
from hotplate.store import queries, trees
from hotplate.store.database import Transaction
from hotplate.store.trees import Place


def place_of(tx: Transaction, sender: Root, target: str) -> Place:
    """Return the target's stack, which must be of the sender's project."""
    stack_id = target.partition("/")[0]
    tenant = Tenant.of_project(sender.project_id)
    root = queries.root_with_id(tx, stack_id, tenant)
    place = Place.of_root(root) if root else trees.nested_with_id(tx, stack_id, tenant)
    if place is None:
        raise NotFound("stack", stack_id)
    return place


def addressee(tx: Transaction, place: Place, target: str) -> Instance:
    name = target.partition("/")[2]
    found = newest_instance(tx, place.root.id, place.path_of(name))
    if found and found.stack_id == place.id:
        return found
    for moved in queries.instances(tx, place.root.id):  # It keeps the URL of its first place.
        if moved.current and moved.moved_from and moved.moved_from[::2] == [place.id, name]:
            return moved
    raise NotFound("resource", name)
