import pytest

from browser_workbench.agent import retries
from tests.support.agents import Agents


@pytest.fixture
async def agents(shared_runtime, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_DELAY_S", 0.0001)
    started = Agents(shared_runtime)
    yield started
    await started.close()
