"""An administrator's project, and objects that were there before any stack."""

import uuid

import pytest


def unique():
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def admin(project):
    project.as_admin()
    if not project.real:  # On a real cloud these are everybody's, and others may be at work.
        for plural in ("domains", "projects", "users", "groups", "roles", "regions", "endpoints"):
            project.watch("keystone", plural, plural)
    return project


def outside(project, kind, **fields):
    """Make one of Keystone's objects behind Hotplate's back, and return its id."""
    body = {kind: {"name": unique(), **fields}}
    made = project.call("keystone", "POST", f"{kind}s", body=body)[kind]["id"]

    def remove():
        if project.get("keystone", f"{kind}s", made):
            if kind == "domain":
                project.call("keystone", "PATCH", "domains", made, body={kind: {"enabled": False}})
            project.call("keystone", "DELETE", f"{kind}s", made)

    project.afterwards(remove)
    return made


def own_ids(project, cloud=None):
    """Return the ids of an account's user and project."""

    async def ask(connection):
        return connection.user_id, connection.project_id

    return project._directly(ask, cloud)
