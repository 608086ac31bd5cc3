"""Aodh with a pretend Gnocchi and Prometheus: its API on import, its evaluator as a program.

A Gnocchi metric named `lab.N`, such as `lab.90`, always measures N. All others have no data.
"""

import sys
from types import SimpleNamespace
from typing import Any

import gnocchiclient.client
import observabilityclient.client

_STATISTICS = ("mean", "sum", "min", "max", "count", "std", "median", "first", "last")
_PERIODS = 100  # The most that an alarm can ask for.


def _measures(metric: str, granularity: int = 60, **_: Any) -> list[tuple[None, int, float]]:
    prefix, _dot, number = metric.partition(".")
    is_measured = prefix == "lab" and number.isdigit()
    return [(None, granularity, float(number))] * _PERIODS if is_measured else []


def _gnocchi(*_: Any, **__: Any) -> Any:
    methods = [*_STATISTICS, *(f"rate:{name}" for name in _STATISTICS)]
    return SimpleNamespace(
        capabilities=SimpleNamespace(list=lambda: {"aggregation_methods": methods}),
        metric=SimpleNamespace(get_measures=_measures),
        aggregates=SimpleNamespace(
            fetch=lambda operations, **options: _measures(operations[2][1], **options)
        ),
    )


def _prometheus(*_: Any, **__: Any) -> Any:
    return SimpleNamespace(
        query=SimpleNamespace(query=lambda query: []),
        prometheus_client=SimpleNamespace(label_values=lambda label: []),
    )


gnocchiclient.client.Client = _gnocchi
observabilityclient.client.Client = _prometheus

if __name__ == "__main__":
    from aodh.cmd import alarm

    alarm.evaluator()
else:
    from aodh.api import app

    application = app.build_wsgi_app(argv=sys.argv[1:])
