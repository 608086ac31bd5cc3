"""`hotplate test`: trials of a template, and their findings."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator, Mapping, Sequence

from hotplate.cli.output import FAILED, OK, Output
from hotplate.engine.catalog import Catalog
from hotplate.engine.plugins.loading import Plugins
from hotplate.problems import BadInput
from hotplate.simulation.trial import Finding, Trial
from hotplate.template import Sources

_MOST_RUNS_NAMED = 10


def test(output: Output, sources: Sources, chaos: int, *, is_admin: bool) -> int:
    if chaos < 0:
        raise BadInput("--chaos is a number of runs, so it must be 0 or more.")
    output.say(f"Trying {sources.template} on a new sandbox, a simulated cloud.")
    catalog = Catalog(plugins=Plugins(os.environ, on_threads=False))
    calm = Trial(sources, catalog, 0, is_admin=is_admin)
    calm.run()
    for note in calm.world.notes:
        output.say(note)
    runs_of = {finding: [0] for finding in calm.findings}
    if chaos and any(finding.kind == "failure" for finding in calm.findings):
        output.say("It fails with no faults, so it is not tried with any.")
        chaos = 0
    faults = 0
    for number in range(1, chaos + 1):
        trial = Trial(sources, catalog, number, is_admin=is_admin)
        trial.meet_faults(calm)
        trial.run()
        faults += len(trial.world.strikes)
        output.say(f"Run {number} of {chaos}: {_faults_of(trial)}.")
        for finding in dict.fromkeys(trial.findings):
            runs_of.setdefault(finding, []).append(number)
    document = {
        "passed": not runs_of,
        "runs": 1 + chaos,
        "faults": faults,
        "findings": [dataclasses.asdict(one) | {"runs": runs} for one, runs in runs_of.items()],
    }
    verdict = _counted(len(runs_of), "finding") if runs_of else "passed"
    under_faults = f", and in {_counted(chaos, 'run')} with {_counted(faults, 'fault')}"
    summary = f"{sources.template}: {verdict} in a calm run{under_faults * bool(chaos)}."
    output.result(document, [*_finding_lines(runs_of), summary])
    return FAILED if runs_of else OK


def _finding_lines(runs_of: Mapping[Finding, Sequence[int]]) -> Iterator[str]:
    for finding, runs in runs_of.items():
        named = ", ".join(map(str, runs[:_MOST_RUNS_NAMED])) + " …" * (len(runs) > _MOST_RUNS_NAMED)
        where = "" if 0 in runs else f" (only under faults, in run {named})"
        yield f"{finding.kind.replace('_', ' ').capitalize()}{where}: {finding.message}"


def _faults_of(trial: Trial) -> str:
    faults = [strike.fault for strike in trial.world.strikes]
    counts = [f"{fault} ({faults.count(fault)})" for fault in dict.fromkeys(faults)]
    return ", ".join(counts) or "no fault struck"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
