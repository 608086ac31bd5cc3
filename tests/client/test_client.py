"""The cloud client: paging, versions, tokens, quoting and error bodies."""

import pytest

from hotplate.cloud.errors import CloudError
from tests.support.templates import net, probe, stack


def through_client(project, use):
    async def command(process):
        return await use(await project.connect(process, "sandbox", None))

    return project.run(command)


def test_a_listing_starts_again_when_the_object_at_a_page_break_is_deleted(project):
    project.up(stack(**{f"n{n}": net(name="paged") for n in range(5)}))
    project.faults.answer("marker=", 404, skip=1)
    query = {"name": "paged", "limit": 2}
    found = through_client(
        project, lambda c: c.neutron.list("networks", key="networks", query=query)
    )
    assert len({network["id"] for network in found}) == len(found) == 5


def test_an_older_cloud_gets_its_own_newest_microversion(project):
    project.sandbox.configure(compute_version="2.9")

    async def use(cloud):
        await cloud.nova.get("flavors")
        return await cloud.nova.supports("2.9"), await cloud.nova.supports("2.10")

    assert through_client(project, use) == (True, False)


def test_an_operation_outlives_its_token(project):
    template = stack(wait=probe(action_wait_secs={"create": 25 * 3600}), n=net(after=["wait"]))
    project.limits = type(project.limits)(request_poll_s=600)
    result = project.up(template, timeout_s=48 * 3600)
    assert sum(call.path.endswith("/auth/tokens") for call in result.calls) == 2


def test_a_name_cannot_change_the_path(project):
    assert through_client(project, lambda c: c.nova.get_or_none("flavors", "../servers?x#")) is None
    assert project.calls[-1].path.endswith("/flavors/..%2Fservers%3Fx%23")
    with pytest.raises(CloudError, match="not a valid name"):
        through_client(project, lambda cloud: cloud.nova.delete("servers", ""))


def test_a_huge_error_body_is_cut_short(project):
    project.faults.answer("POST .*/networks ", 400, {"NeutronError": {"message": "x" * 200_000}})
    assert len(project.up(stack(n=net()), fails=True).reason) < 1200
