"""A guest's calls while its server is in the cloud's hands. The guest itself is played here."""

import asyncio
import json

from hotplate.service.guests import Guests
from hotplate.service.metadata import as_caller
from tests.support.guests import (
    attributes,
    aws,
    cfn_condition,
    cfn_handle,
    cfn_report,
    condition,
    handle,
)
from tests.support.project import FLAVOR, IMAGE
from tests.support.templates import attr, ref, resource, stack, value
from tests.support.together import later, sending, up


def test_a_secret_is_masked_where_a_guests_long_reason_is_cut_short(project):
    secret = "correct-horse-battery-staple"
    hidden = {"password": {"type": "string", "hidden": True, "default": secret}}
    template = stack(None, hidden, handle=handle(), wait=condition())
    report = {"status": "FAILURE", "reason": "- " * 990 + secret}
    failed, _ = project.run_together(
        up(project, template, fails=True), later(5, sending(project, report))
    )
    assert failed.reason.endswith("- ******…")


def test_a_server_that_is_being_made_reads_a_config_that_refers_to_it_and_signals(project):
    project.up(stack())
    template = stack(
        {"data": attr("wait", "Data")},
        user=aws("IAM::User"),
        key=aws("IAM::AccessKey", UserName=ref("user")),
        handle=cfn_handle(),
        server=resource(
            "Nova::Server",
            after=["key"],
            name="vm",
            image=IMAGE,
            flavor=FLAVOR,
            networks=[{"allocate_network": "none"}],
            metadata={"lab_build_seconds": "10"},
            user_data_format="RAW",
            user_data=ref("handle"),
        ),
        config=value(1) | {"metadata": {"id": ref("server"), "name": attr("server", "name")}},
        wait=cfn_condition(after=["server"]),
    )

    async def guest(process):
        stacks, found = process.stacks, {}
        root = await stacks.root(project.name)
        while not ("server" in found and found["server"].physical_id):
            await asyncio.sleep(0.2)
            found = {one.path: one for one in (await stacks.view(root.id)).resources}
        secret = (await attributes(stacks, root, "key"))["SecretAccessKey"]
        url = (await attributes(stacks, root, "handle", ["url"]))["url"]

        guests = Guests(process.runtime, stacks.dispatch.wake, as_caller(stacks))
        read = await (await guests.by_login(found["key"].physical_id, secret)).metadata("config")
        await (await guests.by_signed_url("PUT", url)).signal(cfn_report(data="up"))
        return read, found["config"].action

    result, (read, config_action) = project.run_together(up(project, template), guest)
    assert (read, config_action) == ({"id": result.ids["server"], "name": "vm"}, "INIT")
    assert json.loads(result.outputs["data"]) == {"1": "up"}
