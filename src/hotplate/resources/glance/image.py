"""Images that Glance downloads. A tag carries the marker until the data has arrived."""

from __future__ import annotations

import abc
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from hotplate.resources.common import adoption, metadata, sets
from hotplate.resources.glance.properties import (
    CommonImageProperties,
    ImageProperties,
    WebImageProperties,
)
from hotplate.sdk import Change, Drift, Observation, ResourceError, ResourceType, State

P = TypeVar("P", bound=CommonImageProperties)
Body = Mapping[str, Any]

_JSON_PATCH = {"Content-Type": "application/openstack-images-v2.1-json-patch"}
_LOOKS_AT_THE_LOCK = 20  # A worker that dies leaves it for good.
_STATES = {
    **dict.fromkeys(("active", "deactivated"), State.READY),
    **dict.fromkeys(("queued", "saving", "uploading", "importing"), State.PENDING),
    **dict.fromkeys(("deleted", "pending_delete"), State.GONE),
    "killed": State.FAILED,
}


def _is_untouched(image: Body) -> bool:
    """Whether no import has begun. The status stays `queued` at first, and after one that fails."""
    signs = ("os_glance_import_task", "os_glance_importing_to_stores", "os_glance_failed_import")
    return image["status"] == "queued" and not any(map(image.get, signs))


class DownloadedImage(ResourceType[P]):
    service = "glance"
    kind = "glance.image"
    advice = "Glance's own host must be able, and allowed, to fetch the location."

    @abc.abstractmethod
    def visibility(self) -> str: ...

    @classmethod
    def lost_with(cls, props: P, spoken_for: Container[str]) -> str | None:
        return "its data, if the location no longer has it"

    async def prepare(self) -> None:
        offered = await self.cloud.glance.get_or_none("info", "import")
        if not offered or "web-download" not in offered["import-methods"]["value"]:
            raise ResourceError("This cloud's Glance does not offer the web-download of images.")

    async def create(self) -> str:
        props = self.props
        fields = {
            **props.free_fields(),
            **{key: getattr(props, key) for key in ("id", "owner") if getattr(props, key)},
            "name": props.name or self.context.default_name,
            "container_format": props.container_format,
            "disk_format": props.disk_format,
            "min_disk": props.min_disk,
            "min_ram": props.min_ram,
            "visibility": self.visibility(),
            "tags": [self.context.marker],
        }
        return str((await self.cloud.glance.post("images", body=fields))["id"])

    async def find(self) -> str | None:
        marker = self.context.marker
        # Without a visibility, another project's community images are left out.
        query = {"tag": marker, "visibility": self.visibility()}
        listed = await self.cloud.glance.list("images", key="images", query=query)
        return next((one["id"] for one in listed if marker in one["tags"]), None)

    async def observe(self) -> Observation:
        image = await self.cloud.glance.get_or_none("images", self.id)
        if image is None:
            return Observation.gone()
        if _is_untouched(image):
            is_new = self.context.marker in image["tags"]  # `finish` is yet to fill it.
            return Observation.ready(image) if is_new else Observation.failed("it is empty", image)
        if image["status"] == "queued" and image.get("os_glance_failed_import"):
            return Observation.failed("Glance could not download or store it", image)
        return Observation.classify(image["status"], _STATES, image)

    async def finish(self) -> None:
        async def has_begun() -> bool:
            return not _is_untouched(await self._read())

        async def has_data() -> Observation:
            found = await self.observe()
            is_empty = found.state is State.READY and _is_untouched(found.body)
            return Observation.pending("status queued") if is_empty else found

        request = {"method": {"name": "web-download", "uri": self.props.location}}
        await self.context.once(
            "the download",
            done=has_begun,
            send=lambda: self.cloud.glance.post("images", self.id, "import", body=request),
        )
        image = (await self.context.until("Glance to download it", has_data)).body
        # The import writes the tags that it first read just after the status, and then unlocks.
        for _ in range(_LOOKS_AT_THE_LOCK):
            if not image.get("os_glance_import_task"):
                break
            await self.context.sleep(0.5, "Glance to end the import")
            image = await self._read()
        await self.apply(())  # Only now is it protected, so that a failed one can be deleted.

    async def update(self, change: Change[P]) -> None:
        await self.apply(change.earlier)

    async def apply(self, earlier: Sequence[P]) -> None:
        props, image = self.props, await self._read()
        fields: dict[str, Any] = {"visibility": self.visibility(), "protected": props.protected}
        if props.owner or any(old.owner for old in earlier):
            fields["owner"] = props.owner or self.cloud.project_id
        ours = {self.context.marker, *(tag for old in earlier for tag in old.tag_texts())}
        if (tags := set(image["tags"]) - ours | set(props.tag_texts())) != set(image["tags"]):
            fields["tags"] = sorted(tags)
        to_set, to_remove = metadata.differences(
            image, props.free_fields(), [old.free_fields() for old in earlier]
        )
        due = to_set | {key: value for key, value in fields.items() if image[key] != value}
        patch = [{"op": "remove", "path": _pointer(key)} for key in to_remove]
        patch += [{"op": "add", "path": _pointer(key), "value": due[key]} for key in due]
        if patch:
            await self.cloud.glance.exchange(
                "PATCH", "images", self.id, body=patch, headers=_JSON_PATCH
            )

    async def check_deletion(self, successor: P | None) -> None:
        if (await self.observe()).body.get("protected"):
            raise ResourceError(f"Image {self.id} is protected. Set protected to false first.")

    async def delete(self) -> None:
        await self.check_deletion(None)
        await self.cloud.glance.delete("images", self.id)

    async def drift(self, body: Body) -> list[Drift]:
        props = self.props
        fields = props.about_the_system() | {"protected": props.protected}
        fields |= {"owner": props.owner} if props.owner else {}
        drifts = [Drift(key, body.get(key)) for key in fields if body.get(key) != fields[key]]
        if (found := metadata.as_found(body, props.extra_properties)) != props.extra_properties:
            drifts.append(Drift("extra_properties", found))
        return drifts + sets.drift("tags", body["tags"], props.tag_texts())

    async def adopt(self, data: Body) -> str:
        adoption.require_uuid(self.id)
        owner = (await self.observe()).body.get("owner")
        adoption.require_owner(self.id, owner, self.props.owner or self.cloud.project_id)
        return self.id

    async def _read(self) -> Body:
        return dict(await self.cloud.glance.get("images", self.id))


