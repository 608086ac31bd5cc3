"""Rebuilding a server with a new image, new user data or a saved root disk.

A rebuild erases the root disk, so it must not happen twice, nor for a change that was taken back.
Members cannot read a server's user data. So the memo says which it has, and the server's list of
actions shows whether a rebuild was accepted.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hotplate.resources.cinder import volume_state
from hotplate.resources.common import versions
from hotplate.resources.nova import boot, images, root_volume, user_data
from hotplate.resources.nova.attempts import Attempt
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import Body, ServerHandle, require_status
from hotplate.sdk import Change, ResourceError

_LAST_THAT_SPARES_A_ROOT_VOLUME = "2.92"
CAN_BE_REBUILT = ("ACTIVE", "SHUTOFF", "ERROR")


class Rebuild:
    def __init__(self, server: ServerHandle, props: ServerProperties) -> None:
        self._server, self._props = server, props
        self._context, self._memo = server.context, server.context.memo
        self._attempt = Attempt(server.context, "rebuild", self._is_accepted)

    async def settle(self) -> None:
        """Learn how a rebuild that was interrupted has ended."""
        await self._attempt.settle()
        await self._take_stock()

    def let_stand_in(self, image_id: str) -> None:
        """Have a server that shows this image count as one of the template's image."""
        self._memo.setdefault("stand_ins", {})[image_id] = self._props.image

    def other_image(self, current: Body) -> str | None:
        """Return the image that the server is of, if that is not the template's."""
        image_id = self._image_of(current)
        return None if image_id == self._props.image else image_id

    async def can_take_image(self) -> bool:
        image = await images.read(self._server.cloud, self._props.image or "")
        return image is not None and not await self._is_on_volume()

    async def plan(self, current: Body, change: Change[ServerProperties]) -> dict[str, Any] | None:
        """Given the idle server, return the request that is due, if any. Nothing is written."""
        props = self._props
        if self._attempt.record:
            await self.settle()
            current = await self._server.idle()
        image_id = self._image_of(current)
        new_image = "image" in change and image_id and image_id != props.image
        new_data = (
            "user_data" in change
            and props.user_data_update_policy != "IGNORE"
            and self._memo.get("user_data") != user_data.digest(props)
        )
        # A server can show the image of a rebuild that failed.
        retry = self._memo.get("rebuild_failed") and props.image != change.earlier[0].image
        if not (new_image or new_data or retry):
            return None
        if not await self._is_on_volume():
            request = self._request(props.image if new_image else image_id)
        elif not props.root_disk() and (new_image or retry):
            # Nova would erase the volume, and go on showing the old image.
            raise ResourceError(
                "The server boots from a volume that its image brought, so it cannot be rebuilt "
                "with another. Use the image_update_policy REPLACE."
            )
        else:
            request = self._request(await self._root_image())
        if new_data:
            await versions.require(self._server.cloud, "nova", "2.57", "Rebuilding with user_data")
            request["user_data"] = await user_data.encoded(self._context, props)
        if props.personality:
            request["personality"] = boot.personality(props)
        return request

    async def run(self, request: dict[str, Any]) -> None:
        result = {"user_data": user_data.digest(self._props)} if "user_data" in request else {}
        await self._send(request, await self._version(), result)

    async def put_back(self, image_id: str, result: Mapping[str, Any]) -> None:
        """Write a saved image over the root disk, be that a volume. `result` goes in the memo."""
        if not await self._is_on_volume():
            self.let_stand_in(image_id)
        request = self._request(image_id)
        if not (await self._server.read() or {}).get("flavor", {}).get("ephemeral"):
            # Asked to preserve one, a virtual machine fails the rebuild even if it has none.
            request.pop("preserve_ephemeral", None)
        await self._send(request, None, result)

    async def _is_on_volume(self) -> bool:
        return bool(self._props.root_disk() or await root_volume.find(self._server, self._props))

    def _local_image(self, server: Body) -> str | None:
        return None if self._props.root_disk() else (server.get("image") or {}).get("id")

    def _image_of(self, server: Body) -> str | None:
        shown = self._local_image(server)
        stand_ins: dict[str | None, str] = self._memo.get("stand_ins", {})
        return shown if shown == self._props.image else stand_ins.get(shown, shown)

    def _request(self, image_id: str | None) -> dict[str, Any]:
        optional = {
            "adminPass": self._props.admin_pass,
            "preserve_ephemeral": self._props.image_update_policy == "REBUILD_PRESERVE_EPHEMERAL",
        }
        return {"imageRef": image_id} | {key: value for key, value in optional.items() if value}

    async def _send(
        self, request: dict[str, Any], version: str | None, result: Mapping[str, Any]
    ) -> None:
        """`result` is what the memo is to say of the server once this has worked."""
        if current := await self._server.settled():
            require_status(current, CAN_BE_REBUILT, "rebuild it")
        before = [action["request_id"] for action in await self._rebuilds()]
        await self._attempt.make(
            "the rebuild",
            {"before": before, "result": {"admin_pass": request.get("adminPass"), **result}},
            lambda: self._server.act("rebuild", request, version),
        )
        rebuilt = await self._server.idle("the rebuild")
        shows_another = self._local_image(rebuilt) not in (None, request["imageRef"])
        wrong_image = shows_another and not await self._is_on_volume()
        if await self._take_stock() or wrong_image:
            raise ResourceError("Nova gave up the rebuild. Its reason is shown to administrators.")

    async def _take_stock(self) -> bool:
        """Record how the last rebuild ended, if it has, and return whether it failed."""
        rebuild, outcome = self._attempt.record, await self._outcome()
        if rebuild is None or outcome is None:
            return False
        # The server may have been idle before the rebuild was accepted, and not since.
        broken = (await self._server.settled() or {}).get("status") == "ERROR"
        failed = broken or bool((await self._outcome() or outcome).get("message"))
        self._memo["rebuild_failed"] = failed
        if not failed:
            self._memo.update(rebuild["result"])
        await self._attempt.close()
        return failed

    async def _is_accepted(self) -> bool:
        return await self._outcome() is not None

    async def _outcome(self) -> Body | None:
        if self._attempt.record is None:
            return None
        before = self._attempt.record["before"]
        return next((a for a in await self._rebuilds() if a["request_id"] not in before), None)

    async def _rebuilds(self) -> list[Body]:
        """Return the server's rebuilds, newest first."""
        found = await self._server.nova.get("servers", self._server.id, "os-instance-actions")
        return [action for action in found["instanceActions"] if action["action"] == "rebuild"]

    async def _version(self) -> str | None:
        older = await boot.version_for(self._server.cloud, self._props)
        if not older and await self._is_on_volume():
            spares = _LAST_THAT_SPARES_A_ROOT_VOLUME
            return spares if await self._server.nova.supports(spares) else None
        return older

    async def _root_image(self) -> str:
        """A server on a root volume can be rebuilt only with the image that the volume is of."""
        root = self._props.root_disk()
        if root and root.image:
            return root.image
        volume_id = await root_volume.find(self._server, self._props)
        volume = await volume_state.read(self._server.cloud, volume_id) if volume_id else None
        if image_id := (volume or {}).get("volume_image_metadata", {}).get("image_id"):
            return str(image_id)
        raise ResourceError(
            "Nova cannot rebuild a server whose root volume was not made from an image. Use the "
            "user_data_update_policy REPLACE."
        )
