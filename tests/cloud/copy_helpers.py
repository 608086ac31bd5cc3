"""What the tests of stack snapshots share."""

import math
import os

from hotplate.cloud.transport import Response

_ON_LAB = "LAB_AUTH_URL" in os.environ
_FORMATS = {"disk_format": "raw", "container_format": "bare"}
_BYTES = b"\0" * 512


def is_lab(project):
    return project.real and _ON_LAB


def backups_of(project):
    return project.get("cinder", "backups", "detail")["backups"]


def images_made(project):
    return sorted(id_ for kind, id_ in project.leftovers() if kind == "images")


def copies_in(snapshot):
    return {path: one["copy_id"] for path, one in snapshot.resources.items() if one["copy_id"]}


def verbs(result):
    """Name each write by its action, or else by its method and collection."""

    def verb(call):
        if call.path.endswith("/action"):
            return next(iter(call.body))
        words = [word for word in call.path.split("/") if not any(map(str.isdigit, word))]
        return f"{call.method} {words[-1]}"

    return [verb(call) for call in result.writes]


def pretend_servers_have_disks(project):
    """The lab's hypervisor has no disk to upload, so some bytes are sent in its place."""

    async def upload(wire, request):
        response = await wire.inner.send(request)
        with _connect(project) as connection:
            (image,) = connection.image.images(status="queued")
            connection.image.update_image(image, **_FORMATS)
            image.data = _BYTES
            image.upload(connection.image)
        return response

    if is_lab(project):
        project._faults.add("createImage", upload, times=math.inf)


def pretend_volumes_have_data(project):
    """The lab's Cinder fails every upload, so the image is made in its place."""

    async def upload(wire, request):
        name = project.calls[-1].body["os-volume_upload_image"]["image_name"]
        with _connect(project) as connection:
            connection.image.create_image(name=name, data=_BYTES, **_FORMATS)
        return Response(202, {}, b"")

    if is_lab(project):
        project._faults.add("os-volume_upload_image", upload, times=math.inf)


def _connect(project):
    import openstack

    return openstack.connect(cloud=project.cloud_name)
