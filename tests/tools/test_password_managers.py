"""Secrets that stay in 1Password or Bitwarden."""

import asyncio
from dataclasses import replace

import pyotp
import pytest

from browser_workbench.policy import keyrings
from browser_workbench.policy.password_managers.items import Reference, reference_in
from browser_workbench.policy.secrets import Vault, new_secret
from browser_workbench.protocol.events.tool import ToolFailed
from browser_workbench.protocol.refusals import Refusal
from browser_workbench.protocol.schedules import Proposal, Work
from browser_workbench.protocol.timing import every
from browser_workbench.routines.routine import parse_routine
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.service.schedules.checks import review
from browser_workbench.session.runners import check_ready
from browser_workbench.util import scopes
from browser_workbench.util.errors import UsageError
from browser_workbench.util.redaction import redact
from tests.support.chat import call
from tests.support.password_managers import KEY, PASSWORD, SESSION, VAULT_ID, Managers, bw_id, login, op_id
from tests.support.passwords import holders_of
from tests.support.rules import code_of, context_of, is_gone
from tests.support.waiting import until

WIKI = "<secret>wiki</secret>"
BOTH = pytest.mark.parametrize("manager", ["1password", "bitwarden"])


@pytest.fixture
def managers(tmp_path, monkeypatch):
    return Managers(tmp_path / "programs", monkeypatch)


def another_process():
    return scopes.within(scopes.Scoping(scopes.Scope(), others=()))


async def link(store, written, kind="password", name="wiki", domain="127.0.0.1"):
    with another_process():
        secret = new_secret(name, [domain], kind)
        return await Vault(store, current_environment()).link(secret, reference_in(written))


async def value_of(store, name="wiki"):
    with another_process():
        vault = Vault(store, current_environment())
        return await vault.fill(f"<secret>{name}</secret>", "http://127.0.0.1", password=True)


@BOTH
async def test_an_item_is_read_for_its_own_site_alone_and_never_comes_back(
    sessions, shared_runtime, managers, site, monkeypatch, manager
):
    password = f"{PASSWORD} {manager}"  # which no other test has had masked
    managers.hold(login("Wiki", password))
    await link(shared_runtime.store, f"{manager}:wiki")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-model-0123456789")
    monkeypatch.setenv("OP_CONNECT_HOST", "https://connect.corp.test")
    monkeypatch.setenv("BW_RESPONSE", "true")
    hands, set_up = await sessions(allow=["shell", "script"]), len(managers.calls)
    form = (
        "<input aria-label=User><input type=password aria-label=Password oninput='shown.textContent = value'>"
    )
    site.page(f"{form}<p id=shown></p><button onclick='tell(shown.textContent)'>Go</button>")
    await hands("navigate", url=site.other)
    assert code_of(await hands.on("Password", "type", text=WIKI)) == "secret_domain"
    await hands("navigate", url=site.url)
    assert code_of(await hands.on("User", "type", text=WIKI)) == "secret_field"
    assert len(managers.calls) == set_up
    for _ in range(2):
        await hands.on("Password", "type", text=WIKI)
    await hands.on('"Go"')
    assert site.told == [password] and WIKI in await hands("observe")
    [asked] = managers.calls[set_up:]
    assert "OPENAI_API_KEY" not in asked["variables"] and SESSION not in str(asked["words"])
    assert (await hands("exec_command", cmd="env | grep -cE '^(OP_|BW_SESSION)'")).split()[-1] == "0"
    script = "import os; print([name for name in os.environ if name.startswith(('OP_', 'BW_SESSION'))])"
    assert "[]" in await hands("browser_script", code=script)
    assert redact(SESSION) == "***"
    for value in ("tr0ub4dor", SESSION):
        assert holders_of(value, shared_runtime.store.folder) == []


