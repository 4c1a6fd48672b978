"""Which rows and columns `collect` finds, and what it writes in each cell."""

import json

import pytest

from browser_workbench.page import list_search, scrolled_list
from browser_workbench.protocol.effects import Collected, find
from tests.support.lists import read_csv


@pytest.fixture(autouse=True)
def brief_waits(monkeypatch):
    monkeypatch.setattr(scrolled_list, "QUIET_S", 0.01)
    monkeypatch.setattr(list_search, "EMPTY_S", 0.01)


def each(template, count=4, **parts):
    """`parts` give each row its own value of a field."""
    return "".join(
        template.format(n=n, **{name: values[n % len(values)] for name, values in parts.items()})
        for n in range(count)
    )


def table(body, headings="Item Price"):
    return f"<table><thead><tr>{''.join(f'<th>{name}' for name in headings.split())}<tbody>{body}</table>"


def lines(header, template, count=4, **parts):
    return [header, *each(template + "\n", count, **parts).splitlines()]


def written(hands):
    rows = read_csv(hands.last.reply.files[0])
    found = ["|".join(rows[0]), *("|".join(row.values()) for row in rows)] if rows else []
    return [line.replace(hands.site.url, "") for line in found]


def saved_list(hands):
    return find(hands.last.reply.effects, Collected).saved_list.as_data()


async def check_all(hands, cases):
    """Each page is collected by a text, and again by what a routine would save of its list."""
    got = {}
    for name, (page, text, _) in cases.items():
        await hands.open(STYLE + page)
        reply = await hands("collect", **({"text": text} if text else {}))
        got[name] = written(hands) if reply.startswith("ok") else reply
        if reply.startswith("ok"):
            again = await hands("collect", list=saved_list(hands))
            if not again.startswith("ok") or written(hands) != got[name]:
                got[name] = ["saved", again]
    wrong = [f"{name}: {rows}" for name, rows in got.items() if rows != cases[name][2]]
    assert not wrong, "\n".join(wrong)


STYLE = """<style>.flex { display: flex } .flex > * { width: 120px } .icon { display: inline-block; width: 9px; height: 9px }
    .sr { position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0, 0, 0, 0) }</style>"""
ITEMS = lines("Item|Price", "Lamp {n}|{n}.50")
ITEM = "<tr><td>Lamp {n}<td>{n}.50"
BOXES = "<div>Lamp {n}</div><div>{n}.50</div>"
PAYMENT = "<div>12/0{n}/2026</div><div>Shop {n}</div><div>{n}.50</div>"
PAYMENTS = lines("date|name|amount", "12/0{n}/2026|Shop {n}|{n}.50")

