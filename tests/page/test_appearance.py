"""Names and states as a person sees them, and text that a person cannot see."""

import re

import pytest

from browser_workbench.page.locator import locate
from tests.support.rules import context_of


def body(reply):
    """The node lines, without their indentation and refs."""
    return [re.sub(r" \[ref=\w+\]", "", line).strip() for line in reply.splitlines()[2:]]


CLICKS = "style='cursor:pointer'"
FLEX = "<style>.line {display:flex;gap:12px;align-items:center}</style>"

NAMES = {
    "<div><span>From</span><input></div><div><div>Has the words</div><input></div>": [
        '- textbox "From"',
        '- textbox "Has the words"',
    ],
    "<div><label>Due *</label><p>Whole days only.</p><div><input placeholder=DD/MM></div></div>": [
        '- textbox "Due" [hint=dd-mm]'
    ],
    "<section aria-label=Intro><button>Bold</button><div><div contenteditable></div></div></section>": [
        '- textbox "Intro"'
    ],
    "<header><b>Shop</b><input placeholder=Search></header>": ['- textbox "Search"'],
    "<input type=checkbox> Red <input type=checkbox checked> Blue": [
        '- checkbox "Red"',
        '- checkbox "Blue" [checked]',
    ],
    "Red <input type=checkbox> Blue <input type=checkbox checked>": [
        '- checkbox "Red"',
        '- checkbox "Blue" [checked]',
    ],
    "<div class=line><div><div>Digest</div><small>Sent on Mondays</small></div><input type=checkbox></div>": [
        '- checkbox "Digest"'
    ],
    "<table><tr><td>Town:<td><input><tr><td>Size<td><select><option>S</select></table>": [
        '- textbox "Town"',
        '- combobox "Size": S',
    ],
    "<table><tr><th><th>Item<th>Qty<tr><td><input type=checkbox><td>Pen<td><input value=2></table>": [
        '- checkbox "Pen"',
        '- textbox "Qty": 2',
    ],
    "<table><tr><td><input type=checkbox><td><a href=#>Edit</a><td>Ann<tr><td><td><a href=#>Edit</a><td>Bo</table>": [
        '- checkbox "Ann"'
    ],
    "<p>Welcome</p><div style='height:200px'></div><input name=town>": ["- textbox [hint=town]"],
    "<div>Volume: 17 <input type=range value=17></div>": ['- slider "Volume" [range=0..100]: 17'],
    "<div><label>Currency</label><div style='cursor:pointer;border:1px solid;width:99px'>Euro <span>▾</span></div></div>": [
        '- generic "Currency": Euro ▾'
    ],
    "<div role=combobox aria-expanded=false><b>Labels</b> <svg width=9 height=9></svg></div>": [
        '- combobox "Labels" [collapsed]'
    ],
    "<button title=Shapes>■</button><button data-tooltip=Undo style='width:40px;height:40px'></button>": [
        '- button "Shapes": ■',
        '- button "Undo"',
    ],
    "<button><img alt=Edit> Edit</button><button>Bora Bora</button>": [
        '- button "Edit"',
        '- button "Bora Bora"',
    ],
    "<ul><li title='Name: a.txt, 3 kB'>a.txt<li title=Locked>b.txt</ul>": [
        "- listitem: a.txt",
        '- listitem "Locked": b.txt',
    ],
    "<button>Pay <span style='opacity:0'>Paid</span></button>": ['- button "Pay"'],
    f"""<svg width=400 height=99><path d='M80 20L200 20' stroke=red {CLICKS} />
      <g><rect width=80 height=40 /><text y=20>pump</text><rect x=75 y=15 width=10 height=10 {CLICKS} /></g>
      <g><rect x=200 width=80 height=40 /><text x=200 y=20>tank</text></g></svg>""": [
        '- generic "pump → tank"',
        '- generic "pump, right"',
    ],
}

SWITCHES = """<style>i {display:block;position:relative;width:40px;height:20px;background:#ccc;cursor:pointer}
  .a u, .b::after {content:'';position:absolute;left:1px;width:18px;height:18px;background:#fff}
  .a.q u {left:21px} .b.q::after {transform:translateX(20px)}</style>"""
BOXES = """<style>i {display:block;width:16px;height:16px;border:1px solid;cursor:pointer} .o {border-radius:50%}
  .a.q {background:oklch(0.5 0.2 260)}
  .o.q::after {content:'';display:block;margin:4px;height:8px;background:#000}</style>"""
