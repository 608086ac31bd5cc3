"""Operations run as the user who asked, for as long as they take, and leave no trust behind."""

import pytest

from tests.support.server import wait_until
from tests.support.templates import resource, stack
from tests.tenancy.accounts import group
from tests.tenancy.gate import Gate

GATED = stack(early=group("early"), gate=Gate.definition, late=group("late", after=["gate"]))


pytestmark = pytest.mark.stores("sqlite", "postgres")


@pytest.fixture
def project_id(tenancy):
    return tenancy.accounts.project()


@pytest.fixture
def ann(tenancy, project_id):
    return tenancy.accounts.user(project_id)


@pytest.fixture
def bob(tenancy, project_id):
    return tenancy.accounts.user(project_id)


def update(tenancy, login, path, template, until="UPDATE_COMPLETE"):
    client = tenancy.client(login)
    answer = client.put(path, json={"template": {"heat_template_version": "wallaby", **template}})
    assert answer.status_code == 202, answer.text
    return until and tenancy.api.wait(path, until, client=client)


def delete(tenancy, login, path, until="DELETE_COMPLETE"):
    client = tenancy.client(login)
    answer = client.delete(path)
    assert answer.status_code == 204, answer.text
    return tenancy.api.wait(path, until, client=client)


def await_trustors(tenancy, project_id, *logins):
    # Well within the reaper's period, so this fails unless it is woken.
    wanted = [login.user_id for login in logins]
    wait_until(lambda: tenancy.accounts.trustors(project_id) == wanted, 20)


def test_a_create_survives_the_revocation_of_its_token_and_a_restart(tenancy, ann):
    api, revoked = tenancy.api, tenancy.client(ann)
    path = api.create("web", GATED, until=None, client=revoked)
    tenancy.gate.await_arrival()
    ann.revoke()
    assert revoked.delete(path).status_code == 401
    api.restart()
    tenancy.gate.open()

    ann = tenancy.accounts.again(ann)
    api.wait(path, "CREATE_COMPLETE", client=tenancy.client(ann))
    assert ann.makers() == {"early": ann.user_id, "late": ann.user_id}
    delete(tenancy, ann, path)
    assert ann.makers() == {}
    await_trustors(tenancy, ann.project_id)


def test_a_stack_survives_its_creators_account(tenancy, ann, bob):
    path = tenancy.api.create("web", stack(a=group("a")), client=tenancy.client(ann))
    tenancy.accounts.delete(ann)
    update(tenancy, bob, path, stack(a=group("a"), b=group("b")))
    assert bob.makers() == {"a": ann.user_id, "b": bob.user_id}
    delete(tenancy, bob, path)
    assert bob.makers() == {}
    await_trustors(tenancy, bob.project_id)


def test_a_trust_is_kept_for_its_user_and_replaced_for_another(tenancy, project_id, ann, bob):
    path = tenancy.api.create("web", stack(a=group("a")), client=tenancy.client(ann))
    first = tenancy.accounts.trusts(project_id)
    update(tenancy, ann, path, stack(a=group("a"), b=group("b")))
    assert tenancy.accounts.trusts(project_id) == first
    update(tenancy, bob, path, stack(a=group("a"), c=group("c")))
    assert bob.makers() == {"a": ann.user_id, "c": bob.user_id}
    await_trustors(tenancy, project_id, bob)


def test_a_request_that_overtakes_an_administrators_gets_none_of_their_rights(
    tenancy, project_id, bob
):
    admin = tenancy.accounts.user(project_id, "admin")
    path = tenancy.api.create("web", GATED, until=None, client=tenancy.client(admin))
    tenancy.gate.await_arrival()
    shared = resource("Neutron::Net", shared=True, after=["b"])
    failed = update(tenancy, bob, path, stack(b=group("b"), n=shared), until="UPDATE_FAILED")
    assert "HTTP 403" in failed["stack_status_reason"]
    assert bob.makers()["b"] == bob.user_id
    await_trustors(tenancy, project_id, bob)


def test_a_queued_action_does_not_lend_its_users_rights_to_the_running_operation(tenancy, ann, bob):
    api, client = tenancy.api, tenancy.client(bob)
    path = api.create("web", GATED, until=None, client=tenancy.client(ann))
    tenancy.gate.await_arrival()
    assert client.post(f"{path}/actions", json={"check": None}).status_code == 200
    api.restart()
    tenancy.gate.open()
    api.wait(path, "CHECK_COMPLETE", client=client)
    assert bob.makers()["late"] == ann.user_id
    await_trustors(tenancy, bob.project_id, bob)


def test_a_user_who_has_lost_a_role_no_longer_acts_with_it(tenancy, project_id, ann):
    accounts = tenancy.accounts
    accounts.set_role("PUT", ann.user_id, project_id, "admin")
    path = tenancy.api.create(
        "web", stack(a=group("a")), client=tenancy.client(accounts.again(ann))
    )
    accounts.set_role("DELETE", ann.user_id, project_id, "admin")
    ann = accounts.again(ann)
    update(tenancy, ann, path, stack(b=group("b")))
    assert ann.makers() == {"b": ann.user_id}


def test_an_operation_whose_user_is_disabled_fails_plainly_and_another_carries_on(
    tenancy, ann, bob
):
    path = tenancy.api.create("web", GATED, until=None, client=tenancy.client(ann))
    tenancy.gate.await_arrival()
    tenancy.api.wait(f"{path}/resources/early", "CREATE_COMPLETE", client=tenancy.client(bob))
    tenancy.accounts.disable(ann)
    tenancy.api.restart()
    reason = tenancy.api.wait(path, "CREATE_FAILED", client=tenancy.client(bob))[
        "stack_status_reason"
    ]
    assert "no longer works" in reason
    assert "Any member of the project can carry on" in reason
    tenancy.gate.open()
    update(tenancy, bob, path, GATED)
    assert bob.makers() == {"early": ann.user_id, "late": bob.user_id}


