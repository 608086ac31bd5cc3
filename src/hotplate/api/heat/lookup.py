"""Finding the stack that a URL names."""

from __future__ import annotations

from hotplate.api.calls import Call
from hotplate.api.errors import no_such_stack
from hotplate.problems import NotFound
from hotplate.records import Root

STACK = "/v1/{tenant_id}/stacks/{stack_name}/{stack_id}"


async def stack_at(call: Call, stack_name: str, stack_id: str, *, or_deleted: bool = False) -> Root:
    """Return the stack of `/stacks/{stack_name}/{stack_id}`. Both must be its own."""
    try:
        root = await call.stacks.root(stack_id)
    except NotFound:
        raise no_such_stack(stack_name) from None
    if (root.name, root.id) != (stack_name, stack_id) or (root.is_deleted and not or_deleted):
        raise no_such_stack(stack_name)
    return root


def stack_url(call: Call, stack_name: str, stack_id: str) -> str:
    return f"{call.url}/stacks/{stack_name}/{stack_id}"
