"""Apply for a job through an async combobox, an upload and a question to the user."""

import json
import os
import pty
import re
import select
import subprocess
import sys
from pathlib import Path

from tests.jobs.sites import framed, posted, written
from tests.support.chat import call, json_answer
from tests.support.cli import BROWSER
from tests.support.site import Answer
from tests.support.snapshots import ref_in

PLACES = {
    "7": "Portland, Maine, United States",
    "8": "Portland, Oregon, United States",
    "9": "Porto, Portugal",
}
RESUME, WHY = "Résumé (final).pdf", "I have run a ledger for six years.\nI would like to build one."


def serve_board(site):
    """Returns the applications that it accepts, each with its file."""
    uploads, accepted = [], []

    def upload(visit):
        uploads.append(visit.body)
        return Answer(str(len(uploads) - 1))

    def apply(visit):
        form = posted(visit)
        if "consent" not in form:
            return Answer("Please let us keep your details.", 422)
        accepted.append(form | {"upload_id": uploads[int(form["upload_id"])]})
        return Answer("APP-7741")

    site.routes |= {
        "/apply": framed("Apply", written("application.html")),
        "/places": lambda visit: json_answer(
            [each for each in PLACES.items() if visit.query["q"] in each[1]]
        ),
        "/uploads": upload,
        "/applications": apply,
    }
    return accepted


def apply_for_job(url):
    form = yield call("navigate", url=url)
    options = yield [
        call("type", ref=ref_in(form, "Full name"), text="Zoë O'Neill"),
        call("type", ref=ref_in(form, "Email"), text="zoe@example.com"),
        call("type", ref=ref_in(form, "Phone"), text="503 555 0142"),
        call("type", ref=ref_in(form, 'combobox "Location'), text="Portland"),
    ]
    assert "Oregon" in (yield call("click", ref=ref_in(options, 'option "Portland, Oregon')))
    assert RESUME in (yield call("upload", ref=ref_in(form, 'button "Attach"'), paths=[RESUME]))
    answer = yield call("ask_user", question="Will you need visa sponsorship?", choices=["Yes", "No"])
    submit = call("click", ref=ref_in(form, "Submit application"))
    rejected = yield [
        call("click", ref=ref_in(form, f'radio "{answer.split()[-1]}"')),
        call("type", ref=ref_in(form, "Why this role"), text=WHY),
        submit,
    ]
    assert "Please let us keep your details." in rejected
    thanks = yield [call("click", ref=ref_in(form, "Keep my details")), submit]
    yield call("done", result=re.search(r"APP-\d+", thanks)[0])


def on_a_terminal(words, prompt, answer):
    """What the command printed, after `answer` was typed at `prompt`."""
    ours, theirs = pty.openpty()
    in_front = (
        "import fcntl, os, sys, termios; os.setsid(); fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
        "os.execv(sys.argv[1], sys.argv[1:])"
    )
    command = [sys.executable, "-c", in_front, BROWSER, *words]
    with (
        os.fdopen(ours, "r+b", buffering=0) as terminal,
        subprocess.Popen(command, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE) as process,
    ):
        try:
            shown = b""
            while prompt.encode() not in shown and process.poll() is None:
                if select.select([terminal], [], [], 0.1)[0]:
                    shown += terminal.read(4096)
            terminal.write(f"{answer}\n".encode())
            return process.communicate(timeout=180)[0]
        finally:
            process.kill()
            os.close(theirs)


def test_the_application_arrives_once_and_whole(model, site):
    accepted, url = serve_board(site), f"{site.url}/apply"
    Path(RESUME).write_bytes(b"%PDF-1.4 six years of ledgers")
    model.play(apply_for_job(url))
    task = f"Apply at {url} as Zoë O'Neill of Portland, Oregon, with {RESUME}"
    printed = on_a_terminal(["run", task, "--json"], "visa sponsorship?", "2")

    model.check()
    assert json.loads(printed)["result"] == "APP-7741"
    assert accepted == [
        {
            "name": "Zoë O'Neill",
            "email": "zoe@example.com",
            "phone": "(503) 555-0142",
            "place_id": "8",
            "upload_id": Path(RESUME).read_bytes(),
            "visa": "no",
            "why": WHY,
            "consent": "on",
        }
    ]
