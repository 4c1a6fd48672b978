"""What a recording keeps of a target, and what a replay then finds on a page that has changed.

A case is recorded in one held browser, and its saved targets are looked for there, so that many cases stay quick.
"""

# ruff: noqa: E501

from dataclasses import dataclass, field

import pytest

from browser_workbench.protocol.elements import Place, Target
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.refusals import Refusal
from browser_workbench.routines.record.calls import calls_in
from browser_workbench.routines.record.locators import locator_of
from browser_workbench.routines.record.mentions import Task
from browser_workbench.routines.record.recorder import Recorder
from browser_workbench.routines.replay.finder import Finder
from browser_workbench.routines.steps import Step
from tests.support.flows import Flow, button, serve, table
from tests.support.rules import context_of

STOP = None
TELLS = """<script>addEventListener('click', (event) => {
  const it = event.target.closest('[data-is]'); if (it) tell(it.dataset.is); if (it?.href) event.preventDefault() })</script>
<style>.line { display: flex } .line > * { width: 140px } .tap { cursor: pointer }</style>"""


@dataclass
class Case:
    page: str
    steps: list
    """Each is words of the line to click, or those and its number among such lines. Only clicks are replayed."""
    later: list
    """Each is a page, the values to replay with, and the `data-is` of what the last step must reach."""
    values: dict = field(default_factory=dict)
    task: str = ""
    lacks: tuple = ()
    """What the saved steps must not say."""


def b(name, it=None, more=""):
    return f'<button data-is="{it or name}" {more}>{name}</button>'


def boxes(rows, heads=()):
    head = f"<div class='line head'>{''.join(f'<div><b>{each}</b></div>' for each in heads)}</div>" * bool(
        heads
    )
    lines = [
        f"<div>{row[0]}</div>"
        + "".join(
            f'<div class=tap data-is="{row[0]} {at}">{cell}</div>' for at, cell in enumerate(row[1:], 1)
        )
        for row in rows
    ]
    return head + "<div>" + "".join(f"<div class=line>{line}</div>" for line in lines) + "</div>"


def flat(rows):
    cells = "".join(f'<div>{name}</div><div class=tap data-is="{name}">{total}</div>' for name, total in rows)
    return (
        f"<div style='display: grid; grid-template-columns: 200px 200px'><b>Name</b><b>Total</b>{cells}</div>"
    )


def cells(*rows):
    body = "".join(
        "<tr>" + "".join(f'<td tabindex=0 data-is="{row[0]} {at}">{cell}' for at, cell in enumerate(row))
        for row in rows
    )
    return f"<table><tr><th>Id<th>Name<th>Stock{body}</table>"


def files(*rows):
    return (
        "<ul>"
        + "".join(
            f'<li class=tap data-is="{name}"><span><span class=tap tabindex=0>{name}</span></span> <span>{age}</span>'
            for name, age in rows
        )
        + "</ul>"
    )


def people(*rows):
    return table(
        ["State", "Who", "Seen", ""],
        [[state, f"<a href=/p>{who}</a>", seen, b("Mail", who)] for state, who, seen in rows],
    )


def labels(*rows):
    return (
        "<div role=listbox>"
        + "".join(
            f'<div role=option data-is="{name}"><b>{name}</b> <i>{about}</i></div>' for name, about in rows
        )
        + "</div>"
    )


def staff(*names):
    return table(["Who", ""], [[name, b("Call", name)] for name in names])


def roster():
    rows = [("Ann", "Sales"), *((f"Guest {at}", "Sales") for at in range(30)), ("Ann", "Legal")]
    return table(["Who", "Team", ""], [[who, team, b("Call", f"{who} {team}")] for who, team in rows])


def picker(shown, other):
    def one(label, text):
        return f'<div><label>{label}</label><div role=combobox aria-expanded=false tabindex=0 title="{text}" data-is={label}>{text}</div></div>'

    return one("From", other) + one("To", shown)