ROWS = {
    "a class for each state": (
        table(each("<tr class={state}><td>Lamp {n}<td>{n}.50", state=["paid", "overdue", "new"])),
        "Lamp 0",
        ITEMS,
    ),
    "a body for each state": (
        table(each("<tbody class={state}>" + ITEM, state=["paid", "overdue"])),
        "Lamp 1",
        ITEMS,
    ),
    "stripes inside wrappers": (
        each(
            '<div><div class="{stripe}" style=display:flex>' + PAYMENT + "</div></div>",
            stripe=["css-1a", "css-2b"],
        ),
        "Shop 1",
        PAYMENTS,
    ),
    "no class in common": (
        "<main>" + each("<div class={state}>" + PAYMENT + "</div>", state=["paid", "overdue", "new", "lost"]),
        None,
        PAYMENTS,
    ),
    "a state on a value": (
        each(
            "<div><span class=payee>Shop {n}</span> <span class={sign}>{n}.50</span></div>",
            sign=["gain", "loss"],
        ),
        "Shop 2",
        lines("payee|amount", "Shop {n}|{n}.50"),
    ),
    "a badge before the rest, and a missing part": (
        "<ul>"
        + each(
            "<li>{badge}<span>Shop {n}</span> {day} <span>{n}.50</span>",
            badge=["", "<span class=notice>New</span>", "", ""],
            day=["<span>2026-01-05</span>"] * 2 + ["", "<span>2026-01-05</span>"],
        ),
        "Shop 0",
        [
            "name|date|amount|notice",
            "Shop 0|2026-01-05|0.50|",
            "Shop 1|2026-01-05|1.50|New",
            "Shop 2||2.50|",
            "Shop 3|2026-01-05|3.50|",
        ],
    ),
    "repeated headings, a placeholder and a total": (
        table(
            each("{before}" + ITEM, before=["", "<tr><th>Item<th>Price", "<tr><td>Item<td>Price", ""])
            + "<tr><td>…<td>…<tr><td>Total<td>8.00"
        ),
        "Lamp 0",
        ITEMS,
    ),
    "a total in another language": (
        table(each(ITEM) + "<tr><td><b>Yhteensä</b><td><b>8.00</b>"),
        "Lamp 0",
        ITEMS,
    ),
    "a firm called Total": (table(each(ITEM) + "<tr><td>Total<td>45.00"), "Lamp 0", [*ITEMS, "Total|45.00"]),
    "groups in a table": (
        table(each("{before}" + ITEM, before=["<tr><th colspan=2>May", "", "<tr><th colspan=2>June", ""])),
        "Lamp 0",
        lines("Item|Price|group", "Lamp {n}|{n}.50|{month}", month=["May", "May", "June", "June"]),
    ),
    "groups among cards": (
        "<main>"
        + each(
            "{before}<div class=flex>" + PAYMENT + "</div>",
            before=["<div>Due</div>", "", "", "<div>Paid</div>"],
        ),
        "Shop 1",
        lines("date|name|amount|group", "12/0{n}/2026|Shop {n}|{n}.50|{state}", state=["Due"] * 3 + ["Paid"]),
    ),
    "groups of their own, one of them a single row": (
        "".join(
            f"<div class=day><div>Day {count}</div>"
            + each("<div class=flex>" + BOXES + "</div>", count)
            + "</div>"
            for count in (1, 2)
        ),
        "Lamp 0",
        ["name|amount|group", "Lamp 0|0.50|Day 1", "Lamp 0|0.50|Day 2", "Lamp 1|1.50|Day 2"],
    ),
    "cells of two lines": (
        each(
            "<div class=flex><div><div>Ann {n}</div><div>Oslo</div></div><div><div>Plan</div><div>Gold</div></div></div>"
        ),
        "Ann 1",
        lines("name|detail|detail_2|detail_3", "Ann {n}|Oslo|Plan|Gold"),
    ),
    "above a table of buttons": (
        f"<div>{table(each(ITEM))}<table><tr><td><input type=submit value=Go><td><select><option>1</select></table>",
        "Lamp 0",
        ITEMS,
    ),
    "replies": (
        "<ul>"
        + each(
            "<li><h4>Ann {n}</h4><p class=remark>Said {n}</p>{reply}</li>",
            2,
            reply=["<ul><li><h4>Bo</h4><p class=remark>Replied</p></ul>", ""],
        ),
        "Bo",
        ["title|remark|level", "Ann 0|Said 0|", "Bo|Replied|2", "Ann 1|Said 1|"],
    ),
    "records of two rows": (
        "<table>" + each("<tr><td>{n}<td>Ann<td>Lamp {n}<tr><td colspan=2><td class=remark>Said {n}"),
        "Said 1",
        lines("number|column_2|column_3|remark", "{n}|Ann|Lamp {n}|Said {n}"),
    ),
    "beside a list that is built otherwise": (
        "<div class=flex><div>"
        + each("<div><a href=#{n}>Account {n}</a> <span>{n}00.00</span></div>", 8)
        + "</div><div>"
        + each("<div>" + PAYMENT + "</div>"),
        "Shop 1",
        PAYMENTS,
    ),
}


async def test_rows_are_alike_by_how_they_are_built(hands):
    await check_all(hands, ROWS)


def one_cell(cell, expected):
    page = table(each("<tr><td>Lamp {n}<td>{cell}", 2, cell=[cell, "-"]))
    return page, "Lamp 0", ["Item|Price", f"Lamp 0|{expected}", "Lamp 1|-"]