@pytest.mark.parametrize(
    ("meanwhile", "typed"),
    [("chat.focus()", [PASSWORD, ""]), ("pass.disabled = true; chat.focus()", ["", ""])],
)
async def test_a_value_that_waited_for_a_prompt_goes_into_no_other_field(
    sessions, shared_runtime, managers, site, meanwhile, typed
):
    await link(shared_runtime.store, "1password:Wiki")
    managers.hold(login("Wiki"), fault="prompt")
    hands = await sessions()
    await hands.open("<input id=pass type=password aria-label=Password><input id=chat>")
    page = context_of(hands).pages.connected.current.session

    async def evaluate(code):
        return (await page.send("Runtime.evaluate", {"expression": code, "returnByValue": True}))["result"]

    typing = asyncio.create_task(hands.on("Password", "type", text=WIKI))
    await until(lambda: len(managers.calls) == 2, 30)
    await evaluate(meanwhile)
    managers.approve()
    await typing
    assert (await evaluate("[pass.value, chat.value]"))["value"] == typed


async def test_a_value_that_waited_for_a_prompt_goes_into_no_other_sites_dialog(
    sessions, shared_runtime, managers, site
):
    await link(shared_runtime.store, "1password:Wiki")
    managers.hold(login("Wiki"), fault="prompt")
    hands = await sessions()
    site.page("<script>tell(String(prompt('Password')))</script>", "/next")
    await hands.open(f"""<button onclick="prompt('Password'); location = '{site.other}/next'">Go</button>""")
    await hands.on('"Go"')
    tab = context_of(hands).pages.connected.current
    answering = asyncio.create_task(hands("dialog", accept=True, text=WIKI))
    await until(lambda: len(managers.calls) == 2, 30)
    await tab.session.send("Page.handleJavaScriptDialog", {"accept": False})  # as the user would
    await until(lambda: tab.dialog and tab.dialog["url"].startswith(site.other), 30)
    managers.approve()
    assert code_of(await answering) == "no_dialog"
    await hands("dialog", accept=False)
    await until(lambda: site.told, 30)
    assert site.told == ["null"]


@BOTH
async def test_it_follows_its_item_through_a_new_name_password_and_user(store, managers, manager):
    await Vault(store, current_environment()).set(new_secret("wiki", ["127.0.0.1"], "password"), "older-one")
    assert (await link(store, f"{manager}:Wiki")).username == "ann@corp.test"
    assert holders_of("older-one", store.folder) == []
    await link(store, f"{manager}:Wiki", "totp", "code")
    managers.hold(login("Old wiki", "r0tated-since", username="bo", totp=KEY), login("Wiki", "a-stranger"))
    assert await value_of(store) == "r0tated-since"
    assert pyotp.TOTP(KEY).verify(await value_of(store, "code"), valid_window=1)
    assert [each.username for each in await Vault(store, current_environment()).list()] == ["bo", "bo"]
    assert holders_of(KEY, store.folder) == []


async def test_a_bitwarden_name_is_matched_whole_however_its_accents_are_typed(store, managers):
    managers.hold(login("Café Work"), login("Café"), login("Wiki Work"), login("Wiki"))
    for written, number in [("bw:cafe\u0301", 1), ("Bitwarden: WIKI ", 3)]:
        assert (await link(store, written)).item.item == bw_id(number)


async def test_a_copied_reference_names_any_field(store, managers):
    managers.hold(login("Wiki", pin="4471", totp=KEY))
    linked = await link(store, ' "op://Work/Wiki/more/card pin"\r\n')
    assert linked.item == Reference("1password", op_id(0), VAULT_ID, "more/card pin", "Wiki")
    assert reference_in(linked.item.written) == replace(linked.item, title="")
    assert await value_of(store) == "4471"
    with pytest.raises(UsageError, match="--totp"):
        await link(store, "op://Work/Wiki/one-time password?attribute=otp")