TABS = "<style>b {cursor:pointer;font-weight:400;padding:4px} .q {border-bottom:2px solid blue}</style>"


def lines(*parts):
    return "".join(f"<div class=line>{part}</div>" for part in parts)


STATES = {
    SWITCHES
    + lines("Ann <i class='a q'><u></u></i>", "Bo <i class='a active'><u></u></i>")
    + lines("<i class='b q'></i> Cy", "<i class=b></i> Di"): [
        '- switch "Ann" [checked]',
        '- switch "Bo"',
        '- switch "Cy" [checked]',
        '- switch "Di"',
    ],
    BOXES
    + lines(
        "<i class='a q'></i> Ann", "<i class=a></i> Bo", "<i class='o q'></i> Cy", "<i class=o></i> Di"
    ): [
        '- checkbox "Ann" [checked]',
        '- checkbox "Bo"',
        '- radio "Cy" [checked]',
        '- radio "Di"',
    ],
    BOXES
    + "<style>.r {background:#f00} .g {background:#080}</style><i class='s r'></i><i class='s g'></i>": [
        "- generic [color=#ff0000]",
        "- generic [color=#008800]",
    ],
    TABS + lines("<b>Open</b><b class=q>Closed</b>"): ["- generic: Open", "- generic [active]: Closed"],
    TABS + "<ul class=line><li><a href=#>New</a><li><a href=# class=q>Old</a></ul>": [
        '- link "New"',
        '- link "Old" [active]',
    ],
    "<style>.q {background:blue}</style>" + lines("<button>Cancel</button><button class=q>Save</button>"): [
        '- button "Cancel"',
        '- button "Save"',
    ],
    "<style>button {color:#999;border:0} .q {color:gold} button::before {content:'●'}</style>"
    "<button class=q title=Unread></button><button title=Read></button>": [
        '- button "Unread"',
        '- button "Read"',
    ],
    "<style>button {color:#999;border:0} .q {color:gold}</style><button class=q>★</button><button>★</button>": [
        '- button "★" [checked]',
        '- button "★"',
    ],
    "<style>.q span {font-weight:700}</style><ul><li class=q><span>Ann</span> Rota<li><span>Bo</span> Lunch</ul>": [
        "- listitem [bold]: Ann Rota",
        "- listitem: Bo Lunch",
    ],
    "<style>.m.q span {font-weight:700}</style><ul><li class='m q'><span>Ann</span><li class='m q'><span>Bo</ul>": [
        "- listitem [bold]: Ann",
        "- listitem [bold]: Bo",
    ],
    "<ul><li><b>Ann</b> Rota<li><b>Bo</b> Lunch</ul>": ["- listitem: Ann Rota", "- listitem: Bo Lunch"],
    "<canvas><p>Stock <b>today</b><table><tr><td>Pens<td>10</table></canvas>": [
        "- text: Stock today",
        "- row: Pens | 10",
    ],
    "<input list=l aria-label=Depot><datalist id=l><option value=LS1>Leeds<option value=Leith></datalist>": [
        "- option: LS1 (Leeds) | Leith"
    ],
    "<pre>if a:\n    <b>b</b>\n\n\tc  \n</pre>": [r"- text: if a:\n    b\n\n\tc"],
    "<textarea aria-label=Code rows=4>a\n\n  b</textarea>": [r'- textbox "Code": a\n\n  b'],
    "<div contenteditable aria-label=Code style='white-space:pre'><div>a</div><div><br></div><div>  b</div></div>": [
        r'- textbox "Code": a\n\n  b'
    ],
    """<style>.l {position:absolute;width:100%;white-space:pre}</style><div style='font-family:monospace'>
      <div class=l style='top:40px'><span>&nbsp;&nbsp;b</span></div><div class=l style='top:0'><span>a</span></div>
      <div class=l style='top:20px'></div></div>""": [r"- text: a\n\n  b"],
}


@pytest.mark.parametrize("pages", [NAMES, STATES], ids=["names", "states"])
async def test_a_snapshot_says_what_a_person_sees(hands, pages):
    wrong = {}
    for html, wanted in pages.items():
        found = body(await hands.open(FLEX + html))
        if [line for line in found if line in wanted] != wanted:
            wrong[html] = found
    assert not wrong, "\n".join(map(str, wrong.items()))


