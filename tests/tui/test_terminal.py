"""The workbench as a process, in a real terminal."""

import asyncio
import os
import re
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.support.chat import call, tool_replies
from tests.support.cli import BROWSER
from tests.support.pseudo_terminal import pseudo_terminal
from tests.support.service import is_gone, service_pid
from tests.support.waiting import eventually, until


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def __call__(self, *words, stdin=None):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *words]
        return subprocess.run(command, input=stdin, text=True, capture_output=True).stdout

    def open(self, *words):
        check = 'status=$?; [ "$before" = "$(stty -g)" ] && echo "restored $status"'
        script = f"before=$(stty -g); COLUMNS=80 LINES=24 {shlex.join([BROWSER, *words])}; {check}; cat"
        self("new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script)

    @property
    def workbench(self):
        (process,) = psutil.Process(int(self("display", "-p", "#{pane_pid}"))).children()
        return process

    def close(self):
        pids = self.workbench.pid, int(self("display", "-p", "#{pid}"))
        self("kill-server")
        eventually(lambda: all(map(is_gone, pids)))

    @property
    def screen(self):
        return self("capture-pane", "-p")

    def sees(self, *texts):
        try:
            eventually(lambda: all(text in self.screen for text in texts))
        except AssertionError:
            pytest.fail(f"never saw {texts}:\n{self.screen}")

    def paste(self, text):
        self("load-buffer", "-", stdin=text)
        self("paste-buffer", "-p")

    def is_restored(self, status):
        self.sees(f"restored {status}")
        return self("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}").strip() == "0 1 0"


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", shutil.which("sleep"))  # these tasks open no page
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        opened = Terminal(f"{folder}/tmux")
        yield opened
        opened("kill-server")


def test_a_dropped_file_is_attached(terminal, chat, tmp_path):
    (dropped := tmp_path / "work" / "my list.txt").write_text("Two lamps")
    terminal.open()
    terminal.sees("Tell the browser what to do...")
    terminal("send-keys", "Order")
    terminal.sees("❯ Order")
    terminal.paste(f"'{dropped}' ")
    terminal.sees('@"')
    chat.script("Ordered.")
    terminal("send-keys", "Enter")
    terminal.sees("Attached my list.txt (1 line)", "Ordered.")
    assert "Two lamps" in str(chat.requests[0])


def test_keys_paste_resize_and_exit(terminal, chat, tmp_path):
    (tmp_path / "work" / "my people.csv").touch()
    terminal.open()
    terminal.sees("Tell the browser what to do...")
    terminal("send-keys", "scrap this", "")
    terminal.sees("scrap this")
    terminal("send-keys", "C-c")
    terminal.sees("Tell the browser what to do...")
    terminal("send-keys", "one", "C-j", "two @my", "Tab")
    terminal.sees("❯ one", 'two @"my people.csv"')
    rows = "\n".join(f"row {n}" for n in range(50))
    terminal.paste(rows)
    terminal.sees("[Paste 1: 50 lines]")
    assert not chat.requests
    terminal("send-keys", "Enter")
    assert any(
        f'one\ntwo @"my people.csv" {rows}' in str(each["content"])
        for each in chat.next_request()["messages"]
    )
    terminal.sees("Type to steer the agent...")
    terminal("resize-window", "-x", "200", "-y", "60")
    terminal.sees("╭" + "─" * 196 + "╮")
    eventually(lambda: "Type to steer" in terminal.screen.splitlines()[57])
    terminal("send-keys", "Escape")
    terminal.sees("Press Esc again")
    terminal("send-keys", "Escape")
    terminal.sees("Stopped", "Ask a follow-up...")
    terminal("send-keys", "Up")
    terminal.sees("[Paste 1: 50 lines]")
    terminal("send-keys", "C-c")
    terminal.sees("Ask a follow-up...")
    terminal("send-keys", "C-c", "C-c")
    assert terminal.is_restored(0)


def test_a_signal_restores_the_terminal_and_says_how_to_come_back_to_the_task(terminal, chat, cli):
    terminal.open()
    terminal.sees("Tell the browser what to do...")
    terminal("send-keys", "Wait for me", "Enter")
    terminal.sees("Type to steer the agent...")
    terminal.workbench.send_signal(signal.SIGTERM)
    assert terminal.is_restored(0)
    (session,) = cli.json("history")
    terminal.sees("1 task still running", f"browser attach {session['id']}")
    assert session["status"] == "running"


def test_a_task_survives_its_terminal_and_another_workbench_picks_it_up(
    terminal, chat, site, cli, chromium, monkeypatch
):
    monkeypatch.setenv("BROWSER_WORKBENCH_CHROMIUM", chromium)
    page = site.page("<button onclick='tell(1)'>Pay</button>")
    terminal.open()
    terminal.sees("Tell the browser what to do...")
    terminal("send-keys", "Settle the bill", "Enter")
    chat.script(call("navigate", url=page))
    eventually(lambda: len(chat.requests) == 2)
    terminal.close()

    chat.script(call("click", ref='button "Pay"'), call("exec_command", cmd="echo paid"))
    assert "echo paid" in str(eventually(lambda: cli.json("inbox"))) and site.told == [1]

    terminal.open()
    terminal.sees("1 waiting for you", "Settle the bill", "Tell the browser what to do...")
    terminal("send-keys", "Enter")
    terminal.sees("Clicked Pay", "Allow shell?")
    terminal.close()  # with the request before it, which must stay open

    terminal.open()
    terminal.sees("1 waiting for you")
    terminal("resize-window", "-x", "130", "-y", "30")
    terminal("send-keys", "Enter")
    terminal.sees("Allow shell?", "╭─ Test", "▀")
    terminal("send-keys", "y", "Enter")
    eventually(lambda: len(chat.requests) == 4)
    terminal.sees("Type to steer the agent...")
    terminal("send-keys", "Keep the receipt", "Enter")
    terminal.sees("pending")
    chat.script(call("observe"), "Settled.")
    terminal.sees("Settled.", "Ask a follow-up...")
    assert "paid" in tool_replies(chat.requests[3])[-1] and "Keep the receipt" in str(chat.requests[4])
    assert site.told == [1]
    terminal("send-keys", "C-q")
    assert terminal.is_restored(0)


def test_after_an_update_the_next_task_restarts_the_workbench_and_is_sent_once(
    terminal, chat, tmp_path, monkeypatch
):
    root, copy = Path(__file__).parents[2], tmp_path / "copy"
    for folder in ("browser_workbench", "prompts", "migrations"):
        shutil.copytree(root / folder, copy / folder)
    monkeypatch.setenv("PYTHONPATH", str(copy))
    terminal.open()
    terminal.sees("scripted")
    before = eventually(service_pid)
    (copy / "browser_workbench" / "tui" / "theme.py").touch()
    terminal("send-keys", "Say hello", "Enter")
    chat.script("Hello there.")
    terminal.sees("❯ Say hello", "Hello there.")
    assert len(chat.requests) == 1 and service_pid() != before
    terminal("send-keys", "C-q")
    assert terminal.is_restored(0)


async def test_it_can_still_exit_after_painting_on_a_terminal_that_has_gone(tmp_path):
    async with pseudo_terminal(tmp_path / "state", BROWSER) as screen:
        await screen.shows("compatible:none")
        asyncio.get_running_loop().remove_reader(screen.fd)
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), screen.fd)  # closes the terminal, and sends no hang-up
        screen.process.terminate()
        await until(lambda: screen.process.poll() is not None, 30)


def test_no_color_paints_no_colour(terminal, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    terminal.open()
    terminal.sees("choose a model")
    codes = re.findall(r"\x1b\[([\d;]+)m", terminal("capture-pane", "-p", "-e"))
    assert {"1", "7"} <= {code for each in codes for code in each.split(";")} <= {"0", "1", "7", "39", "49"}


def test_an_unknown_session_is_one_clear_line(terminal):
    terminal.open("--resume", "nope")
    terminal.sees("No session matches 'nope'")
    assert terminal.is_restored(2)


def test_without_a_terminal_the_workbench_refuses_and_the_demo_still_runs(cli):
    refused = cli()
    assert refused.returncode == 2 and "needs a terminal" in refused.stderr
    shown = cli("demo")
    assert shown.returncode == 0 and "2 × Heron desk lamp for Ada Lovelace: **$84**" in shown.stdout
    assert "Grace Hopper" in shown.stderr and "$123" in shown.stdout