@pytest.mark.parametrize(
    ("written", "kind", "words"),
    [
        ("1password:Twin", "password", f'Several.*\n  {op_id(1)} "Twin" in Work\n  {op_id(2)}'),
        ("bitwarden:Twin", "password", f"Several.*\n  {bw_id(1)} Twin ann@corp.test\n  {bw_id(2)}"),
        ("bitwarden:Wik", "password", f"No Bitwarden login is named 'Wik'.*\n  {bw_id(0)} Wiki"),
        ("bitwarden:Shop", "password", "bw sync"),
        (f"bitwarden:{bw_id(3)}", "password", "in the trash"),
        ("1password:Locked session", "password", "no 1Password item 'Locked session'.*op item list"),
        ("op://Home/Wiki", "password", "op vault list"),
        ("op://Work/Wiki/pin", "password", "has no field 'pin'"),
        ("bitwarden:Wiki", "totp", "has no one-time code"),
        ("bitwarden:--help", "password", "for a flag. Give its ID"),
        ("op://-x/Wiki", "password", "for a flag. Give its ID"),
        ("op://Work", "password", "Write op://VAULT/ITEM"),
        ("bw:", "password", "name is missing"),
        (PASSWORD, "password", "does not name an item"),
    ],
)
async def test_a_bad_item_is_refused_and_the_old_secret_stays(store, managers, written, kind, words):
    managers.hold(login("Wiki"), login("Twin"), login("twin"), login("Gone", deleted="2026-01-02"))
    await Vault(store, current_environment()).set(new_secret("wiki", ["127.0.0.1"], "password"), "older-one")
    with pytest.raises(UsageError, match=words) as error:
        await link(store, written, kind)
    assert "tr0ub4dor" not in error.value.args[0] and await value_of(store) == "older-one"


@BOTH
async def test_a_program_that_fails_names_the_next_step_and_is_not_quoted(
    store, managers, monkeypatch, manager
):
    async def failure():
        with pytest.raises(UsageError) as error:
            await link(store, f"{manager}:Wiki")
        assert "tr0ub4dor" not in error.value.args[0]
        return str(error.value)

    managers.hold(fault="crash")
    assert "To see why, run" in await failure()
    managers.hold(fault="garbage")
    assert "no item. Update it" in await failure()
    managers.hold(fault="flood")
    assert "over 20 MB" in await failure()
    managers.hold(login("Wiki"))
    managers.lock()
    assert {"1password": "op signin", "bitwarden": "bw unlock"}[manager] in await failure()
    managers.hold(fault="prompt")
    monkeypatch.setattr(keyrings, "PROMPT_TIMEOUT_S", 0.3)
    assert "did not answer" in await failure()
    monkeypatch.setenv("PATH", "/nowhere")
    assert "not on the PATH. Install it: https://" in await failure()


async def test_a_daemon_that_the_program_leaves_holds_up_neither_an_answer_nor_a_stop(store, managers):
    try:
        managers.hold(login("Wiki"), fault="prompt", daemon=True)
        asking = asyncio.create_task(link(store, "1password:Wiki"))
        await until(lambda: managers.calls, 30)
        asking.cancel()
        await until(lambda: asking.done() and is_gone(managers.calls[0]["pid"]), 10)
        managers.hold(login("Wiki"), daemon=True)
        assert (await link(store, "1password:Wiki")).item.title == "Wiki"
    finally:
        managers.approve()


async def test_runs_that_begin_together_share_one_reading(store, managers):
    await link(store, "bitwarden:Wiki")
    with another_process():
        await asyncio.gather(*(Vault(store, current_environment()).require(["wiki"]) for _ in range(5)))
        assert len(managers.calls) == 2
        managers.lock()
        with pytest.raises(UsageError, match="locked"):
            await Vault(store, current_environment()).require(["wiki"])


@BOTH
async def test_tasks_routines_and_schedules_check_ahead(runtime, managers, chat, manager):
    await link(runtime.store, f"{manager}:Wiki")
    proposal = Proposal(name="job", timing=every("1h", "UTC"), work=Work(task=f"Sign in with {WIKI}"))
    with pytest.raises(UsageError, match=f"this shell's sessions.*browser secrets session save {manager}"):
        await review(runtime, proposal, current_caller({}))
    managers.lock()
    routine = parse_routine(f'steps:\n- type: textbox "Password"\n  text: {WIKI}\n', "enter")
    with pytest.raises(UsageError, match=r"The secret wiki cannot be read.*locked"):
        await check_ready(runtime, routine, current_caller({}))
    with pytest.raises(UsageError, match="locked"):
        await runtime.start(f"Sign in with {WIKI}", current_caller({}))
    vault = Vault(runtime.store, current_environment())
    await vault.save_session(manager, f"{SESSION}\n")
    _, definition = await review(runtime, proposal, current_caller({}))
    assert SESSION not in definition.model_dump_json() and await value_of(runtime.store) == PASSWORD
    await vault.forget_session(manager)
    with pytest.raises(UsageError, match="locked"):
        await value_of(runtime.store)


