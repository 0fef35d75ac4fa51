import pytest

from tests.support.sites import SetClock, new_site


@pytest.fixture
def clock():
    return SetClock()


@pytest.fixture
def site(tmp_path, clock):
    with new_site(tmp_path, ["ada", "bob"], clock=clock) as made:
        yield made
