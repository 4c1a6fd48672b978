"""A snapshot says each thing once, on as few lines as keep its meaning."""

import pytest

from tests.support.snapshots import body_of, cursor_in, ref_in

POINTER = 'style="cursor:pointer"'
ICON = '<i class="{}" style="display:inline-block;width:12px;height:12px;{}"></i>'.format


def cards(template, *names):
    return "".join(f"<div class=card>{template.format(name)}</div>" for name in names)


ROWS = {
    "empty and spanning cells keep the columns": (
        "<table><tr><td><td>a | b<td><td>c<td><tr><td colspan=3>Sum<td>9</table>",
        ["- table", "  - row: | a \\| b | | c", "  - row: Sum | | | 9"],
    ),
    "what has a ref stands below": (
        "<table><tr><td><input type=checkbox aria-label=Pick><td><a href=/7>No. 7</a><td>Pen<td><button>Ship</table>",
        [
            "- table",
            "  - row: | No. 7 | Pen",
            '    - checkbox "Pick" [ref]',
            '    - link "No. 7" [ref] [url=/7]',
            '    - button "Ship" [ref]',
        ],
    ),
    "a row that listens has one ref": (
        f"<table><tr {POINTER}><td>Ann<td>Oslo<tr {POINTER}><td>Bo<td>Rome</table>",
        ["- table", "  - row [ref]: Ann | Oslo", "  - row [ref]: Bo | Rome"],
    ),
    "and so has a box that listens": (
        "".join(
            f"<div {POINTER}><div>{name}</div><div>Oslo</div><div>3</div></div>" for name in ("Ann", "Bo")
        ),
        ['- generic "Ann" [ref]: Oslo | 3', '- generic "Bo" [ref]: Oslo | 3'],
    ),
    "a row of seats has a ref for each": (
        f"<table><tr {POINTER}><td>A1<td>A2</table>",
        ["- table", "  - row [ref]", '    - cell "A1" [ref]', '    - cell "A2" [ref]'],
    ),
    "a cell that listens keeps its ref": (
        "<table><tr><td>Ann<td ondblclick=''>Oslo</table>",
        ["- table", "  - row: Ann | Oslo", '    - cell "Oslo" [ref]'],
    ),
    "a grid": (
        "<div role=grid><div role=row><b role=rowheader>Ann</b><b role=gridcell>3</b></div></div>",
        ["- grid", "  - row: Ann | 3"],
    ),
    "a cell with a structure is not flattened": (
        "<table><tr><td><h2>News</h2><td>Today</table>",
        ["- table", "  - row", "    - cell", '      - heading "News" [level=2]', '    - cell "Today"'],
    ),
    "repeated boxes": (
        cards("<button>Drop</button><div>{}</div><div>open</div>", "Ann", "Bo"),
        ["- row: Ann | open", '  - button "Drop" [ref]', "- row: Bo | open", '  - button "Drop" [ref]'],
    ),
    "a clickable card": (
        f"<div {POINTER}><div class=who>Ann</div><div class=town>Oslo</div><div>3</div></div>",
        ['- generic "Ann" [ref]: Oslo | 3'],
    ),
    "a text stays beside the control that it belongs to": (
        "<ul><li><div>red</div><button>x</button><div>blue</div><button>x</button></ul>",
        ["- listitem: red", '  - button "x" [ref]', "  - text: blue", '  - button "x" [ref]'],
    ),
    "a sentence keeps its order": (
        "<ul><li>Opened by <a href=#>Ann</a> on Monday</ul>",
        ["- listitem: Opened by", '  - link "Ann" [ref]', "  - text: on Monday"],
    ),
    "a record keeps the words that name its box": (
        cards("<input type=checkbox aria-label={0}><div>{0}</div><button>Drop</button>", "Ann", "Bo"),
        [
            line
            for name in ("Ann", "Bo")
            for line in (f"- row: {name}", f'  - checkbox "{name}" [ref]', '  - button "Drop" [ref]')
        ],
    ),
    "short texts": ("<div>Total</div><h5></h5><div><b>9</b></div>", ["- text: Total | 9"]),
    "a floating message is its own line": (
        "<div>Total</div><section style='position:fixed;top:50px'>Saved</section>",
        ["- text: Total", "- text: Saved"],
    ),
}

