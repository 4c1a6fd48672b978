"""What is read of each format of file."""

import asyncio
import io
import json
import re
import zipfile
from datetime import date
from pathlib import Path

import psutil
import pytest
from openpyxl import Workbook
from PIL import Image
from pypdf import PdfWriter
from pypdf.annotations import FreeText
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, TextStringObject

from browser_workbench.protocol.refusals import Refusal
from browser_workbench.service.caller import current_environment
from browser_workbench.tools.workspace import pdfs, reading
from browser_workbench.tools.workspace.excerpts import Extent
from browser_workbench.util.redaction import conceal
from tests.support.pdfs import joined, pdf_saying, scan_of


def saved(data, name="file"):
    Path(name).write_bytes(data)
    return Path(name)


async def read(path, **extent):
    return await reading.excerpt_of(path, Extent(**extent), current_environment())


async def parts_of(path, **extent):
    """Follows each part's own words on how to go on."""
    parts = [await read(path, **extent)]
    while parts[-1].is_cut:
        given = re.findall(r'(\w+)=(\d+|".*")', parts[-1].text.rpartition("go on with")[2])
        parts.append(await read(path, **extent, **{name: json.loads(value) for name, value in given}))
    return parts


def colour_of(image, at=(0.5, 0.5)):
    picture = Image.open(io.BytesIO(image.data))
    assert (picture.format, picture.mode) == ("JPEG", "RGB") and max(picture.size) <= 2000
    pixel = picture.getpixel((int(picture.width * at[0]), int(picture.height * at[1])))
    return tuple(round(each / 128) for each in pixel)


RED, GREY, BLUE, WHITE = (2, 0, 0), (1, 1, 1), (0, 0, 2), (2, 2, 2)


@pytest.fixture
def orders():
    book = Workbook()
    sheet = book.active
    sheet.title = "Q1 orders"
    for row in (
        ["Zip", "Cost price", "Item", "Price", "Due"],
        [2134, 3, 'Lamp, "tall"\nblue', 1234.5, date(2026, 3, 1)],
        [1, 1, "Withdrawn", 1],
        [],
        ["Total", None, None, "=SUM(D2:D3)"],
    ):
        sheet.append(row)
    sheet["A2"].number_format, sheet["D2"].number_format = "00000", '"$"#,##0.00'
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
    book.create_sheet("Rates").append(["VAT", 0.2])
    book["Rates"].sheet_state = "hidden"
    book.create_sheet("Notes")
    book.save("orders.xlsx")
    return Path("orders.xlsx")


async def cells_of(path, sheet=None):
    return [line.cells for line in await reading.rows_of(path, sheet) if any(line.cells)]


async def test_a_workbook_reads_as_its_sheets_show(orders):
    assert (await read(orders)).text.splitlines() == [
        '(sheets: "Q1 orders", "Rates" hidden, "Notes")',
        '(sheet "Q1 orders", as CSV with its row numbers)',
        "(hidden columns, left out: B)",
        "1\tZip,Item,Price,Due",
        '2\t02134,"Lamp, ""tall""\\nblue","$1,234.50",2026-03-01',
        "5\tTotal,,#UNCALCULATED",
        "(left out, as filtered out or hidden: 1 row)",
        "(#UNCALCULATED is a formula whose value the file does not hold)",
        '(sheet "Notes", as CSV with its row numbers)',
        "(no cell holds anything)",
    ]
    assert "1\tVAT,0.2" in (await read(orders, sheet="rates")).text
    with pytest.raises(Refusal, match='Use one of: "Q1 orders"'):
        await read(orders, sheet="Q2")


async def test_code_gets_a_sheets_rows_and_text(orders):
    assert await cells_of(orders) == [
        ["Zip", "Item", "Price", "Due"],
        ["02134", 'Lamp, "tall"\nblue', "$1,234.50", "2026-03-01"],
        ["Total", "", "#UNCALCULATED", ""],
    ]
    assert await cells_of(orders, "Rates") == [["VAT", "0.2"]]
    text = await reading.text_of(orders, current_environment())
    assert text.startswith("(sheet Q1 orders)\nZip,Item,Price,Due\n02134,") and "VAT" not in text


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('a,b\r\n\r\n"x; y",2\r\n', [["a", "b"], ["x; y", "2"]]),
        ("Tea;1,50\nMilk;0,90", [["Tea", "1,50"], ["Milk", "0,90"]]),
        ("Prices, 2026\na\tb\n1\t2", [["Prices, 2026", ""], ["a", "b"], ["1", "2"]]),
        ("sep=|\na,b|c", [["a,b", "c"]]),
        ("name\nAda; Bo\nCy", [["name"], ["Ada; Bo"], ["Cy"]]),
        ('zip,n\n="02134",1', [["zip", "n"], ["02134", "1"]]),
        (",a,,b,\n,1,,2,", [["a", "", "b"], ["1", "", "2"]]),
        ("", []),
    ],
)
async def test_code_gets_the_rows_of_delimited_text(text, rows):
    assert await cells_of(saved(text.encode())) == rows


