"""A stack's outputs."""

from __future__ import annotations

import asyncio

from hotplate.engine.failures import describe
from hotplate.engine.reader import Reader
from hotplate.engine.resolver import Resolver
from hotplate.engine.retrying import persist
from hotplate.engine.run import Run
from hotplate.records import Output
from hotplate.store.errors import StoreError
from hotplate.template import EvaluationError, OutputDefinition
from hotplate.template.mistakes import Mistake
from hotplate.values import Value, as_json


async def read_outputs(run: Run, resolver: Resolver) -> dict[str, Output]:
    """Read the outputs afresh, now that all is in place. A broken one fails only itself."""
    reader = Reader(run, resolver, {})

    async def evaluate(definition: OutputDefinition) -> Output:
        try:
            value = await persist(run, None, lambda: reader.evaluate(definition.value.evaluate))
        except StoreError:
            raise
        except Exception as error:
            reason = run.books.redact(describe(error))
            return Output(Value(None), definition.description, reason, _headline(error))
        return Output(Value(as_json(value.data), value.secret), definition.description)

    definitions = resolver.outline.blueprint.outputs
    async with asyncio.TaskGroup() as group:
        tasks = {name: group.create_task(evaluate(one)) for name, one in definitions.items()}
    return {name: task.result() for name, task in tasks.items()}


def _headline(error: Exception) -> str | None:
    problems = error.problems if isinstance(error, EvaluationError) else []
    return next((one.headline for one in problems if isinstance(one, Mistake)), None)
