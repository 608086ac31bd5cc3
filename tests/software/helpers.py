"""Templates with deployments, and a guest that runs them while a command is under way."""

import asyncio
import contextlib

from hotplate.records import Tenant
from hotplate.service.actions import Actions
from hotplate.service.software import Software
from hotplate.store import queries, software
from hotplate.store.errors import StoreError
from tests.support.templates import ref, resource, stack

SUCCESS = {"deploy_stdout": "done\n", "deploy_stderr": "", "deploy_status_code": 0}
FAILURE = {"deploy_stdout": "", "deploy_stderr": "trying\nno disk\n", "deploy_status_code": 3}
EVERY_ACTION = ["CREATE", "UPDATE", "DELETE", "SUSPEND", "RESUME"]


def config(text="install", **properties):
    return resource("Heat::SoftwareConfig", **{"config": text, "group": "script"} | properties)


def deployment(kind="Software", **properties):
    defaults = {"config": ref("config"), "server": ref("box")}
    return resource(f"Heat::{kind}Deployment", **defaults | properties)


def deploying(outputs=None, **resources):
    """A server outside Nova, a config and its deployment, unless others are given."""
    usual = {"box": resource("Heat::DeployedServer"), "config": config(), "job": deployment()}
    return stack(outputs, **usual | resources)


def inputs(derived):
    return {one["name"]: one["value"] for one in derived["inputs"]}


def records(project):
    """Return the project's deployments and configs."""

    async def read(process):
        kept = Software(process.runtime, Tenant())
        return await kept.deployments(None), await kept.configs(None, None)

    return project.run(read)


class Guests:
    """Runs each config once, as heat-config does, during every command of a project.

    `answer(config)` gives a signal's body, or None to stay silent. Each run takes `seconds`.
    """

    def __init__(self, project):
        self.answer, self.seconds = lambda derived: SUCCESS, 0.1
        self.ran, self._answered = [], set()
        self._operate = project._operate
        project._operate = self._operate_with_guests

    @property
    def actions(self):
        return [inputs(derived)["deploy_action"] for derived in self.ran]

    @property
    def texts(self):
        return [derived["config"] for derived in self.ran]

    async def _operate_with_guests(self, process, request, fails):
        polling = asyncio.create_task(self._poll(process))
        try:
            return await self._operate(process, request, fails)
        finally:
            polling.cancel()
            with contextlib.suppress(asyncio.CancelledError, StoreError):  # It may have crashed.
                await polling

    async def _poll(self, process):
        def read(tx):
            return [
                (one, software.config(tx, Tenant(), one.config_id).document())
                for one in software.deployments(tx, Tenant(), None)
            ]

        pause = 0.05
        while not process.dead:
            await asyncio.sleep(pause := min(pause * 1.2, 10))
            for record, derived in await process.runtime.database.read(read):
                if derived["id"] not in [one["id"] for one in self.ran]:
                    self.ran.append(derived)
                if derived["id"] not in self._answered:  # It tries until it gets through.
                    pause = 0.05
                    await asyncio.sleep(self.seconds)
                    if (body := self.answer(derived)) is not None and record.awaited_by:
                        await signal(process, record.awaited_by, record.id, body)
                    self._answered.add(derived["id"])


async def signal(process, root_id, deployment_id, body):
    def read(tx):
        paths = [i.path for i in queries.instances(tx, root_id) if i.physical_id == deployment_id]
        return queries.root(tx, root_id), paths[0]

    root, path = await process.runtime.database.read(read)
    await Actions(process.stacks).signal(root, path, body)
