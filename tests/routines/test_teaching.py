"""What a person does becomes a routine that does the same. They act as fast as the page lets them."""

import asyncio
import json

import pytest

from browser_workbench.protocol.events.session import SessionDone
from tests.support.running import RunningChromium
from tests.support.site import Answer
from tests.support.teaching import Teacher
from tests.support.waiting import eventually, until


@pytest.fixture(scope="module")
def running(chromium, tmp_path_factory):
    with RunningChromium(chromium, tmp_path_factory.mktemp("theirs")) as browser:
        yield browser


@pytest.fixture
def teacher(shared_runtime, running, site):
    return Teacher(shared_runtime, running, site)


@pytest.fixture
def replays_alike(teacher, routines, site):
    async def check(**options):
        shown = list(site.told)
        ending = await routines.replay(teacher.routine, **options)
        assert isinstance(ending, SessionDone), ending
        assert shown
        assert site.told == shown
        return ending

    return check


FORM = """<form method=post action=/orders>
<p><label>Customer <input name=customer value=Nobody></label> <label>Reference <input name=reference value=PO-></label>
<p><label>Notes <textarea name=notes></textarea></label>
<label>Size <select name=size><option>Small<option>Medium<option>Large</select></label>
<p><label><input type=checkbox name=gift> Gift wrap</label> <label><input type=checkbox name=news checked> Newsletter</label>
<label><input type=radio name=speed value=slow checked> Slow</label> <label><input type=radio name=speed value=fast> Fast</label>
<p><label>Due <input type=date name=due></label> <label>Count <input type=range name=count max=10 value=0></label>
<button><b>Place order</b></button></form>"""


async def test_a_form_is_one_step_for_each_field_and_replays_with_other_values(teacher, routines, site):
    orders = []

    def order(visit):
        orders.append(visit.body.decode())
        return "<p role=status>Your order was placed</p>"

    async with teacher.showing(FORM, {"customer": "Ada King"}, orders=order) as desk:
        await desk.fill("[name=customer]", "Ada Kinh")
        await desk.press("Backspace g Tab End 7 Tab")
        await desk.type("one\ntwo")
        await desk.press("Tab ArrowDown ArrowDown")
        await desk.click("label", "Gift wrap")
        await desk.press("Tab Space Tab ArrowRight Tab 0 3 0 4 2 0 3 1")
        await desk.click("[name=count]")
        await desk.click("b")
        await desk.find("[role=status]")
    assert teacher.verbs == ["type"] * 3 + ["select", "check", "uncheck", "check", "type", "type", "click"]
    assert [step["text"] for step in teacher.steps if "type" in step] == [
        "${customer}",
        "7",
        "one\ntwo",
        "2031-03-04",
        "5",
    ]
    assert teacher.steps[-1]["sends"]
    assert teacher.steps[-1]["expect"]["message"] == "Your order was placed"
    assert isinstance(await routines.replay(teacher.routine, {"customer": "Bo"}), SessionDone)
    assert orders[1] == orders[0].replace("Ada+King", "Bo")


CONTROLS = """<style>nav ul { display: none; position: absolute; margin: 0; background: #fff } td { padding: 6px }</style>
<nav><button onmouseenter="this.nextSibling.style.display = 'block'">Reports</button
><ul onclick="this.style.display = ''"><li><a href=# onclick="tell('yearly'); return false">Yearly</a></ul></nav>
<h1>Files</h1><table><tr><th>Name<th>Owner<th></tr>
<tr><td ondblclick="tell('open a')">a.txt<td>Ada<td><button onclick="tell(['a', event.shiftKey])">Pick</button>
<tr><td ondblclick="tell('open b')">b.txt<td>Bo<td><button onclick="tell(['b', event.shiftKey])">Pick</button></table>
<button id=more oncontextmenu="tell('menu'); this.after('Menu shown'); return false">More</button>
<button id=ask onclick="tell(prompt('Which name?'))">Rename</button>
<button id=wipe onclick="tell(confirm('Wipe all?'))">Wipe</button>
<div id=host></div><p><div id=card draggable=true>Card</div>
<section aria-label=Done ondragover="return false" ondrop="tell('dropped'); this.append($('#card'))"
  style="height: 60px"></section>
<script>
const root = $("#host").attachShadow({ mode: "closed" });
root.innerHTML = "<input aria-label=Tag style='width: 100%'>";
root.firstChild.onkeydown = ({ key, target }) => key === "," && (tell(target.value), target.value = "", false) || key !== ",";
onkeydown = (event) => event.ctrlKey && event.key === "s" ? (tell("saved"), false) : true;
</script>"""


async def answering(desk, click, **answer):
    """A click is not over until its dialog is."""
    opened = asyncio.Event()
    stop = desk.session.on("Page.javascriptDialogOpening", lambda _: opened.set())
    await desk.session.send("Page.enable")
    clicking = asyncio.create_task(click)
    await opened.wait()
    await desk.session.send("Page.handleJavaScriptDialog", answer)
    await clicking
    stop()


