"""Orders. Barbican's record of one is only a receipt, so the resource stands for its keys."""

from __future__ import annotations

from collections.abc import Container, Iterator
from typing import Any

from hotplate.resources.barbican import api, base
from hotplate.resources.barbican.api import Fields
from hotplate.resources.common import adoption
from hotplate.resources.common.known import are_known
from hotplate.resources.common.patience import Patience
from hotplate.sdk import Attribute, Holder, Invalid, Observation, OneOf, Properties, prop

_MARKER = "hotplate_marker"  # Barbican keeps fields of `meta` that it does not know.
_KEYS = "keys"
_NO_CERTIFICATES = "Barbican no longer issues certificates."
_FOR_CERTIFICATES = (
    *("ca_id", "profile", "request_data"),
    *("request_type", "source_container_ref", "subject_dn"),
)


def _certificate_prop(*constraints: OneOf, names: str | None = None) -> Any:
    return prop(f"Refused. {_NO_CERTIFICATES}", *constraints, names=names)


class OrderProperties(Properties):
    type: str = prop(
        "One key, or a pair. A certificate is refused.", OneOf(["key", "asymmetric", "certificate"])
    )
    name: str | None = base.name_prop()
    algorithm: str | None = prop("Such as aes or rsa. It must be given.")
    bit_length: int | None = prop("The length in bits. It must be given.")
    mode: str | None = prop("The cipher's mode, such as cbc.")
    expiration: str | None = base.expiration_prop()
    payload_content_type: str | None = prop("What the keys are served as. By default binary.")
    pass_phrase: str | None = prop("What a pair's private key is encrypted with.", secret=True)
    ca_id: str | None = _certificate_prop()
    profile: str | None = _certificate_prop()
    request_data: str | None = _certificate_prop()
    request_type: str | None = _certificate_prop(OneOf(["stored-key", "simple-cmc", "custom"]))
    source_container_ref: str | None = _certificate_prop(names="barbican.container")
    subject_dn: str | None = _certificate_prop()

    def check(self) -> Iterator[Invalid]:
        for name in filter(self.given, _FOR_CERTIFICATES):
            if are_known(self, name):
                yield Invalid(f"{name} is for certificates. {_NO_CERTIFICATES}", (name,))
        if self.type == "certificate":
            yield Invalid(f"{_NO_CERTIFICATES} Store one as an OS::Barbican::Secret.", ("type",))
        elif not (self.given("algorithm") and self.given("bit_length")):
            yield Invalid("An order needs algorithm and bit_length.")
        if self.type == "key" and self.given("pass_phrase"):
            yield Invalid("pass_phrase needs the type asymmetric.", ("pass_phrase",))


