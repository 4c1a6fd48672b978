import pytest

from browser_workbench.policy.secrets import new_secret
from tests.support.rules import Person, Sessions


@pytest.fixture
async def sessions(shared_runtime, site):
    """Call it with a task and run options. What a test stores is taken out again."""
    opened, settings = Sessions(shared_runtime, site), shared_runtime.store.settings
    before = await settings.all()
    yield opened
    await opened.close()
    for key in (await settings.all()).keys() - before.keys():
        await settings.unset(key)


@pytest.fixture
def person(shared_runtime, monkeypatch):
    monkeypatch.setattr(shared_runtime.approvals, "asker", asker := Person())
    return asker


@pytest.fixture
def keep_secret(shared_runtime, sessions):
    async def keep(name, value, domain="127.0.0.1", kind="password"):
        await shared_runtime.approvals.vault.set(new_secret(name, [domain], kind), value)

    return keep


@pytest.fixture
def work(tmp_path):
    return tmp_path / "work"
