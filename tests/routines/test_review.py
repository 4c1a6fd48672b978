"""The review before saving: its words, its proposals, and the user's choices."""

# ruff: noqa: E501

import json
import sys

import pytest

from browser_workbench.cli.review import edited
from browser_workbench.protocol.elements import Place, Target
from browser_workbench.protocol.nodes import Gone, Node
from browser_workbench.protocol.routines import Choices
from browser_workbench.routines.library import Library
from browser_workbench.routines.plain_words import lines_of
from browser_workbench.routines.record.review import draft_of
from browser_workbench.routines.record.save import recorded
from browser_workbench.routines.routine import parse_routine
from browser_workbench.routines.steps import VERBS, Expectation
from browser_workbench.util.errors import UsageError
from browser_workbench.views.routines import draft_text
from tests.support.cli import BROWSER
from tests.support.pseudo_terminal import pseudo_terminal
from tests.support.recordings import control, did, stored_recording


@pytest.fixture
async def events(store):
    return await store.events.read(await stored_recording(store))


def test_steps_checks_and_proposals_are_in_plain_words(events):
    draft = draft_of(events, draft_of(events, Choices()).recommended)
    assert draft_text(draft).splitlines() == [
        "Steps",
        "  1  Open https://bank.example/bills",
        "  2  Click the button “Got it” in the pop-up (optional: it closes something that may not come again)",
        "  3  Click the link “Open” in the row with {bill}",
        "- 4  Type “Mach rent” into the field “Reference” (dropped: the field was filled in again)",
        "  5  Type {reference} into the field “Reference”",
        "  6  Choose “Savings” in the list “From account”",
        "  7  Click the button “Pay”",
        "       Sends something to the site. Check: a new message says “Payment sent”.",
        "  8  Click the button “Archive”",
        "       No proof: it sends something, and nothing shows that the site took it. A replay ends as unverified.",
        "",
        "Parameters ([x] is set at each run; [ ] stays as it was recorded)",
        "  [x] bill = “B-204”, says which row",
        "  [x] reference = “March rent”, typed into “Reference”",
        "  [ ] from_account = “Savings”, chosen in “From account”",
    ]


def test_the_users_choices_reach_the_file(events):
    draft = draft_of(events, Choices())
    for typed in (
        "accept all",
        "rename bill number",
        "drop 5 8",
        "keep 4 2",
        "optional 6",
        "decline from_account",
    ):
        draft = draft_of(events, edited(draft, *typed.split(" ", 1)))
    text, warnings = recorded(events, draft.choices.parameters, treatments=draft.choices.steps)
    routine = parse_routine(text, "pay")
    assert [*routine.parameters] == ["number"] and not warnings
    assert [step.optional for step in routine.steps] == [False, False, False, False, True, False]
    assert [step.text for step in routine.steps if step.type] == ["Mach rent"]


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("drop 9", "no step 9"),
        ("drop 1 2 3 5 6 7 8", "at least one step"),
        ("optional 1", "cannot be optional"),
        ("accept nobody", "There are: bill, reference, from_account"),
        ("rename reference bill", "Another parameter is called bill"),
        ("rename bill 2nd", "cannot name a parameter"),
        ("param typo=Mach rent", "Only a dropped step used"),
        ("what now", "Type one of these"),
    ],
)
def test_a_slip_in_the_review_is_named(events, typed, problem):
    draft = draft_of(events, Choices(parameters={"bill": "B-204"}))
    with pytest.raises(UsageError, match=problem):
        draft_of(events, edited(draft, *typed.split(" ", 1)))


@pytest.mark.parametrize(
    ("task", "step", "expected"),
    [
        (
            "",
            did("type", control("textbox", "Your e-mail address (required) *"), text="a"),
            {"email_address": "a"},
        ),
        ("", did("type", control("textbox", "Straße"), text="Ring 1"), {"straße": "Ring 1"}),
        ("", did("type", control("textbox", "Row"), text="7"), {"row_2": "7"}),
        ("", did("type", control("textbox", "PIN"), text="<secret>pin</secret>"), {}),
        ("", did("upload", control("button", "Attach"), paths=["/in/a.pdf"]), {"file": "/in/a.pdf"}),
        ("Show order 1042", did("navigate", url="https://a.example/orders/1042/show"), {"order": "1042"}),
        (
            "Find desk lamps",
            did("navigate", url="https://a.example/?term=desk+lamps&p=2"),
            {"term": "desk lamps"},
        ),
        ("Open https://a.example/orders/1042", did("navigate", url="https://a.example/orders/1042"), {}),
        ("Pay the payee Water Co", did("click", control("link", "Water Co")), {"payee": "Water Co"}),
        ("Go to Invoices", did("click", control("link", "Invoices")), {}),
        ("Open invoice A-2", did("click", control("link", "PDF", ("No. A-2",))), {"invoice": "A-2"}),
    ],
)
async def test_a_parameter_is_named_after_its_field_or_the_tasks_word(store, task, step, expected):
    events = await store.events.read(await stored_recording(store, step, task or "Do it"))
    assert {each.name: each.value for each in draft_of(events, Choices()).parameters} == expected


