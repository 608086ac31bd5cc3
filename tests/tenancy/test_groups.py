"""Groups through the API, as a Keystone user, on the sandbox or a real cloud."""

import os
import types
from pathlib import Path

import pytest

from hotplate.cloud.http import HttpTransport
from hotplate.service.sandbox import SandboxTransport
from tests.contract.client import Api
from tests.support.groups import group, policy, scaling_group
from tests.support.heat_api import events, got, outputs
from tests.support.project import FLAVOR, IMAGE, PUBLIC_NETWORK
from tests.support.server import wait_until
from tests.support.templates import attr, files, nested, param, ref, resource, stack

CORPUS = os.environ.get("HOTPLATE_TEST_CORPUS")
needs_corpus = pytest.mark.skipif(not CORPUS, reason="needs HOTPLATE_TEST_CORPUS")


class User:
    """A member of a project of their own."""

    def __init__(self, tenancy):
        self.tenancy, self.api = tenancy, tenancy.api
        self.log_in(tenancy.accounts.user(tenancy.accounts.project()))

    def log_in(self, login):
        self.login, self.http = login, self.tenancy.client(login)

    def create(self, template, until="CREATE_COMPLETE", **body):
        self.path = self.api.create("web", template, until=None, client=self.http, **body)
        return until and self.wait(until)

    def wait(self, status):
        def ended():
            return not self.show()["stack_status"].endswith("IN_PROGRESS")

        wait_until(ended, 600)
        assert self.show()["stack_status"] == status, self.show()["stack_status_reason"]
        return status == "DELETE_COMPLETE" or outputs(self.show())

    def show(self):
        return got(self.http.get(self.path))["stack"]

    def call(self, webhook):
        assert webhook.startswith(self.api.url)
        got(self.api.root.post(webhook))

    def scale(self, url):
        """Call a webhook, with no token, and return the event that tells how that ended."""

        def outcomes():
            return events(self, self.path, "resource_action=SIGNAL&sort_dir=asc")

        before = len(outcomes())
        self.call(url)
        (event,) = wait_until(lambda: outcomes()[before:], 600)
        return event["resource_status"], event["resource_status_reason"]

    def delete(self):
        got(self.http.delete(self.path), 204)
        self.wait("DELETE_COMPLETE")
        assert (self.servers(), self.volumes()) == (set(), set())

    def servers(self):
        return set(self.login.nova.ids("/servers"))

    def volumes(self):
        return set(Api(self.login, "block-storage").ids("/volumes"))


@pytest.fixture
def user(tenancy):
    return User(tenancy)


@pytest.fixture
def writes(monkeypatch):
    """The server's writes to the cloud, but for those to Keystone."""
    seen = []

    def recording(send):
        async def recorded(self, request):
            if request.method != "GET" and not any(
                word in request.url for word in ("/auth/tokens", "/OS-TRUST/")
            ):
                seen.append(f"{request.method} {request.url} {request.body}")
            return await send(self, request)

        return recorded

    for transport in (HttpTransport, SandboxTransport):
        monkeypatch.setattr(transport, "send", recording(transport.send))
    return seen


def test_growing_a_group_behind_a_wait_condition_writes_nothing_for_existing_members(user, writes):
    node = stack(
        disk=resource("Cinder::Volume", size=1, image=IMAGE),
        vm=resource(
            "Nova::Server",
            flavor=FLAVOR,
            networks=[{"allocate_network": "none"}],
            block_device_mapping_v2=[{"volume_id": ref("disk"), "boot_index": 0}],
        ),
        outputs={"ids": [ref("vm"), ref("disk")]},
    )
    template = stack(
        parameters={"count": {"type": "number", "default": 2}},
        # The hard case: every update replaces this handle, and so the condition too.
        handle=resource("Heat::UpdateWaitConditionHandle"),
        ready=resource("Heat::WaitCondition", handle=ref("handle"), timeout=600),
        fleet=group(param("count"), nested("node.yaml"), after=["ready"]),
        outputs={"ids": attr("fleet", "ids")},
    )

    def report_success():
        def is_waiting():
            shown = user.http.get(f"{user.path}/resources/ready").json()["resource"]
            return shown["resource_status"] == "CREATE_IN_PROGRESS"

        wait_until(is_waiting)
        report = {"Status": "SUCCESS", "Reason": "up", "UniqueId": "1", "Data": ""}
        got(user.http.post(f"{user.path}/resources/handle/signal", json=report))

    user.create(template, until=None, files=files(node=node))
    report_success()
    before = user.wait("CREATE_COMPLETE")["ids"]
    for_two = len(writes)
    writes.clear()

    got(user.http.patch(user.path, json={"parameters": {"count": 3}}), 202)
    report_success()
    after = user.wait("UPDATE_COMPLETE")["ids"]

    assert (after[:2], len(after)) == (before, 3)
    old_ids = [one for pair in before for one in pair]
    assert [write for write in writes if any(one in write for one in old_ids)] == []
    assert 0 < len(writes) == for_two / 2
    assert (user.servers(), user.volumes()) == tuple(map(set, zip(*after, strict=True)))
    user.delete()


