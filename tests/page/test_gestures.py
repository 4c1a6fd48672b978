"""Presses on a page that moves, hidden row actions, holds, drags, the wheel and selecting text."""

import pytest

from browser_workbench.views.replies import for_people
from tests.support.snapshots import ref_in

FAR = '<div style="height:3000px"></div>'
NEIGHBOUR = '<button onclick="tell(0)" onmouseup="tell(0)" style="display:block;height:40px">Other</button>'


def save(handlers=""):
    return f'<button id=s onclick="tell(1)" style="display:block;height:40px" {handlers}>Save</button>'


ON_ARRIVAL = {
    "rewords": save("onmouseenter=\"this.textContent = 'Sure?'\""),
    "rewords in its row": "<ul><li>Ann "
    + save("onmouseenter=\"this.textContent = 'Sure?'\"")
    + f"<li>Bo {NEIGHBOUR}</ul>",
    "is pushed away": f"<p id=p hidden>{NEIGHBOUR}</p>" + save('onmouseenter="p.hidden = false"'),
    "is pushed away and rewords": f"<p id=p hidden>{NEIGHBOUR}</p>"
    + save("onmouseenter=\"p.hidden = false; this.textContent = 'Sure?'\""),
    "collapses for a while": save(
        'onmouseenter="this.onmouseenter = null; this.hidden = this.style.display = `none`;'
        ' setTimeout(() => this.style.display = `block`, 250)"'
    )
    + NEIGHBOUR,
    "is rebuilt": save("onmouseenter=\"this.removeAttribute('onmouseenter'); this.outerHTML += ''\""),
}


@pytest.mark.parametrize("change", ON_ARRIVAL)
async def test_a_target_that_changes_as_the_pointer_comes_is_clicked(hands, site, change):
    await hands.open('<p style="height:30px"></p>' + ON_ARRIVAL[change])
    reply = await hands.on("Save")
    assert site.told == [1], reply


async def test_a_row_that_is_recycled_as_the_pointer_comes_is_refused(hands, site):
    recycle = "onmouseenter=\"$('b').textContent = 'Invoice 12'\""
    await hands.open(f"<br><ul><li><b>Invoice 1</b>{save(recycle)}<li><b>Invoice 2</b>{NEIGHBOUR}</ul>")
    assert (await hands.on("Save")).startswith("refused: stale_ref")
    assert site.told == []


@pytest.mark.parametrize("on_blur", ["p.hidden = false", "s.outerHTML += ''", "s.innerHTML = '<b>Save</b>'"])
async def test_a_target_that_changes_as_a_field_is_left_gets_one_press_and_one_click(hands, site, on_blur):
    await hands.open(f"""<input aria-label=Name onblur="{on_blur}"><p id=p hidden>{NEIGHBOUR}</p>
        {save().replace("Save", "<i>Save</i>")}""")
    await hands.on("Name")
    site.told.clear()
    reply = await hands.on("Save")
    assert site.told == [1] and "note:" not in reply, reply


async def test_the_page_hears_a_mended_press_once(hands, site):
    await hands.open(f"""<p id=p hidden>{NEIGHBOUR}</p>{save()}<script>onmousedown = () => (p.hidden = false, tell('down'));
        onmouseup = () => tell('up')</script>""")
    await hands.on("Save")
    assert site.told == ["down", "up", 1]


async def test_a_button_that_goes_before_its_click_is_noted(hands, site):
    await hands.open(f'<input aria-label=Name onblur="s.remove()">{save()}{NEIGHBOUR}')
    await hands.on("Name")
    assert "so it got no click" in await hands.on("Save")
    assert site.told == []


async def test_a_button_that_works_as_the_mouse_goes_down_is_not_pressed_twice(hands, site):
    await hands.open("<button onmousedown=\"tell(1); this.outerHTML += ''\">Next</button>")
    assert "note:" not in await hands.on("Next")
    assert site.told == [1]


async def test_a_button_for_screen_readers_alone_is_activated(hands, site):
    await hands.open(
        '<x-y role=button aria-label="Show controls" onclick="tell(1)"'
        ' style="position:absolute;left:-1px;top:-1px;width:1px;height:1px">'
    )
    await hands.on("Show controls")
    assert site.told == [1]


