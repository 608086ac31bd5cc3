"""Time Hotplate beside its peers: the Heat at HEAT_LAB_URL, and tofu if it is on the path."""

from __future__ import annotations

import argparse
import compileall
import contextlib
import os
import shutil
import sys
from pathlib import Path

import hotplate
from benchmarks import api, cloud, commands, counts, scale
from benchmarks.bench import Bench
from benchmarks.heat_api import HeatApi
from benchmarks.report import Report
from tests.support.postgres import Postgres

_WORKLOADS = {
    "chain": api.chain,
    "concurrent": api.concurrent,
    "listings": api.listings,
    "commands": commands.up_and_down,
    "scale": scale.ten_thousand,
    "counts": counts.counts,
    "idle": scale.idle,
    "validate": commands.validate,
    "cloud": cloud.servers,
}
_STORES = ("sqlite", "postgres")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    with_no_cloud = [name for name in _WORKLOADS if name != "cloud"]
    parser.add_argument("--only", nargs="+", choices=_WORKLOADS, default=with_no_cloud)
    parser.add_argument("--store", nargs="+", choices=_STORES, default=_STORES)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--slow-runs", type=int, default=3, help="of peers, and of 10,000 resources"
    )
    arguments = parser.parse_args()
    compileall.compile_dir(Path(hotplate.__file__).parent, quiet=1)  # As installing it does.
    heat_url = os.environ.get("HEAT_LAB_URL")
    heat = HeatApi(heat_url) if heat_url else None
    bench = Bench(Report(), arguments.runs, arguments.slow_runs, heat, shutil.which("tofu"))
    for store in arguments.store:
        with contextlib.ExitStack() as running:
            bench.postgres = None
            if store == "postgres":
                bench.postgres = running.enter_context(contextlib.closing(Postgres(durable=True)))
            print(f"| **{bench.store}** | | | | | |")
            for name in arguments.only:
                _WORKLOADS[name](bench)
    return int(bench.report.misses > 0)


if __name__ == "__main__":
    sys.exit(main())
