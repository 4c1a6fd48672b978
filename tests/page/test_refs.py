"""A ref follows its control through a redraw, and never reaches another."""

import random

import pytest

from tests.support.rules import context_of
from tests.support.snapshots import ref_in

STALE = "refused: stale_ref"
# `rows` holds [id, words]. Deleting one tells the site its id.
LIST = """<div id=app></div><script>let rows = {rows};
  const root = {root};
  const rowHtml = ([id, words]) => `<li><b>${{words}}</b> <button onclick="drop(this)">Delete</button></li>`;
  function drop(button) {{
    const index = [...root.querySelectorAll("button")].indexOf(button);
    tell(rows.splice(index, 1)[0][0]);
    {redraw};
  }}
  function rebuild() {{ root.innerHTML = `<ul>${{rows.map(rowHtml).join("")}}</ul>` }}
  function reuse() {{
    root.querySelector("li:last-child").remove();
    root.querySelectorAll("b").forEach((each, index) => (each.textContent = rows[index][1]));
  }}
  rebuild()</script>"""
PEOPLE = [[1, "Ann"], [2, "Bob"], [3, "Cyd"]]


def list_of(rows, redraw="rebuild()", root="app"):
    return LIST.format(rows=rows, redraw=redraw, root=root)


@pytest.mark.parametrize("redraw", ["rebuild()", "reuse()"])
@pytest.mark.parametrize("root", ["app", "app.attachShadow({mode: 'closed'})"])
async def test_a_ref_follows_its_record(hands, site, redraw, root):
    page = await hands.open(list_of(PEOPLE, redraw, root))
    ann, _, cyd = (ref_in(page, "Delete", nth) for nth in range(3))
    await hands("click", ref=ann)
    assert (await hands("click", ref=ann)).startswith(STALE)
    assert (await hands("click", ref=cyd)).startswith("ok")
    await site.until_told(2)
    assert site.told == [1, 3]


async def test_a_ref_follows_its_record_in_a_frame(hands, site):
    page = await hands.open('<iframe src="{other}/list"></iframe>', list=list_of(PEOPLE))
    for nth in (0, 2):
        assert (await hands("click", ref=ref_in(page, "Delete", nth))).startswith("ok")
    await site.until_told(2)
    assert site.told == [1, 3]


async def test_a_redraw_between_two_calls_is_followed(hands, site):
    page = await hands.open(list_of(PEOPLE))
    tab = await (await context_of(hands).driver()).tab()
    await tab.session.send("Runtime.evaluate", {"expression": "rows.reverse(); rebuild(); tell(0)"})
    await site.until_told()
    assert (await hands("click", ref=ref_in(page, "Delete"))).startswith("ok")
    await site.until_told(2)
    assert site.told == [0, 1]


@pytest.mark.parametrize("redraw", ["rebuild()", "reuse()"])
@pytest.mark.parametrize("between", [0, 600], ids=["beside it", "far out of view"])
async def test_a_ref_never_passes_to_a_twin(hands, site, redraw, between):
    others = [[10 + number, f"Lunch {number}"] for number in range(between)]
    page = await hands.open(list_of([[1, "Metro fare"], *others, [2, "Metro fare"]], redraw))
    await hands("click", ref=ref_in(page, "Delete"))
    assert (await hands("click", ref=ref_in(page, "Delete"))).startswith(STALE)
    await site.until_told()
    assert site.told == [1]


async def test_a_ref_follows_its_record_in_a_long_list(hands, site):
    page = await hands.open(list_of([[number, f"Lunch {number}"] for number in range(1, 900)]))
    for nth in (0, 2):
        assert (await hands("click", ref=ref_in(page, "Delete", nth))).startswith("ok")
    await site.until_told(2)
    assert site.told == [1, 3]


