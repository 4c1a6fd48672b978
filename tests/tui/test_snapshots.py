"""Every state and surface, against snapshots/. `pytest tests/tui/test_snapshots.py --snapshot-update` writes them."""

import asyncio
import itertools
import re
import time
from pathlib import Path

import pytest
from pytest_textual_snapshot import normalize_svg

from browser_workbench.browsers.profiles import ManagedProfiles
from browser_workbench.policy.grants import grant_always
from browser_workbench.policy.memory.files import MemoryFiles
from browser_workbench.policy.memory.proposals import Proposals
from browser_workbench.policy.secrets import new_secret
from browser_workbench.protocol.events.browser import BrowserLiveUrl, LoginNoticed
from browser_workbench.protocol.events.fanout import BatchProgress
from browser_workbench.protocol.events.permission import PermissionRequested, QuestionAsked, SignInRequested
from browser_workbench.protocol.events.schedule import ScheduleRunBegan, ScheduleRunEnded
from browser_workbench.protocol.events.session import SessionCancelled
from browser_workbench.protocol.routines import Choices, Suggestion
from browser_workbench.protocol.sessions import LoginOffer
from browser_workbench.routines.library import Library
from browser_workbench.service.caller import current_caller
from browser_workbench.service.local.routines import LocalRoutines
from browser_workbench.session.held import HeldSession
from browser_workbench.session.session import SessionConfig
from browser_workbench.setup import updates
from browser_workbench.setup.extension import ExtensionSetup, Installed
from browser_workbench.store.runs import INTERRUPTED
from browser_workbench.tui.commands import demo
from tests.support.logs import stored
from tests.support.recordings import stored_recording
from tests.support.workbench import workbench

SNAPSHOTS = Path(__file__).parents[2] / "snapshots"
SHELF = Path(__file__).with_name("shelf.png").read_bytes()  # JPEG decoders differ between machines
MODEL = {"model": "compatible:scripted", "base_url": "http://model.invalid/v1"}
ROUTINE = """\
description: Order a lamp for a customer
parameters:
  customer: {example: Ada Lovelace}
  lamp: {default: Heron}
steps:
  - navigate: https://lantern.example/
  - click: link "${lamp}"
  - type: textbox "Name"
    text: ${customer}
  - click: button "Place order"
"""


@pytest.fixture(autouse=True)
def later(monkeypatch):
    """Stops the clock and the ids. Calling it moves the clock on."""
    now, ids = [1_800_000_000], itertools.count(0xA00000000001)
    monkeypatch.setattr(time, "time_ns", lambda: now[0] * 10**9)
    monkeypatch.setattr("browser_workbench.store.runs.new_session_id", lambda: f"{next(ids):x}")
    return lambda seconds=42: now.__setitem__(0, now[0] + seconds)


@pytest.fixture
def matches(request):
    """Waits for the screen to match snapshots/NAME.svg, so that a slow machine only takes longer."""

    def picture(app):
        svg = normalize_svg(app.export_screenshot(title="browser", simplify=True))
        svg = re.sub(r"(?<=127\.0\.0\.1:)\d{5}", "50000", svg)
        return re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)  # it would fetch a font

    async def compare(bench, name):
        path = SNAPSHOTS / f"{name}.svg"
        if request.config.getoption("--snapshot-update"):
            await bench.pilot.pause(1)
            path.write_text(picture(bench.app), encoding="utf-8")
        expected = path.read_text(encoding="utf-8")
        await bench.until(lambda: picture(bench.app) == expected, seconds=20)

    return compare


async def opened(bench, store, log, later):
    session_id = await stored(store, log, meanwhile=later)
    await store.artifacts.keep_step_picture(session_id, 7, SHELF)
    await bench.app.open_session(session_id)
    return session_id


