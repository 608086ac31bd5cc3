"""The workloads. Each has an output `last`, by which its outcome is checked."""

from __future__ import annotations

from typing import Any

Template = dict[str, Any]
LAST = "the value"


def _template(resources: dict[str, Any], last: Any) -> Template:
    outputs = {"last": {"value": last}}
    return {"heat_template_version": "2021-04-16", "resources": resources, "outputs": outputs}


def _value(value: Any) -> dict[str, Any]:
    return {"type": "OS::Heat::Value", "properties": {"value": value}}


def _value_of(name: str) -> dict[str, Any]:
    return {"get_attr": [name, "value"]}


def wide(count: int) -> Template:
    return _template({f"v{n}": _value(LAST) for n in range(count)}, _value_of(f"v{count - 1}"))


def chain(count: int) -> Template:
    links = {f"v{n}": _value(_value_of(f"v{n - 1}") if n else LAST) for n in range(count)}
    return _template(links, _value_of(f"v{count - 1}"))


def group(count: int) -> Template:
    """Its members are made from the file member.yaml."""
    properties = {"count": count, "resource_def": {"type": "member.yaml"}}
    fleet = {"type": "OS::Heat::ResourceGroup", "properties": properties}
    return _template({"fleet": fleet}, {"get_attr": ["fleet", "resource.0.last"]})


def servers(count: int) -> Template:
    network = {"network": {"get_resource": "net"}}
    resources: dict[str, Any] = {
        "net": {"type": "OS::Neutron::Net"},
        "subnet": {
            "type": "OS::Neutron::Subnet",
            "properties": {**network, "cidr": "10.77.0.0/16"},
        },
    }
    for n in range(count):
        port = {**network, "fixed_ips": [{"subnet": {"get_resource": "subnet"}}]}
        server = {
            "image": "cirros",
            "flavor": "m1.tiny",
            "networks": [{"port": {"get_resource": f"port{n}"}}],
            "block_device_mapping_v2": [
                {"volume_id": {"get_resource": f"disk{n}"}, "boot_index": -1}
            ],
        }
        resources[f"port{n}"] = {"type": "OS::Neutron::Port", "properties": port}
        resources[f"disk{n}"] = {"type": "OS::Cinder::Volume", "properties": {"size": 1}}
        resources[f"vm{n}"] = {"type": "OS::Nova::Server", "properties": server}
    return _template(resources, LAST)


def opentofu_wide(count: int) -> dict[str, Any]:
    return {
        "resource": {"terraform_data": {f"v{n}": {"input": LAST} for n in range(count)}},
        "output": {"last": {"value": f"${{terraform_data.v{count - 1}.output}}"}},
    }
