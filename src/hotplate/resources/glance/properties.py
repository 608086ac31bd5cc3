"""The properties of images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hotplate.resources.common import metadata
from hotplate.sdk import Invalid, OneOf, Properties, Range, prop

_AMAZONS = ["ami", "ari", "aki"]
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_ABOUT_THE_SYSTEM = ("architecture", "kernel_id", "ramdisk_id", "os_distro", "os_version")
# Glance keeps an image's extra properties in one map with these.
_OWN_FIELDS = (
    *("id", "name", "owner", "tags", "visibility", "protected", "status", "os_hidden"),
    *("container_format", "disk_format", "min_disk", "min_ram"),
)


class CommonImageProperties(Properties):
    location: str = prop("The URL from which Glance downloads the image.")
    container_format: str = prop(
        "What the disk is wrapped in.", OneOf([*_AMAZONS, "bare", "ovf", "ova", "docker"])
    )
    disk_format: str = prop(
        "The format of the disk.",
        OneOf([*_AMAZONS, "vhd", "vhdx", "vmdk", "raw", "qcow2", "vdi", "iso", "ploop"]),
    )
    name: str | None = prop("The name. Without one, a unique name is made up.")
    id: str | None = prop("The UUID. Glance never allows one to be used twice.")
    min_disk: int = prop("The smallest disk that it boots on, in GiB.", Range(min=0), default=0)
    min_ram: int = prop("The least memory that it boots with, in MiB.", Range(min=0), default=0)
    protected: bool = prop(
        "Whether deleting it is refused, to the stack too.", default=False, update=True
    )
    owner: str | None = prop("The id of the project that owns it.", update=True)
    tags: list[Any] | None = prop("Its tags. Those that others add are left alone.", update=True)
    architecture: str | None = prop("The CPU that it needs, such as `x86_64`.", update=True)
    os_distro: str | None = prop("Its operating system, such as `debian`.", update=True)
    os_version: str | None = prop("The version of that system.", update=True)
    kernel_id: str | None = prop("The id of the kernel's image, for the format ami.", update=True)
    ramdisk_id: str | None = prop("The id of the ramdisk's image, likewise.", update=True)
    extra_properties: dict[str, Any] = prop(
        "Further keys and values. Those that others set are left alone.", default={}, update=True
    )

    def check(self) -> Iterator[Invalid]:
        formats = {self.container_format, self.disk_format}
        if len(formats) > 1 and not formats.isdisjoint(_AMAZONS):
            yield Invalid(
                "With ami, ari or aki, container_format and disk_format must be the same.",
                ("container_format",),
            )
        for name in ("kernel_id", "ramdisk_id"):
            if self.given(name) and not _UUID.fullmatch(getattr(self, name)):
                yield Invalid(f"{name} must be a UUID.", (name,))
        for key in (*_OWN_FIELDS, *filter(self.given, _ABOUT_THE_SYSTEM)):
            if key in self.extra_properties:
                yield Invalid(f"{key} cannot be an extra property.", ("extra_properties", key))

    def about_the_system(self) -> dict[str, str]:
        return {key: getattr(self, key) for key in _ABOUT_THE_SYSTEM if self.given(key)}

    def free_fields(self) -> dict[str, str]:
        return metadata.as_text(self.extra_properties) | self.about_the_system()

    def tag_texts(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.tags or ())))


class WebImageProperties(CommonImageProperties):
    visibility: str = prop(
        "Who can see it. Only an administrator can make it public.",
        OneOf(["public", "private", "community", "shared"]),
        default="private",
        update=True,
    )
    members: list[str] | None = prop(
        "The ids of the projects that a shared image is offered to. They can use it by id at once, "
        "and by name when they have accepted it.",
        update=True,
    )
    active: bool = prop("Whether servers and volumes can be made of it.", default=True, update=True)

    def check(self) -> Iterator[Invalid]:
        yield from super().check()
        if self.members and self.visibility != "shared":
            yield Invalid("members needs the visibility shared.", ("members",))


class ImageProperties(CommonImageProperties):
    is_public: bool = prop("Whether every project can see it.", default=False, update=True)
