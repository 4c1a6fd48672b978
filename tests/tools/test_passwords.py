"""A password that was typed is gone from what was stored, and still works on its own site."""

import base64
import json
import re

import pytest

from browser_workbench.protocol.events.model import ModelDelta
from tests.support.passwords import NAME, holders_of
from tests.support.rules import code_of, context_of, logged
from tests.support.site import Answer

FIELD = "<input type=password aria-label=Key oninput='tell(value)'>"


@pytest.fixture
def password(request):
    """Its own for each test, since the process remembers where each was typed."""
    return f"Tr0ub4dor&{abs(hash(request.node.name)) % 10**6}é"


@pytest.fixture
def holders(shared_runtime, tmp_path):
    async def find(value):
        await shared_runtime.store.rewriter.close()
        return holders_of(value, shared_runtime.store.folder, tmp_path / "output")

    return find


async def task_of(hands):
    context = context_of(hands)
    return (await context.store.sessions.find(context.journal.session_id)).task


async def whole_log(hands):
    return "\n".join(
        json.dumps(e.as_json(), ensure_ascii=False) for e in await context_of(hands).journal.read()
    )


@pytest.mark.parametrize(
    "field",
    [
        "<input type=password aria-label=Key>",
        "<input style='-webkit-text-security: disc' aria-label=Key>",
        "<div contenteditable role=textbox style='-webkit-text-security: circle' aria-label=Key></div>",
        "<input autocomplete='section-a current-password' aria-label=Key>",
        "<input autocomplete=new-password aria-label=Key>",
        "<input autocomplete=new-password name=mail_pw aria-label=Key>",
        "<input name=userPassword aria-label=Key>",
        """<input type=password aria-label=Key><button onclick="$('input').type = 'text'">Show</button>""",
        """<input type=password id=k aria-label=Key>
           <button onclick="$('input').outerHTML = '<input id=k aria-label=Key>'">Show</button>""",
    ],
)
async def test_each_kind_of_password_field_makes_a_secret(sessions, holders, password, field):
    hands = await sessions(f"Use {password} to get in")
    if "Show" in await hands.open(field):
        await hands.on('"Show"')
    assert await holders(password)
    assert code_of(await hands.on("Key", "type", text=password)) == "ok"
    assert "••••" in await hands("observe")
    assert re.fullmatch(f"Use {NAME} to get in", await task_of(hands))
    assert await holders(password) == []


@pytest.mark.parametrize(
    "field",
    [
        "<input name=password_hint aria-label='Key hint'>",
        "<input name=passport aria-label=Key>",
        "<input autocomplete=new-password role=combobox aria-label=Key>",
        "<input autocomplete=new-password name=billingCity aria-label=Keyword>",
        "<input autocomplete=new-password type=email aria-label=Keyword>",
        "<label>Keyword or last name <input autocomplete=new-password></label>",
    ],
)
async def test_an_ordinary_field_makes_none(sessions, password, field):
    hands = await sessions(f"Use {password}")
    await hands.open(field)
    await hands.on("Key", "type", text=password)
    assert password in await task_of(hands)


async def test_its_name_types_it_again_but_only_into_its_sites_password_fields(sessions, site, password):
    hands = await sessions(f"Use {password}")
    form = FIELD.replace("oninput", "onchange") + "<input aria-label=Comment>"
    await hands.open(form)
    await hands.on("Key", "type", text=password, submit=True)
    name = re.search(NAME, await task_of(hands))[0]
    await hands("navigate", url="reload")
    await hands.on("Key", "type", text=name, submit=True)
    assert code_of(await hands.on("Comment", "type", text=name)) == "secret_field"
    await hands("navigate", url=site.other)
    assert code_of(await hands.on("Key", "type", text=name)) == "secret_domain"
    assert code_of(await hands("press", keys=name)) == "secret_domain"
    assert code_of(await hands("navigate", url=site.other.replace("//", f"//ada:{name}@"))) == "secret_domain"
    assert site.told == [password] * 2

    given_again = await sessions(f"Use {password} on the other site")
    assert name in await task_of(given_again)
    await given_again("navigate", url=site.other)
    await given_again.on("Key", "type", text=name, submit=True)
    assert site.told == [password] * 3