async def test_an_item_goes_by_its_words_and_not_by_its_icon(hands):
    avatar = "<div style='width:30px;height:30px;background:teal'>AL</div>"
    items = "".join(
        f"<div class=line {CLICKS}>{icon}<div>{name}</div></div>"
        for icon, name in [("<div>📁</div>", "Letters"), (avatar, "Ann Lee"), ("<div>3</div>", "Agenda")]
    )
    assert re.findall(r'generic "(.*?)"', await hands.open(FLEX + items)) == ["Letters", "Ann Lee", "Agenda"]


async def test_a_drawn_switch_is_turned_by_its_name_and_one_that_sticks_is_noted(hands):
    turns = "<i class=b onclick=\"this.classList.toggle('q')\"></i>"
    await hands.open(FLEX + SWITCHES + lines(f"Ann {turns}", "Bo <i class=b></i>"))
    turned = await hands("click", ref='switch "Ann"')
    assert 'switch "Ann" [checked]' in turned
    assert "note:" not in turned
    assert "note:" in await hands("click", ref='switch "Bo"')


async def test_a_field_keeps_its_name_and_ref_when_an_error_appears_beside_it(hands):
    await hands.open(
        """<div><div>Town</div><div id=e></div><input oninput="e.textContent = 'Too short'"></div>"""
    )
    ref = await hands.ref('textbox "Town"')
    assert "Too short" in await hands("type", ref=ref, text="A")
    assert f'textbox "Town" [ref={ref}]: Ayr' in await hands("type", ref=ref, text="Ayr")


async def test_a_routine_finds_an_element_by_its_declared_name_before_the_words_beside_another(hands):
    await hands.open(f"""<div><label>Date</label><input value=beside></div>
      <div><label>Due</label><input placeholder=Date value=declared></div>
      <div><span>Town</span><input name=city value=bare></div>
      <div {CLICKS}><div>📁</div><div>Letters</div></div>""")
    tab = await (await context_of(hands).driver()).tab()
    for query, value in [
        ({"role": "textbox", "name": "Date"}, "declared"),
        ({"role": "textbox", "name": "Due"}, "declared"),
        ({"role": "textbox", "hint": "city"}, "bare"),
        ({"role": "textbox", "after": "Town"}, "bare"),
        ({"role": "textbox", "name": "Town"}, "bare"),
        ({"role": "generic", "name": "📁"}, "📁 Letters"),
        ({"role": "generic", "name": "Letters"}, "📁 Letters"),
    ]:
        found = await locate(tab, query)
        assert (found.count, found.found[0].value) == (1, value), query


UNSEEN = [
    "<p style='opacity:0'>{}</p>",
    "<div style='opacity:0'><h2>{}</h2></div>",
    "<p style='filter:opacity(0)'>{}</p>",
    "<p style='color:transparent'>{}</p>",
    "<p style='position:absolute;left:-9999px'>{}</p>",
    "<p style='text-indent:-9999px'>{}</p>",
    "<h2 style='font-size:0'>{}</h2>",
    "<p style='transform:scale(0)'>{}</p>",
    "<p role=status style='position:fixed;top:100%'>{}</p>",
    "<p>Total <span style='position:absolute;width:1px;height:1px;overflow:hidden'>{}</span></p>",
    "<p style='position:absolute;clip:rect(0 0 0 0)'>{}</p>",
    "<p style='clip-path:inset(50%)'>{}</p>",
    "<table><tr><td>Lamp <span style='opacity:0'>{}</span></table>",
    "<svg><g style='display:none'><text y=20>{}</text></g></svg>",
]
MARKED = [
    "<div style='height:20px;overflow:hidden'><div style='height:40px'></div><p>{}</p></div>",
    "<button style='opacity:0'>{}</button>",
    "<div style='height:900px'></div><section style='opacity:0'><p>{}</p></section>",
]
SEEN = [
    "<p style='opacity:.3'>{}</p>",
    "<p style='font-size:0'><span style='font-size:14px'>{}</span></p>",
    "<p style='color:transparent;background:red;background-clip:text'>{}</p>",
    "<div style='height:40px;overflow:auto'><p style='margin-top:900px'>{}</p></div>",
    "<div style='height:0;overflow:hidden'><p style='position:fixed;top:0;right:0'>{}</p></div>",
    "<div style='height:9px;overflow:hidden'><p style='position:absolute;top:400px'>{}</p></div>",
    "<div style='position:relative'><canvas></canvas><p style='position:absolute;top:0;color:transparent'>{}</div>",
    "<div style='width:20px'><svg width=20 height=20></svg><span style='position:absolute;clip:rect(0 0 0 0)'>{}</span></div>",
    "<p style='width:40px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis'>A long start <b>{}</b></p>",
]


