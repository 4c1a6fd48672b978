"""What adding a schedule checks, and what it stores."""

from pathlib import Path

import pytest

from browser_workbench.models.keys import ProviderKey
from browser_workbench.models.providers import PROVIDERS
from browser_workbench.policy.secrets import new_secret
from browser_workbench.protocol.schedules import Need, Proposal, Work
from browser_workbench.protocol.tasks import BatchSettings
from browser_workbench.protocol.timing import every
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.service.local import LocalClient
from browser_workbench.util.errors import UsageError
from tests.support.running import install

ROUTINES = {
    "greet": 'parameters: {name: }\nsteps:\n- navigate: https://shop.example/\n- type: textbox "Name"\n  text: ${name}\n',
    "enter": 'parameters: {word: }\nsteps:\n- navigate: https://shop.example/\n- type: textbox "Password"\n  text: ${word}\n',
    "login": 'steps:\n- navigate: https://shop.example/\n- type: textbox "Password"\n  text: <secret>shop</secret>\n',
    "pay": 'steps:\n- navigate: https://www.shop.example/\n- click: button "Pay now"\n',
    "command": "steps:\n- call: exec_command\n  with: {cmd: date}\n",
    "attach": 'steps:\n- upload: button "File"\n  paths: gone.pdf\n',
    "broken": 'steps:\n- clik: button "Save"\n',
}
GREET = {"routine": "greet", "values": {"name": "Bo"}}
OPENAI = {"model": "openai:gpt"}


@pytest.fixture
async def client(tmp_path):
    opened = await LocalClient.open(tmp_path / "state")
    (tmp_path / "state/routines").mkdir()
    for name, text in ROUTINES.items():
        (tmp_path / f"state/routines/{name}.yaml").write_text(text)
    Path("people.csv").write_text("name\nAda\n")
    yield opened
    await opened.close()


def proposal(work, **fields):
    return Proposal(**{"name": "job", "timing": every("1h", "UTC"), "work": Work(**work)} | fields)


def stored_bytes(client):
    return b"".join(each.read_bytes() for each in client.state_folder.glob("state.db*"))


