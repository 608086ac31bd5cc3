"""Sends SIGKILL to Hotplate's processes in mid-operation, and checks the project's inventory.

The cloud is the entry of clouds.yaml that OS_CLOUD names. Nothing else may use its project.
"""

import argparse
import contextlib
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

from keystoneauth1.exceptions import ClientException
from openstack.exceptions import ConfigException

from tests.contract.client import RealWire
from tests.contract.cloud import Cloud
from tests.kills import tally
from tests.kills.campaign import Campaign
from tests.kills.checks import Violation
from tests.kills.relay import Relay
from tests.support.command import Shell


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m tests.kills", description=__doc__)
    parser.add_argument("--kills", type=int, default=50, help="how many must count (default: 50)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: random")
    parser.add_argument("--settle-seconds", type=int, help="default: Hotplate's own")
    options = parser.parse_args(arguments)
    if options.kills < 1:
        parser.error("--kills must be 1 or more.")
    if not (cloud_name := os.environ.get("OS_CLOUD")):
        parser.error("Set OS_CLOUD to a project that nothing else is using.")
    try:
        wire = RealWire()
    except (ConfigException, ClientException) as error:
        parser.error(f"Cannot use the cloud {cloud_name!r}: {error}")

    folder = Path(tempfile.mkdtemp(prefix="hotplate-kills-"))
    shell = Shell(folder, keep_cloud=True)
    shell.env["OS_CLIENT_CONFIG_FILE"] = str(folder / "clouds.json")
    if options.settle_seconds is not None:
        shell.env["HOTPLATE_SETTLE_SECONDS"] = str(options.settle_seconds)
    print(f"Seed {options.seed}, on the cloud {cloud_name!r}, working in {folder}", flush=True)
    with contextlib.closing(Relay(cloud_name, wire, folder / "clouds.json")) as relay:
        has_passed = _run(Campaign(shell, Cloud(wire), relay, options.seed), options)
    if not has_passed:
        print(f"The logs and Hotplate's home stay in {folder}")
        return 1
    shutil.rmtree(folder)
    return 0


def _run(campaign, options):
    started = time.monotonic()
    try:
        campaign.run(options.kills)
    except (Violation, AssertionError) as violation:  # The shell asserts, as that a server starts.
        print(f"\nVIOLATION with seed {options.seed}, in {campaign.doing}:\n{violation}")
        return False
    else:
        print(
            f"\n{len(campaign.kills)} kills in {campaign.operations_hit} operations, no violation. "
            f"Seed {options.seed}, {time.monotonic() - started:.0f} s."
        )
        return True
    finally:
        print(f"\n{tally.report(campaign.kills, campaign.too_late)}", flush=True)
        for line in campaign.clean_up():
            print(f"Not removed, because Hotplate did not ask for them: {line}")
