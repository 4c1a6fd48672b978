"""PDFs to serve, and the words in those that were saved."""

import io

from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from .site import Answer


def pdf_saying(*texts):
    """A page for each."""
    writer = PdfWriter()
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in names.items()})
    for text in texts:
        page = writer.add_blank_page(300, 200)
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        content = DecodedStreamObject()
        content.set_data(f"BT /F 12 Tf 20 100 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def once(body, media_type="application/pdf", **headers):
    """A route that answers one time."""
    answers = [Answer(body, headers={"Content-Type": media_type, **headers})]
    return lambda visit: answers.pop() if answers else Answer("This link has expired", 410)


def words_in(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def scan_of(*colours):
    """A page for each, which is one picture of that colour."""
    first, *others = (Image.new("RGB", (200, 280), colour) for colour in colours)
    first.save(file := io.BytesIO(), "PDF", save_all=True, append_images=others)
    return file.getvalue()


def joined(*pdfs, **encryption):
    writer = PdfWriter()
    for each in pdfs:
        writer.append(io.BytesIO(each))
    if encryption:
        writer.encrypt(**encryption)
    writer.write(file := io.BytesIO())
    return file.getvalue()
