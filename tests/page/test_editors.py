import pytest

CODE = "if a:\n    b({\n\n    c  \nd"
SEND = '<button onclick="tell(saved())">Send</button>'
# It holds its text itself, draws two lines of it, and indents and closes whatever is typed.
CODE_EDITOR = """<div style="position:relative;height:60px"><pre></pre>
    <textarea aria-label=Code style="position:absolute;top:0;height:1px;padding:0;border:0"></textarea></div><script>
    let text = 'old\\n  one\\n  two', all = false; const area = $('textarea'), saved = () => text;
    const put = (more) => { text = (all ? '' : text) + more; all = false;
      $('pre').textContent = text.split('\\n', 2).join('\\n') };
    area.onkeydown = (e) => { if (e.ctrlKey && e.key != 'Control') all = e.key == 'a'; if (e.key == 'Backspace') put('') };
    area.onbeforeinput = (e) => { e.preventDefault(); put((e.data ?? '').replaceAll('\\n', '\\n  ').replaceAll('(', '()')) };
    area.onpaste = (e) => { e.preventDefault(); put(PASTED) };
    area.oncopy = (e) => { e.preventDefault(); e.clipboardData.setData('text/plain', all ? text : '') };
    put('')</script>"""


def code_editor(pasted="e.clipboardData.getData('text')"):
    return CODE_EDITOR.replace("PASTED", pasted) + SEND


@pytest.mark.parametrize(
    ("text", "append", "saved"),
    [(CODE, False, CODE), ("f(", False, "f("), ("", False, ""), ("\nf(", True, "old\n  one\n  two\nf(")],
)
async def test_a_code_editor_gets_the_text_as_it_is(hands, site, text, append, saved):
    await hands.open(code_editor())
    assert "note:" not in await hands.on("Code", "type", text=text, append=append)
    await hands.on("Send")
    assert site.told == [saved]


async def test_an_editor_is_reached_through_the_lines_that_it_draws_over_a_wide_text_area(hands, site):
    lines = (
        "<style>pre { position: absolute; inset: 0; margin: 0; z-index: 1 } div { min-height: 200px }</style>"
    )
    await hands.open(code_editor() + lines)
    assert "note:" not in await hands.on("Code", "type", text=CODE)
    await hands.on("Send")
    assert site.told == [CODE]


async def test_a_line_that_an_editor_changed_is_told_though_it_is_not_drawn(hands):
    await hands.open(code_editor("e.clipboardData.getData('text').replace('    last', '\\tlast')"))
    reply = await hands.on("Code", "type", text="a line of code\n" * 20 + "    last")
    assert 'line 21 reads "\\tlast"' in reply


BLOCKS = """<main><p contenteditable aria-label=Item>first</p></main><script>
    const saved = () => [...$('main').children].map((each) => each.textContent);
    $('main').onpaste = (e) => { e.preventDefault();
      const blocks = [...new DOMParser().parseFromString(e.clipboardData.getData('text/html'), 'text/html').body.children];
      for (const each of blocks) each.contentEditable = true;
      getSelection().isCollapsed ? e.target.after(...blocks) : e.target.replaceWith(...blocks) }</script>"""


@pytest.mark.parametrize(("append", "saved"), [(False, ["a <b>", "c & d"]), (True, ["firsta <b>", "c & d"])])
async def test_an_editor_of_blocks_gets_a_block_for_each_line(hands, site, append, saved):
    await hands.open(BLOCKS + SEND)
    assert "note:" not in await hands.on("Item", "type", text="a <b>\nc & d", append=append)
    await hands.on("Send")
    assert site.told == [saved]


PROSE = {
    "leaves the paste to the browser": "",
    "forbids pasting": "event.preventDefault()",
    "drops the blank lines of plain text": """event.preventDefault(); this.innerHTML = event.clipboardData.getData('text/html')
        || event.clipboardData.getData('text').split(/\\n+/).map((line) => `<p>${line}</p>`).join('')""",
    "catches it in a box of its own": """const box = $('aside'); box.focus();
        setTimeout(() => { this.innerHTML = box.innerHTML; box.remove() })""",
}


@pytest.mark.parametrize("kind", PROSE)
async def test_an_editor_of_prose_keeps_every_line(hands, site, kind):
    await hands.open(f"""<div contenteditable aria-label=Story onpaste="{PROSE[kind]}"><p>old</p></div>
        <aside contenteditable></aside>{SEND}<script>
        const saved = () => [...$('div').childNodes].map((each) => each.textContent).filter((line, at) => at || line)</script>""")
    assert "note:" not in await hands.on("Story", "type", text="one\n\ntwo")
    await hands.on("Send")
    assert site.told == [["one", "", "two"]]


async def test_a_terminal_gets_only_the_keys_of_its_text(hands, site):
    await hands.open("""<div style="height:60px"><textarea aria-label=Shell aria-multiline=false style="opacity:0"
        onkeydown="tell(event.key); return false"></textarea></div>""")
    await hands.on("Shell", "type", text="ls", submit=True)
    assert site.told == ["l", "s", "Enter"]


async def test_an_editor_that_reads_the_clipboard_at_a_paste_finds_the_typed_text(hands, site):
    page = code_editor("await navigator.clipboard.readText()").replace("onpaste = ", "onpaste = async ")
    await hands.open(page + '<button onclick="navigator.clipboard.readText()">Peek</button>')
    reply = await hands.on("Code", "type", text=CODE)
    assert "note:" not in reply and "dialog:" not in reply
    await hands.on("Send")
    assert site.told == [CODE]
    assert "dialog:" in await hands.on("Peek")
