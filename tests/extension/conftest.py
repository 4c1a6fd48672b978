import sys

import pytest

from tests.browsers.conftest import Task, direct  # noqa: F401
from tests.support.hands import hold
from tests.support.users_chrome import UsersChrome, desktop


@pytest.fixture(scope="session")
def screen():
    if sys.platform != "linux":
        pytest.skip("windows would open on the developer's own screen")
    with desktop() as name:
        yield name


@pytest.fixture
async def chrome(chromium):
    async with UsersChrome(chromium) as made:
        yield await made.start()


@pytest.fixture
async def window(chromium, screen):
    async with UsersChrome(chromium, screen=screen) as made:
        yield await made.start()


@pytest.fixture
def start(runtime, site):
    async def started(words="A test", **given):
        given = {"browser": "local", "allow": "site,irreversible"} | given
        return Task(runtime, await hold(runtime, words, given, is_busy=lambda: True), site)

    return started
