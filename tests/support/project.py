"""A user's project: a Hotplate home, and a cloud that is the sandbox or a real one.

    def test_a_network_is_renamed_in_place(project):
        before = project.up({"resources": {"net": {"type": "OS::Neutron::Net"}}})
        after = project.up('''
            resources:
              net: {type: OS::Neutron::Net, properties: {name: blue}}
        ''')
        assert after.ids == before.ids
        assert project.get("neutron", "networks", after.ids["net"])["network"]["name"] == "blue"

Each command is a fresh simulated process. The sandbox is strict and runs on virtual time, so waits
cost nothing. When a test ends its stacks are deleted, and it fails if the cloud is not as it was.
"""

import asyncio
import json
import os
import random
import re
import textwrap
import time
import uuid
from dataclasses import dataclass

import pytest

from hotplate.cloud.client import Cloud
from hotplate.engine.run import Limits, Runtime
from hotplate.problems import BadInput
from hotplate.records import Action, Options, Tenant
from hotplate.sandbox import Sandbox
from hotplate.service import drifting, moving, protecting, sandbox, saved_plans
from hotplate.service.abandoning import abandon
from hotplate.service.actions import Actions
from hotplate.service.diagnosis import diagnose
from hotplate.service.history import history_of, request_rollback
from hotplate.service.home import Home
from hotplate.service.leftovers import leftovers
from hotplate.service.proposals import Aim
from hotplate.simulation.virtual_time import VirtualClock
from hotplate.store import queries
from hotplate.template import gather
from tests.support.process import Process
from tests.support.shortcuts import SECRET_KEY
from tests.support.wire import Faults, Wire

IMAGE = os.environ.get("HOTPLATE_TEST_IMAGE", "cirros")
FLAVOR = os.environ.get("HOTPLATE_TEST_FLAVOR", "m1.tiny")
OTHER_FLAVOR = os.environ.get("HOTPLATE_TEST_OTHER_FLAVOR", "m1.small")
PUBLIC_NETWORK = os.environ.get("HOTPLATE_TEST_PUBLIC_NETWORK", "public")

_SANDBOX_ACCOUNTS = {"sandbox": "demo", "sandbox-other": "other", "sandbox-admin": "admin"}
_ID_FIELDS = ("id", "alarm_id", "secret_ref", "container_ref", "name")
_INVENTORY = [
    ("nova", "servers", "servers"),
    ("nova", "os-keypairs", "keypairs"),
    ("nova", "os-server-groups", "server_groups"),
    ("cinder", "volumes", "volumes"),
    ("cinder", "snapshots", "snapshots"),
    ("glance", "images", "images"),
    ("neutron", "networks", "networks"),
    ("neutron", "subnets", "subnets"),
    ("neutron", "ports", "ports"),
    ("neutron", "routers", "routers"),
    ("neutron", "floatingips", "floatingips"),
    ("neutron", "security-groups", "security_groups"),
    ("neutron", "security-group-rules", "security_group_rules"),
]


@dataclass
class Result:
    status: str  # Of the command's own operation, such as "CREATE_COMPLETE".
    reason: str
    view: object
    events: list  # Of this command.
    calls: list  # Its cloud calls.
    steps: list  # What its preview foresaw.
    plan: dict | None  # The same, as users get it.

    @property
    def outputs(self):
        return {name: output.value.data for name, output in self.view.stack.outputs.items()}

    @property
    def output_errors(self):
        return {name: out.error for name, out in self.view.stack.outputs.items() if out.error}

    @property
    def ids(self):
        return {resource.path: resource.physical_id for resource in self.view.resources}

    @property
    def statuses(self):
        return {one.path: f"{one.action}_{one.status}" for one in self.view.resources}

    @property
    def writes(self):
        return [call for call in self.calls if call.is_write]


def sources_of(template, parameters=None, environment=None, files=None):
    """Templates and environments are text or data. A template's version may be left out."""

    def text(document):
        return textwrap.dedent(document) if isinstance(document, str) else json.dumps(document)

    if re.search("heat_template_version|TemplateFormatVersion", "".join(template)):
        pass
    elif isinstance(template, dict):
        template = {"heat_template_version": "wallaby", **template}
    else:
        template = "heat_template_version: wallaby\n" + textwrap.dedent(template)
    listed = environment if isinstance(environment, list) else [environment] * bool(environment)
    environments = {f"env{n}.yaml": text(one) for n, one in enumerate(listed)}
    everything = {"template.yaml": text(template), **environments, **(files or {})}

    def read(key):
        if key not in everything:
            raise FileNotFoundError(2, "No such file or directory")
        return everything[key].encode()

    return gather("template.yaml", list(environments), parameters or {}, read)


