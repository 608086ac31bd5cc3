"""Projects and users that last for one test, in the sandbox's Keystone or a real one."""

import contextlib
import time
import uuid

from hotplate.sandbox import Sandbox
from tests.contract.client import Api, SandboxWire
from tests.support.templates import resource

_DEFAULT_DOMAIN = {"domain_id": "default"}


def unique(kind):
    return f"tenancy-{kind}-{uuid.uuid4().hex[:8]}"


def group(name, **more):
    """A resource that is quick to make, and that the cloud knows the maker of."""
    return resource("Nova::ServerGroup", name=name, policies=["affinity"], **more)


class Login:
    """One token, and the services that can be called with it."""

    def __init__(self, wire, method, proof, scope="unscoped"):
        self.send, self._wire = wire.send, wire
        auth = {"identity": {"methods": [method], method: proof}}
        auth |= {"scope": scope} if scope else {}
        reply = Api(wire, "identity", "/v3").post(
            "/auth/tokens", {"auth": auth}, headers={"X-Auth-Token": ""}
        )
        self.user_id = reply.content["user"]["id"]
        self.project_id = reply.content.get("project", {}).get("id")
        self.token = reply.headers["x-subject-token"]
        self.keystone = Api(self, "identity", "/v3")
        self.nova = Api(self, "compute", "", "compute 2.96")

    def endpoint(self, service_type):
        return self._wire.endpoint(service_type)

    def revoke(self):
        reply = self.keystone.delete("/auth/tokens", headers={"X-Subject-Token": self.token})
        assert reply.status == 204, reply

    def by_application_credential(self, **fields):
        body = {"application_credential": {"name": unique("credential"), **fields}}
        made = self.keystone.post(f"/users/{self.user_id}/application_credentials", body).content
        proof = {"id": made["id"], "secret": made["secret"]}
        return Login(self._wire, "application_credential", proof, None)

    def makers(self):
        """The user who made each of the project's server groups, by the group's name."""
        return {one["name"]: one["user_id"] for one in self.nova.get("/os-server-groups").content}


class Accounts:
    def __init__(self, admin):
        self.admin, self.keystone = admin, Api(admin, "identity", "/v3")
        self._made = contextlib.ExitStack()

    @classmethod
    def of_sandbox(cls, box):
        return cls(SandboxWire(box, _RealTime(), "admin"))

    def project(self):
        body = {"project": {"name": unique("project"), **_DEFAULT_DOMAIN}}
        project_id = self.keystone.post("/projects", body).content["id"]
        self._made.callback(self.keystone.delete, f"/projects/{project_id}")
        self._made.callback(self._empty, project_id)
        return project_id

    def user(self, project_id, role="member"):
        """Make a user with a role in a project, and log them in to it."""
        fields = {"name": unique(role), "password": Sandbox.PASSWORD, **_DEFAULT_DOMAIN}
        user_id = self.keystone.post("/users", {"user": fields}).content["id"]
        self._made.callback(self.keystone.delete, f"/users/{user_id}")
        self.set_role("PUT", user_id, project_id, role)
        return self.log_in(user_id, {"project": {"id": project_id}})

    def set_role(self, method, user_id, project_id, role):
        (role_id,) = self.keystone.ids("/roles", {"name": role})
        path = f"/projects/{project_id}/users/{user_id}/roles/{role_id}"
        assert self.keystone.request(method, path).status == 204

    def log_in(self, user_id, scope):
        proof = {"user": {"id": user_id, "password": Sandbox.PASSWORD}}
        return Login(self.admin, "password", proof, scope)

    def again(self, login):
        return self.log_in(login.user_id, {"project": {"id": login.project_id}})

    def disable(self, login):
        changed = self.keystone.request(
            "PATCH", f"/users/{login.user_id}", {"user": {"enabled": False}}
        )
        assert changed.status == 200

    def delete(self, login):
        assert self.keystone.delete(f"/users/{login.user_id}").status == 204

    def trusts(self, project_id):
        listed = self.keystone.get("/OS-TRUST/trusts").json["trusts"]
        return [trust for trust in listed if trust["project_id"] == project_id]

    def trustors(self, project_id):
        return [trust["trustor_user_id"] for trust in self.trusts(project_id)]

    def close(self):
        self._made.close()

    def _empty(self, project_id):
        neutron = Api(self.admin, "network", "/v2.0")
        for path in ("/networks", "/security-groups"):
            for id_ in neutron.ids(path, {"project_id": project_id}):
                neutron.delete(f"{path}/{id_}")
        nova = Api(self.admin, "compute", "", "compute 2.96")
        for group in nova.get("/os-server-groups", {"all_projects": "true"}).content:
            if group["project_id"] == project_id:
                nova.delete(f"/os-server-groups/{group['id']}")


class _RealTime:
    __call__ = staticmethod(time.time)
    sleep = staticmethod(time.sleep)
