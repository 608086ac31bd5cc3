"""Compiles a nested stack that has no template, such as a group's. Its values are never parsed."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from hotplate.template.blueprint import Blueprint, KeyPath, ResourceDefinition, is_secret, within
from hotplate.template.definitions import resolve_type
from hotplate.template.expressions import Expression, MapTerm, Scope, Term
from hotplate.template.inputs import Input
from hotplate.template.nodes import Node
from hotplate.template.stack import child_blueprint
from hotplate.values import UNKNOWN


class Member(Protocol):
    """See `sdk.Member`."""

    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def properties(self) -> Mapping[str, Any]: ...
    @property
    def metadata(self) -> Mapping[str, Any]: ...
    @property
    def after(self) -> Sequence[str]: ...
    @property
    def origin(self) -> KeyPath: ...
    @property
    def properties_from(self) -> KeyPath: ...


@dataclass(slots=True, kw_only=True)
class _MemberDefinition(ResourceDefinition):
    """It is written within the properties of its owner."""

    _owner: ResourceDefinition = field(repr=False)
    _member: Member = field(repr=False)
    _secret_paths: frozenset[KeyPath] = field(repr=False)

    def secret_paths(self, scope: Scope) -> frozenset[KeyPath]:
        return self._secret_paths

    def inputs_of(self, path: Sequence[str | int]) -> list[Input]:
        return self._owner.inputs_of((*self._member.properties_from, *path))

    def node_of(self, path: Sequence[str | int], *, key: bool = False) -> Node:
        member = self._member
        is_property = bool(path) and path[0] == "properties"
        place = (*member.properties_from, *path[1:]) if is_property else (*member.origin, *path)
        return self._owner.node_of(("properties", *place), key=key)


def compile_members(
    parent: Blueprint, resource: str, members: Sequence[Member], secrets: Collection[KeyPath]
) -> Blueprint:
    """`secrets` are the secret parts of the resource's properties. Members come in their order."""
    blueprint, owner = child_blueprint(parent, resource, {}), parent.resources[resource]
    report, definitions = blueprint.report, dict[str, ResourceDefinition]()
    blueprint.budget.earn(len(members))
    for member in members:
        name, node = member.name, owner.node_of(("properties", *member.origin), key=True)
        if not name or "/" in name or name in definitions:
            report.error(f"A member's name must be unique and have no '/', unlike {name!r}.", node)
        elif definition := _definition(blueprint, owner, member, node, secrets):
            definition.depends_on = frozenset(definitions.keys() & set(member.after))
            definitions[name] = definition
    blueprint.resources, blueprint.problems = definitions, report.problems()
    return blueprint


def _definition(
    blueprint: Blueprint,
    owner: ResourceDefinition,
    member: Member,
    node: Node,
    secrets: Collection[KeyPath],
) -> ResourceDefinition | None:
    registry, report = blueprint.environment.registry, blueprint.report
    type_node = owner.node_of(("properties", *member.origin, "type"))
    values: Any = {} if member.properties is None else member.properties
    metadata: Any = {} if member.metadata is None else member.metadata
    if not isinstance(member.type, str):
        report.error("A member's type must be a string.", type_node)
        return None
    if not all(data is UNKNOWN or isinstance(data, Mapping) for data in (values, metadata)):
        report.error("A member's properties and metadata must be maps.", node)
        return None
    resolved = resolve_type(
        member.name, member.type, type_node, registry, blueprint.sources, report
    )
    if resolved is None:
        return None
    own_secrets, bindings = within(secrets, member.properties_from), owner.metadata.bindings
    properties = Term(node, UNKNOWN)
    if values is not UNKNOWN:
        items = {
            key: Term(node, data, is_secret(own_secrets, (key,))) for key, data in values.items()
        }
        properties = MapTerm(node, items)
    has_secret = bool(metadata) and is_secret(secrets, (*member.origin, "metadata"))
    return _MemberDefinition(
        name=member.name,
        position=node.position,
        type=member.type,
        type_position=type_node.position,
        resolved_type=resolved[0],
        provider=resolved[1],
        depends_on=frozenset(),
        deletion_policy="Delete",
        external_id=None,
        hooks=registry.controls_of(member.name, "hooks"),
        restricted_actions=registry.controls_of(member.name, "restricted_actions"),
        metadata=Expression(Term(node, metadata, has_secret), bindings),
        update_policy=Expression(Term(node, {}), bindings),
        attribute_uses=(),
        _properties=Expression(properties, bindings),
        _node=node,
        _key=node,
        _owner=owner,
        _member=member,
        _secret_paths=own_secrets,
    )
