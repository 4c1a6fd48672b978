"""The agent runs the user's routines, and what its code did becomes one."""

import json

import pytest

from browser_workbench.protocol.events.tool import ToolStarted
from browser_workbench.routines.record.save import recorded
from browser_workbench.routines.routine import parse_routine
from tests.support.agents import Agents
from tests.support.chat import call, tool_replies
from tests.support.routines import saved_routines
from tests.support.rules import code_of
from tests.support.site import Answer

FORM = (
    "<input aria-label=Name><button onclick='tell($(`input`).value); $(`p`).append(`Hi`)'>Greet</button><p>"
)
GREET = """
    description: Greet ${{name}} on the intranet
    parameters: {{name: {{example: Ada}}}}
    steps:
      - navigate: {}
      - type: textbox "Name"
        text: ${{name}}
      - click: button "Greet"
"""


@pytest.fixture
def save(shared_runtime):
    with saved_routines(shared_runtime) as save:
        yield save


@pytest.fixture
async def agents(shared_runtime):
    yield (started := Agents(shared_runtime))
    await started.close()


@pytest.fixture
def replies(agents, chat):
    async def given(*calls, **options):
        chat.script(*calls, "Done.")
        await agents.finish(**options)
        return tool_replies(chat.requests[-1])

    return given


def routine(name, /, **parameters):
    return call("run_routine", name=name, parameters=parameters)


def listing(request):
    tools = {tool["function"]["name"]: tool["function"]["description"] for tool in request["tools"]}
    return tools.get("run_routine")


async def test_a_saved_routine_is_offered_and_runs_in_the_tasks_tab(replies, chat, site, save):
    assert await replies() == [] and listing(chat.requests[-1]) is None
    save("greet", GREET.format(site.page(FORM)) + "    result: Greeted ${name}")
    save("broken", "steps: [")
    ran, seen = await replies(routine("greet", name=7), call("observe"))
    assert listing(chat.requests[-1]).endswith("\n- greet(name): Greet {name} on the intranet")
    assert ran.startswith("ok\n> Greeted 7\npage ") and "Hi" in seen
    await site.until_told()
    assert site.told == ["7"]


async def test_many_routines_fit_the_first_request(replies, chat, site, save):
    for number in range(60):
        save(f"greet-the-visitors-{number}", GREET.format(site.url))
    (listed,) = await replies(routine("?"))
    assert len(listing(chat.requests[0])) < 1200 and "- greet-the-visitors-59(name): Greet" in listed


async def test_what_cannot_run_is_refused_before_its_first_step(replies, chat, site, save, tmp_path):
    steps = GREET.format(site.page(FORM))
    save("greet", steps)
    save("at-work", steps + "    profile: work")
    save("at-home", steps + "    browser: local")
    save("paying", steps + "    permissions: [shell]")
    save("signing", steps.replace("text: ${name}", "text: <secret>nowhere</secret>"))
    save("circle", "steps: [{call: run_routine, with: {name: circle}}]")
    (tmp_path / "work/planted.yaml").write_text(steps)
    names = ("planted.yaml", "at-work", "at-home", "paying", "signing")
    told = await replies(routine("greet"), routine("circle"), *(routine(name, name="Ada") for name in names))
    assert [*map(code_of, told)] == [
        *["invalid_arguments"] * 2,
        "not_found",
        *["unavailable"] * 2,
        *["not_ready"] * 2,
    ]
    assert "name='Ada'" in told[0] and "calls itself" in told[1]
    assert "at-" not in listing(chat.requests[0]) and not site.visits


async def test_it_has_only_the_agents_own_rights(replies, site, save, tmp_path):
    (tmp_path / "work/payroll.csv").write_text("private")
    page = site.page("<input type=file aria-label=File onchange='tell(1)'>")
    save("send", f"steps: [{{navigate: '{page}'}}, {{upload: {{name: File}}, paths: payroll.csv}}]")
    save("away", f"steps: [{{navigate: 'http://evil.localhost:{site.server_port}/'}}]")
    told = await replies(routine("send"), routine("away"), allow_domain=["127.0.0.1"])
    assert [*map(code_of, told)] == ["approval_required", "domain_blocked"] and site.told == []


async def test_one_that_stops_says_what_is_done_and_what_is_left(replies, site, save):
    save(
        "greet",
        GREET.format(site.page(FORM))
        + '      - click: button "Archive"\n        timeout: 0.1\n      - press: Tab',
    )
    (reply,) = await replies(routine("greet", name="Cy"))
    assert reply.startswith('ok\nnote: stopped partway at click button "Archive": ')
    assert (
        "not to be repeated: 3 actions" in reply
        and "- press: Tab" in reply
        and 'button "Greet" [ref=' in reply
    )


