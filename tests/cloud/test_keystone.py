"""Keystone's types: what was there before stays, and nobody locks themselves out."""

import json

import pytest

from tests.cloud.admin_helpers import admin, outside, own_ids, unique
from tests.support.process import Crashed
from tests.support.templates import ref, resource, stack

__all__ = ["admin"]


def roles_of(project, user):
    query = {"user.id": user, "include_names": "true"}
    listed = project.get("keystone", "role_assignments", query=query)["role_assignments"]
    return sorted(one["role"]["name"] for one in listed)


def role_id(project, name):
    return project.get("keystone", "roles", query={"name": name})["roles"][0]["id"]


def give(project, user, where, role, method="PUT"):
    path = ("projects", where, "users", user, "roles", role_id(project, role))
    project.call("keystone", method, *path)


def assignment(user, where, *roles):
    entries = [{"role": role, "project": where} for role in roles]
    return resource("Keystone::UserRoleAssignment", user=user, roles=entries)


def can_log_in(project, user, password):
    identity = {"methods": ["password"], "password": {"user": {"id": user, "password": password}}}
    url = f"{project.sandbox.AUTH_URL}/auth/tokens"
    body = json.dumps({"auth": {"identity": identity}}).encode()
    return project.sandbox.handle("POST", url, {}, body).status == 201


def test_a_role_that_was_held_before_is_never_taken_away(admin):
    user, where = outside(admin, "user"), outside(admin, "project")
    give(admin, user, where, "reader")

    admin.up(stack(a=assignment(user, where, "reader", "member")))
    assert roles_of(admin, user) == ["member", "reader"]
    admin.up(stack(renamed=assignment(user, where, "reader", "member")))
    assert roles_of(admin, user) == ["member", "reader"]
    admin.adopt(stack(renamed=assignment(user, where, "reader", "member")), admin.abandon())
    admin.down()
    assert roles_of(admin, user) == ["reader"]


def test_a_role_that_was_given_just_before_a_crash_is_taken_back(admin):
    user, where = outside(admin, "user"), outside(admin, "project")
    admin.faults.crash_after("PUT .*/roles/member")
    with pytest.raises(Crashed):
        admin.up(stack(a=assignment(user, where, "member")))
    assert roles_of(admin, user) == ["member"]
    admin.down()
    assert roles_of(admin, user) == []


def test_a_role_moves_between_a_user_and_an_assignment_and_its_loss_is_repaired(admin):
    where = outside(admin, "project")
    apart = stack(user=resource("Keystone::User"), a=assignment(ref("user"), where, "member"))
    within = stack(user=resource("Keystone::User", roles=[{"role": "member", "project": where}]))
    user = admin.up(apart).ids["user"]
    for template, drifted in ((within, "user"), (apart, "a")):
        admin.up(template)
        give(admin, user, where, "member", "DELETE")  # It fails unless the user has the role.
        assert list(admin.drift()) == [drifted]
        admin.fix()
        assert roles_of(admin, user) == ["member"]


def test_a_name_is_looked_up_within_its_domain(admin):
    name, domain_name = unique(), unique()
    domain = outside(admin, "domain", name=domain_name)
    users = [outside(admin, "user", name=name, domain_id=one) for one in ("default", domain)]
    where = outside(admin, "project", name=name, domain_id=domain)
    outside(admin, "role", name=name, domain_id=domain)
    there = f"{name}{{{domain_name}}}"

    assert "More than one user" in admin.refusal(stack(a=assignment(name, where, "member")))
    missing = stack(a=assignment(f"{name}{{nowhere}}", where, "member"))
    assert "no user" in admin.refusal(missing)
    admin.up(stack(a=assignment(there, f"{name}{{{domain}}}", there)))
    assert [roles_of(admin, user) for user in users] == [[], [name]]


