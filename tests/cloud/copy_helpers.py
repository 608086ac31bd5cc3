"""What the tests of stack snapshots share."""

import json
import math
import os
import uuid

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
            image = connection.image.get_image(json.loads(response.body)["image_id"])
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


def pretend_backups_work(project):
    """Answer for the backup service that the lab lacks. Return what lists the backups since."""
    if not is_lab(project):
        before = backups_of(project)
        return lambda: [backup for backup in backups_of(project) if backup not in before]
    made = {}

    async def answer(wire, request):
        call = project.calls[-1]
        backup_id = call.path.partition("/backups")[2].strip("/").partition("/")[0]
        if not backup_id:
            backup_id = str(uuid.uuid4())
            made[backup_id] = call.body["backup"] | {"id": backup_id, "status": "available"}
        if call.method == "DELETE":
            del made[backup_id]
        if backup_id not in made:
            return Response(404, {}, b"")
        return Response(200, {}, json.dumps({"backup": made[backup_id] | {"size": 1}}).encode())

    async def none_failed(wire, request):
        return Response(200, {}, b'{"backups": []}')

    project._faults.add("/backups/detail", none_failed, times=math.inf)
    project._faults.add("/backups", answer, times=math.inf)
    return lambda: list(made.values())


def _connect(project):
    import openstack

    return openstack.connect(cloud=project.cloud_name)
