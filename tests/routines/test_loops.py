"""`for_each` does every row once, or stops."""

import json

import pytest

from browser_workbench.page import scrolled_list
from browser_workbench.protocol.descriptions import Descriptions, Rivals, Text
from browser_workbench.protocol.elements import Place, Target
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.refusals import Refusal
from browser_workbench.routines.record.control_flow import folded
from browser_workbench.routines.record.locators import locator_of
from browser_workbench.routines.replay.loop_records import Records
from tests.support.flows import button, table

OPEN = "steps:\n  - navigate: '{home}/'\n"
PAY = "      - click: {role: button, name: Pay, row: '${row}'}\n"
EACH = OPEN + "  - for_each: {role: row, row: Due}\n    do:\n" + PAY
SIGN_IN = "<h1>Anmeldung</h1><form><input name=u><input type=password><button>Los</button></form>"


@pytest.fixture(autouse=True)
def brief_quiet(monkeypatch):
    monkeypatch.setattr(scrolled_list, "QUIET_S", 0.2)


def names(count):
    return [f"B-{n}" for n in range(count)]


def scripted(count, draw, pay=""):
    """Every third bill is due. `draw` puts `html(...)` of some into the table."""
    return f"""<style>* {{ overflow-anchor: none }} table {{ border-spacing: 0 }}</style>
        <div id=view style="height:200px;overflow:auto"><div id=room><table><tbody></table></div></div><script>
        let bills = {json.dumps(names(count))};
        const html = (some) => some.map((bill) => `<tr style="height:50px"><td>${{bill}}
          <td>${{bill.slice(2) % 3 ? "Paid" : "Due"}}
          <td><button onclick="pay('${{bill}}')">Pay</button>`).join("");
        function pay(bill) {{ tell(bill); {pay} }}
        {draw}; draw(); view.onscroll = draw</script>"""


VIRTUAL = """function draw() {
    const first = Math.floor(view.scrollTop / 50);
    room.style.height = bills.length * 50 + "px"; $("table").style.translate = `0 ${first * 50}px`;
    $("tbody").innerHTML = html(bills.slice(first, first + 5)) }"""
LAZY = """let loaded = 0; function draw() {
    if (loaded && view.scrollTop + 210 < view.scrollHeight) return;
    $("tbody").insertAdjacentHTML("beforeend", html(bills.slice(loaded, (loaded += 6)))) }"""


@pytest.mark.parametrize(
    "page",
    [
        scripted(16, VIRTUAL, "view.scrollTop = 0"),
        scripted(16, VIRTUAL, "bills = bills.filter((each) => each != bill); draw()"),
        scripted(16, LAZY),
    ],
    ids=["back at the top after each", "rows removed", "lazy"],
)
async def test_a_list_that_draws_only_some_rows_is_scrolled(routines, site, page):
    site.page(page)
    assert isinstance(await routines.replay(routines.written(EACH)), SessionDone)
    assert site.told == names(16)[::3]


async def test_a_steps_own_row_is_scrolled_to(routines, site):
    routine = routines.written(OPEN + "  - click: {role: button, name: Pay, row: B-14}")
    for draw in (VIRTUAL, LAZY):
        site.page(scripted(16, draw))
        assert isinstance(await routines.replay(routine), SessionDone) and site.told == ["B-14"]


def served(site, due, control):
    """The bills that are due, two a page. Paying takes one off the server's list."""

    def page(visit):
        if "pay" in visit.query:
            due.remove(visit.query["pay"])
        at = int(visit.query.get("page", 1))
        rows = [[bill, "Due", control(bill)] for bill in due[at * 2 - 2 : at * 2]]
        return table(["Bill", "State", ""], rows) + f"<a href='/?page={at + 1}'>Weiter</a>" * (
            at * 2 < len(due)
        )

    site.page(page)


async def test_pages_are_turned_unasked_and_rows_that_slip_back_a_page_are_fetched(routines, site):
    due = names(5)
    served(site, due, lambda bill: button("Pay", bill, extra=f"fetch('/?pay={bill}')"))
    assert isinstance(await routines.replay(routines.written(EACH), timeout=1), SessionDone)
    assert due == [] and sorted(site.told) == names(5)


async def test_steps_that_lead_back_to_the_first_page_do_no_row_twice(routines, site):
    served(site, names(5), lambda bill: button("Pay", bill))
    assert isinstance(
        await routines.replay(routines.written(EACH + "      - navigate: '{home}/'")), SessionDone
    )
    assert site.told == names(5)
    assert isinstance(await routines.replay(routines.written(EACH + "    pages: 1")), SessionDone)
    assert site.told == names(2)
    ending = await routines.replay(routines.written(EACH.replace("}/'", "}/?page=2'", 1)))
    assert "not on its first page" in ending.error and site.told == []


