"""What Neutron's plain REST objects have in common, so that a type is mostly its declaration."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Mapping
from http import HTTPStatus
from typing import Any, TypeVar

from hotplate.resources.common import adoption
from hotplate.resources.neutron.spellings import agrees
from hotplate.sdk import (
    Attribute,
    Change,
    CloudError,
    Context,
    Drift,
    Invalid,
    Observation,
    Properties,
    RestObject,
    Service,
    State,
    prop,
)

P = TypeVar("P", bound=Properties)
T = TypeVar("T")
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

RBAC_POLICY = "OS::Neutron::RBACPolicy"
_SHOWN_AS = {"access_as_shared": "shared", "access_as_external": "router:external"}

STATUS = Attribute("The status that Neutron reports.", "string")
NAME = Attribute("The name.", "string")
TENANT_ID = Attribute("The id of the project that owns it.", "string")
ADMIN_STATE_UP = Attribute("Whether it is switched on.", "boolean")


def name_prop() -> Any:
    return prop("The name. Without one, a unique name is made up.", update=True)


def description_prop() -> Any:
    return prop("A description, for people.", update=True)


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
        if _says_gone(error):
            return None
    return next(iter(await matching(neutron, collection, id=object_id)), None)


def _says_gone(error: CloudError) -> bool:
    """A proxy or a wrong endpoint also answers 404. Then a listing fails too, and says so."""
    if error.status != HTTPStatus.NOT_FOUND:
        raise error
    return error.kind.endswith("NotFound") and error.kind != "HTTPNotFound"


async def write(neutron: Service, collection: str, object_id: str, fields: Fields) -> Fields:
    key = _singular(collection)
    return dict((await neutron.put(collection, object_id, body={key: fields}))[key])


async def despite_conflicts(context: Context, create: Callable[[], Awaitable[T]]) -> T:
    """Repeat a refused create for a while. Some write to an object that others are changing too."""
    for pause_s in (1, 2, 4, 8):
        try:
            return await create()
        except CloudError as error:
            if error.status != HTTPStatus.CONFLICT:
                raise
        await context.sleep(pause_s, "a conflict to pass")
    return await create()


async def matching(neutron: Service, collection: str, **fields: str) -> list[Fields]:
    """List the objects with these values. They are compared here, as a filter may be ignored."""
    found = await neutron.list(collection, key=collection.replace("-", "_"), query=fields)
    return [item for item in found if all(item.get(key) == fields[key] for key in fields)]


async def if_offered(neutron: Service, collection: str, **fields: str) -> list[Fields]:
    """Like `matching`. A cloud that lacks the collection's extension has none."""
    try:
        return await matching(neutron, collection, **fields)
    except CloudError as error:
        if error.status != HTTPStatus.NOT_FOUND:
            raise
        return []


async def floating_ips(neutron: Service, **fields: str) -> list[Fields]:
    return await if_offered(neutron, "floatingips", **fields)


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


class NeutronObject(RestObject[P]):
    """Adds tags, `value_specs`, and Neutron's ways of spelling values."""

    service = "neutron"
    unset = _UNSET

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "collection" in vars(cls) and "envelope" not in vars(cls):
            last = cls.collection.rpartition("/")[2]
            cls.envelope, cls.listed_as = _singular(last), last.replace("-", "_")

    @property
    def neutron(self) -> Service:
        return self.cloud.neutron

    def fields(self, props: P) -> Fields:
        """Defaults are left out: they are Neutron's own, and a cloud without the extension, or its
        policy, would refuse them.
        """
        plain, fields = props.plain(), super().fields(props)
        for name, schema in props.schemas().items():
            if name in ("tags", "value_specs") or (name in plain and plain[name] == schema.default):
                fields.pop(self.renamed.get(name, name), None)
        return fields | dict(plain.get("value_specs", {}))

    async def read(self) -> Fields | None:
        try:
            return dict((await self.neutron.get(*self.path(), self.id))[self.envelope])
        except CloudError as error:
            if _says_gone(error):
                return None
        return next(iter(await self.matching({"id": self.id})), None)

    def classify(self, body: Fields) -> Observation:
        return classify(body)

    async def finish(self) -> None:
        if tags := self.props.plain().get("tags"):
            await self._tag(tags)
        await super().finish()

    async def update(self, change: Change[P]) -> None:
        await super().update(change)
        if "tags" in change:
            tags = self.props.plain().get("tags", [])
            if set(tags) != set((await self.current()).get("tags", ())):
                await self._tag(tags)

    def named_by(self, change: Change[P]) -> set[str]:
        specs = self.props.plain()["value_specs"] if "value_specs" in change else ()
        return super().named_by(change).union(specs)

    async def drift(self, body: Mapping[str, Any]) -> list[Drift]:
        granted = self._fields_set_by_grants()
        body = {key: value for key, value in body.items() if not (value and key in granted)}
        value_specs = self.expected(body).get("value_specs", {})
        others = {key: value for key, value in body.items() if key not in value_specs}
        drifts = await super().drift(others)
        if changed := differing(value_specs, body):
            drifts.append(Drift("value_specs", value_specs | {key: body[key] for key in changed}))
        return drifts

    def _fields_set_by_grants(self) -> set[str]:
        """The stack's own RBAC policies make an object show as shared, or as external."""
        peers = map(self.context.peer, self.context.objects_of_type(RBAC_POLICY))
        grants = [peer.props for peer in peers if peer and peer.props.object_id == self.id]
        seen_by = ("*", self.cloud.project_id)
        return {
            _SHOWN_AS[grant.action]
            for grant in grants
            if grant.action == "access_as_external" or grant.target_tenant in seen_by
        }

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        return not _differs(key, written, {key: shown})

    async def adopt(self, data: Mapping[str, Any]) -> str:
        adoption.require_uuid(self.id)
        return await super().adopt(data)

    async def take_on(self, body: Fields) -> None:
        wanted = self.fields(self.props)
        for key in sorted(wanted.keys() & {"network_id", "floating_network_id"}):
            adoption.require_same(self.id, "network", body[key], wanted[key])

    async def attribute(self, name: str) -> Any:
        body = await self.body()
        if name == "tenant_id":
            return body.get("project_id", body.get(name))
        return await super().attribute(name)

    async def _tag(self, tags: list[str]) -> None:
        unique = list(dict.fromkeys(tags))
        await self.neutron.put(*self.path(), self.id, "tags", body={"tags": unique})
