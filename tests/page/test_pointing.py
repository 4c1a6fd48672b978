import asyncio
import io

import pytest
from PIL import Image

from browser_workbench.page.tab import Tab
from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.session.runtime import Runtime
from tests.support.chromium import loopback_launcher
from tests.support.hands import Hands
from tests.support.snapshots import ref_in
from tests.support.waiting import until

GO = '<button onclick="tell(event.isTrusted)">Go</button>'
FAR = '<div style="height:3000px"></div>'
FORM_MEMBERS = (
    "children contains matches closest id name title role type value length hidden style labels list"
)

REACHABLE = {
    "under a sticky footer and header": f"""<div style="position:fixed;inset:0 0 65% 0;background:red"></div>
        <div style="position:fixed;inset:45% 0 8% 0;background:red"></div>{FAR}{GO}{FAR}""",
    "in nested scrollers": f"""{FAR}<div style="height:200px;overflow:auto">{FAR}
        <div style="width:200px;overflow:auto"><div style="margin-left:900px">{GO}</div></div></div>""",
    "with smooth scrolling": f"<style>html {{ scroll-behavior: smooth }}</style>{FAR}{GO}",
    "half covered": f'{GO}<div style="position:absolute;top:0;left:20px;width:99px;height:99px"></div>',
    "rotated": f'<div style="rotate:35deg;margin:99px;width:50px">{GO}</div>',
    "pulsing for ever": f"<style>@keyframes p {{ to {{ scale: 1.1 }} }} button {{ animation: p 1s infinite }}</style>{GO}",
    "a link around a float": '<a href=# onclick="tell(true)"><span style="float:left">Go</span></a>',
    "a card with a button in its middle": """<div onclick="tell(true)" style="width:200px;position:relative">Go
        <button style="position:absolute;left:70px;width:60px" onclick="event.stopPropagation(); tell(0)">x</button></div>""",
    "text slotted into a component": """<x-b onclick="tell(true)">Go</x-b>
        <script>$('x-b').attachShadow({mode: 'closed'}).innerHTML = '<button><slot></button>'</script>""",
    "a label with a link in it": """<label><input type=checkbox hidden onchange="tell(true)">Go
        <a href=# onclick="tell(0)">to the terms</a> now</label>""",
    "in a scaled cross-site frame": f"""{FAR}<iframe src="{{other}}/go"
        style="transform:scale(.6) rotate(8deg);border:30px solid;padding:20px"></iframe>{FAR}""",
    "one of the chips that their holder listens for": """<p onclick="tell(event.target.id == 'g')"><b>Stay</b> <b id=g>Go</b>""",
    "a cell of a grid that listens": """<div role=grid onclick="tell(event.target.id == 'g')">
        <div role=row><div role=gridcell>Stay</div><div role=gridcell id=g>Go</div></div></div>""",
    "in a long form whose fields hide its members": f"""<form class=f aria-label=Booking>{"<p>Terms</p>" * 500}
        {"".join(f"<input name={name}>" for name in FORM_MEMBERS.split())}<button type=button onclick=tell(true)>Go</button>""",
    "in an object": '<object data="{other}/go" type="text/html"></object>',
    "a corner of an image map": f"""<map name=m><area alt=Go shape=poly coords="3,3 15,3 3,15" href=# onclick=tell(true)></map>
        {FAR}<img usemap=#m width=300 height=200 src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">""",
    "a ring": """<svg><circle cx=60 cy=60 r=50 fill=none stroke=red stroke-width=2 onclick=tell(true)><title>Go</title></svg>""",
    "deep in a tall frame": '<iframe src="{other}/far" style="height:3500px"></iframe>',
    "in frames within frames": f'{FAR}<iframe src="{{other}}/nest" style="margin:40px"></iframe>',
    "in a sandboxed inline frame": """<script>onmessage = (e) => tell(e.data)</script>
        <iframe sandbox=allow-scripts srcdoc="<button onclick=parent.postMessage(true,'*')>Go</button>"></iframe>""",
}


@pytest.mark.parametrize("kind", REACHABLE)
async def test_a_click_reaches_its_element(hands, site, kind):
    await hands.open(REACHABLE[kind], go=GO, far=FAR + GO, nest=f'{FAR}<iframe src="{{home}}/far"></iframe>')
    reply = await hands.on("Go")
    assert reply.startswith("ok"), reply
    await site.until_told()
    assert site.told == [True]


