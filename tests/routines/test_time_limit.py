"""--max-minutes binds a replay."""

import json

import pytest

STEPS = "steps:\n- wait: 300\n- navigate: URL\n"


@pytest.mark.parametrize("command", [("routine", "run"), ("case", "run", "--file")])
def test_a_replay_stops_in_the_step_that_it_is_at(cli, site, command):
    (cli.folder / "slow.yaml").write_text(STEPS.replace("URL", site.page("Hello")))
    stopped = cli(*command, "slow.yaml", "--max-minutes", "0.03")
    assert stopped.returncode == 1 and "limit of 0.03 minutes" in stopped.stdout + stopped.stderr
    assert not site.visits


def test_a_model_that_goes_on_is_told_where_the_replay_stopped(cli, chat, site):
    (cli.folder / "slow.yaml").write_text(STEPS.replace("URL", site.page("Hello")))
    cli("routine", "run", "slow.yaml", "--max-minutes", "0.03")
    chat.script("Finished.")
    assert cli("resume", "last", "--max-minutes", "5").stdout == "Finished.\n"
    assert "slow stopped at step 1" in json.dumps(chat.requests[0])