async def test_a_later_record_with_the_same_words_gets_a_ref_of_its_own(hands):
    page = await hands.open(
        list_of(PEOPLE) + "<a href=# onclick=\"rows.push([4, 'Ann']); rebuild()\">Add</a>"
    )
    await hands("click", ref=ref_in(page, "Delete"))
    await hands("click", ref=ref_in(page, "Add"))
    assert (await hands("click", ref=ref_in(page, "Delete"))).startswith(STALE)


def panels(editor):
    side = "<div class=panel><div>Help</div><div><button>Next</button></div><div>Two</div></div>"
    return f"<div class=panel>{editor}</div>{side}"


GO = "<button onclick=tell(1)>Go</button>"
STAR, TOOLS = "<button>☆</button>", "<button><i></i></button>" * 4
ITEM = "<div class=item onclick=tell(1)><b>{}</b><i>Slide</i></div>"
SAME_CONTROL = {
    "the card beside it going, in a section": (
        f"<div class=part><h3>Open</h3><div class=card><b>Ann</b>{GO}</div><div class=card><b>Bob</b>{GO}</div></div>"
        "<div class=part><h3>Done</h3><div>None</div></div>",
        f"<div class=card><b>Bob</b>{GO}</div>",
        "",
    ),
    "a tip in a sidebar of icons": (
        panels(
            "<div>Info</div><button class=go onclick=tell(1)>★</button><div style=height:90vh>Tip one</div>"
        ),
        "Tip one",
        "Tip two",
    ),
    "another item of its group": (
        "".join(
            f"<div class=group><b>Part {n}</b>{ITEM.format(f'Go {n}')}{ITEM.format(f'Plan {n}')}</div>"
            for n in range(6)
        ),
        "Plan 0",
        "Agenda",
    ),
    "a panel in a bare wrapper": (
        f"<div><div><b>Tools</b>{GO}</div></div><div><div><b>One</b><a>Help</a></div></div>",
        "One",
        "Two",
    ),
    "its row's star": (
        "".join(
            f"<div class=mail>{STAR}<b>{name}</b><i>Lunch</i>{GO}{TOOLS}</div>" for name in ("Ann", "Bob")
        ),
        "☆",
        "★",
    ),
    "the card beside it going": (
        f"<div class=card><b>Ann</b>{GO}</div><div class=card><b>Bob</b>{GO}</div>",
        f"<div class=card><b>Bob</b>{GO}</div>",
        "",
    ),
    "a tip below it": (panels(f"<div>Editor</div><div>{GO}</div><div>Tip one</div>"), "Tip one", "Tip two"),
    "a counter above it": (
        panels(f"<div>Note</div><textarea></textarea><p>40 left</p><div>{GO}</div>"),
        "40 left",
        "12 left",
    ),
    "its row's age": (
        f"<ul><li><b>Ann</b> <i>3m ago</i> {GO}<li><b>Bob</b> <i>9m ago</i> {GO}</ul>",
        "3m ago",
        "4m ago",
    ),
    "its row's quantity": (
        f"<table><tr><td>Pen<td><input value=1><td>{GO}<tr><td>Ink<td><input value=7><td>{GO}</table>",
        "value=1",
        "value=2",
    ),
    "the filter in its list's heading": (
        f"<h2>All people</h2><ul><li><b>Ann</b> {GO}<li><b>Bob</b> {GO}</ul>",
        "All people",
        "Members",
    ),
    "a message that leaves from beside its dialog": (
        f"<div><div style=position:fixed><h2>Edit</h2><p>Visit</p>{GO}</div></div>"
        "<div><div style=position:fixed;bottom:0>Added</div></div>",
        "<div style=position:fixed;bottom:0>Added</div>",
        "",
    ),
    "a bold status above it": (f"<div><b>Ready</b><p>Editor</p>{GO}</div>", "Ready", "Unsaved"),
    "a countdown in its dialog": (f"<dialog open><p>Ends in 59 s</p>{GO}</dialog>", "59", "58"),
    "its heading's count": (f"<h2>Tasks (3)</h2>{GO}", "(3)", "(4)"),
    "its twin under another heading": (
        f"<fieldset><legend>Billing</legend>{GO}</fieldset><h2>Shipping</h2>{GO}<p>One</p>",
        "One",
        "Two",
    ),
}
ANOTHER_CONTROL = {
    "another card that stands alone": (
        f"<div style=cursor:pointer><b>Ann</b><i>Lunch</i>{GO}</div>",
        "Ann",
        "Bob",
    ),
    "its namesake in a dialog": (f"<div>{GO}</div>", "<div>", "<div role=dialog>"),
    "another record's number after a colon": (f"<h2>Invoice: 101</h2><p>Due</p>{GO}", "101", "102"),
    "another record's page": (f"<h2>Invoice 17</h2><p>Due</p>{GO}", "17", "18"),
    "another card with a control of its own": (
        f"<div class=card><b>Pending</b><i>Ann</i>{GO}</div>"
        "<div class=card><b>Done</b><i>Bob</i><button>Undo</button></div>",
        "Ann",
        "Cyd",
    ),
    "a row that differs only in age": (
        f"<ul><li><b>Backup</b> <i>2d ago</i> {GO}<li><b>Backup</b> <i>9d ago</i> {GO}</ul>",
        "2d ago",
        "5d ago",
    ),
    "a row that differs only in a field": (
        f"<table><tr><td>1<td><input value=Ann><td>{GO}<tr><td>2<td><input value=Bob><td>{GO}</table>",
        "Ann",
        "Cyd",
    ),
    "the same line of another order": (
        f"<h2>Order 17</h2><ul><li><b>Lamp</b> {GO}<li><b>Desk</b> {GO}</ul>",
        "17",
        "18",
    ),
    "a pane under another bold title": (f"<div><b>Order 17</b><p>Due</p>{GO}</div>", "17", "18"),
    "the same form with another name": (f"<form><h2>Edit</h2><input value=Ann>{GO}</form>", "Ann", "Bob"),
    "the same question about another": (
        f"<dialog open><h2>Sure?</h2><p>Drop Ann?</p>{GO}</dialog>",
        "Ann",
        "Bob",
    ),
    "a row that differs only in a code": (
        f"<table><tr><td>1<td><input value=SKU-1><td>{GO}<tr><td>2<td><input value=SKU-2><td>{GO}</table>",
        "SKU-1",
        "SKU-3",
    ),
    "a row that differs only in its picture": (
        f"<ul><li><img alt=Dog src=/a width=40 height=40 style=display:block>JPEG {GO}<li>PNG {GO}</ul>",
        "Dog",
        "Cat",
    ),
    "a row that differs only in its link": (
        f"<ul><li><a href=/doc/1>Untitled</a> {GO}<li>Plan {GO}</ul>",
        "doc/1",
        "doc/7",
    ),
    "a message from the same sender": (
        "<div onclick=tell(1)><h4>Go team</h4><p>Lunch</p></div>",
        "Lunch",
        "Payroll",
    ),
}


