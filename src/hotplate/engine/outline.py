"""A blueprint held against the resource types: all that can be checked with no cloud."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

from hotplate.cloud.names import KINDS
from hotplate.engine import extent
from hotplate.engine.catalog import AnyType, Catalog, attributes_of
from hotplate.engine.contents import Contents, Owner, compile_contents
from hotplate.engine.providers import Provider
from hotplate.engine.readings import Reading, names_in, read_properties, read_update_policy
from hotplate.engine.references import listing_problems, reference_problems
from hotplate.lazy import lazy
from hotplate.limits import LIMIT_KIND, path_size
from hotplate.planning.order import leads_to
from hotplate.problems import BadInput, Position, Problem, closest
from hotplate.records import Listed, Summary
from hotplate.sdk import Members, NestType, Template
from hotplate.sdk.constraints import FORMATS, Format
from hotplate.sdk.properties import NotKnownYet
from hotplate.template import Blueprint, EvaluationError, Facade, ResourceDefinition
from hotplate.values import UNKNOWN, Value, is_known

_SLOW_WORDS = ("yaql", "allowed_pattern", "AllowedPattern")


def pseudo_parameters(name: Any, stack_id: Any, project_id: Any) -> dict[str, Any]:
    return {"OS::stack_name": name, "OS::stack_id": stack_id, "OS::project_id": project_id}


@dataclass(frozen=True, slots=True)
class Sample:
    """As much of a nested stack as parameters alone settle: of a group, one member."""

    contents: Contents | None = None
    outline: Outline | None = None
    problems: Sequence[Problem] = ()


class Outline:
    """It is also the scope in which no resource exists yet."""

    def __init__(
        self, blueprint: Blueprint, catalog: Catalog, level: int = 0, prefix_size: int = 0
    ) -> None:
        self.blueprint, self._catalog, self._level = blueprint, catalog, level
        self.limits = blueprint.budget.limits
        self.prefix_size = prefix_size  # Of the path that leads to its resources.
        self.types: dict[str, AnyType] = {
            name: Provider if definition.provider else catalog[definition.resolved_type]
            for name, definition in blueprint.resources.items()
            if definition.provider or catalog.offers(definition.resolved_type)
        }
        self._static: dict[str, Reading] = {}
        self._samples: dict[str, Sample] = {}

    def reference(self, resource: str) -> Value:
        return Value(UNKNOWN)

    def attribute(self, resource: str, name: str, path: Sequence[Any]) -> Value:
        return Value(UNKNOWN)

    def attribute_names(self, resource: str, child: Outline | None = None) -> Sequence[str]:
        if self.types.get(resource) is Provider:
            child = child or self.sample(resource).outline
            outputs = child.blueprint.outputs if child else ()
            return [name for name in outputs if name != "OS::stack_id"]
        declared = self.types[resource].attributes if resource in self.types else {}
        return [name for name, one in declared.items() if not one.needs_path]

    def is_nest(self, name: str) -> bool:
        return name in self.types and issubclass(self.types[name], NestType)

    def below(self, name: str, blueprint: Blueprint) -> Outline:
        """Return the outline of a resource's nested stack. Raises `BadInput`."""
        if self._level >= self.limits.nesting_depth:
            limit = self.limits.told("nesting_depth")
            message = f"Stacks nest deeper than {limit}. Does a template include itself?"
            at = self.blueprint.resources[name].type_position
            raise BadInput([self.blueprint.locate(Problem(message, at, kind=LIMIT_KIND))])
        prefix_size = self.prefix_size + path_size(name) + 1
        return Outline(blueprint, self._catalog, self._level + 1, prefix_size)

    def sample(self, name: str) -> Sample:
        if name not in self._samples:
            self._samples[name] = Sample()  # Its own properties may ask for its attributes.
            definition, static = self.blueprint.resources[name], self.static(name)
            is_usable = definition.has_known_properties and definition.external_id is None
            if self.is_nest(name) and is_usable and not static.problems:
                self._samples[name] = self.sample_with(name, static.properties)
        return self._samples[name]

    @property
    def samples(self) -> Mapping[str, Sample]:
        """Those that have been compiled so far."""
        return self._samples

    def sample_with(self, name: str, properties: dict[str, Any]) -> Sample:
        definition, nest_type = self.blueprint.resources[name], self.types[name]
        assert issubclass(nest_type, NestType)
        try:
            metadata, policy = definition.metadata, definition.update_policy
            facade = Facade(
                metadata.evaluate(self), policy.evaluate(self), definition.deletion_policy
            )
            owner = Owner(self.blueprint, name, definition.secret_paths(self), facade)
            contents = nest_type.sample(nest_type.properties.restore(properties))
            blueprint = compile_contents(owner, contents, pseudo_parameters(*[UNKNOWN] * 3))
            return Sample(contents, self.below(name, blueprint))
        except (NotKnownYet, EvaluationError):  # The second is reported with its resource.
            return Sample()
        except BadInput as error:
            return Sample(problems=error.problems)

    @property
    def tree(self) -> list[Outline]:
        """This outline and the samples at every depth. It is cut off beyond the most allowed."""
        return [self, *self._samples_below]

    @lazy
    def _samples_below(self) -> list[Outline]:
        found, pending, resources = list[Outline](), [self], len(self.types)
        while pending:
            found.append(outline := pending.pop())
            for name in filter(outline.is_nest, outline.types):
                child = outline.sample(name).outline
                resources += len(child.types) if child else 0
                pending += [child] if child else []
                if (
                    outline._level >= self.limits.nesting_depth  # One endless branch is enough.
                    or resources > self.limits.resources
                    or len(found) + len(pending) - 1 > extent.MOST_SAMPLES
                ):
                    return [*found[1:], *pending]
        return found[1:]

    def warm(self) -> Outline:
        """Compile the samples now if that may take long, because later it is on the event loop."""
        if self.may_compute_long:
            _ = self.tree
        return self

    @lazy
    def link_kinds(self) -> frozenset[str]:
        """The kinds of link that anything in it may offer, at any depth."""
        return frozenset(
            kind for one in self.tree for type_ in one.types.values() for kind in type_.link_kinds
        )

    def secret_inputs(self, contents: Contents) -> set[str]:
        """Return its owner's properties from which this nested stack takes a secret."""
        if not isinstance(contents, Members):
            parameters = self.blueprint.parameters
            hidden = [name for name in parameters if parameters[name].hidden]
            place = contents.parameters_from
            return {str((*place, name)[0]) for name in hidden if name in contents.parameters}
        kinds = {member.type: member for member in contents.members if member.name in self.types}
        return {
            str((*member.properties_from, name)[0])
            for member in kinds.values()
            for name in self._secret_properties(member.name)
        }

    def _secret_properties(self, name: str) -> set[str]:
        sample, own = self.sample(name), set(self.static(name).secret)
        if sample.outline is None or sample.contents is None:
            return own
        return own | sample.outline.secret_inputs(sample.contents)

    def static(self, name: str) -> Reading:
        """Return a resource's properties as far as parameters alone settle them."""
        if name not in self._static:
            definition, reading = self.blueprint.resources[name], Reading()
            try:
                if definition.external_id is None and definition.has_known_properties:
                    values = definition.properties(self)
                    reading = read_properties(definition, self.types[name], values)
            except EvaluationError as error:
                reading.problems.extend(error.problems)
            self._static[name] = reading
        return self._static[name]

    @lazy
    def after(self) -> dict[str, set[str]]:
        """What each resource comes after: its dependencies, and the makers of what it names."""
        after = {name: set(one.depends_on) for name, one in self.blueprint.resources.items()}
        for name, resource_type in self.types.items() if self.named else ():
            uses = names_in(resource_type, self.static(name).properties)
            for maker in filter(None, (self.named.get((kind, text)) for kind, text, _ in uses)):
                if not leads_to(maker, name, after.__getitem__):
                    after[name].add(maker)
        return after

    def order(self) -> list[str]:
        edges = {name: sorted(before) for name, before in self.after.items()}
        return list(TopologicalSorter(edges).static_order())

    @lazy
    def named(self) -> dict[tuple[str, str], str]:
        """The resources that make an object of some kind and name, by which others may know it."""
        return {
            (resource_type.kind, given): name
            for name, resource_type in self.types.items()
            if resource_type.kind
            and isinstance(given := self.static(name).properties.get("name"), str)
        }

    @lazy
    def may_compute_long(self) -> bool:
        texts = self.blueprint.sources.files.values()
        return any(word in text for text in texts for word in _SLOW_WORDS)

    @property
    def is_broken(self) -> bool:
        blueprint = self.blueprint
        lacks_types = len(self.types) < len(blueprint.resources)
        return lacks_types or any(problem.severity == "error" for problem in blueprint.problems)

    @property
    def services(self) -> set[str]:
        return {need for one in self.tree for name in one.types for need in one.services_of(name)}

    def services_of(self, name: str) -> Sequence[str]:
        """Return its type's, and those that its properties call for, as TempURLs do for Swift."""
        its_type, static = self.types[name], self.static(name)
        found = [its_type.service]
        if static.properties and not static.problems:
            with contextlib.suppress(NotKnownYet):
                found += its_type.more_services(its_type.properties.restore(static.properties))
        return [service for service in found if service]

    @lazy
    def needs_cloud(self) -> bool:
        has_constraints = any(any(one.constrained_parameters()) for one in self.tree)
        return bool(self.services) or has_constraints or self.blueprint.sources.needs_zones

    @lazy
    def names_region(self) -> bool:
        contents = (one.sample(name).contents for one in self.tree for name in one.types)
        return any(isinstance(one, Template) and one.region is not None for one in contents)

    def constrained_parameters(self) -> Iterator[tuple[str, str, Any]]:
        """Yield each parameter's name, kind and value where the value must exist in the cloud."""
        for name, kind, item in self._custom_constraints():
            if kind in KINDS:
                yield name, kind, item

    def summary(self, names: Sequence[str] | None = None) -> Summary:
        parameters, resources = self.blueprint.parameters, self.blueprint.resources
        if names is not None:
            resources = {name: resources[name] for name in names}
        return Summary(
            self.blueprint.description,
            {name: parameter.value for name, parameter in parameters.items()},
            [name for name, parameter in parameters.items() if parameter.immutable],
            {name: Listed(one.type, sorted(one.depends_on)) for name, one in resources.items()},
            {name: output.description for name, output in self.blueprint.outputs.items()},
            {name: parameter.type for name, parameter in parameters.items()},
            {name: output.form for name, output in self.blueprint.outputs.items()},
            is_cfn=self.blueprint.is_cfn,
        )

    def problems(self) -> list[Problem]:
        """Return what is wrong here and in the nested stacks."""
        found = list(itertools.chain.from_iterable(one.own_problems() for one in self.tree))
        found += [p for one in self.tree for s in one._samples.values() for p in s.problems]
        return extent.each_limit_once(dict.fromkeys([*found, *extent.tree_problems(self)]))

    def own_problems(self) -> list[Problem]:
        found = [*self._parameter_problems(), *extent.path_problems(self)]
        for definition in self.blueprint.resources.values():
            found += self._resource_problems(definition)
        for output in self.blueprint.outputs.values():
            found += self._attribute_problems(output.attribute_uses)
        return [*self.blueprint.problems, *map(self.blueprint.locate, found)]

    def _custom_constraints(self) -> Iterator[tuple[str, str, Any]]:
        for name, parameter in self.blueprint.parameters.items():
            data = parameter.value.data
            for kind, _ in parameter.custom_constraints:
                for item in data if isinstance(data, list) else [data]:
                    if is_known(item) and item not in (None, ""):
                        yield name, kind, item

    def _parameter_problems(self) -> Iterator[Problem]:
        parameters = self.blueprint.parameters
        for name, parameter in parameters.items():
            for kind, _ in parameter.custom_constraints:
                if kind not in FORMATS and kind not in KINDS:
                    message = f"Hotplate cannot check the custom constraint {kind!r} of {name!r}."
                    yield Problem(message, parameter.position, closest(kind, [*FORMATS, *KINDS]))
        for name, kind, item in self._custom_constraints():
            if kind in FORMATS and not Format(kind).allows(item):
                parameter = parameters[name]
                advice = dict(parameter.custom_constraints)[kind]
                quote = "" if parameter.value.secret else f" It is {item!r}."
                message = f"Parameter {name!r} must be {Format(kind)}.{quote} {advice or ''}"
                yield Problem(message.strip(), parameter.position)

    def _resource_problems(self, definition: ResourceDefinition) -> Iterator[Problem]:
        yield from self._attribute_problems(definition.attribute_uses)
        resource_type = self.types.get(definition.name)
        if resource_type is None:
            yield self._catalog.lack_of(definition.resolved_type, definition.type_position)
            return
        yield from self.static(definition.name).problems
        if resource_type.checked_references:
            yield from reference_problems(self, definition)
        yield from listing_problems(self, definition)

        def at(key: str) -> Position:
            return definition.position_of((key,), key=True)

        if definition.external_id is not None and self.is_nest(definition.name):
            yield Problem("A nested stack cannot have an 'external_id'.", at("external_id"))
        if definition.deletion_policy == "Snapshot" and not resource_type.can_snapshot:
            message = f"{definition.resolved_type} does not support the deletion policy Snapshot."
            yield Problem(message, at("deletion_policy"))
        if definition.deletion_policy == "Retain":
            for other in sorted(definition.depends_on & self.types.keys()):
                if self._dooms(other, resource_type):
                    message = (
                        f"{definition.name!r} is retained, but {other!r}, to which it may belong, "
                        "is not. Deleting that may fail, or take this along."
                    )
                    yield Problem(message, at("deletion_policy"), severity="warning")
        try:
            definition.metadata.evaluate(self)
            yield from read_update_policy(definition, resource_type, self)[1]
        except EvaluationError as error:
            yield from error.problems

    def _dooms(self, name: str, retained: AnyType) -> bool:
        """Whether a resource will be deleted, and is of a kind that the retained type needs."""
        definition, kind = self.blueprint.resources[name], self.types[name].kind
        is_deleted = definition.deletion_policy != "Retain" and definition.external_id is None
        schemas = retained.properties.schemas().values()
        return is_deleted and any(
            kind and schema.names == kind and schema.required and not schema.update
            for schema in schemas
        )

    def _attribute_problems(self, uses: Sequence[Any]) -> Iterator[Problem]:
        for use in uses:
            if use.resource not in self.types or use.attribute is None:
                continue
            known = self._known_attributes(use.resource, use.attribute)
            if known is not None and use.attribute not in known:
                type_name = self.blueprint.resources[use.resource].resolved_type
                message = f"{type_name} has no attribute {use.attribute!r}."
                yield Problem(message, use.position, closest(use.attribute, known))

    def _known_attributes(self, name: str, asked: str) -> set[str] | None:
        """Return None where only a run can tell whether a resource has the attribute."""
        resource_type = self.types[name]
        known = set(attributes_of(resource_type))
        if not issubclass(resource_type, NestType):
            return None if resource_type.open_attributes else known
        if asked.startswith("resource."):
            return None
        if asked in known or resource_type.more_attributes is None:
            return known
        child = self.sample(name).outline
        if child is None:
            return None
        if resource_type.more_attributes == "outputs":
            outputs = {resource_type.output_prefix + key for key in child.blueprint.outputs}
            return None if child.is_broken and not outputs else known | outputs
        inner = [child._known_attributes(member, asked) for member in child.types]
        return None if not inner or None in inner else known.union(*filter(None, inner))
