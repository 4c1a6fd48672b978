import pytest

from tests.support.routines import Routines


@pytest.fixture
def routines(shared_runtime, site):
    return Routines(shared_runtime, site)
