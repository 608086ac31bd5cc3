"""Run seeds, such as 0-9999, or with crash-points all of those. One seed alone prints its trace."""

import argparse
import gc
import multiprocessing
import os
import re
import sys
import time
import traceback
from collections import Counter

from tests.simulation.crash_points import SCENARIOS, Point, points_of, run_point
from tests.simulation.story import run_seed


def cases_in(text):
    if text == "crash-points":
        return [point for scenario in SCENARIOS for point in points_of(scenario)]
    if not (bounds := re.fullmatch(r"(\d+)(?:-(\d+))?", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is no seed, range of seeds or crash-points")
    if not (seeds := range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1)):
        raise argparse.ArgumentTypeError(f"the range {text} is empty")
    return seeds


def summary_of(case):
    """Return what went wrong, if anything, and the run's figures."""
    is_point = isinstance(case, Point)
    try:
        outcome = run_point(case) if is_point else run_seed(case)
    except Exception:
        return f"{case}: {traceback.format_exc()}", Counter()
    counts = outcome.audit.counts + Counter(f"fault: {one.fault}" for one in outcome.world.strikes)
    if is_point:
        counts[f"crash points: {case.scenario}"] += 1
    complaint = outcome.report() if is_point else f"{outcome.name}: {outcome.violation}"
    return outcome.violation and complaint, counts


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.simulation", description=__doc__)
    parser.add_argument("cases", nargs="+", type=cases_in)
    parser.add_argument("--detail", action="store_true", help="trace every call and commit")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    cases = [case for some in arguments.cases for case in some]
    if len(cases) == 1:
        outcome = run_seed(cases[0])
        print(outcome.report(detailed=arguments.detail))
        print(f"Digest {outcome.world.trace.digest()}")
        return int(outcome.violation is not None)

    gc.set_threshold(20_000, 20, 100)
    started, totals, failed = time.monotonic(), Counter(), 0
    with multiprocessing.Pool(arguments.jobs) as pool:
        for complaint, counts in pool.imap_unordered(summary_of, cases):
            totals += counts
            if complaint:
                failed += 1
                print(complaint, flush=True)
    for what, count in sorted(totals.items()):
        print(f"{count:>9,}  {what}")
    print(f"{failed} of {len(cases):,} runs failed, in {time.monotonic() - started:.0f} s.")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
