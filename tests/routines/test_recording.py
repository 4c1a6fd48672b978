"""What a saved routine says, and what it does with other values on other days."""

from dataclasses import replace
from pathlib import Path

import pytest

from browser_workbench.protocol.events.browser import BrowserNotice
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.sequences import SEQUENCES
from browser_workbench.routines.record import recorder
from browser_workbench.routines.record.control_flow import folded
from browser_workbench.routines.record.save import recorded
from browser_workbench.routines.steps import VERBS
from browser_workbench.util.bundled import prompt
from browser_workbench.util.errors import UsageError
from tests.support.flows import FLOWS, Flow, button, sends, serve, table, text_field
from tests.support.lists import order, order_table, read_csv


def invoices(*rows):
    return table(["Date", "Invoice", "Total", ""], [[*row, button("Pay", row[1])] for row in rows])


async def test_the_file_is_short_and_readable(routines, site):
    saved = await routines.record(FLOWS["form"], who="Ada")
    assert saved.path.read_text() == (
        "description: A flow\nbrowser: headless\nparameters:\n  who: {example: Ada}\nstrict: true\nsteps:\n"
        f"  - navigate: {site.url}/\n"
        "  - type: {role: textbox, name: Name, also: {field: name}}\n    text: ${who}\n"
        "  - type: {role: textbox, name: Email, also: {field: email}}\n    text: ada@example.com\n"
        '  - click: button "Save"\n    sends: true\n    expect: {message: Saved}\n'
    )
    assert isinstance(await routines.replay(saved.routine, {"who": "Bo ${who} & co"}), SessionDone)
    assert site.told == [["Bo ${who} & co", "", "ada@example.com"]]


async def test_a_parameter_chooses_the_row_and_the_result_is_read_afresh(routines, site):
    steps = [("read_value", None, {"name": "total", "text": "$20.00"}), ("click", ('"Pay"', 1), {})]
    page = invoices(("1 May", "No. A-1", "$10.00"), ("2 May", "No. A-2", "$20.00"))
    routine = (await routines.record(Flow(page, steps), invoice="A-2")).routine
    serve(site, Flow(invoices(("3 June", "No. A-70", "$1.00"), ("4 June", "No. A-7", "$75.50")), []))

    assert await routines.replay(routine, {"invoice": "A-7"}) == SessionDone(result="$75.50")
    assert site.told == ["No. A-7"]
    error = (await routines.replay(routine, {"invoice": "A-2"}, timeout=0.1)).error
    assert "stopped at step 2 (line 8)" in error and "No. A-2" in error and not site.told


@pytest.mark.parametrize(
    "page",
    [
        "<p>Thanks.</p><p>Your code is VALUE, good for 10 days.</p>",
        "<p>Name: <b>Ada</b></p><p>Code: <b>VALUE</b></p>",
        "<h1>Welcome</h1><div role=status>VALUE</div>",
        "<table><tr><th>Name<td>Ada<tr><th>Code<td>VALUE</table>",
        "<label>Yours <input readonly value='VALUE'></label>",
        "<iframe title=Codes srcdoc='<p>Code</p><p>VALUE</p>'></iframe>",
    ],
)
async def test_a_named_value_feeds_a_later_step(routines, site, page):
    def showing(code):
        return Flow(page.replace("VALUE", code) + text_field("Entry", "entry") + sends("entry"), steps)

    steps = [
        ("read_value", None, {"name": "code", "text": "K7-221"}),
        ("type", '"Entry"', {"text": "K7-221"}),
        ("click", '"Save"', {}),
    ]
    routine = (await routines.record(showing("K7-221"))).routine
    serve(site, showing("Z 9"))
    assert await routines.replay(routine, timeout=10) == SessionDone(result="Z 9"), routine.text
    assert site.told == [["Z 9"]] and "K7" not in routine.text


async def test_read_value_refuses_what_is_absent_or_ambiguous(hands):
    await hands.open("<p>Net <b>5</b></p><p>Gross <b>5</b></p>")
    assert (await hands("read_value", name="n", text="6")).startswith("refused: not_found")
    assert (await hands("read_value", name="n", text="5")).startswith("refused: ambiguous")
    assert await hands("read_value", name="n", text="5", near="Gross") == "ok"
    assert hands.last.reply.targets[0].place.after == "Gross"


