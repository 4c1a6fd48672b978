"""`save`, for pages and for files other than PDFs."""

import email
import email.policy
import io
import wave

import pytest
from PIL import Image

from browser_workbench.util.redaction import conceal
from tests.support.pdfs import once, words_in
from tests.support.site import Answer

RECEIPT = """<script>document.title = 'Receipt 2024/88'</script><style>@media print { nav { display: none } }</style>
<nav>Menu</nav><h1>Lamp, 39 €</h1><section aria-label=Terms><p>Returns within 45 days</section>"""
ROWS = "".join(f"<p>Row {number}." for number in range(150))
SHELL = """<style>html, body {{ height: 100%; margin: 0; overflow: hidden }}
@media (max-width: 1100px) {{ main, iframe {{ display: none }} }}</style>
<div style="position:fixed; inset:0; display:flex; flex-direction:column"><header>Orders</header>{}</div>"""


def saved(hands):
    assert hands.last.reply.files, hands.last.text
    (path,) = hands.last.reply.files
    return path


async def test_a_page_in_each_format_and_never_over_another_file(hands):
    await hands.open(RECEIPT)
    reply = await hands("save")
    first = saved(hands)
    assert reply == f'ok\ndownload: "Receipt 2024-88.pdf" saved as {first} ({first.stat().st_size} bytes)'
    assert words_in(first) == "Lamp, 39 € Returns within 45 days"
    await hands("save", ref=await hands.ref("Terms"))
    assert (saved(hands).name, words_in(saved(hands))) == (
        "Receipt 2024-88 (2).pdf",
        "Returns within 45 days",
    )
    await hands("save", name="notes.md")
    assert saved(hands).name == "notes.md" and "# Lamp, 39 €" in saved(hands).read_text()
    await hands("save", name="v1.2", format="html")
    assert saved(hands).name == "v1.2.html"
    assert "<h1>Lamp, 39 €</h1>" in saved(hands).read_text() and "<script" not in saved(hands).read_text()
    await hands("save", format="mhtml")
    page = email.message_from_bytes(saved(hands).read_bytes()).get_payload(0)
    assert "Lamp, 39 €" in page.get_payload(decode=True).decode()
    await hands("save", format="png")
    assert (Image.open(saved(hands)).format, Image.open(saved(hands)).size) == ("PNG", (1280, 720))


async def test_a_name_stays_in_the_output_folder(hands):
    await hands.open(RECEIPT)
    for name in ("../up.pdf", "/tmp/a.pdf", "~/a.pdf", "C:\\a.pdf"):
        assert (await hands("save", name=name)).startswith("refused: invalid_arguments")
    await hands("save", name="a/../.env", format="md")
    folder = saved(hands).parent
    assert [path.name for path in folder.iterdir()] == ["a-..-.env.md"]
    saved(hands).unlink()
    folder.rmdir()
    folder.write_text("in the way")
    assert (await hands("save", format="md")).startswith("refused: not_saved: it could not be written")
    assert "download:" not in await hands("observe")


@pytest.mark.parametrize(
    "panel",
    [
        f"<main style='flex:1; overflow:auto'>{ROWS}</main>",
        "<iframe src={other}/rows style='flex:1'></iframe>",
    ],
    ids=["panel", "frame"],
)
async def test_a_pdf_has_all_that_the_main_panel_holds_and_the_page_stays_as_it_was(hands, panel):
    await hands.open(SHELL.format(panel), rows=ROWS)
    await hands("scroll", direction="down")
    await hands("screenshot")
    before = hands.last.reply.images
    assert "note:" not in await hands("save")
    words = words_in(saved(hands))
    assert [number for number in range(150) if f"Row {number}." not in words] == []
    await hands("screenshot")
    assert hands.last.reply.images == before


async def test_a_pdf_that_lacks_undrawn_rows_says_so(hands):
    rows = "".join(f"<p>Row {number}" for number in range(20))
    await hands.open(
        SHELL.format(f"<main style='overflow:auto'><div style='height:9000px'>{rows}</div></main>")
    )
    assert "note: a list here draws only the rows in view" in await hands("save")


async def test_no_format_holds_a_secret(hands):
    secret = "plum-4471-" + "x" * 80
    await hands.open("""<input type=password aria-label=Password style="width:700px; font-size:8px"
        oninput="this.setAttribute('value', this.value); this.dataset.was = this.value">
        <button onclick="$('input').type = 'text'">Show</button>""")
    conceal(secret, "<secret>pin</secret>")
    await hands.on("Password", "type", text=secret)
    await hands.on('"Show"')
    for format, read in {
        "pdf": words_in,
        "html": lambda path: path.read_text(),
        "md": lambda path: path.read_text(),
        "mhtml": lambda path: str(
            [part.get_payload(decode=True) for part in email.message_from_bytes(path.read_bytes()).walk()]
        ),
    }.items():
        await hands("save", format=format)
        assert "Show" in read(saved(hands)) and "plum" not in read(saved(hands)), format


@pytest.mark.parametrize("format", ["html", "mhtml"])
async def test_a_saved_page_holds_no_password_fields_value_and_no_secret_from_its_address(hands, format):
    conceal("quince-7731", "<secret>key</secret>")
    await hands.open(
        """<input type=password aria-label=Key oninput="setAttribute('value', value)"><input value=kept>
        <input aria-label=Password value='dam"son'><iframe src=/inner></iframe>
        <script>document.title = 'Clé quince-7731'; history.replaceState(0, '', '?key=quince-7731')</script>""",
        inner="<input type=password value=sloe42>",
    )
    await hands("type", ref="Key", text="stoat")
    await hands("save", format=format)
    text = saved(hands).read_text()
    if format == "mhtml":
        parts = email.message_from_string(text, policy=email.policy.default).walk()
        text = str([(part.items(), part.get_payload(decode=True)) for part in parts])
    assert "kept" in text and [word for word in ("stoat", "dam", "sloe", "quince") if word in text] == []


def picture():
    Image.new("RGB", (9, 7), "red").save(file := io.BytesIO(), "GIF")
    return file.getvalue()


@pytest.mark.parametrize(
    ("path", "media_type", "body", "name"),
    [
        ("/app.conf", "text/plain; charset=utf-8", "retries = 12\n\ncafé\n".encode(), "app.conf"),
        ("/api/orders", "application/json", b'{"a":  [1, 2]}', "orders.json"),
        ("/feed.xml", "application/xml", b'<urlset><loc a="1">x &amp; y</loc></urlset>', "feed.xml"),
        ("/chart.php", "image/gif", picture(), "chart.gif"),
    ],
    ids=["text", "json", "xml", "image"],
)
async def test_a_file_on_show_is_saved_as_itself(hands, site, path, media_type, body, name):
    await hands("navigate", url=site.page(once(body, media_type), path))
    await hands("save")
    assert (saved(hands).name, saved(hands).read_bytes()) == (name, body)
    assert [visit.path for visit in site.visits].count(path) == 1


async def test_a_picture_in_a_page_is_saved_as_itself(hands):
    await hands.open("<a href=#><img src=/logo alt=Logo></a>", logo=once(picture(), "image/gif"))
    await hands("save", ref=await hands.ref("Logo"))
    assert (saved(hands).name, saved(hands).read_bytes()) == ("logo.gif", picture())


async def test_a_recording_on_show_is_saved_whole(hands, site):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(160_000))
    await hands(
        "navigate", url=site.page(Answer(file.getvalue(), headers={"Content-Type": "audio/wav"}), "/call.wav")
    )
    await hands("save")
    assert (saved(hands).name, saved(hands).read_bytes()) == ("call.wav", file.getvalue())
