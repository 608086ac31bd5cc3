"""Rebuilding a server with a new image or new user data.

A rebuild erases the root disk, so it must not happen twice, nor for a change that was taken back.
Members cannot read a server's user data. So the memo says which it has, and the server's list of
actions shows whether a rebuild was accepted.
"""

from __future__ import annotations

from typing import Any

from hotplate.resources.cinder import volume_state
from hotplate.resources.common import versions
from hotplate.resources.nova import boot, user_data
from hotplate.resources.nova.attempts import Attempt
from hotplate.resources.nova.server_properties import ServerProperties
from hotplate.resources.nova.server_state import Body, ServerHandle, volumes_of
from hotplate.sdk import Change, ResourceError

_LAST_THAT_SPARES_A_ROOT_VOLUME = "2.92"


class Rebuild:
    def __init__(
        self, server: ServerHandle, props: ServerProperties, change: Change[ServerProperties]
    ) -> None:
        self._server, self._props, self._change = server, props, change
        self._context, self._memo = server.context, server.context.memo
        self._attempt = Attempt(server.context, "rebuild", self._is_accepted)

    async def plan(self, current: Body) -> dict[str, Any] | None:
        """Given the idle server, return the request that is due, if any. Nothing is written."""
        props = self._props
        if self._attempt.record:
            await self._attempt.settle()
            await self._take_stock()
            current = await self._server.idle()
        image_id = (current.get("image") or {}).get("id")
        new_image = "image" in self._change and image_id and image_id != props.image
        new_data = (
            "user_data" in self._change
            and props.user_data_update_policy != "IGNORE"
            and self._memo.get("user_data") != user_data.digest(props)
        )
        # A server can show the image of a rebuild that failed.
        retry = self._memo.get("rebuild_failed") and props.image != self._change.earlier[0].image
        if not (new_image or new_data or retry):
            return None
        request: dict[str, Any] = {
            "imageRef": props.image if new_image else image_id or await self._root_image(current)
        }
        if new_data:
            await versions.require(self._server.cloud, "nova", "2.57", "Rebuilding with user_data")
            request["user_data"] = await user_data.encoded(self._context, props)
        optional = {
            "adminPass": props.admin_pass,
            "personality": boot.personality(props),
            "preserve_ephemeral": props.image_update_policy == "REBUILD_PRESERVE_EPHEMERAL",
        }
        return request | {key: value for key, value in optional.items() if value}

    async def run(self, request: dict[str, Any]) -> None:
        before = [action["request_id"] for action in await self._rebuilds()]
        # What the memo is to say of the server once this has worked.
        result = {"admin_pass": request.get("adminPass")}
        if "user_data" in request:
            result["user_data"] = user_data.digest(self._props)
        version = await self._version()
        await self._attempt.make(
            "the rebuild",
            {"before": before, "result": result},
            lambda: self._server.act("rebuild", request, version),
        )
        rebuilt = await self._server.idle("the rebuild")
        wrong_image = rebuilt["image"] and rebuilt["image"]["id"] != request["imageRef"]
        if await self._take_stock() or wrong_image:
            raise ResourceError("Nova gave up the rebuild. Its reason is shown to administrators.")

    async def _take_stock(self) -> bool:
        """Record how the last rebuild ended, if it has, and return whether it failed."""
        rebuild, outcome = self._attempt.record, await self._outcome()
        if rebuild is None or outcome is None:
            return False
        # The server may have been idle before the rebuild was accepted, and not since.
        await self._server.idle("the rebuild")
        failed = bool((await self._outcome() or outcome).get("message"))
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
        if not older and self._props.root_disk():
            spares = _LAST_THAT_SPARES_A_ROOT_VOLUME
            return spares if await self._server.nova.supports(spares) else None
        return older

    async def _root_image(self, current: Body) -> str:
        """A server on a root volume can be rebuilt only with the image that the volume is of."""
        root = self._props.root_disk()
        if root and root.image:
            return root.image
        for attached in volumes_of(current) if root else ():
            volume = await volume_state.read(self._server.cloud, attached["id"]) or {}
            is_root = root and (
                root.volume_id == attached["id"]
                or (root.snapshot_id and root.snapshot_id == volume.get("snapshot_id"))
            )
            if is_root and (image_id := volume.get("volume_image_metadata", {}).get("image_id")):
                return str(image_id)
        raise ResourceError(
            "Nova cannot rebuild a server whose root volume was not made from an image. Use the "
            "user_data_update_policy REPLACE."
        )