@pytest.mark.parametrize("kind", ["project", "role"])
def test_a_namesake_is_never_taken_over(admin, kind):
    name = unique()
    theirs = outside(admin, kind, name=name)
    if not admin.real:
        admin.faults.lose_request(f"POST .*/{kind}s ")
    failed = admin.up(stack(a=resource(f"Keystone::{kind.title()}", name=name)), fails=True)
    assert "Conflict" in failed.reason
    admin.down()
    assert admin.get("keystone", f"{kind}s", theirs)


@pytest.mark.parametrize(
    ("outer", "inner", "field", "more"),
    [
        ("Domain", "user", "domain_id", {}),
        ("Region", "region", "parent_region_id", {}),
        ("Service", "endpoint", "service_id", {"interface": "admin", "url": "http://127.0.0.1:9"}),
    ],
)
def test_nothing_is_deleted_along_with_what_holds_it(admin, outer, inner, field, more):
    made = admin.up(stack(a=resource(f"Keystone::{outer}", type={"Service": "test"}.get(outer))))
    theirs = outside(admin, inner, **{field: made.ids["a"]}, **more)

    assert f"not deleted while it has {inner} test-" in admin.down(fails=True).reason
    assert theirs in str(admin.why())
    assert admin.get("keystone", f"{outer.lower()}s", made.ids["a"])[outer.lower()]["enabled"]
    admin.call("keystone", "DELETE", f"{inner}s", theirs)


def test_a_project_is_not_moved_to_another_domain(admin):
    admin.up(stack(a=resource("Keystone::Project")))
    moved = stack(a=resource("Keystone::Project", domain=outside(admin, "domain")))
    assert "cannot move a project to another domain" in admin.refusal(moved)


def test_a_password_is_set_changed_and_removed_and_never_shown(admin):
    def set_to(password):
        result = admin.up(stack(user=resource("Keystone::User", password=password)))
        assert "secret-" not in f"{result.plan} {result.events}"
        tried = ("secret-one", "secret-two")
        return [one for one in tried if can_log_in(admin, result.ids["user"], one)]

    assert set_to("secret-one") == ["secret-one"]
    assert set_to("secret-two") == ["secret-two"]
    assert set_to(None) == []


class TestLockout:
    """On the sandbox alone: if a guard failed, a real cloud would lose its administrator."""

    @pytest.fixture(autouse=True)
    def on_the_sandbox(self, admin):
        return admin.sandbox

    def test_the_role_that_an_operation_runs_with_is_not_revoked(self, admin):
        me, here = own_ids(admin)
        group = resource("Keystone::Group", roles=[{"role": "admin", "project": here}])
        made = admin.up(stack(group=group))
        admin.call("keystone", "PUT", "groups", made.ids["group"], "users", me)
        give(admin, me, here, "admin", "DELETE")

        assert "lock out" in admin.down(fails=True).reason
        assert "lock out" in admin.up(stack(group=resource("Keystone::Group")), fails=True).reason
        admin.up(stack(group=group, a=assignment(me, here, "admin")))
        admin.up(stack(a=assignment(me, here, "admin")))
        assert "lock out" in admin.refusal(stack())
        assert "lock out" in admin.down(fails=True).reason
        assert roles_of(admin, me) == ["admin"]
        admin.abandon()

    @pytest.mark.parametrize(
        ("kind", "change"),
        [
            ("User", {"password": "new"}),
            ("Project", {"name": "new"}),
            ("Domain", {"enabled": False}),
        ],
    )
    def test_what_a_login_names_is_neither_changed_nor_deleted(self, admin, kind, change):
        own = dict(zip(("User", "Project", "Domain"), (*own_ids(admin), "default"), strict=True))
        entry = {"type": f"OS::Keystone::{kind}", "resource_id": own[kind], "resource_data": {}}
        admin.adopt(stack(a=resource(f"Keystone::{kind}")), {"a": entry})

        changed = stack(a=resource(f"Keystone::{kind}", **change))
        assert "lock out" in admin.up(changed, fails=True).reason
        assert "lock out" in admin.down(fails=True).reason
        admin.abandon()