WRAPPERS = {
    "an item around its link": (
        "<ul><li role=tab aria-selected=true><a href=#>Mail</a></ul>",
        ['- tab "Mail" [selected] [ref]'],
    ),
    "boxes that listen for their controls": (
        "<div onclick=''><div onmousedown=''><button>Cut</button><button>Copy</button></div></div>",
        ['- button "Cut" [ref]', '- button "Copy" [ref]'],
    ),
    "a box that takes drops": (
        "<div ondrop=''><button>Cut</button><button>Copy</button></div>",
        ["- generic [ref]", '  - button "Cut" [ref]', '  - button "Copy" [ref]'],
    ),
    "a picture that names its link": (
        "<a href=#><img alt=Home width=20 height=20></a>",
        ['- link "Home" [ref]'],
    ),
    "an arrow after a value": (
        f"<span {POINTER}>Newest first {ICON('caret', '')}</span>",
        ['- generic "Newest first" [ref]'],
    ),
    "a dot of colour": (
        f"<span {POINTER}>{ICON('dot', 'background:red')} Work</span>",
        ['- generic "Work" [color=#ff0000] [ref]'],
    ),
    "an icon with a meaning of its own": (
        f"<span {POINTER}>Work {ICON('trash', '')}</span>",
        ['- generic "Work" [ref]', "  - generic [hint=trash] [ref]"],
    ),
    "the address of a record's title, and of other sites": (
        "<ul><li><a href=/7>Lamp is broken</a> by <a href=/ann>Ann</a> at <a href=http://a.test/?ID>Shop</a></ul>".replace(
            "ID", "7" * 90
        ),
        [
            "- listitem",
            '  - link "Lamp is broken" [ref] [url=/7]',
            "  - text: by",
            '  - link "Ann" [ref]',
            "  - text: at",
            '  - link "Shop" [ref] [url=http://a.test/?…]',
        ],
    ),
    "words beside a field": (
        "<div><div>City:</div><input aria-label=City></div>",
        ['- textbox "City" [ref]'],
    ),
}


@pytest.mark.parametrize("cases", [ROWS, WRAPPERS], ids=["rows", "wrappers"])
async def test_each_thing_is_said_once(hands, cases):
    found = {name: body_of(await hands.open(html)) for name, (html, _) in cases.items()}
    assert found == {name: lines for name, (_, lines) in cases.items()}


async def test_the_ref_of_a_wrapped_control_reaches_the_control(hands):
    await hands.open("<ul><li role=menuitem><a href=# onclick=\"out.append('sent')\">Send</a></ul><p id=out>")
    assert "paragraph: sent" in await hands.on('menuitem "Send"')


async def test_a_long_table_keeps_every_row_whole_across_replies(hands):
    await hands.open("<table>" + "".join(f"<tr><td>Item {n}<td>{n * 3}<td><button>Go" for n in range(700)))
    await hands("scroll", direction="down", pages=3)
    lines = [line.strip() for line in body_of("\n".join(await hands.read_all()))]
    assert sorted(line for line in lines if line.startswith("- row")) == sorted(
        f"- row: Item {n} | {n * 3}" for n in range(700)
    )
    assert lines.count('- button "Go" [ref]') == 700


async def test_a_large_page_first_gives_little_more_than_its_view(hands):
    first = await hands.open("".join(f"<p>Entry number {n}" for n in range(2000)))
    assert 3000 < len(first) < 4500
    assert len(await hands("observe", cursor=cursor_in(first))) > 10000


async def test_a_long_address_is_whole_only_when_its_link_is_asked_for(hands):
    address = "/orders?sort=total&signature=" + "0123456789" * 20
    page = await hands.open(f'<a href="{address}">By total</a>')
    assert body_of(page) == ['- link "By total" [ref]']
    whole = [f'- link "By total" [ref] [url={address}]']
    assert body_of(await hands("observe", scope=ref_in(page, "link"))) == whole
    assert body_of(await hands("observe", query="by total")) == whole


async def test_a_query_gives_the_lines_and_refs_of_a_snapshot(hands):
    page = await hands.open(
        f"""<svg><g onmousedown=""><rect width=90 height=30 /><g><text y=20>Pump</text></g></g></svg>
        <section {POINTER}><div class=who>Ann</div><div><span>Rent</span></div></section>
        <table><tr><th>No.<th>Item<th>Net<th>Tax<tr><td>7<td>Pen<td>3<td>1<tr><td>8<td>Ink<td>5<td>2</table>"""
    )
    for query, words in {"pump": "Pump", "rent": "Ann"}.items():
        assert ref_in(await hands("observe", query=query), words) == ref_in(page, words)
    assert body_of(await hands("observe", query="8 | Ink")) == [
        "- row: No. | Item | Net | Tax",
        "- row: 8 | Ink | 5 | 2",
    ]


async def test_an_application_reads_as_a_line_for_each_record(hands):
    record = "<input type=checkbox {1}><div><a href=/{0}>Order {0}</a></div><div><a href=/ann>Ann</a></div>"
    await hands.open(
        f"""<nav><a href=/a style="display:block">Home</a><a href=/b style="display:block">Orders</a></nav>
        <div class=card>{record.format(1, "checked")}</div><div class=card>{record.format(2, "")}</div>
        <section>2 orders</section><section><button>Ship</button><button>Void</button></section>"""
    )
    assert [" ".join(line.split()) for line in body_of(await hands("observe", format="text"))] == [
        "> Home | Orders",
        "> [x] | [Order 1](/1) | Ann",
        "> [ ] | [Order 2](/2) | Ann",
        "> 2 orders",
        "> Ship Void",
    ]
