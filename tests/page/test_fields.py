import pytest

from tests.support.snapshots import ref_in
from tests.support.waiting import until

SEND = """<button onclick="tell([...document.querySelectorAll('input, textarea, [contenteditable]')]
    .map((each) => each.value ?? each.innerText).join('|'))">Send</button>"""
MASK = "const d = this.value.replace(/\\D/g, ''); this.value = d.replace(/(\\d{3})(?=\\d)/g, '$1-')"
BOXES = "<input aria-label=Field maxlength=2 size=2><input maxlength=2 size=2><input maxlength=2 size=2>"
LONG = "A sentence that goes on. " * 40

FIELDS = {
    "any script": ("<input aria-label=Field value=old onkeydown=1>", "Ærø 中文 مرحبا 👍🏽 <&>", None),
    "emptied": ("<input aria-label=Field value=old>", "", None),
    "long": ("<textarea aria-label=Field>old</textarea>", LONG, None),
    "lines": (
        "<textarea aria-label=Field onkeydown='if (event.key == `Enter`) tell(0)'></textarea>",
        "a\n\nb",
        None,
    ),
    "number": ("<input aria-label=Field type=number step=any value=5>", "-12.5", None),
    "email": ("<input aria-label=Field type=email value=a@b.c>", "ada@example.org", None),
    "masked": (f'<input aria-label=Field oninput="{MASK}">', "555123456", "555-123-456"),
    "masked by keys": (
        "<input aria-label=Field onkeypress='this.value += event.key.toUpperCase(); return false'>",
        "abc",
        "ABC",
    ),
    "caret moved from a timer": (
        """<input aria-label=Field oninput="const v = this.value; this.setSelectionRange(0, 0);
           setTimeout(() => this.setSelectionRange(99, 99), 20)">""",
        "12345",
        None,
    ),
    "boxes that stay put": (BOXES, "12 34 56", "12|34|56"),
    "boxes that advance late": (
        f"""<div oninput="const t = event.target; t.value.length > 1 && setTimeout(() => t.nextSibling?.focus(), 30)">
        {BOXES}</div>""",
        "123456",
        "12|34|56",
    ),
    "boxes with no maxlength": (
        f"""<div oninput="event.target.nextSibling?.focus()">{BOXES.replace("maxlength=2", "")}</div>""",
        "789",
        "7|8|9",
    ),
    "time": ("<input aria-label=Field type=time>", "17:45", None),
    "date and time": ("<input aria-label=Field type=datetime-local>", "2031-02-03 04:05", "2031-02-03T04:05"),
    "range": ("<input aria-label=Field type=range>", "73", None),
    "spinner that ignores keys": (
        "<input aria-label=Field role=spinbutton value=0 onkeydown='return false'>",
        "-4",
        None,
    ),
    "editor": ("<div contenteditable aria-label=Field><p>old <b>words</b></p></div>", "new", None),
    "chat box that sends on Enter": (
        "<div contenteditable aria-label=Field onkeydown='if (event.key == `Enter`) tell(0)'>old</div>",
        "one\ntwo",
        None,
    ),
    "under a drawn placeholder": (
        '<div style="position:relative"><input aria-label=Field><i style="position:absolute;inset:0">Hint</i></div>',
        "x",
        None,
    ),
    "swapped for another on focus": (
        """<input aria-label=Field onfocus="this.outerHTML = '<input id=real>'; real.focus()">""",
        "found",
        None,
    ),
}


@pytest.mark.parametrize("kind", FIELDS)
async def test_typing_leaves_the_right_value(hands, site, kind):
    html, text, value = FIELDS[kind]
    await hands.open(html + SEND)
    reply = await hands.on("Field", "type", text=text)
    await hands.on("Send")
    assert site.told == [text if value is None else value], reply
    assert ("note:" in reply) == kind.startswith("masked"), reply


async def test_a_page_that_listens_gets_every_key_once(hands, site):
    await hands.open("""<input aria-label=Field><script>
        for (const type of ["keydown", "input", "keyup"])
          document.addEventListener(type, (e) => tell(e.key ?? e.data))</script>""")
    await hands.on("Field", "type", text="a?")
    assert site.told == ["a"] * 3 + ["?"] * 3


async def test_append_and_submit(hands):
    await hands.open("<form action=/echo><input name=text aria-label=Field value=red></form>")
    assert "text: red shoes" in await hands.on("Field", "type", text=" shoes", append=True, submit=True)
    assert hands.last.reply.new_document


