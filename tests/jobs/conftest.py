"""Whole jobs through the `browser` command. `pytest -s` prints every reply that the model reads."""

import pytest

from tests.jobs.model import Model


@pytest.fixture
def model(chat):
    playing = Model(chat)
    yield playing
    playing.check()


@pytest.fixture
def keep_secret(cli):
    def keep(name, value, *flags):
        done = cli("secrets", "set", name, "--domain", "127.0.0.1", *flags, stdin=value + "\n")
        assert done.returncode == 0, done.stderr

    return keep