async def test_a_hold_lasts_until_the_page_has_counted_it(hands, site):
    await hands.open("""<button onpointerdown="t = setTimeout(() => tell('held'), 200)"
        onpointerup="clearTimeout(t); tell('up')">Erase</button>""")
    await hands.on("Erase", hold=0.6)
    assert site.told == ["held", "up"]
    assert for_people(hands.last.reply.effects, hands.last.reply.targets) == "Held Erase for 0.6 s"


# Hidden row actions


def rows(
    style="",
    handlers="",
    actions='<span class=acts><button onclick="tell({n})"><i>Archive</i></button></span>',
):
    items = "".join(f"<li class=row {handlers}><b>Mail {n}</b> {actions.format(n=n)}" for n in (1, 2, 3))
    return f"<style>{style}</style><h1>Inbox</h1><ul>{items}</ul>"


SHOW = "this.lastElementChild.style.display"
MAKE = """onmouseenter="this.insertAdjacentHTML('beforeend',
    `<button onclick=tell(${this.innerText.trim().at(-1)})>Archive</button>`)"
    onmouseleave="this.querySelector('button').remove()" """
HIDDEN_ACTIONS = {
    "display": rows(".acts { display: none } li:hover .acts { display: block }"),
    "only where there is a mouse": rows(
        ".acts { display: none } @media (hover: hover) { li:hover .acts { display: inline } }"
    ),
    "visibility": rows(".row:not(:hover) .acts { visibility: hidden }"),
    "opacity": rows(
        ".acts { opacity: 0; pointer-events: none; transition: opacity .1s } "
        ".row:is(:hover, :focus-within) .acts { opacity: 1; pointer-events: auto }"
    ),
    "off the page": rows(".acts { position: relative; left: -9999em } .row:hover .acts { position: static }"),
    "shown by a script": rows(
        ".acts { display: none }", f"onmouseenter=\"{SHOW} = 'inline'\" onmouseleave=\"{SHOW} = ''\""
    ),
    "made by a script": rows(handlers=MAKE, actions=""),
}


@pytest.mark.parametrize("kind", HIDDEN_ACTIONS)
async def test_a_hidden_action_is_told_of_and_its_ref_hovers_its_row(hands, site, kind):
    page = await hands.open(HIDDEN_ACTIONS[kind])
    assert page.count("[more-on-hover") == 3 and "Archive" not in page, page
    assert page.count("[more-on-hover=archive]") == (kind != "made by a script"), page
    await hands("hover", ref=ref_in(page, "more-on-hover", 1))
    archive = ref_in(await hands("observe", scope=ref_in(page, "more-on-hover", 1)), "Archive")
    await hands("hover", ref=ref_in(page, "more-on-hover", 0))
    reply = await hands("click", ref=archive)
    assert site.told == [2], reply


UNMARKED = (
    rows(actions="")
    + """<script>onmouseover = ({target}) => { const row = target.closest('li');
    if (row?.querySelector('button')) return; $('button')?.remove();
    row?.insertAdjacentHTML('beforeend', `<button onclick=tell(${row.innerText.trim().at(-1)})>Archive</button>`) }</script>"""
)


@pytest.mark.parametrize("page", [*HIDDEN_ACTIONS.values(), UNMARKED], ids=[*HIDDEN_ACTIONS, "with no sign"])
async def test_a_hidden_action_can_be_named_in_words(hands, site, page):
    await hands.open(page)
    for number in (3, 1):
        reply = await hands("click", ref=f'button "Archive" in "Mail {number}"')
        assert reply.startswith("ok"), reply
    assert (await hands("click", ref='button "Erase" in "Mail 2"')).startswith("refused: not_found")
    assert site.told == [3, 1]


async def test_the_row_that_the_pointer_rests_on_does_not_settle_which_is_meant(hands, site):
    await hands.open(HIDDEN_ACTIONS["display"])
    await hands.on("Mail 2", "hover")
    assert (await hands("click", ref='button "Archive"')).startswith("refused: ambiguous: 3 elements")
    assert site.told == []


async def test_a_shut_menu_in_a_row_that_only_changes_its_looks_is_no_hidden_action(hands):
    page = await hands.open(rows(".acts { display: none } .row:hover b { opacity: .8 }"))
    assert "more-on-hover" not in page


# Drags

