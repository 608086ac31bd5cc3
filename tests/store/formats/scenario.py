"""The stacks in a fixture. Between them they fill every sealed column."""

import contextlib
import dataclasses
import math
import random

import pytest

from hotplate.records import Action, Options, Wait
from hotplate.sandbox import Sandbox
from hotplate.service.actions import Actions
from hotplate.store import delegations, operations, queries, shared_secrets
from hotplate.store.errors import Fenced
from hotplate.store.journal import Journal
from tests.support.groups import group, killed_after, policy, scaling_group
from tests.support.guests import attributes, cfn_handle, condition, handle
from tests.support.process import Crashed
from tests.support.project import Project, sources_of
from tests.support.templates import (
    attr,
    files,
    nested,
    net,
    param,
    probe,
    ref,
    resource,
    stack,
    value,
)

PASSWORD = "a hidden password"

_LONG_AGO = 1_700_000_000.0  # So every deadline, settle time and token has run out on any day.
_FILES = files(
    kid=stack({"text": attr("v", "value")}, {"text": {"type": "string"}}, v=value(param("text")))
)


class ProjectOnDisk(Project):
    """Its sandbox is the one in its home, as with `--cloud sandbox`."""

    def __init__(self, folder, now):
        super().__init__(folder, real=False)
        self.clock.start = now
        self._sandbox = Sandbox(self.home.sandbox, now=self.clock, rng=random.Random(2))


def play(folder):
    """Fill the home in the folder, and return what only its users and its cloud know."""
    project = ProjectOnDisk(folder, _LONG_AGO)
    with contextlib.closing(project.sandbox):
        project.sandbox.configure(strict=True)
        known = {"secret_key": project.home.secret_key, "empty_cloud": sorted(project.inventory())}
        known |= _finished(project)
        _failed(project)
        _adopted(project)
        _half_done(project)
        project.run(_add_a_servers_secrets)
        project.sleep(3600)
        project.inventory()  # The sandbox finishes its work, so that it stores no step's name.
    return known


def _server(**more):
    networks = [{"network": ref("net")}]
    return resource("Nova::Server", image="cirros", flavor="m1.tiny", networks=networks, **more)


def _network():
    return {
        "net": net(),
        "subnet": resource("Neutron::Subnet", network=ref("net"), cidr="10.7.0.0/24"),
    }


def _finished(project):
    def template(count, note):
        return stack(
            {"kid": attr("kid", "text"), "url": ref("url"), "heard": attr("wait", "data")},
            {"password": {"type": "string", "hidden": True, "immutable": True}},
            **_network(),
            vm=_server(user_data=param("password"), user_data_format="SOFTWARE_CONFIG"),
            disk=resource("Cinder::Volume", size=1),
            plug=resource(
                "Cinder::VolumeAttachment", instance_uuid=ref("vm"), volume_id=ref("disk")
            ),
            handle=handle(),
            url=cfn_handle(),
            config=resource("Heat::SoftwareConfig", group="script", config=attr("handle", "token")),
            job=resource("Heat::SoftwareDeployment", config=ref("config"), server=ref("vm")),
            wait=condition(),
            kid=nested("kid.yaml", text=param("password")),
            members=group(count, value("m%index%")),
            **{note: {**value(attr("net", "name")), "metadata": {"a": 1}}},
        )

    project.name, project.has_guests = "finished", True
    first = project.up(template(1, "note"), {"password": PASSWORD}, files=_FILES)
    project.move("note", "remark")
    project.update(template(2, "remark"), {"password": PASSWORD}, files=_FILES, tags=("red",))
    project.has_guests = False
    project.snapshot()
    project.protect("disk")
    guest = project.with_root(lambda stacks, root: attributes(stacks, root, "handle"))
    return {"guest_token": guest["token"], "guest_url": first.outputs["url"]}


def _failed(project):
    project.name = "failed"
    project.up(stack(n=net(name="before"), r=probe(value="a")))
    project.up(stack(n=net(name="after"), r=probe(value="b", fail=True, after=["n"])), fails=True)


def _adopted(project):
    """Its adoption has been accepted, and no job has begun it."""
    project.name, template = "adopted", stack(n=net())
    project.up(template)
    request = ("adopted", sources_of(template), Options(), project.abandon())
    project.run(lambda process: process.stacks.create(*request))


def _half_done(project):
    """Three creates are unanswered: a server that was made, a volume that was not, and a network
    whose id came too late. A signal, a scaling and a check have been accepted, and wait.
    """
    project.name = "half_done"
    template = stack(
        {"heard": attr("wait", "data")},
        **_network(),
        vm=_server(),
        disk=resource("Cinder::Volume", size=1),
        late=net(name="late"),
        handle=handle(),
        wait=condition(after=["vm"]),
        g=scaling_group(value("member")),
        grow=policy(1),
    )
    project.faults.delay_reply("POST .*/servers ", 999)
    project.faults.delay_reply('POST .*/networks .*"late"', 999)
    project.faults.lose_request("POST .*/volumes ", times=math.inf)
    with pytest.raises(Crashed):
        project.run(killed_after(20, lambda process: project.up_in(process, sources_of(template))))
    assert not project.faults.clear()
    (late,) = project.get("neutron", "networks", query={"name": "late"})["networks"]

    async def meanwhile(stacks, root):
        await Actions(stacks).signal(root, "handle", {"data": "sent before the kill"})
        await Actions(stacks).signal(root, "grow", None)
        await Actions(stacks).act(root, Action.CHECK)

        database = stacks.runtime.database
        (instance,) = await database.read(lambda tx: queries.instances(tx, root.id, "late"))
        instance.physical_id = late["id"]
        overtaken = Journal(database, dataclasses.replace(root, epoch=0), [instance])
        with pytest.raises(Fenced):
            await overtaken.commit_physical_id(instance)

        running = await database.read(lambda tx: queries.latest_operation(tx, root.id))
        stalls = {"wait": Wait("vm to be ready", project.clock())}
        await database.write(root.id, lambda tx: operations.note_stalls(tx, running, stalls))

    project.with_root(meanwhile)


async def _add_a_servers_secrets(process):
    unused = delegations.Delegation(
        id="unused",
        project_id="project",
        user_id="user",
        user_name="name",
        created_at=process.runtime.clock(),
        role_ids=frozenset(["member"]),
        token="an expired token",
    )

    def add(tx):
        delegations.add(tx, unused)
        shared_secrets.agree(tx, shared_secrets.TOKEN, "a generated token for the servers")

    await process.runtime.database.write("", add)
