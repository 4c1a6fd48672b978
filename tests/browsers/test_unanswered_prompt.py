"""Nobody answers Chrome's question whether to allow remote debugging."""

import asyncio
import os
from pathlib import Path

import pytest

from tests.support.chat import call
from tests.support.running import install


@pytest.mark.parametrize("command", ["run", "routine run"])
async def test_the_time_limit_ends_the_wait_and_the_process(cli, chat, wire, site, command):
    install(Path(os.environ["XDG_CONFIG_HOME"], "chromium"), wire=wire)
    wire.allowed.clear()
    chat.script(call("navigate", url=site.url))
    Path("open.yaml").write_text(f"steps:\n  - navigate: {site.url}\n")
    what = f"Open {site.url}" if command == "run" else "open.yaml"
    flags = ["--browser", "local", "--allow", "site", "--max-minutes", "0.08"]
    ended = await asyncio.to_thread(cli, *command.split(), what, *flags)
    assert ended.returncode == 1 and "--max-minutes" in ended.stderr
    assert (len(wire.handshakes), site.visits) == (1, [])