async def test_a_bad_schedule_names_its_fault_and_stores_nothing(client, chat, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    cases = [
        ("cannot name a schedule", proposal(GREET, name="../x"), {}),
        ("either --routine", proposal({}), {}),
        ("either --routine", proposal(GREET | {"task": "Look"}), {}),
        ("is empty", proposal({"task": " "}), {}),
        ("for a routine", proposal({"task": "Look", "heal": True}), {}),
        ("for a batch", proposal(GREET | {"sheet": "A"}), {}),
        ("--keep", proposal(GREET, keep=0), {}),
        ("--max-daily-cost", proposal(GREET, max_daily_cost=float("nan")), {}),
        ("no routine gret. Did you mean", proposal({"routine": "gret"}), {}),
        ("`clik` is not a step", proposal({"routine": "broken"}), {}),
        ("needs name", proposal({"routine": "greet"}), {}),
        ("no parameter `nmae`", proposal({"routine": "greet", "values": {"nmae": "Bo"}}), {}),
        ("browser secrets set shop", proposal({"routine": "login"}), {}),
        ("browser secrets set bank", proposal({"task": "Use <secret>bank</secret>"}), {}),
        ("gone.pdf", proposal({"routine": "attach"}), {}),
        ("wrok", proposal(GREET), {"profile": "wrok"}),
        ("not among the sites", proposal(GREET), {"allow_domain": ["other.example"]}),
        (
            "has blocked shop.example",
            proposal({"task": "Look at shop.example"}),
            {"block_domain": ["shop.example"]},
        ),
        ("read-only", proposal(GREET), {"read_only_domain": ["shop.example"]}),
        ("--allow shell", proposal({"routine": "command"}), {}),
        ("--allow act", proposal(GREET), {"ask_domain": ["shop.example"]}),
        ("bounded", proposal({"routine": "command"}), {"mode": "bounded", "allow": ["shell"]}),
        ("no MCP server mail", proposal({"task": "Look"}), {"allow": ["mcp:mail"]}),
        ("no key for openai", proposal({"task": "Look"}), OPENAI),
        ("no key for openai", proposal(GREET | {"heal": True}), OPENAI),
        ("no-chromium", proposal(GREET), {"chromium": "/no-chromium"}),
        ("not set up", proposal(GREET), {"browser": "cloud"}),
        ("Cannot make output folders", proposal(GREET), {"output_dir": "people.csv/out"}),
        ("working folder", proposal(GREET), {"cwd": "nowhere"}),
        ("--storage-state", proposal(GREET), {"storage_state": "gone.json"}),
        ("--proxy may hold", proposal(GREET), {"proxy": "http://ada:hunter22@127.0.0.1:1"}),
        ("--cdp may hold", proposal(GREET), {"cdp": "ws://127.0.0.1:1/?token=hunter22"}),
        ("gone.csv", proposal({"routine": "greet", "rows": "gone.csv"}), {}),
        ("city", proposal({"task": "Find {city}", "rows": "people.csv"}), {}),
        (
            "format",
            proposal({"task": "{name}", "rows": "people.csv", "settings": BatchSettings(output="o.txt")}),
            {},
        ),
        ("hold a password", proposal({"routine": "enter", "values": {"word": "hunter"}}), {}),
        *(
            ("hold a password", proposal({"task": each}), {})
            for each in (
                "Use the password hunter22",
                "My password is swordfish. Look",
                "The PIN: 4711",
                "Sign in to shop.example as ada and password swordfish",
                "Log in to shop.example with ada / hunter22",
                "Log in as ada with hunter22",
                "Open https://ada:hunter@shop.example/",
            )
        ),
    ]
    for fault, proposed, options in cases:
        with pytest.raises(UsageError, match=fault):
            await client.schedules.add(proposed, current_caller(options))
            pytest.fail(f"{proposed.work.task or proposed.work.routine} was added with {options}")
    assert (await client.schedules.all(), await client.history.search()) == ([], [])
    assert b"hunter" not in stored_bytes(client)


async def test_words_about_passwords_are_no_password(client, chat):
    await client.secrets(current_environment()).set(
        new_secret("shop", ["shop.example"], "password"), "swordfish"
    )
    for task in (
        "Tell me if the password reset page works",
        "Log in as ada@shop.example with the password <secret>shop</secret>",
        "Check whether the password is expired, and the price of order ab1234",
        "Log in to shop.example and find order ab1234",
        "Download the boarding pass LH4711, and pin message 3",
        "Sign in with the password saved in the browser",
    ):
        await client.schedules.check(proposal({"task": task}), current_caller())
    await client.schedules.check(
        proposal({"routine": "enter", "values": {"word": "<secret>shop</secret>"}}), current_caller()
    )
    with pytest.raises(UsageError, match="hold a password"):
        await client.schedules.check(proposal({"task": "Type swordfish"}), current_caller())


async def test_what_is_only_in_a_variable_is_refused_and_never_stored(client, monkeypatch):
    key, task, login = (
        "sk-only-in-a-variable-1234",
        proposal({"task": "Look"}),
        proposal({"routine": "login"}, name="in"),
    )
    variables = {
        "OPENAI_API_KEY": key,
        "OPENAI_BASE_URL": "http://127.0.0.1:1/v1",
        "PRIVATE_NOTE": "canary-77",
    }
    secret = {
        "BROWSER_WORKBENCH_SECRET_SHOP": "swordfish",
        "BROWSER_WORKBENCH_SECRET_SHOP_DOMAIN": "shop.example",
    }
    for name, value in (variables | secret | {"LANG": "de_DE.UTF-8"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(
        UsageError, match=r"only in OPENAI_API_KEY.*browser auth login openai --base-url http://127"
    ):
        await client.schedules.add(task, current_caller(OPENAI))
    with pytest.raises(
        UsageError, match=r"only in a variable.*browser secrets set shop --domain shop.example"
    ):
        await client.schedules.add(login, current_caller())

    ProviderKey(PROVIDERS["openai"], current_environment()).save(key)
    await client.secrets(current_environment()).set(
        new_secret("shop", ["shop.example"], "password"), "swordfish"
    )
    with pytest.raises(UsageError, match="is not sent to"):
        await client.schedules.add(task, current_caller(OPENAI | {"base_url": "http://127.0.0.1:2/v1"}))
    assert (await client.schedules.add(task, current_caller(OPENAI))).options[
        "base_url"
    ] == "http://127.0.0.1:1/v1"
    await client.schedules.add(login, current_caller())
    stored = stored_bytes(client)
    assert b"de_DE.UTF-8" in stored and not any(
        each.encode() in stored for each in (key, "swordfish", "canary-77")
    )

    monkeypatch.setenv("https_proxy", "http://ada:hunter22@127.0.0.1:1")
    with pytest.raises(UsageError, match="https_proxy holds a password"):
        await client.schedules.check(proposal(GREET, name="third"), current_caller())


async def test_the_users_own_browser_needs_its_sites_and_irreversible_steps_confirmed(client, tmp_path):
    install(tmp_path / "home/.config/google-chrome")
    paying, local = proposal({"routine": "pay"}), current_caller({"browser": "local"})
    assert (await client.schedules.check(paying, current_caller())).needs == ()
    needs = (await client.schedules.check(paying, local)).needs
    assert needs == (
        Need(kind="site", subject="shop.example"),
        Need(kind="irreversible", subject="shop.example"),
    )
    with pytest.raises(UsageError, match="--allow irreversible"):
        await client.schedules.add(paying, local, needs[:1])
    assert (await client.schedules.add(paying, local, [*needs, Need(kind="shell")])).grants == needs


async def test_a_name_is_taken_until_it_is_replaced(client):
    first = await client.schedules.add(proposal(GREET), current_caller({"allow": ["shell"]}))
    other = proposal({"routine": "pay"}, name="JOB", timing=every("5m", "UTC"))
    with pytest.raises(UsageError, match="The schedule job exists"):
        await client.schedules.add(other, current_caller())
    second = await client.schedules.add(other, current_caller(), replace=True)
    assert (second.session_id, second.grants, second.timing.seconds) == (first.session_id, (), 300)
    assert [each.task for each in await client.history.search()] == ["Schedule JOB: Routine pay"]


async def test_a_task_cannot_add_or_resume_a_schedule(client):
    await client.schedules.add(proposal(GREET), current_caller())
    inside = current_caller().model_copy(update={"environment": current_environment().inside("0123456789ab")})
    for attempt in (
        client.schedules.add(proposal(GREET, name="mine"), inside),
        client.schedules.resume("job", inside),
    ):
        with pytest.raises(UsageError, match="A task cannot"):
            await attempt
