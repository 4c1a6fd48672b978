import json
from contextlib import suppress

import pytest

from browser_workbench.service import sockets


@pytest.fixture(autouse=True)
def nothing_stays_held(isolated):
    yield
    for session_id in sockets.held():
        with suppress(sockets.HeldError):
            sockets.ask(session_id, "browser.close")


@pytest.fixture
def say(cli):
    def envelope(*words, status=0):
        done = cli(*words)
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        return json.loads(done.stdout)

    return envelope
