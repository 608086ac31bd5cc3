import contextlib
import gc
import os
import zlib

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import shortcuts  # noqa: E402
from tests.support.command import Shell  # noqa: E402
from tests.support.project import Project  # noqa: E402
from tests.support.stores import Stores  # noqa: E402

_STORES = ("sqlite", "postgres")
_ON_BOTH_STORES = ("api", "store")


def pytest_addoption(parser):
    parser.addoption(
        "--store", choices=_STORES, help="run all servers and commands on this kind of store"
    )
    parser.addoption(
        "--real-cloud",
        action="store_true",
        help="run cloud tests against the cloud named by OS_CLOUD, not the sandbox",
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    return (os.cpu_count() or 1) + 1  # Tests of real servers spend much of their time waiting.


def pytest_configure():
    shortcuts.take()


def pytest_generate_tests(metafunc):
    kinds = None
    if marker := metafunc.definition.get_closest_marker("stores"):
        kinds = marker.args
    elif chosen := metafunc.config.getoption("--store"):
        kinds = [chosen]
    elif metafunc.definition.path.parent.name in _ON_BOTH_STORES:
        kinds = _STORES
    for fixture in ("store", "module_store"):
        if kinds and fixture in metafunc.fixturenames:
            metafunc.parametrize(fixture, kinds, indirect=True)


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
def shell(tmp_path, store):
    shell = Shell(tmp_path)
    shell.env |= store.environ(tmp_path / "home")
    yield shell
    shell.close()


@pytest.fixture
def serve(tmp_path, store):
    """Starts a server (support/server.py), on the `shell` fixture's home unless given another."""
    with contextlib.ExitStack() as started:
        yield lambda home=tmp_path / "home", **options: started.enter_context(
            store.serving(home, **options)
        )


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import Postgres

    with contextlib.closing(Postgres()) as server:
        yield server


def _store(request):
    """The kind of store that `serve` and `shell` use. See `pytest_generate_tests`."""
    is_postgres = getattr(request, "param", None) == "postgres"
    with contextlib.closing(Stores(is_postgres and request.getfixturevalue("postgres"))) as stores:
        yield stores


store = pytest.fixture(_store, name="store")
module_store = pytest.fixture(_store, name="module_store", scope="module")
