"""Commands: their output, their input, and that none outlives its task."""

import asyncio
import re
import sys
from pathlib import Path

import pytest

from browser_workbench.protocol.replies import REPLY_LIMIT
from browser_workbench.service.caller import current_environment
from browser_workbench.tools import processes
from browser_workbench.tools.processes import spawn_shell
from browser_workbench.util.errors import WorkbenchError
from tests.support.rules import code_of, is_gone, logged
from tests.support.waiting import eventually, until

LINGERS = "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"


@pytest.fixture
async def shell(sessions):
    return await sessions(allow=["shell"])


async def lingering(work):
    await until((work / "pid").exists)
    return (work / "pid").read_text()


async def output_until(shell, reply, words):
    async with asyncio.timeout(60):
        while words not in reply:
            reply += await shell("write_stdin", id="p1", wait=0.05)
    return reply


async def test_a_command_gives_its_status_and_both_streams_as_plain_text(shell, work):
    reply = await shell("exec_command", cmd=r"pwd; printf '\033[31mred\033[0m \377\n' >&2; exit 3")
    assert reply == f"ok\nexit status 3\n{work}\nred \ufffd"
    for wrong in ({"cmd": "true", "cwd": "absent"}, {"cmd": "a\0b"}, {"cmd": ""}):
        assert code_of(await shell("exec_command", **wrong)) == "invalid_arguments"


async def test_a_command_gets_none_of_our_keys(sessions, monkeypatch, work):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789abcdefghij")
    monkeypatch.setenv("FAVOURITE_COLOUR", "teal")
    (work / "notes").write_text("key sk-0123456789abcdefghij")
    shell = await sessions(allow=["shell"])
    reply = await shell("exec_command", cmd='echo "[$OPENAI_API_KEY] $FAVOURITE_COLOUR"; cat notes')
    assert reply.endswith("[] teal\nkey ***")


async def test_long_output_is_bounded_and_kept_whole(shell, monkeypatch):
    reply = await shell("exec_command", cmd="seq 50000")
    assert len(reply) < REPLY_LIMIT and reply.endswith("\n50000")
    whole = Path(re.search(r"shows all of (\S+)\)", reply)[1])
    assert whole.read_text().split() == [str(number) for number in range(1, 50001)]
    monkeypatch.setattr(processes, "MOST_KEPT", 1000)
    assert (await shell("exec_command", cmd="seq 200000")).endswith("\n200000")


async def test_a_long_command_takes_input_and_is_asked_for_again(sessions, person):
    shell = await sessions()
    person.will_say("once", "no", "once")
    reply = await shell("exec_command", cmd="while read word; do echo got $word; done; echo bye", wait=0)
    assert "still running [id=p1]" in reply
    assert code_of(await shell("write_stdin", id="p1", text="never\n")) == "approval_denied"
    reply = await shell("write_stdin", id="p1", text="this\n", close=True, wait=60)
    assert reply == "ok\nexit status 0\ngot this\nbye"
    assert person.asked[1].detail.startswith("never\n")
    assert code_of(await shell("write_stdin", id="p1")) == "no_such_command"


async def test_output_streams_while_the_command_runs(shell, work):
    running = asyncio.create_task(
        shell("exec_command", cmd="echo early; until [ -e go ]; do sleep 0.05; done")
    )
    async with asyncio.timeout(60):
        while not (streamed := await logged(shell, "tool.output")):
            await asyncio.sleep(0.02)
    assert streamed[0].text == "early\n" and not running.done()
    (work / "go").touch()
    assert await running == "ok\nexit status 0\nearly"


async def test_a_secret_that_is_split_between_two_replies_shows_in_neither(sessions, keep_secret, work):
    await keep_secret("bank", "correct-horse-battery")
    (work / "value").write_text("is correct-horse-battery\n")
    shell = await sessions(allow=["shell"])
    first = await shell("exec_command", cmd="head -c 13 value; read _; tail -c +14 value", wait=0)
    first = await output_until(shell, first, "\nis ")
    second = await shell("write_stdin", id="p1", text="\n", wait=60)
    assert first.endswith("is <secret>bank</secret>") and second.endswith("0\n<secret>bank</secret>")


@pytest.mark.parametrize("way", ["time-out", "stop", "cancel", "end of the task", "its own end"])
async def test_the_whole_group_ends(shell, work, way):
    command = LINGERS.removesuffix("; wait") if way == "its own end" else LINGERS
    wait, timeout = (
        600 if way in ("cancel", "time-out", "its own end") else 0,
        2 if way == "time-out" else 600,
    )
    running = asyncio.create_task(shell("exec_command", cmd=command, wait=wait, timeout=timeout))
    pid = await lingering(work)
    if way == "cancel":
        shell.held.session.cancel()
        with pytest.raises(WorkbenchError):
            await running
    else:
        assert code_of(await running) == ("outcome_unknown" if way == "time-out" else "ok")
    if way == "stop":
        assert "exit status -9" in await shell("write_stdin", id="p1", stop=True)
    elif way == "end of the task":
        await shell.held.close()
    await until(lambda: is_gone(pid), 30)


async def test_a_cancel_while_a_command_is_starting_ends_its_group(work):
    starting = asyncio.create_task(spawn_shell(LINGERS, work, current_environment()))
    for _ in range(2):
        await asyncio.sleep(0)
    eventually((work / "pid").exists)  # holds up the loop, so the start cannot finish
    starting.cancel()
    pid = await lingering(work)
    await until(lambda: starting.cancelled() and is_gone(pid), 10)


async def test_a_command_ends_when_the_workbench_is_killed(work):
    program = f"""import asyncio, pathlib
from browser_workbench.service.caller import current_environment
from browser_workbench.tools.processes import spawn_shell
async def main(): await (await spawn_shell({LINGERS!r}, pathlib.Path(), current_environment())).wait()
asyncio.run(main())"""
    workbench = await asyncio.create_subprocess_exec(sys.executable, "-c", program)
    try:
        pid = await lingering(work)
        assert not is_gone(pid)
    finally:
        workbench.kill()
        await workbench.wait()
    await until(lambda: is_gone(pid), 30)


async def test_a_command_can_wait_for_its_own_jobs_and_only_so_many_stay_open(shell):
    assert await shell("exec_command", cmd="true & wait; echo done") == "ok\nexit status 0\ndone"
    codes = [code_of(await shell("exec_command", cmd="cat", wait=0)) for _ in range(9)]
    assert codes == [*["ok"] * 8, "too_many"]


async def test_a_steer_ends_the_wait_but_not_the_command(shell, work):
    running = asyncio.create_task(shell("exec_command", cmd=LINGERS, wait=600))
    pid = await lingering(work)
    shell.held.session.context.steered.set()
    assert "still running" in await running and not is_gone(pid)