def test_an_administrator_deletes_another_projects_stack_on_its_own_trust(tenancy, ann):
    path = tenancy.api.create("web", stack(a=group("a")), client=tenancy.client(ann))
    admin = tenancy.accounts.user(tenancy.accounts.project(), "admin")
    delete(tenancy, admin, path)
    assert ann.makers() == {}
    await_trustors(tenancy, ann.project_id)
    assert tenancy.accounts.trusts(admin.project_id) == []


def test_an_abandoned_stack_leaves_its_objects_and_no_trust(tenancy, ann):
    client = tenancy.client(ann)
    path = tenancy.api.create("web", stack(a=group("a")), client=client)
    assert tenancy.accounts.trustors(ann.project_id) == [ann.user_id]
    assert client.delete(f"{path}/abandon").status_code == 200
    await_trustors(tenancy, ann.project_id)
    assert ann.makers() == {"a": ann.user_id}


def test_no_trust_is_made_for_a_refusal_a_preview_or_a_stack_with_no_cloud(tenancy, ann):
    client = tenancy.client(ann)
    tenancy.api.create("taken", stack(a=resource("Heat::None")), client=client)
    template = {"heat_template_version": "wallaby", **stack(a=group("a"))}
    body = {"stack_name": "taken", "template": template}
    assert client.post("/stacks", json=body).status_code == 409
    assert client.post("/stacks/preview", json=body | {"stack_name": "new"}).status_code == 200
    assert tenancy.accounts.trusts(ann.project_id) == []


def test_another_member_updates_and_deletes_a_stack_with_a_key_pair(tenancy, ann, bob):
    pair = resource("Nova::KeyPair", name="anns")
    path = tenancy.api.create("web", stack(k=pair), client=tenancy.client(ann))
    update(tenancy, bob, path, stack(k=pair, b=group("b")))
    assert bob.nova.get("/os-keypairs/anns").status == 404, "it was taken for gone, and made again"
    delete(tenancy, bob, path)
    events = tenancy.client(bob).get(f"{path}/events").json()["events"]
    assert any("It stays in the cloud" in event["resource_status_reason"] for event in events)
    assert ann.nova.delete("/os-keypairs/anns").status == 204


class TestApplicationCredentials:
    @pytest.mark.stores("sqlite")
    def test_an_operation_runs_on_the_token_and_outlives_a_restart(self, tenancy, ann):
        robot = ann.by_application_credential()
        client = tenancy.client(robot)
        path = tenancy.api.create("web", GATED, until=None, client=client)
        tenancy.gate.await_arrival()
        tenancy.api.restart()
        tenancy.gate.open()
        tenancy.api.wait(path, "CREATE_COMPLETE", client=client)
        assert tenancy.accounts.trusts(ann.project_id) == []
        assert ann.makers() == {"early": ann.user_id, "late": ann.user_id}
        stored = b"".join(file.read_bytes() for file in tenancy.api.home.path.glob("hotplate.db*"))
        assert b"web" in stored
        assert robot.token.encode() not in stored

    def test_a_lapsed_token_is_named_as_the_cause_and_a_new_one_carries_on(self, tenancy, ann):
        robot = ann.by_application_credential()
        path = tenancy.api.create("web", GATED, until=None, client=tenancy.client(robot))
        tenancy.gate.await_arrival()
        tenancy.api.wait(f"{path}/resources/early", "CREATE_COMPLETE", client=tenancy.client(ann))
        robot.revoke()
        tenancy.api.restart()  # A real Nova would go on taking the token from its cache.
        failed = tenancy.api.wait(path, "CREATE_FAILED", client=tenancy.client(ann))
        assert "has expired or been revoked" in failed["stack_status_reason"]
        assert "application credentials" in failed["stack_status_reason"]
        tenancy.gate.open()
        update(tenancy, ann.by_application_credential(), path, GATED)
        assert set(ann.makers()) == {"early", "late"}

    def test_it_keeps_its_own_users_trust_but_never_uses_anothers(self, tenancy, ann, bob):
        path = tenancy.api.create("web", stack(a=group("a")), client=tenancy.client(ann))
        trusts = tenancy.accounts.trusts(ann.project_id)
        update(tenancy, ann.by_application_credential(), path, stack(b=group("b")))
        assert tenancy.accounts.trusts(ann.project_id) == trusts
        update(tenancy, bob.by_application_credential(), path, stack(c=group("c")))
        assert bob.makers() == {"c": bob.user_id}
        await_trustors(tenancy, ann.project_id)

    def test_it_does_not_get_the_roles_that_it_was_denied(self, tenancy, project_id):
        admin = tenancy.accounts.user(project_id, "admin")
        path = tenancy.api.create("web", stack(a=group("a")), client=tenancy.client(admin))
        robot = admin.by_application_credential(roles=[{"name": "member"}])
        shared = stack(n=resource("Neutron::Net", shared=True))
        failed = update(tenancy, robot, path, shared, until="UPDATE_FAILED")
        assert "HTTP 403" in failed["stack_status_reason"]

    def test_access_rules_are_enforced(self, tenancy, ann):
        rules = [
            {"service": "orchestration", "method": "GET", "path": "/v1/*/stacks"},
            {"service": "compute", "method": "GET", "path": "/**"},
        ]
        client = tenancy.client(ann.by_application_credential(access_rules=rules))
        assert client.get("/stacks").status_code == 200
        for refused in (client.get("/stacks/detail"), client.post("/stacks", json={})):
            assert refused.status_code == 403
            assert "access rule" in refused.json()["error"]["message"]
