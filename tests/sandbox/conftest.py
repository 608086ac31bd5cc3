import pytest

from tests.contract.client import SandboxWire
from tests.contract.cloud import Cloud


@pytest.fixture
def cloud():
    """The project `demo` of a fresh sandbox, on a fake clock."""
    wire = SandboxWire(account="demo")
    yield Cloud(wire)
    wire.box.close()


@pytest.fixture
def admin(cloud):
    return Cloud(SandboxWire(cloud.wire.box, cloud.wire.now, "admin"))


@pytest.fixture
def other(cloud):
    return Cloud(SandboxWire(cloud.wire.box, cloud.wire.now, "other"))
