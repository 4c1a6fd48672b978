"""A reply tells what changed by what the page says, whichever of its elements were rebuilt."""

import pytest

from tests.support.snapshots import cursor_in, ref_in

ROWS = {
    "table": ("<table>", "<tr><td>{box}<td>${{p.name}}<td>${{p.town}}<td>{button}"),
    "list": ("<ul>", "<li>{box}<b>${{p.name}}</b><p>${{p.town}}</p>{button}"),
    "cards": ("<div>", "<div class=card>{box}<h3>${{p.name}}</h3><p>${{p.town}}</p>{button}</div>"),
}
VEIL = "<div style='position:fixed;inset:0;background:#0008'><div style='margin:20%;background:#fff'>{}</div></div>"


def app(change, *, layout="table", count=12, extra="''"):
    """A page that draws all of itself anew after `change`."""
    holder, row = ROWS[layout]
    row = row.format(
        box="<input type=checkbox aria-label=Choose ${p.on ? 'checked' : ''}>", button="<button>Edit</button>"
    )
    return f"""<div id=root></div><script>
      let step = 0, people = [...Array({count}).keys()].map((i) => ({{name: `Person ${{i + 100}}`, town: `Town ${{i % 3}}`}}));
      function go() {{ step++; {change}; draw() }}
      function draw() {{
        root.innerHTML = `<h1>People</h1><button onclick=go()>Go</button>{holder}${{people.map((p) => `{row}`).join("")}}`;
        root.insertAdjacentHTML("beforeend", {extra});
      }}
      draw()</script>"""


async def reply_to(hands, html):
    return await hands("click", ref=ref_in(await hands.open(html), '"Go"'))


def people_in(reply):
    return [int(part[:3]) for part in reply.split("Person ")[1:]]


async def test_a_redraw_that_changes_nothing(hands):
    assert await reply_to(hands, app("")) == "ok\nno change in the page's text or controls"


@pytest.mark.parametrize("layout", ROWS)
async def test_a_changed_cell_comes_with_the_name_of_its_row(hands, layout):
    reply = await reply_to(hands, app("people[4].town = 'Town 2'", layout=layout))
    assert people_in(reply) == [104] and "Town 2" in reply and "gone" not in reply
    assert (await hands("click", ref=ref_in(reply, "Edit"))).startswith("ok")


@pytest.mark.parametrize("layout", ROWS)
async def test_a_changed_control_comes_with_the_name_of_its_row(hands, layout):
    reply = await reply_to(hands, app("people[4].on = true", layout=layout))
    assert people_in(reply) == [104] and "[checked]" in reply and "Edit" not in reply


async def test_two_rows_that_swap_their_values(hands):
    reply = await reply_to(hands, app("[people[0].town, people[1].town] = [people[1].town, people[0].town]"))
    assert people_in(reply) == [100, 101]


@pytest.mark.parametrize("layout", ROWS)
async def test_a_row_that_went_is_named_once(hands, layout):
    _, gone = (await reply_to(hands, app("people.splice(4, 1)", layout=layout))).splitlines()
    assert gone.startswith("gone:") and people_in(gone) == [104]


async def test_a_filter_tells_the_rows_that_are_left(hands):
    _, gone, *left = (
        await reply_to(hands, app("people = people.filter((p) => p.town == 'Town 1')"))
    ).splitlines()
    assert gone.endswith("and 6 more") and people_in("".join(left)) == [101, 104, 107, 110]


async def test_a_sorted_list_is_told_without_its_controls(hands):
    reply = await reply_to(hands, app("people.reverse()"))
    assert "order has changed" in reply and people_in(reply) == [*range(111, 99, -1)] and "Edit" not in reply


async def test_a_row_that_moved_is_told_between_its_neighbours(hands):
    reply = await reply_to(hands, app("people.splice(8, 0, people.shift())"))
    assert people_in(reply) == [108, 100, 109]


async def test_a_change_below_the_view_of_a_page_too_large_to_show(hands):
    reply = await reply_to(hands, app("people[190].town = 'Oslo'", count=200))
    assert people_in(reply) == [290] and "Oslo" in reply


async def test_a_redraw_of_a_huge_page_tells_nothing_that_stayed(hands):
    reply = await reply_to(hands, app("people[2].town = 'Oslo'", count=800))
    assert people_in(reply) == [102] and "gone" not in reply, reply


@pytest.mark.parametrize(
    "frame", [VEIL, "<div style='position:fixed;top:0;right:0;background:#fff'>{}</div>"]
)
async def test_a_dialog_keeps_the_words_behind_it_and_closes_without_the_page(hands, frame):
    dialog = frame.format("<h2>Choose</h2><p>Town 1</p><h1>People</h1><button onclick=go()>Go</button>")
    opened = await reply_to(
        hands, app("if (step == 2) people[3].town = 'Oslo'", extra=f'step == 1 ? "{dialog}" : ""')
    )
    assert all(words in opened for words in ("Choose", "Town 1", "People")) and not people_in(opened)
    closed = await hands("click", ref=ref_in(opened, '"Go"'))
    assert "gone: \"heading 'Choose'\"" in closed and people_in(closed) == [103]