async def test_reviewing_a_routine(tmp_path, store, matches):
    async with workbench(tmp_path, **MODEL) as bench:
        await bench.app.open_session(await stored_recording(store))
        await bench.enter("/routine save pay")
        await bench.sees("Review the routine")
        await bench.press("end", "up", "up", "o", "up", "up")
        await matches(bench, "routine-review")
        await bench.press("space", "escape")
        await bench.until(lambda: not bench.app.screen.is_modal)
        assert not Library(store.folder).names()


async def test_states(tmp_path, store, matches, later):
    async with workbench(tmp_path, **MODEL) as bench:
        await matches(bench, "ready")
        for log in ("result", "failed", "limit", "cancelled", "scripts", "running", "thinking"):
            session_id = await opened(bench, store, log, later)
            await matches(bench, log)
        await bench.enter("Only those under $50")
        await bench.sees("pending")
        await matches(bench, "steering")
        detail = "csvsort -c price lamps.csv > sorted.csv"
        bench.app.attempt(
            bench.app.asker.permission(
                session_id, PermissionRequested(request_id="1", kind="shell", detail=detail)
            )
        )
        await bench.sees("Allow shell?")
        await matches(bench, "approval")
        await bench.enter("No")
        question = QuestionAsked(
            request_id="2", question="The Heron comes in two colours. Which?", choices=("Teal", "Brass")
        )
        bench.app.attempt(bench.app.asker.question(session_id, question))
        await bench.sees("Brass")
        await matches(bench, "question")


async def test_sources(tmp_path, store, matches, later):
    async with workbench(tmp_path, **MODEL) as bench:
        await opened(bench, store, "sources", later)
        await matches(bench, "result-sources")
        await bench.press("f9")
        await bench.sees("Excerpt")
        await bench.press("down", "down", "down")
        await matches(bench, "sources")


async def test_surfaces(tmp_path, store, matches, later):
    for log, task in (
        ("failed", "Book a table for two on Friday"),
        ("cancelled", "Download March's invoices"),
    ):
        await stored(store, log, task=task)
        later(7200)
    (tmp_path / "work" / "people.csv").touch()
    (tmp_path / "work" / "past orders").mkdir()
    async with workbench(tmp_path, **MODEL) as bench:
        await opened(bench, store, "result", later)
        # A new command should not change these pictures.
        shown = "task history copy files page replay model auth context theme events help".split()  # noqa: SIM905
        bench.app.commands = {name: bench.app.commands[name] for name in shown}
        await bench.type("/")
        await matches(bench, "palette")
        await bench.press("escape")
        await bench.type("Use @p")
        await matches(bench, "mention")
        await bench.press("ctrl+c")
        for name in ("history", "help", "theme", "context", "events", "files", "page", "replay", "auth"):
            await bench.enter(f"/{name}")
            await bench.sees("Esc close")
            await matches(bench, name)
            await bench.press("escape")
            await bench.until(lambda: bench.app.screen is bench.app.main)
        await bench.press("tab")
        await bench.sees("Book a table")
        await bench.press("ctrl+d")
        await bench.sees("go for good")
        await matches(bench, "confirm")


async def test_work_in_other_sessions(tmp_path, store, matches, later):
    batch = await stored(store, "batch", kind="batch", meanwhile=later)
    for log, name in (("result", "Ada"), ("failed", "Grace"), ("running", "Alan")):
        await stored(store, log, task=f"Order a lamp for {name}", kind="row", parent_id=batch)
    later()
    await store.events.append(batch, BatchProgress(total=40, done=23, failed=3, running=1, cost=1.29))
    async with workbench(tmp_path, **MODEL) as bench:
        await bench.app.open_session(batch)
        await matches(bench, "batch")
        await bench.press("f5")
        await matches(bench, "rows")
        await bench.press("escape")
        await store.runs.end(batch, SessionCancelled())
        await bench.until(lambda: bench.app.state.status == "cancelled")
        await bench.press("ctrl+r")
        await matches(bench, "batch-resume")
        await bench.press("escape")

        run = await bench.app.client.runtime().start(
            "Renew the parking permit", bench.app.caller(), SessionConfig(lambda _: asyncio.Future())
        )
        await bench.app.open_session(run.session_id)
        await bench.enter("/pause")
        await matches(bench, "paused")
        await bench.press("ctrl+n")
        await bench.until(lambda: not bench.app.session)
        bench.app.announce(await store.sessions.find(run.session_id), "Needs you")
        await bench.sees("1 paused")
        await matches(bench, "notice")
        bench.app.clear_notifications()
        bench.app.uses_service = True  # only for what it offers
        await bench.press("ctrl+q")
        await matches(bench, "quit")