def tabs(count):
    return f"<nav><a href=/all data-is=all>Issues</a></nav><p><a href=/own data-is=own>Issues <span>{count}</span></a></p>"


def bill(payee, more=""):
    return f"<h1>Bill: {payee} 40.00</h1>{more}<form onsubmit='return false'>{b('Pay')}</form>"


def summary(payee, tip="Tip: ask Water Co for a rebate"):
    return f"<h1>Your bill</h1><p>{tip}</p><dl><dt>Payee<dd>{payee}<dt>Sum<dd>40.00</dl>{b('Pay')}<ul><li>Water Co <a href=/1>May</a><li>Gas Co <a href=/2>May</a></ul>"


def lines(count):
    line = "<p><button data-is=NUMBER>Pick</button></p>"
    add = f"""<button onclick="o.insertAdjacentHTML('beforeend', '{line.replace("NUMBER", "new")}')">Add</button>"""
    return f"<div id=o>{line.replace('NUMBER', 'old') * count}</div>{add}"


def editor(code):
    return f"<div style='width: 300px'><div><textarea style='width: 1px; padding: 0; border: 0'></textarea></div><div><div>3</div><div class='tap text' data-is=code>{code}</div></div></div>"


def icons(*names):
    return "".join(
        f'<button id="{id_}" class="{name}" data-is="{it}" style="width: 20px; height: 20px"></button>'
        for id_, name, it in names
    )


def side_bar(shown, *names):
    entries = "".join(f'<a class=entry href=# data-is="{name}">{name}</a> ' for name in names)
    menu = f"<div id=m hidden style='position: absolute; z-index: 9'>{entries}</div>"
    opener = "<div role=combobox aria-expanded=false tabindex=0 onclick='m.hidden = false'><b>{}</b>{}</div>"
    parts = [opener.format("Labels", menu) + f"<p>{shown}</p>", opener.format("Owners", "") + "<p>Nobody</p>"]
    return "".join(f"<div class=part>{part}</div>" for part in parts)


def diagram(*names):
    shape = '<g class="node tap" data-is="{0}" transform="translate(9 {1})"><rect width=90 height=30 fill="#ccc"/><text y=20>{0}</text></g>'
    shapes = "".join(shape.format(name, 40 * at) for at, name in enumerate(names))
    return f"<div class=pane><svg height=500>{shapes}</svg></div><div class=pane><svg><text y=20>Help</text></svg></div>"


def inbox(*names):
    rows = "".join(
        f'<li><b>{name}</b> <i>Hello</i> <button class=bin data-is="{name}"></button>' for name in names
    )
    return f"<style>.bin {{ display: none; width: 20px; height: 15px }} li:hover .bin {{ display: inline }}</style><ul>{rows}</ul>"


