"""Reading all that a server and the command line show of a project.

Routes, actions and commands come from the product's own tables. So a new one is read as soon as it
exists, or fails the test until it is told here how to call it.
"""

import itertools
import json
import re
from urllib.parse import quote

from fastapi.routing import iter_route_contexts

from hotplate.api.cfn.actions import ACTIONS
from hotplate.api.console.app import create_console_app
from hotplate.cli.app import app as command_line
from tests.support.cfn import ask
from tests.support.console import session_headers
from tests.support.heat_api import got

# The fields that are meant to reveal secrets, by the route or command that has them.
REVEALING = {
    "show_stack": ["output_value"],
    "show_output": ["output_value"],
    "DescribeStacks": ["OutputValue"],
    "report_stack": ["outputs"],
    "hotplate show": ["outputs"],
    "hotplate up": ["outputs"],
    "hotplate rollback": ["outputs"],
    # Only what its caller has just sent.
    "validate_template": ["Default", "Description", "Environment", "Value"],
    "show_resource": ["attributes"],
    "list_resources": ["attributes"],
    "show_resource_metadata": ["deployments", "os-collect-config"],
    "DescribeStackResource": ["deployments", "os-collect-config"],
    "show_software_config": ["software_config"],
    "show_server_metadata": ["metadata"],
    "show_software_deployment": ["input_values"],
    "list_software_deployments": ["input_values"],
}
# These give back files, and with them the canaries that are written there.
AS_WRITTEN = {
    **dict.fromkeys(("show_stack_template", "GetTemplate"), ("default", "literal")),
    **dict.fromkeys(("export_stack", "list_snapshots", "show_snapshot"), ("literal",)),
    "show_stack_files": ("list", "json", "parameter_default"),
}

_WIDEST_QUERY = {
    **dict.fromkeys(("show_deleted", "show_nested", "with_detail", "or_deleted"), "true"),
    "nested_depth": 5,
    "with_attr": "private_key",
}
_OF_A_STACK = ("show", "events", "history", "why", "drift", "graph")
_OF_ALL_STACKS = ("list", "leftovers")
_OF_FILES = ("validate", "plan", "test")  # Run by the story.
_CHANGING = ("up", "down", "rollback", "mv", "protect", "unprotect", "resume", "signal")
_KNOW_NO_STACK = (
    "types",
    "schema",
    "completion",
    "serve",
    "worker",
    "ui",
    "db",
    "--help",
    "-h",
    "--version",
)


