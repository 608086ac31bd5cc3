"""One stack's life, with a secret in each place that can hold one."""

import json
import string
from pathlib import Path
from unittest import mock
from urllib.parse import quote_plus

from hotplate.backends.connection import Connection
from hotplate.sandbox import Sandbox
from hotplate.sandbox.web import Reply
from tests.canary.pages import Pages
from tests.canary.search import canary
from tests.contract.client import Api
from tests.support.cfn import ask
from tests.support.console import draft
from tests.support.heat_api import got
from tests.support.templates import stack
from tests.tenancy.accounts import Accounts, group

FILES = Path(__file__).parent / "files"
WRITTEN = ("default", "literal", "list", "json", "parameter_default")  # Into those files.
TOKEN = "a Keystone token"


def tap_the_cloud(search, monkeypatch):
    """Each token becomes a canary, and a request for anything named "refused" is quoted back."""
    handle = Sandbox.handle

    def handled(box, method, url, headers, body):
        if method == "POST" and b'"refused"' in (body or b""):
            (sent,) = json.loads(body).values()
            quoted = f"?q={quote_plus(sent['metadata']['given'])} with {sent}"
            return Reply(400, {}, json.dumps({"error": {"message": f"Bad {quoted}"}}).encode())
        reply = handle(box, method, url, headers, body)
        if token := reply.headers.get("x-subject-token"):
            search.plant(TOKEN, token.rpartition(".")[2])  # The rest is ids.
        return reply

    monkeypatch.setattr(Sandbox, "handle", handled)


class Story:
    def __init__(self, api, shell, search, monkeypatch):
        self.api, self.shell, self.search = api, shell, search
        accounts = Accounts.of_sandbox(api.sandbox)
        self.login = login = accounts.user(accounts.project(), "admin")  # Who sees the most.
        monkeypatch.setattr(Connection, "_keystone_token", mock.AsyncMock(return_value=login.token))
        self.pages = Pages(api, login, shell, search)
        self.project = f"/v1/{login.project_id}"
        self.neutron = Api(login, "network", "/v2.0")
        self.remote = ("--url", api.url)

    def write(self, age, pin):
        """Write the files with new secrets."""
        secrets = {name: canary(f"{age}_{name}") for name in ("given", *WRITTEN)}
        secrets["json"] = secrets["json"].split()[0]  # It becomes a tag, and a part of a template.
        for name, secret in (secrets | {"number": pin}).items():
            self.search.plant(f"{age} {name}", secret)
        written = {name: json.dumps(secret) for name, secret in secrets.items()}
        self.files = {
            file.name: string.Template(file.read_text()).substitute(written)
            for file in FILES.iterdir()
        }
        for name, text in self.files.items():
            self.shell.write(name, text)
        self.given = {"given": secrets["given"], "pin": str(pin)}

    def options(self, template="top.yaml"):
        given = [f"--parameter={name}={value}" for name, value in self.given.items()]
        return ("-t", template, "-e", "env.yaml", *given)

    def heat_body(self, template):
        files = {name: self.files[name] for name in ("inner.yaml", "env.yaml")}
        body = {"template": self.files[template], "files": files, "parameters": self.given}
        return body | {"environment_files": ["env.yaml"]}

    def draft(self, template):
        files = {template: self.files[template], **self.files}
        return draft(files, environments=["env.yaml"], parameters=self.given)

    def create(self):
        body = self.heat_body("top.yaml") | {"stack_name": "web"}
        self.pages.send("POST", f"{self.project}/stacks/preview", 200, json=body)
        self.pages.send(
            "POST",
            f"{self.project}/validate?show_nested=true",
            200,
            json=body,
            place="validate_template",
        )
        self.id = self.pages.send("POST", f"{self.project}/stacks", 201, json=body)["stack"]["id"]
        self.path = f"/stacks/web/{self.id}"
        self.wait("CREATE_COMPLETE")
        for name, resource, attribute in (
            ("a random string", "random", "value"),
            ("a private key", "key", "private_key"),
            ("a guest's token", "handle", "token"),
            ("a guest's key", "server", "os_collect_config"),
        ):
            shown = self.resource(resource, with_attr=attribute)["attributes"][attribute]
            self.search.plant(name, _secret_part(name, shown))
        self.pages.send(
            "POST", f"{self.project}{self.path}/snapshots", 200, json={}, place="show_snapshot"
        )
        self.wait("SNAPSHOT_COMPLETE")

    def plan_update(self):
        pages, preview = self.pages, f"{self.project}{self.path}/preview?show_nested=true"
        pages.send("PUT", preview, 200, json=self.heat_body("top.yaml"))
        pages.send("PATCH", preview, 200, json={"parameters": self.given})
        for step in ("form", "draft"):
            pages.send("POST", f"/ui/api/stacks/web/{step}", 200, json=self.draft("top.yaml"))
        assert "******" in pages.run("plan", "web", *self.options(), "--out=plan", *self.remote)
        self.search.read("a saved plan", (self.shell.folder / "plan").read_bytes())
        pages.run("graph", *self.options())

    def make_mistakes(self, template):
        pages, options = self.pages, self.options(template)
        body = self.heat_body(template) | {"stack_name": "other"}
        for route in ("validate", "stacks", "stacks/preview"):
            pages.send("POST", f"{self.project}/{route}", 400, json=body)
        for step in ("form", "draft"):
            pages.send("POST", f"/ui/api/stacks/web/{step}", 400, json=self.draft(template))
        refusal = ask(pages.root, "ValidateTemplate", TemplateBody=self.files[template])
        self.search.read("ValidateTemplate", refusal.content)
        for command in (["validate"], ["graph"], ["test"], ["plan", "web", *self.remote]):
            assert f"{template}:" in pages.run(*command, *options, code=2)

    def change(self, *arguments, code=0):
        """Return what it reports while it works."""
        ran = self.shell.run_here(*arguments, "--yes", "--json", *self.remote, code=code)
        self.pages.note_command(arguments[0], ran)
        return ran.stderr

    def drift(self):
        network = self.resource("network")["physical_resource_id"]
        body = {"network": {"name": f"renamed {self.given['given']}"}}
        assert self.neutron.request("PUT", f"/networks/{network}", body).status == 200
        assert "******" in self.pages.run("drift", "web", *self.remote)
        for action in ("fix", "rollback", "down"):
            self.pages.send("POST", "/ui/api/stacks/web/intention", 200, json={"action": action})

    def delegate_by_token(self):
        """Keystone gives no trust to an application credential, so its token is stored."""
        token = self.login.by_application_credential().token
        client = self.api.client(self.login.project_id, token)
        self.api.create("on-a-token", stack(g=group("g")), client=client)

    def resource(self, name, **query):
        return got(self.pages.heat.get(f"{self.path}/resources/{name}", params=query))["resource"]

    def wait(self, status):
        self.api.wait(self.path, status, client=self.pages.heat)


def _secret_part(name, shown):
    """The rest is the same for all, or is an id."""
    if name == "a private key":
        return " ".join(shown.splitlines()[4:-1])
    if name == "a guest's token":
        return shown.rpartition("-")[2]
    return shown["cfn"]["secret_access_key"] if name == "a guest's key" else shown