async def test_a_long_workbook_is_read_whole_in_parts():
    book, written = Workbook(), []
    for sheet in (book.active, book.create_sheet('Über "2"'), book.create_sheet("Last")):
        for number in range(40):
            written.append(f"{sheet.title[0]}{number}" + "x" * (1500 if number == 7 else 20))
            sheet.append(written[-1:])
    book.save("long.xlsx")
    with pytest.raises(Refusal, match="several sheets"):
        await cells_of(Path("long.xlsx"))
    parts = await parts_of(Path("long.xlsx"), characters=700)
    assert "".join(cell for part in parts for cell in re.findall(r"(?m)^\d+\t(.*)", part.text)) == "".join(
        written
    )
    assert max(len(part.text) for part in parts) < 800 and "its last row is 40" in parts[0].text


async def test_a_secret_is_masked_however_its_cell_is_quoted_or_cut():
    conceal(secret := 'tr0ub"4dor,3')
    book = Workbook()
    book.active.append(["x" * 50 + " " + secret])
    book.save("keys.xlsx")
    for path in (Path("keys.xlsx"), saved(f"{'x' * 50} {secret}".encode())):
        texts = [part.text for part in await parts_of(path, characters=56)]
        texts += [await reading.text_of(path, current_environment())]
        assert "tr0" not in "".join(texts) and "4dor" not in "".join(texts) and "***" in texts[-1]
    assert await cells_of(Path("keys.xlsx")) == [["x" * 50 + " ***"]]


async def test_a_pdfs_scanned_pages_come_as_pictures_among_its_text():
    path = saved(joined(pdf_saying("Cover", ""), scan_of("red", "blue", "red"), pdf_saying("End")))
    first, second = await parts_of(path, pictures=2)
    assert first.text.splitlines() == [
        "1\t(page 1)",
        "2\tCover",
        "3\t(page 2: blank)",
        "4\t(page 3: shown as a picture)",
        "5\t(page 4: shown as a picture)",
        "(6 pages and 8 lines in all; go on with offset=6, on page 5)",
    ]
    assert [*map(colour_of, first.images + second.images)] == [RED, BLUE, RED]
    assert first.summary == "PDF, 6 pages, 3 read as pictures"
    assert (await read(path, page=6)).text == "7\t(page 6)\n8\tEnd"
    assert (
        colour_of((await reading.picture_of(path, 1, current_environment())).images[0], (0.9, 0.1)) == WHITE
    )


async def test_words_on_a_page_do_not_hide_its_picture():
    writer = PdfWriter(clone_from=io.BytesIO(scan_of("blue", "red")))
    words = PdfWriter(clone_from=io.BytesIO(pdf_saying("Received", "Many words. " * 40)))
    for page, overlay in zip(writer.pages, words.pages, strict=True):
        page.merge_page(overlay)
    writer.write("stamped.pdf")
    excerpt = await read(Path("stamped.pdf"))
    assert "Received\n3\t(page 2: it also has a figure" in excerpt.text
    assert [*map(colour_of, excerpt.images)] == [BLUE]


async def test_what_was_filled_into_a_pdf_is_read():
    writer, fields = PdfWriter(clone_from=io.BytesIO(pdf_saying("Claim"))), ArrayObject()
    for name, kind, value, flags in (
        ("Name", "/Tx", TextStringObject("Zoë"), 0),
        ("PIN", "/Tx", TextStringObject("4711"), 1 << 13),
        ("Unused", "/Tx", TextStringObject(""), 0),
        ("Insured", "/Btn", NameObject("/Yes"), 0),
    ):
        states = DictionaryObject(
            {NameObject("/N"): DictionaryObject({NameObject("/Yes"): DictionaryObject()})}
        )
        entries = {"/Subtype": NameObject("/Widget"), "/FT": NameObject(kind), "/T": TextStringObject(name)}
        entries |= {
            "/V": value,
            "/Ff": NumberObject(flags),
            "/Rect": ArrayObject(map(NumberObject, (9, 9, 90, 30))),
        }
        entries |= {"/AS": value, "/AP": states} if kind == "/Btn" else {}
        widget = writer.add_annotation(
            0, DictionaryObject({NameObject(key): each for key, each in entries.items()})
        )
        fields.append(widget.indirect_reference)
    writer.add_annotation(0, FreeText(text="Paid in May", rect=(9, 40, 90, 60)))
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject({NameObject("/Fields"): fields})
    writer.write("form.pdf")
    assert (await reading.text_of(Path("form.pdf"), current_environment())).splitlines() == [
        "(page 1)",
        "Claim",
        "(form field) Name: Zoë",
        "(form field) PIN: ***",
        "(form field) Insured: checked",
        "(written on the page) Paid in May",
    ]


