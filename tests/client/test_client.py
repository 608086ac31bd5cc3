"""The cloud client: paging, versions, tokens, quoting and error bodies."""

import asyncio
import json

import pytest

from hotplate.cloud.errors import CloudError
from hotplate.cloud.keystone import KeystoneTokens
from hotplate.sandbox import Sandbox
from hotplate.sandbox.server import cloud_config, serve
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


def test_a_token_that_is_always_refused_ends_in_a_failure(project):
    project.faults.answer("POST .*/networks ", 401, times=100)
    assert "HTTP 401" in project.up(stack(n=net()), fails=True).reason


def test_a_new_login_that_gets_no_answer_is_tried_again(project):
    project.faults.answer("GET .*/networks/", 401)
    project.faults.lose_reply("POST .*/auth/tokens", skip=1)
    assert project.up(stack(n=net())).status == "CREATE_COMPLETE"


def test_a_name_cannot_change_the_path(project):
    assert through_client(project, lambda c: c.nova.get_or_none("flavors", "../servers?x#")) is None
    assert project.calls[-1].path.endswith("/flavors/..%2Fservers%3Fx%23")
    with pytest.raises(CloudError, match="not a valid name"):
        through_client(project, lambda cloud: cloud.nova.delete("servers", ""))


def test_a_huge_error_body_is_cut_short(project):
    project.faults.answer("POST .*/networks ", 400, {"NeutronError": {"message": "x" * 200_000}})
    assert len(project.up(stack(n=net()), fails=True).reason) < 1200


def test_each_region_has_its_own_objects_and_its_own_slow_work(project):
    async def use(cloud):
        other = cloud.in_region("RegionTwo")
        assert other.in_region("RegionOne") is cloud.in_region(None) is cloud
        made = await other.cinder.post("volumes", body={"volume": {"size": 1}})
        await asyncio.sleep(60)
        path = ("volumes", made["volume"]["id"])
        return await cloud.cinder.get_or_none(*path), await other.cinder.get(*path)

    here, there = through_client(project, use)
    assert (here, there["volume"]["status"]) == (None, "available")


def test_regions_share_one_login(project):
    async def use(cloud):
        other = cloud.in_region("RegionTwo")
        await asyncio.sleep(2 * 3600)
        await other.nova.get("flavors")
        await cloud.nova.get("flavors")
        return other.token.region, cloud.token.region

    assert through_client(project, use) == ("RegionTwo", "RegionOne")
    assert sum(call.path.endswith("/auth/tokens") for call in project.calls) == 2


def test_a_region_that_the_catalog_lacks_is_named(project):
    async def use(cloud):
        cloud.in_region("Atlantis")

    with pytest.raises(CloudError, match=r"no region 'Atlantis'. It has: RegionOne, RegionTwo"):
        through_client(project, use)


def test_a_name_is_invented_in_the_region_that_lacks_it(project):
    project.sandbox.configure(strict=False)

    async def use(cloud):
        other = cloud.in_region("RegionTwo")
        made = await other.invent("nova.flavor", "huge")
        return [bool(await one.nova.get_or_none("flavors", made)) for one in (cloud, other)]

    assert through_client(project, use) == [False, True]


def test_an_endpoint_override_holds_only_for_the_configured_region(tmp_path, monkeypatch):
    with serve(Sandbox(None)) as url:
        entry = cloud_config(url) | {"compute_endpoint_override": f"{url}/override"}
        (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": {"mine": entry}}))
        monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
        token = asyncio.run(KeystoneTokens("mine", None).log_in())
    assert token.endpoints["compute"] == f"{url}/override"
    assert list(token.elsewhere) == ["RegionTwo"]
    assert token.elsewhere["RegionTwo"]["compute"] == f"{url}/RegionTwo/compute/v2.1"
