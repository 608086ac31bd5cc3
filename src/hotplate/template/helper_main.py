"""The program of a helper process (`helpers.py`): a line of JSON in, and a line out.

It imports nothing of Hotplate, so that it starts quickly.
"""

from __future__ import annotations

import collections.abc  # Before yaql, which uses it without importing it.
import contextlib
import functools
import json
import re
import resource
import signal
import sys
import time
from typing import Any


class _TooManySteps(BaseException):
    """yaql catches some kinds of Exception."""


def _match(task: dict[str, Any]) -> dict[str, Any]:
    try:
        pattern = re.compile(task["pattern"])
    except (re.error, RecursionError, OverflowError, ValueError) as error:
        return {"unparsed": str(error)}
    match = None if task["text"] is None else pattern.match(task["text"])
    return {"end": match.end() if match else None}


@functools.cache
def _yaql() -> tuple[Any, Any]:
    """Return the parser, and a maker of contexts that allow a number of steps."""
    import yaql
    from yaql.language import contexts

    class CountingContext(contexts.Context):  # type: ignore[misc]
        """Every call makes a child context, so counting those bounds nested loops."""

        def __init__(self, parent: Any, steps: int = 0) -> None:
            super().__init__(parent)
            self.steps: Any = iter(range(steps + 1)) if steps else parent.steps
            if next(self.steps, None) is None:
                raise _TooManySteps

    return yaql.YaqlFactory().create(), functools.partial(CountingContext, yaql.create_context())


@functools.lru_cache(maxsize=256)
def _parse(expression: str, items: int) -> Any:
    options = {"yaql.limitIterators": items, "yaql.convertSetsToLists": True}
    return _yaql()[0](expression, options)


def _query(task: dict[str, Any]) -> dict[str, Any]:
    from yaql.language.exceptions import CollectionTooLargeException

    statement = None
    try:
        statement = _parse(task["expression"], task["items"])
        if "data" not in task:
            return {}
        result = statement.evaluate({"data": task["data"]}, _yaql()[1](task["steps"]))
        text = json.dumps(_as_json(result), ensure_ascii=False)
        text.encode()  # Fails on half of a surrogate pair.
    except _TooManySteps:
        return {"over": "yaql_steps"}
    except CollectionTooLargeException:
        return {"over": "yaql_items"}
    except MemoryError:
        raise
    except Exception as error:  # An expression can raise anything that Python can.
        if statement is None:
            return {"unparsed": str(error)[:1000]}
        return {"failed": type(error).__name__, "cause": str(error)[:1000]}
    return {"json": text}


def _as_json(data: Any) -> Any:
    if isinstance(data, collections.abc.Mapping):
        keys = (key if isinstance(key, str) else json.dumps(key) for key in map(_as_json, data))
        return dict(zip(keys, map(_as_json, data.values()), strict=True))
    if isinstance(data, list | tuple):
        return [_as_json(item) for item in data]
    if data is None or isinstance(data, str | int | float):
        return data
    if hasattr(data, "isoformat"):
        return data.isoformat()
    raise TypeError("the result is not JSON data")


def _cap_memory(most_bytes: int | None) -> None:
    hard = resource.getrlimit(resource.RLIMIT_AS)[1]
    with contextlib.suppress(ValueError):  # Its parent has a lower cap, or the system has none.
        resource.setrlimit(resource.RLIMIT_AS, (most_bytes or hard, hard))


def _answer(task: dict[str, Any]) -> str:
    is_query = "expression" in task
    if is_query:
        _yaql()  # Importing it is not the user's doing.
    started = time.process_time()
    _cap_memory(task["bytes"])
    signal.setitimer(signal.ITIMER_PROF, max(task["seconds"], 0.001))  # It ends the process.
    try:
        answer = _query(task) if is_query else _match(task)
    except MemoryError:
        answer = {"is_out_of_memory": True}
    signal.setitimer(signal.ITIMER_PROF, 0)
    _cap_memory(None)
    return json.dumps({**answer, "seconds": time.process_time() - started})


def main() -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    for line in sys.stdin.buffer:
        print(_answer(json.loads(line)), flush=True)


if __name__ == "__main__":
    main()