@pytest.mark.parametrize(
    ("html", "text", "told"),
    [
        ("<input aria-label=Field maxlength=3>", "abcdef", "note: the field cut the text after 3 characters"),
        ("<input aria-label=Field type=number>", "abc", "note: the field does not hold the text as typed"),
        (
            "<input aria-label=Field oninput='setTimeout(() => this.value = `no`, 90)'>",
            "yes",
            'it reads "no"',
        ),
        ("<input aria-label=Field oninput='this.value = Math.abs(this.value) || ``'>", "-4", 'it reads "4"'),
        ("<input aria-label=Field type=email>", "ada", "note: the field finds this invalid"),
        (
            "<input aria-label=Field type=date>",
            "3/4/2031",
            "refused: invalid_arguments: this date field takes YYYY-MM-DD",
        ),
        ("<input aria-label=Field readonly>", "x", "refused: not_editable"),
        ("<fieldset disabled><input aria-label=Field></fieldset>", "x", "refused: disabled"),
        ("<button onclick=tell(0)>Field</button>", "x", "refused: not_editable"),
    ],
)
async def test_a_difference_is_told(hands, site, html, text, told):
    await hands.open(html)
    assert told in await hands.on("Field", "type", text=text)
    assert site.told == []


async def test_keys_and_chords(hands, site):
    await hands.open("<input aria-label=Field value=old><input aria-label=Next>" + SEND)
    await hands.on("Field")
    assert 'focus: textbox "Next"' in await hands("press", keys="ctrl+A Backspace Shift+h i + Tab")
    await hands("press", keys="Tab Enter")
    assert site.told == ["Hi+|"]
    assert (await hands("press", keys="hello")).startswith("refused: invalid_arguments")


TELL_FILES = (
    "tell([...(this.files ?? event.dataTransfer.files)].map((file) => [file.name, file.size])); return false"
)
UPLOADS = {
    "a plain input": f'<input type=file aria-label=Attach onchange="{TELL_FILES}">',
    "a label for a hidden input": f'<label>Attach<input type=file hidden onchange="{TELL_FILES}"></label>',
    "an input that is never in the page": f"""<button onclick="const i = document.createElement('input'); i.type = 'file';
        i.onchange = function () {{ {TELL_FILES} }}; i.click()">Attach</button>""",
    "the File System Access picker": """<button onclick="showOpenFilePicker().then(async ([handle]) =>
        tell([[handle.name, (await handle.getFile()).size]]))">Attach</button>""",
    "a drop zone": f'<p ondragover="return false" ondrop="{TELL_FILES}">Attach</p>',
    "a cross-site frame": '<iframe src="{other}/inner"></iframe>',
}


@pytest.mark.parametrize("kind", UPLOADS)
async def test_uploads(hands, site, tmp_path, kind):
    (tmp_path / "work/résumé.txt").write_text("12345")
    await hands.open(UPLOADS[kind], inner=UPLOADS["an input that is never in the page"])
    reply = await hands.on("Attach", "upload", paths=["résumé.txt"])
    assert site.told == [[["résumé.txt", 5]]], reply


async def test_a_page_has_its_own_picker_back_after_an_upload(hands, site, tmp_path):
    (tmp_path / "work/a.txt").touch()
    await hands.open("""<button onclick="showOpenFilePicker().then(() => 'picked', (error) => error.name)
        .then(tell)">Attach</button>""")
    await hands.on("Attach", "upload", paths=["a.txt"])
    assert "call `upload`" in await hands.on("Attach")
    await until(lambda: site.told == ["picked", "AbortError"])


async def test_a_click_on_an_upload_button_points_to_upload(hands):
    page = await hands.open(UPLOADS["a plain input"])
    assert "call `upload`" in await hands("click", ref=ref_in(page, "Attach"))
    assert (await hands.on("Attach", "upload", paths=["absent.txt"])).startswith("refused: no_such_file")


async def test_what_typing_changed_is_still_told_after_submitting(hands):
    await hands.open("""<form onsubmit="$('h1').append('Sent'); return false"><h1></h1><p></p><input aria-label=Word
        oninput="$('p').innerHTML = '<b role=alert>Checking</b>'; setTimeout(() => $('p').textContent = 'Fine', 50)">""")
    reply = await hands.on("Word", "type", text="a", submit=True)
    assert all(words in reply for words in ('came and went: "Checking"', "Fine", "Sent", ": a")), reply


async def test_an_editor_is_typed_into_by_the_ref_of_its_tucked_text_area(hands, site):
    await hands.open("""<div style="position:relative;height:200px" onclick="$('textarea').focus()">
        <textarea aria-label=Code style="position:absolute;width:1px;height:1px;padding:0;border:0"
            oninput="$('pre').textContent += this.value; this.value = ''"></textarea>
        <pre style="position:absolute;inset:0;margin:0"></pre></div>""")
    assert '"a = 1"' in await hands.on("Code", "type", text="a = 1")
