"""Real stacks and records on a server, and for each route a request that gets through to them."""

import base64
import itertools
import json
from urllib.parse import parse_qsl, unquote, urlsplit

from hotplate.sandbox import Sandbox
from tests.fuzz.requests import NO_BODY, Request
from tests.support.console import session_headers
from tests.support.guests import cfn_handle, handle
from tests.support.heat_api import got, hot, outputs
from tests.support.templates import files, nested, net, param, ref, stack, value

_TEMPLATE = hot(
    stack(
        {"url": ref("url")},
        {"p": {"type": "string", "default": "a"}, "n": {"type": "number", "default": 1}},
        handle=handle(),
        url=cfn_handle(),
        net=net(name=param("p")),
        kid=nested("kid.yaml"),
    )
)
_FILES = files(kid=stack(v=value(1))) | {"env.yaml": "parameter_defaults: {n: 2}"}
_QUERIES = {"path": "handle", "old": 1, "new": 1, "operation": 1, "after": 0}
_OPTIONAL = {"integer": 1, "boolean": "true", "array": ["a"], "string": "a"}
_REPORT = {"Status": "SUCCESS", "Reason": "so", "UniqueId": "1", "Data": "d"}
_LOGIN = {"user": "demo", "password": Sandbox.PASSWORD, "project": "demo"}
_LOGIN |= {"user_domain": "Default", "project_domain": "Default"}
_SIGNAL = {"status": "SUCCESS", "reason": "so", "id": "1", "data": "d"}


