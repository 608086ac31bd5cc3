"""The copy that `deletion_policy: Snapshot` takes: made once, and never a stale one."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from hotplate.sdk import Context, Observation, ResourceError, State

IMAGE_KEY = "hotplate_image"
"""In a volume snapshot's metadata: the id of the server's last image, whose data it holds."""

_FRESH_FOR_S = 300


async def take(
    context: Context,
    noun: str,
    *,
    start: Callable[[str], Awaitable[object]],
    look: Callable[[str], Awaitable[Observation]],
) -> None:
    """Make the copy and wait for it. `start` is given a label, by which `look` finds the copy."""
    label = await _label(context, look)

    async def started() -> bool:
        return (await look(label)).state is not State.GONE

    async def settled() -> Observation:
        found = await look(label)
        return found if found.state is State.PENDING else Observation.ready({"found": found})

    await context.once(f"the {noun} {label}", done=started, send=lambda: start(label))
    found: Observation = (await context.until(f"the {noun}", settled)).body["found"]
    del context.memo["last_copy"]  # Should this deletion fail, the next needs a copy of its own.
    if found.state is not State.READY:
        await context.save()
        raise ResourceError(f"The {noun} failed, so nothing was deleted: {found.seen}")
    context.note(f"Saved as {noun} {found.body['id']}.")


async def _label(context: Context, look: Callable[[str], Awaitable[Observation]]) -> str:
    # A copy that was interrupted is taken up again, unless the object may have been in use since.
    if earlier := context.memo.get("last_copy"):
        is_resumed = earlier["operation"] == context.operation
        fresh = is_resumed and context.now() - earlier["at"] < _FRESH_FOR_S
        if fresh or (await look(earlier["label"])).state is State.PENDING:
            return str(earlier["label"])
    label = f"{context.default_name}-{context.random.getrandbits(32):08x}"
    context.memo["last_copy"] = {
        "label": label,
        "at": context.now(),
        "operation": context.operation,
    }
    await context.save()
    return label
