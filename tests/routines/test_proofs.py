"""A step that sends something proves that the site took it, and a replay stops when the site did not."""

# ruff: noqa: E501

from urllib.parse import parse_qsl

import pytest

from browser_workbench.protocol.events.session import SessionDone, SessionFailed
from browser_workbench.routines.record.wording import message_template
from browser_workbench.routines.templates import matches
from tests.support.flows import Flow, serve
from tests.support.site import Answer

STEPS = [("type", '"Code"', {"text": "A1"}), ("click", '"Send"', {})]
FORM = "<label>Code <input name=code></label><button>Send</button>"
RED, GREEN = "color:#c00", "background:#d4edda"


def accepts(code):
    return code.startswith("A")


def scripted(accepted, rejected, *, around="", before="", status=200, steps=STEPS):
    """The page posts the code, and runs one of two scripts."""
    page = f"""<div id=panel>{FORM}</div><div id=out></div>{around}<script>
    const say = (html) => (out.innerHTML = html);
    $('#panel button').onclick = async () => {{
      const code = $('input').value;
      {before}
      const answer = await fetch('/orders', {{method: 'POST', body: code}});
      if (await answer.text() == 'yes') {{ {accepted} }} else {{ {rejected} }}
    }}</script>"""
    return Flow(
        page,
        steps,
        {"/orders": lambda v: Answer("yes") if accepts(v.body.decode()) else Answer("no", status)},
    )


def posted(accepted, rejected, *, around="", others=None):
    """A form that the server answers with one of two pages."""
    form = f"{around}<form method=post>{FORM}</form>"

    def page(visit):
        if visit.method == "GET":
            return form
        answer = accepted if accepts(dict(parse_qsl(visit.body.decode()))["code"]) else rejected
        return answer if isinstance(answer, Answer) else answer + form

    return Flow(page, STEPS, others or {})


TIP = "<p id=tip>Did you know that tip 0 is here for you?</p><script>let n = 0; setInterval(() => tip.textContent = `Did you know that ${'abcdefg'[n++ % 7]} is a letter here?`, 15)</script>"
CASES = {
    "red words in another language": (
        posted(f"<p style='{GREEN}'>注文を受け付けました</p>", f"<p style='{RED}'>コードが無効です</p>"),
        {"message": "注文を受け付けました"},
        "コードが無効です",
    ),
    "a message that only contains the proof": (
        scripted("say('Saved')", "say('Not saved')", around=TIP),
        {"message": "Saved"},
        "Not saved",
    ),
    "a redirect": (
        posted(Answer(status=303, headers={"Location": "/?view=list&id=7"}), "Try again"),
        {"url": "/", "query": {"view": "list"}, "request": "POST 303"},
        "Try again",
    ),
    "an error that comes and goes beside the proof": (
        scripted(
            "",
            f"say('<p style={RED}>Das ging leider schief</p>'); setTimeout(() => say(''), 60)",
            around="<ul id=list></ul>",
            before="list.innerHTML = `<li>${code}`;",
        ),
        {"shows": "${code}", "request": "POST 200"},
        "Das ging leider schief",
    ),
    "a value that is only in its field": (
        scripted("say(`<ul><li>${code}</ul>`)", ""),
        {"shows": "${code}", "request": "POST 200"},
        "outside its field",
    ),
    "a value that only names a picture": (
        scripted(
            "say(`<img alt='Photo ${code}' width=20 height=20>`)",
            "",
            before="panel.hidden = true;",
            status=422,
        ),
        {"gone": "control", "request": "POST 200"},
        "POST 422",
    ),
    "a form that closes either way": (
        scripted("", "", before="panel.hidden = true;", status=422),
        {"gone": "control", "request": "POST 200"},
        "POST 422",
    ),
    "a dialog": (
        scripted(
            "panel.hidden = true",
            "panel.hidden = true; $('dialog').showModal()",
            around="<dialog>Ei onnistunut <button>OK</button></dialog>",
        ),
        {"gone": "control", "request": "POST 200"},
        "Ei onnistunut",
    ),
    "a dialog that only its style shows": (
        scripted(
            "panel.hidden = true",
            "panel.hidden = true; say('<dialog style=display:block>Namnet är upptaget <button>OK</button></dialog>')",
        ),
        {"gone": "control", "request": "POST 200"},
        "Namnet är upptaget",
    ),
    "a success that counts nothing": (
        scripted("say('Saved 2 orders')", "say('Saved 0 orders')"),
        {"message": "Saved ${*} orders"},
        "Saved 0 orders",
    ),
    "nothing sent": (
        scripted("", "", before="say('Saved'); if (code[0] != 'A') return;"),
        {"message": "Saved"},
        "sent nothing",
    ),
    "an error that the recording had": (
        scripted(
            f"say(`<p style={RED}>Licence ends in ${{code.length}} days</p><p>Saved</p>`)",
            "say('<p>Saved</p>'); $('input').ariaInvalid = true",
        ),
        {"message": "Saved"},
        "Code: invalid",
    ),
}