def page_of(word, templates):
    return "".join(each.format(f"{word}{number}x") for number, each in enumerate(templates))


async def test_text_that_cannot_be_seen_is_left_out_or_marked_in_every_reading(hands):
    await hands.open(page_of("Unseen", UNSEEN) + page_of("Seen", SEEN) + page_of("Marked", MARKED))
    tree, text = await hands("observe"), await hands("observe", format="text")
    for reading in (tree, text, await hands("observe", query="Unseen")):
        assert not re.findall(r"Unseen\d+", reading)
    for reading in (tree, text):
        assert re.findall(r"Seen(\d+)", reading) == [str(number) for number in range(len(SEEN))]
        assert not [line for line in reading.splitlines() if "Seen" in line and "hidden" in line]
        assert all("hidden" in line for line in reading.splitlines() if "Marked" in line)
    assert tree.count("Marked") == len(MARKED)
    for word in ("Unseen", "Marked"):
        assert (await hands("wait", text=word, seconds=0.1)).startswith("refused: timeout")
        assert (await hands("wait", gone=word, seconds=5)).startswith("ok")
    for number in range(len(SEEN)):
        assert (await hands("wait", text=f"Seen{number}x", seconds=5)).startswith("ok")


async def test_an_invisible_input_under_a_drawn_one_stays_usable(hands):
    await hands.open("""<label><input type=checkbox style='position:absolute;opacity:0;left:-999px'> Gift</label>
      <label><span style='position:absolute;clip:rect(0 0 0 0)'><input type=radio></span> Card</label>
      <span style='position:relative'>Pick <input type=file style='position:absolute;inset:0;opacity:0'></span>""")
    assert "[hidden]" not in await hands("observe")
    assert '"Gift" [checked]' in await hands.on('"Gift"')


async def test_a_message_is_told_only_if_it_showed(hands):
    await hands.open("""<style>p {opacity:0;transition:opacity .1s} .on {opacity:1}</style><p id=m>Declined</p>
      <button onclick="m.className = 'on'">Stay</button><button onclick="m.className = ''">Leave</button>
      <button onclick="m.className = 'on'; m.ontransitionend = () => m.className = ''">Flash</button>
      <button onclick="const p = m.cloneNode(); p.textContent = 'Paid'; m.after(p); setTimeout(() => p.remove(), 50)"
        >Never</button>""")
    assert "- paragraph: Declined" in await hands.on("Stay")
    assert re.search("gone: .*Declined", await hands.on("Leave"))
    assert 'came and went: "Declined"' in await hands.on("Flash")
    assert "Paid" not in await hands.on("Never")


# The parts of xterm.js that are read: a listener bound to an object that has the buffer.
TERMINAL = """<div class=xterm><div><textarea aria-label=Keys style="opacity:0"></textarea><canvas></canvas></div></div><script>{
  const rows = ["scrolled away", "$ ls -l", "  a  very lo", "ng line"];
  const get = (y) => ({isWrapped: y === 3, translateToString: () => rows[y]});
  const buffer = {ydisp: 1, lines: {get, get length() { return rows.length }}};
  $("div div").addEventListener("mousemove", function () {}.bind({_bufferService: {rows: 9, buffer}}));
  $("textarea").onkeydown = () => rows.push("done");
}</script>"""


async def test_a_terminal_that_draws_on_a_canvas_is_read(hands):
    assert body(await hands.open(TERMINAL)) == [
        '- textbox "Keys"',
        "- text: $ ls -l",
        "- text:   a  very long line",
    ]
    await hands.on("Keys")
    reply = await hands("press", keys="Enter")
    assert "done" in reply
    assert "ls -l" not in reply
    assert "scrolled away" in await hands("observe", query="away")
    assert "scrolled away" in await hands("observe", format="text")
    assert (await hands("wait", text="very long", seconds=5)).startswith("ok")


async def test_a_wait_reads_a_terminal_that_no_snapshot_has_shown(hands):
    await hands.open(
        TERMINAL
        + "<script>$('div').className = ''; setTimeout(() => $('div').className = 'xterm', 700)</script>"
    )
    assert (await hands("wait", text="very long")).startswith("ok")
