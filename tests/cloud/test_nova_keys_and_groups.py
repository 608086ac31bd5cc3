"""Key pairs and server groups, neither of which can carry a marker."""

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from tests.cloud.nova_helpers import attributes, read_server, sandbox_only, server
from tests.support.process import Crashed
from tests.support.templates import ref, resource, stack

KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI" + "A" * 43 + " one\n"
OTHER_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA" + "B" * 42 + " two"


def key_pair(project, **properties):
    key = resource("Nova::KeyPair", name=f"{project.name} key", **properties)
    return stack(attributes("key", "public_key", "private_key"), key=key)


def read_key(project, **options):
    found = project.get("nova", "os-keypairs", f"{project.name} key", **options)
    return found and found["keypair"]


def upload_theirs(project, public_key):
    name = f"{project.name} key"
    body = {"keypair": {"name": name, "public_key": public_key}}
    project.call("nova", "POST", "os-keypairs", body=body)
    project.afterwards(lambda: project.call("nova", "DELETE", "os-keypairs", name))


def their_group(project):
    body = {"server_group": {"name": "group", "policy": "anti-affinity"}}
    group_id = project.call("nova", "POST", "os-server-groups", body=body)["server_group"]["id"]
    project.afterwards(lambda: project.call("nova", "DELETE", "os-server-groups", group_id))
    return group_id


@pytest.mark.parametrize("key_type", ["ssh", "x509"])
def test_a_generated_private_key_fits_the_public_one(project, key_type):
    template = key_pair(project, type=key_type, save_private_key=True)
    outputs = project.up(template).outputs

    stored = read_key(project)
    assert (stored["type"], stored["public_key"]) == (key_type, outputs["public_key"])
    if key_type == "ssh":
        public = serialization.load_ssh_public_key(stored["public_key"].encode())
    else:
        public = x509.load_pem_x509_certificate(stored["public_key"].encode()).public_key()
    private = serialization.load_pem_private_key(outputs["private_key"].encode(), None)
    assert private.public_key() == public
    again = project.up(template)
    assert (again.writes, again.outputs) == ([], outputs)


def test_a_private_key_is_not_kept_unless_asked_for(project):
    assert project.up(key_pair(project)).outputs["private_key"] == ""


def test_a_new_key_takes_over_the_name_and_spares_the_server(project):
    def template(public_key):
        template = key_pair(project, public_key=public_key)
        template["resources"]["vm"] = server(key_name=ref("key"))
        return template

    made = project.up(template(KEY))
    assert made.outputs["public_key"] == read_key(project)["public_key"] == KEY

    assert project.up(template(OTHER_KEY)).ids == made.ids
    assert read_key(project)["public_key"] == OTHER_KEY
    assert read_server(project, made.ids["vm"])["status"] == "ACTIVE"


def test_somebody_elses_key_pair_is_neither_adopted_nor_deleted(project):
    upload_theirs(project, KEY)
    assert "exists already" in project.up(key_pair(project, public_key=KEY), fails=True).reason
    project.down()
    assert read_key(project)["public_key"] == KEY


def test_a_key_pair_that_somebody_made_anew_is_not_deleted(project):
    project.up(key_pair(project, public_key=KEY))
    project.call("nova", "DELETE", "os-keypairs", f"{project.name} key")
    upload_theirs(project, OTHER_KEY)
    project.down()
    assert read_key(project)["public_key"] == OTHER_KEY


def test_an_administrator_manages_another_users_key_pair(project):
    admin = project.account("admin")
    user_id = project._directly(_user_id, None)
    project.up(key_pair(project, public_key=KEY, user=user_id), cloud=admin)
    assert read_key(project)["public_key"] == KEY
    project.down()
    assert read_key(project) is None


async def _user_id(cloud):
    return cloud.user_id


@sandbox_only
def test_a_key_pair_that_lands_after_the_retry_began_keeps_its_private_key(project):
    project.faults.land_late(r"POST \S+/os-keypairs ", 40)
    project.faults.delay_reply(r"GET \S+/os-keypairs/", 15, skip=1, times=float("inf"))
    outputs = project.up(key_pair(project, save_private_key=True)).outputs
    private = serialization.load_pem_private_key(outputs["private_key"].encode(), None)
    public = serialization.load_ssh_public_key(read_key(project)["public_key"].encode())
    assert private.public_key() == public


def test_a_server_group_reads_back_as_written_and_is_replaced_by_a_change(project):
    def template(**properties):
        group = resource("Nova::ServerGroup", name=project.name, **properties)
        return stack(attributes("group", "show"), group=group)

    made = project.up(template(rules={"max_server_per_host": "2"}))
    shown = made.outputs["show"]
    assert (shown["name"], shown["policy"]) == (project.name, "anti-affinity")
    assert shown["rules"] == {"max_server_per_host": 2}

    changed = project.up(template(policies=["soft-affinity"]))
    assert changed.outputs["show"]["policy"] == "soft-affinity"
    assert project.get("nova", "os-server-groups", made.ids["group"]) is None


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"policies": ["affinity", "soft-affinity"]}, "exactly one policy"),
        ({"policies": ["affinity"], "rules": {"max_server_per_host": 2}}, "takes rules"),
    ],
)
def test_a_group_that_nova_cannot_make_is_refused(project, properties, message):
    assert message in project.refusal(stack(group=resource("Nova::ServerGroup", **properties)))


@sandbox_only
def test_rules_are_refused_on_a_cloud_that_is_too_old(project):
    project.sandbox.configure(compute_version="2.63")
    group = resource("Nova::ServerGroup", rules={"max_server_per_host": 2})
    failed = project.up(stack(group=group), fails=True)
    assert ("needs version 2.64" in failed.reason, failed.writes) == (True, [])


@sandbox_only
@pytest.mark.parametrize("mishap", ["lose_reply", "lose_request"])
def test_an_older_group_of_the_same_name_is_not_adopted(project, mishap):
    getattr(project.faults, mishap)(r"POST \S+/os-server-groups ")
    theirs = their_group(project)
    ours = project.up(stack(group=resource("Nova::ServerGroup", name="group"))).ids["group"]
    assert project.leftovers() == {("server_groups", theirs), ("server_groups", ours)}
    assert ours != theirs


@sandbox_only
def test_neither_of_two_new_lookalikes_is_adopted_or_deleted(project):
    project.faults.crash_before(r"POST \S+/os-server-groups ")
    with pytest.raises(Crashed):
        project.up(stack(group=resource("Nova::ServerGroup", name="group")))
    theirs = {their_group(project), their_group(project)}

    resumed = project.resume()
    assert resumed.ids["group"] not in theirs
    assert any("Nothing tells them apart" in event.reason for event in resumed.events)
    project.down()
    assert {group_id for _, group_id in project.leftovers()} == theirs


@sandbox_only
def test_a_new_lookalike_that_has_members_is_not_adopted(project):
    project.faults.crash_before(r"POST \S+/os-server-groups ")
    with pytest.raises(Crashed):
        project.up(stack(group=resource("Nova::ServerGroup", name="group")))
    theirs = their_group(project)
    project.up(stack(vm=server(scheduler_hints={"group": theirs})), name="theirs")
    assert project.resume().ids["group"] != theirs