@pytest.mark.parametrize(("flow", "proof", "quoted"), CASES.values(), ids=CASES)
async def test_a_replay_is_done_only_if_the_site_accepts(routines, flow, proof, quoted):
    routine = (await routines.record(flow, code="A1")).routine
    typing, sending = routine.steps[1:]
    assert (sending.sends, sending.expect.as_data(), typing.expect) == (True, proof, None), routine.text
    assert await routines.replay(routine, {"code": "A-two"}) == SessionDone(result=f"Ran {routine.name}.")
    stopped = await routines.replay(routine, {"code": "B2"}, timeout=0.3)
    assert isinstance(stopped, SessionFailed) and quoted in stopped.error


async def test_a_proof_that_was_there_before_proves_nothing(routines, site):
    for accepted, stale in (
        ("say('Saved')", "<p>Saved</p>"),
        ("say(`<ul><li>${code}</ul>`)", "<ul><li>B2<li>A1</ul>"),
    ):
        routine = (await routines.record(scripted(accepted, ""), code="A1")).routine
        serve(site, scripted(accepted, "", around=stale))
        assert isinstance(await routines.replay(routine, {"code": "A1"}), SessionDone)
        assert "there before the step" in (await routines.replay(routine, {"code": "B2"}, timeout=0.3)).error


async def test_the_browsers_own_complaint_is_quoted_and_an_older_routine_goes_on(routines, site):
    flow = Flow(
        f"<form method=post action=/done>{FORM.replace('name=code', 'name=code pattern=A.')}</form>",
        STEPS,
        {"/done": "Thank you"},
    )
    routine = (await routines.record(flow, code="A1")).routine
    assert "Code: Please match" in (await routines.replay(routine, {"code": "B2"})).error
    older = routines.written('steps: [navigate: "{home}", {type: textbox, text: B2}, click: button "Send"]')
    assert isinstance(await routines.replay(older), SessionDone)


async def test_what_is_incidental_is_no_proof(routines):
    count = "<p id=count>3 items</p>"
    flow = scripted(
        "count.textContent = '4 items'; history.replaceState(0, '', '/draft/x')", "", around=TIP + count
    )
    saved = await routines.record(flow, code="A1")
    assert (saved.routine.steps[-1].unverified, saved.routine.steps[-1].expect) == (True, None), (
        saved.routine.text
    )
    assert "unverified" in " ".join(saved.warnings)
    assert "step 3" in (await routines.replay(saved.routine, {"code": "A2"})).unverified


