"""Which control turns a list's pages, and when `collect` may say that the list has ended."""

import json

import pytest

from browser_workbench.page import scrolled_list
from tests.support.lists import order, order_table, read_csv
from tests.support.site import Answer


@pytest.fixture(autouse=True)
def brief_waits(monkeypatch):
    monkeypatch.setattr(scrolled_list, "QUIET_S", 0.1)
    monkeypatch.setattr(scrolled_list, "DUE_S", 0.1)


async def collected(hands, page, query=""):
    """How many orders came, in their order, and the line that says why no more did."""
    await hands("navigate", url=hands.site.page(page) + query)
    reply = await hands("collect", text="Customer")
    assert reply.startswith("ok"), reply
    rows = read_csv(hands.last.reply.files[0])
    first = int(rows[0]["Order"][2:])
    assert rows == [order(first + n) for n in range(len(rows))]
    return len(rows), reply.splitlines()[2]


def by_address(pager, key="page", first=1, stride=1):
    """Twelve orders, five a page."""

    def route(visit):
        page = (int(visit.query.get(key, first)) - first) // stride + 1
        return order_table(range(page * 5 - 5, min(page * 5, 12))) + pager(page)

    return route


def by_script(pager):
    pages = json.dumps([order_table(range(n * 5 - 5, min(n * 5, 12))) + pager(n) for n in (1, 2, 3)])
    return f"""<style>i {{ display: inline-block; width: 9px; height: 9px }}</style><div id=box></div>
        <script>const go = (n) => box.innerHTML = {pages}[n - 1]; go(1)</script>"""


def off(is_off):
    return "disabled" * is_off


def counter(page):
    return f"{page * 5 - 4}–{min(page * 5, 12)}"


def forms(page):
    def form(label, position):
        return f"<td><form><input type=hidden name=pos value={position}><input type=submit value='{label}'></form>"

    return (
        "<div><table><tr><td><td><td><td>"
        + form("<", page * 5 - 10) * (page > 1)
        + (form(">", page * 5) + form(">>", 10)) * (page < 3)
    )


PAGERS = {
    "a language that no list of words has": (
        by_address(lambda n: f"<p><a href='?s={n}'>Ukurasa ufuatao</a>" * (n < 3), "s", 0),
        "the last page offers no further one",
    ),
    "numbers, and a version in the footer": (
        by_address(
            lambda n: (
                "<nav>"
                + " ".join(f"<a href='?page={k}'>{k}</a>" if k != n else f"<b>{k}</b>" for k in (1, 2, 3))
                + "</nav><footer>Version <a href=/about onclick=tell(1)>1.25.5</a></footer>"
            )
        ),
        'the pager is at "page 3 of 3"',
    ),
    "submit buttons": (by_address(forms, "pos", 0, 5), "the last page offers no further one"),
    "a cursor": (
        by_address(lambda n: f"<a href='?cursor={n + 1}'>Endelea</a>" * (n < 3), "cursor"),
        "the last page offers no further one",
    ),
    "icons and a counter": (
        by_script(
            lambda n: (
                f"""<div><span>全 12 件中 {counter(n)} 件</span>
            <button {off(n == 1)} onclick=go({n - 1})><i class=icon-chevron-left></i></button>
            <button {off(n == 3)} onclick=go({n + 1})><i class=icon-chevron-right></i></button>
            <button onclick=tell(1)><i class=icon-chevron-double-right></i></button></div>"""
            )
        ),
        'the page says "全 12 件中 11–12 件"',
    ),
    "numbers that only a style marks": (
        by_script(
            lambda n: (
                "<div>"
                + "".join(
                    f"<button class={'bg-blue' if k == n else 'bg-white'} onclick=go({k})>{k}</button>"
                    for k in (1, 2, 3)
                )
            )
        ),
        'the pager is at "page 3 of 3"',
    ),
    "numbers, and a leap that is called next": (
        by_script(
            lambda n: (
                "<ul class=pagination>"
                + "".join(f"<li class='{'active' * (k == n)}' onclick=go({k})>{k}" for k in (1, 2, 3))
                + "<li><button aria-label='next page' onclick=go(3)>…</button>" * (n < 3)
            )
        ),
        'the pager is at "page 3 of 3"',
    ),
    "a next that never ends, with a counter": (
        by_script(
            lambda n: (
                f"<p>{counter(n)} van 12 <a href=# onclick={'tell(1)' if n == 3 else f'go({n + 1})'}>Volgende</a>"
            )
        ),
        'the page says "11–12 van 12"',
    ),
}


async def test_a_pager_is_found_in_any_form_and_the_end_has_evidence(hands):
    for kind, (page, evidence) in PAGERS.items():
        assert await collected(hands, page) == (12, f"stopped at the end: {evidence}"), kind
    assert hands.site.told == []


OTHER_LIST = """<table><thead><tr><th>Day<th>Visits<tbody><tr><td>Mon<td>4<tr><td>Tue<td>5</table>
    <div class=pagination>1–2 of 9 <button onclick=tell(1)>Next</button></div>"""
