import asyncio

import pytest

from browser_workbench.policy.secrets import new_secret
from browser_workbench.service.caller import current_environment
from tests.support.rules import Person, Sessions


@pytest.fixture
async def sessions(shared_runtime, site, request):
    """Call it with a task and run options. What a test stores is taken out again."""
    opened = Sessions(shared_runtime, site, can_ask="person" in request.fixturenames)
    settings = shared_runtime.store.settings
    before = await settings.all()
    yield opened
    await opened.close()
    for key in (await settings.all()).keys() - before.keys():
        await settings.unset(key)


@pytest.fixture
async def person(shared_runtime):
    """With this, a test's sessions can ask."""
    answering = asyncio.create_task((asked := Person()).answer_all(shared_runtime.store))
    yield asked
    answering.cancel()


@pytest.fixture
def keep_secret(shared_runtime, sessions):
    async def keep(name, value, domain="127.0.0.1", kind="password"):
        await shared_runtime.approvals.vault(current_environment()).set(
            new_secret(name, [domain], kind), value
        )

    return keep


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work"
