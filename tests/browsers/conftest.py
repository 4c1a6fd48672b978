import sys

import pytest

from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session.control import Control
from browser_workbench.session.held import HeldSession
from browser_workbench.session.session import SessionConfig
from tests.support.agents import without_proxies
from tests.support.hands import Hands, hold
from tests.support.running import Person, RunningChromium, Wire, display


class Task(Hands):
    def __init__(self, runtime, held, site):
        super().__init__(held, site)
        self.runtime, self.id = runtime, held.session.session_id

    @property
    def pages(self):
        return self.runtime.browsers.of(self.id)

    @property
    def tab(self):
        return self.pages.connected.current.target_id

    @property
    def control(self):
        return Control(
            self.runtime.browsers, self.held.session.context.options, current_environment(), self.id
        )

    async def state(self):
        return (await self.control.status()).state

    async def logged(self, kind):
        return [
            event.payload for event in await self.runtime.store.events.read(self.id) if event.type == kind
        ]

    async def notices(self):
        return [notice.state for notice in await self.logged("browser.notice")]

    async def go_on(self, runtime=None, **given):
        """A later run of the same session."""
        await self.held.close()
        self.runtime = runtime or self.runtime
        self.held = HeldSession(self.runtime, current_caller(given))
        self.held.session = await self.runtime.resume(
            self.id, current_caller(given), config=SessionConfig(self.held._hold)
        )


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    without_proxies(monkeypatch)


@pytest.fixture
def start(runtime, site):
    async def started(words="A test", *, on=runtime, busy=False, **given):
        """A `busy` one is never idle while it runs, like an agent's."""
        config = {"is_busy": lambda: True} if busy else {}
        return Task(on, await hold(on, words, given, **config), site)

    return started


@pytest.fixture(scope="session")
def screen():
    if sys.platform != "linux":
        pytest.skip("windows would open on the developer's own screen")
    with display() as name:
        yield name


@pytest.fixture(scope="module")
def running(chromium, tmp_path_factory):
    with RunningChromium(chromium, tmp_path_factory.mktemp("theirs")) as started:
        yield started


@pytest.fixture
async def person(running):
    """Afterwards the browser has only the tabs that it had before."""
    owner = await Person.at(running)
    before = await owner.tabs()
    yield owner
    for target in (await owner.tabs()).keys() - before.keys():
        await owner.close(target)
    await owner.browser.close()


@pytest.fixture
async def wire(running, person):
    async with Wire(running.address) as opened:
        yield opened
