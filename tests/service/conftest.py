import json

import pytest


@pytest.fixture
def say(cli):
    def envelope(*words, status=0):
        done = cli(*words)
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        return json.loads(done.stdout)

    return envelope