async def test_a_dialog_that_closes_over_another_does_not_tell_that_one_again(hands):
    page = await hands.open("""<button onclick=a.showModal()>Open</button>
        <dialog id=a><h2>Settings</h2><button onclick=b.showModal()>Reset</button></dialog>
        <dialog id=b><h2>Sure?</h2><button onclick=b.close()>No</button></dialog>""")
    for name in ("Open", "Reset", "No"):
        page = await hands("click", ref=ref_in(page, name))
    assert page == "ok\ngone: \"heading 'Sure?'\""


@pytest.mark.parametrize("hidden", [0, 5000], ids=["few elements", "many elements"])
async def test_what_opens_comes_first_on_a_dense_page(hands, hidden):
    cells = "".join(f"<button style=font-size:8px;padding:0>cell {number}</button>" for number in range(450))
    reply = await reply_to(
        hands,
        f"""<button onclick="go()">Go</button><div id=grid>{cells}</div><div hidden>{"<i></i>" * hidden}</div><script>
        function go() {{
          grid.innerHTML = grid.innerHTML.replaceAll("cell", "tile");
          grid.insertAdjacentHTML("afterend", "<ul style=position:fixed;top:0;right:0><li>Apples<li>Pears</ul>");
        }}</script>""",
    )
    assert reply.index("Pears") < reply.index("tile 0") and cursor_in(reply)
    page = await hands("observe")
    assert page.index("Pears") < page.index("tile 0")


async def test_a_large_change_gives_its_view_and_a_cursor_to_the_rest(hands):
    change = "people = [...Array(150).keys()].map((i) => ({name: `Person ${i + 300}`, town: 'Oslo'}))"
    parts = [await reply_to(hands, app(change, count=0, extra="step ? '<button>Next page</button>' : ''"))]
    assert len(parts[0]) < 6000 and "more lines out of view" in parts[0] and "Next page" in parts[0]
    while cursor := cursor_in(parts[-1]):
        parts.append(await hands("observe", cursor=cursor))
    assert people_in("".join(parts)) == [*range(300, 450)]


async def test_scrolling_tells_what_has_not_been_told(hands):
    page = await hands.open(app("", count=200))
    reply = await hands("scroll", direction="down", pages=6)
    assert people_in(reply) and min(people_in(reply)) > max(people_in(page)[:20])


@pytest.mark.parametrize(("count", "told"), [(2, "[ref="), (9, "9 controls that look alike")])
async def test_twins_that_got_new_refs_are_owned_up_to(hands, count, told):
    assert told in await reply_to(hands, app("", extra=f"'<button>Void</button>'.repeat({count})"))


async def test_a_message_that_is_shown_again_is_told_again_and_progress_is_not(hands):
    page = await hands.open("""<button onclick="say('Saving…'); setTimeout(say, 50, 'Saved')">Go</button><div id=box></div>
        <script>const say = (text) => (box.innerHTML = `<p role=status>${text}</p>`)</script>""")
    for _ in range(2):
        assert await hands("click", ref=ref_in(page, "Go")) == "ok\n- status: Saved"


async def test_a_card_that_moved_is_told_under_its_new_column(hands):
    cards = "people.filter((p) => p.town == name).map((p) => `<article>${p.name}</article>`).join('')"
    column = "`<section><h2>${name}</h2>${" + cards + "}</section>`"
    board = f"(root.querySelector('table').remove(), ['Town 0', 'Town 1', 'Town 2'].map((name) => {column}).join(''))"
    reply = await reply_to(hands, app("people[3].town = 'Town 2'", extra=board))
    assert reply.index("Town 2") < reply.index("Person 103") and "gone" not in reply


async def test_a_field_that_opens_in_a_crowded_view_comes_first(hands):
    cells = "".join(f"<button style=font-size:8px;padding:0>cell {number}</button>" for number in range(450))
    redraw = "grid.innerHTML = grid.innerHTML.replaceAll('cell', 'tile') + '<input aria-label=Editor>'; $('input').focus()"
    reply = await reply_to(hands, f'<button onclick="{redraw}">Go</button><div id=grid>{cells}</div>')
    assert reply.index("Editor") < reply.index("tile 0")


async def test_a_row_that_the_pointer_has_left_is_no_news(hands):
    style = "<style>tr { cursor: pointer } tr:not(:hover) button { display: none }</style>"
    page = await hands.open(
        style + app("").replace("<input", "<input onclick='people[${people.indexOf(p)}].on = true; draw()'")
    )
    for nth in (1, 2):
        reply = await hands("click", ref=ref_in(page, "Choose", nth))
    assert people_in(reply) == [102] and "gone" not in reply
