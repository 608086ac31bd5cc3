"""Calling the console's routes as its page does."""

import base64

from hotplate.api.console import sessions
from tests.support.server import wait_until


def session_headers(server, token):
    """Those of a browser that signed in while the token was good."""
    session = sessions.Session.begin(server, token or "")
    cookie = {"Cookie": f"{sessions.cookie_name(server)}={session.sealed(server)}"}
    return {sessions.PROOF_HEADER: session.proof, **(cookie if token else {})}


def draft(files, **more):
    """The first file is the template."""
    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in files.items()}
    return {"template": next(iter(files)), "files": encoded, **more}


class Console:
    """Of a server with `--auth none`."""

    def __init__(self, api):
        self.api = api

    def ask(self, method, path, status=200, **options):
        headers = {sessions.PROOF_HEADER: "none"}
        answer = self.api.root.request(method, f"/ui/api/{path}", headers=headers, **options)
        assert answer.status_code == status, answer.text
        return answer.json() if answer.content else None

    def get(self, route, status=200, **query):
        return self.ask("GET", route, status, params=query)

    def post(self, route, body, status=200):
        return self.ask("POST", route, status, json=body)

    def up(self, name, files, *, waits=True, environments=(), **parameters):
        """Return the address of the stack's page. The first file is the template."""
        sources = {"template": next(iter(files)), "files": files, "parameters": parameters}
        body = {"sources": sources | {"environments": list(environments)}, "approved": "all"}
        stack_id = self.post(f"stacks/{name}/up", body, 202)["accepted"]["operation"]["stack_id"]
        if waits:
            self.at_rest(stack_id)
        return f"{self.api.url}/ui/stacks/{name}/{stack_id}"

    def at_rest(self, name):
        return wait_until(lambda: not (found := self.get(f"stacks/{name}"))["is_running"] and found)
