"""Refusing what would shut out the user as whom an operation runs, and so strand its stack."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hotplate.sdk import Cloud, ResourceError

Assignment = dict[str, Any]


def refusal(what: str) -> ResourceError:
    return ResourceError(
        f"That would lock out the user who is making this change, whose login depends on {what}. "
        "Make it as another administrator."
    )


async def keep_roles(cloud: Cloud, is_lost: Callable[[Assignment], bool], what: str) -> None:
    """Refuse to lose the user's last role in the project, or the last that is `admin`."""
    keystone, me = cloud.keystone, cloud.user_id
    query = {"scope.project.id": cloud.project_id, "include_names": "true"}
    listed = await keystone.list("role_assignments", key="role_assignments", query=query)
    if not any(map(is_lost, listed)):
        return
    actors = [me, *(one["id"] for one in await keystone.list("users", me, "groups", key="groups"))]
    mine = [one for one in listed if actor_of(one) in actors]
    had = {one["role"]["name"] for one in mine}
    left = {one["role"]["name"] for one in mine if not is_lost(one)}
    if (had and not left) or "admin" in had - left:
        raise refusal(what)


def actor_of(assignment: Assignment) -> str:
    return str((assignment.get("user") or assignment["group"])["id"])
