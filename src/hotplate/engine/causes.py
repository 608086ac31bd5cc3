"""Tracing a changed property back to what the user changed."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hotplate.engine.contents import Contents
from hotplate.engine.names import pin_key
from hotplate.engine.readings import names_in
from hotplate.engine.resolver import Resolver
from hotplate.planning.decisions import Decision, Desired, Verb
from hotplate.planning.steps import Step
from hotplate.records import Instance, Summary
from hotplate.sdk import Template
from hotplate.template import Input, ResourceDefinition, select
from hotplate.values import same

Chain = tuple[str, ...]
"""Each link continues a sentence: "from parameter a", "from parameter b in top.yaml:7"."""

_MOST_ORIGINS = 3  # For each property.
_MOST_LINKS = 12
_MOST_VISITS = 500  # Parameters and outputs can fan out at every level.
_DONE = {Verb.CREATE: "created", Verb.UPDATE: "updated", Verb.REPLACE: "replaced"}


@dataclass(frozen=True, slots=True)
class Baseline:
    """What a root was made from. After a failure that is partly one revision, partly another."""

    summaries: Sequence[Summary] = ()
    had_file: Callable[[str], bool] = lambda text: False


@dataclass(slots=True, eq=False)
class Frame:
    """One stack of the tree that is being previewed."""

    resolver: Resolver
    earlier: Sequence[Summary]
    parent: Frame | None = None
    owner: ResourceDefinition | None = None
    contents: Contents | None = None
    children: dict[str, Frame] = field(default_factory=dict)

    def dissolve(self) -> None:
        """Cut its cycles, so that it is freed with no full collection."""
        while self.children:
            self.children.popitem()[1].dissolve()

    @property
    def writer(self) -> Frame:
        """The stack whose template has its resources' text: for a group, one around it."""
        return (
            self if self.resolver.outline.blueprint.file or not self.parent else self.parent.writer
        )


