"""Templates in CloudFormation's dialect, on a cloud."""

import json
import re

import pytest

from tests.support.project import FLAVOR, IMAGE
from tests.support.templates import cfn

ABSENT = "00000000-1111-4222-8333-444444444444"


def launching(**properties):
    config = {"Type": "AWS::AutoScaling::LaunchConfiguration", "Properties": properties}
    return cfn(Resources={"config": config}, Outputs={"name": {"Value": {"Ref": "config"}}})


def test_a_nested_stack_builds_on_its_parents_network(project):
    subnet = {"network_id": {"Ref": "Network"}, "cidr": {"Fn::FindInMap": ["Nets", "a", "cidr"]}}
    inner = cfn(
        Parameters={"Network": {"Type": "String"}},
        Mappings={"Nets": {"a": {"cidr": "10.77.0.0/24"}}},
        Resources={"subnet": {"Type": "OS::Neutron::Subnet", "Properties": subnet}},
        Outputs={"Gateway": {"Value": {"Fn::GetAtt": ["subnet", "gateway_ip"]}}},
    )
    nested = {"TemplateURL": "inner.template", "Parameters": {"Network": {"Ref": "net"}}}
    template = cfn(
        Resources={
            "net": {"Type": "OS::Neutron::Net"},
            "inner": {"Type": "AWS::CloudFormation::Stack", "Properties": nested},
        },
        Outputs={
            "gateway": {"Value": {"Fn::GetAtt": ["inner", "Outputs.Gateway"]}},
            "zones": {"Value": {"Fn::GetAZs": ""}},
        },
    )
    result = project.up(template, files={"inner.template": json.dumps(inner)})
    assert result.outputs["gateway"] == "10.77.0.1" and result.outputs["zones"]
    assert project.get("neutron", "networks", result.ids["net"])["network"]["subnets"]


def test_a_launch_configuration_makes_nothing_and_is_renamed_by_a_change(project):
    first = project.up(launching(ImageId=IMAGE, InstanceType=FLAVOR))
    same = project.up(launching(ImageId=IMAGE, InstanceType=FLAVOR))
    other = project.up(launching(ImageId=IMAGE, InstanceType=FLAVOR, UserData="new"))
    assert first.outputs == same.outputs != other.outputs
    assert first.writes == other.writes == []


def test_a_launch_configuration_is_checked(project):
    assert "no image 'absent'" in project.refusal(launching(ImageId="absent", InstanceType=FLAVOR))
    assert "both ImageId and InstanceType" in project.refusal(launching(ImageId=IMAGE))


def test_a_heat_stack_goes_only_to_a_region_in_the_catalog(project):
    def placed(region):
        text = json.dumps(cfn(Resources={"net": {"Type": "OS::Neutron::Net"}}))
        properties = {"template": text, "context": {"region_name": region}}
        return cfn(Resources={"far": {"Type": "OS::Heat::Stack", "Properties": properties}})

    refusal = project.refusal(placed("Atlantis"))
    assert "no region 'Atlantis'" in refusal
    first_listed = re.search(r"It has: ([^,.]+)", refusal)[1]
    assert project.up(placed(first_listed)).statuses["far/net"] == "CREATE_COMPLETE"


@pytest.mark.parametrize(
    "more",
    [
        {"KeyName": ABSENT},
        {"InstanceId": ABSENT},
        {"BlockDeviceMappings": [{"DeviceName": "vdb", "Ebs": {"SnapshotId": ABSENT}}]},
    ],
    ids=lambda more: next(iter(more)),
)
def test_whatever_a_launch_configuration_names_must_exist(project, more):
    assert ABSENT in project.refusal(launching(ImageId=IMAGE, InstanceType=FLAVOR, **more))
