"""Walks the application's own route table, so that a new route is covered as soon as it exists."""

import functools
import json
import re
import uuid
from dataclasses import dataclass, field
from urllib.parse import quote

import pytest
from fastapi.routing import iter_route_contexts

from hotplate.api.cfn.actions import ACTIONS
from hotplate.api.console.app import create_console_app
from tests.support.cfn import ask, fault_of
from tests.support.console import draft, session_headers
from tests.support.guests import aws, described
from tests.support.server import wait_until
from tests.support.templates import attr, files, nested, ref, resource, stack, value
from tests.tenancy.accounts import group

CANARY = "only-the-owner-may-read-this"
PUBLIC = {"/", "/versions", "/healthcheck", "/metrics", "/hotplate/v1", "/openapi.json"}
CONSOLES_PUBLIC = {  # The same page and files for all, and signing in. See tests/console.
    *("/ui", "/ui/", "/ui/new", "/ui/static/{name:path}", "/ui/api/session"),
    *("/ui/stacks/{name}/{stack_id}", "/ui/stacks/{name}/{stack_id}/update"),
}
TEMPLATE = {"heat_template_version": "wallaby", **stack(thing=value("changed"))}
SOURCES = {"template": "t.yaml", "files": {"t.yaml": "heat_template_version: wallaby"}}
NOBODYS = {  # Placeholders that name no project's object.
    "type_name": "OS::Heat::Value",
    "template_version": "heat_template_version.2021-04-16",
    "resource_name": "thing",
    "output_key": "out",
    "number": "1",
}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    server: object = field(default=None, compare=False, repr=False)

    @property
    def names_an_object(self):
        return bool(set(re.findall(r"\{(\w+)", self.path)) - {"tenant_id", *NOBODYS})

    def send(self, client, project_id, objects):
        known = NOBODYS | objects | {"tenant_id": project_id}
        url = re.sub(r"\{(\w+)[^}]*\}", lambda found: quote(known[found[1]], safe=""), self.path)
        body = None if self.method in ("GET", "HEAD", "DELETE") else self._body(objects)
        if not self.path.startswith("/ui"):
            return client.request(self.method, url, json=body)
        browsers = session_headers(self.server, client.headers.get("x-auth-token"))
        query = {"path": "thing", "old": 1, "new": 1}
        return client.request(self.method, url, json=body, headers=browsers, params=query)

    def _body(self, objects):
        """One that would be accepted, so that a refusal is about the caller."""
        if self.path == "/ui/api/draft":
            return {"name": "unused", "draft": draft(SOURCES["files"])}
        if self.path.startswith(("/hotplate", "/ui")):
            return {
                "form": draft(SOURCES["files"]),
                "intention": {"action": "down"},
                "up": {"sources": SOURCES, "approved": "all"},
                "down": {"approved": "all"},
                "signal": {"path": "thing"},
                "plan": {"sources": SOURCES},
                "move": {"old_path": "thing", "new_path": "other"},
                "validate": SOURCES,
            }.get(self.path.rpartition("/")[2], {})
        if "software_deployments" in self.path:
            return {key: objects[key] for key in ("config_id", "server_id")} | {"status": "FAILED"}
        return {
            "actions": {"suspend": None},
            "{resource_name}": {"mark_unhealthy": True},
            "software_configs": {"name": "mine", "config": "mine"},
            "signal": {},
            "snapshots": {},
            "restore": {},
        }.get(self.path.rpartition("/")[2], {"stack_name": "mine", "template": TEMPLATE})


def routes(tenancy):
    table = [
        Route(method, route.path)
        for route in iter_route_contexts(tenancy.api.app.routes)
        for method in sorted(route.methods)
    ]
    assert len(table) > 80
    consoles = [
        Route(method, route.path, tenancy.api.server)
        for route in iter_route_contexts(create_console_app(tenancy.api.server).routes)
        for method in sorted(route.methods)
    ]
    assert len(consoles) > 25
    return [route for route in table + consoles if route.path not in PUBLIC | CONSOLES_PUBLIC]