class Causes:
    """It is told of the steps in dependency order, so that each can build on those before."""

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._steps: dict[str, tuple[Step, list[Chain]]] = {}
        self._since, self._visits, self._is_unknown = 0, 0, False  # Of the trace under way.

    def explain(
        self, frame: Frame, written: Desired, desired: Desired, decision: Decision, step: Step
    ) -> str:
        """`desired` is the `written` resource with its helpers' ids, or one of those helpers."""
        definition = frame.resolver.outline.blueprint.resources[written.name]
        chains = list(self._chains(frame, definition, written, desired, decision, step))
        if not desired.part:
            self._steps[step.path] = step, chains
        return "; ".join(dict.fromkeys(", ".join(chain) for chain in chains))

    def note(self, step: Step) -> None:
        self._steps[step.path] = step, [(step.cause,)]

    def changes_output(self, frame: Frame, name: str) -> bool:
        self._since, self._visits, self._is_unknown = frame.resolver.run.generation, 0, False
        return next(self._of_output(frame, name), None) is not None

    def quiet_changes(self, frame: Frame, now: Summary) -> Iterator[str]:
        """Yield what changes in a stack that is no step, but matters later."""
        blueprint, prefix = frame.resolver.outline.blueprint, frame.resolver.site.prefix
        if not frame.earlier:
            return
        earlier, path = frame.earlier[0], prefix.removesuffix("/")
        for name in sorted(now.resources.keys() & earlier.resources.keys()):
            if now.resources[name].depends_on != earlier.resources[name].depends_on:
                yield f"What {prefix}{name} depends on changes."
        if path and now.output_forms != earlier.output_forms:
            yield f"The outputs of {path} change."
        if not (blueprint.file or now.resources):
            sources = blueprint.sources
            others = (text for key, text in sources.files.items() if key != sources.template)
            if not all(map(self._baseline.had_file, others)):
                yield f"A file has changed, which future members of {path} may be made from."

    def _chains(
        self,
        frame: Frame,
        definition: ResourceDefinition,
        written: Desired,
        desired: Desired,
        decision: Decision,
        step: Step,
    ) -> Iterator[Chain]:
        instance = decision.instance
        if instance is None:
            yield (step.cause or f"it is new, in {definition.position.brief}",)
            return
        if not decision.properties:
            outer = desired.path.rpartition("/")[0]
            is_carried = instance.stack_id != desired.stack_id and outer in self._steps
            yield (
                (step.cause, *self._of_step(outer, preposition="as"))
                if is_carried
                else (step.cause,)
            )
            return
        drifted, applied = frame.resolver.run.drifted.get(instance.id, {}), instance.properties
        for one in sorted(
            step.properties, key=lambda one: not (one.known or one.name in decision.sure)
        ):
            if one.name not in decision.properties:
                continue
            if same(applied.get(one.name), desired.properties.get(one.name)):
                how = "was changed in the cloud" if one.name in drifted else "is not settled"
                yield (f"{one.name} {how}",)
                continue
            unknown = "changes" if one.name in decision.sure else "may change"
            head = f"{one.name} {'changed' if one.known else unknown}"
            asking = written.type.properties.schemas().keys() & written.properties.keys()
            # A helper is made from whichever of its owner's properties changed.
            names = sorted(asking) if desired.part else [one.name]
            self._since, self._visits, self._is_unknown = instance.changed_in, 0, not one.known
            found = (
                chain
                for name in names
                for chain in self._of_property(frame, definition, written, instance, name)
            )
            place = (
                () if desired.part else ("properties", *_spelling(definition, written, one.name))
            )
            fallback = [(f"in {definition.position_of(place).brief}",)]
            for chain in list(itertools.islice(found, _MOST_ORIGINS)) or fallback:
                yield _shortened((head, *chain))

    def _of_property(
        self,
        frame: Frame,
        definition: ResourceDefinition,
        written: Desired,
        instance: Instance,
        name: str,
    ) -> Iterator[Chain]:
        resolver = frame.resolver
        for spelling in _spellings(written, name):
            yield from self._of_inputs(frame.writer, definition.inputs_of([spelling]))
        static = resolver.outline.static(definition.name).properties
        for kind, given, path in names_in(written.type, static):
            earlier, now = (one.names.get(pin_key(kind, given)) for one in (instance, written))
            if path[0] == name and earlier and now and earlier != now:
                maker = resolver.outline.named.get((kind, given))
                if maker and resolver.path(maker) in self._steps:
                    yield self._of_step(resolver.path(maker))
                else:
                    yield ("as its name now stands for another object",)

    def _of_inputs(self, frame: Frame, inputs: Sequence[Input]) -> Iterator[Chain]:
        seen: set[Chain] = set()
        for one in inputs:
            self._visits += 1
            for chain in self._of_input(frame, one) if self._visits < _MOST_VISITS else ():
                if chain not in seen:
                    seen.add(chain)
                    yield chain

    def _of_input(self, frame: Frame, read: Input) -> Iterator[Chain]:
        if read.kind == "parameter":
            yield from self._of_parameter(frame, read.name, read.path)
        elif read.kind == "file":
            if not self._baseline.had_file(
                frame.resolver.outline.blueprint.sources.files[read.name]
            ):
                yield (f"from the file {read.name}",)
        else:
            yield from self._of_resource(frame, read)

    def _of_parameter(self, frame: Frame, name: str, keys: Sequence[Any]) -> Iterator[Chain]:
        parameter = frame.resolver.outline.blueprint.parameters.get(name)
        if parameter is None:
            return
        differs = any(
            name not in earlier.parameters
            or not same(
                _part(earlier.parameters[name].data, keys), _part(parameter.value.data, keys)
            )
            for earlier in frame.earlier
        )
        link, chains = f"from parameter {name}", list[Chain]()
        # After a failure a nested stack has the new value already, and its resources do not.
        may_differ = differs or len(self._baseline.summaries) > 1
        if may_differ and frame.parent and frame.owner and isinstance(frame.contents, Template):
            inputs = frame.owner.inputs_of([*frame.contents.parameters_from, name])
            for chain in self._of_inputs(frame.parent.writer, inputs):
                is_namesake = f"{chain[0]} ".startswith(f"{link} ")
                chains.append(chain if is_namesake else (link, *chain))
        if differs and not chains:
            owner = self._steps.get(frame.resolver.site.prefix.removesuffix("/"))
            unset = (one.name for one in owner[0].properties if one.new is None) if owner else ()
            if owner and name in unset:
                yield link, f"which {owner[0].path} no longer sets"
                return
            chains = [(f"{link} in {(parameter.set_at or parameter.position).brief}",)]
        yield from chains

    def _of_resource(self, frame: Frame, read: Input) -> Iterator[Chain]:
        path, child = frame.resolver.path(read.name), frame.children.get(read.name)
        step = self._steps[path][0] if path in self._steps else None
        if step and step.verb is not Verb.UPDATE:
            yield self._of_step(path)
        elif child and isinstance(child.contents, Template):
            outputs = child.resolver.outline.blueprint.outputs
            asked = str(read.path[0]).removeprefix("Outputs.") if read.path else "OS::stack_id"
            if asked in outputs:
                for chain in self._of_output(child, asked):
                    yield (f"from output {asked} of {path}", *chain)
            elif read.kind == "attribute":
                yield from self._of_contents(child, path, read)
        elif child:
            yield from self._of_contents(child, path, read) if read.kind == "attribute" else ()
        elif step and read.kind == "attribute" and not step.only_records:
            yield self._of_step(path, about=read.path[:1])
        elif instance := frame.resolver.in_place.get(read.name):
            moved_in = instance.changed_in if read.kind == "attribute" else instance.generation
            asked = str(read.path[0]) if read.path else "show"
            its_type = frame.resolver.outline.types[read.name]
            may_move = asked in ("show", *its_type.moving_attributes) and its_type.service
            if read.kind == "attribute" and may_move and self._is_unknown:
                yield (f"from {asked} of {path}", "which what comes before may change")
            elif moved_in > self._since:
                yield (f"from {path}", "which an earlier operation changed")

    def _of_output(self, frame: Frame, name: str) -> Iterator[Chain]:
        outline = frame.resolver.outline
        output = outline.blueprint.outputs[name]
        yield from self._of_inputs(frame, output.inputs)
        if any(one.output_forms.get(name) != output.form for one in frame.earlier):
            yield (f"in {output.position.brief}",)

    def _of_contents(self, frame: Frame, path: str, read: Input) -> Iterator[Chain]:
        """Only its type knows what a group's attribute is made of, so this goes by the names."""
        for name in frame.resolver.outline.types:
            member, inner = frame.resolver.path(name), frame.children.get(name)
            outputs = inner.resolver.outline.blueprint.outputs if inner else {}
            asked = [key for key in read.path if isinstance(key, str) and key in outputs]
            if member not in self._steps:
                continue
            if not (inner and asked) or self._steps[member][0].verb is not Verb.UPDATE:
                yield self._of_step(member, about=read.path)
                return
            for chain in self._of_output(inner, asked[0]):
                yield (f"from output {asked[0]} of {member}", *chain)
                return
        if path in self._steps and self._steps[path][0].properties:
            yield self._of_step(path)

    def _of_step(self, path: str, *, about: Sequence[Any] = (), preposition: str = "from") -> Chain:
        """Of several changed properties, one that is named like the attribute is the likeliest."""
        step, chains = self._steps[path]
        head, *rest = max(chains, key=lambda chain: chain[0].partition(" ")[0] in about)
        what = f"{'is' if step.certain else 'may be'} {_DONE[step.verb]} because {head}"
        if preposition == "as":
            return (f"as {path} {what}", *rest)
        return (f"from {path}", f"which {what}", *rest)


def _spellings(written: Desired, name: str) -> list[str]:
    schema = written.type.properties.schemas().get(name)
    return [name, *(schema.old_spellings if schema else ())]


def _spelling(definition: ResourceDefinition, written: Desired, name: str) -> list[str]:
    """Return the path of a property as it is written, which is empty once it has been removed."""
    around = definition.node_of(("properties",))
    spelled = (
        s for s in _spellings(written, name) if definition.node_of(("properties", s)) is not around
    )
    return list(itertools.islice(spelled, 1))


def _part(data: Any, keys: Sequence[Any]) -> Any:
    """Only maps are followed: `select` and `get_param` differ on how a list's index is spelled."""
    for key in keys:
        if not isinstance(data, Mapping):
            break
        data = select(data, [key])
    return data


def _shortened(chain: Chain) -> Chain:
    half = _MOST_LINKS // 2
    return chain if len(chain) <= _MOST_LINKS else (*chain[:half], "…", *chain[1 - half :])
