"""Run this with `PYTHONPATH=examples/plugin pytest examples/plugin`."""

import os

import pytest
from volume_snapshot import VolumeSnapshot

from hotplate.testing import CHECKS, Case

DISK = {"type": "OS::Cinder::Volume", "properties": {"size": 1}}
CASE = Case(
    VolumeSnapshot,
    {"volume": {"get_resource": "disk"}, "name": "before"},
    changed={"name": "after", "description": "For the upgrade"},
    replacing={"volume": {"get_resource": "other"}},
    beside={"disk": DISK, "other": DISK},
    cloud=os.environ.get("CONFORMANCE_CLOUD", "sandbox"),
)


@pytest.mark.parametrize("check", CHECKS)
def test_conformance(check):
    check(CASE)
