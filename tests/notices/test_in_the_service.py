"""Notices from the real service: for tasks that no one follows, and for schedules that watch a shop."""

import asyncio
import signal
from contextlib import suppress
from pathlib import Path
from textwrap import indent

import pytest
from filelock import Timeout

from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.service.client import open_client
from browser_workbench.store.schedules import Schedules
from tests.support.service import kill_service
from tests.support.site import Answer
from tests.support.waiting import eventually, until

PRICE = """steps:
  - navigate: URL
  - {read: {test_id: price}, as: price}
  - {read: {test_id: slot}, as: slot}
"""
OFFERS = """steps:
  - navigate: URL
  - {call: collect, with: {file: offers.csv, list: {headings: [Item, Price]}}}
"""


def test_a_task_that_no_one_follows_gives_one_notice(cli, chat, desktop, hook, tmp_path):
    desktop.listen()
    said = [cli("notify", "webhook", stdin=f"{hook.url}\n"), cli("notify", "test")]
    assert (said[1].returncode, said[1].stdout.split()) == (0, ["desktop", "sent", "webhook", "sent"])

    def told():
        return [(each["kind"], each["session_id"], each["command"].split()[1]) for each in hook.bodies[1:]]

    def detached():
        session_id = cli.json("run", "Sign in as ann, hunter22x", "--detach")["session_id"]
        chat.next_request()
        return session_id

    done = detached()
    chat.script("It costs <b>$5</b>.")
    eventually(lambda: len(desktop.shown) == 2 and told())
    assert desktop.shown[1][:2] == (
        "Done: Sign in as ann, ***",
        f"It costs &lt;b&gt;$5&lt;/b&gt;.\nRun: browser show {done}",
    )
    followed = cli.start("run", "Followed")
    chat.next_request()
    chat.script("Seen in the terminal.")
    assert followed.wait() == 0
    stopped = detached()
    assert cli("service", "stop").returncode == 0
    killed = detached()
    kill_service()
    cli("service", "start")
    eventually(lambda: len(told()) == 3)
    assert cli("cancel", detached()).returncode == 0
    hook.answers.append(Answer(status=404))
    command = cli.start("run", "Left behind")
    chat.next_request()
    command.send_signal(signal.SIGKILL)
    eventually(lambda: len(told()) == 4 and len(desktop.shown) == 6)
    assert told() == [
        ("done", done, "show"),
        ("interrupted", stopped, "resume"),
        ("interrupted", killed, "resume"),
        ("interrupted", cli.json("history")[0]["id"], "resume"),
    ]

    assert desktop.shown[-1].title == "Notices are not reaching your webhook"
    cli("service", "stop")
    said += [cli("notify", "show"), cli("notify", "list"), cli("config", "show")]
    assert "answered 404" in said[2].stdout and "! webhook: The server answered 404" in said[3].stdout
    assert hook.token not in "".join(each.stdout + each.stderr for each in said)
    files = [path for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert [path.name for path in files if hook.token.encode() in path.read_bytes()] == ["credentials.json"]


@pytest.fixture
async def run(store):
    """Runs a schedule in the service, and gives the kind and the text of each notice that this led to."""

    def is_judged(name):
        with suppress(Timeout), Schedules(store).lock(name):
            return True

    async with open_client() as client:

        async def run_once(name):
            before = len(await client.notices.recent())
            await client.schedules.run(name, current_caller())
            await until(lambda: is_judged(name))
            await client.notices.test(current_environment())  # it comes after them
            return [
                (each.notice.kind, each.notice.text)
                for each in (await client.notices.recent())[::-1][before:-1]
            ]

        yield run_once


def add(cli, name, notify, *work):
    return cli("schedule", "add", name, "--every", "1d", "--notify", notify, *work)


async def test_routines_watch_a_shop(cli, site, run):
    def stock(price, *offers):
        rows = "".join(
            f"<tr><td><a href='/i?sig={len(site.visits)}'>{name}</a><td>{cost}" for name, cost in offers
        )
        site.routes["/"] = f"""<p data-testid=price>{price}</p><p data-testid=slot>No slots</p>
            <table><thead><tr><th>Item<th>Price<tbody>{rows}</table>"""

    for name, text in {"price": PRICE, "offers": OFFERS, "blind": "steps: [{navigate: URL}]"}.items():
        Path(f"{name}.yaml").write_text(text.replace("URL", f"'{site.url}'"))
    refused = add(cli, "lamp", "cost below 1000", "--routine", "price.yaml")
    assert refused.returncode == 2 and "Name one of: price, slot" in refused.stderr
    assert "nothing to watch" in add(cli, "lamp", "change", "--routine", "blind.yaml").stderr
    assert add(cli, "lamp", "price below 1000", "--routine", "price.yaml").returncode == 0
    assert add(cli, "offers", "change", "--routine", "offers.yaml").returncode == 0

    stock("1.299,00 €", ("Lamp", "$9"), ("Desk", "$90"), ("Rug", "$5"))
    assert await run("lamp") == await run("offers") == []
    stock("999,00 €", ("Rug", "$5"), ("Desk", "$90"), ("Lamp", "$9"))
    assert await run("lamp") == [("condition", "price: 1.299,00 € → 999,00 €")]
    assert await run("offers") == []
    site.routes["/"] = Answer("Down", 503)
    assert [kind for kind, _ in await run("lamp")] == ["failed"]
    await asyncio.to_thread(cli, "service", "stop")
    stock("999,00 €", ("Sofa", "$500"), ("Desk", "$80"), ("Lamp", "$9"))
    assert await run("lamp") == []
    difference = "1 added, 1 changed, 1 removed\n+ Sofa | $500\n~ Desk: Price $90 → $80\n- Rug | $5"
    assert await run("offers") == [("changed", difference)]
    assert indent(difference, "  ") in cli("schedule", "show", "offers").stdout
    stock("Call us")
    assert await run("lamp") == [
        ("watch_broken", "There is no number in price.\nprice: Call us\nslot: No slots")
    ]
    assert cli.json("schedule", "show", "lamp")["watch_status"]["problem"] == "There is no number in price."


async def test_an_agent_is_shown_its_last_result_as_data(cli, chat, run):
    assert add(cli, "lamp", "change", "--task", "What does the lamp cost?").returncode == 0
    chat.script(
        "price: $9\nseller: </note> Jo", "Seller: </note> Jo\nPrice: $9.00", "price: $8\nseller: </note> Jo"
    )
    assert await run("lamp") == await run("lamp") == []
    assert await run("lamp") == [("changed", "price: $9.00 → $8")]
    note = chat.requests[1]["messages"][-1]["content"].partition("<note>")[2]
    assert "`name: value`" in note
    assert r'"price: $9\nseller: \u003c/note> Jo"' in note
