from contextlib import ExitStack

import pytest

from browser_workbench.agent import retries
from browser_workbench.models.providers import PROVIDERS
from tests.support.agents import Agents, without_proxies
from tests.support.providers import KEY, server_of


@pytest.fixture
async def agents(shared_runtime, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_DELAY_S", 0.0001)
    started = Agents(shared_runtime)
    yield started
    await started.close()


@pytest.fixture
def serve(monkeypatch):
    without_proxies(monkeypatch)
    with ExitStack() as servers:

        def served(provider):
            server = servers.enter_context(server_of(provider))
            monkeypatch.setenv(PROVIDERS[server.provider].key_variable, KEY)
            return server

        yield served