async def test_every_kind_of_press(teacher, replays_alike, site):
    async with teacher.showing(CONTROLS) as desk:
        await desk.hover("nav button")
        await desk.click("nav a")
        await desk.click("td", "b.txt", count=2)
        await desk.click("h1")
        await desk.click("tr:nth-child(3) button", modifiers=["Shift"])
        await desk.click("#more", button="right")
        await answering(desk, desk.click("#ask"), accept=True, promptText="c.txt")
        await answering(desk, desk.click("#wipe"), accept=False)
        await desk.click("#host")
        await desk.type("red,blue,")
        await desk.press("Control+s")
        await desk.drag(await desk.find("#card"), await desk.find("section"))
        await site.until_told(10)
    await replays_alike()
    assert teacher.verbs == [
        *("hover", "click", "click", "click", "click", "click", "dialog", "click", "dialog"),
        *("type", "press", "type", "press", "press", "drag"),
    ]


def page(number):
    return f"""<h1>Page {number}</h1><script>tell({number})</script><a href=/p{number + 1} style="display: block">Onward</a>"""


async def test_clicks_that_navigate_at_once_and_the_browsers_own_buttons(teacher, routines, site):
    pages = {f"p{number}": page(number) for number in range(1, 5)}
    pages["p4"] += "<button onclick='history.back()'>Return</button>"
    async with teacher.showing(page(0), **pages) as desk:
        for number in range(3):
            await desk.click(f"[href='/p{number + 1}']")
        await desk.find("h1", "Page 3")
        history = await desk.session.send("Page.getNavigationHistory")
        await desk.session.send("Page.navigateToHistoryEntry", {"entryId": history["entries"][-2]["id"]})
        await desk.find("h1", "Page 2")
        await desk.session.send("Page.reload")
        await site.until_told(6)
        await desk.session.send("Page.navigate", {"url": f"{site.url}/p4"})
        await desk.click("button")
        await desk.find("h1", "Page 2")
    calls = [each["payload"] for each in await teacher.log() if each["type"] == "tool.started"]
    moves = [call["arguments"].get("url", call["name"]) for call in calls[1:]]
    assert moves == ["click", "click", "click", "back", "reload", f"{site.url}/p4", "click"]
    assert isinstance(await routines.replay(teacher.routine), SessionDone)
    assert site.told[-2:] == [4, 2]


SLOW = """<button id=save onclick="fetch('/save', {method: 'POST'}).then(() => $('p').textContent = 'Draft saved')">Save</button>
<button id=fold onclick="tell('folded'); this.after('Folded')">Fold</button><p role=status></p>"""


async def test_a_slow_answer_is_not_taken_for_the_effect_of_the_next_step(teacher, replays_alike, site):
    def save(_):
        eventually(lambda: site.told)
        return ""

    async with teacher.showing(SLOW, save=save) as desk:
        await desk.click("#save")
        await desk.click("#fold")
        await desk.find("p", "Draft saved")
    site.routes["/save"] = ""
    await replays_alike()
    assert teacher.steps[0]["sends"]
    assert "Draft saved" not in json.dumps(teacher.steps[1])


FRAMES = """<iframe title=Card src={other}/card></iframe><iframe id=editor title=Letter></iframe>
<button onclick="window.open('{other}/popup')">Connect</button>
<button id=send onclick="tell($('#editor').contentDocument.body.innerText)">Send</button>
<script>const inner = $("#editor").contentDocument;
inner.open(); inner.write("<body contenteditable aria-label=Body style='height: 100px'>"); inner.close()</script>"""


async def test_frames_and_popups(teacher, replays_alike, site):
    card = "<label>Holder <input onkeydown=\"event.key === 'Enter' && tell(this.value)\"></label>"
    popup = "<button onclick=\"tell('allowed'); window.close()\">Allow</button>"
    async with teacher.showing(FRAMES, card=card, popup=popup) as desk:
        await desk.click("[title=Card] >> input")
        await desk.type("Ada\n")
        await desk.click("#editor >> body")
        await desk.type("Dear Bo")
        await desk.click("button", "Connect")
        await desk.look_at("/popup")
        await desk.find_on_bar("Finish")
        await desk.click("button")
        await site.until_told(2)
        await desk.see_closed()
        await desk.look_at(f"{site.url}/start")
        await desk.click("#send")
    await replays_alike()
    assert teacher.verbs == ["type", "type", "click", "tabs", "click", "tabs", "click"]
    assert site.told == ["Ada", "allowed", "Dear Bo"]


FILES = """<button onclick="$('input').click()">Attach</button>
<input type=file hidden onchange="this.files[0].text().then(tell)"> <a href=/report>Report</a>"""


