import json

import pytest

from browser_workbench.page import scrolled_list
from tests.support.lists import order, order_table, paged_orders, read_csv, virtual_orders
from tests.support.site import Answer


@pytest.fixture(autouse=True)
def brief_quiet(monkeypatch):
    monkeypatch.setattr(scrolled_list, "QUIET_S", 0.2)


async def collect(hands, **arguments):
    reply = await hands("collect", **arguments)
    assert reply.startswith("ok"), reply
    return read_csv(hands.last.reply.files[0])


def orders(count):
    return [order(number) for number in range(count)]


def numbered(page, pages):
    return " ".join(
        f"<b>{n}</b>" if n == page else f'<a href="?page={n}">{n}</a>' for n in range(1, pages + 1)
    )


def arrows(page, pages):
    off = "disabled" if page == pages else ""
    return f"""<nav class=pagination><button {off} onclick="location='?page={page + 1}'">›</button>
        <a href="?page={pages}">»</a></nav>"""


@pytest.mark.parametrize("pager", [{}, {"pager": numbered}, {"pager": arrows}])
async def test_pages_are_turned_to_the_end(hands, pager):
    await hands.open(paged_orders(3, 5, **pager))
    assert await collect(hands, text="A-1") == orders(15)
    assert "collected 15 rows from 3 pages" in hands.last.text
    assert "stopped at the end" in hands.last.text
    assert 'last row: {"Order": "A-14"' in hands.last.text
    assert hands.last.reply.new_document


async def test_repeats_are_left_out_but_twins_stay(hands):
    await hands.open(paged_orders(2, 5, overlap=2))
    assert await collect(hands) == orders(10)
    assert "repeats left out: 2" in hands.last.text
    await hands.open(order_table([1, 1, 2]))
    assert await collect(hands) == [order(1), order(1), order(2)]


@pytest.mark.parametrize("count", ["2.5", "1e30", "Infinity"])
async def test_a_declared_row_count_that_is_no_count_is_ignored(hands, count):
    await hands.open(order_table([0, 1, 2]).replace("<table", f"<table aria-rowcount={count}"))
    assert await collect(hands) == orders(3)
    assert "note:" not in hands.last.text


GROWING = """<ul id=list></ul>%s<script>
let count = 0;
async function more() {
  if (count) await fetch("/echo?delay=300");
  for (const end = count + 30; count < end; count++)
    list.insertAdjacentHTML("beforeend", `<li style="height:50px"><h3>Post ${count}</h3><p class=author>Ann</p></li>`);
  if (count === 90) $("#trigger").remove();
}
more(); %s</script>"""


@pytest.mark.parametrize(
    "trigger",
    [
        ("<button id=trigger onclick=more()>Show 30 more</button>", ""),
        (
            "<div style='height:1500px'></div><div id=trigger>.</div>",
            "new IntersectionObserver(([seen]) => seen.isIntersecting && more()).observe(trigger)",
        ),
    ],
)
async def test_load_more_and_endless_lists(hands, trigger):
    await hands.open(GROWING % trigger)
    assert await collect(hands, text="Post 2") == [{"title": f"Post {n}", "author": "Ann"} for n in range(90)]


@pytest.mark.parametrize("recycled", [True, False])
async def test_a_virtualised_list_is_read_in_order_from_its_top(hands, recycled):
    await hands.open(virtual_orders(120, recycled=recycled))
    await hands("scroll", direction="down", pages=3)
    assert await collect(hands) == orders(120)
    assert "repeats" not in hands.last.text


async def test_a_table_that_redraws_itself_inside_a_frame_of_another_site(hands):
    tables = json.dumps([order_table(range(n, n + 4)) for n in (0, 4, 8)])
    inner = f"""<div id=box></div><div>Page <span id=at>1</span> <button id=on>Next</button></div><script>
        const tables = {tables}; let page = 0; box.innerHTML = tables[0];
        on.onclick = () => setTimeout(() => {{ box.innerHTML = tables[++page]; on.disabled = page === 2 }}, 100)</script>"""
    await hands.open('<iframe src="{other}/inner" width=600 height=400></iframe>', inner=inner)
    assert await collect(hands, text="A-2") == orders(12)