async def test_a_pdf_that_only_forbids_copying_or_has_stray_bytes_first_is_read():
    data = b"\n<b>Notice</b>\n" + joined(pdf_saying("Statement"), user_password="", owner_password="bank")
    assert "Statement" in (await read(saved(data, "statement.pdf"))).text


@pytest.mark.parametrize("fault", ["hangs", "crashes", "is stopped"])
async def test_the_pdf_reader_takes_nothing_with_it(monkeypatch, fault):
    before = set(psutil.Process().children())
    code = b"import os; os.kill(os.getpid(), 9)" if fault == "crashes" else b"import time; time.sleep(600)"
    monkeypatch.setattr(pdfs, "_WORKER", saved(code, "worker.py").resolve())
    monkeypatch.setattr(pdfs, "TIMEOUT_S", 0.1 if fault == "hangs" else 60)
    with pytest.raises(
        TimeoutError if fault == "is stopped" else Refusal,
        match={"hangs": "timeout", "crashes": "damaged"}.get(fault),
    ):
        await asyncio.wait_for(read(saved(pdf_saying("Hello"))), 0.2 if fault == "is stopped" else 60)
    assert not [each for each in set(psutil.Process().children()) - before if "python" in each.name()]


def zip_of(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "x")
    return file.getvalue()


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


REFUSED = {
    "a Word document": zip_of("word/document.xml"),
    "an OpenDocument": zip_of("mimetype", "content.xml"),
    "a zip archive": zip_of("a.txt"),
    "not a readable xlsx": zip_of("xl/workbook.xml"),
    "file is damaged": zip_of("xl/workbook.xml")[:40],
    "an old Office file": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600),
    "HEIC": b"\0\0\0\x18ftypheic" + bytes(60),
    "locked with a password": joined(pdf_saying("Pay"), user_password="x"),
    "picture is damaged": encoded(Image.linear_gradient("L"), "PNG")[:90],
    "million pixels": encoded(Image.new("1", (11_000, 10_000)), "PNG"),
}


@pytest.mark.parametrize("words", REFUSED)
async def test_what_cannot_be_read_is_named(words):
    with pytest.raises(Refusal, match=words):
        await read(saved(REFUSED[words]))


async def test_a_name_does_not_decide_the_format():
    assert (await read(saved(b"BMW,3\nAudi,4 and more words", "cars.xls"))).text.startswith("1\tBMW,3")
    assert (await read(saved(b"<h1>Sign in</h1>", "invoice.pdf"))).text == "1\t<h1>Sign in</h1>"


async def test_a_photo_is_turned_upright_and_made_small():
    photo, exif = Image.new("RGB", (4400, 1100), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 2200, 1100))
    exif[0x0112] = 6
    excerpt = await read(saved(encoded(photo, "JPEG", exif=exif)))
    assert excerpt.text == "picture of 1100 by 4400 pixels"
    assert [colour_of(excerpt.images[0], (0.5, down)) for down in (0.1, 0.9)] == [RED, BLUE]
    assert not Image.open(io.BytesIO(excerpt.images[0].data)).getexif()


async def test_odd_pictures_keep_their_looks():
    red, blue = (Image.new("RGB", (40, 40), colour) for colour in ("red", "blue"))
    dark_logo, light_logo = Image.new("RGBA", (40, 40)), Image.new("RGBA", (40, 40))
    dark_logo.paste("black", (0, 0, 8, 8))
    light_logo.paste("white", (0, 0, 8, 8))
    for data, colour in (
        (encoded(red.convert("CMYK"), "JPEG"), RED),
        (encoded(Image.new("I;16", (40, 40), 32768), "PNG"), GREY),
        (encoded(dark_logo, "PNG"), WHITE),
        (encoded(light_logo, "WEBP", lossless=True), GREY),
        (encoded(blue, "GIF", save_all=True, append_images=[red]), BLUE),
    ):
        excerpt = await read(saved(data))
        assert colour_of(excerpt.images[0]) == colour
    assert "first frame of an animation" in excerpt.text
    pages = await parts_of(saved(encoded(red, "TIFF", save_all=True, append_images=[blue])))
    assert [colour_of(page.images[0]) for page in pages] == [RED, BLUE]