async def test_an_upload_has_its_path_and_a_download_is_expected(teacher, replays_alike, site, tmp_path):
    (file := tmp_path / "work" / "note.txt").write_text("hello")
    report = Answer("a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})
    async with teacher.showing(FILES, report=report) as desk:
        await desk.click("button")
        await desk.choose_files("input", file)
        await site.until_told()
        await desk.click("a")
        await until(lambda: list(teacher.running.downloads.glob("report.csv")))
    assert "report.csv" in (await replays_alike()).result
    assert teacher.verbs == ["upload", "click"]
    assert teacher.steps[0]["paths"] == [str(file)]
    assert teacher.steps[1]["expect"] == {"download": True}


FORGER = """<input aria-label=Amount><input type=checkbox aria-label=Agree><select aria-label=Plan><option>A<option>B</select>
<button id=pay>Pay</button>
<button id=real onclick="forge(); tell(Object.keys(window).filter((name) => /record|workb/i.test(name)))">Look</button>
<script>function forge() {
  $("#pay").click();
  $("[type=checkbox]").click();
  for (const type of ["pointerdown", "pointerup"]) $("#pay").dispatchEvent(new PointerEvent(type, { bubbles: true }));
  $("input").focus();
  $("input").dispatchEvent(new KeyboardEvent("keydown", { key: "9", bubbles: true }));
  document.execCommand("insertText", false, "900");
  $("select").value = "B";
  $("select").dispatchEvent(new Event("input", { bubbles: true }));
}</script>"""


async def test_a_page_cannot_forge_a_step(teacher, site):
    async with teacher.showing(FORGER) as desk:
        await desk.click("#real")
        await desk.run("forge(); location.href = '/echo?text=elsewhere'")
        await desk.find("body", "elsewhere")
    assert [step["click"]["name"] for step in teacher.steps] == ["Look"]
    assert site.told == [[]]


SIGN_IN = """<form action=/code><label>User <input name=user></label> <label>Password <input name=key type=password></label>
<button type=button onclick="$('[name=key]').type = 'text'">Show</button> <button id=go>Sign in</button></form>"""
CODE = "<form action=/home><label>Code <input name=c autocomplete=one-time-code></label></form>"


async def test_passwords_and_codes_reach_no_log(teacher):
    async with teacher.showing(
        SIGN_IN, code=CODE, home=lambda visit: f"<h1>Took {visit.query['c']}</h1>"
    ) as desk:
        await desk.fill("[name=user]", "ada")
        await desk.click("button", "Show")
        await desk.fill("[name=key]", "tr0ub4dor-x")
        await desk.click("#go")
        await desk.fill("[name=c]", "492817\n")
        await desk.find("h1")
    written = json.dumps(await teacher.log()) + teacher.saved.routine.text
    assert "tr0ub" not in written
    assert "4928" not in written
    assert teacher.verbs == ["if"]
    assert teacher.saved.routine.secrets == ["password", "one-time-code"]
    assert any(
        "secrets set one-time-code --domain 127.0.0.1 --totp" in each for each in teacher.saved.warnings
    )


async def test_a_password_that_a_dialog_asks_for_is_a_secret(teacher, routines, site, monkeypatch):
    unlock = """<button onclick="tell(prompt('Your password, please').length)">Unlock</button>"""
    async with teacher.showing(unlock) as desk:
        await answering(desk, desk.click("button"), accept=True, promptText="tr0ub4dor-y")
        await site.until_told()
    assert "tr0ub" not in json.dumps(await teacher.log()) + teacher.routine.text
    monkeypatch.setenv("BROWSER_WORKBENCH_SECRET_PASSWORD", "another-one-77")
    monkeypatch.setenv("BROWSER_WORKBENCH_SECRET_PASSWORD_DOMAIN", "127.0.0.1")
    ending = await routines.replay(teacher.routine)
    assert isinstance(ending, SessionDone) and site.told == [len("another-one-77")], ending


MARKED = """<dialog><dl><dt>Total due<dd>{total}</dl><p>Your code is <span>{code}</span> today.</p>
<table><tr><th>Item<th>Price<tr><td>Lamp<td>39<tr><td>Desk<td>120<tr><td>Chair<td>45</table></dialog>
<script>$("dialog").showModal();
for (const type of ["pointerdown", "mouseup", "click"]) addEventListener(type, () => tell(type), true)</script>"""


async def test_marking_values_and_a_list_leaves_the_page_alone(teacher, routines, site):
    async with teacher.showing(MARKED.format(total="12.50", code="X7")) as desk:
        await desk.bar("Read a value")
        await desk.click("dd")
        await desk.run("getSelection().selectAllChildren(document.querySelector('p span'))")
        await desk.bar("Read a value")
        await desk.bar("Collect a list")
        await desk.click("td", "Desk")
        await desk.bar("Finish")
        await teacher.session.wait()
    assert site.told == []
    assert teacher.verbs == ["read", "read", "call"]
    assert "Finish" not in json.dumps(await teacher.log())
    site.page(MARKED.format(total="99.00", code="Q2"), "/start")
    ending = await routines.replay(teacher.routine)
    assert "total_due: 99.00" in ending.result
    assert "Q2" in ending.result