def test_every_step_and_every_expectation_has_words():
    target = 'button "Go"'
    subjects = {"navigate": "back", "press": "Enter", "select_text": "a", "scroll": "up", "dialog": "accept", "tabs": "new", "wait": 1, "call": "collect", "expect": {"text": "a"}}  # fmt: skip
    beside = {"type": {"text": "a"}, "select": {"values": "a"}, "upload": {"paths": "a"}, "read": {"as": "a"}, "drag": {"dx": 5}, "if": {"then": []}, "for_each": {"do": []}}  # fmt: skip
    steps = [{verb: subjects.get(verb, target), **beside.get(verb, {})} for verb in VERBS]
    samples = {"query": {"a": "b"}, "request": "POST 200", "gone": "row", "target": target, "count": 2}
    for key, field in Expectation.model_fields.items():
        value = samples.get(key, True if "bool" in str(field.annotation) else "a")
        steps.append(
            {"expect": {key: value} | ({"target": target} if key in ("value", "count", "checked") else {})}
        )
    words = [line.words for _, line in lines_of(parse_routine(json.dumps({"steps": steps}), "all").steps)]
    assert len(set(words)) == len(steps) - 1 and "Wait until " not in words


@pytest.mark.parametrize(("after", "treatment"), [("Editor", "optional"), ("Start", "keep")])
async def test_an_overlay_that_came_after_the_last_look_is_known_by_not_being_there_next(
    store, after, treatment
):
    steps = [
        *did("navigate", url="https://a.example/"),
        *did("click", control("button", "Start", overlay="Welcome"), Node(role="button", name=after)),
        *did("type", control("textbox", "Title"), text="a"),
    ]
    events = await store.events.read(await stored_recording(store, steps))
    assert draft_of(events, Choices()).steps[1].treatment == treatment


async def test_a_form_in_a_dialog_is_no_banner_and_its_rows_are_no_loop(store):
    fields = [
        Target(role="textbox", overlay="Details", place=Place(row=(row,), nth=1))
        for row in ("code", "name", "stock")
    ]
    steps = [
        *did("navigate", None, Node(role="button", name="Go"), url="https://a.example/"),
        *(
            each
            for field in fields
            for each in did("type", field, text=field.place.row[0], ref=field.place.row[0])
        ),
        *did("click", control("button", "Go", overlay="Details"), Gone(gone=(Node(role="dialog"),))),
        *did("click", control("link", "Next")),
    ]
    text, warnings = recorded(await store.events.read(await stored_recording(store, steps)), {})
    assert "optional" not in text
    assert len(warnings) == 1 and warnings[0].endswith("The same holds for 2 more steps.")


async def test_on_a_terminal_nothing_is_written_until_the_user_agrees(store):
    await stored_recording(store)
    library = Library(store.folder)
    # The command must own its terminal, as it does under a shell.
    own = "import fcntl, os, sys, termios; os.setsid(); fcntl.ioctl(0, termios.TIOCSCTTY, 0); os.execv(sys.argv[1], sys.argv[1:])"
    command = (sys.executable, "-c", own, BROWSER, "routine", "save", "last", "pay")
    async with pseudo_terminal(store.folder, *command) as terminal:
        await terminal.shows("\n> ")
        await terminal.shows("Nothing was saved", "\x04")
    assert not library.names()
    async with pseudo_terminal(store.folder, *command) as terminal:
        await terminal.shows("\n> ")
        await terminal.shows("\n> ", "decline reference\n")
        await terminal.shows("pay.yaml", "\n")
    assert [*library.load("pay").parameters] == ["bill"]
    async with pseudo_terminal(store.folder, *command, "--replace", "--no-review") as terminal:
        await terminal.shows("pay.yaml")
    assert not library.load("pay").parameters
