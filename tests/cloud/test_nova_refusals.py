"""Servers that cannot work, or not on this cloud."""

import pytest

from tests.cloud.nova_helpers import (
    NO_NETWORK,
    attachment,
    read_server,
    sandbox_only,
    server,
    volume,
)
from tests.support.project import IMAGE, OTHER_FLAVOR
from tests.support.templates import ref, resource, stack

DISK = {"volume_id": ref("data")}


@sandbox_only
@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"image": ""}, "Neither image nor bootable volume"),
        ({"image": None, "block_device_mapping_v2": [DISK | {"boot_index": 1}]}, "Neither image"),
        ({"block_device_mapping_v2": [DISK]}, "Multiple bootable sources"),
        ({"image": None, "block_device_mapping_v2": [DISK, DISK]}, "Multiple bootable sources"),
        ({"block_device_mapping_v2": [{"volume_size": 1}]}, "needs one of volume_id"),
        ({"block_device_mapping_v2": [{"swap_size": 1, "ephemeral_size": 1}]}, "only one of"),
        ({"block_device_mapping_v2": [{"swap_size": 1, "volume_type": "a"}]}, "is for a volume"),
        (
            {"block_device_mapping_v2": [{"ephemeral_format": "xfs", "volume_type": "a"}]},
            "is for a volume",
        ),
        ({"block_device_mapping": [{"device_name": "vdb"}]}, "volume_id or a snapshot_id"),
        (
            {
                "block_device_mapping": [DISK | {"device_name": "vdb"}],
                "block_device_mapping_v2": [{"swap_size": 1}],
            },
            "only one of block_device_mapping",
        ),
        ({"networks": [{"fixed_ip": "10.0.0.9"}]}, "needs one of network"),
        ({"networks": [{"port": "p", "fixed_ip": "10.0.0.9"}]}, "fixed_ip cannot go with port"),
        (
            {"networks": [{"port": "p", "port_extra_properties": {"admin_state_up": False}}]},
            "port_extra_properties cannot go with port",
        ),
        ({"networks": [{"port": "p"}], "security_groups": ["default"]}, "cannot go with a port"),
        ({"networks": [*NO_NETWORK, {"network": "private"}]}, "in the only entry"),
        ({"networks": [{"allocate_network": "auto", "tag": "a"}]}, "must stand alone"),
        ({"tags": ["a,b"]}, "no comma or slash"),
        ({"software_config_transport": "ZAQAR_MESSAGE"}, "is not supported"),
        ({"deployment_swift_data": {"container": "c"}}, "an effect only with POLL_TEMP_URL"),
        ({"reservation_id": "r-1"}, "choose reservation_id"),
        ({"admin_user": "bob", "user_data_format": "RAW"}, "no effect with RAW"),
        ({"personality": {"/etc/motd": ["a"]}}, "must be a string"),
    ],
)
def test_properties_that_cannot_work_are_refused(project, properties, message):
    template = stack(data=volume(), vm=server(**properties))
    assert message in project.refusal(template)


@sandbox_only
@pytest.mark.parametrize(
    ("version", "disk", "needed"),
    [
        ("2.51", {"swap_size": 1}, "2.52"),
        ("2.66", {"image": IMAGE, "volume_size": 1, "volume_type": "fast"}, "2.67"),
        ("2.84", DISK | {"delete_on_termination": True}, "2.85"),
    ],
)
def test_what_the_cloud_is_too_old_for_is_refused(project, version, disk, needed):
    project.sandbox.configure(compute_version=version)
    vm = server(block_device_mapping_v2=[disk | {"boot_index": -1}])
    failed = project.up(stack(data=volume(), vm=vm), fails=True)
    assert f"needs version {needed} of Nova's API" in failed.reason
    assert not [call for call in failed.writes if "/servers" in call.path]


@sandbox_only
def test_a_server_lives_and_changes_on_the_oldest_cloud_that_can_mark_it(project):
    project.sandbox.configure(compute_version="2.52", volume_version="3.0")
    rest = {"data": volume(), "attached": attachment(), "group": resource("Nova::ServerGroup")}
    vm_id = project.up(stack(vm=server(tags=["a"]), **rest)).ids["vm"]
    project.up(stack(vm=server(flavor=OTHER_FLAVOR, tags=["b"]), **rest))
    vm = read_server(project, vm_id)
    assert (vm["flavor"]["original_name"], vm["tags"]) == (OTHER_FLAVOR, ["b"])
