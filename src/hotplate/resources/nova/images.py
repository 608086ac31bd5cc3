"""The images that servers are saved as: finding, watching and deleting them."""

from __future__ import annotations

from http import HTTPStatus

from hotplate.resources.common.patience import Patience
from hotplate.resources.common.servers import task_of
from hotplate.resources.nova.server_state import Body, ServerHandle
from hotplate.sdk import Cloud, CloudError, Context, Observation, ResourceError, State

_STATES = {
    "active": State.READY,
    "importing": State.PENDING,
    "queued": State.PENDING,
    "saving": State.PENDING,
    "uploading": State.PENDING,
    "deactivated": State.FAILED,
    "deleted": State.FAILED,
    "killed": State.FAILED,
    "pending_delete": State.FAILED,
}


async def read(cloud: Cloud, image_id: str) -> Body | None:
    image: Body | None = await cloud.glance.get_or_none("images", image_id)
    return image


async def named(cloud: Cloud, name: str) -> list[Body]:
    """Return the project's own images of this name: anybody can share one that is so called."""
    images = await cloud.glance.list("images", key="images", query={"name": name})
    return [each for each in images if (each["name"], each["owner"]) == (name, cloud.project_id)]


def classify(image: Body | None) -> Observation:
    return Observation.classify(image["status"], _STATES, image) if image else Observation.gone()


async def observe_upload(
    server: ServerHandle, image: Body | None, patience: Patience
) -> Observation:
    """An upload that Nova gives up may leave its image queued for good."""
    found = classify(image)
    if found.state is not State.PENDING:
        return found
    if found.body["status"] != "queued" or task_of(await server.read() or {}):
        return patience.busy(found.seen)
    return patience.idle(found.seen, f"Nova never uploaded image {found.body['id']}")


async def delete(context: Context, image_id: str) -> None:
    """Glance deletes at once. But on Ceph, it keeps an image for the disks that came from it."""
    try:
        await context.cloud.glance.delete("images", image_id)
    except CloudError as error:
        if error.status != HTTPStatus.CONFLICT:
            raise
        users = await context.cloud.nova.list("servers", key="servers", query={"image": image_id})
        if own := [server["id"] for server in users if context.stack_needs(server["id"])]:
            raise ResourceError(
                f"Glance keeps image {image_id} for as long as server {own[0]} runs from it. It "
                "can go with the stack, or once that server is rebuilt or replaced."
            ) from error
        context.note(f"Image {image_id} is in use outside the stack, so it stays in the cloud.")
