"""A share of what `make simulate` runs, and that a seed replays exactly."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.simulation.crash_points import SCENARIOS, points_of, run_point
from tests.simulation.story import run_seed

# What a seed does shifts with the code, so each fault that one found also has a test of its own.
EVER_FAILED = (
    *(3, 20, 23, 63, 71, 76, 99, 130, 141, 151, 215, 219, 275, 324),
    *(388, 400, 425, 427, 441, 453, 457, 474, 478, 545, 611, 650, 662, 905),
    *(957, 984, 1100, 1148, 1176, 1178, 1536, 1585, 2011, 2585, 2653, 2980, 3052, 3278),
    *(4442, 4689, 5358, 6163, 6913, 7559, 7961, 8479, 8685, 8730, 9024, 9794),
)
CRASH_POINTS_APART = 29


@pytest.mark.parametrize("seed", sorted({*range(200), *EVER_FAILED}))
def test_a_seed_breaks_no_promise(seed):
    outcome = run_seed(seed)
    assert not outcome.violation, outcome.report()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_crash_at_one_point_breaks_no_promise(scenario):
    for point in points_of(scenario)[::CRASH_POINTS_APART]:
        outcome = run_point(point)
        assert not outcome.violation, outcome.report()


def test_a_seed_replays_exactly_in_another_process_whatever_ran_before_it():
    outcomes = {seed: run_seed(seed) for seed in range(4)}
    seed = max(outcomes, key=lambda seed: len(outcomes[seed].world.strikes))
    replay = subprocess.run(
        [sys.executable, "-m", "tests.simulation", str(seed)],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "PYTHONHASHSEED": "12345"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert replay.stdout.startswith(outcomes[seed].report())
    assert "FAULT" in replay.stdout
    assert re.search(r"Digest (\w+)", replay.stdout)[1] == outcomes[seed].world.trace.digest()
    assert len({outcome.world.trace.digest() for outcome in outcomes.values()}) == len(outcomes)
