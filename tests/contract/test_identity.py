"""Tokens, version documents, microversions and request ids."""

import pytest

from tests.contract.cloud import MISSING, unique

LISTINGS = [
    ("nova", "/flavors"),
    ("neutron", "/networks"),
    ("cinder", "/volumes"),
    ("glance", "/images"),
]


@pytest.mark.parametrize(("service", "path"), LISTINGS)
def test_a_bad_token_is_refused(cloud, service, path):
    assert getattr(cloud, service).get(path, headers={"X-Auth-Token": "bad"}).status == 401


@pytest.mark.parametrize(("service", "path"), LISTINGS)
def test_every_reply_has_its_own_request_id(cloud, service, path):
    api = getattr(cloud, service)
    found, missing = api.get(path), api.get(f"{path}/{MISSING}")
    assert (found.status, missing.status) == (200, 404)
    assert MISSING in missing.error["message"]
    ids = {reply.headers["x-openstack-request-id"] for reply in (found, missing)}
    assert [id_[:4] for id_ in ids] == ["req-", "req-"]


def test_an_unknown_user_cannot_log_in(cloud):
    user = {"id": MISSING, "password": "wrong"}
    auth = {"identity": {"methods": ["password"], "password": {"user": user}}}
    assert cloud.keystone.post("/auth/tokens", {"auth": auth}).refused(401, "authentication")


def test_a_token_can_be_validated(cloud):
    def validate(token):
        return cloud.keystone.get("/auth/tokens", headers={"X-Subject-Token": token})

    assert validate(cloud.wire.token).content["project"]["id"] == cloud.wire.project_id
    assert validate("bad").status == 404


def test_a_member_can_look_up_only_itself(cloud):
    assert cloud.keystone.get(f"/users/{cloud.wire.user_id}").status == 200
    assert cloud.keystone.get(f"/projects/{cloud.wire.project_id}").status == 200
    assert cloud.keystone.get("/users/nobody").refused(403, "identity:get_user")
    assert cloud.keystone.get("/users").refused(403, "identity:list_users")


def test_only_a_password_token_can_create_a_trust(cloud, request):
    keystone, me = cloud.keystone, cloud.wire.user_id

    def log_in(method, proof, **more):
        auth = {"identity": {"methods": [method], method: proof}, **more}
        return keystone.post("/auth/tokens", {"auth": auth})

    path = f"/users/{me}/application_credentials"
    roles = {"roles": [{"name": "member"}]}
    made = keystone.post(path, {"application_credential": {"name": unique(), **roles}}).content
    request.addfinalizer(lambda: keystone.delete(f"{path}/{made['id']}"))
    assert log_in("application_credential", {"id": made["id"], "secret": "wrong"}).status == 401
    reply = log_in("application_credential", {"id": made["id"], "secret": made["secret"]})
    delegated = {"X-Auth-Token": reply.headers["x-subject-token"]}
    assert cloud.nova.get("/flavors", headers=delegated).status == 200

    trust = {"trustor_user_id": me, "trustee_user_id": me, "project_id": cloud.wire.project_id}
    body = {"trust": trust | {"impersonation": True, **roles}}
    refusal = keystone.post("/OS-TRUST/trusts", body, headers=delegated)
    assert refusal.refused(403, "Delegated tokens cannot manage trusts")
    trust_id = keystone.post("/OS-TRUST/trusts", body).content["id"]
    request.addfinalizer(lambda: keystone.delete(f"/OS-TRUST/trusts/{trust_id}"))
    trusted = log_in("token", {"id": cloud.wire.token}, scope={"OS-TRUST:trust": {"id": trust_id}})
    assert trusted.content["project"]["id"] == cloud.wire.project_id


def test_microversions_are_announced_and_held_to(cloud):
    newest = cloud.nova.get("/", version="2.1").content["version"]
    reply = cloud.nova.get("/flavors", version="latest")
    assert reply.headers["openstack-api-version"] == f"compute {newest}"
    assert cloud.nova.get("/flavors", version="2.999").refused(406, f"maximum is {newest}")
    assert cloud.nova.get("/flavors", version="two").refused(400, "invalid format")
    assert cloud.cinder.get("/volumes", version="3.999").refused(406, "not supported")


def test_images_are_found_by_exact_name(cloud):
    name = cloud.glance.get(f"/images/{cloud.image}").json["name"]
    assert cloud.image in cloud.glance.ids("/images", {"name": name})
    assert cloud.image not in cloud.glance.ids("/images", {"name": name[:-1]})


@pytest.mark.parametrize(
    ("service", "path", "query", "status"),
    [
        ("glance", "/images", {"marker": MISSING}, 400),
        ("nova", "/flavors", {"marker": MISSING}, 400),
        ("nova", "/servers", {"marker": MISSING}, 400),
        ("nova", "/servers", {"name": "("}, 400),
        ("nova", "/servers", {"limit": "many"}, 400),
        ("nova", "/servers", {"changes-since": "then"}, 400),
        ("cinder", "/volumes", {"updated_at": "near:2001-01-01"}, 400),
        ("cinder", f"/types/{MISSING}", {}, 404),
        ("neutron", "/extensions/no-such-extension", {}, 404),
    ],
)
def test_a_bad_query_is_refused(cloud, service, path, query, status):
    assert getattr(cloud, service).get(path, query).status == status
