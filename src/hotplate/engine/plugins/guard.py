"""A subclass of a plug-in's type in which nothing that the engine calls can harm the rest."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import logging
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

from hotplate.engine.plugins.calls import PluginError, blamed, promptly
from hotplate.engine.plugins.results import checked
from hotplate.engine.plugins.steps import Crossing, Step, crossing, current_step
from hotplate.problems import HotplateError
from hotplate.sdk import Context, Invalid, Properties, ResourceType
from hotplate.sdk.properties import NotKnownYet, Schema

AnyType = type[ResourceType[Any]]

_log = logging.getLogger(__name__)

_DECLARATION_S = 1.0
_MOST_HANGS_REMEMBERED = 1000

# The engine asks these of every instance while it works on others. So where one fails the SDK's
# own answer stands in, and validation refuses the resource whose properties made it fail.
_ASKED_FOR_OTHERS = ("needs", "offers", "claims", "takes_along", "always_replaced", "more_services")
_ALSO_FOR_OTHERS = ("claims_within", "detaches", "goes_on_holding", "needs_for_deletion")
# The plan of a delete needs this one, and must not say that nothing is lost.
_STAND_INS = {"lost_with": "whatever it holds"}


_inside = threading.local()  # Whether this thread is running one of the plug-in's declarations.


def guarded(plugin: AnyType, *, on_threads: bool = True) -> AnyType:
    """Virtual time cannot wait for a thread, so without them a step can still hang or block."""
    declarations = _Declarations(plugin.name)
    members: dict[str, Any] = {"__doc__": plugin.__doc__, "__module__": plugin.__module__}
    for name in _hooks(plugin):
        member = inspect.getattr_static(plugin, name)
        is_of_class = isinstance(member, classmethod)
        function = member.__func__ if is_of_class else member
        if inspect.iscoroutinefunction(function):
            wrapped = _step(plugin, name, function, on_threads)
        elif function.__module__.startswith("hotplate."):
            continue
        else:
            wrapped = declarations.wrap(name, function)
        members[name] = classmethod(wrapped) if is_of_class else wrapped

    def __init__(self: Any, context: Context, props: Properties) -> None:
        declarations.call("__init__", plugin.__init__, self, Crossing(context), props)

    members["__init__"] = __init__
    members["properties"] = _guarded_properties(plugin.properties, declarations, plugin)
    return types.new_class(plugin.__name__, (plugin,), {}, lambda space: space.update(members))


def _hooks(plugin: AnyType) -> list[str]:
    """Return the names of the SDK's methods that the engine may call on this type."""
    bases = [base for base in plugin.__mro__ if base.__module__.startswith("hotplate.sdk")]
    return sorted(
        {
            name
            for base in bases
            if base.__name__ != "RestObject"  # Only its own steps call what it adds.
            for name, member in vars(base).items()
            if not name.startswith("_")
            and (inspect.isfunction(member) or isinstance(member, classmethod))
        }
    )


def _step(plugin: AnyType, name: str, function: Any, on_threads: bool) -> Callable[..., Any]:
    what = f"{plugin.name}.{name}"

    @functools.wraps(function)
    async def step(self: Any, *given: Any, **named: Any) -> Any:
        if current_step.get():  # One of its steps calls another.
            return await function(self, *given, **named)
        if on_threads:
            memo = {} if isinstance(self, type) else self.context.memo
            work = functools.partial(function, self, *map(crossing, given), **named)
            result = await Step(what, memo).run(work, plugin.patience_s)
        else:
            try:
                result = await function(self, *given, **named)
            except (HotplateError, NotKnownYet):
                raise
            except (Exception, SystemExit) as error:
                raise blamed(what, error) from error
        return checked(plugin.name, name, result)

    return step


class _Declarations:
    """The plain methods, which the engine calls on its own loop and must wait for."""

    def __init__(self, type_name: str) -> None:
        self._type_name = type_name
        self._hangs: dict[str, tuple[PluginError, threading.Event]] = {}

    def wrap(self, name: str, function: Any) -> Callable[..., Any]:
        @functools.wraps(function)
        def declaration(self_or_class: Any, *given: Any) -> Any:
            try:
                return self.call(name, function, self_or_class, *given)
            except HotplateError as error:
                if name not in (*_ASKED_FOR_OTHERS, *_ALSO_FOR_OTHERS, *_STAND_INS):
                    raise
                _log.warning("%s", error)
                if name in _STAND_INS:
                    return _STAND_INS[name]
                usual = inspect.getattr_static(ResourceType, name)
                return getattr(usual, "__func__", usual)(self_or_class, *given)

        return declaration

    def call(self, name: str, function: Callable[..., Any], *given: Any) -> Any:
        if current_step.get() or getattr(_inside, "is_set", False):
            return function(*given)
        key = repr([name, *(one.plain() for one in given if isinstance(one, Properties))])
        if key in self._hangs:  # Each wait holds up the event loop, so none is made while it hangs.
            hang, has_returned = self._hangs[key]
            if not has_returned.is_set():
                raise hang
            self._hangs.pop(key, None)
        has_ended = threading.Event()

        def work() -> Any:
            _inside.is_set = True
            try:
                return checked(self._type_name, name, function(*given))
            finally:
                has_ended.set()

        try:
            return promptly(f"{self._type_name}.{name}", work, _DECLARATION_S)
        except PluginError as error:
            if not has_ended.is_set() and len(self._hangs) < _MOST_HANGS_REMEMBERED:
                self._hangs[key] = error, has_ended
            raise


def _guarded_properties(
    shape: type[Properties], declarations: _Declarations, plugin: AnyType | None = None
) -> type[Properties]:
    def check(self: Properties) -> Iterator[Invalid]:
        try:
            is_sound = True
            for problem in declarations.call("check", shape.check, self) or ():
                is_sound = False
                yield problem
            for name in _ASKED_FOR_OTHERS if plugin and is_sound else ():
                with contextlib.suppress(NotKnownYet):
                    declarations.call(name, getattr(plugin, name), self)
        except HotplateError as error:
            yield Invalid(str(error))

    def within(schema: Schema) -> Schema:
        fields = schema.fields and _guarded_properties(schema.fields, declarations)
        items = schema.items and within(schema.items)
        return dataclasses.replace(schema, fields=fields, items=items)

    declared = tuple({k: within(v) for k, v in part.items()} for part in shape._declared())
    members = {"check": check, "_declared": classmethod(lambda cls: declared)}
    return type(shape.__name__, (shape,), members)
