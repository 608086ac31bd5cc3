"""Commands for `Project.run_together`: several processes at work on one stack."""

import asyncio

from hotplate.records import Options
from hotplate.service.actions import Actions
from tests.support.project import sources_of


def later(seconds, command):
    async def delayed(process):
        await asyncio.sleep(seconds)
        return await command(process)

    return delayed


def up(project, template, environment=None, **options):
    sources = sources_of(template, environment=environment)
    return lambda process: project.up_in(process, sources, **options)


def api_update(project, template, **options):
    """Update as the API does, and return the operation once it has ended."""

    async def change(sources, earlier):
        return sources_of(template), Options(**options)

    async def command(process):
        stacks = process.stacks
        return await stacks.see_through(
            await stacks.update(await stacks.root(project.name), change)
        )

    return command


def acting(project, use):
    """Run `await use(actions, root)`, and leave the rest to whoever runs the stack."""

    async def command(process):
        return await use(Actions(process.stacks), await process.stacks.root(project.name))

    return command


def sending(project, *bodies, to="handle"):
    async def send(process):
        root = await process.stacks.root(project.name)
        for body in bodies:
            await Actions(process.stacks).signal(root, to, body)

    return send


def looking(project):
    async def command(process):
        return await process.stacks.view((await process.stacks.root(project.name)).id)

    return command


def history(project, path=""):
    """Return the statuses and reasons of the stack's own events, or of one resource's."""
    events = project.with_root(lambda stacks, root: stacks.events(root.id))
    own = [e for e in events if e.label == path and (path or e.stack_id == e.root_id)]
    return [(f"{e.action}_{e.status}", e.reason) for e in own]


def statuses(project, path=""):
    return [status for status, _ in history(project, path)]