class Victim:
    """A project with one of everything."""

    def __init__(self, tenancy):
        self.login = tenancy.accounts.user(tenancy.accounts.project())
        self.client = client = tenancy.client(self.login)
        self._root = tenancy.api.client(None, self.login.token)
        config = resource("Heat::SoftwareConfig", config=CANARY)
        template = stack({"out": attr("thing", "value")}, thing=value(CANARY), g=group("g"))
        self.path = path = tenancy.api.create("web", template, client=client, tags=CANARY)
        cloudless = tenancy.api.create("texts", stack({"id": ref("c")}, c=config), client=client)
        self.stacks_config_id = client.get(f"{cloudless}/outputs/id").json()["output"][
            "output_value"
        ]
        snapshot_id = client.post(f"{path}/snapshots", json={"name": CANARY}).json()["id"]
        tenancy.api.wait(path, "SNAPSHOT_COMPLETE", client=client)
        made = client.post("/software_configs", json={"name": CANARY, "config": CANARY})
        target = {"config_id": made.json()["software_config"]["id"], "server_id": str(uuid.uuid4())}
        made = client.post("/software_deployments", json=target | {"status_reason": CANARY})
        stack_id = path.rpartition("/")[2]
        self.objects = target | {
            "deployment_id": made.json()["software_deployment"]["id"],
            "stack_name": "web",
            "stack": "web",
            "stack_id": stack_id,
            "arn": f"openstack:heat::{self.login.project_id}:stacks/web/{stack_id}",
            "snapshot_id": snapshot_id,
            "event_id": client.get(f"{path}/resources/thing/events").json()["events"][0]["id"],
        }
        self.by_id = self.objects | {"stack_name": stack_id, "stack": stack_id}

    def belongings(self, table):
        """All that the owner can read."""
        return {
            route.path: route.send(self._root, self.login.project_id, self.objects).text
            for route in table
            if route.method == "GET"
        }


@pytest.fixture
def victim(tenancy):
    return Victim(tenancy)


def test_every_route_needs_a_valid_token(tenancy, victim):
    revoked = tenancy.accounts.again(victim.login)
    revoked.revoke()
    for token in (None, revoked.token):
        client = tenancy.api.client(None, token)
        for route in routes(tenancy):
            answer = route.send(client, victim.login.project_id, victim.objects)
            assert answer.status_code == 401, route
            assert answer.headers["www-authenticate"].startswith('Keystone uri="http')
    for path in PUBLIC:
        shown = tenancy.api.root.get(path)
        assert shown.status_code < 400, path
        private = (CANARY, victim.login.project_id, victim.objects["stack_id"])
        assert not any(text in shown.text for text in private), path


def test_another_project_can_neither_see_nor_touch_anything(tenancy, victim):
    table, theirs = routes(tenancy), victim.login.project_id
    before = victim.belongings(table)
    assert sum(CANARY in text for text in before.values()) >= 12
    stranger = tenancy.accounts.user(tenancy.accounts.project())
    client = tenancy.api.client(None, stranger.token)
    # Last, because they rightly make a stack of that name in the stranger's own project.
    ups = [route for route in table if route.path.endswith("/up")]
    assert len(ups) == 2

    for route in table:
        if "{tenant_id}" in route.path:
            assert route.send(client, theirs, victim.objects).status_code == 403, route
        spellings = [victim.objects, victim.by_id] if route.names_an_object else [victim.objects]
        for objects in spellings if route not in ups else ():
            answer = route.send(client, stranger.project_id, objects)
            assert CANARY not in answer.text, route
            if route.path.endswith("metadata/{server_id}"):
                assert answer.json() == {"metadata": []}
            elif route.path.endswith("/plan"):  # It is for a new stack of the same name.
                assert answer.json().get("plan", {}).get("stack_id") is None
            elif route.names_an_object or route == Route(
                "POST", "/v1/{tenant_id}/software_deployments"
            ):
                assert answer.status_code == 404, (route, answer.text)
            else:
                assert answer.status_code < 300 or "services" in route.path, (route, answer.text)
                assert not any(id_ in answer.text for id_ in (theirs, objects["stack_id"])), route
    for up in ups:
        assert up.send(client, stranger.project_id, victim.by_id).status_code in (202, 400, 404)
        assert up.send(client, stranger.project_id, victim.objects).status_code == 202
    assert victim.belongings(table) == before
    assert set(victim.login.makers()) == {"g"}