PAD = """<canvas width=400 height=300 style="position:absolute;left:0;top:0"></canvas><script>let seen;
    onpointerdown = (e) => seen = [[e.x, e.y]]; onpointermove = (e) => e.buttons && seen.push([e.x, e.y]);
    onpointerup = (e) => tell({from: seen[0], to: [e.x, e.y],
      corner: seen.some(([x, y]) => x == 200 && y == 20), shift: e.shiftKey})
    </script>"""


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"x": 20, "y": 20, "dx": 180, "dy": 130}, {}),
        ({"x": 20, "y": 20, "path": "200,20 200,150"}, {"corner": True}),
        (
            {"path": [[20, 20], [200, 20], [200, 150]], "modifiers": ["Shift"]},
            {"corner": True, "shift": True},
        ),
        ({"x": 20, "y": 20, "to": "canvas"}, {}),
        ({"ref": "canvas", "path": "30,40"}, {"from": [200, 150], "to": [30, 40]}),
        ({"x": 20, "y": 20, "to": "canvas", "dx": -50}, {"to": [150, 150]}),
    ],
)
async def test_a_drag_by_points(hands, site, arguments, expected):
    canvas = ref_in(await hands.open(PAD), "canvas")
    reply = await hands(
        "drag", **{key: canvas if each == "canvas" else each for key, each in arguments.items()}
    )
    assert site.told == [{"from": [20, 20], "to": [200, 150], "corner": False, "shift": False} | expected], (
        reply
    )


@pytest.mark.parametrize(
    "arguments",
    [
        {"x": 5, "dx": 5},
        {"x": 5, "y": 5},
        {"path": "5,5"},
        {"path": "5,5 9"},
        {"path": "5,5 a,b"},
        {"path": "5,5 90000,5"},
        {"path": "5,5 " * 201},
        {"x": 5, "y": 5, "path": "9,9", "dx": 1},
    ],
)
async def test_a_drag_that_is_badly_put_presses_nothing(hands, site, arguments):
    await hands.open(PAD)
    assert (await hands("drag", **arguments)).startswith("refused: invalid_arguments")
    assert site.told == []


CARDS = "".join(f"<li style='padding:12px' {{0}}>{{1}}{name}" for name in ("Plan", "Build", "Test", "Ship"))
PLACE = """const items = () => [...document.querySelectorAll('li')];
    function place(card, y) { const next = items().find((each) => each != card && y < each.offsetTop + each.offsetHeight / 2);
      $('ul').insertBefore(card, next ?? null) }
    const done = () => tell(items().map((each) => each.innerText).join());"""
LISTS = {
    "native": f"""<ul>{CARDS.format("draggable=true", "")}</ul><script>{PLACE} let card;
        ondragstart = (e) => setTimeout(() => card = e.target); ondragover = (e) => (card && place(card, e.y), false);
        ondrop = done</script>""",
    "by a grip, after a delay, under a veil": f"""<ul>{CARDS.format("onclick=0", "<i style='cursor:grab;padding:5px'></i>")}</ul>
        <script>{PLACE} let card, timer, frame;
        onpointerdown = (e) => e.target.matches('i') && (timer = setTimeout(() => {{ card = e.target.parentNode;
          document.body.insertAdjacentHTML('beforeend', '<p style=position:fixed;inset:0;margin:0>') }}, 200));
        onpointermove = (e) => card ? frame = requestAnimationFrame(() => place(card, e.y)) : e.buttons && clearTimeout(timer);
        onpointerup = () => (cancelAnimationFrame(frame), done())</script>""",
}


@pytest.mark.parametrize("kind", LISTS)
@pytest.mark.parametrize(
    ("card", "onto", "order"),
    [("Plan", "Test", "Build,Test,Plan,Ship"), ("Ship", "Build", "Plan,Ship,Build,Test")],
)
async def test_a_card_takes_the_place_of_the_one_that_it_is_dropped_on(hands, site, kind, card, onto, order):
    await hands.open(LISTS[kind])
    reply = await hands("drag", ref=f'listitem in "{card}"', to=f'listitem in "{onto}"')
    assert site.told == [order] and "note:" not in reply, reply


async def test_a_drag_that_nothing_came_of_is_noted(hands):
    await hands.open("""<p draggable=true>Ticket</p><button>Shelf</button>
        <p ondragover="return false" ondrop="this.style.height = '90px'">Bin</p>""")
    assert "note: nothing came of the drag" in await hands.on("Ticket", "drag", to=await hands.ref("Shelf"))
    assert "note:" not in await hands.on("Ticket", "drag", to=await hands.ref("Bin"))


