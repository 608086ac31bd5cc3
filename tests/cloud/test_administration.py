"""Quotas, flavors, aggregates and volume types."""

import pytest

from tests.cloud.admin_helpers import admin, outside, own_ids, unique
from tests.cloud.nova_helpers import (
    NO_NETWORK,
    flags_of,
    read_server,
    read_volume,
    sandbox_only,
    server,
)
from tests.support.process import Crashed
from tests.support.project import IMAGE
from tests.support.templates import attr, ref, resource, stack

__all__ = ["admin"]

QUOTAS = [("Nova", "cores", "ram"), ("Cinder", "volumes", "gigabytes")]


def limits(project, service, project_id, *names):
    found = project.get(service.lower(), "os-quota-sets", project_id)["quota_set"]
    return [found[name] for name in names]


def set_limits(project, service, project_id, **values):
    path = ("os-quota-sets", project_id)
    project.call(service.lower(), "PUT", *path, body={"quota_set": values})
    project.afterwards(lambda: project.call(service.lower(), "DELETE", *path))


@pytest.mark.parametrize(("service", "one", "two"), QUOTAS)
def test_a_limit_goes_back_to_what_was_found(admin, service, one, two):
    def quota(**values):
        return resource(f"{service}::Quota", project=theirs, **values)

    theirs = outside(admin, "project")
    set_limits(admin, service, theirs, **{one: 7})
    found = limits(admin, service, theirs, one, two)

    admin.up(stack(a=quota(**{one: 10})))
    admin.up(stack(a=quota(**{one: 11, two: 20})))
    assert limits(admin, service, theirs, one, two) == [11, 20]
    admin.up(stack(a=quota(**{two: 20})))
    assert limits(admin, service, theirs, one, two) == [7, 20]
    admin.up(stack(renamed=quota(**{one: 12, two: 20})))
    assert limits(admin, service, theirs, one, two) == [12, 20]
    admin.adopt(stack(renamed=quota(**{one: 12, two: 20})), admin.abandon())
    admin.down()
    assert limits(admin, service, theirs, one, two) == found


def test_a_crash_does_not_make_the_stacks_limit_pass_for_the_one_found(admin):
    theirs = outside(admin, "project")
    set_limits(admin, "Nova", theirs, cores=7)
    admin.faults.crash_after('"cores": 10')
    with pytest.raises(Crashed):
        admin.up(stack(a=resource("Nova::Quota", project=theirs, cores=10)))
    admin.resume()
    admin.down()
    assert limits(admin, "Nova", theirs, "cores") == [7]


@sandbox_only
def test_a_limit_is_enforced_and_goes_back_even_below_what_is_in_use(admin):
    here = own_ids(admin)[1]
    set_limits(admin, "Nova", here, instances=0)
    admin.up(stack(a=resource("Nova::Quota", project=here, instances=1)))
    servers = stack(one=server(networks=NO_NETWORK), two=server(networks=NO_NETWORK))
    assert "Quota exceeded for instances" in admin.up(servers, name="vms", fails=True).reason
    admin.down()
    assert limits(admin, "Nova", here, "instances") == [0]


@pytest.mark.parametrize(
    ("service", "limit"), [("Nova", "cores"), ("Cinder", "volumes"), ("Neutron", "network")]
)
def test_a_member_who_may_not_set_a_quota_can_delete_the_stack(project, service, limit):
    quota = resource(f"{service}::Quota", project=own_ids(project)[1], **{limit: 77})
    assert "HTTP 403" in project.up(stack(a=quota), fails=True).reason
    assert project.down().status == "DELETE_COMPLETE"


def test_a_role_that_could_not_be_given_is_not_taken_away(admin):
    roles = [{"role": outside(admin, "role"), "project": outside(admin, "project")}]
    given = resource("Keystone::UserRoleAssignment", user=outside(admin, "user"), roles=roles)
    admin.faults.answer(r"(PUT|DELETE) \S+/projects/\S+/roles/", 403, times=2)
    assert "HTTP 403" in admin.up(stack(a=given), fails=True).reason
    assert admin.down().writes == []


def test_a_flavor_that_another_made_under_the_same_id_is_not_the_stacks(admin):
    name = unique()
    admin.up(stack(a=resource("Nova::Flavor", flavorid=name, ram=64, vcpus=1)))
    admin.call("nova", "DELETE", "flavors", name)
    theirs = {"id": name, "name": name, "ram": 128, "vcpus": 1, "disk": 0}
    admin.call("nova", "POST", "flavors", body={"flavor": theirs})
    admin.afterwards(lambda: admin.call("nova", "DELETE", "flavors", name))
    assert list(admin.drift()) == ["a"]
    assert admin.down().writes == []


def test_a_quota_whose_project_has_gone_can_be_deleted(admin):
    theirs = outside(admin, "project")
    admin.up(stack(a=resource("Nova::Quota", project=theirs, cores=1)))
    admin.call("keystone", "DELETE", "projects", theirs)
    assert [call.method for call in admin.down().writes] == ["DELETE"]


@pytest.mark.parametrize(
    ("type_name", "properties", "words"),
    [
        ("Nova::Quota", {"project": "p"}, "at least one limit"),
        ("Nova::Quota", {"project": "p", "floating_ips": 1}, "OS::Neutron::Quota"),
        ("Cinder::VolumeType", {"name": "t", "projects": ["p"]}, "is_public to be false"),
        ("Cinder::QoSSpecs", {"specs": {"name": "n"}}, "key name"),
        ("Keystone::Group", {"roles": [{"role": "r"}]}, "one of project and domain"),
    ],
)
def test_what_cannot_work_is_refused(project, type_name, properties, words):
    assert words in project.refusal(stack(a=resource(type_name, **properties)))