async def click_after_redraw(hands, html, old, new):
    page = await hands.open(f"""<a href=# onclick="app.innerHTML = next.innerHTML; return false">Redraw</a>
        <div id=app>{html}</div><template id=next>{html.replace(old, new)}</template>""")
    await hands("click", ref=ref_in(page, "Redraw"))
    return await hands("click", ref=ref_in(page, "★" if "★" in html else "Go"))


@pytest.mark.parametrize("change", SAME_CONTROL)
async def test_an_unrelated_change_spoils_no_ref(hands, site, change):
    assert (await click_after_redraw(hands, *SAME_CONTROL[change])).startswith("ok")
    await site.until_told()


@pytest.mark.parametrize("change", ANOTHER_CONTROL)
async def test_a_ref_does_not_pass_to_another_record(hands, site, change):
    assert (await click_after_redraw(hands, *ANOTHER_CONTROL[change])).startswith(STALE)
    assert site.told == []


@pytest.mark.parametrize("change", ["a tip below it", "a counter above it", "its row's age"])
async def test_a_change_beside_an_element_that_stays_spoils_no_ref(hands, change):
    html, old, new = SAME_CONTROL[change]
    html = html.replace(old, f"<span id=words>{old}</span>")
    page = await hands.open(
        f"""<a href=# onclick="words.textContent = '{new}'">Change</a><div>{html}</div>"""
    )
    await hands("click", ref=ref_in(page, "Change"))
    assert (await hands("click", ref=ref_in(page, '"Go"'))).startswith("ok")


