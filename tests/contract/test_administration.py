"""What administrators manage: the directory, the catalog, flavors, quotas, types and images."""

import pytest

from tests.contract.cloud import MISSING, unique

JSON_PATCH = {"Content-Type": "application/openstack-images-v2.1-json-patch"}


@pytest.fixture
def make(admin):
    def make(api, path, kind, **fields):
        made = api.post(path, {kind: fields}).content
        admin.afterwards(api.delete, f"{path}/{made['id']}")
        return made["id"]

    return make


@pytest.fixture
def entry(admin, make):
    """Make one of Keystone's objects."""

    def entry(kind, **fields):
        id_ = make(admin.keystone, f"/{kind}s", kind, **{"name": unique(), **fields})
        if kind == "domain":
            admin.afterwards(admin.keystone.patch, f"/domains/{id_}", {kind: {"enabled": False}})
        return id_

    return entry


@pytest.mark.parametrize("kind", ["project", "user", "group"])
def test_a_name_is_unique_in_a_domain_that_cannot_change(admin, entry, kind):
    keystone, domain, name = admin.keystone, entry("domain"), unique()
    made = entry(kind, name=name, domain_id=domain)
    entry(kind, name=name, domain_id="default")
    assert keystone.post(f"/{kind}s", {kind: {"name": name.upper(), "domain_id": domain}}).refused(
        409
    )
    assert keystone.ids(f"/{kind}s", {"name": name, "domain_id": domain}) == [made]
    moved = keystone.patch(f"/{kind}s/{made}", {kind: {"domain_id": "default"}})
    assert moved.refused(400, "Cannot change Domain ID")


def test_a_domain_goes_only_when_disabled_and_takes_its_contents(admin, entry):
    keystone, domain = admin.keystone, entry("domain")
    user, role = entry("user", domain_id=domain), entry("role", domain_id=domain)
    assert role not in keystone.ids("/roles")
    assert keystone.ids("/roles", {"domain_id": domain}) == [role]
    assert keystone.delete(f"/domains/{domain}").refused(403, "disable it first")
    keystone.patch(f"/domains/{domain}", {"domain": {"enabled": False}})
    assert keystone.delete(f"/domains/{domain}").status == 204
    assert keystone.get(f"/users/{user}").status == 404


def test_a_project_is_held_by_its_children(admin, entry):
    parent = entry("project", domain_id="default")
    child = entry("project", domain_id="default", parent_id=parent)
    assert admin.keystone.ids("/projects", {"parent_id": parent}) == [child]
    assert admin.keystone.delete(f"/projects/{parent}").refused(403, "not a leaf")
    disabled = admin.keystone.patch(f"/projects/{parent}", {"project": {"enabled": False}})
    assert disabled.refused(403, "subtree contains enabled")


def test_giving_a_role_twice_shows_no_difference_and_it_goes_with_the_role(admin, entry):
    keystone, user, role = admin.keystone, entry("user"), entry("role")
    path = f"/projects/{entry('project')}/users/{user}/roles/{role}"
    assert keystone.delete(path).status == 404
    assert [keystone.put(path).status for _ in range(2)] == [204, 204]
    (found,) = keystone.get("/role_assignments", {"user.id": user}).json["role_assignments"]
    assert (list(found["scope"]), found["role"]["id"]) == (["project"], role)
    keystone.delete(f"/roles/{role}")
    assert keystone.get("/role_assignments", {"user.id": user}).json["role_assignments"] == []


def test_regions_and_services_take_along_what_is_in_them(admin, entry):
    keystone, region, service = admin.keystone, entry("region"), entry("service", type=unique())
    inner = entry("region", parent_region_id=region)
    url = {"interface": "admin", "url": "http://127.0.0.1:9"}
    endpoint = entry("endpoint", service_id=service, region_id=inner, **url)
    assert keystone.get("/regions", {"description": "a"}).status == 400
    assert keystone.delete(f"/regions/{region}").refused(403, "associated endpoints")
    keystone.delete(f"/services/{service}")
    assert keystone.get(f"/endpoints/{endpoint}").status == 404
    keystone.delete(f"/regions/{region}")
    assert inner not in keystone.ids("/regions")