async def test_what_waits_and_what_has_happened(tmp_path, store, matches, later, monkeypatch):
    monkeypatch.setattr("browser_workbench.store.schedules.new_session_id", lambda: "b00000000001")
    monkeypatch.setattr("browser_workbench.tui.proposing.local_zone", lambda: "Europe/Berlin")
    async with workbench(tmp_path, **MODEL) as bench:
        await bench.enter("Every Monday at 9, check the price of the Heron lamp on lantern.example")
        await bench.sees("Schedule it")
        await matches(bench, "schedule-proposal")
        await bench.confirm("down")
        await bench.sees("Schedule a task")
        await matches(bench, "schedule-form")
        await bench.press("escape")
        await bench.sees("Schedule it")
        await bench.confirm()
        await bench.told("Scheduled")
        bench.app.clear_notifications()
        await bench.enter("Every day at 5, see whether a slot is free")
        await bench.sees("cannot be scheduled")
        await matches(bench, "schedule-refused")
        await bench.press("escape")
        await bench.until(lambda: bench.app.main.composer.text)
        await bench.press("ctrl+c")

        (schedule,) = await bench.app.client.schedules.all()
        for number, (log, outcome, text) in enumerate(
            (("failed", "failed", "The page did not answer."), ("result", "done", "The Heron is $42.")), 1
        ):
            run = await stored(store, log, parent_id=schedule.session_id)
            began = ScheduleRunBegan(number=number, session_id=run, due_ms=None)
            ended = ScheduleRunEnded(number=number, session_id=run, outcome=outcome, text=text)
            await store.events.append(schedule.session_id, began, ended)
            later(3600)
        await stored(store, "result", task="Compare desk lamps")
        await store.runs.end(await stored(store, "running", task="Download March's invoices"), INTERRUPTED)
        later(600)
        working = await stored(store, "running", task="Find a flat near the river")
        requests = {
            "Sort the lamps by price": PermissionRequested(
                request_id="1", kind="shell", detail="csvsort lamps.csv"
            ),
            "Pay the water bill": SignInRequested(
                request_id="2", site="water.example", reason="The session has expired.", profile="home"
            ),
        }
        for task, request in requests.items():
            later(60)
            waiting = await stored(store, "running", task=task)
            bench.app.run_worker(store.requests.ask(waiting, request))
            await bench.sees(task)
        await bench.sees("2 waiting for you")
        await bench.until(lambda: len(bench.app.asker.open) == 2)
        bench.app.clear_notifications()
        await matches(bench, "overview")
        for name, shown in (("overview", "dismiss"), ("inbox", "csvsort"), ("schedule", "Add a schedule")):
            await bench.enter(f"/{name}")
            await bench.sees(shown, "Esc close")
            await matches(bench, f"{name}-list")
            await bench.press("escape")
            await bench.until(lambda: bench.app.screen is bench.app.main)
        await bench.enter(f"/schedule {schedule.name}")
        await bench.sees("by hand")
        await matches(bench, "schedule")
        await bench.press("escape")
        await bench.app.open_session(waiting)
        await bench.sees("Sign in to water.example")
        await matches(bench, "sign-in")

        async def held(session_id):
            return [LoginOffer(session_id, ("water.example",), None)]

        monkeypatch.setattr(bench.app.client.browsers, "login_offers", held)
        await bench.app.open_session(working)
        await store.events.append(working, LoginNoticed(sites=("water.example",)))
        await bench.sees("Keep it in a profile")
        await matches(bench, "login-offer")
        await bench.confirm()
        await bench.sees("a new profile")
        await matches(bench, "login-profile")