async def test_a_frame_that_loaded_before_it_was_watched_can_be_worked(hands, site, monkeypatch):
    attached, watched = Tab._child_attached, []

    async def attach_once_loaded(*given):
        await until(lambda: site.told)
        attached(*given)

    monkeypatch.setattr(
        Tab, "_child_attached", lambda *given: watched.append(asyncio.create_task(attach_once_loaded(*given)))
    )
    await hands.open("""<script>onmessage = (e) => tell(e.data); onload = () => tell('loaded')</script>
        <iframe sandbox=allow-scripts srcdoc="<div id=go>Go</div>
        <script>go.addEventListener('click', () => parent.postMessage('clicked', '*'))</script>"></iframe>""")
    await watched[0]
    assert (await hands.on("Go")).startswith("ok")
    await site.until_told(2)
    assert site.told == ["loaded", "clicked"]


CHANGES = {
    "stale_ref: removed": "$('button').remove()",
    "stale_ref: replaced by its twin": "$('.card').outerHTML += $('.card').outerHTML",
    "stale_ref: renamed": "$('button').textContent = 'Delete all'",
    "stale_ref: in a recycled card": "$('b').textContent = 'Invoice 12'",
    "disabled": "$('button').disabled = true",
    "disabled: by aria": "$('button').ariaDisabled = 'true'",
    "not_visible": "$('button').hidden = true",
    "covered": "document.body.insertAdjacentHTML('beforeend', '<p style=position:fixed;inset:0;margin:0>Offer')",
    "covered: on hover": """const b = $('button'); b.onpointerover = () =>
        document.body.insertAdjacentHTML('beforeend', '<p onclick=tell(0) style=position:fixed;inset:0;margin:0>Ad')""",
}


@pytest.mark.parametrize("change", CHANGES)
async def test_a_click_is_refused_rather_than_wrong(hands, site, change):
    cards = "".join(
        f"<div class=card><b>Invoice {n}</b><button onclick=tell({n})>Delete</button></div>" for n in (1, 2)
    )
    page = await hands.open(f'{cards}<a href=# onclick="{CHANGES[change]}">Change</a>')
    await hands("click", ref=ref_in(page, "Change"))
    assert (await hands("click", ref=ref_in(page, "Delete"))).startswith(
        f"refused: {change.partition(':')[0]}"
    )
    assert site.told == []


async def test_a_frame_under_a_veil_is_refused(hands, site):
    page = await hands.open(
        '<iframe src="{other}/go"></iframe><p style="position:absolute;inset:0" onclick="tell(0)"></p>', go=GO
    )
    assert (await hands("click", ref=ref_in(page, "Go"))).startswith("refused: covered")
    assert site.told == []


async def test_refs_last_while_their_elements_do_and_are_never_reused(hands):
    first = await hands.open(GO + "<p></p>")
    assert ref_in(await hands("observe"), "Go") == ref_in(first, "Go")
    assert ref_in(await hands("navigate", url="reload"), "Go") != ref_in(first, "Go")
    assert (await hands("click", ref=ref_in(first, "Go"))).startswith("refused: stale_ref")


async def test_buttons_counts_and_modifiers(hands, site):
    await hands.open(
        """<p ondblclick="tell(['double', event.shiftKey])" oncontextmenu="tell('menu'); return false">Cell"""
    )
    await hands.on("Cell", count=2, modifiers=["Shift"])
    await hands.on("Cell", button="right")
    assert site.told == [["double", True], "menu"]


async def test_a_checkbox_that_does_not_turn_is_noted(hands):
    await hands.open(
        "<label><input type=checkbox onclick='return false'>Locked</label><label><input type=checkbox>Free"
    )
    assert "note: the checkbox is still unchecked" in await hands.on("Locked")
    assert 'checkbox "Free" [checked]' in await hands.on("Free")


async def test_a_menu_that_opens_late_on_hover(hands, site):
    await hands.open(f"""<div onmouseenter="setTimeout(() => $('p').hidden = false, 200)"
        onmouseleave="$('p').hidden = true">File<p hidden>{GO}</p></div>""")
    await hands("click", ref=ref_in(await hands.on("File", "hover"), "Go"))
    assert site.told == [True]


async def test_a_native_drag_to_a_far_target(hands, site):
    await hands.open(f"""<p draggable=true ondragstart="event.dataTransfer.setData('text', 'ticket')">Ticket</p>{FAR}
        <p ondragover="return false" ondrop="tell(event.dataTransfer.getData('text'))">Archive</p>""")
    await hands.on("Ticket", "drag", to=await hands.ref("Archive"))
    assert site.told == ["ticket"]


