"""Reading plans."""

from tests.support.templates import ref, resource


def changes(plan):
    """Return what is not kept, by path."""
    return {one["path"]: one for one in plan["changes"] if one["action"] != "keep"}


def actions(plan):
    """An action that is not certain ends in a question mark."""
    return {path: one["action"] + "?" * (not one["certain"]) for path, one in changes(plan).items()}


def subnet(cidr="10.72.0.0/24", of="net", **more):
    return resource("Neutron::Subnet", network=ref(of), cidr=cidr, **more)


def port(of="net", **more):
    return resource("Neutron::Port", network=ref(of), **more)


def remove(project, service, *path):
    project.call(service, "DELETE", *path)
    project.wait_until(lambda: project.get(service, *path) is None)


def remove_later(project, service, *path):
    project.afterwards(lambda: remove(project, service, *path))


def outside_port(project, network_id, **fields):
    body = {"port": {"network_id": network_id, "name": "stranger", **fields}}
    return project.call("neutron", "POST", "ports", body=body)["port"]["id"]
