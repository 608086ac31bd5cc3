"""Secrets."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Container, Iterator
from typing import Any

from hotplate.resources.barbican import api, base
from hotplate.resources.barbican.api import Fields
from hotplate.sdk import (
    Attribute,
    CloudError,
    Holder,
    Invalid,
    OneOf,
    Properties,
    Range,
    ResourceError,
    prop,
)

_TEXT, _BINARY = "text/plain", "application/octet-stream"


class SecretProperties(Properties):
    name: str | None = base.name_prop()
    payload: str | None = prop("The secret. Barbican strips white space off its ends.", secret=True)
    payload_content_type: str | None = prop("What it is. By default text.", OneOf([_TEXT, _BINARY]))
    payload_content_encoding: str | None = prop("How a binary one is written.", OneOf(["base64"]))
    secret_type: str = prop(
        "What it is used as.",
        OneOf(["symmetric", "public", "private", "certificate", "passphrase", "opaque"]),
        default="opaque",
    )
    algorithm: str | None = prop("A label: the algorithm that it is for.")
    bit_length: int | None = prop("A label: its length in bits.", Range(1))
    mode: str | None = prop("A label: the cipher's mode.")
    expiration: str | None = base.expiration_prop()

    def check(self) -> Iterator[Invalid]:
        if self.given("payload_content_type") and not self.given("payload"):
            yield Invalid("payload_content_type needs a payload.", ("payload_content_type",))
        if (self.payload_content_type == _BINARY) != bool(self.payload_content_encoding):
            given = "payload_content_" + ("encoding" if self.payload_content_encoding else "type")
            message = f"The payload_content_type {_BINARY} and an encoding go only together."
            yield Invalid(message, (given,))
        try:
            if self.data() == b"":
                yield Invalid(
                    "payload is empty. Leave it out for a secret with none.", ("payload",)
                )
        except (binascii.Error, UnicodeError):
            yield Invalid(
                f"payload is not {self.payload_content_encoding or 'text'}.", ("payload",)
            )

    def data(self) -> bytes | None:
        """Return what Barbican will hold."""
        if self.payload is None:
            return None
        if not self.payload_content_encoding:
            return self.payload.strip().encode()
        # Barbican would skip foreign characters, and so store something else.
        return base64.b64decode("".join(self.payload.split()).encode("ascii"), validate=True)


class Secret(base.BarbicanObject[SecretProperties]):
    """A key, a certificate or a password that Barbican keeps. Any change replaces it."""

    name = "OS::Barbican::Secret"
    kind = "barbican.secret"
    properties = SecretProperties
    attributes = {
        "decrypted_payload": Attribute(
            "The secret as text, or in Base64 if it is not UTF-8.", "string", secret=True
        ),
        "status": base.STATUS,
    }
    holds_data = True
    advice = "`openstack secret consumer list` shows what still needs the secret."
    collection = listed_as = "secrets"
    id_field = "secret_ref"

    @classmethod
    def lost_with(cls, props: SecretProperties, spoken_for: Container[str]) -> str:
        return "its payload"

    def fields(self, props: SecretProperties) -> Fields:
        content_type = {"payload_content_type": _TEXT} if props.given("payload") else {}
        return content_type | super().fields(props)

    async def prepare(self) -> None:
        self.context.memo["existing"] = await self._namesakes()

    async def lookalikes(self) -> list[str]:
        """The payload tells this attempt's secret from another's of the same name."""
        new = [one for one in await self._namesakes() if one not in self.context.memo["existing"]]
        return [one for one in new if await self._has_own_payload(one)]

    async def _namesakes(self) -> list[str]:
        fields = self.fields(self.props)
        found = await api.named(self.api, self.collection, fields["name"])
        labels = ("secret_type", "algorithm", "bit_length", "mode")
        return [one["secret_ref"] for one in found if all(one[k] == fields.get(k) for k in labels)]

    async def _has_own_payload(self, reference: str) -> bool:
        try:
            return await api.payload(self.api, reference) == self.props.data()
        except CloudError as error:
            if error.transient:
                raise
            return False  # Its creator keeps it private.

    async def delete(self) -> None:
        if users := await api.consumers(self.api, self.id):
            raise ResourceError(
                f"It is still needed by {api.in_words(users)}. Delete that, or remove the consumer "
                "in Barbican, or give the secret the deletion_policy Retain."
            )
        await super().delete()

    async def holders(self, *, deleting: bool) -> list[Holder]:
        is_held = deleting and self.context.physical_id
        return await api.consumers(self.api, self.id) if is_held else []

    async def attribute(self, name: str) -> Any:
        if name != "decrypted_payload":
            return await super().attribute(name)
        await self.body()  # A secret that is gone must not pass for one with no payload.
        return await api.payload_text(self.api, self.id)