async def test_saving_warns_of_what_will_not_replay_faithfully(routines):
    page = (
        "<p>Ticket ZX-81</p>" + text_field("Note", "note") + text_field("Password", "word", kind="password")
    )
    steps = [
        ("type", '"Note"', {"text": "ZX-81"}),
        ("type", '"Password"', {"text": "plain-words"}),
        ("click", ('"Go"', 1), {}),
    ]
    saved = await routines.record(
        Flow(page + button("Go", 1) + "<hr>Go" + button("Go", 2) + button("Go", 3), steps)
    )
    warnings = "\n".join(saved.warnings)
    for words in (
        "seems to come from a page",
        "password is not saved",
        "only its position",
    ):
        assert words in warnings
    assert "plain-words" not in saved.routine.text and saved.routine.secrets == ["password"]
    with pytest.raises(UsageError, match="browser secrets set password"):
        await routines.replay(saved.routine)
    events = await routines.runtime.store.events.read(routines.recorded_id)
    handed = replace(events[-1], payload=BrowserNotice(state="handed_over", text="Yours"))
    assert "was not recorded" in "\n".join(recorded([handed, *events], {})[1])


async def test_a_value_that_no_step_used_is_refused(routines):
    with pytest.raises(UsageError, match="No step used 'Ad'"):
        await routines.record(FLOWS["form"], who="Ad")


async def test_signing_in_is_skipped_when_the_form_is_not_there(routines, site):
    routine = (await routines.record(FLOWS["login"])).routine
    site.routes["/"] = FLOWS["login"].others["/home"]
    assert isinstance(await routines.replay(routine), SessionDone)
    assert site.told == ["renew"]


@pytest.mark.parametrize(
    ("accepted", "expected"),
    [
        ("<ul><li>Successfully deleted 1 user.</ul>", "{message: 'Successfully deleted${*}'}"),
        ("<script>document.title = 'Step 2'</script>", "{title: 'Step ${*}', request: POST 200}"),
    ],
)
async def test_a_form_that_comes_back_at_the_same_address_is_checked(routines, site, accepted, expected):
    def answering(answer):
        form = "<h1>Users</h1><p>Thank you for visiting</p><form method=post><button>Delete</button></form>"
        return Flow(lambda visit: form + answer * (visit.method == "POST"), [("click", '"Delete"', {})])

    routine = (await routines.record(answering(accepted))).routine
    assert f"expect: {expected}" in routine.text
    assert isinstance(await routines.replay(routine), SessionDone)
    serve(site, answering("<p role=alert>Not allowed</p>"))
    assert 'raised an alert: "Not allowed"' in (await routines.replay(routine, timeout=0.1)).error


async def test_a_form_that_is_turned_down_at_its_usual_address_stops_the_replay(routines, site):
    form = "<form method=post action=/submit><button>Order</button></form>"
    accepted = {"/submit": "<h1>Order 7</h1><div role=alert></div>"}
    routine = (await routines.record(Flow(form, [("click", '"Order"', {})], accepted))).routine
    assert isinstance(await routines.replay(routine), SessionDone)
    site.page("<h1>Order</h1><p role=alert>Zip is invalid</p>", "/submit")
    assert "Zip is invalid" in (await routines.replay(routine, timeout=0.1)).error


async def test_a_recorded_collect_finds_its_list_when_the_rows_have_changed(routines, site):
    steps = [("collect", None, {"text": "A-1", "file": "orders.csv"})]
    routine = (await routines.record(Flow(order_table([0, 1, 2]), steps))).routine
    site.page(order_table([7, 8]))
    path = (await routines.replay(routine)).result.removeprefix("Saved ")
    assert read_csv(Path(path)) == [order(7), order(8)]


async def test_a_parameter_chooses_a_card_that_was_alone(routines, site):
    def cart(*goods):
        cards = "".join(f"<div><b>{name}</b><p>In stock</p>{button('Remove', name)}</div>" for name in goods)
        return Flow(f"<h1>Cart</h1><div>{cards}</div>", [("click", '"Remove"', {})])

    routine = (await routines.record(cart("Lamp"), item="Lamp")).routine
    serve(site, cart("Desk", "Chair"))
    await routines.replay(routine, {"item": "Chair"})
    assert site.told == ["Chair"]
    serve(site, cart("Desk"))
    assert "nothing matches" in (await routines.replay(routine, {"item": "Chair"}, timeout=0.1)).error


