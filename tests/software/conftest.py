import pytest

from tests.software.helpers import Guests


@pytest.fixture
def guests(project):
    return Guests(project)
