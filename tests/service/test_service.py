"""The service as a real process, and the commands that share it."""

import json
import os
import pickle
import signal
import stat
import subprocess
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from browser_workbench.protocol.tasks import AgentTask, HeldBrowserTask
from browser_workbench.service import address, wire
from browser_workbench.service.caller import current_caller
from browser_workbench.service.client import open_client
from browser_workbench.service.connection import ServiceEnded
from browser_workbench.util.errors import BrowserBusy, UsageError
from tests.support.chat import call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.processes import browsers_started_by
from tests.support.service import is_gone, kill_service, run_service, service_pid
from tests.support.waiting import eventually

PAY = """<form method=post action=/pay><button>Pay</button></form>"""


def ending_of(cli, session_id):
    last = cli.events(session_id)[-1]
    return last["type"], last["payload"].get("reason")


def test_many_starts_make_one_private_service_without_the_starters_keys(cli, tmp_path, monkeypatch):
    state = tmp_path / ("too long for a socket " * 6)
    monkeypatch.setenv("BROWSER_WORKBENCH_STATE_DIR", str(state))
    monkeypatch.setenv("OPENAI_API_KEY", "the-starters-own-key")
    assert (cli("service", "stop").returncode, cli.json("service", "status")["running"]) == (0, False)
    with ThreadPoolExecutor() as pool:
        said = {each.stdout for each in pool.map(lambda _: cli("service", "start"), range(3))}
    pid = cli.json("service", "status")["pid"]
    assert said == {f"The service is running, as process {pid}.\n"}
    (path,) = address.all_sockets(state)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    process = psutil.Process(pid)
    assert not [name for name in process.environ() if "API_KEY" in name or "BROWSER_WORKBENCH" in name]
    assert (process.cwd(), process.terminal(), process.net_connections("inet")) == ("/", None, [])
    assert cli("service", "stop").returncode == 0
    assert is_gone(pid) and address.all_sockets(state) == []


def test_a_service_that_cannot_start_says_why(cli, tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / "state.db").write_text("Not a database. " * 100)
    refused = cli("service", "start")
    assert refused.returncode == 1 and "file is not a database" in refused.stderr
    assert service_pid() is None


def test_only_a_detached_task_outlives_its_command(cli, chat):
    detached = cli.json("run", "Stay", "--detach")["session_id"]
    chat.next_request()
    chat.script(*[call("wait", seconds=300)] * 3)
    for number, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        command = cli.start("run", "Go")
        chat.next_request()
        eventually(lambda: "tool.started" in str(cli.events()))
        assert cli.json("service", "status")["tasks"] == 2
        command.send_signal(number)
        assert command.wait(60) == status
        eventually(lambda: cli.json("service", "status")["tasks"] == 1)
    assert [each["status"] for each in cli.json("history")] == ["failed", "cancelled", "running"]
    assert ending_of(cli, "last") == ("session.failed", "interrupted")

    cli("service", "stop")
    assert ending_of(cli, detached) == ("session.failed", "interrupted")
    chat.script("Went on")
    assert cli.json("resume", detached, "--detach") == {"session_id": detached}
    assert cli.json("attach", detached)["result"] == "Went on"


def test_a_killed_service_leaves_no_browser_and_repeats_nothing(cli, chat, site, tmp_path):
    site.routes["/pay"] = lambda _: site.closing.wait() and ""
    chat.script(call("navigate", url=site.page(PAY)), call("click", ref='button "Pay"'))
    cli("service", "start")
    command = cli.start("run", "Pay", "--json", "--chromium", loopback_launcher(tmp_path))
    eventually(lambda: any(visit.path == "/pay" for visit in site.visits))
    assert browsers_started_by(tmp_path)
    kill_service()
    assert (command.wait(60), json.loads(command.stdout.read())["status"]) == (1, "failed")
    eventually(lambda: not browsers_started_by(tmp_path))

    chat.script("Looked")
    cli("resume", "last", "--detach")
    assert cli.json("attach", "last")["result"] == "Looked"
    assert tool_replies(chat.requests[-1])[-1].startswith("refused: outcome_unknown")
    assert [visit.method for visit in site.visits].count("POST") == 1


