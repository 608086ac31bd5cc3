from pathlib import Path

import pytest

from tests.contract.client import RealWire, SandboxWire
from tests.contract.cloud import Cloud


def pytest_collection_modifyitems(config, items):
    if config.getoption("--real-cloud"):
        for item in items:
            if Path(__file__).parent in item.path.parents:
                item.add_marker(pytest.mark.timeout(1200))


def pytest_generate_tests(metafunc):
    # What holds for servers must hold whether or not the cloud soft-deletes them.
    about_servers = metafunc.definition.path.name.startswith("test_server")
    if about_servers and not metafunc.config.getoption("--real-cloud"):
        metafunc.parametrize("wire", [False, True], ids=["hard", "soft"], indirect=True)


@pytest.fixture(scope="session")
def real_wire():
    return RealWire()


@pytest.fixture
def wire(request):
    if request.config.getoption("--real-cloud"):
        yield request.getfixturevalue("real_wire")
        return
    wire = SandboxWire()
    wire.box.configure(strict=True, soft_delete=getattr(request, "param", False))
    yield wire
    wire.box.close()


@pytest.fixture
def cloud(wire):
    cloud = Cloud(wire)
    yield cloud
    cloud.clean_up()


@pytest.fixture
def admin(cloud):
    """The administrator's view. A real cloud needs an entry named like OS_CLOUD plus "-admin"."""
    admin = Cloud(cloud.wire.as_account("admin"))
    yield admin
    admin.clean_up()


@pytest.fixture
def other(cloud):
    """Another project's view. A real cloud needs an entry named like OS_CLOUD plus "-other"."""
    other = Cloud(cloud.wire.as_account("other"))
    yield other
    other.clean_up()


@pytest.fixture
def sandbox_only(request):
    """For a race that a real cloud shows only by luck, or that would harm it."""
    if request.config.getoption("--real-cloud"):
        pytest.skip("only the sandbox shows this reliably and harmlessly")