def test_a_private_flavor_is_listed_only_on_request_or_with_access(cloud, admin, make):
    size = {"ram": 1, "vcpus": 1, "disk": 0, "os-flavor-access:is_public": False}
    flavor = make(admin.nova, "/flavors", "flavor", name=unique(), **size)
    assert flavor not in admin.nova.ids("/flavors")
    assert flavor in admin.nova.ids("/flavors", {"is_public": "None"})
    assert flavor not in cloud.nova.ids("/flavors", {"is_public": "None"})
    access = {"addTenantAccess": {"tenant": cloud.wire.project_id}}
    statuses = [admin.nova.post(f"/flavors/{flavor}/action", access).status for _ in range(2)]
    assert statuses == [200, 409]
    assert flavor in cloud.nova.ids("/flavors")


def test_an_aggregate_keeps_its_zone_and_is_held_by_its_hosts(admin, make):
    nova, name = admin.nova, unique()
    zoned = make(nova, "/os-aggregates", "aggregate", name=name, availability_zone=name)
    assert nova.post("/os-aggregates", {"aggregate": {"name": name}}).status == 409
    without = nova.put(f"/os-aggregates/{zoned}", {"aggregate": {"availability_zone": None}})
    assert without.refused(400, "empty named availability zone")

    path = f"/os-aggregates/{make(nova, '/os-aggregates', 'aggregate', name=unique())}"
    host = {"host": nova.get("/os-services", {"binary": "nova-compute"}).content[0]["host"]}
    admin.afterwards(nova.post, f"{path}/action", {"remove_host": host})
    assert [nova.post(f"{path}/action", {"add_host": host}).status for _ in range(2)] == [200, 409]
    assert nova.delete(path).refused(400, "not empty")


def test_only_nova_minds_whether_a_quotas_project_exists(admin, entry):
    path, files = f"/os-quota-sets/{entry('project')}", {"quota_set": {"injected_files": 3}}
    admin.afterwards(admin.nova.delete, path)
    assert admin.nova.put(path, files).status == 400
    assert admin.nova.put(path, files, version="2.56").content["injected_files"] == 3
    assert admin.nova.get("/os-quota-sets/nobody").refused(400, "not a valid project")
    assert admin.nova.delete("/os-quota-sets/nobody").status == 202
    assert admin.cinder.get("/os-quota-sets/nobody").status == 200


def test_a_volume_type_has_one_encryption_and_one_set_of_qos_specs(admin, make):
    cinder, private = admin.cinder, {"os-volume-type-access:is_public": False}
    one, two = (make(cinder, "/qos-specs", "qos_specs", name=unique(), a="1") for _ in range(2))
    type_id = make(cinder, "/types", "volume_type", name=unique(), **private)
    assert type_id not in cinder.ids("/types")
    path = f"/types/{type_id}/encryption"
    encryption = {"encryption": {"provider": "luks", "control_location": "front-end"}}
    assert cinder.get(path).json == {}
    assert [cinder.post(path, encryption).status for _ in range(2)] == [200, 400]

    def act(specs, verb):
        return cinder.get(f"/qos-specs/{specs}/{verb}", {"vol_type_id": type_id}).status

    assert [act(specs, "associate") for specs in (one, one, two)] == [202, 202, 400]
    assert act(two, "disassociate") == 202
    assert cinder.delete(f"/qos-specs/{one}").refused(400, "still in use")
    assert cinder.put(f"/qos-specs/{one}/delete_keys", {"keys": ["b"]}).status == 404


def test_what_an_image_refuses(cloud):
    glance, fields = cloud.glance, {"disk_format": "raw", "container_format": "bare"}
    made = glance.post("/images", {"visibility": "private", "protected": True, **fields}).json
    path = f"/images/{made['id']}"

    def patch(op, key, value=None):
        change = {"op": op, "path": f"/{key}"} | ({} if op == "remove" else {"value": value})
        return glance.patch(path, [change], headers=JSON_PATCH).status

    cloud.afterwards(glance.delete, path)
    cloud.afterwards(patch, "add", "protected", False)
    assert (made["status"], made["size"]) == ("queued", None)
    assert glance.delete(path).refused(403, "is protected")
    assert glance.get(f"{path}/members").refused(403, "Only shared images")
    assert glance.post(f"{path}/actions/deactivate").refused(403, "queued")
    assert glance.patch(path, []).status == 415
    assert (patch("add", "a", 1), patch("remove", "a")) == (400, 409)
    assert (patch("add", "visibility", "public"), patch("add", "owner", MISSING)) == (403, 403)
    assert (patch("add", "protected", False), glance.delete(path).status) == (200, 204)
    assert glance.post("/images", {"id": made["id"]}).refused(409, "already exists")
