"""Routines as people write them."""

import pytest

from browser_workbench.protocol.events.routine import RoutineMended
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.routines.library import Library
from browser_workbench.routines.record.save import save_routine
from browser_workbench.routines.replay.loop_records import stable_texts
from browser_workbench.util.errors import UsageError
from tests.support.chat import call, tool_replies
from tests.support.flows import CONTACT, button, download, table
from tests.support.lists import order_table
from tests.support.site import Answer
from tests.support.snapshots import ref_in

OPEN = "steps:\n  - navigate: '{home}/'\n"


async def test_several_matches_stop_the_replay(routines, site):
    site.page(table(["Who", ""], [[name, button("Pay", name)] for name in ("Ann", "Bo")]))
    ending = await routines.replay(routines.written(OPEN + '  - click: button "Pay"'), timeout=0.1)
    assert 'step 2 (line 3), click button "Pay": 2 elements match' in ending.error
    assert '"Ann | Pay", "Bo | Pay"' in ending.error and site.told == []


@pytest.mark.parametrize(
    ("page", "step", "fault"),
    [
        (
            "<button>Save</button>Unsaved",
            'click: button "Save"\n    expect: {text: Saved}',
            '"Saved" is not there',
        ),
        (
            "<button>Save</button>",
            'click: button "Save"\n    expect: {changed: true}',
            "nothing on the page changed",
        ),
        ("<h1>Cart</h1>Total 5.99", "expect: {text: Total 5}", 'The page says "Total 5.99".'),
        (
            "<div class=row-errors><ul class=errorlist><li>Name is taken</ul><input></div><p role=alert hidden>No",
            "expect: {url: /done}",
            'The page says "Name is taken".',
        ),
        (
            "<form action=/done><input title=Zip required><button>Save</button></form>",
            'click: button "Save"\n    expect: {url: /done}',
            'The page says "Zip: Please fill',
        ),
        (order_table([1, 2]) + "<a href=/missing?page=2>Next</a>", "call: collect", "there may be more"),
        ("<button>Save</button>Failed", "expect: {no_text: Failed}", "and should not"),
        ("<button>Save</button>", 'click: button "Save"\n    expect: {download: true}', "no download began"),
        ("<a href=/>Save</a>", 'click: link "Save"\n    expect: {url: /done}', "the address is"),
        ("<a href=/missing>Save</a>", 'click: link "Save"', "the site answered 404"),
        ("<input title=Zip maxlength=2>", 'type: textbox "Zip"\n    text: 00710', "cut the text"),
        ("<button>Save</button>", 'press: Enter\n    focus: button "Save"', "another element"),
        ("<h1>&lt;secret>bank&lt;/secret></h1>", "read: heading\n    as: title", "names a secret"),
    ],
)
async def test_a_step_without_its_effect_stops_the_replay(routines, site, page, step, fault):
    site.page(page)
    assert fault in (await routines.replay(routines.written(f"{OPEN}  - {step}"), timeout=0.1)).error


async def test_it_waits_for_a_late_page_and_leaves_a_ticked_box_ticked(routines, site):
    late = "<label><input type=checkbox checked onclick=tell(1)>Agree</label>" + button("Go", "go")
    site.routes["/late"] = Answer(late)
    site.page(
        "<script>setTimeout(async () => document.body.innerHTML = await (await fetch('/late')).text(), 2500)</script>"
    )
    await routines.replay(routines.written(OPEN + '  - check: checkbox "Agree"\n  - click: button "Go"'))
    assert site.told == ["go"]


async def test_a_value_stays_one_part_of_an_address(routines, site):
    routine = routines.written("parameters: {q: }\nsteps:\n  - navigate: '{home}/echo?text=${q}'")
    await routines.replay(routine, {"q": "a&b=c #d"})
    assert site.visits[0].query == {"text": "a&b=c #d"}


def bills(*rows, more=""):
    pay = "this.closest('tr').remove()"
    return (
        table(["Bill", "State", ""], [[name, state, button("Pay", name, extra=pay)] for name, state in rows])
        + more
    )


EACH_UNPAID = f"""{OPEN}  - for_each: {{role: row, row: Unpaid}}
    next: link "Next"
    do:
      # One at a time.
      - click: {{role: button, name: Pay, row: '${{row}}'}}
"""


async def test_for_each_goes_through_matching_rows_on_every_page(routines, site):
    site.page(bills(("B-1", "Unpaid"), ("B-2", "Paid"), ("B-3", "Unpaid"), more="<a href=/2>Next</a>"))
    site.page(bills(("B-4", "Paid"), ("B-5", "Unpaid")), "/2")
    assert isinstance(await routines.replay(routines.written(EACH_UNPAID)), SessionDone)
    assert site.told == ["B-1", "B-3", "B-5"]


