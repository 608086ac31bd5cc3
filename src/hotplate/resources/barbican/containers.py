"""Containers. They only refer to secrets, which outlive them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, TypeVar

from hotplate.resources.barbican import api, base
from hotplate.resources.barbican.api import Fields
from hotplate.resources.common import adoption
from hotplate.sdk import Attribute, Drift, Invalid, Properties, prop


class ContainerProperties(Properties):
    name: str | None = base.name_prop()

    def references(self) -> dict[str, str]:
        """Return the secrets by their names in the container."""
        given = self.plain().items()
        return {key.removesuffix("_ref"): one for key, one in given if key.endswith("_ref")}

    def _check_needed(self, *needed: str) -> Iterator[Invalid]:
        if self.references():  # Barbican does take an empty one.
            for name in needed:
                if not self.given(name):
                    yield Invalid(f"A container that holds any secret needs {name}.")


P = TypeVar("P", bound=ContainerProperties)


def _secret_prop(what: str) -> Any:
    return prop(f"The secret that holds {what}.", names="barbican.secret")


class SecretContainer(base.BarbicanObject[P]):
    kind = "barbican.container"
    attributes: ClassVar[Mapping[str, Attribute]] = {
        "consumers": Attribute("What has told Barbican that it uses the container.", "list"),
        "container_ref": Attribute("Its URL.", "string"),
        "secret_refs": Attribute("The URLs of its secrets, by their names in it.", "map"),
        "status": base.STATUS,
    }
    moving_attributes = ("consumers",)
    collection = listed_as = "containers"
    id_field = "container_ref"

    container_type: ClassVar[str]

    def fields(self, props: P) -> Fields:
        secrets = [{"name": name, "secret_ref": one} for name, one in props.references().items()]
        name = super().fields(props)["name"]
        return {"name": name, "type": self.container_type, "secret_refs": secrets}

    async def lookalikes(self) -> list[str]:
        found = await api.named(self.api, self.collection, self.fields(self.props)["name"])
        return [
            one["container_ref"]
            for one in found
            if one["type"] == self.container_type and not self._differing(one)
        ]

    def _differing(self, body: Mapping[str, Any]) -> list[str]:
        """Return the names under which it has another secret than it should, or none."""
        wanted, shown = (
            {(name, api.id_of(one)) for name, one in secrets.items()}
            for secrets in (self.props.references(), api.secrets_in(dict(body)))
        )
        return sorted({str(name) for name, _ in wanted ^ shown})

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        """A secret that is deleted drops out of its containers."""
        shown = api.secrets_in(dict(body))
        return [Drift(f"{name}_ref", shown.get(name), "replace") for name in self._differing(body)]

    async def take_on(self, body: Fields) -> None:
        adoption.require_same(self.id, "type", body["type"], self.container_type)
        await super().take_on(body)

    async def attribute(self, name: str) -> Any:
        if name == "secret_refs":
            return api.secrets_in(dict(await self.body()))
        return await super().attribute(name)


class Entry(Properties):
    name: str = prop("What the container calls it.")
    ref: str = prop("The secret.", names="barbican.secret")


class GenericProperties(ContainerProperties):
    secrets: list[Entry] | None = prop("The secrets.")

    def references(self) -> dict[str, str]:
        return {one.name: one.ref for one in self.secrets or ()}

    def check(self) -> Iterator[Invalid]:
        names = [one.name for one in self.secrets or ()]
        if len(set(names)) < len(names):
            yield Invalid("Two secrets have the same name.", ("secrets",))


class GenericContainer(SecretContainer[GenericProperties]):
    """Any secrets, each under a name."""

    name = "OS::Barbican::GenericContainer"
    properties = GenericProperties
    container_type = "generic"

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        shown = [{"name": name, "ref": one} for name, one in api.secrets_in(dict(body)).items()]
        return [Drift("secrets", shown, "replace")] if self._differing(body) else []


class CertificateProperties(ContainerProperties):
    certificate_ref: str | None = _secret_prop("the certificate")
    intermediates_ref: str | None = _secret_prop("the chain of intermediate certificates")
    private_key_ref: str | None = _secret_prop("the private key")
    private_key_passphrase_ref: str | None = _secret_prop("that key's passphrase")

    def check(self) -> Iterator[Invalid]:
        return self._check_needed("certificate_ref")


class CertificateContainer(SecretContainer[CertificateProperties]):
    """A certificate with its key and chain, as a load balancer's listener takes them."""

    name = "OS::Barbican::CertificateContainer"
    properties = CertificateProperties
    container_type = "certificate"


class RsaProperties(ContainerProperties):
    public_key_ref: str | None = _secret_prop("the public key")
    private_key_ref: str | None = _secret_prop("the private key")
    private_key_passphrase_ref: str | None = _secret_prop("that key's passphrase")

    def check(self) -> Iterator[Invalid]:
        return self._check_needed("public_key_ref", "private_key_ref")


class RsaContainer(SecretContainer[RsaProperties]):
    """The two halves of an RSA key."""

    name = "OS::Barbican::RSAContainer"
    properties = RsaProperties
    container_type = "rsa"