CELLS = {
    "cents": one_cell("<s>30</s> 19<sup>99</sup>", "30 19.99"),
    "small cents": one_cell("€1.299<span style=font-size:60%>95</span>", "€1.299,95"),
    "powers": one_cell("5 m<sup>2</sup>, 3×10<sup>12</sup>, 1<sup>st</sup>", "5 m², 3×10¹², 1st"),
    "words for screen readers": one_cell("<span class=sr>Status:</span> live", "live"),
    "actions off the screen": one_cell(
        "9<div style=position:relative;left:-9999em><a href=/e>Edit</a></div>", "9"
    ),
    "faded actions": one_cell("9<div style=opacity:0><a href=/e>Edit</a></div>", "9"),
    "an icon by its class": one_cell("<i class='icon fa fa-check'></i>", "check"),
    "an icon by its title": one_cell("<i class='icon dot' title=Overdue></i>", "Overdue"),
    "an icon by its hidden words": one_cell("<i class='icon dot'></i><span class=sr>Paid</span>", "Paid"),
    "a tick box": one_cell("<input type=checkbox checked>", "true"),
    "a field": one_cell("<input value=12>", "12"),
    "badges with no space between": one_cell("<b style=padding:4px>1</b><b style=padding:4px>2</b>", "1 2"),
    "a long text": one_cell("word " * 7000 + "end", "word " * 7000 + "end"),
    "a named icon beside words": (
        table(each("<tr><td>Lamp {n} {flag}<td>{n}.50", 2, flag=["<i class=icon title=Urgent></i>", ""])),
        "Lamp 0",
        ["Item|Item_icon|Price", "Lamp 0|Urgent|0.50", "Lamp 1||1.50"],
    ),
    "a button that every row has": (
        table(each("<tr><td>Lamp {n} <button>Rename</button><td><button>{n}.50</button>")),
        "Lamp 0",
        ITEMS,
    ),
    "actions and a tick box without a heading": (
        "<table><tr><th><input type=checkbox><th><th>Item<span class=sr>Sort</span><th><a href=#>Price</a> 1-4 of 4"
        + each(
            "<tr><td><input type=checkbox {on}><td><a href=#>Edit</a><td>Lamp {n}<td>{n}.50",
            on=["checked", ""],
        ),
        "Lamp 0",
        ITEMS,
    ),
    "cents and icons in cards": (
        each(
            "<div class=card><i class='icon fa-calendar'></i><h3>Lamp {n}</h3><i class='icon {mark}'></i>"
            "<div class=price style=display:flex><span>$</span><span>{n}</span><sup>99</sup></div></div>",
            mark=["fa-check", "fa-times"],
        ),
        "Lamp 0",
        lines("title|icon|price", "Lamp {n}|{mark}|${n}.99", mark=["check", "times"]),
    ),
    "names from classes, and none from looks": (
        each(
            "<div class=flex-item><a class='tw-no-underline issue-title' href=/{n}>Fault {n}</a> "
            "<span class=labels-list>{labels}</span> <span class='text-green nowrap'>Ann</span></div>",
            2,
            labels=["<a><span class=gt-ellipsis>bug</span></a>" * count for count in (1, 2)],
        ),
        "Fault 0",
        ["issue_title|issue_title_url|labels|detail", "Fault 0|/0|bug|Ann", "Fault 1|/1|bug; bug|Ann"],
    ),
    "names from labels": (
        each("<article><h3>Lamp {n}</h3><dl><dt>Maker<dd>Firm {n}<dt>Stock<dd>{n}</dl></article>"),
        "Lamp 0",
        lines("title|Maker|Stock", "Lamp {n}|Firm {n}|{n}"),
    ),
    "several values in a cell without a heading": (
        "<table>"
        + each(
            "<tr><td><input type=checkbox><td class=flex><b class=sender>Ann</b><b class=subject>Mail {n}</b>"
        ),
        "Mail 1",
        lines("sender|subject", "Ann|Mail {n}"),
    ),
}


async def test_a_cell_says_what_a_person_sees_in_it(hands):
    await check_all(hands, CELLS)


HEADINGS = "<div>Item</div><div>Price</div>"
GRIDS = {
    "headings before the holder": (
        f"<div class=flex>{HEADINGS}</div><div>" + each(f"<div class=flex>{BOXES}</div>"),
        "Price",
        ITEMS,
    ),
    "headings as the first row": (
        f"<div><div class=flex style=font-weight:bold>{HEADINGS}</div>"
        + each(f"<div class=flex>{BOXES}</div>"),
        "Lamp 1",
        ITEMS,
    ),
    "a first row that is only unread": (
        "<div>"
        + each("<div class=flex style=font-weight:{weight}>" + BOXES + "</div>", weight=[700, 400, 400, 400]),
        "Lamp 1",
        ["name|amount", *ITEMS[1:]],
    ),
    "headings in plain cells": ("<table><tr><td><b>Item</b><td><b>Price</b>" + each(ITEM), "Lamp 1", ITEMS),
    "a box is missing": (
        f"<div class=flex><div>Sale</div>{HEADINGS}</div><div>"
        + each(
            "<div class=flex style=padding-left:{indent}px>{sale}" + BOXES + "</div>",
            indent=[0, 120],
            sale=["<div>Yes</div>", ""],
        ),
        "Lamp 1",
        lines("Sale|Item|Price", "{sale}|Lamp {n}|{n}.50", sale=["Yes", ""]),
    ),
    "cells with no rows": (
        "<div style='display:grid;grid-template-columns:1fr 1fr'><b>Item</b><b>Price</b>" + each(BOXES),
        "Lamp 1",
        ITEMS,
    ),
    "column by column": (
        f"<div class=flex><div><b>Item</b>{each('<div>Lamp {n}</div>')}</div><div><b>Price</b>{each('<div>{n}.50</div>')}",
        "Lamp 1",
        ITEMS,
    ),
    "cards side by side are no columns": (
        "<div class=flex>" + each(f"<div>{PAYMENT}</div>"),
        "Shop 1",
        PAYMENTS,
    ),
    "columns that are drawn as they come into view": (
        """<div id=view style="width:400px;overflow:auto"><div id=room style=width:1200px></div></div><script>
        (view.onscroll = () => setTimeout(() => {
          const first = Math.floor(view.scrollLeft / 100), shown = [0, 1, 2, 3, 4].map((x) => x + first).filter((x) => x < 12);
          const line = (role, text) => `<div role=row style="display:flex;margin-left:${first * 100}px">`
            + shown.map((x) => `<div role=${role} style=width:100px>${text}${x}</div>`).join("") + "</div>";
          room.innerHTML = `<div role=grid>${line("columnheader", "C")}${line("gridcell", "a")}${line("gridcell", "b")}</div>`;
        }, 20))()</script>""",
        "a1",
        ["|".join(f"{row}{x}" for x in range(12)) for row in "Cab"],
    ),
}


