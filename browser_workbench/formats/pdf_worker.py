"""Reads a PDF in a process of its own: PDFium is not thread-safe, and a hostile file can hang or crash it.

    python pdf_worker.py SECONDS [PAGE...] < file.pdf

It prints a line of JSON for each page: its text or, if pages are named, its picture.
It imports nothing of the workbench, so that it starts quickly.
"""

import base64
import ctypes
import io
import json
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

_MOST_MEMORY = 2 * 1024**3
_MOST_CHARACTERS = 20_000_000
_MOST_PAGES = 10_000
_LONGEST_SIDE = 1800
_CAPTION = 300
"""A page with a large picture and no more letters than this is a scan with a stamp, or a figure."""
_MANY_SHAPES = 200
"""Letters that were turned into outlines are a shape each."""
_PASSWORD_FIELD = 1 << 13
_REMARKS = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_TEXT)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _field(form: Any, widget: Any) -> str:
    kind, value = raw.FPDFAnnot_GetFormFieldType(form, widget), ""
    if kind == raw.FPDF_FORMFIELD_CHECKBOX:
        value = "checked" if raw.FPDFAnnot_IsChecked(form, widget) else "not checked"
    elif kind == raw.FPDF_FORMFIELD_RADIOBUTTON:
        if raw.FPDFAnnot_IsChecked(form, widget):
            value = _string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget)
    elif kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        chosen = (
            _string(raw.FPDFAnnot_GetOptionLabel, form, widget, index)
            for index in range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if raw.FPDFAnnot_IsOptionSelected(form, widget, index)
        )
        value = ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
    elif kind == raw.FPDF_FORMFIELD_TEXTFIELD:
        value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
        if value and raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD_FIELD:
            value = "***"
    if not value:
        return ""
    label = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    return f"(form field) {label or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)}: {value}"


def _additions(document: Any, page: Any) -> Iterator[str]:
    """What was filled in or written on the page, which is no part of its text."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            pass
        elif kind == raw.FPDF_ANNOT_WIDGET and document.formenv:
            yield _field(document.formenv, annotation)
        elif kind in _REMARKS and (text := _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")):
            yield f"(written on the page) {text}"
        raw.FPDFPage_CloseAnnot(annotation)


def _needs_picture(page: Any, text: str, has_figure: bool) -> bool:
    """Whether its text is not what a person would read on it."""
    letters = "".join(text.split())
    if not letters:
        return bool(raw.FPDFPage_CountObjects(page) or raw.FPDFPage_GetAnnotCount(page))
    if (
        sum(unicodedata.category(each) in ("Cc", "Co", "Cn") or each == "\ufffd" for each in letters)
        > len(letters) / 4
    ):
        return True  # its fonts do not say which letters they draw
    return len(letters) <= _CAPTION and has_figure


def _has_figure(page: Any) -> bool:
    covered = shapes = 0
    for each in page.get_objects():
        shapes += each.type == raw.FPDF_PAGEOBJ_PATH
        if each.type == raw.FPDF_PAGEOBJ_IMAGE:
            while each.container:  # its own bounds are not in the page's units
                each = each.container
            left, bottom, right, top = each.get_bounds()
            covered += (right - left) * (top - bottom)
    return bool(shapes > _MANY_SHAPES or covered > page.get_width() * page.get_height() / 5)


def _read(document: Any) -> Iterator[dict[str, Any]]:
    room = _MOST_CHARACTERS
    for index in range(len(document)):
        try:
            page = document[index]
            # PDFium joins a word that a line's end has split, and marks the hyphen so.
            text = page.get_textpage().get_text_range(errors="replace").replace("\ufffe", "-")
            has_figure = _has_figure(page)
            needs_picture = _needs_picture(page, text, has_figure)
            text = "\n".join(filter(None, [text.strip(), *_additions(document, page)]))
            page.close()
        except pdfium.PdfiumError:
            yield {"text": "", "is_damaged": True}
            continue
        if (room := room - len(text)) < 0:
            yield {"error": "too_large"}
            return
        yield {"text": text, "needs_picture": needs_picture, "has_figure": has_figure}


def _draw(document: Any, number: int) -> dict[str, Any]:
    if number > len(document):
        return {"error": "no_such_page", "pages": len(document)}
    page = document[number - 1]
    picture = page.render(scale=(_LONGEST_SIDE - 1) / max(page.get_size())).to_pil()
    picture.convert("RGB").save(output := io.BytesIO(), "JPEG", quality=80)
    return {"jpeg": base64.b64encode(output.getvalue()).decode()}


def _answers(data: bytes, numbers: list[int]) -> Iterator[dict[str, Any]]:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        yield {"error": "locked" if is_locked else "damaged"}
        return
    if document.get_formtype() == raw.FORMTYPE_XFA_FULL:
        yield {"error": "xfa"}
    elif len(document) > _MOST_PAGES:
        yield {"error": "too_large"}
    else:
        document.init_forms()
        yield from (_draw(document, number) for number in numbers) if numbers else _read(document)


def _limit_itself(seconds: int) -> None:
    """It must also end if the workbench has died, and cannot stop it."""
    if sys.platform != "win32":
        import resource

        limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: _MOST_MEMORY, resource.RLIMIT_CORE: 0}
        for kind, most in limits.items():
            with suppress(ValueError, OSError):  # there is a lower one, or macOS will not have it
                resource.setrlimit(kind, (most, most))


def main() -> None:
    seconds, *numbers = map(int, sys.argv[1:])
    _limit_itself(seconds)
    for answer in _answers(sys.stdin.buffer.read(), numbers):
        print(json.dumps(answer))


if __name__ == "__main__":
    main()