@pytest.mark.parametrize(
    ("value", "user", "task", "left"),
    [
        ("admin", "admin", "As admin with password admin, open {url}/admin", "As admin with password #, open {url}/admin"),
        ("root", "root", "Sign in at {url}/root with root/root", "Sign in at {url}/root with root/#"),
        ("1234", "ada", "Open order 1234. My PIN is 1234.", "Open order 1234. My PIN is #."),
        ("123", "ada", "Pay order 123 with CVV 123", "Pay order 123 with CVV #"),
        ("test", "ada", "Melde ada mit 'test' an und teste {url}", "Melde ada mit '#' an und teste {url}"),
        ("password", "ada", "The password is password", "The password is #"),
        ("moderator", "ada", "pw: moderator, then find the moderator", "pw: #, then find the moderator"),
    ],
)  # fmt: skip
async def test_a_common_password_goes_and_the_same_word_stays(sessions, site, value, user, task, left):
    hands = await sessions(task.format(url=site.url))
    page = f"<h1>The {value} area</h1><input aria-label=User>{FIELD}<a href=/{value}/{value}>{value}</a>"
    await hands.open(page, **{f"{value}/{value}": f"<p>Hello {value}, order {value}"})
    await hands.on("User", "type", text=user)
    await hands.on("Key", "type", text=value)
    after = await hands.on(f'link "{value}"')
    assert f"{site.url}/{value}/{value}" in after and f"Hello {value}, order {value}" in after
    assert re.sub(NAME, "#", await task_of(hands)) == left.format(url=site.url)
    typed = [each.arguments["text"] for each in await logged(hands, "tool.started") if each.name == "type"]
    assert [re.sub(NAME, "#", text) for text in typed] == [user, "#"]
    assert site.told[-1] == value


@pytest.mark.parametrize(
    "calls", [["Tab k 9 x Backspace Shift+q 7 z w Enter"], ["Tab", "k 9", *"Q7z", "w Enter"]]
)
async def test_a_password_that_is_pressed_key_by_key(sessions, site, holders, calls):
    hands = await sessions("Get in with k9Q7zw")
    await hands.open("<input aria-label=User autofocus>" + FIELD.replace("oninput", "onchange"))
    await hands("press", keys="a d a")
    for keys in calls:
        assert code_of(await hands("press", keys=keys)) == "ok"
    assert site.told == ["k9Q7zw"]
    pressed = [each.arguments["keys"] for each in await logged(hands, "tool.started") if each.name == "press"]
    assert {*re.sub(NAME, "", " ".join(pressed)).split()} == {"a", "d", "Tab", "Enter"}
    assert not re.search(r"Pressed (Tab )?[kQ7zw]\b", await whole_log(hands))
    assert await holders("k9Q7zw") == []


@pytest.mark.parametrize(
    "code",
    [
        "fill_input('input', {0!r})",
        "js(\"document.querySelector('input').value = '{0}'\")",
        "js(\"document.querySelector('input').focus()\"); cdp('Input.insertText', text={0!r})",
        "js(\"document.querySelector('input').focus()\"); type_text({0!r}[:4]); type_text({0!r}[4:])",
    ],
)
async def test_a_password_that_a_script_enters(sessions, holders, password, code):
    hands = await sessions(f"Use {password}", allow=["script"])
    await hands.open(FIELD)
    assert code_of(await hands("browser_script", code=code.format(password))) == "ok"
    assert await holders(password) == []