def test_a_webhook_scales_as_the_stack_s_user_and_its_cooldown_survives_a_restart(user):
    member = resource("Nova::ServerGroup", policies=["affinity"])
    urls = {name: attr(name, "alarm_url") for name in ("more", "calm")}
    made = user.create(
        stack(
            g=scaling_group(member),
            more=policy(1),
            calm=policy(1, cooldown=600),
            outputs={**urls, "size": attr("g", "current_size")},
        )
    )
    user.login.revoke()
    user.log_in(user.tenancy.accounts.again(user.login))
    assert user.scale(made["more"]) == ("SIGNAL_COMPLETE", "Signalled. Scaled g from 1 to 2.")
    assert user.scale(made["calm"])[0] == "SIGNAL_COMPLETE"
    assert user.wait("CREATE_COMPLETE")["size"] == 3
    assert list(user.login.makers().values()) == [user.login.user_id] * 3

    user.api.restart()
    user.call(made["more"])
    # A check would queue behind any scaling.
    got(user.http.post(f"{user.path}/actions", json={"check": None}))
    wait_until(lambda: user.show()["stack_status"] == "CHECK_COMPLETE")
    assert outputs(user.show())["size"] == 3
    user.delete()


def test_scaling_for_a_user_who_has_lost_their_role_fails_in_the_policy_s_events(user):
    member = resource("Nova::ServerGroup", policies=["affinity"])
    urls = {"more": attr("more", "alarm_url")}
    made = user.create(stack(g=scaling_group(member), more=policy(1), outputs=urls))
    accounts, first = user.tenancy.accounts, user.login
    user.log_in(accounts.user(first.project_id))
    accounts.set_role("DELETE", first.user_id, first.project_id, "member")
    assert user.scale(made["more"])[0] == "SIGNAL_FAILED"
    assert (user.show()["stack_status"], len(user.login.makers())) == ("CREATE_COMPLETE", 1)
    user.delete()


@pytest.fixture
def published(user):
    """Creates a stack from a file, as Heat's client would send it."""
    from heatclient.common import template_utils

    neutron = Api(user.login, "network", "/v2.0")

    def create(file, **parameters):
        found, template = template_utils.get_template_contents(str(Path(CORPUS, file)))
        found = {
            key: text if isinstance(text, str) else text.decode() for key, text in found.items()
        }
        return user.create(template, files=found, parameters=parameters)

    key = {"name": "key", "public_key": _public_key()}
    assert user.login.nova.post("/os-keypairs", {"keypair": key}).status == 201
    network_id = neutron.post("/networks", {"network": {"name": "private"}}).content["id"]
    subnet = {"network_id": network_id, "cidr": "10.81.0.0/24", "ip_version": 4}
    assert neutron.post("/subnets", {"subnet": subnet}).status == 201
    yield types.SimpleNamespace(create=create, neutron=neutron, network_id=network_id)
    user.login.nova.delete("/os-keypairs/key")


def _public_key():
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ed25519

    key = ed25519.Ed25519PrivateKey.generate().public_key()
    return key.public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    ).decode()


@needs_corpus
def test_heat_templates_server_with_volumes_goes_up_and_down(user, published):
    file = "openstack+heat-templates/hot/resource_group/server_with_volumes.yaml"
    made = published.create(file, key_name="key", image_id=IMAGE, instance_type=FLAVOR)
    (server_id,) = user.servers()
    attached = user.login.nova.get(f"/servers/{server_id}/os-volume_attachments").content
    assert {one["volumeId"] for one in attached} == user.volumes()
    assert (len(attached), made["server_ip"][:8]) == (2, "10.81.0.")
    user.delete()


@needs_corpus
def test_heat_templates_asg_of_stacks_is_scaled_by_its_webhook(user, published):
    file = "openstack+heat-templates/hot/asg_of_stacks.yaml"
    made = published.create(file, key_name="key", image=IMAGE, flavor=FLAVOR)
    first = user.servers()
    assert user.scale(made["scale_up_url"])[1] == "Signalled. Scaled asg from 3 to 4."
    assert (len(user.servers() - first), len(user.volumes())) == (1, 4)

    def has_shrunk():  # Once the cooldown of 60 s is over.
        user.call(made["scale_dn_url"])
        return len(user.volumes()) == len(user.servers()) == 3

    wait_until(has_shrunk, 600)
    assert (len(user.servers()), len(user.servers() & first)) == (3, 2)
    user.delete()


@needs_corpus
def test_syseleven_s_cluster_goes_up_and_down(user, published):
    published.create(
        "syseleven+heat-examples/example-setup/clustersetup.yaml",
        image=IMAGE,
        public_network=PUBLIC_NETWORK,
        ssh_keys=_public_key(),
        number_appservers=2,
        number_dbservers=1,
        **{f"flavor_{role}": FLAVOR for role in ("lb", "appserver", "dbserver", "servicehost")},
    )
    servers = {one["name"]: one for one in user.login.nova.get("/servers/detail").content}
    assert sorted(servers) == ["app0", "app1", "db0", "lb0", "servicehost0"]
    (addresses,) = servers["servicehost0"]["addresses"].values()
    assert servers["app1"]["metadata"]["consul_main"] == addresses[0]["addr"]
    user.delete()
    own = {"project_id": user.login.project_id}
    assert published.neutron.ids("/networks", own) == [published.network_id]
    for kind in ("routers", "floatingips"):
        assert published.neutron.ids(f"/{kind}", own) == []
