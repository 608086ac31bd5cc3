"""Short ways to write groups, and to see what their members went through."""

import asyncio

from hotplate.records import Status
from tests.support.project import Result
from tests.support.templates import ref, resource


def member(definition):
    return {"type": definition["type"], "properties": definition["properties"]}


def group(count, of, *, update_policy=None, **properties):
    made = resource("Heat::ResourceGroup", count=count, resource_def=member(of), **properties)
    return {**made, "update_policy": update_policy} if update_policy else made


def scaling_group(of, min_size=1, max_size=5, **properties):
    sizes = {"min_size": min_size, "max_size": max_size}
    return resource("Heat::AutoScalingGroup", resource=member(of), **sizes, **properties)


def policy(amount, kind="change_in_capacity", *, of=None, **properties):
    return resource(
        "Heat::ScalingPolicy",
        auto_scaling_group_id=of or ref("g"),
        adjustment_type=kind,
        scaling_adjustment=amount,
        **properties,
    )


def rounds(result: Result, action, of="g"):
    """Return the names of the members that began an action, gathered by when they began it."""
    by_time = {}
    for event in result.events:
        stack, _, name = event.label.rpartition("/")
        if (stack, event.action, event.status) == (of, action, Status.IN_PROGRESS):
            by_time.setdefault(round(event.time - result.events[0].time), set()).add(name)
    return by_time


def killed_after(seconds, command):
    async def doomed(process):
        asyncio.get_running_loop().call_later(seconds, process.crash)
        return await command(process)

    return doomed
