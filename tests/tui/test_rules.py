"""/permissions, /secrets, /search and /domains."""

from browser_workbench.policy.grants import lasting_grants
from tests.support.chat import call, tool_replies
from tests.support.password_managers import Managers, login
from tests.support.search import SearchApis
from tests.support.workbench import workbench


async def test_what_was_always_allowed_is_listed_and_revoked(tmp_path, chat, store):
    async with workbench(tmp_path) as bench:
        chat.script(call("exec_command", cmd="echo [b]one[/b]"), "Ran it.")
        await bench.enter("Run it")
        await bench.sees("Allow shell?", "echo [b]one[/b]")
        await bench.until(lambda: bench.app.main.card.armed)
        await bench.press("down", "down", "enter")
        await bench.sees("Ran it.")
        assert await lasting_grants(store) == {("shell", "")}
        await bench.enter("/permissions")
        await bench.sees("Mode: standard", "run commands", "always")
        await bench.press("enter")
        await bench.sees("Nothing lasting")
        await bench.press("escape")
        chat.script(call("exec_command", cmd="echo two"))
        await bench.enter("Again")
        await bench.sees("Allow shell?", "echo two")


async def test_a_secret_is_added_unseen_and_removed(tmp_path, chat):
    async with workbench(tmp_path) as bench:
        vault = bench.app.client.secrets(bench.app.caller().environment)
        await bench.enter("/secrets")
        await bench.sees("Add a secret")
        await bench.press("enter")
        await bench.sees("Set a secret")
        for text in ("Bank", "https://bank.test/login", "ann", "correct horse "):
            await bench.enter(text)
        assert "horse" not in bench.text
        await bench.press("enter")
        await bench.sees("password fields")
        assert [each.username for each in await vault.list()] == ["ann"]
        assert (
            await vault.fill("<secret>bank</secret>", "https://bank.test", password=True) == "correct horse "
        )
        await bench.press("ctrl+o")
        await bench.sees("over plain HTTP")
        await bench.enter("old.bank.test:8080")
        await bench.sees("HTTP too")
        assert [each.http_host for each in await vault.list()] == ["old.bank.test:8080"]
        await bench.press("ctrl+d")
        await bench.sees("Remove this secret?")
        await bench.press("enter")
        await bench.sees("❯ Add a secret")
        assert await vault.list() == []


async def test_a_secret_is_pointed_to_an_item_and_a_fault_keeps_the_form(tmp_path, chat, monkeypatch):
    managers = Managers(tmp_path / "programs", monkeypatch)
    managers.hold(fault="crash")
    async with workbench(tmp_path) as bench:
        await bench.enter("/secrets")
        await bench.sees("Add from a password manager")
        await bench.press("down", "enter")
        await bench.sees("The value stays in")
        for text in ("wiki", "corp.test", "op://Work/Wiki"):
            await bench.enter(text)
        await bench.press("enter")
        await bench.sees("failed with status")
        managers.hold(login("Wiki"))
        await bench.press("enter")
        await bench.sees("ann@corp.test · in 1Password")


async def test_a_search_api_is_chosen_tried_and_turned_off(tmp_path, chat, site, monkeypatch):
    apis = SearchApis(site, monkeypatch)
    async with workbench(tmp_path) as bench:

        async def pick(shown, *keys):
            await bench.enter("/search")
            await bench.sees(shown)
            await bench.press(*keys, "enter")

        await pick("No search API", "end")
        await bench.sees("Search with SearXNG")
        await bench.enter(apis.url("searxng"))
        await bench.told("Your next task can search")
        await pick("Try it")
        await bench.told("Results: 1")
        await pick("Turn it off", "end")
        await bench.told("No search API")


async def test_a_block_binds_the_live_task_at_once_and_can_be_removed(tmp_path, chat, site, store):
    async with workbench(tmp_path) as bench:
        await bench.enter("Look around")
        await bench.sees("Type to steer")
        await bench.enter("/domains block a..b")
        await bench.told("is not a domain")
        bench.app.main.composer.text = ""
        await bench.enter(f"/domains block {site.other}/page")
        await bench.told("never contact")
        chat.script(call("navigate", url=site.other), "Could not.")
        await bench.sees("Could not.")
        assert tool_replies(chat.requests[-1])[0].startswith("refused: domain_blocked") and site.visits == []
        await bench.enter("/domains")
        await bench.sees("❯ localhost")
        await bench.press("ctrl+d")
        await bench.sees("❯ Add to allow")
        assert (await store.settings.all())["block_domain"] == []
