"""What plain REST objects have in common, so that a type is mostly its declaration."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeVar

from hotplate.cloud.service import Service
from hotplate.sdk.findings import Drift
from hotplate.sdk.observation import Observation, State
from hotplate.sdk.properties import Properties
from hotplate.sdk.resource import Change, Gone, ResourceError, ResourceType

P = TypeVar("P", bound=Properties)
Fields = dict[str, Any]


class RestObject(ResourceType[P]):
    """An object whose properties are the fields of one collection.

    One field carries the marker until the object is ready. Where none can, set `marked = False`
    and name the fields of its `identity`.
    """

    collection: ClassVar[str]
    """Its path, such as "lbaas/pools". Override `path` for one within another object."""

    envelope: ClassVar[str | None]
    """The key around one object in requests and replies, or None if it travels bare."""

    listed_as: ClassVar[str | None]
    """The key of a listing's items, or None if a listing is a bare list."""

    id_field: ClassVar[str] = "id"
    marker_field: ClassVar[str] = "description"
    update_method: ClassVar[str] = "PUT"

    can_filter: ClassVar[bool] = True
    """False if the service refuses to filter a listing by the marker's or the identity's fields."""

    identity: ClassVar[Sequence[str]] = ()
    """With no marker, the fields by which `find` knows a new object for its own."""

    status_field: ClassVar[str | None] = None
    """With none, an object is ready once it exists."""

    states: ClassVar[Mapping[str, State]] = {}

    renamed: ClassVar[Mapping[str, str]] = {}
    """The service's name for a property, where it differs."""

    not_fields: ClassVar[frozenset[str]] = frozenset()
    """The properties that are not part of the object's body. The type applies them itself."""

    uncompared: ClassVar[frozenset[str]] = frozenset()
    """The fields' properties that `drift` leaves out, or that the type compares itself."""

    unset: ClassVar[Mapping[str, Any]] = {"description": ""}
    """What a field is in an object that was made without it, where no property's default says."""

    @property
    def api(self) -> Service:
        return self.cloud.service(self.service or "")

    def path(self) -> Sequence[str]:
        return self.collection.split("/")

    def fields(self, props: P) -> Fields:
        """Return what these properties set."""
        plain = props.plain()
        if "name" in props.schemas():
            plain.setdefault("name", self.context.default_name)
        return {self.renamed.get(n, n): v for n, v in plain.items() if n not in self.not_fields}

    async def prepare(self) -> None:
        if not self.marked:
            self.context.memo["existing"] = await self.lookalikes()

    async def create(self) -> str:
        marker = {self.marker_field: self.context.marker} if self.marked else {}
        return await self.post(self.fields(self.props) | marker)

    async def find(self) -> str | None:
        if not self.marked:
            return await self._only_new_lookalike()
        found = await self.matching({self.marker_field: self.context.marker})
        return str(found[0][self.id_field]) if found else None

    async def lookalikes(self) -> list[str]:
        """Return the ids of the objects that this attempt's request could have made."""
        fields = self.fields(self.props)
        found = await self.matching({key: fields[key] for key in self.identity if key in fields})
        return [str(one[self.id_field]) for one in found]

    async def _only_new_lookalike(self) -> str | None:
        memo = self.context.memo
        if "existing" not in memo:
            return None
        new = sorted(
            one
            for one in await self.lookalikes()
            if one not in memo["existing"] and not self.context.is_recorded(one)
        )
        if len(new) > 1 and memo.get("ambiguous") != new:
            memo["ambiguous"] = new
            self.context.note(
                f"One of {', '.join(new)} may be left over from this resource. "
                "Nothing tells them apart, so none is used or deleted."
            )
        # Once ambiguous, always: the last one standing may well be somebody else's.
        return new[0] if len(new) == 1 and "ambiguous" not in memo else None

    async def observe(self) -> Observation:
        body = await self.read()
        return self.classify(body) if body else Observation.gone()

    def classify(self, body: Fields) -> Observation:
        if self.status_field is None:
            return Observation.ready(body)
        return Observation.classify(str(body.get(self.status_field)), self.states, body)

    async def finish(self) -> None:
        if self.marked:
            key = self.marker_field
            await self.put({key: self.fields(self.props).get(key) or self.unset.get(key, "")})

    async def update(self, change: Change[P]) -> None:
        current = await self.current()
        fields = await self.changed_fields(change, current)
        if due := {key: value for key, value in fields.items() if current.get(key) != value}:
            await self.apply(due, current)

    async def changed_fields(self, change: Change[P], current: Fields) -> Fields:
        """Return the fields that the change touches, with the values that they must have."""
        wanted, named = self.fields(self.props), self.named_by(change)
        earlier = [self.fields(props) for props in change.earlier]
        changed = {
            key: value
            for key, value in wanted.items()
            if key in named or any(key not in old or old[key] != value for old in earlier)
        }
        defaults = {**self.unset, **await self.defaults(change, current)}
        for key in sorted({key for old in earlier for key in old} - wanted.keys()):
            if key in defaults:
                changed[key] = defaults[key]
            else:
                self.context.note(f"{key} keeps its value, because its default is not known.")
        return changed

    def named_by(self, change: Change[P]) -> set[str]:
        """Return the fields that must be written even if no earlier value differs."""
        return {self.renamed.get(name, name) for name in change.names}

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
        schemas, drifts = self.props.schemas(), []
        for name, value in self.expected(body).items():
            key = self.renamed.get(name, name)
            is_compared = schemas[name].update and name not in self.not_fields | self.uncompared
            if is_compared and key in body and not self.shows(key, value, body[key]):
                drifts.append(Drift(name, body[key]))
        return drifts

    def expected(self, body: Mapping[str, Any]) -> Fields:
        """Return the properties that the object must show. One that is left out may be anything."""
        return self.props.plain()

    def shows(self, key: str, written: Any, shown: Any) -> bool:
        """Whether a field has the value that was written, in the service's spelling."""
        return bool(written == shown or (written in _EMPTY and shown in _EMPTY))

    async def delete(self) -> None:
        await self.api.delete(*self.path(), self.id)

    async def adopt(self, data: Mapping[str, Any]) -> str:
        body = await self.read()
        if body is not None:  # Otherwise the engine's own look reports that.
            owner = body.get("project_id")
            if owner and owner != self.owner():
                raise ResourceError(
                    f"{self.id} belongs to another project. To use it, give it as external_id."
                )
            await self.take_on(body)
        return self.id

    def owner(self) -> str:
        """Return the id of the project that it must belong to."""
        fields = self.fields(self.props)
        return str(fields.get("tenant_id") or fields.get("project_id") or self.cloud.project_id)

    async def take_on(self, body: Fields) -> None:
        """Fill the memo for an object that is being adopted, or refuse it."""

    async def read(self) -> Fields | None:
        """Return the object, or None if it does not exist."""
        document = await self.api.get_or_none(*self.path(), self.id)
        return None if document is None else self._opened(document)

    async def current(self) -> Fields:
        body = await self.read()
        if body is None:
            raise Gone(f"{self.id} no longer exists.")
        return body

    async def matching(self, fields: Mapping[str, Any]) -> list[Fields]:
        """List the objects with these values. They are compared here: a filter may be ignored."""
        query = {k: v for k, v in fields.items() if self.can_filter and isinstance(v, str)}
        found = await self.api.list(*self.path(), key=self.listed_as, query=query)
        return [one for one in found if all(one.get(key) == fields[key] for key in fields)]

    async def post(self, fields: Fields) -> str:
        made = await self.api.post(*self.path(), body=self._wrapped(fields))
        return str(self._opened(made)[self.id_field])

    async def put(self, fields: Fields) -> Fields:
        body = self._wrapped(fields)
        reply = await self.api.request(self.update_method, *self.path(), self.id, body=body)
        return self._opened(reply) if reply else {}

    def _wrapped(self, fields: Fields) -> Fields:
        return {self.envelope: fields} if self.envelope else fields

    def _opened(self, document: Fields) -> Fields:
        return dict(document[self.envelope] if self.envelope else document)


_EMPTY: Sequence[Any] = (None, "", [], {})
