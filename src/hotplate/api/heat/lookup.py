"""Finding the stack that a URL names."""

from __future__ import annotations

from hotplate.api.calls import Call
from hotplate.api.errors import no_such_stack
from hotplate.problems import NotFound
from hotplate.records import Root
from hotplate.service.directory import Place, as_root

STACK = "/v1/{tenant_id}/stacks/{stack_name}/{stack_id}"


async def place_at(
    call: Call, stack_name: str, stack_id: str, *, or_deleted: bool = False
) -> Place:
    """Return the stack of `/stacks/{stack_name}/{stack_id}`. Both must be its own."""
    try:
        place = await call.stacks.place(stack_id)
    except NotFound:
        raise no_such_stack(stack_name) from None
    if (place.name, place.id) != (stack_name, stack_id) or (place.is_deleted and not or_deleted):
        raise no_such_stack(stack_name)
    return place


async def root_at(call: Call, stack_name: str, stack_id: str) -> Root:
    """The same, for what can only be done to a whole tree."""
    return as_root(await place_at(call, stack_name, stack_id))


def stack_url(call: Call, stack_name: str, stack_id: str) -> str:
    return f"{call.url}/stacks/{stack_name}/{stack_id}"