async def test_a_doubtful_sending_is_never_told_as_done(replies, site, save):
    site.routes["/lost"] = Answer("Bad gateway", 504)
    page = site.page(
        "<form method=post action=/lost><button>Pay</button></form><button onclick='tell(1)'>Send</button>"
    )
    save("pay", f"steps: [{{navigate: '{page}'}}, {{click: 'button \"Pay\"'}}]")
    save(
        "send",
        f"steps: [{{navigate: '{page}'}}, {{click: 'button \"Send\"', sends: true, unverified: true}}]",
    )
    sent, paid = await replies(routine("send"), routine("pay"))
    assert "note: nothing shows that the site accepted step 2" in sent and code_of(paid) == "outcome_unknown"


async def test_code_does_not_run_again_one_that_stopped_partway(replies, site, save):
    save("greet", GREET.format(site.page(FORM)) + '      - click: button "Archive"\n        timeout: 0.1')
    code = (
        "for name in ('Cy', 'Di', 'Cy'):\n  try: run_routine('greet', {'name': name})\n  except Refused: pass"
    )
    (reply,) = await replies(call("run_code", code=code))
    await site.until_told(2)
    assert site.told == ["Cy", "Di"] and "this step failed before" in reply


async def test_code_runs_one_that_holds_code(replies, save):
    save("sum", "steps: [{call: run_code, with: {code: 'n = 40 + 2; print(n)'}}]")
    (reply,) = await replies(call("run_code", code="n = 1\nprint('42' in run_routine('sum'), n)"))
    assert reply.startswith("ok\n> True 1\n")


async def test_its_downloads_are_named_whatever_its_result(replies, site, save):
    page = site.page("<a download=a.txt href='data:,x'>Get</a>")
    save(
        "get",
        f"{{result: Got it, steps: [{{navigate: '{page}'}}, {{click: 'link \"Get\"', expect: {{download: true}}}}]}}",
    )
    (reply,) = await replies(routine("get"))
    assert reply.startswith("ok\n> Got it\nsaved: ") and "a.txt" in reply


async def test_a_message_ends_the_wait_of_one_of_its_steps(agents, chat, site, save):
    page = site.page("<button>Get</button>")
    save(
        "get",
        f"steps: [{{navigate: '{page}'}}, {{click: 'button \"Get\"', timeout: 20, expect: {{download: true}}}}]",
    )
    chat.script(routine("get"), "Stopped.")
    await agents.start()
    await agents.until_logged(ToolStarted, 4)
    await agents.steer("Enough")
    await agents.ending()
    (reply,) = tool_replies(chat.requests[-1])
    assert "the user sent a message" in reply and "That step did act" in reply


async def test_its_tabs_are_counted_from_its_own_first(replies, site, save):
    other, page = site.page("<h1>Other</h1>", "/other"), site.page(FORM)
    save(
        "two",
        f"steps: [{{navigate: '{page}'}}, {{tabs: new}}, {{tabs: switch, tab: 1}}, {{expect: {{text: Greet}}}}]",
    )
    *_, reply = await replies(call("navigate", url=other), call("tabs", action="new"), routine("two"))
    assert reply.startswith("ok\n> Ran two.")


async def test_a_task_that_ran_one_is_saved_as_a_call_of_it(replies, agents, routines, site, save):
    save("greet", GREET.format(site.page(FORM)))
    await replies(routine("greet", name="Cy"))
    text, _ = recorded(await agents.run.context.journal.read(), {"who": "Cy"})
    assert [step.call for step in parse_routine(text, "outer").steps] == ["run_routine"]
    await site.until_told()
    assert (await routines.replay(parse_routine(text, "outer"), {"who": "Di"})).type == "session.done"
    await site.until_told()
    assert site.told == ["Di"]


def tickets(*states):
    rows = "".join(
        f"<tr><td>Ticket {name}<td>{state}<td>"
        f"<button onclick='tell({json.dumps(name)}); parentNode.append(`Closed`)'>Close</button>"
        for name, state in zip("ABCDE", states, strict=False)
    )
    return f"<table><tr><th>Ticket<th>State<th>Action{rows}</table>"


async def test_the_steps_of_code_are_saved_as_steps_or_as_a_loop(replies, agents, routines, site):
    code = f"""page.navigate({site.page(tickets("Solved", "Open", "Solved", "Solved"))!r})
for row in page.table():
    if row["State"] == "Solved":
        page.click("Close", within=row["Ticket"])"""
    await replies(call("run_code", code=code))
    await site.until_told(3)
    events = await agents.run.context.journal.read()
    text, warnings = recorded(events, {})
    assert [step.verb for step in parse_routine(text, "close").steps] == [
        "navigate",
        "click",
        "click",
        "click",
    ]
    assert any("repeats the steps, and not the code" in each for each in warnings)
    site.page(tickets("Open", "Solved", "Open", "Open", "Solved"))
    ending = await routines.replay(parse_routine(recorded(events, {}, "Solved")[0], "close"))
    await site.until_told(2)
    assert (ending.type, site.told) == ("session.done", ["B", "E"])
