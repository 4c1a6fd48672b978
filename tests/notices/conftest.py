import json
import sys

import pytest

from tests.support.site import Answer

TOKEN = "T0k3nOfTheHook9xYz"


@pytest.fixture
def desktop(monkeypatch):
    if sys.platform != "linux":
        pytest.skip("needs D-Bus")
    from tests.support.desktop import PrivateDesktop

    with PrivateDesktop() as private:
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", private.address)
        monkeypatch.setenv("XDG_RUNTIME_DIR", str(private.folder))
        yield private


class Hook:
    """A webhook's receiver. It gives its `answers` first, and then takes what comes."""

    def __init__(self, site):
        self.token, self.url = TOKEN, site.page(self._receive, f"/hook/{TOKEN}")
        self.bodies, self.answers = [], []

    def _receive(self, visit):
        self.bodies.append(json.loads(visit.body))
        return self.answers.pop(0) if self.answers else Answer("ok")


@pytest.fixture
def hook(site):
    return Hook(site)
