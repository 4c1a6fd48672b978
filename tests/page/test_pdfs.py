"""A PDF on show is read and saved from what the browser got, however it came."""

import random

import pytest

from tests.support.pdfs import once, pdf_saying, words_in
from tests.support.site import Answer
from tests.support.snapshots import ref_in
from tests.support.waiting import until

BILL = pdf_saying("Total due 318")
AS_BLOB = "fetch('/bill').then((r) => r.blob()).then((b) => window.URL.createObjectURL(b))"
OPENERS = {
    "a link that works once": "<a href=/bill>Show</a>",
    "a form": "<form method=post action=/bill><button>Show</button></form>",
    "a form in a popup": "<form method=post action=/bill target=_blank><button>Show</button></form>",
    "a revoked blob in a popup": f"""<button onclick="{AS_BLOB}
        .then((u) => {{ window.open(u); window.URL.revokeObjectURL(u) }})">Show</button>""",
    "a form into a frame of another site": """<form method=post action={other}/bill target=view><button>Show</button></form>
        <iframe name=view width=900 height=500></iframe>""",
    "a blob in an embed": f"""<button onclick="{AS_BLOB}.then((u) => document.body.insertAdjacentHTML('beforeend',
        `<embed src=${{u}} type=application/pdf width=900 height=500>`))">Show</button>""",
}


async def shown(hands, ending=""):
    """A step waits only briefly for a frame."""
    tabs = hands.held.session.pages.connected.tabs.values()
    await until(
        lambda: any(
            each.shows_pdf and each.url.endswith(ending) for tab in tabs for each in tab.frames.values()
        )
    )


def asked(site):
    return [visit.path for visit in site.visits].count("/bill")


@pytest.mark.parametrize("way", OPENERS)
async def test_it_is_read_and_saved_and_asked_for_once(hands, site, way):
    await hands.open(OPENERS[way], bill=once(BILL))
    await hands.on("Show")
    await shown(hands)
    if "popup" in way:
        await hands("tabs", action="switch", tab="t2")
    assert "> Total due 318" in await hands("observe", format="text")
    reply = await hands("save")
    assert [(path.suffix, path.read_bytes()) for path in hands.last.reply.files] == [(".pdf", BILL)], reply
    assert asked(site) == 1


async def test_each_embedded_one_shows_its_opening_and_is_read_and_saved_by_its_ref(hands, site):
    terms = pdf_saying(*(f"Clause {number} " + "word " * 40 for number in range(1, 21)))
    await hands.open(
        """<h1>Papers</h1><object data=/terms.php title=Terms></object><p style="height:3000px">
        <iframe src={other}/bill title=Bill></iframe>""",
        bill=once(BILL, **{"Content-Disposition": "inline; filename*=UTF-8''M%C3%A4rz.pdf"}),
        **{"terms.php": once(terms)},
    )
    await shown(hands, "/terms.php")
    await shown(hands, "/bill")
    first, second = await hands.ref('"Terms"'), await hands.ref('"Bill"')
    assert "Clause 20" in await hands("observe", scope=first)
    assert "Total due 318" in await hands("observe", query="total due")
    page = await hands("observe")
    assert "> Clause 1 " in page and "Clause 20" not in page and "reads all of the PDF" in page
    assert f"a PDF from {site.url}/terms.php" in page
    for ref, name, data in ((first, "terms.pdf", terms), (second, "März.pdf", BILL)):
        await hands("save", ref=ref)
        assert [(path.name, path.read_bytes()) for path in hands.last.reply.files] == [(name, data)]
    await hands("save")
    assert "Papers" in words_in(hands.last.reply.files[0])


async def test_a_frame_that_goes_on_to_another_gives_the_new_one(hands):
    second = pdf_saying("Total due 77")
    await hands.open(
        "<a href=/second target=view>Next</a><iframe name=view src=/bill></iframe>",
        bill=once(BILL),
        second=once(second),
    )
    reply = await hands.on("Next")
    await shown(hands, "/second")
    reply += await hands("wait", seconds=0)
    assert "/second" in reply and "318" not in reply
    await hands("save", ref=await hands.ref("iframe"))
    assert hands.last.reply.files[0].read_bytes() == second


async def test_a_damaged_one_does_not_spoil_its_page_and_can_still_be_saved(hands):
    ref = ref_in(await hands.open("<h1>Papers</h1><embed src=/bill>", bill=once(b"%PDF-1.4 torn")), "iframe")
    assert (await hands("observe", scope=ref)).startswith("refused: unreadable")
    await hands("save", ref=ref)
    assert hands.last.reply.files[0].read_bytes() == b"%PDF-1.4 torn"


async def test_one_that_was_on_show_before_we_attached(hands, site):
    await hands("navigate", url=site.page(once(BILL), "/bill"))
    page = hands.held.session.pages.connected
    await page.detach(page.current.target_id)
    assert "> Total due 318" in await hands("tabs", action="switch", tab="t1")
    await hands("save")
    assert hands.last.reply.files[0].read_bytes() == BILL and asked(site) == 1


async def test_one_behind_a_cookie_is_saved_as_text(hands):
    def bill(visit):
        return once(BILL)(visit) if "member=1" in visit.headers.get("Cookie", "") else Answer(status=403)

    await hands.open("<script>document.cookie = 'member=1'</script><a href=/bill>Show</a>", bill=bill)
    assert "> Total due 318" in await hands.on("Show")
    await hands("save", format="md")
    assert [(path.name, path.read_text()) for path in hands.last.reply.files] == [
        ("bill.md", "Total due 318\n")
    ]
    assert (await hands("save", format="html")).startswith("refused: invalid_arguments")


async def test_a_large_one_comes_whole_and_one_that_breaks_off_is_not_saved(hands, site):
    large = (
        BILL
        + b"%"
        + random.Random(1).randbytes(6_000_000).hex().encode()
        + BILL[BILL.rindex(b"\nstartxref") :]
    )
    await hands("navigate", url=site.page(once(large, **{"Accept-Ranges": "bytes"}), "/bill"))
    await hands("save")
    assert hands.last.reply.files[0].read_bytes() == large and asked(site) == 1
    short = once(BILL, **{"Content-Length": len(BILL) + 500, "Connection": "close"})
    await hands("navigate", url=site.page(short, "/short"))
    assert (await hands("save")).startswith("refused: unreadable: this PDF was cut off")


async def test_a_pdf_is_read_though_news_of_its_viewers_blank_page_came_late(hands, site):
    """The browser tells of the viewer's process, and the page's own process of the frame that it began as."""
    site.routes["/bill"] = once(pdf_saying("Total due 318"))
    await hands("navigate", url=f"{site.url}/bill")
    tab = hands.held.session.context.pages.connected.current
    (viewer,) = [frame for frame in tab.frames.values() if frame.parent_id == tab.main.id]
    viewer.commit(tab.session, "about:blank", None)
    assert "> Total due 318" in await hands("observe")
