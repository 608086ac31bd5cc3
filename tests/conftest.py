import contextlib

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import shortcuts  # noqa: E402
from tests.support.command import Shell  # noqa: E402
from tests.support.project import Project  # noqa: E402


def pytest_addoption(parser):
    parser.addoption(
        "--real-cloud",
        action="store_true",
        help="run cloud tests against the cloud named by OS_CLOUD, not the sandbox",
    )


def pytest_configure():
    shortcuts.take()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--real-cloud"):
        for item in items:
            item.add_marker(pytest.mark.timeout(1200))


@pytest.fixture
def project(request, tmp_path):
    """A home and a cloud: the sandbox, or with --real-cloud the one that OS_CLOUD names."""
    project = Project(tmp_path, real=request.config.getoption("--real-cloud"))
    yield project
    project.close()


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path)
    yield shell
    shell.close()


@pytest.fixture
def serve(tmp_path):
    """Starts a server (support/server.py), on the `shell` fixture's home unless given another."""
    from tests.support.server import Served

    with contextlib.ExitStack() as started:
        yield lambda home=tmp_path / "home", **options: started.enter_context(
            contextlib.closing(Served(home, **options))
        )