def drawn_bills(turn):
    """Two bills, and a Next link that runs `turn`. Paying leaves a bill in the list."""
    return f"""<table><tbody></table><a href=# onclick="this.remove(); {turn}">Next</a><script>
        const draw = (...names) => $("tbody").innerHTML = names.map((name) =>
          `<tr><td>${{name}}<td>Unpaid<td><button onclick="tell('${{name}}')">Pay</button>`).join("");
        draw("B-1", "B-2")</script>"""


@pytest.mark.parametrize(
    "turn",
    [
        "draw('B-1', 'B-2', 'B-3')",
        "setTimeout(draw, 2500, 'B-3')",
        "draw(); setTimeout(draw, 2500, 'B-3')",
    ],
    ids=["load more", "a late page", "a blank, then a late page"],
)
async def test_for_each_takes_each_row_once_however_the_next_ones_come(routines, site, turn):
    site.page(drawn_bills(turn))
    assert isinstance(await routines.replay(routines.written(EACH_UNPAID)), SessionDone)
    assert site.told == ["B-1", "B-2", "B-3"]


async def test_an_empty_next_page_is_the_end_unless_the_server_failed(routines, site):
    site.page(drawn_bills("draw(); fetch('{other}/echo?delay=60000', {mode: 'no-cors'})"))
    assert isinstance(await routines.replay(routines.written(EACH_UNPAID), timeout=0.5), SessionDone)
    site.routes["/2"] = Answer(status=503)
    site.page(drawn_bills("fetch('/2')"))
    assert (
        "the next page did not come: 503"
        in (await routines.replay(routines.written(EACH_UNPAID), timeout=0.5)).error
    )


def test_a_name_is_not_taken_for_a_time():
    names = ["USA Today", "Today's special", "Long Ago Ltd"]
    assert (
        stable_texts(
            [*names, "Today", "YESTERDAY", "Today at 9:15", "3 Hours Ago", "an hour ago", "seen today"]
        )
        == names
    )


@pytest.mark.parametrize("at_first", ["", "Loading…"])
async def test_a_value_is_read_once_it_has_come(routines, site, at_first):
    site.page(
        table(["Account", "Balance", "Note"], [["Main", at_first, ""]])
        + "<script>setTimeout(() => $('td + td').textContent = '12.50', 2500)</script>"
    )
    steps = """  - {read: {role: cell, row: Main, column: Balance}, as: balance}
  - {read: {role: cell, row: Main, column: Note}, as: note, timeout: 0.1}"""
    assert (await routines.replay(routines.written(OPEN + steps))).result == "balance: 12.50\nnote: "


async def test_a_column_is_known_by_its_index_when_it_has_been_moved(routines, site):
    site.page("""<div role=grid><div role=row><b role=columnheader aria-colindex=1>Bill</b><b role=columnheader
        aria-colindex=2>Total</b></div><div role=row><i role=gridcell aria-colindex=2>9.50</i>
        <i role=gridcell aria-colindex=1>B-1</i></div></div>""")
    routine = routines.written(OPEN + "  - {read: {role: gridcell, row: B-1, column: Total}, as: total}")
    assert (await routines.replay(routine)).result == "9.50"


@pytest.mark.parametrize(
    ("other", "fetched"), [("?account=2", 2), ("?account=1#/savings", 2), ("?page=2&account=1&csrf=x", 1)]
)
async def test_once_tells_accounts_apart_by_the_address_but_not_pages(routines, site, other, fetched):
    site.routes["/file"] = download
    site.page(table(["What", "File"], [["May 2020", "<a href='/file?n=statement'>PDF</a>"]]))
    step = '  - {click: link "PDF", expect: {download: true}, once: true}\n'
    steps = "".join(f"  - navigate: '{{home}}/{query}'\n{step}" for query in ("?account=1", other))
    assert isinstance(await routines.replay(routines.written("steps:\n" + steps)), SessionDone)
    assert [visit.path for visit in site.visits].count("/file") == fetched