async def test_a_pointer_drag_by_a_distance(hands, site):
    await hands.open("""<p style="width:40px">Knob</p><script>let from; $('p').onpointerdown = (e) => from = e;
        onpointermove = (e) => window.held = e.buttons; onpointerup = (e) => tell([e.x - from.x, e.y - from.y, held])</script>""")
    await hands.on("Knob", "drag", dx=120, dy=30)
    assert site.told == [[120, 30, 1]]


def middle_of_red(hands):
    picture = Image.open(io.BytesIO(hands.last.reply.images[0].data))
    left, top, right, bottom = picture.getchannel("G").point(lambda value: 255 * (value < 90)).getbbox()
    return {"x": (left + right) / 2, "y": (top + bottom) / 2}


@pytest.mark.parametrize("scale", [1, 2.5])
async def test_coordinates_match_the_screenshot(site, tmp_path, scale):
    given = {"chromium": loopback_launcher(tmp_path, f"--force-device-scale-factor={scale}")}
    async with Runtime.open(None) as runtime:
        hands = Hands(await HeldSession.start(runtime, "A test", current_caller(given), kind="test"), site)
        await hands.open(f"""{FAR}<section aria-label=Map style="padding:60px 0 9px 700px">
            <div style="width:14px;height:14px;background:red" onclick="tell(1)"></div></section>{FAR}""")
        for arguments in ({"full_page": True}, {"ref": await hands.ref("Map")}, {}):
            await hands("screenshot", **arguments)
            await hands("click", **middle_of_red(hands))
    assert site.told == [1, 1, 1]


async def test_marks_are_drawn_on_the_picture_and_not_in_the_page(hands):
    await hands.open(GO)
    pictures = []
    for marks in (False, True, False):
        await hands("screenshot", marks=marks)
        pictures.append(hands.last.reply.images[0].data)
    assert pictures[0] == pictures[2] != pictures[1]


@pytest.mark.parametrize(
    "style",
    [
        "li button { visibility: hidden } li:hover button { visibility: visible }",
        "button { display: none } @media screen { h1, .row:hover > button { display: inline } }",
        "button { display: none; &:is(:where(.row):hover *) { display: inline } }",
        "li { button { display: none } &:hover button { display: inline } }",
    ],
)
async def test_a_row_that_shows_its_buttons_on_hover(hands, site, style):
    rows = "".join(f"<li class=row>Mail {n} <button onclick=tell({n})>Archive</button>" for n in (1, 2))
    page = await hands.open(f"<style>{style}</style><ul>{rows}</ul>")
    assert "Archive" not in page and page.count("[more-on-hover") == 2
    shown = await hands("hover", ref=ref_in(page, "more-on-hover", 1))
    await hands("click", ref=ref_in(shown, "Archive"))
    assert site.told == [2]


async def test_a_day_in_a_calendar_that_listens_as_a_whole(hands, site):
    await hands.open('<table onclick="tell(event.target.textContent)"><tr><td>1<td>2<tr><td>8<td>9</table>')
    await hands.on('cell "8"')
    assert site.told == ["8"]


DRESSED = {
    "a clipped box with a label drawn as a button": """<div style="position:relative"><input id=a type=checkbox
        onchange="tell(this.checked)" style="position:absolute;clip:rect(0,0,0,0);pointer-events:none">
        <label for=a style="position:relative;margin-left:40px">Alerts</label></div>""",
    "a switch with no label": """<div style="width:40px;height:20px" onclick="tell($('input').checked = true)">
        <input type=checkbox role=switch aria-label=Alerts style="position:absolute;width:0;height:0;opacity:0"></div>""",
    "a switch that keeps its state in ARIA alone": """<div style="width:40px;height:20px"
        onclick="$('input').ariaChecked = true; tell(true)"><input type=checkbox role=switch aria-checked=false
        aria-label=Alerts style="position:absolute;width:0;height:0;opacity:0"></div>""",
}


@pytest.mark.parametrize("kind", DRESSED)
async def test_a_tucked_box_is_worked_through_what_is_drawn_for_it(hands, site, kind):
    await hands.open(DRESSED[kind])
    reply = await hands.on("Alerts")
    assert site.told == [True], reply
    assert "[checked]" in reply
    assert "note:" not in reply