async def test_grids_have_their_headings_however_they_are_built(hands):
    await check_all(hands, GRIDS)


async def test_the_row_under_the_pointer_has_no_more_cells_than_the_others(hands):
    rows = each(
        "<tr><td>Lamp {n}<div class=actions><a href=/{n}>Edit</a> | <a href=/{n}>Bin</a></div><td>{n}.50"
    )
    await hands.open(
        "<style>.actions { visibility: hidden } tr:hover .actions { visibility: visible }</style>"
        + table(rows.replace("Lamp 1", "<span onclick=0>Lamp 1</span>"))
    )
    assert "Edit" in await hands("hover", ref='"Lamp 1"')
    await hands("collect")
    assert written(hands) == ITEMS


async def test_what_stands_among_the_rows_and_is_left_out_is_told(hands):
    advert = "<section><h2>Offer</h2><table><tr><td>Buy<td>now</table></section>"
    await hands.open("<main>" + each("{before}<div>" + PAYMENT + "</div>", before=["", "", advert, ""]))
    assert 'not built like the rows: 1, such as "Offer Buy now"' in await hands("collect", text="Shop 1")
    await hands.open(table(each(ITEM) + "<tr><td>Total<td>8.00"))
    assert 'totals and messages left out: "Total 8.00"' in await hands("collect")


async def test_twins_on_two_pages_stay_unless_the_page_names_them_as_one(hands):
    def pages(row):
        def route(visit):
            numbers = [3, 4, 5] if visit.query else [1, 2, 3]
            more = "" if visit.query else "<a rel=next href=?page=2>Next page</a>"
            return table("".join(row.format(n=n) for n in numbers)) + more

        return route

    await hands.open(pages(ITEM))
    assert "were kept: 1" in await hands("collect")
    assert [line[5] for line in written(hands)[1:]] == list("123345")
    await hands.open(pages("<tr><td><a href=/{n}>Lamp {n}</a><td>{n}.50"))
    assert "repeats left out: 1" in await hands("collect")
    assert [line[5] for line in written(hands)[1:]] == list("12345")


@pytest.mark.parametrize("period", [1, 7, 12])
async def test_twins_in_a_virtualised_list_stay(hands, period):
    await hands.open(f"""<div id=view style="height:300px;overflow:auto"><div id=room style="position:relative;height:1500px">
        </div></div><script>(view.onscroll = () => {{
          const first = Math.min(38, Math.floor(view.scrollTop / 30));
          room.innerHTML = Array.from({{ length: 12 }}, (_, at) => `<div
            style="position:absolute;height:30px;top:${{(first + at) * 30}}px">
            <span>Fare</span> <span>${{(first + at) % {period}}}.50</span></div>`).join("");
        }})()</script>""")
    await hands("collect", text="Fare")
    assert written(hands)[1:] == [f"Fare|{n % period}.50" for n in range(50)]


async def test_columns_are_still_picked_by_the_names_that_stored_routines_hold(hands):
    await hands.open(each("<div class=line>" + PAYMENT + "<i class=no-underline>Paid</i></div>"))
    await hands("collect", text="Shop 1", columns={"text_2": "Shop", "underline": "State"})
    assert written(hands) == lines("Shop|State", "Shop {n}|Paid")


# The list that a routine has saved.

