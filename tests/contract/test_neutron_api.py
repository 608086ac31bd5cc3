"""What Neutron's collections share: markers, filters, paging, tags, revisions and policy."""

import pytest

from tests.contract.cloud import MISSING, unique

KINDS = ["network", "subnet", "port", "router", "security_group", "floatingip"]


def needs(cloud, kind):
    match kind:
        case "subnet":
            network_id = cloud.make("network")["id"]
            return {"network_id": network_id, "cidr": "10.61.0.0/24", "ip_version": 4}
        case "port":
            return {"network_id": cloud.make("network")["id"]}
        case "floatingip":
            return {"floating_network_id": cloud.public}
        case "security_group_rule":
            return {"security_group_id": cloud.make("security_group")["id"], "direction": "ingress"}
    return {}


def path_of(kind):
    return f"/{kind.replace('_', '-')}s"


@pytest.mark.parametrize("kind", [*KINDS, "security_group_rule"])
def test_a_description_marks_an_object_until_it_is_deleted(cloud, kind):
    marker, path, fields = unique(), path_of(kind), needs(cloud, kind)
    assert cloud.post(kind, description="x" * 256, **fields).refused(400, "description")
    reply = cloud.post(kind, description=marker, **fields)
    assert reply.status == 201
    id_ = reply.content["id"]
    assert cloud.neutron.ids(path, {"description": marker}) == [id_]
    assert cloud.neutron.ids(path, {"description": marker[:-1]}) == []
    assert cloud.neutron.delete(f"{path}/{id_}").status == 204
    assert cloud.neutron.delete(f"{path}/{id_}").refused(404, "NotFound")
    assert cloud.neutron.ids(path, {"description": marker}) == []


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "port"])
def test_tags_are_refused_in_a_post(cloud, kind):
    assert cloud.neutron.get("/extensions/tag-creation").status == 200
    assert cloud.post(kind, tags=["a"], **needs(cloud, kind)).refused(400, "not allowed in POST")


def test_a_ports_tags_are_dropped_from_a_post(cloud):
    fields = needs(cloud, "port") | {"tags": ["a"]}
    ports = [
        cloud.make("port", **fields),
        *cloud.neutron.post("/ports", {"ports": [fields]}).content,
    ]
    assert [cloud.read("port", port)["tags"] for port in ports] == [[], []]


def test_tags_are_set_afterwards_and_then_found(cloud):
    id_, tag = cloud.make("network")["id"], unique()
    path = f"/networks/{id_}/tags"
    assert cloud.neutron.put(path, {"tags": ["x" * 256]}).status == 400
    assert sorted(cloud.neutron.put(path, {"tags": [tag, "b"]}).content) == ["b", tag]
    assert cloud.neutron.ids("/networks", {"tags": f"{tag},b"}) == [id_]
    assert cloud.neutron.ids("/networks", {"tags": f"{tag},c"}) == []
    assert cloud.neutron.ids("/networks", {"tags-any": f"{tag},{unique()}"}) == [id_]
    assert cloud.neutron.put(f"{path}/c").status == 201
    assert cloud.neutron.delete(f"{path}/b").status == 204
    assert cloud.neutron.delete(f"{path}/b").refused(404, "TagNotFound")
    assert sorted(cloud.neutron.get(path).content) == ["c", tag]
    assert cloud.neutron.delete(path).status == 204
    assert cloud.neutron.ids("/networks", {"tags": tag}) == []


def test_unknown_filters_are_refused(cloud):
    assert cloud.neutron.get("/networks", {"colour": "red"}).refused(400, "invalid attribute")


def test_a_stale_revision_is_refused(cloud):
    network = cloud.make("network")

    def rename(name):
        headers = {"If-Match": f"revision_number={network['revision_number']}"}
        path = f"/networks/{network['id']}"
        return cloud.neutron.put(path, {"network": {"name": name}}, headers=headers)

    assert rename("first").status == 200
    assert rename("second").refused(412, "RevisionNumberConstraintFailed")
    assert cloud.read("network", network)["name"] == "first"


