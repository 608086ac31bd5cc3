"""What the stack intends for another object."""

from __future__ import annotations

from hotplate.sdk import Context


def is_leaving(context: Context, physical_id: str) -> bool:
    """Whether the stack has this object and is about to delete it."""
    return context.stack_needs(physical_id) and not context.stack_keeps(physical_id)