async def test_cards_in_a_grid_keep_their_columns_when_parts_are_missing(hands):
    def card(n):
        sale = "<span class=sale>Sale</span>" if n == 4 else ""
        tags = "".join(f"<a class=tag href=/t>t{k}</a>" for k in range(n % 3 + 1))
        return f"""<div class=card>{sale}<h3><a href=/p/{n} title="Lamp number {n}">Lamp nu...</a></h3>
            <p class=price>$<b>{n}</b></p><div>{tags}</div><button>Add</button></div>"""

    lines = "".join(f"<div class=line>{card(n)}{card(n + 1)}</div>" for n in range(0, 8, 2))
    await hands.open(f"<nav><ul><li>Home<li>Shop<li>Help</ul></nav><main>{lines}</main>")
    for example in ({"ref": await hands.ref("Lamp")}, {"text": "$3"}, {"text": "t2"}, {}):
        rows = await collect(hands, **example)
        assert [row["price"] for row in rows] == [f"${n}" for n in range(8)]
        link = f"{hands.site.url}/p/4"
        assert rows[4] == {
            "title": "Lamp number 4",
            "title_url": link,
            "price": "$4",
            "tag": "t0; t1",
            "sale": "Sale",
        }


async def test_spans_totals_and_formulas(hands):
    await hands.open("""<table><thead><tr><th rowspan=2>Team<th colspan=2>Score<tr><th>Home<th>Away
        <tbody><tr><td rowspan=2>Red<td>=1+1<td>-2<tr><td>3<td><img alt=none>
        <tr><td colspan=3>Second half<tr><td><a href=/blue>Blue</a><td>5<td hidden>x<td>6<tfoot><tr><td>All<td>9<td>4</table>""")
    assert [list(row.values()) for row in await collect(hands, text="Red")] == [
        ["Red", "'=1+1", "-2", ""],
        ["Red", "3", "none", ""],
        ["Blue", "5", "6", f"{hands.site.url}/blue"],
    ]
    await hands("collect", text="Red", file="rows.jsonl", columns={"Score Home": "home"}, limit=1)
    assert json.loads(hands.last.reply.files[0].read_text()) == {"home": "=1+1"}


async def test_rows_of_two_elements(hands):
    await hands.open(f"<dl>{''.join(f'<dt class=term>T{n}<dd class=meaning>M{n}' for n in range(4))}</dl>")
    assert [list(row.values()) for row in await collect(hands, text="T1")] == [
        [f"T{n}", f"M{n}"] for n in range(4)
    ]


async def test_like_lists_are_told_apart_by_their_titles(hands):
    other = "<table><tr><th>Day<th>Visits<tr><td>Mon<td>4<tr><td>Tue<td>5</table>"
    await hands.open(
        f"<h2>Paid</h2>{order_table([0, 1])}<h2>Unpaid</h2>{order_table([2, 3])}<h2>Traffic</h2>{other}"
    )
    assert [row["group"] for row in await collect(hands, text="A-0")] == ["Paid", "Paid", "Unpaid", "Unpaid"]
    assert await collect(hands, text="Unpaid") == [order(2), order(3)]
    await collect(hands, text="Tue")
    (target,) = hands.last.reply.targets
    assert (target.name, target.row) == ("Day", ("Day", "Visits"))
    assert await collect(hands, text=target.name) == [
        {"Day": "Mon", "Visits": "4"},
        {"Day": "Tue", "Visits": "5"},
    ]


async def test_the_next_step_of_a_form_is_not_taken_for_a_page(hands):
    await hands.open(order_table(range(3)) + "<button onclick='tell(1)'>Next</button>")
    assert await collect(hands) == orders(3)
    assert "was left alone" in hands.last.text
    assert hands.site.told == []