async def test_steps_done_row_by_row_are_saved_as_a_loop(routines, site):
    def bills(*pages):
        def page(rows, more):
            cells = [[name, state, f"${name[-1]}.00", button("Pay", name)] for name, state in rows]
            return table(["Bill", "State", "Total", ""], cells) + more + button("Sign out", "out")

        return Flow(page(pages[0], "<a href=/2>Next</a>"), steps, {"/2": page(pages[1], "")})

    steps = [
        ("read_value", None, {"name": "total", "text": "$1.00"}),
        ("click", '"Pay"', {}),
        ("click", '"Next"', {}),
        ("read_value", None, {"name": "total", "text": "$4.00"}),
        ("click", ('"Pay"', 1), {}),
        ("click", '"Sign out"', {}),
    ]
    then = bills([("B-1", "Due"), ("B-2", "Paid")], [("B-3", "Paid"), ("B-4", "Due")])
    assert "once for each of 2 rows" in (await routines.record(then)).warnings[0]
    routine = (await routines.record(then, for_each="Due")).routine
    serve(site, bills([("B-5", "Paid"), ("B-6", "Due"), ("B-7", "Due")], [("B-8", "Due"), ("B-9", "Paid")]))
    ending = await routines.replay(routine)
    assert site.told == ["B-6", "B-7", "B-8", "out"], routine.text
    assert ending.result == "B-6 total: $6.00\nB-7 total: $7.00\nB-8 total: $8.00"


def test_a_loop_is_not_guessed_from_rows_that_were_treated_differently():
    def pay(row):
        return {"click": {"role": "link", "name": "Open", "row": [row]}}

    back, other = {"navigate": "back"}, {"press": "Enter"}
    (loop, after) = folded([pay("A"), back, pay("B"), other], "*")
    assert (loop["do"], after) == ([pay("${row}"), back], other)
    with pytest.raises(UsageError, match="not take the same steps"):
        folded([pay("A"), back, pay("B"), other, pay("C")], "*")
    with pytest.raises(UsageError, match="acted in a row"):
        folded([back], "*")


async def test_every_tool_is_known_to_be_replayed_or_left_out(hands):
    """A new tool must be placed here or in the recorder's lists, or it would be replayed unconsidered."""
    called = {
        "read_value",
        "collect",
        "fetch",
        "research",
        "browser_script",
        "exec_command",
        "connect_server",
        "run_routine",
    }
    left_out = recorder._NO_EFFECT | recorder._NEEDS_A_MIND
    assert (
        hands.held.session.dispatcher.tools.keys()
        - VERBS.keys()
        - called
        - left_out
        - {*SEQUENCES, "run_code"}
        == set()
    )
    assert [name for name in left_out if not prompt(f"tools/{name}")] == []


@pytest.mark.parametrize(
    ("field", "label", "is_conditional"),
    [
        ("Amount", "Transfer", False),
        ("Amount", "Submit", False),
        ("Email", "Delete account", False),
        ("Email", "Continue", True),
        ("Account number", "Access my account", True),
        ("Kennung", "Anmelden", True),
    ],
)
async def test_a_password_alone_does_not_make_a_form_a_sign_in(routines, field, label, is_conditional):
    page = text_field(field, "a") + text_field("Password", "b", kind="password") + button(label, "sent")
    steps = [
        ("type", f'"{field}"', {"text": "50"}),
        ("type", '"Password"', {"text": "<secret>portal</secret>"}),
        ("click", f'"{label}"', {}),
    ]
    saved = await routines.record(Flow(page, steps, secret="portal"))
    assert any(step.if_ for step in saved.routine.steps) is is_conditional
    assert ("done every time" in " ".join(saved.warnings)) is not is_conditional


async def test_only_an_answer_to_a_cookie_banner_is_conditional(routines):
    labels = ["Cookies zulassen", "Add cookies to cart", "Send consent form"]
    flow = Flow("".join(button(label, label) for label in labels), [("click", label, {}) for label in labels])
    routine = (await routines.record(flow)).routine
    assert [bool(step.if_) for step in routine.steps[1:]] == [True, False, False]


async def test_of_texts_that_share_a_line_only_the_new_one_is_expected(routines):
    page = "<section>Saved drafts</section><div id=o></div>" + button("Go", 1, extra="o.append('Order sent')")
    saved = await routines.record(Flow(page, [("click", '"Go"', {})]))
    assert "message: Order sent" in saved.routine.text and "drafts" not in saved.routine.text