def test_another_project_cannot_reach_a_nested_stack(tenancy, victim):
    inner = files(inner=stack({"out": CANARY}, thing=value(CANARY)))
    path = tenancy.api.create(
        "tree", stack(k=nested("inner.yaml")), client=victim.client, files=inner
    )
    link = victim.client.get(f"{path}/resources/k").json()["resource"]["links"][-1]
    name, stack_id = link["href"].split("/")[-2:]
    arn = f"openstack:heat::{victim.login.project_id}:stacks/{name}/{stack_id}"
    by_name = victim.objects | {"stack_name": name, "stack": name, "stack_id": stack_id, "arn": arn}
    table = [route for route in routes(tenancy) if re.search(r"\{(stack|arn)", route.path)]
    stranger = tenancy.accounts.user(tenancy.accounts.project())
    client, owner = (tenancy.api.client(None, one.token) for one in (stranger, victim.login))

    reads = [route for route in table if route.method == "GET"]
    seen = [route.send(owner, victim.login.project_id, by_name).text for route in reads]
    assert sum(CANARY in text for text in seen) >= 5
    for objects in (by_name, by_name | {"stack_name": stack_id, "stack": stack_id}):
        for route in (route for route in table if not route.path.endswith(("/up", "/plan"))):
            answer = route.send(client, stranger.project_id, objects)
            assert (answer.status_code, "tree'" in answer.text) == (404, False), route
    query = {"show_nested": "true", "id": stack_id}
    assert len(victim.client.get("/stacks", params=query).json()["stacks"]) == 1
    assert tenancy.client(stranger).get("/stacks", params=query).json() == {"stacks": []}


def test_no_query_widens_a_list_to_another_project(tenancy, victim):
    stranger = tenancy.accounts.user(tenancy.accounts.project())
    client, theirs = tenancy.client(stranger), victim.login.project_id
    queries = [
        {"global_tenant": "true"},
        {"tenant": theirs, "tenant_id": theirs, "project_id": theirs},
        {"id": victim.objects["stack_id"], "server_id": victim.objects["server_id"]},
        {"show_deleted": "true", "show_hidden": "true", "show_nested": "true"},
        {"tags": CANARY},
    ]
    for path in ("/stacks", "/stacks/detail", "/software_configs", "/software_deployments"):
        assert CANARY in victim.client.get(path).text
        for query in queries:
            answer = client.get(path, params=query)
            assert answer.status_code in (200, 403), answer.text
            assert not any(answer.json().values()) or answer.status_code == 403, (path, query)


def test_no_template_reaches_another_projects_software_config(tenancy, victim):
    stranger = tenancy.client(tenancy.accounts.user(tenancy.accounts.project()))

    def quoted(client, config_id):
        message = resource("Heat::MultipartMime", parts=[{"config": config_id}])
        template = stack({"out": attr("m", "config")}, m=message)
        path = tenancy.api.create(f"s-{config_id}", template, until=None, client=client)
        wait_until(lambda: "IN_PROGRESS" not in client.get(path).json()["stack"]["stack_status"])
        return client.get(path).text

    for config_id in (victim.objects["config_id"], victim.stacks_config_id):
        assert CANARY in quoted(victim.client, config_id)
        assert CANARY not in quoted(stranger, config_id)
        assert stranger.get(f"/software_configs/{config_id}").status_code == 404


def test_a_reader_reads_and_changes_nothing(tenancy, victim):
    table, project_id = routes(tenancy), victim.login.project_id
    before = victim.belongings(table)
    client = tenancy.api.client(None, tenancy.accounts.user(project_id, "reader").token)
    not_for_readers = ("/export", "{type_name}/template", "{type_name:path}/template", "/services")
    for route in table:
        answer = route.send(client, project_id, victim.objects)
        reads = route.method == "GET" or route.path.endswith("/stacks/preview")
        if reads and not route.path.endswith(not_for_readers):
            assert answer.status_code in (200, 302), (route, answer.text)
        else:
            assert answer.status_code in (403, 302), (route, answer.text)
    assert victim.belongings(table) == before


def test_a_user_with_none_of_the_roles_gets_nothing(tenancy, victim):
    project_id = victim.login.project_id
    unscoped = tenancy.accounts.log_in(victim.login.user_id, "unscoped")
    for login in (tenancy.accounts.user(project_id, "service"), unscoped):
        client = tenancy.api.client(None, login.token)
        for route in routes(tenancy):
            assert route.send(client, project_id, victim.objects).status_code == 403, route


