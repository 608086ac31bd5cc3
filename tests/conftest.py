import contextlib
import gc
import os
import zlib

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
    elif not os.environ.get("HOTPLATE_TEST_EXHAUSTIVE"):
        config.hook.pytest_deselected(items=[item for item in items if _is_left_out(item)])
        items[:] = [item for item in items if not _is_left_out(item)]
    gc.freeze()  # Or each full collection walks through all the tests and what they import.


def _is_left_out(item):
    # By a hash, because every third case of a matrix could be one of its columns.
    return item.get_closest_marker("sampled") and zlib.crc32(item.name.encode()) % 3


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
