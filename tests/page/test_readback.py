import pytest


@pytest.mark.parametrize(
    ("tag", "change", "text", "told"),
    [
        ("input", "replace(' ', '')", "East Bay", 'it reads "EastBay"'),
        ("input", "replace('  ', ' ')", "a  b", 'it reads "a b"'),
        ("textarea", "replace('\\n', ' ')", "a\nb", 'it reads "a b"'),
        ("textarea", "replace(/\\n */, '\\n  ')", "a\nb", 'it reads "a\\n  b"'),
        ("input", "replace(/(\\d{4})(?=\\d)/, '$1 ')", "42424242", 'shows the text as "4242 4242"'),
    ],
)
async def test_a_difference_in_spacing_is_told(hands, tag, change, text, told):
    await hands.open(f"""<{tag} aria-label=Field oninput="this.value = this.value.{change}"></{tag}>""")
    assert told in await hands.on("Field", "type", text=text)


@pytest.mark.parametrize(
    ("script", "is_lost"),
    [
        ("location.reload()", True),
        ("sessionStorage.draft = this.value; location.reload()", False),
        ("location = '/next'", False),
    ],
)
async def test_a_field_is_read_again_after_a_reload(hands, script, is_lost):
    page = f"""<input aria-label=Field oninput="if (this.value == 'yes') setTimeout(() => {{ {script} }}, 30)">
        <script>$('input').value = sessionStorage.draft ?? ''</script>"""
    await hands.open(page, next=page)
    reply = await hands.on("Field", "type", text="yes")
    assert hands.last.reply.new_document
    assert ("note: the page reloaded, and the field no longer holds the text" in reply) == is_lost


REDRAWS = {
    "at once": "draw()",
    "and focused, with the caret at its start": "draw(); $('input').focus()",
    "a moment later": "setTimeout(draw)",
}


@pytest.mark.parametrize("kind", REDRAWS)
async def test_a_field_that_is_rebuilt_at_each_key_gets_all_its_text(hands, site, kind):
    await hands.open(f"""<main></main><script>let text = 'old';
        const draw = () => $('main').innerHTML = `<input aria-label=Field value="${{text}}"
          oninput="text = this.value; {REDRAWS[kind]}" onkeydown="if (event.key == 'Enter') tell(text)">`;
        onkeydown = (event) => {{ if (event.target == document.body) tell('shortcut') }}; draw()</script>""")
    assert "note:" not in await hands.on("Field", "type", text="East Bay", submit=True)
    assert site.told == ["East Bay"]


async def test_keys_for_a_field_that_has_gone_are_no_shortcuts(hands, site):
    await hands.open("""<input aria-label=Field oninput="this.remove()">
        <script>onkeydown = (event) => { if (event.target == document.body) tell(event.key) }</script>""")
    assert "note: the field cut the text after 1" in await hands.on("Field", "type", text="abc")
    assert site.told == []


BOX = '<label><input type=checkbox onchange="{}">Select all (2)</label>'


@pytest.mark.parametrize(
    ("script", "is_undone"),
    [
        ("setTimeout(() => this.parentNode.outerHTML += '', 50)", True),
        ("location.reload()", True),
        ("sessionStorage.on = 1; location.reload()", False),
    ],
)
async def test_a_box_that_comes_undone_is_noted(hands, script, is_undone):
    await hands.open(BOX.format(script) + "<script>$('input').checked = sessionStorage.on</script>")
    assert ("note: the checkbox is still unchecked" in await hands.on("Select all")) == is_undone


async def test_a_page_that_asks_to_leave_during_the_typing_is_noted(hands):
    await hands.open("""<textarea aria-label=Comment oninput="setTimeout(() => location.reload(), 50)"></textarea>
        <script>onbeforeunload = (event) => event.preventDefault()</script>""")
    reply = await hands.on("Comment", "type", text="Fixed")
    assert "note: the page began to leave" in reply and "dialog:" in reply
    await hands("dialog", accept=True)
