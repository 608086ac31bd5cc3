import pytest

from tests.support.console import Console
from tests.tenancy.gate import Gate


@pytest.fixture(scope="module")
def gate():
    return Gate()


@pytest.fixture(scope="module")
def console(tmp_path_factory, module_store, gate):
    """One server for a whole file, so each test names its stacks differently."""
    home = tmp_path_factory.mktemp("console") / "home"
    with module_store.serving(home, extra_types=[gate.type]) as api:
        yield Console(api)