async def test_another_build_replaces_the_service_and_the_old_one_finishes(cli, chat, monkeypatch):
    old_task = cli.json("run", "Slow", "--detach")["session_id"]
    chat.next_request()
    old = service_pid()
    for name in ("own_build", "installed_build"):
        monkeypatch.setattr(address, name, lambda: "0.0.1+other")
    async with open_client() as client:
        with pytest.raises(
            Exception, match="would not stay up"
        ):  # what it starts is not its own build either
            await client.tasks.steer(old_task, "Hurry")
    monkeypatch.setattr(address, "installed_build", lambda: "0.0.2+updated")
    cli("service", "start")
    async with open_client() as client:
        with pytest.raises(UsageError, match="was updated while this was running"):
            await client.tasks.steer(old_task, "Hurry")
    status = cli.json("service", "status")
    assert status["pid"] != old and old in status["finishing"]
    chat.script("Finished")
    assert cli.json("attach", old_task)["result"] == "Finished"
    eventually(lambda: is_gone(old))
    assert service_pid() == status["pid"]


async def test_a_client_gets_the_services_replies_and_errors_and_outlasts_it(cli, chat, site):
    cli("service", "start")
    caller = current_caller()
    async with open_client() as client, open_client() as other:
        held = await client.tasks.submit(HeldBrowserTask(caller=caller, title="Look", session_kind="test"))
        await client.held.call(held, "navigate", {"url": site.page(PAY)})
        picture = (await client.held.call(held, "screenshot", {})).reply.images[0]
        assert picture.data.startswith(b"\xff\xd8")
        assert (await other.browsers.pages(held)).current.url == f"{site.url}/"
        assert (await (await other.browsers.control(caller, held)).status()).state == "connected"
        assert (await client.tasks.running(), await other.tasks.running()) == ([held], [])

        await client.tasks.submit(AgentTask(caller=caller, text="Think", held_session=held))
        with pytest.raises(BrowserBusy, match="An agent is working"):
            await client.held.call(held, "observe", {})

        os.kill(service_pid(), signal.SIGKILL)
        with pytest.raises(ServiceEnded):
            await client.held.call(held, "observe", {})
        assert (await client.tasks.wait(held)).reason == "interrupted"
        assert await other.browsers.pages(held) is None
    eventually(lambda: service_pid() is None)


@pytest.mark.parametrize("value", [os.system, subprocess.Popen, current_caller])
def test_only_the_protocols_types_are_read_from_the_socket(value):
    with pytest.raises(pickle.UnpicklingError):
        wire.decode(wire.encode(value))
    through_our_module = b"\x80\x04cbrowser_workbench.protocol.environment\nshutil.Error\n."
    with pytest.raises(pickle.UnpicklingError):
        wire.decode(b64encode(through_our_module).decode())


def test_an_idle_service_closes_its_spare_browser_and_exits(say, cli, tmp_path):
    service = run_service(tmp_path / "state", WARM_S=0, _LARGEST_IDLE_BYTES=10**12)
    eventually(service_pid)
    assert (
        say("session", "create", "--chromium", loopback_launcher(tmp_path))["session"]["pid"] == service.pid
    )
    say("session", "close")
    eventually(lambda: not browsers_started_by(tmp_path))
    cli("service", "stop")
    assert service.wait(60) == 0
    assert run_service(tmp_path / "state", IDLE_EXIT_S=0).wait(60) == 0
    assert address.all_sockets(tmp_path / "state") == []


def test_a_large_idle_service_starts_afresh_in_place_and_goes_with_its_folder(cli, tmp_path):
    service = run_service(tmp_path / "state", WARM_S=0, _LARGEST_IDLE_BYTES=0)
    eventually(lambda: "--inherit" in psutil.Process(service.pid).cmdline())
    assert cli.json("service", "status")["pid"] == service.pid
    (tmp_path / "state").rename(tmp_path / "moved")
    assert service.wait(60) == 0
