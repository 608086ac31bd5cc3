"""A handle's object in Swift, from which guests' reports are moved into its inbox."""

from __future__ import annotations

from hotplate.resources.signals.reports import heat_report
from hotplate.resources.swift import guest_container
from hotplate.resources.swift.storage import Storage
from hotplate.sdk import Context, ResourceError, Signal


async def set_up(context: Context, name: str) -> None:
    """Nothing is written: the first report makes the object."""
    storage = guest_container.of(context)
    context.memo.update(container=storage.name, temp_url=await storage.temp_url("PUT", name))


async def collect(context: Context, name: str) -> None:
    storage = Storage(context.cloud, context.memo["container"])
    if await storage.headers() is None:
        raise ResourceError(
            f"The Swift container {storage.name} is gone, so no report can reach {context.name}. "
            "Repair the stack's drift, mark the handle unhealthy, and update."
        )
    async with context.exclusively(name):  # Several conditions may wait on one handle.
        ignored = context.memo.setdefault("ignored", [])
        known = {one.body.get("stamp") for one in await context.signals()}.union(ignored)
        async for version in storage.history(name, known):
            try:
                report = heat_report(version.document())
            except ResourceError as error:
                ignored.append(version.stamp)
                context.note(f"A report in Swift is ignored. {error}")
                await context.save()
            else:
                await context.receive(Signal({**report.body, "stamp": version.stamp}, report.note))