@pytest.mark.parametrize(
    ("html", "change"),
    [
        (f"<h2 id=it>Ann</h2>{GO}", "it.textContent = 'Bob'"),
        (f"<dialog open><p id=it>Drop Ann?</p>{GO}</dialog>", "it.textContent = 'Drop Bob?'"),
        (f"<ul><li>1 <input id=it value=Ann>{GO}<li>2 <input value=Bob>{GO}</ul>", "it.value = 'Bob'"),
    ],
)
async def test_an_element_that_stays_for_another_record_gets_a_new_ref(hands, site, html, change):
    page = await hands.open(f"""<a href=# onclick="{change}; return false">Change</a><div>{html}</div>""")
    reply = await hands("click", ref="Change")
    assert (await hands("click", ref=ref_in(page, '"Go"'))).startswith(STALE)
    assert (await hands("click", ref=ref_in(reply, '"Go"'))).startswith("ok")


async def test_renaming_a_record_or_stepping_its_title_spoils_no_ref(hands):
    page = await hands.open("""<div><h2 id=it>Ann</h2><input aria-label=Name value=Ann oninput="it.textContent = value">
        <button onclick="it.textContent += 'x'">Go</button></div>""")
    await hands("type", ref="Name", text="Bob")
    for _ in range(2):
        assert (await hands("click", ref=ref_in(page, '"Go"'))).startswith("ok")


@pytest.mark.parametrize(("row", "answer"), [("Ann", "ok"), ("Bob", STALE)])
async def test_a_menu_that_serves_every_row_is_bound_to_the_one_that_opened_it(hands, row, answer):
    more = "<button onclick='menu.hidden = false'>More</button>"
    await hands.open(f"""<ul><li>Ann {more}<li>Bob {more}</ul>
        <div role=menu id=menu hidden><div role=menuitem onclick="menu.hidden = true">Star</div></div>""")
    star = ref_in(await hands("click", ref='"More" in "Ann"'), "Star")
    await hands("click", ref=star)
    await hands("click", ref=f'"More" in "{row}"')
    assert (await hands("click", ref=star)).startswith(answer)


@pytest.mark.parametrize(("classes", "answer"), [("star starred", "ok"), ("trash", STALE)])
async def test_a_control_without_a_name_goes_by_its_hint(hands, classes, answer):
    page = await hands.open(f"""<div id=app></div><script>const draw = (classes) => (app.innerHTML =
        `<button class="${{classes}}" style="padding:9px" onclick="draw('{classes}')"></button>`); draw("star")</script>""")
    await hands("click", ref=ref_in(page, "star"))
    assert (await hands("click", ref=ref_in(page, "star"))).startswith(answer)


@pytest.mark.parametrize("redraw", ["rebuild()", "reuse()"])
async def test_old_refs_in_any_order_delete_their_own_records_or_are_refused(hands, site, redraw):
    chance = random.Random(redraw)
    rows = [[number, chance.choice(["Rent", f"Lunch {number}", f"Taxi {number}"])] for number in range(8)]
    page = await hands.open(list_of(rows, redraw))
    refs, deleted = [ref_in(page, "Delete", nth) for nth in range(8)], []
    for number in chance.choices(range(8), k=12):
        is_done = (await hands("click", ref=refs[number])).startswith("ok")
        assert is_done == (number not in deleted) or (rows[number][1] == "Rent" and not is_done)
        deleted += [number] * is_done
    await site.until_told(len(deleted))
    assert site.told == deleted