class World:
    def __init__(self, api, forbidden_url):
        self._api, self._forbidden_url, self._numbers = api, forbidden_url, itertools.count()
        self._ids = {"tenant_id": api.http.base_url.path.split("/")[2]}
        self._users_token = api.http.headers.get("X-Auth-Token")
        self.make_stack()
        self.mend()

    def mend(self):
        """Make again whatever a request has deleted."""
        http, ids = self._api.http, self._ids
        if not self._is_stack_whole():
            self.make_stack()
        for key in ("config_id", "used_config_id"):
            if http.get(f"/software_configs/{ids.get(key)}").status_code != 200:
                made = got(http.post("/software_configs", json={"config": "true"}))
                ids[key] = made["software_config"]["id"]
        if http.get(f"/software_deployments/{ids.get('deployment_id')}").status_code != 200:
            body = {"config_id": ids["used_config_id"], "server_id": "server"}
            made = got(http.post("/software_deployments", json=body))
            ids["deployment_id"] = made["software_deployment"]["id"]

    def request(self, audience, name, operation, rng):
        """Return one that the route accepts, or refuses only for the stack's state."""
        method, path = operation.method.upper(), operation.path.partition("#")[0]
        blanks = {one.name: self._blanks[one.name] for one in operation.path_parameters}
        query = {one.name: _QUERIES[one.name] for one in operation.query if one.name in _QUERIES}
        body = self._bodies(rng).get(name, {} if method in ("POST", "PUT", "PATCH") else NO_BODY)
        is_console = audience == "console"
        headers = session_headers(self._api.server, self._users_token) if is_console else {}
        if audience == "cfn":
            return Request(method, path, body={"Action": name, **self._form(name)}, is_form=True)
        if audience == "guest" and name in ("signal", "report"):
            query = dict(parse_qsl(self._url.query))
            blanks = {"arn": unquote(self._url.path).removeprefix("/v1/waitcondition/")}
        if audience == "guest" and name in ("signal", "describe_stack_resource"):
            return self._signed(method, path, blanks, name)
        if audience == "guest" and name != "report":
            headers = {"X-Auth-Token": self._token}
        return Request(method, path, blanks, query, headers, body)

    def some_query(self, operation, rng):
        """Return a few of the optional parameters, each with a value of its kind."""
        kinds = {one.name: one.definition["schema"].get("type") for one in operation.query}
        chosen = rng.sample(sorted(kinds), min(len(kinds), 2))
        return {name: _OPTIONAL.get(kinds[name], 1) for name in chosen}

    def _signed(self, method, path, blanks, name):
        key = dict(parse_qsl(self._url.query))["AWSAccessKeyId"]
        query = {"AWSAccessKeyId": key, "SignatureVersion": "2", "SignatureMethod": "HmacSHA256"}
        if name != "signal":
            query |= {"Action": "DescribeStackResource", "LogicalResourceId": "url"}
            query["StackName"] = self._ids["stack"]
        body = _REPORT if name == "signal" else NO_BODY
        return Request(method, path, blanks, query, body=body, secret=self._secret_of(key))

    def _secret_of(self, key):
        return self._api.server.runtime.database.sealer.derive("guest secret", f"{key}/0")

    def _is_stack_whole(self):
        http, path = self._api.http, self._path
        saved = http.get(f"{path}/snapshots/{self._ids['snapshot_id']}").json().get("snapshot")
        if not (saved and saved["status"] == "COMPLETE"):
            return False
        status = got(http.get(path))["stack"]["stack_status"]
        return "DELETE" not in status and http.get(f"{path}/resources/handle/metadata").is_success

    def make_stack(self):
        api, name = self._api, f"s{next(self._numbers)}"
        self._path = path = api.create(name, _TEMPLATE, files=_FILES)
        self._url = urlsplit(outputs(got(api.http.get(path))["stack"])["url"])
        shown = got(api.http.get(f"{path}/resources/handle"))["resource"]
        self._token = shown["attributes"]["token"]
        stack_id = path.rpartition("/")[2]
        self._ids |= {
            "stack_name": name,
            "stack": name,
            "stack_id": stack_id,
            "arn": f"openstack:heat::{self._ids['tenant_id']}:stacks/{name}/{stack_id}",
            "event_id": got(api.http.get(f"{path}/resources/handle/events"))["events"][0]["id"],
            "snapshot_id": got(api.http.post(f"{path}/snapshots", json={}))["id"],
        }
        api.wait(path, "SNAPSHOT_COMPLETE")

    @property
    def _blanks(self):
        return self._ids | {
            "resource_name": "handle",
            "output_key": "url",
            "type_name": "OS::Neutron::Net",
            "template_version": "heat_template_version.2021-04-16",
            "server_id": "server",
            "number": 1,
            "name": "main.js",
            "path": "elsewhere",
        }

    def _form(self, action):
        name = {"StackName": self._ids["stack"]}
        template = {
            "TemplateBody": json.dumps(hot(stack(None, _TEMPLATE["parameters"], v=value(1)))),
            "Parameters.member.1.ParameterKey": "p",
            "Parameters.member.1.ParameterValue": "b",
        }
        options = {"TimeoutInMinutes": "5", "DisableRollback": "true"}
        return {
            "CreateStack": {"StackName": f"c{next(self._numbers)}"} | template | options,
            "UpdateStack": name | template | options,
            "ValidateTemplate": template,
            "EstimateTemplateCost": {"TemplateURL": self._forbidden_url},
            "DescribeStackResource": name | {"LogicalResourceId": "handle"},
            "ListStacks": {"StackStatusFilter.member.1": "CREATE_COMPLETE"},
        }.get(action, name)

    def _bodies(self, rng):
        fresh, ids = f"n{next(self._numbers)}", self._ids
        submission = {
            "template": _TEMPLATE,
            "files": _FILES,
            "environment": {"parameters": {"n": 3}, "resource_registry": {"A::B": "kid.yaml"}},
            "environment_files": ["env.yaml"],
            "parameters": {"p": "b"},
        }
        update = submission | {"timeout_mins": 5, "disable_rollback": True, "tags": ["red"]}
        adopted = {"resources": {"v": {"type": "OS::Heat::Value", "resource_id": "id"}}}
        adopted |= {"template": hot(stack(v=value(1))), "environment": {"parameters": {}}}
        texts = {"main.yaml": json.dumps(_TEMPLATE)} | _FILES
        listed = {"template": "main.yaml", "environments": ["env.yaml"], "parameters": {"p": "b"}}
        sources = listed | {"files": texts}
        draft = listed | {"files": {k: base64.b64encode(texts[k].encode()).decode() for k in texts}}
        terms = {"approved": "all", "timeout_seconds": 60}
        state = {"action": "CREATE", "status": "COMPLETE", "status_reason": "so"}
        state |= {"config_id": ids["used_config_id"], "input_values": {"a": 1}}
        key = self._token.removeprefix("hotplate-guest-").rpartition("-")[0]
        login = {"user": {"id": key, "password": self._secret_of(key)}}
        choices = {
            "create_stack": [
                update | {"stack_name": fresh},
                {"stack_name": fresh, "adopt_stack_data": adopted},
                {"stack_name": fresh, "template_url": self._forbidden_url},
            ],
            "act_on_stack": [
                {one: None} for one in ("check", "suspend", "resume", "cancel_update")
            ],
            "sign_in": [{"token": self._users_token or "any"}, {"login": _LOGIN}],
            "signal_resource": [_SIGNAL, {"unset_hook": "pre-create"}],
            "plan_intention": [
                {"action": one, "revision": 1} for one in ("rollback", "fix", "down")
            ],
        }
        return {name: rng.choice(options) for name, options in choices.items()} | {
            **dict.fromkeys(("update_stack", "preview_update"), update),
            **dict.fromkeys(("patch_stack", "preview_patch"), update | {"clear_parameters": ["n"]}),
            **dict.fromkeys(("make_form", "make_update_form", "plan_update"), draft),
            "protect": {"path": "kid/v"},
            "unprotect": {"path": "kid/v"},
            **dict.fromkeys(("signal", "report"), _REPORT),
            "preview_create": update | {"stack_name": fresh},
            "validate_template": submission,
            "mark_resource": {"mark_unhealthy": False, "resource_status_reason": "so"},
            "create_snapshot": {"name": "saved"},
            "create_software_config": {
                "name": "c",
                "group": "script",
                "config": "true",
                "inputs": [{"name": "a", "type": "String", "default": "b", "description": "c"}],
                "outputs": [{"name": "o", "error_output": False}],
                "options": {"a": 1},
            },
            "create_software_deployment": state | {"server_id": "server"},
            "update_software_deployment": state | {"output_values": {"o": 1}},
            "check_template": sources,
            "make_plan": {"sources": sources},
            "bring_up": terms | {"sources": sources, "rollback": True},
            "take_down": terms | {"force": False},
            "roll_back": terms | {"revision": 1},
            "fix_drift": terms,
            "send_signal": {"path": "handle", "data": _SIGNAL},
            "move_resource": {"old_path": "net", "new_path": "kid/net"},
            "plan_new_stack": {"name": fresh, "draft": draft},
            "cancel": {"rollback": True},
            "log_in": {"auth": {"identity": {"password": login}}},
        }