class Order(base.BarbicanObject[OrderProperties]):
    """A key or a pair of keys that Barbican generates. Deleting the order deletes those too."""

    name = "OS::Barbican::Order"
    properties = OrderProperties
    attributes = {
        "certificate": Attribute(f"Null. {_NO_CERTIFICATES}", "string", hidden=True),
        "container_ref": Attribute("The URL of a pair's container.", "string"),
        "intermediates": Attribute(f"Null. {_NO_CERTIFICATES}", "string", hidden=True),
        "order_ref": Attribute("Its URL.", "string"),
        "private_key": Attribute("A pair's private key.", "string", secret=True),
        "public_key": Attribute("A pair's public key.", "string"),
        "secret_ref": Attribute("The URL of a single key's secret.", "string"),
        "status": base.STATUS,
    }
    holds_data = True
    marked = True
    advice = "An order stays PENDING while no barbican-worker runs."
    collection = listed_as = "orders"
    id_field = "order_ref"
    renamed = {"pass_phrase": "passphrase"}
    not_fields = frozenset({"type"})

    @classmethod
    def lost_with(cls, props: OrderProperties, spoken_for: Container[str]) -> str:
        return "the keys that it generated"

    async def create(self) -> str:
        meta = self.fields(self.props) | {_MARKER: self.context.marker}
        return await self.post({"type": self.props.type, "meta": meta})

    async def find(self) -> str | None:
        marker = self.context.marker
        found = await api.listing(self.api, self.collection, meta=marker)
        return next((one["order_ref"] for one in found if one["meta"].get(_MARKER) == marker), None)

    async def observe(self) -> Observation:
        order = await self.read()
        if order and order["status"] != "ACTIVE":
            reason, body = order.get("error_reason"), _shown(order)
            return Observation.failed(reason, body) if reason else self.classify(body)
        where, secrets = await self._keys(order)
        lost = [name for name in secrets if not await api.read(self.api, "secrets", secrets[name])]
        if len(lost) == len(secrets):
            return Observation.gone()
        body = _shown(order) if order else {"order_ref": self.id, "status": "ACTIVE", **where}
        if "container_ref" in where and not await self._container(where):
            lost.append("container")
        if lost:
            return Observation.failed(f"its {' and its '.join(lost)} no longer exists", body)
        return Observation.ready(body)

    async def _keys(self, order: Fields | None) -> tuple[Fields, dict[str, str]]:
        """Return the order's field that says where its keys are, and their secrets by name."""
        if _KEYS in self.context.memo:
            where, secrets = self.context.memo[_KEYS]
            return where, secrets
        where = {k: v for k, v in (order or {}).items() if k in ("secret_ref", "container_ref")}
        if "secret_ref" in where:
            return where, {"key": where["secret_ref"]}
        return where, api.secrets_in(await self._container(where) or {})

    async def _container(self, where: Fields) -> Fields | None:
        reference = where.get("container_ref")
        return await api.read(self.api, "containers", reference) if reference else None

    async def finish(self) -> None:
        self.context.memo[_KEYS] = list(await self._keys(await self.read()))

    async def take_on(self, body: Fields) -> None:
        """Barbican shows an order to its own project alone."""
        adoption.require_same(self.id, "type", body["type"], self.props.type)
        if body["status"] == "ACTIVE":
            self.context.memo[_KEYS] = list(await self._keys(body))

    async def delete(self) -> None:
        """The order goes last, because nothing else may tell which secrets are its own."""
        where, secrets = await self._keys(await self._settled())
        if users := await self._users(where, secrets):
            kept = ", ".join(where.values())
            self.context.note(f"{kept} stays in Barbican, for {api.in_words(users)}.")
        else:
            for reference in secrets.values():
                await self.api.delete("secrets", api.id_of(reference))
            if "container_ref" in where:
                await self.api.delete("containers", api.id_of(where["container_ref"]))
        await super().delete()

    async def _settled(self) -> Fields | None:
        """Return the order once no worker is filling it, for keys made afterwards would leak."""
        patience = Patience(self.context)

        async def probe() -> Observation:
            order = await self.read()
            if order and order["status"] == "PENDING" and patience.lasts():
                return Observation.pending("status PENDING")
            return Observation.ready(order)

        return dict((await self.context.until("the order to be filled", probe)).body) or None

    async def _users(self, where: Fields, secrets: dict[str, str]) -> list[Holder]:
        """Return what is known to need the keys still."""
        references = dict.fromkeys([*where.values(), *secrets.values()])
        users = [
            Holder("resource that refers to", one, "a key")
            for one in references
            if self.context.stack_keeps(one)
        ]
        for reference in secrets.values():
            users += await api.consumers(self.api, reference)
        ids, own = set(map(api.id_of, secrets.values())), api.id_of(where.get("container_ref", ""))
        for one in await api.listing(self.api, "containers") if secrets else ():
            if api.id_of(one["container_ref"]) == own:
                users += [Holder(user["name"], user["URL"], "a key") for user in one["consumers"]]
            elif ids.intersection(map(api.id_of, api.secrets_in(one).values())):
                users.append(Holder("container", one["container_ref"], "a key"))
        return users

    async def observe_deletion(self) -> Observation:
        return Observation.pending("it still exists") if await self.read() else Observation.ready()

    async def attribute(self, name: str) -> Any:
        if name not in ("public_key", "private_key"):
            return await super().attribute(name)
        _, secrets = await self._keys(dict(await self.body()))
        return await api.payload_text(self.api, secrets[name]) if name in secrets else None


def _shown(order: Fields) -> Fields:
    hidden = (_MARKER, "passphrase", "pass_phrase")
    return order | {"meta": {k: v for k, v in order["meta"].items() if k not in hidden}}