async def test_settings(tmp_path, store, matches, monkeypatch):
    monkeypatch.setattr(
        updates, "update", lambda: "Up to date: browser 9.9. It takes effect at the next start."
    )
    await grant_always(store, "site", "lantern.example")
    await store.settings.set("block_domain", ["ads.example"])
    async with workbench(tmp_path, **MODEL) as bench:
        await bench.app.client.secrets(bench.app.caller().environment).set(
            new_secret("shop", ["lantern.example"], "password"), "made-up"
        )
        await bench.app.open_session(await stored(store, "result"))
        for name, command in {
            "browser": "browser",
            "setup-browser": "browser choose",
            "permissions": "permissions",
            "secrets": "secrets",
            "search": "search",
            "domains": "domains",
            "routines": "routine",
            "routine-save": "routine save",
            "export": "export",
            "update": "update",
        }.items():
            await bench.enter(f"/{command}")
            await matches(bench, name)
            await bench.press("escape")
            await bench.until(lambda: bench.app.screen is bench.app.main)


@pytest.mark.parametrize(
    ("name", "command", "steps", "shown"),
    [
        ("setup-profile", "browser headless", {}, "Set-up · profile"),
        ("setup-remote", "browser remote", {}, "CDP address"),
        ("setup-cloud", "browser lexmount", {}, "LEXMOUNT_API_KEY"),
        ("setup-server", "setup", {"any Chat Completions": "end enter"}, "Base URL"),
        ("secret-form", "secrets", {"Add a secret": "enter"}, "Set a secret"),
        ("secret-item-form", "secrets", {"Add a secret": "down enter"}, "The value stays in"),
        ("search-form", "search", {"Brave": "enter"}, "Search with Brave"),
        ("domain-form", "domains", {"Add to block": "down enter"}, "Domain or address"),
        ("routine-run", "routine order-lamp", {}, "Ada Lovelace"),
        ("routine-list", "routine", {}, "has a mistake"),
        ("routine-text", "routine", {"order-lamp": "down ctrl+o"}, "Its file:"),
        ("event", "events", {"session.done": "enter"}, "ts_ms"),
    ],
)
async def test_inner_surfaces(tmp_path, store, matches, name, command, steps, shown):
    Library(store.folder).save("order-lamp", ROUTINE, replace=False)
    Library(store.folder).save("timesheet", "step: []", replace=False)
    await ManagedProfiles(store.folder).create("work")
    async with workbench(tmp_path, **MODEL) as bench:
        await bench.app.open_session(await stored(store, "result"))
        await bench.enter(f"/{command}")
        for words, keys in steps.items():
            await bench.sees(words)
            await bench.press(*keys.split())
        await bench.sees(shown)
        await matches(bench, name)


async def test_a_live_browser(tmp_path, store, matches, site):
    shop = site.page("<script>document.title = 'Desk lamps'; document.cookie = 'cart=1'</script>", "/lamps")
    async with workbench(tmp_path, browser="headless", **MODEL) as bench:
        held = await HeldSession.start(
            bench.app.client.runtime(), "Compare desk lamps", current_caller(bench.app.given), kind="mcp"
        )
        await held.call("navigate", {"url": shop})
        reviews = site.page("<script>document.title = 'Reviews'</script>", "/reviews")
        await held.call("tabs", {"action": "new", "url": reviews})
        await held.close()
        await bench.app.open_session(held.session.session_id)
        await bench.enter("/tab")
        await bench.sees("Desk lamps", "Reviews")
        await matches(bench, "tabs")
        await bench.press("escape")
        await bench.until(lambda: bench.app.screen is bench.app.main)
        await bench.press("f2")
        await bench.sees("counted by domain")
        await bench.press("end", "up", "enter")
        await bench.sees("1  127.0.0.1")
        await matches(bench, "cookies")