def test_an_administrator_reads_other_projects_stacks_but_does_not_update_them(tenancy, victim):
    admin = tenancy.accounts.user(tenancy.accounts.project(), "admin")
    client = tenancy.client(admin)
    assert client.get("/services").status_code == 200
    assert victim.objects["stack_id"] in client.get("/stacks").text
    assert client.get(victim.path).status_code == 200
    assert client.get("/stacks/web").status_code == 404
    assert client.put(victim.path, json={"template": TEMPLATE}).status_code in (400, 403)
    foreign = tenancy.api.client(victim.login.project_id, admin.token)
    assert foreign.get("/stacks").status_code == 403
    assert tenancy.accounts.trustors(victim.login.project_id) == [victim.login.user_id]


def every_action(send, name):
    """Send each of CloudFormation's actions with parameters that its owner could use."""
    given = {"StackName": name, "LogicalResourceId": "thing", "TemplateBody": json.dumps(TEMPLATE)}
    return {
        action: send(action, **{k: v for k, v in given.items() if re.fullmatch(one.takes, k)})
        for action, one in ACTIONS.items()
    }


def test_cloudformations_actions_have_the_same_bounds(tenancy, victim):
    table, project_id = routes(tenancy), victim.login.project_id
    before, stack_id = victim.belongings(table), victim.objects["stack_id"]

    def answers_to(login, name):
        return every_action(functools.partial(ask, tenancy.api.client(None, login.token)), name)

    for action, answer in answers_to(tenancy.accounts.user(project_id, "reader"), "web").items():
        is_reading = action.startswith(("Describe", "List", "Get"))
        assert answer.status_code == (200 if is_reading else 403), (action, answer.text)
        assert not is_reading or "thing" in answer.text or stack_id in answer.text, action

    revoked = tenancy.accounts.again(victim.login)
    revoked.revoke()
    for login in (revoked, tenancy.accounts.user(project_id, "service")):
        assert {fault_of(one)[1] for one in answers_to(login, "web").values()} == {"AccessDenied"}

    stranger = tenancy.accounts.user(tenancy.accounts.project())
    for action, answer in answers_to(stranger, f"arn:{victim.objects['arn']}").items():
        assert CANARY not in answer.text, action
        names_a_stack = re.fullmatch(ACTIONS[action].takes, "StackName")
        assert answer.status_code == (400 if names_a_stack else 200), (action, answer.text)
    thing = victim.client.get(f"{victim.path}/resources/thing").json()["resource"]
    client = tenancy.api.client(None, stranger.token)
    by_object = ask(
        client, "DescribeStackResources", PhysicalResourceId=thing["physical_resource_id"]
    )
    for answer in (by_object, ask(client, "ListStacks"), ask(client, "DescribeStacks")):
        assert stack_id not in answer.text
    assert victim.belongings(table) == before


def test_a_guests_key_opens_none_of_the_other_actions(tenancy):
    client = tenancy.client(tenancy.accounts.user(tenancy.accounts.project()))
    template = stack(
        {"key": ref("key"), "secret": attr("key", "SecretAccessKey")},
        user=aws("IAM::User"),
        key=aws("IAM::AccessKey", UserName=ref("user")),
    )
    path = tenancy.api.create("web", template, client=client)
    shown = client.get(path).json()["stack"]
    key, secret = (
        one["output_value"] for one in sorted(shown["outputs"], key=lambda o: o["output_key"])
    )
    url = f"{tenancy.api.url}/v1/"
    for action in ACTIONS:
        answer = described(tenancy.api.root, url, key, secret, "web", "user", Action=action)
        assert answer.status_code == (200 if action == "DescribeStackResource" else 400), action
        assert answer.status_code == 200 or fault_of(answer)[1] == "InvalidAction"


def test_access_rules_see_an_action_under_the_method_of_heats_route(tenancy, victim):
    rules = [{"service": "orchestration", "method": "GET", "path": "/v1/**"}]
    login = victim.login.by_application_credential(access_rules=rules)
    client = tenancy.api.client(None, login.token)
    assert ask(client, "DescribeStacks", StackName="web").status_code == 200
    deleting = client.get("/v1/", params={"Action": "DeleteStack", "StackName": "web"})
    assert "No access rule" in fault_of(deleting)[2]