async def test_a_named_control_is_found_again_on_each_page(hands):
    await hands.open(
        paged_orders(3, 2, lambda page, pages: f'<a href="?page={page + 1}">Onward</a>' * (page < pages))
    )
    assert await collect(hands, next=await hands.ref("Onward")) == orders(6)
    assert [target.name for target in hands.last.reply.targets] == ["Order", "Onward"]


async def test_limits_and_faults_keep_the_rows_and_say_that_there_may_be_more(hands):
    pages = paged_orders(9, 3)
    route = lambda visit: Answer("<h1>Busy</h1>", 503) if visit.query.get("page") == "3" else pages(visit)  # noqa: E731
    for arguments, count, why in [({"limit": 4}, 4, "4 rows"), ({"pages": 1}, 3, "1 pages"), ({}, 6, "503")]:
        await hands.open(route)
        assert await collect(hands, **arguments) == orders(count)
        assert why in hands.last.text.partition("note: there may be more")[2]


async def test_a_covered_pager_is_not_clicked(hands):
    await hands.open(
        lambda visit: paged_orders(2, 3)(visit) + "<div style='position:fixed;inset:0'>Cookies?</div>"
    )
    assert await collect(hands, text="A-1") == orders(3)
    assert "there may be more: covered" in hands.last.text


async def test_mistakes_are_refused_and_leave_no_file(hands, tmp_path):
    await hands.open("<p>Hello</p>" + order_table(range(3)))
    assert (await hands("collect", text="Hello")).startswith("refused: no_list")
    assert '"Customer"' in await hands("collect", columns={"Buyer": "buyer"})
    assert ".csv or .jsonl" in await hands("collect", file="rows.xls")
    assert not list(tmp_path.rglob("rows*"))


async def test_paging_obeys_the_domain_rules(open_hands, site):
    reader = await open_hands(read_only_domain=["127.0.0.1"])
    await reader.open(paged_orders(2, 3))
    assert await collect(reader) == orders(3)
    assert "there may be more: read_only" in reader.last.text
    fenced = await open_hands(block_domain=["localhost"])
    await fenced.open(order_table(range(3)) + '<a href="{other}/?page=2">Next</a>')
    assert await collect(fenced) == orders(3)
    assert "there may be more: domain_blocked" in fenced.last.text
    assert not [visit for visit in site.visits if visit.query.get("page")]


@pytest.mark.parametrize("scroller", ["view", "document.documentElement"])
async def test_a_virtualised_table_between_spacer_rows(hands, scroller):
    rows = json.dumps([[*order(n).values()] for n in range(150)])
    style = "height:300px;overflow:auto" if scroller == "view" else ""
    await hands.open(f"""<style>* {{ overflow-anchor: none }} table {{ border-spacing: 0 }}</style>
        <div id=view style="{style}"><table><thead style="position:sticky;top:0"><tr><th>Order<th>Customer<th>Total
        <tbody id=body></table></div><script>
        const rows = {rows}, space = (count) => `<tr style="height:${{count * 30}}px"><td colspan=3 style="padding:0">`;
        function draw() {{
          const first = Math.max(0, Math.floor({scroller}.scrollTop / 30) - 3), shown = rows.slice(first, first + 32);
          body.innerHTML = space(first) + shown.map((row) => `<tr style="height:30px"><td>${{row.join("<td>")}}`).join("")
            + space(rows.length - first - shown.length);
        }}
        addEventListener("scroll", () => setTimeout(draw, 30), true); draw()</script>""")
    assert await collect(hands) == orders(150)
    assert "stopped at the end" in hands.last.text


def grid_row(index, cells, role="gridcell"):
    parts = "".join(f"<span role={role} aria-colindex={x}>{text}</span>" for x, text in cells)
    return f"<div role=row aria-rowindex={index}>{parts}</div>"


def pinned_part(x, name):
    rows = "".join(grid_row(n + 2, [(x, f"{name}{n}")]) for n in range(4))
    return grid_row(1, [(x, name)], "columnheader"), f"<div class=part>{rows}</div>"


