"""What Neutron's plain REST objects have in common, so that a type is mostly its declaration."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any, ClassVar, TypeVar

from hotplate.resources.common import adoption
from hotplate.resources.neutron.spellings import agrees
from hotplate.sdk import (
    Attribute,
    Change,
    CloudError,
    Drift,
    Invalid,
    Observation,
    Properties,
    ResourceError,
    ResourceType,
    Service,
    State,
    prop,
)

P = TypeVar("P", bound=Properties)
Fields = dict[str, Any]

_STATES = {
    "ACTIVE": State.READY,
    "DOWN": State.READY,  # Where anything rests that is unplugged or switched off.
    "N/A": State.READY,  # Ports that no switch ever binds.
    "DEGRADED": State.READY,
    "BUILD": State.PENDING,
    "ALLOCATING": State.PENDING,
    "ERROR": State.FAILED,
}

# What a field is in an object that was made without it, where no property's default says.
_UNSET: Mapping[str, Any] = {
    "allowed_address_pairs": [],
    "availability_zone_hints": [],
    "binding:host_id": "",
    "binding:profile": {},
    "description": "",
    "dns_domain": "",
    "dns_name": "",
    "dns_publish_fixed_ip": False,
    "extra_dhcp_opts": [],
    "host_routes": [],
    "is_default": False,
    "mtu": 0,  # Neutron works it out again.
    "numa_affinity_policy": None,
    "port_security_enabled": True,
    "propagate_uplink_status": True,
    "qos_policy_id": None,
    "router:external": False,
    "routes": [],
    "service_types": [],
    "stateful": True,
}

STATUS = Attribute("The status that Neutron reports.", "string")
NAME = Attribute("The name.", "string")
TENANT_ID = Attribute("The id of the project that owns it.", "string")
ADMIN_STATE_UP = Attribute("Whether it is switched on.", "boolean")


def name_prop() -> Any:
    return prop("The name. Without one, a unique name is made up.", update=True)


def tags_prop() -> Any:
    return prop("The tags.", update=True)


def tenant_prop() -> Any:
    return prop("The id of the project that owns it. Only an administrator can name another.")


def value_specs_prop(*, update: bool = True) -> Any:
    return prop(
        "Further fields for Neutron's request, such as `description`.", default={}, update=update
    )


def check_value_specs(props: Properties, value_specs: Mapping[str, Any]) -> Iterator[Invalid]:
    taken = {"shared", "tenant_id"}
    for schema in props.schemas().values():
        taken.update([schema.name, *schema.old_spellings])
    for key in sorted(taken.intersection(value_specs)):
        yield Invalid(f"{key} is not allowed in value_specs.", ("value_specs", key))


def exclusive(props: Properties, first: str, second: str) -> Iterator[Invalid]:
    # Reading them waits for both to be known: one may turn out to be empty.
    if props.given(first) and props.given(second):
        values = getattr(props, first), getattr(props, second)
        if all(values):
            yield Invalid(f"Give only one of {first} and {second}.", (second,))


def classify(body: Fields) -> Observation:
    """Subnets, groups and rules have no status: they are ready once they exist."""
    return Observation.classify(body.get("status", "ACTIVE"), _STATES, body)


async def read(neutron: Service, collection: str, object_id: str) -> Fields | None:
    """Return the object, or None if Neutron says that it does not exist."""
    try:
        return dict((await neutron.get(collection, object_id))[_singular(collection)])
    except CloudError as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        if error.kind.endswith("NotFound") and error.kind != "HTTPNotFound":
            return None
    # A proxy or a wrong endpoint also answers 404. Then a listing fails too, and says so.
    return next(iter(await matching(neutron, collection, id=object_id)), None)


async def write(neutron: Service, collection: str, object_id: str, fields: Fields) -> Fields:
    key = _singular(collection)
    return dict((await neutron.put(collection, object_id, body={key: fields}))[key])


async def matching(neutron: Service, collection: str, **fields: str) -> list[Fields]:
    """List the objects with these values. They are compared here, as a filter may be ignored."""
    found = await neutron.list(collection, key=collection.replace("-", "_"), query=fields)
    return [item for item in found if all(item.get(key) == fields[key] for key in fields)]


async def floating_ips(neutron: Service, **fields: str) -> list[Fields]:
    try:
        return await matching(neutron, "floatingips", **fields)
    except CloudError as error:
        if error.status != HTTPStatus.NOT_FOUND:  # A cloud without routers has none.
            raise
        return []


def differing(written: Fields, body: Mapping[str, Any]) -> Fields:
    """Return those of the written fields that the object no longer shows."""
    return {key: value for key, value in written.items() if _differs(key, value, body)}


def _differs(key: str, written: Any, body: Mapping[str, Any]) -> bool:
    # The cloud may lack the extension, or show the field only to administrators.
    if key not in body or (key == "mtu" and agrees(written, 0)):
        return False
    if key in ("dns_name", "dns_domain"):
        return not agrees((written or "").lower(), (body[key] or "").lower())
    if key == "dns_nameservers":  # The one list whose order counts.
        return len(written) != len(body[key]) or not all(map(agrees, written, body[key]))
    return not agrees(written, body[key])


def _singular(collection: str) -> str:
    return collection.replace("-", "_").removesuffix("s")


class NeutronObject(ResourceType[P]):
    """An object whose properties are the fields of one collection, and whose `description`
    carries the marker until it is ready.
    """

    service = "neutron"

    collection: ClassVar[str]

    renamed: ClassVar[Mapping[str, str]] = {}
    """Neutron's name for a property, where it differs."""

    not_fields: ClassVar[frozenset[str]] = frozenset()
    """The properties that are not part of the object's body. The type applies them itself."""

    uncompared: ClassVar[frozenset[str]] = frozenset()
    """The fields' properties that `drift` leaves out, or that the type compares itself."""

    @property
    def neutron(self) -> Service:
        return self.cloud.neutron

    def fields(self, props: P) -> Fields:
        """Return what these properties set. Defaults are left out: they are Neutron's own, and a
        cloud without the extension, or its policy, would refuse them.
        """
        schemas = props.schemas()
        plain = props.plain()
        value_specs = plain.pop("value_specs", {})
        if "name" in schemas:
            plain.setdefault("name", self.context.default_name)
        return {
            self.renamed.get(name, name): value
            for name, value in plain.items()
            if name != "tags" and name not in self.not_fields and value != schemas[name].default
        } | dict(value_specs)

    async def create(self) -> str:
        return await self.post(self.fields(self.props) | {"description": self.context.marker})

    async def find(self) -> str | None:
        found = await matching(self.neutron, self.collection, description=self.context.marker)
        return str(found[0]["id"]) if found else None

    async def observe(self) -> Observation:
        body = await read(self.neutron, self.collection, self.id)
        return classify(body) if body else Observation.gone()

    async def finish(self) -> None:
        if tags := self.props.plain().get("tags"):
            await self._tag(tags)
        await self.put({"description": self.fields(self.props).get("description") or ""})

    async def update(self, change: Change[P]) -> None:
        current = await self.current()
        fields = await self.changed_fields(change, current)
        due = {key: value for key, value in fields.items() if current.get(key) != value}
        if due:
            await self.apply(due, current)
        tags = self.props.plain().get("tags", [])
        if "tags" in change and set(tags) != set(current.get("tags", ())):
            await self._tag(tags)

    async def changed_fields(self, change: Change[P], current: Fields) -> Fields:
        """Return the fields that the change touches, with the values that they must have."""
        wanted = self.fields(self.props)
        earlier = [self.fields(props) for props in change.earlier]
        named = {self.renamed.get(name, name) for name in change.names}
        if "value_specs" in change:
            named.update(self.props.plain()["value_specs"])
        changed = {
            key: value
            for key, value in wanted.items()
            if key in named or any(key not in old or old[key] != value for old in earlier)
        }
        defaults = {**_UNSET, **await self.defaults(change, current)}
        for key in sorted({key for old in earlier for key in old} - wanted.keys()):
            if key in defaults:
                changed[key] = defaults[key]
            else:
                self.context.note(f"{key} keeps its value, because its default is not known.")
        return changed

    async def defaults(self, change: Change[P], current: Fields) -> Fields:
        """Return the values that fields go back to when their properties are removed."""
        return {
            self.renamed.get(name, name): schema.default
            for name, schema in self.props.schemas().items()
            if schema.default is not None
        }

    async def apply(self, fields: Fields, current: Fields) -> None:
        """Write the fields of an update."""
        await self.put(fields)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        """Compare what can be updated. Nobody else can change the other fields either."""
        schemas, expected, drifts = self.props.schemas(), self.expected(body), []
        value_specs = expected.pop("value_specs", {})
        for name, value in expected.items():
            key = self.renamed.get(name, name)
            is_compared = schemas[name].update and name not in self.not_fields | self.uncompared
            if is_compared and key not in value_specs and _differs(key, value, body):
                drifts.append(Drift(name, body[key]))
        if changed := differing(value_specs, body):
            drifts.append(Drift("value_specs", value_specs | {key: body[key] for key in changed}))
        return drifts

    def expected(self, body: Mapping[str, Any]) -> Fields:
        """Return the properties that the object must show. One that is left out may be anything."""
        return self.props.plain()

    async def delete(self) -> None:
        await self.neutron.delete(self.collection, self.id)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        body = await read(self.neutron, self.collection, adoption.require_uuid(self.id))
        if body is None:
            return self.id  # The engine's own look reports that.
        wanted = self.fields(self.props)
        project_id = wanted.get("tenant_id") or self.cloud.project_id
        adoption.require_owner(self.id, body.get("project_id"), project_id)
        for key in sorted(wanted.keys() & {"network_id", "floating_network_id"}):
            adoption.require_same(self.id, "network", body[key], wanted[key])
        await self.take_on(body)
        return self.id

    async def take_on(self, body: Fields) -> None:
        """Fill the memo for an object that is being adopted, or refuse it."""

    async def attribute(self, name: str) -> Any:
        body = await self.body()
        if name == "tenant_id":
            return body.get("project_id", body.get(name))
        return await super().attribute(name)

    async def current(self) -> Fields:
        body = await read(self.neutron, self.collection, self.id)
        if body is None:
            raise ResourceError(f"{self.id} no longer exists.")
        return body

    async def post(self, fields: Fields) -> str:
        key = _singular(self.collection)
        return str((await self.neutron.post(self.collection, body={key: fields}))[key]["id"])

    async def put(self, fields: Fields) -> Fields:
        return await write(self.neutron, self.collection, self.id, fields)

    async def _tag(self, tags: list[str]) -> None:
        unique = list(dict.fromkeys(tags))
        await self.neutron.put(self.collection, self.id, "tags", body={"tags": unique})