def test_an_extra_spec_that_ends_like_a_file_is_removed_and_its_stem_stays(admin):
    def template(**metadata):
        return stack(a=resource("Cinder::VolumeType", name=name, metadata=metadata))

    name = unique()
    type_id = admin.up(template(a="1", **{"a.json": "2"})).ids["a"]
    admin.up(template(a="1"))
    assert admin.get("cinder", "types", type_id)["volume_type"]["extra_specs"] == {"a": "1"}


@pytest.mark.parametrize("flavorid", [None, "same-id"])
def test_a_server_outlives_the_replacement_of_its_flavor_under_the_same_name(admin, flavorid):
    def template(ram):
        size = {"ram": ram, "vcpus": 1, "disk": 1, "is_public": False, "extra_specs": {"a": 1}}
        flavor = resource("Nova::Flavor", name=name, flavorid=flavorid and name, **size)
        outputs = {key: attr("flavor", key) for key in ("is_public", "extra_specs")}
        return stack(outputs, flavor=flavor, vm=server(networks=NO_NETWORK, flavor=ref("flavor")))

    name = unique()
    made, changed = admin.up(template(64)), admin.up(template(128))
    assert changed.outputs == {"is_public": False, "extra_specs": {"a": "1"}}
    assert changed.ids["vm"] == made.ids["vm"]
    assert read_server(admin, made.ids["vm"])["flavor"]["ram"] == (64 if flavorid else 128)
    access = admin.get("nova", "flavors", changed.ids["flavor"], "os-flavor-access")
    assert [one["tenant_id"] for one in access["flavor_access"]] == [own_ids(admin)[1]]


def hosts_of(project, result, name):
    return project.get("nova", "os-aggregates", result.ids[name])["aggregate"]["hosts"]


def test_an_aggregate_takes_and_gives_up_hosts(admin):
    def aggregate(*hosts):
        return stack(a=resource("Nova::HostAggregate", name=name, hosts=list(hosts)))

    name, query = unique(), {"binary": "nova-compute"}
    host = admin.get("nova", "os-services", query=query)["services"][0]["host"]
    assert hosts_of(admin, admin.up(aggregate(host)), "a") == [host]
    assert hosts_of(admin, admin.up(aggregate()), "a") == []
    made = admin.up(aggregate(host))
    admin.down()
    assert admin.get("nova", "os-aggregates", made.ids["a"]) is None


@sandbox_only
def test_two_zones_swap_their_hosts(admin):
    def zones(**hosts):
        return {
            name: resource("Nova::HostAggregate", name=name, availability_zone=name, hosts=[host])
            for name, host in hosts.items()
        }

    admin.up(stack(**zones(a="compute1", b="compute2")))
    vm = server(networks=NO_NETWORK, availability_zone="a", after=["a", "b"])
    swapped = admin.up(stack(**zones(a="compute2", b="compute1"), vm=vm))
    assert [hosts_of(admin, swapped, name) for name in "ab"] == [["compute2"], ["compute1"]]
    assert read_server(admin, swapped.ids["vm"])["OS-EXT-AZ:availability_zone"] == "a"


@sandbox_only
def test_a_volume_waits_for_the_encryption_of_its_type_and_holds_it(admin):
    def template(key_size):
        secret = {"volume_type": "locked", "provider": "luks", "key_size": key_size}
        return stack(
            {"encrypted": attr("disk", "encrypted")},
            disk=resource("Cinder::Volume", size=1, volume_type="locked"),
            type=resource("Cinder::VolumeType", name="locked"),
            slow=resource("Heat::TestResource", wait_secs=5),
            secret=resource("Cinder::EncryptedVolumeType", after=["slow"], **secret),
        )

    made = admin.up(template(256))
    assert made.outputs == {"encrypted": "True"}
    assert "in use" in admin.up(template(512), fails=True).reason
    assert made.ids["disk"] in str(admin.why())


@sandbox_only
def test_replacing_an_encryption_does_not_cost_a_server_of_its_type(admin):
    def template(name):
        root = {"image": IMAGE, "volume_size": 1, "volume_type": ref("type")}
        vm = server(image=None, block_device_mapping_v2=[root | {"delete_on_termination": True}])
        secret = resource("Cinder::EncryptedVolumeType", volume_type=ref("type"), provider="luks")
        locked = resource("Cinder::VolumeType", name="locked")
        return stack(type=locked, vm=vm | {"depends_on": name}, **{name: secret})

    vm_id = admin.up(template("secret")).ids["vm"]
    (volume_id,) = flags_of(admin, vm_id)
    assert "in use" in admin.up(template("renamed"), fails=True).reason
    assert read_server(admin, vm_id) and read_volume(admin, volume_id)["encrypted"] is True


def test_what_a_volume_type_had_before_stays(admin):
    specs = resource("Cinder::QoSSpecs", specs={"total_iops_sec": 1})
    private = resource("Cinder::VolumeType", name=(name := unique()), is_public=False)
    link = resource("Cinder::QoSAssociation", qos_specs=ref("specs"), volume_types=[ref("type")])
    secret = resource("Cinder::EncryptedVolumeType", volume_type=ref("type"), provider="luks")
    ids = admin.up(stack(specs=specs, type=private, link=link, secret=secret)).ids

    again = resource("Cinder::QoSAssociation", qos_specs=ids["specs"], volume_types=[name])
    twice = resource("Cinder::EncryptedVolumeType", after=["link"], volume_type=name, provider="x")
    second = f"{admin.name}-second"
    failed = admin.up(stack(link=again, secret=twice), name=second, fails=True)
    assert "is encrypted already" in failed.reason
    admin.down(name=second)
    assert admin.drift() == {}
