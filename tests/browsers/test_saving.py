"""Saving in a window, and in the background tabs of a browser that is not ours."""

import pytest

from tests.support.pdfs import once, pdf_saying, words_in

BILL = pdf_saying("Total due 318")


@pytest.mark.parametrize("kind", ["headed", "theirs"])
async def test_a_page_and_the_pdf_that_answers_its_form_are_saved(start, site, monkeypatch, request, kind):
    if kind == "headed":
        monkeypatch.setenv("DISPLAY", request.getfixturevalue("screen"))
    task = await start(
        **({"browser": kind} if kind == "headed" else {"cdp": request.getfixturevalue("running").http})
    )
    await task.open(
        "<form method=post action=/bill target=_blank><button>Show</button></form>", bill=once(BILL)
    )
    await task("save")
    assert words_in(task.last.reply.files[0]) == "Show"
    await task.on("Show")
    assert "> Total due 318" in await task("tabs", action="switch", tab="t2")
    await task("save")
    assert task.last.reply.files[0].read_bytes() == BILL
