"""AWS::S3::Bucket."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from hotplate.resources.swift import spellings
from hotplate.resources.swift.base import LOCATION_ATTRIBUTES, META, READ, BaseContainer
from hotplate.sdk import Drift, Invalid, OneOf, Properties, prop

_TAG = f"{META}s3-tag-"
_PAGES = {"IndexDocument": f"{META}web-index", "ErrorDocument": f"{META}web-error"}
_ACCESS = [
    "Private",
    "PublicRead",
    "PublicReadWrite",
    "AuthenticatedRead",
    "BucketOwnerRead",
    "BucketOwnerFullControl",
]


class Tag(Properties):
    key: str = prop("The tag's name.", key="Key")
    value: str = prop("Its value.", key="Value")


class Website(Properties):
    index: str | None = prop("The object to serve for a folder.", key="IndexDocument")
    error: str | None = prop("How the names of error pages end.", key="ErrorDocument")

    def check(self) -> Iterator[Invalid]:
        for name, page in self.plain().items():
            yield from spellings.check_text(page, name)


class BucketProperties(Properties):
    access: str | None = prop(
        "PublicRead lets everybody read its objects, and AuthenticatedRead every user of the "
        "project. PublicReadWrite is refused. The others leave it to the project's operators.",
        OneOf(_ACCESS),
        key="AccessControl",
        update=True,
    )
    website: Website | None = prop(
        "The pages for Swift's static web service.", key="WebsiteConfiguration", update=True
    )
    tags: list[Tag] | None = prop("Each becomes the metadata S3-Tag-KEY.", key="Tags", update=True)

    def check(self) -> Iterator[Invalid]:
        if self.access == "PublicReadWrite":
            yield Invalid("Swift lets nobody write without a token.", ("AccessControl",))
        yield from spellings.check_metadata([(t.key, t.value) for t in self.tags or ()], "Tags")


class Bucket(BaseContainer[BucketProperties]):
    """A Swift container with a made-up name. It can be deleted only when it is empty."""

    name = "AWS::S3::Bucket"
    properties = BucketProperties
    attributes = LOCATION_ATTRIBUTES
    not_empty = "The bucket you tried to delete is not empty ({})."

    def headers(self, props: BucketProperties) -> dict[str, str]:
        readers = {"PublicRead": ".r:*", "AuthenticatedRead": f"{self.cloud.project_id}:*"}
        pages = props.website.plain() if props.website else {}
        wanted = {header: pages.get(name) for name, header in _PAGES.items()}
        # Drift puts the list that it found in the property's place.
        is_found = props.access not in _ACCESS
        wanted[READ] = props.access if is_found else readers.get(props.access or "")
        return spellings.headers("", wanted | {_TAG + t.key: t.value for t in props.tags or ()})

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        wanted, drifts = self.headers(self.props), []
        differing = {name for name, value in wanted.items() if body.get(name) != value}
        if body.get(READ) != wanted.get(READ):
            drifts.append(Drift("AccessControl", body.get(READ, "Private")))
        if differing.intersection(_PAGES.values()):
            given = {name: header for name, header in _PAGES.items() if header in wanted}
            pages = {name: body[header] for name, header in given.items() if header in body}
            drifts.append(Drift("WebsiteConfiguration", pages))
        if any(name.startswith(_TAG) for name in differing):
            keys = {tag.key: spellings.header(_TAG, tag.key) for tag in self.props.tags or ()}
            tags = [{"Key": key, "Value": body[name]} for key, name in keys.items() if name in body]
            drifts.append(Drift("Tags", tags))
        return drifts
