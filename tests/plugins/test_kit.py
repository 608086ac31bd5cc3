"""The conformance kit notices each thing that it checks for."""

import pytest
from volume_snapshot import VolumeSnapshot

from hotplate.sdk import CloudError
from hotplate.testing import CHECKS, Case

CHECK = {check.__name__: check for check in CHECKS}


class KeepsMarker(VolumeSnapshot):
    async def finish(self):
        pass


class FindsNothing(VolumeSnapshot):
    async def find(self):
        return None


class IgnoresUpdates(VolumeSnapshot):
    async def update(self, change):
        pass


class IgnoresUpdatesAndNamesNoService(IgnoresUpdates):
    service, api = None, property(lambda self: self.cloud.cinder)


class SeesNoDrift(VolumeSnapshot):
    async def drift(self, body):
        return []


class DeletesOnlyOnce(VolumeSnapshot):
    async def delete(self):
        if await self.read() is None:
            raise CloudError("It is not there.")
        await super().delete()


class Leaks(VolumeSnapshot):
    async def finish(self):
        await self.cloud.neutron.post("networks", body={"network": {}})
        await super().finish()


class WritesWhenAdopted(VolumeSnapshot):
    async def take_on(self, body):
        await self.put({"name": body["name"]})


@pytest.mark.parametrize(
    ("faulty", "check", "complaint"),
    [
        (KeepsMarker, "create", "still shows the marker"),
        (Leaks, "create", "It leaks"),
        (FindsNothing, "lost_replies", "Gave up"),
        (IgnoresUpdates, "update", "does not read back"),
        (IgnoresUpdatesAndNamesNoService, "update", "does not read back"),
        (SeesNoDrift, "update", "does not tell"),
        (DeletesOnlyOnce, "delete_twice", "It is not there"),
        (WritesWhenAdopted, "adopt", "wrote to the cloud"),
    ],
)
def test_a_fault_is_found(faulty, check, complaint):
    case = Case(
        faulty,
        {"volume": {"get_resource": "disk"}, "name": "before"},
        changed={"name": "after"},
        beside={"disk": {"type": "OS::Cinder::Volume", "properties": {"size": 1}}},
        virtual_time=True,
    )
    with pytest.raises(AssertionError, match=complaint):
        CHECK[check](case)


def test_a_case_that_only_replaces_does_not_pass_for_an_update():
    with pytest.raises(AssertionError, match="changes none of"):
        CHECK["update"](Case("OS::Nova::Flavor", {"ram": 1, "vcpus": 1}, replacing={"ram": 2}))
