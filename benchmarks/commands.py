"""Whole processes: `hotplate` beside OpenTofu, and beside Heat's client."""

from __future__ import annotations

import json
import sys
from pathlib import Path

import yaml

from benchmarks import templates
from benchmarks.bench import Bench
from benchmarks.processes import HOTPLATE, Home
from benchmarks.report import Timings, demand, medians

_COUNT = 1000
_HEAVY = (
    "hotplate.engine",
    "hotplate.store",
    "sqlalchemy",
    "aiohttp",
    "openstack",
    "keystoneauth1",
)


def up_and_down(bench: Bench) -> None:
    with bench.home() as home:

        def in_turn() -> Timings:
            tofu = _opentofu(home, bench.opentofu) if bench.opentofu else {}
            return {**_hotplate(home), **{f"tofu {step}": tofu[step] for step in tofu}}

        found = medians(bench.runs, in_turn)
    for step in ("`up`", "no-op `up`", "`down`"):
        measure = f"1,000 resources, whole process: {step}"
        bench.report.faster(measure, found[step], "OpenTofu", found.get(f"tofu {step}"), 1.5)


def _hotplate(home: Home) -> Timings:
    (home.folder / "wide.yaml").write_text(yaml.safe_dump(templates.wide(_COUNT)))
    up = (HOTPLATE, "up", "wide", "-t", "wide.yaml", "--yes")
    timings = {}
    for step in ("`up`", "no-op `up`"):
        timings[step], printed = home.run(*up)
        demand("_COMPLETE" in printed and templates.LAST in printed, printed)
    shown = json.loads(home.run(HOTPLATE, "show", "wide", "--json")[1])["resources"]
    demand([one["resource_status"] for one in shown] == ["CREATE_COMPLETE"] * _COUNT, "up")
    timings["`down`"], printed = home.run(HOTPLATE, "down", "wide", "--yes")
    demand("DELETE_COMPLETE" in printed, printed)
    return timings


def _opentofu(home: Home, program: str) -> Timings:
    (home.folder / "main.tf.json").write_text(json.dumps(templates.opentofu_wide(_COUNT)))
    home.run(program, "init")
    timings = {}
    for step, command, outcome in (
        ("`up`", "apply", f"{_COUNT} added"),
        ("no-op `up`", "apply", "0 added, 0 changed"),
        ("`down`", "destroy", f"{_COUNT} destroyed"),
    ):
        timings[step], printed = home.run(program, command, "-auto-approve", "-no-color")
        demand(outcome in printed, printed[-500:])
    return timings


def validate(bench: Bench) -> None:
    if bench.postgres:
        return  # It opens no store.
    with bench.home() as home:
        (home.folder / "fifty.yaml").write_text(yaml.safe_dump(templates.chain(50)))

        def timing(*command: str, outcome: str) -> Timings:
            seconds, printed = home.run(*command, "-t", "fifty.yaml")
            demand(outcome in printed, printed)
            return {"": seconds}

        own = medians(bench.runs, lambda: timing(HOTPLATE, "validate", outcome="is valid"))
        heat = None
        if bench.heat:
            home.env |= {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": bench.heat.url}
            client = str(Path(sys.executable).with_name("openstack"))
            command = (client, "orchestration", "template", "validate")
            heat = medians(bench.runs, lambda: timing(*command, outcome="Description"))[""]
        bench.report.faster("`validate` of 50 resources", own[""], "Heat's client", heat, 2)
        script = "import sys, hotplate.cli as c; c.main(['--help']); print(*sys.modules)"
        loaded = home.run(sys.executable, "-c", script)[1].split()
        heavy = sum(name.startswith(_HEAVY) for name in loaded)
        bench.report.under("`--help`: engine, store and cloud modules", heavy, "", 0)
