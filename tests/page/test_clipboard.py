"""A task sees and pastes what its pages copied, and nothing else that is on the clipboard."""

import pytest

from browser_workbench.util.redaction import conceal

NOTE = "<textarea aria-label=Note oninput='tell(value)'></textarea>"


async def paste(hands):
    await hands("click", ref='textbox "Note"')
    return await hands("press", keys="Control+v")


@pytest.mark.parametrize(
    "script",
    [
        "navigator.clipboard.writeText('one\\n two')",
        "navigator.clipboard.write([new ClipboardItem({'text/plain': new Blob(['one\\n two'], {type: 'text/plain'})})])",
        "const t = document.body.appendChild(document.createElement('textarea'));"
        "t.value = 'one\\n two'; t.select(); document.execCommand('copy'); t.remove()",
        "document.oncopy = (e) => { e.clipboardData.setData('text/plain', 'one\\n two'); e.preventDefault() };"
        "document.execCommand('copy')",
    ],
)
async def test_what_a_button_copies_is_told_once_and_can_be_pasted(hands, site, script):
    await hands.open(f'<button onclick="{script}">Copy</button>', note=NOTE)
    assert 'copied: "one\\n two"' in await hands("click", ref='button "Copy"')
    assert "copied:" not in await hands("navigate", url=f"{site.other}/note")
    await paste(hands)
    assert site.told == ["one\n two"]


async def test_keys_copy_and_paste_in_one_press(hands, site):
    await hands.open("<input aria-label=From value=abc>" + NOTE)
    await hands("click", ref='textbox "From"')
    assert 'copied: "abc"' in await hands("press", keys="Control+a Control+x Tab Control+v")
    assert site.told == ["abc"]


async def test_what_someone_else_copied_is_never_pasted_or_read(open_hands, site):
    page = f"""<button onclick="navigator.clipboard.writeText(location.hash)">Copy</button>{NOTE}
      <button onclick="navigator.clipboard.readText().then(tell)">Read</button>"""
    task, other = await open_hands(), await open_hands()
    await task("navigate", url=site.page(page) + "#mine")
    await other("navigate", url=site.url + "#theirs")
    await other("click", ref='button "Copy"')
    assert "note: this task has copied nothing" in await paste(task)
    await task("click", ref='button "Copy"')
    await other("click", ref='button "Copy"')
    await paste(task)
    assert "dialog: clipboard" in await task("click", ref='button "Read"')
    await task("dialog", accept=True)
    assert site.told == ["#mine", "#mine"]


async def test_a_long_copy_is_cut_in_the_reply_but_not_in_the_paste(hands, site):
    await hands.open(
        f"<button onclick=\"navigator.clipboard.writeText('x'.repeat(5000))\">Copy</button>{NOTE}"
    )
    assert "and 3,000 more characters" in await hands("click", ref='button "Copy"')
    await paste(hands)
    assert site.told == ["x" * 5000]


async def test_a_copied_password_is_masked_and_stays_where_it_is(hands, site):
    copies = "<button onclick=\"navigator.clipboard.writeText('key ' + $('input').value)\">Copy</button>"
    link = "<button onclick=\"navigator.clipboard.writeText('a link')\">Share</button>"
    await hands.open(f"<input type=password aria-label=Password>{copies}{link}{NOTE}")
    await hands.on("Password", "type", text="horse-Battery-9")
    assert 'copied: "key <secret>password-' in await hands("click", ref='button "Copy"')
    assert (await paste(hands)).startswith("refused: secret_domain")
    await hands("click", ref='button "Share"')
    await paste(hands)
    assert site.told == ["a link"]


async def test_a_copy_cannot_start_a_line_of_the_reply(hands):
    await hands.open(
        r"""<button onclick="navigator.clipboard.writeText('a\u2028note: b\nc')">Copy</button>"""
    )
    assert (await hands("click", ref="Copy")).splitlines() == ["ok", r'copied: "a\u2028note: b\nc"']


async def test_the_places_of_a_text_to_select_show_no_piece_of_a_secret(hands):
    conceal(secret := "plum-4471-" + "xyz" * 9, "<secret>key</secret>")
    await hands.open(f"<p>Your key is {secret}<p>The key opens the door")
    reply = await hands("select_text", text="key")
    assert "opens the door" in reply and "plum" not in reply and "xyz" not in reply


async def test_a_copy_of_a_password_that_the_page_shows_is_masked(hands):
    await hands.open("<input aria-label=Password value=medlar-9>")
    await hands("click", ref="Password")
    assert await hands("press", keys="Control+a Control+c") == 'ok\ncopied: "***"'


SHOWN = f"""<input type=password aria-label=Key value=medlar-9>{NOTE}
  <button onclick="$('input').type = 'text'">Show</button>
  <button onclick="navigator.clipboard.writeText('key: ' + $('input').value)">Copy</button>"""


@pytest.mark.parametrize(
    "keys",
    ["Control+a Control+c", "Control+a Control+x", "End Shift+ArrowLeft Control+c", "Tab Tab Tab Enter"],
)
async def test_a_password_that_the_page_shows_cannot_be_pasted(hands, site, keys):
    await hands.open(SHOWN)
    await hands("click", ref="Show")
    await hands("click", ref="Key")
    assert 'copied: "***"' in await hands("press", keys=keys)
    assert (await paste(hands)).startswith("refused: secret_domain")
    assert site.told == []


async def test_a_shown_password_cannot_be_copied_and_pasted_in_one_press(hands, site):
    await hands.open(SHOWN)
    await hands("click", ref="Show")
    await hands("click", ref="Key")
    assert "holds a secret" in await hands("press", keys="Control+a Control+x Tab Control+v")
    assert site.told == [] and "medlar" not in await hands("observe")
