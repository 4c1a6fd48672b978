from contextlib import ExitStack

import pytest

from browser_workbench.agent import retries
from browser_workbench.models.providers import PROVIDERS
from tests.support.agents import Agents, without_proxies
from tests.support.providers import KEY, ProviderServer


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
            monkeypatch.setenv(PROVIDERS[provider].key_variable, KEY)
            return servers.enter_context(ProviderServer(provider))

        yield served
