"""What the tests of Nova's and Cinder's types share."""

import pytest

from tests.support.process import Crashed
from tests.support.project import FLAVOR, IMAGE
from tests.support.templates import ref, resource

sandbox_only = pytest.mark.skipif("config.getoption('--real-cloud')", reason="needs the sandbox")


NO_NETWORK = [{"allocate_network": "none"}]


def server(**properties):
    defaults = {"flavor": FLAVOR, "image": IMAGE, "networks": NO_NETWORK}
    return resource("Nova::Server", **defaults | properties)


def volume(**properties):
    return resource("Cinder::Volume", **{"size": 1} | properties)


def attachment(to="vm", of="data", **properties):
    return resource(
        "Cinder::VolumeAttachment", instance_uuid=ref(to), volume_id=ref(of), **properties
    )


def network(name="net", cidr="10.71.0.0/24"):
    subnet = resource("Neutron::Subnet", network=ref(name), cidr=cidr)
    return {name: resource("Neutron::Net"), f"{name}_subnet": subnet}


def attributes(name, *wanted):
    return {each: {"get_attr": [name, each]} for each in wanted}


def read_server(project, server_id):
    found = project.get("nova", "servers", server_id)
    return found and found["server"]


def read_volume(project, volume_id):
    found = project.get("cinder", "volumes", volume_id)
    return found and found["volume"]


def ports_of(project, server_id):
    return project.get("neutron", "ports", query={"device_id": server_id})["ports"]


def actions_of(project, server_id, kind):
    listed = project.get("nova", "servers", server_id, "os-instance-actions")["instanceActions"]
    return [action for action in listed if action["action"] == kind]


def act(project, server_id, action, arguments=None, *, until):
    project.call("nova", "POST", "servers", server_id, "action", body={action: arguments})

    def arrived():
        now = read_server(project, server_id)
        return now["status"] == until and not now["OS-EXT-STS:task_state"]

    project.wait_until(arrived)


def second_image(project):
    fields = {"name": f"{project.name}-image", "disk_format": "raw", "container_format": "bare"}
    if project.real:
        # A volume's upload needs a real disk, so the bytes are sent directly.
        import openstack

        with openstack.connect(cloud=project.cloud_name) as connection:
            image_id = connection.image.create_image(data=b"\0" * 512, **fields).id
    else:
        project.sandbox.configure(strict=False)
        image_id = project._directly(lambda cloud: cloud.invent("glance.image", "second"), None)
        project.sandbox.configure(strict=True)
    admin = None if project.real else "sandbox-admin"
    project.afterwards(lambda: project.call("glance", "DELETE", "images", image_id, cloud=admin))
    return image_id


def boot_request(result):
    (call,) = [call for call in result.writes if call.path.endswith("/servers")]
    return call.body["server"]


def on_root(flag=True, root=None, **properties):
    disk = {"volume_id": root or ref("root"), "delete_on_termination": flag}
    return server(image=None, block_device_mapping_v2=[disk], **properties)


def flags_of(project, server_id):
    attached = read_server(project, server_id)["os-extended-volumes:volumes_attached"]
    return {each["id"]: each["delete_on_termination"] for each in attached}


MISHAPS = {
    "lost reply": lambda faults, pattern: faults.lose_reply(pattern),
    "lost request": lambda faults, pattern: faults.lose_request(pattern),
    "late landing": lambda faults, pattern: faults.land_late(pattern, 20),
    "crash before": lambda faults, pattern: faults.crash_before(pattern),
    "crash after": lambda faults, pattern: faults.crash_after(pattern),
}


every_mishap = pytest.mark.parametrize("mishap", MISHAPS)


def through(project, mishap, pattern, command):
    """Run a command while one write goes wrong, and carry on after a crash."""
    MISHAPS[mishap](project.faults, pattern)
    try:
        return command()
    except Crashed:
        return project.resume()