@pytest.mark.parametrize("by_helper", [False, True])
async def test_a_session_goes_on_only_once_it_can_mask_what_was_typed(
    runtime, managers, chat, site, by_helper
):
    async def go_on():
        await (await runtime.resume(session.session_id, current_caller({}), "Are you in?")).finished

    password = f"kept-by-the-s1te-{by_helper}"
    managers.hold(login("Wiki", password))
    await link(runtime.store, "bitwarden:Wiki")
    url = site.page("<input type=password aria-label=Password>")
    chat.script("Later.", call("navigate", url=url), call("type", ref='"Password"', text=WIKI), "In.")
    with another_process():
        session = await runtime.start("Sign in", current_caller({}))
        await session.finished
        if by_helper:
            helper = await runtime.start(
                "Do it", current_caller({}), kind="helper", parent_id=session.session_id
            )
            await helper.finished
            await runtime.browsers.release(helper.session_id)
        else:
            await go_on()
    await runtime.browsers.release(session.session_id)
    chat.script("Yes.", "Still.")
    with another_process():
        managers.lock()
        with pytest.raises(UsageError, match=r"may still show.*wiki.*locked"):
            await go_on()
        managers.unlock()
        assert redact(password) == password
        await go_on()
        assert redact(password) == WIKI
        managers.lock()
        await go_on()


async def test_a_secret_that_was_never_typed_does_not_hold_up_a_follow_up(runtime, managers, chat, site):
    await link(runtime.store, "bitwarden:Wiki")
    url = site.page("<input type=password aria-label=Password>")
    managers.lock()
    filling = call("fill", fields=[{"ref": '"Password"', "value": WIKI}])
    chat.script(call("navigate", url=url), filling, "Skipped.")
    with another_process():
        session = await runtime.start("Sign in", current_caller({}))
        assert "Bitwarden is locked" in (await session.wait()).error
    failed = await runtime.store.events.read(session.session_id, types=(ToolFailed,))
    assert [each.payload.code for each in failed] == ["unavailable"] * 2
    asked = len(managers.calls)
    with another_process():
        await (await runtime.resume(session.session_id, current_caller({}), "Skip it")).finished
    assert len(managers.calls) == asked


async def test_a_task_can_widen_nothing(store, managers):
    await link(store, "bitwarden:Wiki", domain="corp.test")
    vault, secret = Vault(store, current_environment().inside("abc")), new_secret("x", ["a.test"], "password")
    for attempt in (
        vault.link(secret, reference_in("bitwarden:Wiki")),
        vault.allow_http("wiki", "corp.test"),
        vault.set(replace(secret, http_host="a.test:80"), "a-value"),
        vault.save_session("bitwarden", SESSION),
    ):
        with pytest.raises(UsageError, match="A task cannot"):
            await attempt
    with pytest.raises(Refusal, match="only over HTTPS"):
        await vault.fill(WIKI, "http://corp.test", password=True)


def test_the_command_line_links_lists_and_examines(cli, managers):
    words = ("wiki", "--domain", "corp.test", "--from", "1password:wiki", "--allow-http", "wiki.corp.test")
    assert cli("secrets", "set", *words).returncode == 0
    assert cli("secrets", "list").stdout == (
        "wiki  corp.test  as ann@corp.test  "
        "(password fields, from 1Password item 'Wiki', also over HTTP at wiki.corp.test:80)\n"
    )
    managers.lock()
    assert any(line.split()[:2] == ["problem", "1password"] for line in cli("doctor").stdout.splitlines())
