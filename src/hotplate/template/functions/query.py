"""The `yaql` function."""

from __future__ import annotations

import collections.abc  # Before yaql, which uses it without importing it.
import functools
import itertools
import threading
from collections.abc import Iterator
from typing import Any

from hotplate.template import limits
from hotplate.template.data import as_key, measure
from hotplate.template.functions.base import Context, Function, Misuse, expect
from hotplate.values import UNKNOWN, is_known

_parser_lock = threading.Lock()  # The parser keeps its state in the engine.


@functools.cache
def _engine() -> tuple[Any, Any]:
    """Return the parser, and a maker of contexts."""
    import yaql  # Slow to import, and rarely needed.
    from yaql.language import contexts

    from hotplate.template.functions import query_patterns

    class CountingContext(contexts.Context):  # type: ignore[misc]
        """Every call makes a child context, so counting those bounds nested loops."""

        def __init__(self, parent: Any) -> None:
            super().__init__(parent)
            self.steps: Iterator[int] = getattr(parent, "steps", None) or itertools.count()
            if next(self.steps) > limits.YAQL_STEPS:
                raise Misuse(f"the expression takes more than {limits.YAQL_STEPS:,} steps")

    options = {
        "yaql.limitIterators": limits.YAQL_ITEMS,
        "yaql.memoryQuota": limits.YAQL_MEMORY_BYTES,
        "yaql.convertSetsToLists": True,
    }
    library = yaql.create_context(regex=False)
    query_patterns.register(library)
    return yaql.YaqlFactory().create(options), functools.partial(CountingContext, library)


@functools.lru_cache(maxsize=256)
def _parse(expression: str) -> Any:
    with _parser_lock:
        return _engine()[0](expression)


def _as_json(data: Any) -> Any:
    if isinstance(data, collections.abc.Mapping):
        return {as_key(_as_json(key)): _as_json(item) for key, item in data.items()}
    if isinstance(data, list | tuple):
        return [_as_json(item) for item in data]
    if data is None or isinstance(data, str | int | float):
        return data
    if hasattr(data, "isoformat"):
        return data.isoformat()
    raise Misuse("the result is not JSON data")


def _yaql(argument: dict[str, Any], context: Context) -> Any:
    expression, data = argument["expression"], argument.get("data", {})
    expect(expression, str, "the expression", "expression")
    if expression is UNKNOWN:
        return UNKNOWN
    try:
        statement = _parse(expression)
    except Exception as error:  # Its lexer lets all kinds through.
        message = "the expression cannot be parsed: {}"
        raise Misuse(message, "expression", culprit=str(error)) from None
    measure(data)
    if not is_known(data):
        return UNKNOWN
    try:
        result = _as_json(statement.evaluate({"data": data}, _engine()[1]()))
    except Misuse:
        raise
    except TimeoutError:
        raise Misuse("a regular expression takes too long to match") from None
    except Exception as error:  # An expression can raise anything that Python can.
        message = f"the expression failed with {type(error).__name__}: {{}}"
        raise Misuse(message, culprit=str(error)) from None
    context.spend(measure(result))
    return result


YAQL = Function(
    _yaql,
    "{expression: TEXT, data: VALUE}",
    keys=("expression",),
    optional_keys=("data",),
    strict_keys=("expression",),
)
