"""Prometheus metrics. Anyone may read them, so no label's value comes from a caller or a stack."""

from __future__ import annotations

from http import HTTPMethod

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from hotplate.dispatch.background import Background
from hotplate.records import Action, Operation, Status

_LATENCY_BUCKETS_S = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)


class Metrics:
    def __init__(self, dispatch: Background) -> None:
        # The `_created` series would double the counters'.
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "hotplate_http_requests_total",
            "Requests answered.",
            ["method", "route", "status"],
            registry=registry,
        )
        self._latency = Histogram(
            "hotplate_http_request_duration_seconds",
            "Time from a request's headers to the end of its reply.",
            ["method", "route"],
            buckets=_LATENCY_BUCKETS_S,
            registry=registry,
        )
        running = Gauge(
            "hotplate_operations_running", "Stacks that this process is running.", registry=registry
        )
        running.set_function(lambda: dispatch.busy)
        self._ended = Counter(
            "hotplate_operations_ended_total",
            "Operations that ended in this process.",
            ["action", "status"],
            registry=registry,
        )
        # An alert on an increase misses a series that is born at 1.
        for action in Action:
            if action is not Action.INIT:
                self._ended.labels(action, Status.COMPLETE)
                self._ended.labels(action, Status.FAILED)
        dispatch.on_ended = self._count_operation

    def count_request(self, method: str, route: str | None, status: int, seconds: float) -> None:
        """The route is its pattern, or None if there is none for the path."""
        labels = method if method in HTTPMethod.__members__ else "other", route or "other"
        self._requests.labels(*labels, status).inc()
        self._latency.labels(*labels).observe(seconds)

    def _count_operation(self, operation: Operation) -> None:
        self._ended.labels(operation.action, operation.status).inc()
