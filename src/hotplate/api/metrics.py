"""Prometheus metrics. Anyone may read them, so no label's value comes from a caller or a stack."""

from __future__ import annotations

import asyncio
import math
from http import HTTPMethod

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from hotplate.records import Action, Operation, Status
from hotplate.service.server import Server
from hotplate.store.errors import StoreError

_LATENCY_BUCKETS_S = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30)
_STORE_TIMEOUT_S = 2


class Metrics:
    def __init__(self, server: Server) -> None:
        self._server, activity = server, server.dispatch.activity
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
        running.set_function(lambda: activity.jobs)
        self._unattended = Gauge(
            "hotplate_operations_unattended",
            "Operations in progress, in the whole store, that no process is running.",
            registry=registry,
        )
        takeovers = Counter(
            "hotplate_takeovers_total",
            "Stacks that this process took from a silent worker.",
            registry=registry,
        )
        activity.on_takeover = takeovers.inc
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
        activity.on_ended = self._count_operation

    async def refresh(self) -> None:
        """The other metrics must still be served while the store is away."""
        try:
            async with asyncio.timeout(_STORE_TIMEOUT_S):
                self._unattended.set(await self._server.unattended())
        except (StoreError, TimeoutError):
            self._unattended.set(math.nan)

    def count_request(self, method: str, route: str | None, status: int, seconds: float) -> None:
        """The route is its pattern, or None if there is none for the path."""
        labels = method if method in HTTPMethod.__members__ else "other", route or "other"
        self._requests.labels(*labels, status).inc()
        self._latency.labels(*labels).observe(seconds)

    def _count_operation(self, operation: Operation) -> None:
        self._ended.labels(operation.action, operation.status).inc()
