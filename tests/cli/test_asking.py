"""`browser run` asks for approval on a terminal."""

import os
import pty
import select
import subprocess
import sys

from tests.support.chat import call, tool_replies
from tests.support.cli import BROWSER

# A new session takes the first terminal that it opens for its own.
ON_TERMINAL = (
    "import os, sys; os.login_tty(os.open(sys.argv[1], os.O_RDWR)); os.execv(sys.argv[2], sys.argv[2:])"
)


def test_the_person_sees_the_command_and_answers(chat, tmp_path):
    commands = ("touch refused", "touch first", "touch second")
    chat.script(*(call("exec_command", cmd=command) for command in commands), "Finished.")
    ours, theirs = pty.openpty()

    def shown_until(words):
        text = ""
        while words not in text:
            assert select.select([ours], [], [], 120)[0], text
            text += os.read(ours, 4096).decode(errors="replace")
        return text

    process = subprocess.Popen(
        [sys.executable, "-c", ON_TERMINAL, os.ttyname(theirs), BROWSER, "run", "Tidy"]
    )
    try:
        os.write(ours, b"a\n")  # typed before any question, so it must answer none
        assert "│ touch refused" in shown_until("Allow?")
        os.write(ours, b"not that one\n")
        asked = shown_until("Allow?")
        assert "│ touch first" in asked and "s: any command in this session" in asked
        os.write(ours, b"S\n")
        assert "Allow?" not in shown_until("Finished.")
        assert process.wait(120) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert sorted(path.name for path in (tmp_path / "work").iterdir()) == ["first", "second"]
    assert tool_replies(chat.requests[1])[0].endswith("They said: not that one")


def test_a_command_that_began_on_a_terminal_listens_even_if_it_has_lost_it_since():
    code = (
        "import os, sys; from browser_workbench.cli.options import caller, has_terminal; "
        "can_ask = caller({}).can_ask; os.close(0); sys.exit(0 if can_ask and has_terminal() else 1)"
    )
    ours, theirs = pty.openpty()
    try:
        words = [sys.executable, "-c", ON_TERMINAL, os.ttyname(theirs), sys.executable, "-c", code]
        assert subprocess.run(words).returncode == 0
    finally:
        os.close(ours)
        os.close(theirs)