DIAGRAM = """<section aria-label=Sheet style="width:800px"><svg width=800 height=400>
    <g aria-label=Pump onmouseenter=0 transform="translate(340,180)">
    <rect width=120 height=40 onmousedown="tell('body')"/><rect x=120 width=20 height=40 /></g></svg></section>
    <p onmousedown=0>Valve</p>"""


async def test_a_node_of_a_diagram_is_taken_by_its_body(hands, site):
    await hands.open(DIAGRAM)
    await hands.on("Pump", "drag", dx=30)
    assert site.told == ["body"]


async def test_what_is_dropped_on_a_sheet_lands_on_none_of_its_shapes(hands, site):
    await hands.open(DIAGRAM + "<script>onmouseup = (e) => tell(e.target.localName)</script>")
    await hands("drag", ref='"Valve"', to='"Sheet"')
    assert site.told == ["svg"]


# The wheel

MAP = f"""<canvas aria-label=Map onwheel="tell([Math.sign(event.deltaY), event.ctrlKey]); return false"></canvas>
    <canvas aria-label=Chart></canvas>{FAR}<script>onscroll = () => tell(scrollY / innerHeight)</script>"""


async def test_the_wheel_goes_to_a_map_on_a_page_that_scrolls(hands, site):
    await hands.open(MAP)
    await hands.on("Map", "scroll", direction="up", pages=2)
    await hands("scroll", direction="down", x=50, y=50, modifiers=["Control"])
    assert site.told == [[-1, False], [-1, False], [1, True]]


async def test_what_ignores_the_wheel_scrolls_its_page_once(hands, site):
    await hands.open(MAP)
    assert "position: 0.9 screens before" in await hands.on("Chart", "scroll", direction="down")
    assert site.told == [pytest.approx(0.9, abs=0.01)]
    assert "position: 1.8 screens before" in await hands.on("Chart", "scroll", direction="down")


# Selecting text

TELL_SELECTION = "<script>onmouseup = (e) => tell([e.isTrusted, String(getSelection())])</script>"
TEXTS = {
    "a paragraph": "<p>The quick brown fox, not a brownie",
    "across elements": "<p>The <b>qui</b>ck <i>brown</i> fox",
    "a link": '<a href="/away">The quick brown fox</a>',
    "far down a list": f'{FAR}<div style="height:99px;overflow:auto"><p>{"word " * 3000}quick brown fox</div>',
    "an editor": "<div contenteditable>The quick brown fox</div>",
    "a text area": "<textarea>The\nquick brown fox</textarea>",
    "a field": '<input value="The quick brown fox">',
    "a field for an address": '<input type=email value="The quick brown fox">',
    "a frame": '<p>Letter</p><iframe src="{other}/letter" style="margin:50px"></iframe>',
}


@pytest.mark.parametrize("kind", TEXTS)
async def test_part_of_a_text_is_selected_when_the_button_comes_up(hands, site, kind):
    await hands.open(TEXTS[kind] + TELL_SELECTION, letter=TEXTS["an editor"] + TELL_SELECTION)
    reply = await hands("select_text", text="quick brown")
    assert reply.splitlines()[:2] == ["ok", 'selected: "quick brown"'] and "away" not in reply, reply
    assert site.told == [[True, "quick brown"]]


@pytest.mark.parametrize("editor", ["<textarea>{}</textarea>", "<div contenteditable>{}</div>"])
async def test_a_key_acts_on_the_place_that_was_chosen(hands, editor):
    await hands.open("<p>one</p>" + editor.format("one two one stone"))
    assert "ambiguous" in await hands.on("textbox", "select_text", text="one")
    assert "not_found" in await hands.on("textbox", "select_text", text="three")
    await hands.on("textbox", "select_text", text="one two")
    await hands.on("textbox", "select_text", text="one", nth=2)
    assert "one two X stone" in await hands("press", keys="X")


async def test_a_password_cannot_be_guessed_at_by_selecting(hands):
    await hands.open("<input type=password aria-label=Key value=hunter2>")
    assert await hands("select_text", text="hunter") == (await hands("select_text", text="zzzzzz")).replace(
        "zzzzzz", "hunter"
    )
    assert "invalid_arguments" in await hands.on("Key", "select_text", text="hunter")