ACCOUNTS = each("<div><a href=#{n}>Account {n}</a> <span>{n}00.00</span></div>", 8)
OTHER_TABLE = table("<tr><td>Mon<td>4<tr><td>Tue<td>5", "Day Visits")


def beside_accounts(rows):
    return f"<div class=flex><div id=accounts>{ACCOUNTS}</div><div id=payments>{rows}</div></div>"


async def collected_again(hands, first, text, then):
    """What the list that was saved on the first page gives on each of the others: its lines, or a refusal's code."""
    await hands.open(STYLE + first)
    await hands("collect", text=text)
    saved, got = saved_list(hands), []
    for page in then:
        await hands.open(STYLE + page)
        reply = await hands("collect", list=saved)
        file = reply.startswith("ok") and hands.last.reply.files[0]
        got.append(file.read_text().replace(",", "|").splitlines() if file else reply.split(": ")[1])
    return got


async def test_saved_cards_are_found_again_or_not_at_all(hands):
    badged = (
        "<div class=late><div class=notice>Late</div><div>01/01/2027</div><div>Inn</div><div>7.00</div></div>"
    )
    pages = {
        beside_accounts(badged): ["date|name|amount|notice", "01/01/2027|Inn|7.00|Late"],
        beside_accounts(""): PAYMENTS[:1],
        beside_accounts("<p>No payments yet.</p>"): PAYMENTS[:1],
        beside_accounts("<p>Loading…</p>"): "no_list",
        beside_accounts("<p>The server is away.</p>"): "no_list",
        beside_accounts(ACCOUNTS): "no_list",
        f"<div class=flex><div id=accounts>{ACCOUNTS}</div></div>": "no_list",
    }
    first = beside_accounts(each(f"<div class=paid>{PAYMENT}</div>"))
    assert await collected_again(hands, first, "Shop 1", pages) == list(pages.values())


async def test_a_saved_table_has_its_columns_or_is_not_there(hands):
    def under(title, body):
        return f"<h2>{title}</h2>{body}"

    paid = under("Paid", table("<tr><td>Desk<td>1.00"))
    pages = {
        OTHER_TABLE + paid + under("Due", table("<tr><td>9.00<td>Sofa", "Price Item")): [
            "Item|Price",
            "Sofa|9.00",
        ],
        paid + under("Due", table("<tr><td colspan=2>Ei mitään")): ["Item|Price"],
        under("Due", table("") + "<script>fetch('/missing')</script>"): "no_list",
        under("Due", table("<tr><td>Sofa<td>9.00", "Item Tax")): "no_list",
        under("Due", OTHER_TABLE): "no_list",
        paid: "no_list",
    }
    assert await collected_again(hands, under("Due", table(each(ITEM))), "Lamp 1", pages) == list(
        pages.values()
    )


async def test_a_side_bar_that_is_built_like_the_list_is_never_taken_for_it(hands):
    page = f"<div style=display:flex><div style=width:150px>{ACCOUNTS}</div><div style=flex:1>%s</div></div>"
    row = "<div><span>Lamp {n}</span> <span>{n}.50</span></div>"
    got = await collected_again(hands, page % each(row), "Lamp 1", [page % each(row, 1), page % ""])
    assert got == [["name|amount", "Lamp 0|0.50"], "no_list"]


async def test_a_first_line_of_headings_is_known_again_over_one_row_or_none(hands):
    def grid(count):
        return f"<div id=items><div class=flex>{HEADINGS}</div>" + each(
            f"<div class=flex>{BOXES}</div>", count
        )

    assert await collected_again(hands, grid(4), "Lamp 1", [grid(1), grid(0)]) == [ITEMS[:2], ITEMS[:1]]


async def test_the_heading_of_an_empty_table_names_no_other_table(hands):
    await hands.open(table("") + OTHER_TABLE)
    assert "collected 0 rows" in await hands("collect", text="Price", file="rows.csv")
    assert hands.last.reply.files[0].read_text().split() == ["Item,Price"]


async def test_saved_columns_keep_their_places_when_no_row_has_them(hands):
    row = "<li><h3>Lamp {n}</h3>{sale}<p class=price>{n}.50</p>"
    await hands.open("<ul>" + each(row, sale=["<p class=sale>Sale</p>", ""]))
    await hands("collect")
    saved = saved_list(hands)
    await hands.open("<ul>" + each(row, 1, sale=[""]))
    assert 'no row has now: "sale"' in await hands("collect", list=saved, file="rows.jsonl")
    assert json.loads(hands.last.reply.files[0].read_text()) == {
        "title": "Lamp 0",
        "sale": "",
        "price": "0.50",
    }