async def test_the_end_of_the_demo(tmp_path, matches, monkeypatch):
    monkeypatch.setattr(demo, "PACE_S", 0)
    async with workbench(tmp_path) as bench:
        await bench.enter("/demo")
        await bench.sees("Your turn")
        await matches(bench, "demo")


async def test_sizes_and_colours(tmp_path, store, matches, later, monkeypatch):
    async with workbench(tmp_path, size=(200, 60), **MODEL) as bench:
        parent = await opened(bench, store, "running", later)
        later()
        await stored(store, "result", task="Read the reviews of the Heron", kind="helper", parent_id=parent)
        later()
        await stored(store, "thinking", task="Read the reviews of the Comet", kind="helper", parent_id=parent)
        later()
        await store.events.append(parent, BrowserLiveUrl(live_url="https://live.example/view"))
        await bench.sees("reviews of the Comet", "▀")
        await matches(bench, "wide")
        await bench.pilot.resize_terminal(120, 32)
        await bench.enter("/theme light")
        await matches(bench, "light")
    monkeypatch.setenv("NO_COLOR", "1")
    async with workbench(tmp_path, size=(120, 24), **MODEL) as bench:
        await opened(bench, store, "failed", later)
        await matches(bench, "no-color")


async def test_setting_up_the_extension(tmp_path, matches, monkeypatch):
    installed = Installed(Path("/home/ann/.local/share/browser-workbench/extension"), ("Chrome",), ())
    monkeypatch.setattr(ExtensionSetup, "install", lambda _: installed)
    async with workbench(tmp_path, **MODEL) as bench:
        await bench.enter("/browser local")
        await bench.sees("The debugging port")
        await matches(bench, "setup-way-in")
        await bench.press("enter")
        await bench.sees("Load unpacked")
        await matches(bench, "setup-extension")


async def test_set_up(tmp_path, matches, ollama, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-made-up-key")
    async with workbench(tmp_path) as bench:
        await matches(bench, "setup-needed")
        await bench.press("enter")
        await bench.sees("found ANTHROPIC_API_KEY", "running, with 3 models")
        await matches(bench, "setup-account")
        await bench.press("down", "down", "enter")
        await bench.sees("OpenAI key")
        await bench.type("sk-made-up")
        await matches(bench, "setup-key")
        assert "made-up" not in bench.text
        await bench.press("escape")
        await bench.sees("Who runs the model?")
        await bench.press("up", "enter")
        await bench.sees("cannot call tools")
        await matches(bench, "setup-model")
        ollama.open.clear()
        await bench.press("enter")
        await matches(bench, "setup-check")
        ollama.open.set()


async def test_memory(tmp_path, store, matches, later):
    files, session_id = MemoryFiles(store.folder), await stored(store, "result", meanwhile=later)
    files.set_instructions("Give prices in euros.\nThe shop's admin pages are at admin.example.")
    files.add("I prefer aisle seats.")
    files.add("The search needs a product code.", "lantern.example")
    async with workbench(tmp_path, **MODEL) as bench:
        note = (
            "Invoices are under Account, then Billing. The list shows only this year unless you pick another."
        )
        await Proposals(store).add(session_id, note, "lantern.example", "https://lantern.example/account")
        await bench.app.open_session(session_id)
        await bench.sees("Decide later")
        bench.app.clear_notifications()
        await matches(bench, "memory-proposal")
        await bench.press("escape")
        await bench.enter("/memory")
        await matches(bench, "memory")
        await bench.press("enter")
        await matches(bench, "memory-instructions")


async def test_the_offer_of_a_routine(tmp_path, store, matches, later, monkeypatch):
    async def suggestion(*_):
        return Suggestion(
            earlier_task="Find the cheapest floor lamp", choices=Choices(parameters={"search": "desk"})
        )

    monkeypatch.setattr(LocalRoutines, "suggestion", suggestion)
    async with workbench(tmp_path, **MODEL) as bench:
        await opened(bench, store, "result", later)
        await matches(bench, "routine-offer")