async def test_for_each_takes_late_rows_and_those_that_move_up_but_no_heading(routines, site):
    site.page("""<table><thead><tr><th>Bill<th>Action<tbody></table><script>
        let left = ["B-1", "B-2", "B-3", "B-4", "B-5"];
        const draw = () => $("tbody").innerHTML = left.slice(0, 2).map((bill) => `<tr><td>${bill}<td>
          <button onclick="tell('${bill}'); left = left.filter((each) => each != '${bill}'); draw()">Pay</button>`).join("");
        setTimeout(draw, 2500)</script>""")
    ending = await routines.replay(routines.written(EACH_UNPAID.replace(", row: Unpaid", "")))
    assert isinstance(ending, SessionDone) and site.told == ["B-1", "B-2", "B-3", "B-4", "B-5"]


async def test_a_banner_that_comes_after_its_condition_is_still_answered(routines, site):
    accept = button("Accept", "accept", extra="this.parentNode.remove()")
    site.page(
        button("One", "one", extra="$('div').hidden = false")
        + button("Two", "two")
        + f"<div hidden style='position:fixed;inset:0'>{accept}</div>"
    )
    steps = """  - if: button "Accept"\n    then: [click: button "Accept"]
  - click: button "One"\n  - click: button "Two\""""
    assert isinstance(await routines.replay(routines.written(OPEN + steps)), SessionDone)
    assert site.told == ["one", "accept", "two"]


@pytest.mark.parametrize(("row", "fetched"), [("Account 12", 2), ("Paid on 3 May 2020", 1)])
async def test_once_lets_a_date_choose_the_file_unless_the_row_has_its_own(routines, site, row, fetched):
    site.routes["/file"] = download
    site.page(table(["What", "File"], [[row, "<a href='/file?n=statement'>PDF</a>"]]))
    step = '  - {click: link "PDF", expect: {download: true}, once: true}'
    routine = routines.written("parameters: {day: {date: '%d.%m.%Y'}}\n" + OPEN + step)
    for day in ("today", "2020-01-01", "2020-01-01"):
        assert isinstance(await routines.replay(routine, {"day": day}), SessionDone)
    assert [visit.path for visit in site.visits].count("/file") == fetched


async def test_a_fetch_gives_the_result_or_stops_the_replay(routines, site):
    routine = routines.written("parameters: {path: }\nsteps: [{call: fetch, with: {url: '{home}/${path}'}}]")
    site.routes["/rate"] = Answer('{"rate": 7}')
    assert (
        '{"rate":7}' in (await routines.replay(routine, {"path": "rate"}, allow_domain=["127.0.0.1"])).result
    )
    assert "answered 404" in (await routines.replay(routine, {"path": "x"}, allow_domain=["127.0.0.1"])).error


async def test_naming_a_permission_does_not_grant_it(routines, site):
    site.page("Hello")
    routine = routines.written("permissions: [script]\n" + OPEN)
    with pytest.raises(UsageError, match="--allow script"):
        await routines.replay(routine)
    assert isinstance(await routines.replay(routine, allow=["script"]), SessionDone)
    undeclared = await routines.replay(routines.written("steps:\n  - navigate: data:text/html,hello"))
    assert undeclared.reason == "setup" and "--allow script" in undeclared.error


def clicks(words, nth=0):
    return lambda request: call("click", ref=ref_in(tool_replies(request)[0], words, nth))


async def test_the_model_takes_over_and_its_repair_is_kept(routines, site, chat):
    site.page(button("Start", "start") + CONTACT.replace(">Save<", ">Store<") + button("Close", "close"))
    routine = routines.written(
        f'{OPEN}  - click: button "Start"  # keep me\n  - click: button "Save"\n  - click: button "Close"\n'
    )
    chat.script(call("observe"), clicks('"Store"'), clicks('"Close"'), call("done", result="Stored"))
    assert await routines.replay(routine, timeout=0.5, heal=True) == SessionDone(result="Stored")
    assert site.told == ["start", ["", "", ""], "close"]
    assert "Do not repeat them" in str(chat.requests[0]["messages"])

    (offer,) = await routines.logged(RoutineMended)
    assert [line for line in offer.diff.splitlines()[2:] if line[0] in "+-"] == [
        '-  - click: button "Save"',
        '+  - click: button "Store"',
        "+    sends: true",
        "+    expect: {message: Saved}",
    ]
    store = routines.runtime.store
    library = Library(store.folder)
    library.save(routine.name, routine.text + "# edited since\n", replace=False)
    with pytest.raises(UsageError, match="has changed since that repair"):
        await save_routine(store, routines.run.session_id, routine.name, {})
    library.save(routine.name, routine.text, replace=True)
    await save_routine(store, routines.run.session_id, routine.name, {})
    assert isinstance(await routines.replay(library.load(routine.name)), SessionDone)
    assert (len(site.told), len(chat.requests)) == (3, 4)