class Project:
    def __init__(self, folder, *, real):
        self.real = real
        self.home = Home(folder / "home", SECRET_KEY)
        self.clock = time.time if real else VirtualClock()
        self.rng = random.SystemRandom() if real else random.Random(1)
        self.limits = Limits()
        self.extra_types = []
        self.has_guests = False  # Whether the sandbox's servers report and answer by themselves.
        self.public_url = "http://hotplate.invalid" if real else None  # Nothing listens.
        self.cloud_name = os.environ["OS_CLOUD"] if real else "sandbox"
        self.name = f"test-{uuid.uuid4().hex[:8]}" if real else "test"  # The default stack's.
        self.calls, self.notes = [], []
        self.commits, self.crash_at_commit = 0, None
        self._faults, self._logins, self._undo = Faults(), {}, []
        self._sandbox = None if real else Sandbox(None, now=self.clock, rng=random.Random(2))
        if self._sandbox:
            self._sandbox.configure(strict=True)
        self._listings = list(_INVENTORY)
        self.inventory_at_start = self.inventory()

    def as_admin(self):
        """Run the stacks as the administrator, and take the inventory as them. Call it first."""
        self.cloud_name = self.account("admin")
        self.inventory_at_start = self.inventory()

    @property
    def sandbox(self):
        """The simulated cloud. A test that uses it is skipped on a real one."""
        return self._sandbox or pytest.skip("needs the sandbox")

    @property
    def faults(self):
        """A test that uses these is skipped on a real cloud."""
        return self.sandbox and self._faults

    @property
    def faults_on_any_cloud(self):
        """For the few whose point is how a real cloud carries on meanwhile."""
        return self._faults

    def account(self, role):
        """Return the cloud named like this one plus "-admin" or "-other", or skip the test."""
        name = f"{self.cloud_name.removesuffix('-admin')}-{role}"
        try:
            self.get("nova", "flavors", cloud=name)
        except BadInput:
            pytest.skip(f"needs a cloud named {name}")
        return name

    def up(self, template, parameters=None, *, environment=None, files=None, **options):
        """Options: name, cloud, timeout_s, and fails=True to demand failure instead of success."""
        sources = sources_of(template, parameters, environment, files)
        return self.run(lambda process: self.up_in(process, sources, **options))

    def down(self, **options):
        return self.run(lambda process: self.down_in(process, **options))

    def resume(self, *, name=None, cloud=None, fails=False):
        async def request(stacks, approve):
            return await stacks.unfinished(name or self.name, cloud_name=cloud)

        return self.run(lambda process: self._operate(process, request, fails))

    def create(self, template, parameters=None, *, environment=None, fails=False, **options):
        """Create as the API does. The options are those of `records.Options`."""
        sources = sources_of(template, parameters, environment)
        return self._request(
            lambda stacks: stacks.create(self.name, sources, Options(**options)), fails
        )

    def update(
        self, template, parameters=None, *, environment=None, files=None, fails=False, **options
    ):
        async def change(sources, earlier):
            return sources_of(template, parameters, environment, files), Options(**options)

        return self._on_root(lambda stacks, root: stacks.update(root, change), fails)

    def act(self, action, *, fails=False):
        """SUSPEND, RESUME or CHECK."""
        return self._on_root(lambda stacks, root: Actions(stacks).act(root, Action(action)), fails)

    def plan(self, template, parameters=None, *, environment=None, files=None):
        """Return the plan's document."""
        aim = Aim(sources_of(template, parameters, environment, files))
        return self.run(lambda process: saved_plans.make(process.stacks, self.name, aim))

    def rollback(self, to=None, *, fails=False):
        async def request(stacks, approve):
            root = await stacks.root(self.name)
            return await request_rollback(stacks, root, to, approve, timeout_s=600)

        return self.run(lambda process: self._operate(process, request, fails))

    def history(self):
        return self.with_root(history_of)

    def drift(self):
        """Return the entries of the report by path."""
        return {one["path"]: one for one in self.with_root(drifting.report)["drifted"]}

    def fix(self, *, fails=False):
        async def request(stacks, approve):
            root = await stacks.root(self.name)
            return await drifting.request_fix(stacks, root, approve, timeout_s=600)

        return self.run(lambda process: self._operate(process, request, fails))

    def why(self):
        return self.with_root(diagnose)

    def move(self, old_path, new_path):
        self.with_root(lambda stacks, root: moving.move(stacks, root, old_path, new_path))

    def protect(self, path="", on=True):
        change = protecting.protect if on else protecting.unprotect
        self.with_root(lambda stacks, root: change(stacks, root, path))

    def refused_to_go(self):
        """Return what forced deletes have left on the books."""
        return self.run(lambda process: leftovers(process.stacks))["leftovers"]

    def snapshot(self, *, fails=False):
        """Return the snapshot, once it has been taken."""
        self._on_root(lambda stacks, root: Actions(stacks).snapshot(root, "saved"), fails)
        return self.snapshots()[-1]

    def snapshots(self):
        return self.with_root(lambda stacks, root: Actions(stacks).snapshots(root))

    def restore(self, snapshot_id, *, fails=False):
        return self._on_root(lambda stacks, root: stacks.restore(root, snapshot_id), fails)

    def delete_snapshot(self, snapshot_id, *, fails=False):
        return self._on_root(
            lambda stacks, root: Actions(stacks).delete_snapshot(root, snapshot_id), fails
        )

    def mark(self, path, unhealthy=True):
        self.with_root(
            lambda stacks, root: Actions(stacks).mark(root, path, unhealthy=unhealthy, reason="so")
        )

    def abandon(self):
        """Return the "resources" of the abandon data."""
        return self.with_root(abandon).to_adopt()

    def adopt(self, template, resources, parameters=None, *, files=None, fails=False):
        sources = sources_of(template, parameters, None, files)
        return self._request(
            lambda stacks: stacks.create(self.name, sources, Options(), resources), fails
        )

    def with_root(self, use):
        """Run `await use(stacks, root)` in a new simulated process."""

        async def command(process):
            return await use(process.stacks, await process.stacks.root(self.name))

        return self.run(command)

    def refusal(self, template, parameters=None, **options):
        """Return the text with which `up` refuses a template, before it has written anything."""
        already = len(self.calls)
        with pytest.raises(BadInput) as refused:
            self.up(template, parameters, **options)
        assert not [call for call in self.calls[already:] if call.is_write]
        return str(refused.value)

    def stack_names(self):
        def read(tx):
            return list(queries.live_names(tx, Tenant()).values())

        return self.run(lambda process: process.runtime.database.read(read))

    def view(self, name=None):
        async def command(process):
            root = await process.stacks.root(name or self.name, or_deleted=True)
            return await process.stacks.view(root.id)

        return self.run(command)

    async def up_in(self, process, sources, *, name=None, cloud=None, timeout_s=600, fails=False):
        async def request(stacks, approve):
            return await stacks.request_up(
                name or self.name, sources, approve, cloud_name=cloud, timeout_s=timeout_s
            )

        return await self._operate(process, request, fails)

    async def down_in(
        self, process, *, name=None, cloud=None, timeout_s=600, fails=False, force=False
    ):
        async def request(stacks, approve):
            return await stacks.request_down(
                name or self.name, approve, cloud_name=cloud, timeout_s=timeout_s, force=force
            )

        return await self._operate(process, request, fails)

    def run(self, command):
        """Run `await command(process)` in a new simulated process."""
        return self.run_together(command)[0]

    def run_together(self, *commands):
        async def main():
            processes = [Process(self).perform(command) for command in commands]
            return await asyncio.gather(*processes, return_exceptions=True)

        results = self._run_loop(main())
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return results

    def call(self, service, method, *path, cloud=None, **options):
        """Call the cloud behind Hotplate's back. Options: body, query, version."""
        return self._directly(lambda c: c.service(service).request(method, *path, **options), cloud)

    def get(self, service, *path, cloud=None, query=None):
        """Return the reply's JSON, or None for a 404."""
        return self._directly(lambda c: c.service(service).get_or_none(*path, query=query), cloud)

    def wait_until(self, condition, seconds=180):
        for _ in range(seconds * 2):
            if condition():
                return
            self.sleep(0.5)
        raise AssertionError("it did not happen in time")

    def sleep(self, seconds):
        if self.real:
            time.sleep(seconds)
        else:
            self.clock.elapsed += seconds

    def afterwards(self, undo):
        """Call this when the test has ended and its stacks are gone, to remove what it made."""
        self._undo.append(undo)

    def inventory(self):
        async def command(cloud):
            found = set()
            for service, path, key in self._listings:
                steps = path.split("/") if path else ()
                for item in await cloud.service(service).list(*steps, key=key):
                    item = item.get("keypair", item)
                    known_by = next(item[field] for field in _ID_FIELDS if field in item)
                    found.add((key or service, known_by))
            return found

        return self._directly(command, None)

    def watch(self, service, path, key):
        """Add a listing to the inventory, or skip the test if the cloud lacks the service."""

        async def is_offered(cloud):
            return cloud.offers(service)

        if not self._directly(is_offered, None):
            pytest.skip(f"needs {service}")
        before = self.inventory()
        self._listings.append((service, path, key))
        self.inventory_at_start |= self.inventory() - before

    def leftovers(self):
        return self.inventory() - self.inventory_at_start

    def close(self):
        unused = self._faults.clear()
        self.crash_at_commit = None
        for name in self.stack_names():
            for path in self.view(name).root.protected:
                self.name = name
                self.protect(path, on=False)
            self.down(name=name)
        for undo in reversed(self._undo):
            undo()
        assert self.inventory() == self.inventory_at_start
        assert not unused, "these faults never struck"

    async def connect(self, process, name, region):
        def wired(transport):
            return Wire(transport, self._faults, self.calls, process)

        return await self._connect(process.runtime, name, region, wired)

    async def _connect(self, runtime, name, region, wired=lambda transport: transport):
        if not self.real:
            transport = sandbox.SandboxTransport(self._sandbox)
            if self.has_guests:
                transport = sandbox.InhabitedTransport(runtime, self._sandbox)
            return await sandbox.connect(runtime, wired(transport), _SANDBOX_ACCOUNTS[name])

        from hotplate.cloud.http import HttpTransport
        from hotplate.cloud.keystone import KeystoneTokens

        if name not in self._logins:
            tokens = KeystoneTokens(name, region)
            self._logins[name] = tokens, await tokens.log_in(), tokens.tls()
        tokens, token, tls = self._logins[name]
        transport = wired(HttpTransport(tls, tokens.call_timeout_s))
        return Cloud(transport, tokens, token, clock=self.clock, rng=self.rng, calls_per_service=8)

    def _on_root(self, ask, fails):
        async def on_root(stacks):
            await ask(stacks, await stacks.root(self.name))

        return self._request(on_root, fails)

    def _request(self, ask, fails):
        async def request(stacks, approve):
            await ask(stacks)
            return await stacks.unfinished(self.name)

        return self.run(lambda process: self._operate(process, request, fails))

    def _directly(self, use, cloud_name):
        async def command():
            storeless = Runtime(None, None, self.clock, self.rng, self.limits)
            cloud = await self._connect(storeless, cloud_name or self.cloud_name, None)
            try:
                return await use(cloud)
            finally:
                await cloud.close()

        return self._run_loop(command())

    def _run_loop(self, main):
        with asyncio.Runner(loop_factory=None if self.real else self.clock.new_loop) as runner:
            return runner.run(main)

    async def _operate(self, process, request, fails):
        stacks, steps, plans, already = process.stacks, [], [], len(self.calls)

        def approve(plan):
            steps.extend(plan.steps)
            plans.append(plan.document)

        self.sleep(0.001)
        started = self.clock()
        operation = await stacks.see_through(await request(stacks, approve))
        events = [e for e in await stacks.events(operation.root_id) if e.time >= started]
        status, view = (
            f"{operation.action}_{operation.status}",
            await stacks.view(operation.root_id),
        )
        if fails is not None:
            assert operation.status == ("FAILED" if fails else "COMPLETE"), operation.reason
        return Result(
            status,
            operation.reason,
            view,
            events,
            self.calls[already:],
            steps,
            plans[-1] if plans else None,
        )
