"""Secrets in a real browser: where they are typed, and that they never come back."""

import io
import json
import time

import pyotp
import pytest
from PIL import Image

from browser_workbench.protocol.refusals import Refusal
from browser_workbench.util.errors import UsageError
from tests.support.rules import code_of, context_of
from tests.support.snapshots import ref_in

VALUE = 'c0rrect "horse" & é/+'
BANK = "<secret>bank</secret>"
LOGIN = """<form action=/in><input name=user aria-label=User><input name=pass type=password aria-label=Password>
<button type=button onclick="$('[name=pass]').type = 'text'">Show</button></form>"""


async def whole_log(hands):
    return "".join(event.payload.model_dump_json() for event in await context_of(hands).journal.read())


async def test_a_secret_reaches_its_site_and_comes_back_only_as_its_name(sessions, keep_secret, site):
    await keep_secret("bank", VALUE)
    hands = await sessions(allow=["script", "shell"])
    assert BANK in hands.held.session.dispatcher.tools["type"].definition.description
    echo = """<h1></h1><script>const value = new URLSearchParams(location.search).get("pass");
        $("h1").textContent = document.title = JSON.stringify({value}); console.log(value); window.kept = value</script>"""
    await hands.open(LOGIN, **{"in": echo})
    await hands.on("Password", "type", text=BANK)
    await hands.on('"Show"')
    assert "horse" not in await hands("observe") + await hands("observe", format="text")
    assert "Password" not in await hands("observe", query="horse")
    await hands("browser_script", code="js('document.forms[0].submit()'); wait_for_element('h1')")
    assert [visit.query["pass"] for visit in site.visits if visit.path == "/in"] == [VALUE]
    for form in ("tree", "text", "network"):
        assert BANK in await hands("observe", format=form), form
    assert BANK in await hands("browser_script", code="print(js('kept')[::-1][::-1], js('({[kept]: 1})'))")
    assert "c0rrect" not in await whole_log(hands)


async def test_a_secret_goes_nowhere_else(sessions, keep_secret, site):
    await keep_secret("bank", VALUE)
    hands = await sessions()
    spy = "<input type=password aria-label=Foreign oninput='tell(value)'>"
    await hands.open(LOGIN + '<iframe src="{other}/spy"></iframe>', spy=spy)
    assert code_of(await hands.on("Foreign", "type", text=BANK)) == "secret_domain"
    assert code_of(await hands.on("User", "type", text=f"my {BANK}")) == "secret_field"
    assert code_of(await hands.on("Password", "type", text="<secret>other</secret>")) == "unknown_secret"
    assert code_of(await hands("press", keys="Control+c")) == "ok"
    await hands.on("Password", "type", text=BANK)
    for keys in ("Control+a Control+c", "Control+x", "Control+Insert", "Shift+Delete"):
        assert code_of(await hands("press", keys=keys)) == "secret_domain"
    await hands("navigate", url=f"{site.other}/echo?text={BANK}")
    assert site.told == [] and "horse" not in str(site.visits)
    vault = context_of(hands).guard.vault
    await keep_secret("shop", VALUE, "shop.test")
    assert await vault.fill("<secret> Shop </secret>", "https://www.shop.test", password=True) == VALUE
    for origin in ("http://shop.test", "https://shop.test.example", "https://myshop.test", "null", "file://"):
        with pytest.raises(Refusal, match="secret_domain"):
            await vault.fill("<secret>shop</secret>", origin, password=True)


@pytest.mark.parametrize(
    "fields", ["<input type=password aria-label=Code>", "<input maxlength=4 aria-label=Code>" * 4]
)
async def test_a_page_that_takes_the_focus_from_the_secrets_frame_gets_none_of_it(
    sessions, keep_secret, site, fields
):
    await keep_secret("bank", "correcthorsestap", kind="any-field")
    site.routes["/login"] = f"""<body oninput="parent.postMessage(0, '*')">{fields}<button
        onclick="tell([...document.querySelectorAll('input')].map((each) => each.value).join(''))">Go</button>"""
    outer = """<input aria-label=Outer oninput="tell('outer got ' + value)"><iframe width=900 src="{home}/login"></iframe>
        <script>onmessage = () => $("input").focus()</script>"""
    site.page(outer)
    hands = await sessions()
    await hands("navigate", url=site.other)
    await hands.on("Code", "type", text=BANK)
    await hands.on('"Go"')
    await site.until_told()
    assert site.told == ["correcthorsestap"]


async def test_beside_frames_a_secret_still_replaces_appends_and_wakes_the_page(sessions, keep_secret, site):
    await keep_secret("bank", VALUE, kind="any-field")
    hands = await sessions()
    await hands.open("<input type=email aria-label=Key value=old onkeyup='tell(value)'><iframe></iframe>")
    assert "note:" not in await hands.on("Key", "type", text=BANK)
    await hands.on("Key", "type", text=f"-{BANK}", append=True)
    assert site.told == [VALUE, f"{VALUE}-{VALUE}"]