async def test_lookups_reports_and_autosaves_are_not_sends(routines):
    page = """<label>Note <input oninput="post('/drafts')"></label><p id=out></p>
    <button onclick="post('/api', {query: '{ items }'}).then(() => out.textContent = 'Lamp')">Items</button>
    <button onclick="post('/analytics'); navigator.sendBeacon('/b'); out.textContent = 'Desk'">More</button>
    <button onclick="for (const end = Date.now() + 30; Date.now() < end;); setTimeout(() => {}, 50)">Idle</button>
    <a href='/remove?csrf=1'>Remove</a><script>
    const post = (url, body) => fetch(url, {method: 'POST', body: JSON.stringify(body)});
    setInterval(() => post('/still-here'), 40)</script>"""
    steps = [
        ("type", '"Note"', {"text": "Hi"}),
        *(("click", f'"{name}"', {}) for name in ("Items", "More", "Idle", "Remove")),
    ]
    others = dict.fromkeys(("/drafts", "/api", "/analytics", "/b", "/still-here"), Answer())
    others |= {"/remove": Answer(status=302, headers={"Location": "/left"}), "/left": "<h1>Left</h1>"}
    routine = (await routines.record(Flow(page, steps, others))).routine
    assert [(step.sends, bool(step.expect)) for step in routine.steps[1:]] == [(False, False)] * 4 + [
        (True, True)
    ], routine.text
    assert routine.steps[-1].expect.as_data() == {"url": "/left", "request": "GET 302"}


async def test_a_field_that_is_invalid_for_a_while_stops_only_if_it_stays_so(routines, site):
    fields = """<label>Low <input id=low></label><label>High <input id=high value=5></label>
    <script>oninput = () => low.ariaInvalid = +low.value > +high.value</script>"""
    steps = [("type", '"Low"', {"text": "1"}), ("type", '"High"', {"text": "3"}), *STEPS]
    flow = scripted("say('Saved')", "", around=fields, steps=steps)
    routine = (await routines.record(flow, low="1", high="3")).routine
    assert isinstance(await routines.replay(routine, {"low": "7", "high": "9"}), SessionDone)
    site.visits.clear()
    assert "Low: invalid" in (await routines.replay(routine, {"low": "7", "high": "6"})).error
    assert "POST" not in [visit.method for visit in site.visits]


async def test_the_proof_of_a_deletion_is_its_row_gone_once_it_is_confirmed(routines):
    rows = "".join(
        f"<tr><td>{code}<td><button onclick='drop(this, `{code}`)'>Delete</button>"
        for code in ("A1", "A2", "B2")
    )
    page = f"""<table>{rows}</table><script>async function drop(button, code) {{
      if (confirm(`Delete ${{code}}?`) && await (await fetch('/orders', {{method: 'POST', body: code}})).text() == 'yes') button.closest('tr').remove();
    }}</script>"""
    flow = Flow(
        page, [("click", '"Delete"', {}), ("dialog", None, {"accept": True})], scripted("", "").others
    )
    routine = (await routines.record(flow, code="A1")).routine
    assert [step.sends for step in routine.steps] == [False, False, True], routine.text
    assert await routines.replay(routine, {"code": "A2"}) == SessionDone(result=f"Ran {routine.name}.")
    assert "row is still there" in (await routines.replay(routine, {"code": "B2"}, timeout=0.3)).error


@pytest.mark.parametrize(
    ("recorded", "alike", "other"),
    [
        ("3 pages have been unpublished", "1 page has been unpublished", "Nothing happened"),
        (
            "Page 'Spring' was published. View it",
            "Page 'Autumn sale' was published. Edit",
            "Page 'x' was not published.",
        ),
        ("Paid Water Co", "Paid Gas Ltd", "Not paid"),
    ],
)
def test_a_message_is_saved_without_what_will_differ(recorded, alike, other):
    template = message_template(recorded, {}, ["Water Co"])
    assert [matches(template, {}, each) for each in (recorded, alike, other)] == [True, True, False]


async def test_a_field_that_cut_its_text_is_not_excused(routines):
    saved = await routines.record(Flow(FORM.replace("name=code", "maxlength=1"), STEPS[:1]))
    assert "exact" not in saved.routine.text and "cut the text" in " ".join(saved.warnings)
    assert "cut the text" in (await routines.replay(saved.routine)).error
