"""The images that a stack snapshot saves a server's root disk as."""

from __future__ import annotations

from hotplate.resources.cinder import volume_deletion, volume_state
from hotplate.resources.common.patience import Patience
from hotplate.resources.nova import images
from hotplate.resources.nova.server_state import ServerHandle, require_status
from hotplate.sdk import (
    Context,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    State,
    prop,
)

_CAN_BE_SAVED = ("ACTIVE", "PAUSED", "SHUTOFF", "SUSPENDED")


class Source(Properties):
    source: str = prop("The id of the server or volume to save.")


class _Image(ResourceType[Source]):
    """The marker is in its name. A property would pass to every image of a restored server."""

    is_helper = True
    properties = Source

    @property
    def _name(self) -> str:
        return f"{self.context.default_name}-{self.context.marker}"

    async def observe_deletion(self) -> Observation:
        return Observation.ready()


class ServerImage(_Image):
    """A server's local root disk, as an image."""

    name = "Hotplate::ServerImage"
    service = "nova"

    def __init__(self, context: Context, props: Source) -> None:
        super().__init__(context, props)
        self._patience = Patience(context)

    @property
    def _server(self) -> ServerHandle:
        return ServerHandle(self.context, self.props.source)

    async def prepare(self) -> None:
        require_status(await self._server.idle(), _CAN_BE_SAVED, "make an image")

    async def create(self) -> str:
        return str((await self._server.act("createImage", {"name": self._name}))["image_id"])

    async def find(self) -> str | None:
        return next((image["id"] for image in await images.named(self.cloud, self._name)), None)

    async def observe(self) -> Observation:
        image = await images.read(self.cloud, self.id)
        if image is None:
            return Observation(State.GONE, "its image does not exist; Nova may have given up")
        return await images.observe_upload(self._server, image, self._patience)

    async def finish(self) -> None:
        await self._server.settled()  # Nova's task outlasts the upload.

    async def delete(self) -> None:
        await images.delete(self.context, self.id)


class RootVolumeImage(_Image):
    """A server's root volume, as an image. Its id is the image's name.

    A root volume cannot be detached, so only a rebuild can write to it, and that takes an image.
    Cinder uploads no volume that is in use, so a clone stands in for it meanwhile. Nova's own image
    of such a server will not do: it is volume snapshots, which keep the volume from being deleted.
    """

    name = "Hotplate::RootVolumeImage"
    service = "cinder"

    async def prepare(self) -> None:
        await volume_state.idle(self.context, self.props.source)

    async def create(self) -> str:
        clone = {
            "name": self.context.default_name,
            "source_volid": self.props.source,
            "metadata": {volume_state.MARKER_KEY: self.context.marker},
        }
        await self.cloud.cinder.post("volumes", body={"volume": clone})
        return self._name

    async def find(self) -> str | None:
        return self._name if await self._clone() else None

    async def observe(self) -> Observation:
        if image_id := self.context.memo.get("image"):
            return images.classify(await images.read(self.cloud, image_id))
        clone = await self._clone()
        return await volume_state.observe(self.cloud, clone) if clone else Observation.gone()

    async def finish(self) -> None:
        memo = self.context.memo
        if "image" not in memo and (clone := await self._clone()):
            try:
                memo["image"] = await self._upload(clone)
            except ResourceError:
                await self._delete_clone()
                raise
            await self.context.save()
        await self._delete_clone()

    async def delete(self) -> None:
        await self._delete_clone()  # First, so that no upload can still begin.
        made = {image["id"] for image in await images.named(self.cloud, self._name)}
        for image_id in sorted(filter(None, {*made, self.context.memo.get("image")})):
            await images.delete(self.context, image_id)

    async def _clone(self) -> str | None:
        return await volume_state.find_marked(self.cloud, self.context.marker)

    async def _upload(self, clone: str) -> str:
        async def begun() -> bool:
            return bool(await images.named(self.cloud, self._name))

        action = {"os-volume_upload_image": {"image_name": self._name}}
        await self.context.once(
            "the upload",
            done=begun,
            send=lambda: self.cloud.cinder.post("volumes", clone, "action", body=action),
        )
        await volume_state.idle(self.context, clone, "the root volume's clone to be uploaded")
        for image in await images.named(self.cloud, self._name):
            if images.classify(image).state is State.READY:
                return str(image["id"])
        reason = await volume_state.complaint(self.cloud, clone)
        raise ResourceError(f"Cinder gave up uploading the root volume to Glance{reason}.")

    async def _delete_clone(self) -> None:
        if clone := await self._clone():
            await volume_deletion.start(self.context, clone)
            await self.context.until(
                "the root volume's clone to be deleted",
                lambda: volume_deletion.observe(self.cloud, clone),
            )