async def test_rows_that_the_steps_make_are_not_taken(routines, site):
    copy = "bills.push(bill + '0'); draw()"
    site.page(scripted(1, "function draw() { $('tbody').innerHTML = html(bills) }", copy))
    assert isinstance(await routines.replay(routines.written(EACH)), SessionDone) and site.told == ["B-0"]


async def test_a_list_that_is_not_there_is_not_an_empty_one(routines, site):
    for page, said in [
        (SIGN_IN, "This is a sign-in page"),
        ("<h1>Your session has expired</h1>", "needs a new sign-in"),
        ("<h1>Down for maintenance</h1>", 'headed "Down for maintenance"'),
    ]:
        site.page(page)
        error = (await routines.replay(routines.written(EACH), timeout=0.1)).error
        assert "the list is not there" in error and said in error
    for page in (
        table(["Bill", "State"], [["B-1", "Paid"]]),
        table(["Bill", "State"], []),
        "<p>No bills found.",
    ):
        site.page(page)
        assert isinstance(await routines.replay(routines.written(EACH), timeout=0.1), SessionDone)


async def test_a_loop_stops_where_the_rest_cannot_be_reached(routines, site):
    bills = table(["Bill", "State", ""], [["B-1", "Due", button("Pay", "B-1")]])
    site.page(SIGN_IN, "/2")
    for more, said in [
        ("<p>Page 1 of 3", "may have further rows"),
        ("<a href=/2>Next</a>", "This is a sign-in page"),
    ]:
        site.page(bills + more)
        assert said in (await routines.replay(routines.written(EACH), timeout=1)).error


async def test_any_stop_names_a_sign_in_page(routines, site):
    site.page(SIGN_IN)
    ending = await routines.replay(routines.written(OPEN + '  - click: button "Pay"'), timeout=0.1)
    assert "This is a sign-in page" in ending.error


def test_the_paging_and_scrolling_of_a_session_are_left_to_its_loop():
    def pay(*row):
        return {"click": {"role": "button", "name": "Pay", "row": [*row]}}

    def link(name):
        return {"click": {"role": "link", "name": name}}

    steps = [
        link("Bills"),
        link("2"),
        pay("A", "${state}"),
        pay("B"),
        link("Seuraava"),
        pay("C"),
        {"scroll": "down"},
        pay("D"),
    ]
    loop = {"for_each": {"role": "button", "name": "Pay", "row": ["${state}"]}, "do": [pay("${row}")]}
    assert folded(steps, "${state}") == [link("Bills"), loop]


def test_a_loop_over_cards_does_not_keep_the_first_cards_heading():
    def close(title, *rivals):
        described = Descriptions(
            parts={"heading": title},
            row=(Text(text=title, unique=True), Text(text="Due", unique=not rivals)),
            standing="listed",
            rivals=(Rivals(shares=("name",)), *rivals),
        )
        target = Target(
            role="link", name="Close", url="http://shop.test/", place=Place(descriptions=described)
        )
        return {"click": locator_of(target, {"state": "Due"})}

    steps = [close("Spring", Rivals(shares=("name", "row 1"))), close("Autumn")]
    link = {"role": "link", "name": "Close"}
    loop = {"for_each": link | {"row": ["${state}"]}, "do": [{"click": link | {"row": ["${row}"]}}]}
    assert folded(steps, "${state}") == [loop]


def read(records, text, **how):
    records.read([(row.split(), True) for row in text.split(", ")], [], **how)
    return records.drawn


@pytest.mark.parametrize(
    ("after", "same"),
    [
        ("Ann 12.50 sent, Bo 7.00, Cy 9.10", [0, 1, 2]),
        ("Bo 7.00, Cy 9.10, Ann 12.50 sent", [1, 2, 0]),
        ("Renamed 1.00, Bo 7.00, Cy 9.10", [0, 1, 2]),
        ("Bo 7.00, Cy 9.10, Ann 30.00", [1, 2, None]),
    ],
)
def test_a_row_is_followed_through_what_its_steps_do_to_it(after, same):
    records = Records()
    before = read(records, "Ann 12.50, Bo 7.00, Cy 9.10")
    now = read(records, after, acted_on=before[0])
    assert [before.index(each) if each in before else None for each in now] == same


def test_a_lookalike_on_another_page_is_another_row_and_a_twin_is_a_stop():
    records = Records()
    for record in read(records, "Ann lamp 12.50, Bo desk 7.00"):
        record.is_done = True
    assert all(each.is_waiting for each in read(records, "Cy pen 1.00, Ann lamp 30.00"))
    with pytest.raises(Refusal, match="says the same as"):
        read(records, "Di ink 2.00, Bo desk 7.00")
