"""Schedules in the real service, through the command line."""

import csv
import json
import re
import threading
from pathlib import Path

from browser_workbench.protocol.schedules import Proposal, Work
from browser_workbench.protocol.timing import every
from browser_workbench.service.caller import current_caller
from browser_workbench.service.client import open_client
from tests.support.chat import call, costing, tool_replies
from tests.support.cli import BROWSER
from tests.support.pseudo_terminal import pseudo_terminal
from tests.support.running import RunningChromium, install
from tests.support.service import kill_service, run_service, service_pid
from tests.support.site import Answer
from tests.support.waiting import eventually, until

FORM = "<form method=post action=/sent><label>Name <input name=name></label><button>Send</button></form>"
SEND = """parameters: {{name: }}
steps:
- navigate: {url}
- type: textbox "Name"
  text: ${{name}}
- click: button "Send"
  expect: {{text: Thanks}}
result: Sent ${{name}}
"""


def posts(site):
    return [each.body.decode() for each in site.visits if each.path == "/sent"]


def with_routine(site):
    site.routes["/sent"] = "Thanks"
    Path("send.yaml").write_text(SEND.format(url=site.page(FORM)))


def add(cli, *words):
    done = cli("schedule", "add", "job", *words)
    assert done.returncode == 0, done.stderr
    return done


def test_a_routine_runs_by_itself_and_a_killed_run_is_not_repeated(cli, site, tmp_path):
    with_routine(site)
    release = threading.Event()
    site.routes["/sent"] = lambda _: (len(posts(site)) != 2 or release.wait(60)) and "Thanks"
    added = add(cli, "--every", "1s", "--routine", "send.yaml", "--set", "name=Bo")
    assert "every second" in added.stdout and "browser service install" in added.stderr
    eventually(lambda: len(posts(site)) == 2)
    kill_service()
    release.set()
    listed = cli("schedule", "list")
    assert "last run interrupted" in listed.stdout and "The service is not running" in listed.stderr
    cli("service", "start")
    eventually(lambda: len(posts(site)) > 2)
    cli("schedule", "pause", "job")
    shown = eventually(lambda: not (found := cli.json("schedule", "show", "job"))["running"] and found)
    times, runs = shown["due_times"], [each for each in shown["due_times"] if each["session_id"]]
    assert [each["outcome"] for each in runs[:3]] == ["done", "interrupted", "done"]
    assert posts(site) == ["name=Bo"] * len(runs)
    accounted = [due for each in times for due in range(each["due_ms"], each["last_due_ms"] + 1, 1000)]
    assert accounted == [*range(shown["timing"]["start_ms"] + 1000, accounted[-1] + 1, 1000)]

    (entry,) = cli.json("history")
    assert (entry["id"], entry["kind"], entry["status"]) == (shown["session_id"], "schedule", "done")
    assert cli.json("attach", "last")["session_id"] == runs[-1]["session_id"]
    assert "interrupted" in {each["kind"] for each in cli.json("notify", "list")}
    cli("schedule", "remove", "job")
    assert cli.json("schedule", "list") == []
    copy = cli("import", cli("export", entry["id"], str(tmp_path / "job.zip")).stdout.strip()).stdout.strip()
    assert "Run 2 interrupted" in cli("show", copy).stdout


async def test_grants_are_confirmed_on_a_terminal_and_end_when_the_routine_changes(cli, tmp_path):
    routine = Path("note.yaml")
    routine.write_text("steps:\n- call: exec_command\n  with: {cmd: echo once >> notes}\n")
    words = ("schedule", "add", "job", "--at", "daily at 9", "--routine", "note.yaml")
    async with pseudo_terminal(tmp_path / "state", "setsid", "--ctty", "--wait", BROWSER, *words) as terminal:
        await terminal.shows("[y/N]")
        await terminal.shows("Granted: shell", "y\n")
    routine.write_text(f"# A comment changes nothing.\n{routine.read_text()}")
    assert cli.json("schedule", "run", "job")["status"] == "done"

    routine.write_text(routine.read_text().replace("once", "other"))
    assert "has changed since you granted it shell" in cli("schedule", "run", "job").stderr
    assert cli.json("schedule", "list")[0]["status"] == "paused"
    assert "--allow shell" in cli("schedule", "resume", "job").stderr
    assert Path("notes").read_text() == "once\n"
    assert cli("schedule", "resume", "job", "--allow", "shell").returncode == 0
    cli("schedule", "run", "job")
    assert Path("notes").read_text() == "once\nother\n"


