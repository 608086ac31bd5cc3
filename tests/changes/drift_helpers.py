"""Changing things behind Hotplate's back, and seeing them repaired."""

from tests.cloud.neutron_helpers import shown


def put(project, collection, object_id, cloud=None, **fields):
    key = collection.replace("-", "_").removesuffix("s")
    project.call("neutron", "PUT", collection, object_id, body={key: fields}, cloud=cloud)


def add_rule(project, group_id, port, **fields):
    rule = {"direction": "ingress", "protocol": "tcp", "port_range_min": port}
    rule |= {"port_range_max": port, "security_group_id": group_id, **fields}
    made = project.call(
        "neutron", "POST", "security-group-rules", body={"security_group_rule": rule}
    )
    return made["security_group_rule"]["id"]


def rules_by_port(project, group_id):
    rules = shown(project, "security-groups", group_id)["security_group_rules"]
    return {rule["port_range_min"]: rule for rule in rules if rule["port_range_min"]}


def tcp(port, **more):
    return {"protocol": "tcp", "port_range_min": port, "port_range_max": port, **more}


def drifts(project):
    """Return by path each property's repair, or else the object's state."""
    return {
        path: {each["name"]: each["repair"] for each in one["properties"]} or one["state"]
        for path, one in project.drift().items()
    }


def repair(project, **expected):
    """See exactly these properties differ, and none after a fix that needs no approval."""
    assert drifts(project) == {
        path: dict.fromkeys(names.split(), "update") for path, names in expected.items()
    }
    before, result = project.view(), project.fix()
    assert result.ids == {one.path: one.physical_id for one in before.resources}
    assert [one["path"] for one in result.plan["changes"] if one["approval_id"]] == []
    assert project.drift() == {}
    return result