class Pages:
    def __init__(self, api, login, shell, search):
        self._api, self._project_id, self._shell = api, login.project_id, shell
        self._search, self.answered = search, set()
        self.heat, self.root = (api.client(p, login.token) for p in (login.project_id, None))
        self.root.headers.update(session_headers(api.server, login.token))
        self.root.event_hooks["response"] = [self._read_headers]
        self.routes = self._get_routes()
        self.actions = {name: one for name, one in ACTIONS.items() if one.method == "GET"}
        known = {*_OF_A_STACK, *_OF_ALL_STACKS, *_OF_FILES, *_CHANGING, *_KNOW_NO_STACK}
        assert set(command_line) == known

    def send(self, method, url, status, *, place=None, **options):
        answer = self.root.request(method, url, **options)
        self._read(place or f"{method} {url}", answer.text, [])
        return got(answer, status)

    def run(self, command, *arguments, code=0):
        """Run it with and without --json, and return its text."""
        as_json, as_text = (
            self._shell.run_here(command, *arguments, *form, code=code) for form in (["--json"], [])
        )
        place, revealed = f"hotplate {command}", []
        text = as_text.stdout
        self._read(place, as_json.stdout, revealed)
        # Text has no fields, so the very values are taken out, once each.
        for value in (value for outputs in revealed for value in outputs.values()):
            text = text.replace(value if isinstance(value, str) else json.dumps(value), "", 1)
        self._search.read(place, as_json.stderr + as_text.stderr + text)
        return as_text.stdout + as_text.stderr

    def note_command(self, command, ran):
        self._read(f"hotplate {command}", ran.stdout, [])
        self._search.read(f"hotplate {command}", ran.stderr)

    def read_all(self, root_id, *, deep):
        """Unless `deep`, leave out the pages of single resources and of nested stacks."""
        things = list(self._things(root_id, deep))
        for place, (path, query) in self.routes.items():
            names = re.findall(r"\{(\w+)", path)
            names += [name for name in ("path", "old", "new") if name in query]
            widest = {name: value for name, value in _WIDEST_QUERY.items() if name in query}
            for given in _distinct(things, names):
                url = re.sub(r"\{(\w+)[^}]*\}", lambda m, g=given: quote(str(g[m[1]]), ""), path)
                asked = widest | {name: given[name] for name in query if name in given}
                self._note(place, self.root.get(url, params=asked))
        for place, action in self.actions.items():
            names = [name for name in ("StackName", "LogicalResourceId") if name in action.takes]
            for given in _distinct(things, names):
                self._note(place, ask(self.root, place, **given))
        for command in _OF_A_STACK:
            self.run(command, root_id, "--url", self._api.url, code=0 if deep else None)
        for command in _OF_ALL_STACKS:
            self.run(command, "--url", self._api.url)

    def _get_routes(self):
        """Return each one's path and the names in its query."""
        routes = {
            one["operationId"]: (path, [p["name"] for p in one["parameters"] if p["in"] == "query"])
            for path, methods in got(self.root.get("/openapi.json"))["paths"].items()
            if (one := methods.get("get"))
        }
        for route in iter_route_contexts(create_console_app(self._api.server).routes):
            if "GET" in route.methods:
                query = [one.name for one in route.dependant.query_params]
                routes[f"console {route.path}"] = route.path, query
        return routes

    def _things(self, root_id, deep):
        """Yield, for all that has a page, the values of the placeholders that name it."""
        anywhere = {
            "tenant_id": self._project_id,
            "type_name": "OS::Heat::Value",
            "template_version": "heat_template_version.2021-04-16",
            "stack": root_id,
        }
        yield anywhere | {"name": "api.js"}
        yield from (anywhere | one for one in self._software())
        yield from (anywhere | one for one in self._history(root_id, deep))
        for stack in self._listed("/stacks", show_nested=deep, show_deleted=True):
            if root_id == stack["id"] or stack["parent"]:
                yield from (anywhere | one for one in self._of_stack(stack, deep))

    def _software(self):
        for config in self._listed("/software_configs"):
            yield {"config_id": config["id"]}
        for one in self._listed("/software_deployments"):
            yield {"deployment_id": one["id"], "server_id": one["server_id"]}

    def _history(self, root_id, deep):
        own = f"/hotplate/v1/stacks/{root_id}"
        for number in itertools.count(1):
            if not self.root.get(f"{own}/operations/{number}").is_success:
                break
            yield {"number": number}
        history = got(self.root.get(f"{own}/history"))
        revisions = sorted({one["revision"] for one in history["entries"]} - {None})
        for old, new in itertools.pairwise(revisions):
            yield {"old": old, "new": new}
        for node in got(self.root.get(f"{own}/graph"))["nodes"] if deep else ():
            yield {"path": node["path"]}

    def _of_stack(self, stack, deep):
        name, stack_id = stack["stack_name"], stack["id"]
        path = f"/stacks/{name}/{stack_id}"
        arn = f"openstack:heat::{self._project_id}:stacks/{name}/{stack_id}"
        here = {"stack_name": name, "name": name, "stack_id": stack_id, "StackName": f"arn:{arn}"}
        yield here | {"arn": arn}
        for output in self._listed(f"{path}/outputs"):
            yield here | {"output_key": output["output_key"]}
        for snapshot in self._listed(f"{path}/snapshots"):
            yield here | {"snapshot_id": snapshot["id"]}
        for event in self._listed(f"{path}/events") if deep else ():
            resource = dict.fromkeys(("resource_name", "LogicalResourceId"), event["resource_name"])
            yield here | resource | {"event_id": event["id"]}

    def _listed(self, path, **query):
        answer = self.heat.get(path, params=query)
        return next(iter(answer.json().values())) if answer.is_success else []

    def _note(self, place, answer):
        assert answer.status_code < 500, f"{answer.url}: {answer.text}"
        if answer.status_code < 400:
            self.answered.add(place)
        self._read(place, answer.text, [])

    def _read(self, place, text, revealed):
        def without_revealed(document):
            revealed.extend(document.pop(key) for key in REVEALING[place] if key in document)
            return document

        if place in REVEALING:
            text = json.dumps(json.loads(text, object_hook=without_revealed))
            self._search.read(f"revealed by {place}", json.dumps(revealed))
        self._search.read(place, text)

    def _read_headers(self, answer):
        self._search.read("headers", str(answer.headers.raw))


def _distinct(things, names):
    having = (one for one in things if one.keys() >= set(names))
    rows = dict.fromkeys(tuple(one[name] for name in names) for one in having)
    return [dict(zip(names, row, strict=True)) for row in rows]