@pytest.mark.parametrize("form", ["", "onsubmit=\"fetch('/order', {method: 'POST'}); return false\""])
async def test_a_step_that_may_have_worked_is_not_healed(routines, site, chat, monkeypatch, form):
    monkeypatch.setattr("browser_workbench.page.settle.NAVIGATION_S", 5)
    monkeypatch.setattr("browser_workbench.page.settle.ACTION_CAP_S", 0.3)
    site.page(f"<form method=post action=/order {form}><button>Order</button></form>")
    site.routes["/order"] = lambda visit: site.closing.wait() and "Thanks"
    routine = routines.written(OPEN + '  - {click: button "Order", expect: {text: Thanks}}')
    ending = await routines.replay(routine, timeout=0.5, heal=True)
    assert ending.reason == "outcome_unknown" and "may have taken effect" in ending.error
    assert chat.requests == [] and [visit.method for visit in site.visits].count("POST") == 1


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (Answer("Working on it"), "outcome_unknown"),
        (Answer("Oops", 500), "outcome_unknown"),
        (Answer("No", 422), "error"),
        (Answer("<p role=alert>That address is wrong</p>"), "error"),
    ],
)
async def test_an_unmet_expectation_after_a_request_is_unknown_unless_the_site_said_no(
    routines, site, answer, reason
):
    site.page("<form method=post action=/order><button>Order</button></form>")
    site.routes["/order"] = answer
    routine = routines.written(OPEN + '  - {click: button "Order", expect: {text: Thanks}}')
    assert (await routines.replay(routine, timeout=0.1)).reason == reason


async def test_a_reload_that_would_send_a_form_again_needs_its_own_step(routines, site):
    site.page("<form method=post action=/echo><button>Order</button></form>")
    steps = OPEN + '  - click: button "Order"\n  - navigate: reload\n'
    ending = await routines.replay(routines.written(steps + "  - wait: 0"))
    assert "add the step `dialog: accept`" in ending.error
    assert isinstance(await routines.replay(routines.written(steps + "  - dialog: accept")), SessionDone)
    assert [visit.method for visit in site.visits].count("POST") == 3


async def test_a_healing_model_may_use_the_routines_files_and_no_others(routines, site, chat, tmp_path):
    for name in ("own.txt", "other.txt"):
        (tmp_path / "work" / name).write_text(name)
    site.page('<input type=file aria-label=Photo onchange="files[0].text().then(tell)">')
    routine = routines.written(OPEN + '  - {upload: button "Picture", paths: [own.txt]}')

    def uploads(name):
        return lambda request: call("upload", ref=ref_in(tool_replies(request)[0], "Photo"), paths=[name])

    chat.script(call("observe"), uploads("other.txt"), uploads("own.txt"), call("done", result="Sent"))
    await routines.replay(routine, timeout=0.1, heal=True)
    assert site.told == ["own.txt"]


async def test_a_repair_inside_a_loop_stays_a_loop(routines, site, chat):
    site.page(bills(("B-1", "Unpaid"), ("B-2", "Unpaid")).replace(">Pay<", ">Settle<"))
    routine = routines.written(EACH_UNPAID)
    chat.script(call("observe"), clicks("Settle"), clicks("Settle", 1), call("done", result="Settled"))
    await routines.replay(routine, timeout=0.5, heal=True)
    (offer,) = await routines.logged(RoutineMended)
    assert "# One at a time." in offer.text and offer.text.count("Settle") == 1
    await routines.replay(routines.written(offer.text))
    assert site.told == ["B-1", "B-2"]


async def test_for_each_goes_on_past_a_page_with_nothing_to_do(routines, site):
    site.page(bills(("B-1", "Unpaid"), more="<a href=/2>Next</a>"))
    site.page("<p>All paid</p><a href=/3>Next</a>", "/2")
    site.page(bills(("B-5", "Unpaid")), "/3")
    assert isinstance(await routines.replay(routines.written(EACH_UNPAID), timeout=1), SessionDone)
    assert site.told == ["B-1", "B-5"]


async def test_a_word_that_stays_is_the_value_even_if_it_is_loading(routines, site):
    site.page(table(["Lorry", "State"], [["L-1", "Loading"], ["L-2", "Loading…"]]))
    step = "  - {read: {role: cell, row: %s, column: State}, as: state, timeout: 0.1}"
    assert (await routines.replay(routines.written(OPEN + step % "L-1"))).result == "Loading"
    assert "still reads" in (await routines.replay(routines.written(OPEN + step % "L-2"))).error