def _pointer(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")


class WebImage(DownloadedImage[WebImageProperties]):
    """An image that Glance downloads from a URL. It is ready once the data has arrived."""

    name = "OS::Glance::WebImage"
    properties = WebImageProperties

    def visibility(self) -> str:
        return self.props.visibility

    async def apply(self, earlier: Sequence[WebImageProperties]) -> None:
        # Only a shared image's members can be changed, but they outlast its being shared.
        ours = [member for old in earlier for member in old.members or ()]
        if self.props.visibility != "shared":
            await self._set_members(await self._read(), ours)
        await super().apply(earlier)
        image = await self._read()
        await self._set_members(image, ours)
        if (image["status"] == "active") != self.props.active:
            action = "reactivate" if self.props.active else "deactivate"
            await self.cloud.glance.post("images", self.id, "actions", action, body=None)

    async def drift(self, body: Body) -> list[Drift]:
        found = {"visibility": body["visibility"], "active": body["status"] == "active"}
        drifts = [Drift(key, found[key]) for key in found if found[key] != getattr(self.props, key)]
        drifts += sets.drift("members", await self._members(body), self.props.members or ())
        return await super().drift(body) + drifts

    async def _members(self, image: Body) -> list[str]:
        if image["visibility"] != "shared":
            return []
        listed = await self.cloud.glance.list("images", self.id, "members", key="members")
        return [one["member_id"] for one in listed]

    async def _set_members(self, image: Body, ours: Iterable[str]) -> None:
        glance, path = self.cloud.glance, ("images", self.id, "members")
        await sets.reconcile(
            await self._members(image),
            self.props.members or (),
            ours,
            lambda member: glance.post(*path, body={"member": member}),
            lambda member: glance.delete(*path, member),
        )


class Image(DownloadedImage[ImageProperties]):
    """The older form of OS::Glance::WebImage. Glance downloads a copy of the location."""

    name = "OS::Glance::Image"
    support = "HIDDEN"
    properties = ImageProperties

    def visibility(self) -> str:
        return "public" if self.props.is_public else "private"

    async def drift(self, body: Body) -> list[Drift]:
        is_public = body["visibility"] == "public"
        own = [Drift("is_public", is_public)] if is_public != self.props.is_public else []
        return await super().drift(body) + own