def under_headings(body):
    return f"""<style>table, .line {{ width: 400px; table-layout: fixed; border-spacing: 0 }} .line {{ display: flex }}
        .line > * {{ width: 200px }}</style><div><div><table><thead><tr><th>a<th>b</table></div>{body}</div>"""


SPLIT_TABLES = {
    "a moved column": "<div role=grid>"
    + grid_row(1, [(1, "a"), (2, "b")], "columnheader")
    + "".join(grid_row(n + 2, [(2, f"b{n}"), (1, f"a{n}")]) for n in range(4)),
    "a pinned column": """<div role=grid><div style=display:flex>{0}<div>{2}</div></div>
        <div style=display:flex>{1}{3}</div>""".format(*pinned_part(1, "a"), *pinned_part(2, "b")),
    "row indexes that start again": "<table><thead><tr aria-rowindex=1><th>a<th>b"
    + "".join(f"{'<tbody>' * (1 - n % 2)}<tr aria-rowindex={n % 2 + 1}><td>a{n}<td>b{n}" for n in range(4)),
    "headings in a distant table": under_headings(
        "<div>" * 4
        + "<table><tr aria-hidden=true><th><th>"
        + "".join(f"<tr><td>a{n}<td>b{n}" for n in range(4))
        + "</table>"
    ),
    "rows of plain boxes": under_headings(
        "<div>" + "".join(f"<div class=line><div>a{n}</div><div>b{n}</div></div>" for n in range(4))
    ),
}


@pytest.mark.parametrize("kind", SPLIT_TABLES)
async def test_each_cell_comes_under_its_own_heading(hands, kind):
    await hands.open(SPLIT_TABLES[kind])
    assert await collect(hands, text="b2") == [{"a": f"a{n}", "b": f"b{n}"} for n in range(4)]
    assert "note:" not in hands.last.text


async def test_columns_that_are_not_drawn_are_owned_up_to(hands):
    grid = SPLIT_TABLES["a moved column"].replace(
        "role=grid>", "role=grid aria-colcount=5 style=overflow:auto>"
    )
    await hands.open(grid)
    await collect(hands, text="b2")
    assert "note:" not in hands.last.text  # the user may have hidden them
    await hands.open(grid + "<style>[role=row] { width: 4000px }</style>")
    await collect(hands, text="b2")
    assert "does not draw were left out: 3" in hands.last.text


async def test_a_virtualised_list_that_hides_its_overflow(hands):
    await hands.open("""<div id=box style="height:200px;overflow:hidden;overflow-anchor:none">
        <div style="height:2000px;position:relative"><ul style="position:absolute;margin:0"></ul></div></div><script>
        (box.onscroll = () => { const at = Math.min(Math.floor(box.scrollTop / 40), 44); $('ul').style.top = at * 40 + 'px';
          $('ul').innerHTML = [0, 1, 2, 3, 4, 5]
            .map((n) => `<li style="height:40px"><h3 style="margin:0">Post ${at + n}</h3>`).join('') })()
        </script>""")
    assert "Post 8" in await hands("scroll", direction="down")
    assert await collect(hands, text="Post 8") == [{"title": f"Post {n}"} for n in range(50)]


async def test_a_column_called_more_turns_no_page(hands, site):
    await hands.open(
        order_table(range(4)).replace("<th>", "<th><button onclick=tell(1)>More</button><th hidden>", 1)
    )
    await collect(hands)
    assert site.told == []


async def test_cards_do_not_take_the_headings_of_another_table(hands):
    cards = "".join(
        f"<div class=line><p class=author>Ann {n}</p><p class=date>May {n}</p></div>" for n in range(4)
    )
    await hands.open(
        under_headings(f"<div>{cards}</div>").replace("</table>", "<tbody><tr><td>1<td>2</table>")
    )
    assert (await collect(hands, text="Ann 2"))[0] == {"author": "Ann 0", "date": "May 0"}
