"""Groups whose instances are made from a launch configuration."""

import base64

import pytest

from hotplate.service.actions import Actions
from hotplate.service.metadata import metadata_for_user
from tests.cloud.aws_helpers import aws, instance, pairs, ports, server, subnet
from tests.support.groups import rounds
from tests.support.project import FLAVOR, IMAGE, OTHER_FLAVOR
from tests.support.templates import attr, param, ref, stack


def launch(**properties):
    given = {"ImageId": IMAGE, "InstanceType": FLAVOR, **properties}
    return aws("AutoScaling::LaunchConfiguration", **given)


def fleet(size, configuration, rolling=None, **properties):
    given = {"AvailabilityZones": [], "LaunchConfigurationName": ref("launch"), **properties}
    group = {"type": "OS::Heat::InstanceGroup", "properties": {"Size": size, **given}}
    group |= {"update_policy": {"RollingUpdate": rolling}} if rolling else {}
    return stack({"list": attr("g", "InstanceList")}, launch=configuration, g=group)


def scaling(**properties):
    given = {"AvailabilityZones": [], "MinSize": 1, "MaxSize": 3, **properties}
    return aws("AutoScaling::AutoScalingGroup", **given)


def members(result):
    return {path: id_ for path, id_ in result.ids.items() if path.startswith("g/")}


def flavors(project, result):
    return sorted(
        server(project, one)["flavor"]["original_name"] for one in members(result).values()
    )


def test_without_a_policy_a_new_configuration_is_only_for_new_and_failed_members(project):
    first = project.up(fleet(1, launch()))
    grown = project.up(fleet(2, launch(InstanceType=OTHER_FLAVOR, UserData="new")))
    assert members(first).items() < members(grown).items()
    assert flavors(project, grown) == sorted([FLAVOR, OTHER_FLAVOR])
    assert len(set(grown.outputs["list"].split(","))) == 2

    project.mark(*members(first))
    mended = project.up(fleet(2, launch(InstanceType=OTHER_FLAVOR, UserData="new")))
    assert flavors(project, mended) == [OTHER_FLAVOR] * 2


def test_a_rolling_update_replaces_in_batches_and_resizes_in_place(project):
    project.sandbox  # noqa: B018 - The pause would be real.
    policy = {"MaxBatchSize": 1, "PauseTime": "PT1M5S"}
    first = project.up(fleet(2, launch(), policy))
    second = project.up(fleet(2, launch(UserData="new"), policy))
    assert set(members(first).values()).isdisjoint(members(second).values())
    times = sorted(rounds(second, "CREATE"))
    assert 65 <= times[-1] - times[0] < 130

    resized = project.up(fleet(2, launch(UserData="new", InstanceType=OTHER_FLAVOR), policy))
    assert members(resized) == members(second) and flavors(project, resized) == [OTHER_FLAVOR] * 2


def test_a_configurations_secrets_reach_the_guest_and_nobody_else(project):
    configuration = launch(UserData=param("word")) | {"metadata": {"password": param("other")}}
    hidden = {"type": "string", "hidden": True}
    template = fleet(1, configuration) | {"parameters": {"word": hidden, "other": hidden}}
    made = project.up(template, {"word": "open-sesame", "other": "abracadabra"})
    ((path, server_id),) = members(made).items()

    shown = project.get("nova", "servers", server_id, cloud=project.account("admin"))["server"]
    given = base64.b64decode(shown["OS-EXT-SRV-ATTR:user_data"]).decode()
    assert "open-sesame" in given and '{"password": "abracadabra"}' in given

    async def all_that_users_see(stacks, root):
        nested = await stacks.definition(await stacks.place(made.ids["g"]))
        return [nested.template(), await metadata_for_user(stacks, root, path)]

    seen = str([project.with_root(all_that_users_see), made.events, made.plan])
    assert "AWS::EC2::Instance" in seen and "sesame" not in seen and "abracadabra" not in seen


def test_a_policy_scales_a_group_of_servers_like_another(project):
    more = aws(
        "AutoScaling::ScalingPolicy",
        AutoScalingGroupName=ref("g"),
        AdjustmentType="ChangeInCapacity",
        ScalingAdjustment=1,
    )
    template = stack(
        {"policy": ref("more"), "url": attr("more", "AlarmUrl")},
        vpc=aws("VPC"),
        a=subnet(1),
        web=aws("SecurityGroup", GroupDescription="web"),
        model=instance(SubnetId=ref("a"), SecurityGroupIds=[ref("web")]),
        g=scaling(InstanceId=ref("model"), VPCZoneIdentifier=[ref("a")], Tags=pairs(role="web")),
        more=more,
    )
    made = project.up(template)
    assert "/v1/signal/" in made.outputs["policy"] == made.outputs["url"]
    project.with_root(lambda stacks, root: Actions(stacks).signal(root, "more", None))
    scaled = project.resume()
    (new,) = set(members(scaled).values()) - set(members(made).values())

    assert server(project, new)["metadata"] == {
        "role": "web",
        "metering.groupname": made.ids["g"],
        "metering.AutoScalingGroupName": made.ids["g"],
    }
    (port,) = ports(project, device_id=new)
    assert port["security_groups"] == [made.ids["web"]]
    assert port["fixed_ips"][0]["subnet_id"] == made.ids["a"]
    assert project.up(template).writes == []


def test_members_are_spread_over_the_zones(project):
    plan = project.up(fleet(0, launch(), AvailabilityZones=["east", "", "west"]))
    assert plan.outputs["list"] is None
    steps = project.plan(fleet(4, launch(), AvailabilityZones=["east", "", "west"]))
    assert [str(steps).count(f"'{zone}'") for zone in ("east", "west")] == [2, 2]


@pytest.mark.parametrize(
    ("template", "complaint"),
    [
        (fleet(1, launch(), LoadBalancerNames=[ref("launch")]), "LoadBalancerNames must be empty"),
        (fleet(1, launch(), {"PauseTime": "90"}), "PauseTime must be a duration"),
        (fleet(1, launch(), LaunchConfigurationName="other"), "does not refer to a launch"),
        (stack(g=scaling()), "one of LaunchConfigurationName and InstanceId"),
        (stack(g=scaling(InstanceId="a", MinSize=4)), "MinSize must not be greater than MaxSize"),
        (stack(g=scaling(InstanceId="a", VPCZoneIdentifier=["a", "b"])), "only one subnet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_work_is_refused(project, template, complaint):
    assert complaint in project.refusal(template)
