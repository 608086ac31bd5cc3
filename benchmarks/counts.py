"""What is counted rather than timed, on the sandbox. The tests hold the same to a smaller scale."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench
from tests.engine import costs
from tests.support.project import Project


def counts(bench: Bench) -> None:
    if bench.postgres:
        return  # The engine and its statements are the same.
    with _project() as project:
        touched = costs.growing_a_group(project, 1000)
    measure = "Growing a group of 1,000 by one: calls, events and writes for the others' leaves"
    bench.report.under(measure, len(touched), "", 0)
    with _project() as project:
        alone = 200 * costs.polls_of_builds(project, 1)
    with _project() as project:
        together = costs.polls_of_builds(project, 200)
    measure, beside = (
        "200 servers that build for a minute: reads",
        f"200 times those of one alone: {alone:,}",
    )
    bench.report.under(measure, together, "", alone / 10, beside)


@contextlib.contextmanager
def _project() -> Iterator[Project]:
    with tempfile.TemporaryDirectory() as folder:
        yield Project(Path(folder), real=False)