LIST = order_table(range(10))
NO_PAGERS = {
    "nothing": LIST,
    "a toolbar": f"<div role=toolbar><button onclick=tell(1)>More</button></div>{LIST}",
    "a menu": f"{LIST}<button aria-haspopup=menu onclick=tell(1)>More</button>",
    "a list below": f"{LIST}<h2>Traffic</h2>{OTHER_LIST}",
    "a list above": OTHER_LIST + LIST,
    "a list beside": f"<div style=display:flex><div>{LIST}</div><div>{OTHER_LIST}</div></div>",
    "a form's steps": f"<form onsubmit='tell(1); return false'>{LIST}<input><p>Step 1 of 3 <button>Next</button></form>",
    "actions": f"{LIST}<p><a href='?delete=1'>Törlés</a> <a href='?per_page=50'>50</a> <a href=/about>Learn more</a>",
    "a rating": LIST + "<p>Useful?" + "".join(f"<button onclick=tell(1)>{n}</button>" for n in range(1, 6)),
    "another document": f"{LIST}<a rel=next href=/install>Next: Installing the agent</a>",
    "other numbers": f"<h1>Order 1042</h1><p>1–10 March 2026<p>Last 30 days{LIST}<p>Total: $1,250.00<p>2 of 15 selected",
}


async def test_a_list_without_a_pager_is_whole_and_nothing_near_it_is_pressed(hands):
    for kind, page in NO_PAGERS.items():
        count, end = await collected(hands, page)
        assert (count, end.partition(",")[0]) == (10, "stopped at the end: the list has no pager"), kind
    assert hands.site.told == [] and {visit.path for visit in hands.site.visits} <= {"/", "/favicon.ico"}


UNFINISHED = {
    f"{LIST}<p>Zeige 1 bis 10 von 1.254 Einträgen": "only 10 rows were found",
    f"<p>Showing rows 0 - 9 (32 total, Query took 0.0003 seconds.)</p>{LIST}": "only 10 rows were found",
    f"<p>54 tilausta</p>{LIST}": "only 10 rows were found",
    LIST.replace("<table", "<table aria-rowcount=12"): "only 10 rows were found",
    f"{LIST}<p>Sivu 1 / 4": "nothing was found that brings the rest",
    f"{LIST}<select name=page><option>1<option>2</select>": "nothing was found that brings the rest",
    f"{LIST}<button onclick=tell(1)>Hlaða fleiri</button>": "was left alone",
    f"{LIST}<a href='?page=2' onclick='return false'>Next</a>": "brought no more rows",
}


async def test_the_end_is_not_claimed_against_what_the_page_says(hands):
    for page, reason in UNFINISHED.items():
        _, end = await collected(hands, page)
        assert end.startswith("note: there may be more") and reason in end, page
    assert hands.site.told == []


async def test_rows_counted_from_0_end_at_their_total(hands):
    def pager(page):
        return (
            f"<p>Rows {page * 5 - 5} - {min(page * 5, 11) - 1} of 11</p>"
            + f"<a href='?page={page + 1}'>Next</a>" * (page < 3)
        )

    def route(visit):
        page = int(visit.query.get("page", 1))
        return order_table(range(page * 5 - 5, min(page * 5, 11))) + pager(page)

    count, end = await collected(hands, route)
    assert count == 11 and end.startswith('stopped at the end: the page says "Rows 10 - 10 of 11"')


async def test_a_pager_that_leaps_is_not_believed(hands):
    await hands.open(by_address(lambda n: f"<p>Page {n} of 3 " + "<a href='?page=3'>Next</a>" * (n < 3)))
    assert "there may be more: the pager went from page 1 to page 3" in await hands("collect")


async def test_a_list_opened_on_a_later_page_is_not_whole(hands):
    for page, query in [(by_address(forms, "pos", 0, 5), "?pos=5"), (by_address(lambda n: ""), "?page=3")]:
        assert "not opened on its first page" in (await collected(hands, page, query))[1]


def feed(trigger, place="beforeend", start=0):
    rows = json.dumps([[*order(n).values()] for n in range(45)])
    return f"""<div id=view style="height:300px;overflow:auto">{order_table([])}</div><script>
        const rows = {rows}; let at = {start}, isBusy;
        function add() {{
          $("tbody").insertAdjacentHTML("{place}", rows.slice(at, at + 15)
            .map((row) => `<tr style="height:40px"><td>${{row.join("<td>")}}`).join(""));
          at += {15 if start == 0 else -15}; isBusy = false;
        }}
        add(); {trigger}</script>"""


AT_THE_END = "view.onscroll = () => { if (view.scrollTop + 320 > view.scrollHeight && at < 45 && !isBusy) { isBusy = true; %s } }"


async def test_a_slow_feed_is_waited_for_and_a_broken_one_is_owned_up_to(hands, monkeypatch):
    monkeypatch.setattr(scrolled_list, "DUE_S", 20)
    assert (await collected(hands, feed(AT_THE_END % "setTimeout(add, 1300)")))[0] == 45
    hands.site.routes["/more"] = Answer(status=503)
    count, end = await collected(hands, feed(AT_THE_END % "fetch('/more')"))
    assert count == 15 and "there may be more: further rows did not come: 503" in end


async def test_a_list_that_grows_upwards_is_read_from_its_very_top(hands, monkeypatch):
    monkeypatch.setattr(scrolled_list, "DUE_S", 20)
    older = "view.scrollTop = 999; view.onscroll = () => !view.scrollTop && at >= 0 && setTimeout(add, 50)"
    assert (await collected(hands, feed(older, "afterbegin", 30)))[0] == 45