BUDGET = [("Food", "400.00", "Low"), ("Rent", "900.00", "High"), ("Gift", "75.00", "None")]
CASES = {
    "a cell of plain boxes": Case(boxes(BUDGET), ["400.00"], [(boxes([("Gift", "400.00", "x"), ("Rent", "", "y"), ("Car", "1.00", "z")]), {"row": "car"}, "Car 1"), (boxes(BUDGET), {"row": "Car"}, STOP)], {"row": "Food"}, lacks=("400",)),
    "a cell with no parameter": Case(boxes(BUDGET), ["400.00"], [(boxes([("Gift", "400.00", "x"), ("Food", "2.00", "y")]), {}, "Food 1")]),
    "columns of plain boxes": Case(boxes(BUDGET, ("Kind", "Sum", "Need")), ["High"], [(boxes([("Food", "Low", "1.00"), ("Rent", "Some", "2.00")], ("Kind", "Need", "Sum")), {}, "Rent 1")], lacks=("High", "cell")),
    "a CSS grid": Case(flat([("Ann", "1.00"), ("Bo", "2.00"), ("Cy", "3.00")]), ["2.00"], [(flat([("Di", "2.00"), ("Ed", "5.00")]), {"who": "Ed"}, "Ed")], {"who": "Bo"}),
    "a number in another column": Case(cells((7, "Lamp", 20), (8, "Desk", 30)), ["Desk"], [(cells((5, "Mat", 9), (9, "Rug", 1)), {"id": "9"}, "9 1"), (cells((5, "Mat", 9), (6, "Rug", 1)), {"id": "9"}, STOP)], {"id": "8"}, lacks=("Desk",)),
    "a row that tells its age": Case(files(("a.txt", "3m ago"), ("b.txt", "5m ago")), [("listitem", 1)], [(files(("b.txt", "1h ago"), ("a.txt", "5m ago")), {}, "b.txt")], lacks=("ago",)),
    "a row's state": Case(people(("Late", "Ann", "2 days"), ("New", "Bo", "May 3, 2026")), ['"Mail"'], [(people(("Late", "Bo", "2 days"), ("Paid", "Ann", "1 day")), {}, "Ann"), (people(("Late", "Bo", "2 days")), {}, STOP)], lacks=("Late",)),
    "an option among lookalikes": Case(labels(("docs", "Words"), ("bug", "It is broken"), ("bug-minor", "It is bent")), ['"docs'], [(labels(("bug-minor", "Bent"), ("bug fix", ""), ("Bug", "Broken")), {"label": "bug"}, "Bug"), (labels(("bug-minor", "Bent"), ("bug fix", "")), {"label": "bug"}, STOP)], {"label": "docs"}),
    "a value in a longer text": Case(staff("Ann Lee - Sales", "Bo - Support"), ['"Call"'], [(staff("Bo Chan - Sales", "BO - Legal"), {"who": "Bo"}, "BO - Legal")], {"who": "Ann Lee"}),
    "a picker's choice": Case(picker("Oslo", "Graz"), ['"Oslo"'], [(picker("Lyon", "Oslo"), {}, "To")], lacks=("Oslo",)),
    "a menu in a side bar": Case(side_bar("No label", "bug", "bug-minor", "docs"), ['"Labels"', 'link "bug"'], [(side_bar("docs", "docs", "new"), {"label": "new"}, "new")], {"label": "bug"}, lacks=("minor", "No label")),
    "a shape of a diagram": Case(diagram("alpha", "beta", "gamma"), ["beta"], [(diagram("delta", "omega", "beta"), {}, "beta"), (diagram("alpha", "delta", "gamma"), {}, STOP)], lacks=("alpha",)),
    "an icon that shows on hover": Case(inbox("Ann", "Bo"), ["hover more-on-hover", "hint=bin"], [(inbox("Cy", "Di", "Ann"), {"who": "Di"}, "Di")], {"who": "Ann"}),
    "a setting after its term": Case(b("Sort: Newest", "sort", "aria-haspopup=menu"), ["Sort"], [(b("Sort: Oldest", "sort", "aria-haspopup=menu"), {}, "sort")]),
    "a twin far down the list": Case(roster(), ['"Call"'], [(roster(), {}, "Ann Sales")], lacks=("nth",)),
    "a counter": Case(tabs(6), ['"Issues 6"'], [(tabs(12), {}, "own"), (tabs(""), {}, "own")]),
    "a counter that was not there": Case("<a href=/in>Inbox</a>".replace("<a", "<a data-is=in"), ['"Inbox"'], [("<a href=/in data-is=in>Inbox (3)</a>", {}, "in"), ("<a href=/other data-is=in>Inbox 2</a>", {}, STOP)]),
    "an attribute that has moved": Case(b("Save", more="id=save"), ['"Save"'], [(b("Save", more="id=x7"), {}, "Save"), (b("Save", "new") + b("Save", "old", "id=save"), {}, "old"), (b("Save", more="id=publish") + b("Keep draft", more="id=save"), {}, STOP), (b("Delete", more="id=save"), {}, STOP)]),
    "an icon": Case(icons(("add", "plus", "add"), ("drop", "trash", "drop")), ["trash"], [(icons(("drop", "c2", "drop"), ("add", "c1", "add")), {}, "drop"), (icons(("add", "plus", "add")), {}, STOP)], lacks=("nth",)),
    "the line that was just added": Case(lines(1), ['"Add"', ('"Pick"', 1)], [(lines(3), {}, "new")], lacks=("nth",)),
    "an editor's text": Case(editor("return 1"), ["return 1"], [(editor("let x"), {}, "code")], lacks=("return", "'3'")),
    "the frame around an editor": Case("<div class='pad tap' tabindex=0 data-is=pad style='padding-bottom: 99px'>1<div contenteditable id=e7></div></div><script>e7.focus()</script>", ["generic"], [("<div class='pad tap' tabindex=0 data-is=pad style='padding-bottom: 99px'>9<div contenteditable></div></div>", {}, "pad")], lacks=("'1'", "focused")),
    "the task's words in a heading": Case(bill("Water Co"), ['"Pay"'], [(bill("Water Co").replace("40", "55"), {}, "Pay"), (bill("Unknown Ltd", "<p>Last paid: Water Co</p>"), {}, STOP), (bill("Water Co Holdings"), {}, STOP)], task="pay the water co bill"),
    "the task's words in the text": Case(summary("Water Co"), ['"Pay"'], [(summary("Water Co", "Tip: go green"), {}, "Pay"), (summary("Unknown Ltd"), {}, STOP)], task="Pay Water Co today"),
    "a parameter beside it": Case(bill("Water Co"), ['"Pay"'], [(bill("Gas Co"), {"payee": "Gas Co"}, "Pay"), (bill("Water Co"), {"payee": "Gas Co"}, STOP)], {"payee": "Water Co"}),
    "words that a field was given": Case("<input aria-label=Payee value='Water Co'>" + b("Pay"), ['"Pay"'], [("<input aria-label=Payee value='Unknown Ltd'>" + b("Pay"), {}, STOP)], task="Pay the Water Co bill"),
    "incidental words": Case("<h1>Home</h1><p>Your report is ready</p><p role=status>Sent to Ann Lee</p>" + b("Send"), ['"Send"'], [("<h1>Home</h1>" + b("Send"), {}, "Send")], task="Send the report to Ann Lee"),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
async def test_a_saved_target_reaches_the_same_control_or_none(hands, name):
    case = CASES[name]
    await hands.open(TELLS + case.page)
    for words in case.steps:
        words, nth = (words, 0) if isinstance(words, str) else words
        tool = "hover" if words.startswith("hover ") else "click"
        reply = await hands(tool, ref=await hands.ref(words.removeprefix("hover "), nth))
        assert reply.startswith("ok"), reply
    await hands.site.until_told()
    context = context_of(hands)
    calls = calls_in(await context.store.events.read(hands.held.session.session_id))
    values = {f"the_{key}": value for key, value in case.values.items()}
    saved = [step for step in Recorder(values, case.task).steps(calls) if "click" in step]
    targets = [step["click"] for step in saved]
    assert [words for words in case.lacks if words in str(targets)] == [], targets

    for page, given, wanted in case.later:
        await hands.open(TELLS + page)
        hands.site.told.clear()
        finder = Finder(context, {f"the_{key}": value for key, value in given.items()})
        try:
            for target in targets:
                await hands("click", ref=(await finder.wait_for(Step(click=target).click, 0)).ref)
        except Refusal as refusal:
            assert wanted is STOP, f"{refusal.message}\n{targets}"
        else:
            await hands.site.until_told()
            assert hands.site.told == [wanted], targets


@pytest.mark.parametrize(
    ("task", "text", "names"),
    [
        ("Pay the Water Co bill", "Bill: Water Co 40.00", ["Water Co"]),
        ("Water Co wants its money", "To Water Co", ["Water Co"]),
        ("pay netflix", "Payee: Netflix", ["Netflix"]),
        ("Refund order #17 and INV-204", "Order #17, INV-2040", ["#17"]),
        ('Close "checkout fails"', "Why checkout fails", ["checkout fails"]),
        ("Approve Ann's leave", "Leave for Ann", ["Ann"]),
        ("水道局の請求を支払う", "請求書: 水道局", ["水道局"]),
        ("Open the report for 2026", "Open | the report of 2026", []),
    ],
)
def test_only_names_count_as_words_of_the_task(task, text, names):
    assert [each.words for each in Task(task).mentions_in(text)] == names


async def test_what_led_to_a_record_is_its_condition_where_there_was_no_task(routines, site):
    def bills(shown):
        rows = [[f"<a href=/bill>{name}</a>", "Due"] for name in ("Water Co", "Gas Co")]
        steps = [("click", '"Water Co"', {}), ("click", '"Pay"', {})]
        return Flow(
            table(["Payee", "State"], rows), steps, {"/bill": f"<h1>{shown}</h1>{button('Pay', shown)}"}
        )

    routine = (await routines.record(bills("Water Co"))).routine
    serve(site, bills("Unknown Ltd"))
    error = (await routines.replay(routine, timeout=0.1)).error
    assert '"Water Co"' in error and "Unknown Ltd" in error and not site.told, error


async def test_a_wait_that_passed_passes_again(routines, site):
    def editor(number):
        page = (
            f"<div contenteditable aria-label='Add title'>x</div><p>Unsaved</p><p>Draft {number} is open</p>"
        )
        waits = [
            {"text": "Add title"},
            {"text": "unsav"},
            {"text": f"Draft {number} is open"},
            {"gone": "Loading"},
        ]
        return Flow(page, [("wait", None, each) for each in waits])

    routine = (await routines.record(editor(1042))).routine
    serve(site, editor(1043))
    assert isinstance(await routines.replay(routine), SessionDone), routine.text
    site.page("<p>Unsaved</p><p>Draft 7 is open</p>")
    assert "Add title" in (await routines.replay(routine, timeout=0.1)).error


async def test_a_frame_with_a_generated_name_is_found_again(routines, site):
    def framed(name):
        script = f"f.src = URL.createObjectURL(new Blob([`<button onclick=\"fetch(origin + '/told', {{method: 'POST', body: 1}})\">Sign</button>`], {{type: 'text/html'}})); f.name = '{name}'"
        return Flow(f"<iframe id=f></iframe><script>{script}</script>", [("click", '"Sign"', {})])

    routine = (await routines.record(framed("view_7"))).routine
    serve(site, framed("view_8"))
    assert isinstance(await routines.replay(routine), SessionDone) and site.told == [1], routine.text


async def test_a_frame_that_a_script_wrote_is_known_by_a_title_with_a_number(routines, site):
    writing = """const inner = f.contentDocument; inner.write("<button>Sign</button>"); inner.close();
        inner.querySelector("button").onclick = () => tell(1)"""
    page = f"<iframe id=f title='Editor. Press ALT-0 for help.'></iframe><script>{writing}</script>"
    routine = (await routines.record(Flow(page, [("click", '"Sign"', {})]))).routine
    site.told.clear()
    assert "Editor. Press" in routine.text
    assert isinstance(await routines.replay(routine), SessionDone) and site.told == [1], routine.text


@pytest.mark.parametrize(
    ("place", "saved"),
    [
        (Place(row=("Ann", "Plan 2"), unique=("Ann", "Plan 2", "9.00")), {"row": ["Ann"]}),
        (Place(row=("Ann", "May")), {"row": ["Ann", "May"]}),
        (Place(row=("INV-7",), unique=("INV-7",), column="Net"), {"row": ["${n}"], "column": "Net"}),
        (
            Place(section="Billing", heading="Card", nth=2),
            {"section": "Billing", "heading": "Card", "nth": 2},
        ),
        (Place(section="Are you sure"), {"section": "Are you sure"}),
    ],
)
def test_a_target_of_an_older_log_keeps_what_told_it_from_its_lookalikes(place, saved):
    target = Target(role="button", name="Pay", place=place)
    assert locator_of(target, {"n": "INV-7"}) == {"role": "button", "name": "Pay", **saved}