@pytest.mark.parametrize("value", ["s3same%2Fopen", "guest"])
async def test_the_login_of_an_address_is_a_secret_from_the_start(sessions, site, holders, value):
    basic = base64.b64encode(f"ada:{value.replace('%2F', '/')}".encode()).decode()

    def guarded(visit):
        sent = visit.headers.get("Authorization")
        return f"<p>You sent {sent}" if sent else Answer("", 401, {"WWW-Authenticate": "Basic"})

    site.routes["/in"] = guarded
    hands = await sessions(f"Read {site.url.replace('//', f'//ada:{value}@')}/in")
    address = (await task_of(hands)).removeprefix("Read ")
    assert re.fullmatch(rf"http://ada:{NAME}@127\S+", address)
    assert re.search(f"You sent Basic [A-Za-z0-9]{{0,6}}{NAME}", await hands("navigate", url=address))
    assert f"Basic {basic}" in [visit.headers.get("Authorization") for visit in site.visits]
    assert await holders(f":{value}") == await holders(basic) == []


async def test_a_folder_that_was_named_after_it_is_renamed_with_its_files(sessions, holders, tmp_path):
    hands = await sessions("Use quizzaciously to sign in")
    await hands.open(FIELD)
    await hands("write_file", path="a.txt", content="first")
    assert "quizzaciously" in context_of(hands).output.path.name
    await hands.on("Key", "type", text="quizzaciously")
    assert code_of(await hands("write_file", path="b.txt", content="second")) == "ok"
    (folder,) = (tmp_path / "output").iterdir()
    saved = [file for each in await logged(hands, "tool.finished") for file in each.files]
    assert saved == [str(folder / "a.txt"), str(folder / "b.txt")] == sorted(map(str, folder.iterdir()))
    assert await holders("quizzaciously") == []


async def test_it_goes_from_earlier_sessions_the_mailbox_artifacts_and_streamed_pieces(
    sessions, holders, password
):
    earlier, hands = await sessions(f"First try, with {password}"), await sessions()
    await earlier.held.close()
    context = context_of(hands)
    await context.journal.record(
        ModelDelta(text=f"I type {password[:5]}"), ModelDelta(text=f"{password[5:]} now")
    )
    await context.journal.keep(f"long output with {password}".encode(), ".txt")
    await context.store.mailbox.post(context.journal.session_id, "steer", f"it is {password}")
    await hands.open(FIELD)
    await hands.on("Key", "type", text=password)
    assert await holders(password) == []
    assert re.fullmatch(
        f"I type {NAME} now", "".join(each.text for each in await logged(hands, "model.delta"))
    )
    assert await context.store.sessions.search(password) == []
    assert [each.task for each in await context.store.sessions.search("First try")] == [
        await task_of(earlier)
    ]


async def test_a_plain_word_stays_in_earlier_tasks_that_meant_the_word(sessions, site):
    tasks = ["Find gooseberry jam", "Log in as ada with gooseberry", f"Try gooseberry at {site.url}"]
    earlier = [await sessions(task) for task in tasks]
    hands = await sessions("Use gooseberry")
    await hands.open(FIELD)
    await hands.on("Key", "type", text="gooseberry")
    assert ["gooseberry" in await task_of(each) for each in (*earlier, hands)] == [True, False, False, False]


@pytest.mark.parametrize(("page", "is_left"), [("", False), ("<h1>Otter sightings</h1>", True)])
async def test_a_short_password_leaves_plans_and_files_unless_the_word_means_more(sessions, page, is_left):
    hands = await sessions("Get in with ada / otter")
    await hands("update_plan", steps=[{"step": "Use ada / otter", "status": "in_progress"}])
    await hands("write_file", path="logins.csv", content="ada,otter")
    assert "ada,otter" in await hands("read_file", path=str(context_of(hands).output.path / "logins.csv"))
    await hands.open(page + FIELD)
    await hands.on("Key", "type", text="otter")
    log = await whole_log(hands)
    assert ("Use ada / otter" in log, "ada,otter" in log) == (is_left, is_left)
    assert "otter" not in await task_of(hands)