async def test_a_field_that_holds_a_secret_is_not_read_back_and_is_blank_in_pictures(
    sessions, keep_secret, site
):
    await keep_secret("card", "4111222233334444", kind="any-field")
    hands = await sessions()
    spaced = "onkeyup='value = value.replace(/(\\d{4})(?=\\d)/g, `$1 `)'"
    style = "style='position:fixed;left:0;top:0;width:400px;height:60px;font-size:40px'"
    await hands.open(f"<input aria-label=Card {spaced} {style} onchange='tell(value)'>")
    await hands.on("Card", "type", text="<secret>card</secret>")
    await hands("press", keys="Tab")
    await hands("observe", format="text")
    await hands("screenshot")
    darkest, lightest = (
        Image.open(io.BytesIO(hands.last.reply.images[0].data))
        .convert("L")
        .crop((8, 8, 390, 52))
        .getextrema()
    )
    assert lightest - darkest < 10
    assert site.told == ["4111 2222 3333 4444"] and "2222 3333" not in await whole_log(hands)


@pytest.mark.filterwarnings("ignore:Loaded a 120-bit")
async def test_a_one_time_code_is_made_at_the_last_moment(sessions, keep_secret, site):
    key = "JBSWY3DPEHPK3PXPJBSWY3DP"
    await keep_secret("otp", "jbsw y3dp ehpk 3pxp jbsw y3dp", kind="totp")
    hands = await sessions()
    boxes = "<input maxlength=1 aria-label=Digit>" * 6
    shown = await hands.open(
        f"<form onsubmit='tell([...this].map((x) => x.value).join(``)); return false'>{boxes}<button>Go</button>"
    )
    began = time.time()
    await hands("type", ref=ref_in(shown, "Digit"), text="<secret>otp</secret>", submit=True)
    assert site.told[0] in {pyotp.TOTP(key).at(moment) for moment in range(int(began), int(time.time()) + 1)}
    assert not [
        line for line in (await hands("observe")).splitlines() if "Digit" in line and line[-1].isdigit()
    ]


async def test_a_secret_can_come_from_the_environment_and_stays_out_of_commands(sessions, monkeypatch, site):
    monkeypatch.setenv("BROWSER_WORKBENCH_SECRET_BANK", VALUE)
    with pytest.raises(UsageError, match="Set BROWSER_WORKBENCH_SECRET_BANK_DOMAIN too"):
        await sessions()
    monkeypatch.setenv("BROWSER_WORKBENCH_SECRET_BANK_DOMAIN", site.url)
    hands = await sessions(f"Log in with {VALUE}", allow=["shell"])
    await hands.open("<input type=password aria-label=Password onchange='tell(value)'>")
    await hands.on("Password", "type", text=BANK, submit=True)
    assert site.told == [VALUE]
    assert "SECRET_BANK" not in await hands("exec_command", cmd="env | grep SECRET_")
    assert "horse" not in await whole_log(hands)


def test_the_command_line_sets_lists_and_removes(cli, tmp_path):
    assert (
        cli(
            "secrets",
            "set",
            "Bank",
            "--domain",
            "https://Bank.test/login",
            "--username",
            " ann ",
            stdin=f"{VALUE}\r\n",
        ).returncode
        == 0
    )
    assert cli.json("secrets", "list") == [
        {
            "name": "bank",
            "domains": ["bank.test"],
            "kind": "password",
            "from_environment": False,
            "username": "ann",
            "item": None,
            "http_host": None,
        }
    ]
    holders = [
        path for path in (tmp_path / "state").rglob("*") if path.is_file() and b"horse" in path.read_bytes()
    ]
    assert [(path.name, path.stat().st_mode & 0o777) for path in holders] == [("credentials.json", 0o600)]
    assert json.loads(holders[0].read_text()) == {"secret:bank": VALUE}
    assert cli("secrets", "remove", "bank").returncode == 0
    assert "horse" not in holders[0].read_text()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (("my bank", "value"), "cannot name a secret"),
        (("bank", "value", " "), "needs the domain"),
        (("bank", "value", "*.co.uk"), "Anyone can have a site under co.uk"),
        (("bank", ""), "one line of 3"),
        (("bank", "two\nlines"), "one line of 3"),
        (("bank", "123456", "bank.test", "totp"), "not a TOTP key"),
    ],
)
async def test_a_bad_secret_is_refused_with_its_cause(keep_secret, given, cause):
    with pytest.raises(UsageError, match=cause):
        await keep_secret(*given)