async def test_a_run_in_the_users_browser_has_what_was_confirmed_and_asks_for_more(site, chromium, tmp_path):
    with_routine(site)
    routine = Path("send.yaml")
    text = routine.read_text().replace('"Send"', '"Pay now"')
    site.page(FORM.replace("Send", "Pay now"))
    routine.write_text(text.replace("result:", f"- navigate: {site.url}/away\nresult:"))
    site.routes["/away"] = Answer(status=302, headers={"Location": site.other})
    install(folder := tmp_path / "home/.config/chromium")
    work, caller = Work(routine="send.yaml", values={"name": "Bo"}), current_caller({"browser": "local"})
    proposal = Proposal(name="job", timing=every("1w", "UTC"), work=work)
    with RunningChromium(chromium, folder) as running:
        assert running.address
        async with open_client() as client:
            await client.schedules.add(
                proposal, caller, (await client.schedules.check(proposal, caller)).needs
            )
            run = await client.schedules.run("job", caller)
            (asked,) = await until(lambda: client.inbox.entries(run))
            assert (posts(site), asked.request.kind, asked.request.subject) == (
                ["name=Bo"],
                "site",
                "localhost",
            )
            await client.tasks.cancel(run)


def test_each_run_of_a_batch_reads_its_file_and_writes_new_results(cli, site):
    with_routine(site)
    Path("people.csv").write_text("name\nAda\n")
    add(cli, "--cron", "@yearly", "--batch", "people.csv", "--routine", "send.yaml", "--output", "out.csv")
    assert cli("schedule", "run", "job").returncode == 0
    Path("people.csv").write_text("name\nBo\n")
    assert cli("schedule", "run", "job").returncode == 0
    results = [row["result"] for path in Path().glob("out-*.csv") for row in csv.DictReader(path.open())]
    assert (sorted(results), posts(site)) == (["Sent Ada", "Sent Bo"], ["name=Ada", "name=Bo"])


def test_the_runs_of_a_task_share_no_grant_and_keep_no_password(cli, site, chat, tmp_path):
    def asked(run_id):
        return [each for each in cli.events(run_id) if each["type"] == "permission.requested"]

    url = site.page("<label>Code <input type=password></label>")
    add(cli, "--every", "1w", "--task", f"The word is marmalade. Use it at {url}", "--max-daily-cost", "1")
    chat.script(call("exec_command", cmd=f"{BROWSER} schedule run job"), call("done", result="Tried"))
    first = cli.json("schedule", "run", "job", "--detach")["session_id"]
    eventually(lambda: asked(first))
    assert "never overlap" in cli("schedule", "run", "job").stderr
    assert cli("approve", first, "--session").returncode == 0
    assert cli.json("attach", first)["result"] == "Tried"
    assert "A task cannot add, run or resume" in tool_replies(chat.requests[-1])[-1]
    eventually(lambda: not cli.json("schedule", "list")[0]["running"])

    typing = call("type", ref='textbox "Code"', text="marmalade")
    chat.script(call("exec_command", cmd="date"), call("navigate", url=url), costing(1.5, typing))
    second = cli.json("schedule", "run", "job", "--detach")["session_id"]
    eventually(lambda: asked(second))
    cli("deny", second)
    assert "daily cost limit" in cli.json("attach", second)["error"]
    reason = eventually(lambda: cli.json("schedule", "list")[0]["paused_because"])
    assert re.search(r"browser secrets set password-\w+", reason)
    assert "marmalade" not in json.dumps(
        [cli.json("schedule", "show", "job"), cli.json("history"), cli.events(first)]
    )
    cli("service", "stop")
    assert not [each for each in (tmp_path / "state").glob("state.db*") if b"marmalade" in each.read_bytes()]


def test_a_value_that_turns_out_to_be_a_password_is_not_kept(cli, site):
    url = site.page("<input type=password id=a>")
    Path("enter.yaml").write_text(
        f"parameters: {{word: }}\nsteps:\n- navigate: {url}\n- type: {{id: a}}\n  text: ${{word}}\n"
    )
    add(cli, "--every", "1w", "--routine", "enter.yaml", "--set", "word=marmalade")
    assert cli("schedule", "run", "job").returncode == 0
    shown = cli.json("schedule", "show", "job")
    assert shown["status"] == "paused" and shown["work"]["values"]["word"].startswith("<secret>password-")


def test_the_service_stays_for_an_active_schedule_only(cli, site, tmp_path):
    with_routine(site)
    add(cli, "--every", "1w", "--routine", "send.yaml", "--set", "name=Bo")
    cli("service", "stop")
    service = run_service(tmp_path / "state", IDLE_EXIT_S=0)
    try:
        eventually(service_pid)
        assert cli("schedule", "list").stderr == "" and service.poll() is None
        cli("schedule", "pause", "job")
        assert service.wait(60) == 0
    finally:
        service.kill()