def test_many_objects_are_polled_by_id_with_chosen_fields(cloud):
    ids = sorted(cloud.make("network")["id"] for _ in range(2))
    found = cloud.neutron.get("/networks", {"id": [*ids, MISSING], "fields": ["id", "status"]})
    assert sorted(found.content, key=lambda x: x["id"]) == [
        {"id": id_, "status": "ACTIVE"} for id_ in ids
    ]


def test_paging_fails_once_the_marker_is_deleted(cloud):
    name = unique()
    ids = {cloud.make("network", name=name)["id"] for _ in range(3)}
    first = cloud.neutron.get("/networks", {"name": name, "limit": 2})
    query = {"name": name, "limit": 2, "marker": first.content[-1]["id"]}
    (link,) = (x["href"] for x in first.json["networks_links"] if x["rel"] == "next")
    assert f"marker={query['marker']}" in link
    assert {x["id"] for x in first.content} ^ set(cloud.neutron.ids("/networks", query)) == ids
    cloud.neutron.delete(f"/networks/{query['marker']}")
    assert cloud.neutron.get("/networks", query).status == 404


@pytest.mark.parametrize(
    ("kind", "fields", "status", "words"),
    [
        ("network", {"id": MISSING}, 400, "not allowed in POST"),
        ("network", {"colour": "red"}, 400, "Unrecognized attribute(s) 'colour'"),
        ("network", {"name": None}, 400, "Invalid input for name"),
        ("network", {"admin_state_up": "maybe"}, 400, "boolean"),
        ("network", {"mtu": 100_000}, 400, "MTU is too big"),
        ("network", {"shared": True}, 403, "create_network:shared"),
        ("network", {"router:external": True}, 403, "create_network:router:external"),
        ("network", {"provider:network_type": "vxlan"}, 403, "PolicyNotAuthorized"),
        ("network", {"project_id": "f" * 32}, 400, "project_id"),
        ("network", {"qos_policy_id": MISSING}, 404, "QosPolicyNotFound"),
        ("network", {"availability_zone_hints": ["nowhere"]}, 404, "AvailabilityZoneNotFound"),
        ("port", {}, 400, "Required attribute 'network_id'"),
        ("port", {"network_id": "private"}, 400, "not a valid UUID"),
        ("port", {"network_id": MISSING}, 404, "NetworkNotFound"),
        ("router", {"ha": True}, 403, "create_router:ha"),
        ("router", {"ha": False}, 403, "create_router:ha"),
        ("router", {"distributed": True}, 403, "create_router:distributed"),
        ("router", {"routes": []}, 400, "not allowed in POST"),
        ("security_group", {"name": "default"}, 409, "SecurityGroupDefaultAlreadyExists"),
    ],
)
def test_a_bad_create_is_refused(cloud, kind, fields, status, words):
    assert cloud.post(kind, **fields).refused(status, words)


def test_a_member_may_spell_out_the_defaults(cloud):
    fields = {"shared": False, "router:external": False, "tenant_id": cloud.wire.project_id}
    assert cloud.post("network", **fields).status == 201


def test_an_mtu_of_zero_stands_for_the_default(cloud):
    network = cloud.make("network")
    assert cloud.change("network", network, mtu=1300).content["mtu"] == 1300
    assert cloud.change("network", network, mtu=0).content["mtu"] == network["mtu"]


def test_a_bad_update_is_refused(cloud):
    network = cloud.make("network")
    assert cloud.change("network", network, status="DOWN").refused(400, "read-only")
    assert cloud.change("network", network, shared=True).refused(403, "update_network:shared")
    assert cloud.change("network", network, shared=False).refused(403, "update_network:shared")
    assert cloud.change("network", {"id": cloud.public}, name="mine").status == 403
    router = cloud.make("router")
    assert cloud.change("router", router, availability_zone_hints=[]).refused(400, "read-only")


def test_administration_is_closed_to_a_member(cloud):
    assert cloud.neutron.post("/qos/policies", {"policy": {"name": unique()}}).status == 403
    assert cloud.neutron.get(f"/networks/{cloud.public}/dhcp-agents").status == 403
    assert cloud.neutron.get("/agents").content == []
    assert cloud.neutron.get("/segments").content == []


def test_a_body_needs_its_envelope(cloud):
    assert cloud.neutron.post("/networks", {"name": "bare"}).refused(
        400, "Unable to find 'network'"
    )
