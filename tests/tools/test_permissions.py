"""Who is asked, what they are shown, and how long an answer lasts."""

import pytest

from browser_workbench.protocol.sessions import Decision
from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.session.session import SessionConfig
from browser_workbench.util.errors import UsageError
from tests.support.hands import Hands
from tests.support.rules import code_of, context_of, logged
from tests.support.site import Answer

SHOP = """<form onsubmit="tell('sent'); return false"><input aria-label=Message><button>Send</button></form>
<button onclick="tell('paid')" style="position:fixed;left:0;top:200px;width:99px;height:99px">Pay now</button>
<button onclick="tell('looked')">Details</button>
<button onclick="confirm('Delete all 40 mails?') && tell('deleted')">Tidy</button>"""


async def runs(hands):
    return code_of(await hands("exec_command", cmd="true"))


@pytest.fixture
def later_run(sessions, shared_runtime, site):
    """A follow-up to that session or, with `helper`, a helper of it."""

    async def started(hands, helper=False, **given):
        caller = current_caller(given, can_ask=sessions.can_ask)
        held, earlier = HeldSession(shared_runtime, caller), hands.held.session.session_id
        if helper:
            held.session = await shared_runtime.start(
                f"Help at {site.other}", caller, SessionConfig(held._hold), parent_id=earlier
            )
        else:
            await hands.held.close()
            held.session = await shared_runtime.resume(earlier, caller, "Go on", SessionConfig(held._hold))
        sessions.opened.append(held)
        return Hands(held, site)

    return started


@pytest.fixture
def beside_the_user(sessions):
    """A session whose guard takes the browser for the user's own."""

    async def opened(task, **given):
        hands = await sessions(task, **given)
        context_of(hands).guard.in_users_browser = True
        return hands

    return opened


async def test_once_is_once_and_a_no_carries_its_reason(sessions, person, work):
    hands = await sessions()
    person.will_say("once", Decision("no", "use the page"))
    assert await runs(hands) == "ok"
    reply = await hands("exec_command", cmd="touch made #\r\x1b[2K\u202eharmless")
    assert code_of(reply) == "approval_denied" and reply.endswith("They said: use the page")
    assert person.asked[1].detail == f"touch made #\\r\\x1b[2K\\u202eharmless\n\n(in {work})"
    assert not (work / "made").exists()
    assert [each.answer for each in await logged(hands, "permission.answered")] == ["once", "no"]


async def test_a_sessions_grant_covers_its_kind_its_helpers_and_its_follow_ups(
    sessions, person, later_run, shared_runtime
):
    hands = await sessions()
    person.will_say("session")
    assert await runs(hands) == await runs(await later_run(hands, helper=True)) == "ok"
    hands = await later_run(hands)
    assert await runs(hands) == "ok" and len(person.asked) == 1
    assert (
        code_of(await hands("browser_script", code="")) == await runs(await sessions()) == "approval_denied"
    )
    shared_runtime.approvals.grants_by_task.clear()  # as in a new process, which has only the log
    assert await runs(await later_run(hands)) == "approval_denied"


async def test_always_lasts_until_it_is_revoked(sessions, person, shared_runtime):
    person.will_say("always")
    await runs(await sessions())
    hands = await sessions()
    assert await runs(hands) == "ok"
    assert [each.source for each in await logged(hands, "permission.granted")] == ["always"]
    await shared_runtime.store.settings.unset("grant:shell ")  # as another process would
    assert await runs(hands) == "approval_denied"


async def test_a_grant_of_files_covers_one_folder_and_one_direction(sessions, person, tmp_path):
    for name in ("a/one", "a/two", "a/.key", "b/one"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("words")
    hands = await sessions()
    person.will_say("session")
    codes = [
        code_of(await hands("read_file", path=f"../{name}")) for name in ("a/one", "a/two", "a/.key", "b/one")
    ]
    assert codes == ["ok", "ok", "approval_denied", "approval_denied"]
    assert code_of(await hands("write_file", path="../a/three", content="new words")) == "approval_denied"
    assert person.asked[-1].detail == f"Write {tmp_path}/a/three\na new file of:\nnew words"


async def test_restrictions_stay_with_a_session_and_options_that_grant_do_not(sessions, later_run, site):
    hands = await sessions(allow=["shell"], allow_domain=["127.0.0.1"])
    assert await runs(hands) == "ok"
    hands = await later_run(hands, allow_domain=["localhost", "127.0.0.1"])
    helper = await later_run(hands, helper=True, dangerously_unrestricted=True)
    for each in (hands, helper):
        assert await runs(each) == "approval_required"
        assert code_of(await each("navigate", url=site.other)) == "domain_blocked"
    assert [(each.kind, each.detail[:4]) for each in await logged(hands, "permission.refused")] == [
        ("shell", "true")
    ]


async def test_the_modes(sessions, later_run, site):
    bounded = await later_run(await sessions(mode="bounded"), mode="standard", dangerously_unrestricted=True)
    tools = bounded.held.session.dispatcher.tools
    assert {"click", "done"} <= tools.keys() and {tool.group for tool in tools.values()} == {"page", "core"}
    assert await runs(bounded) == "unknown_tool"
    assert code_of(await bounded("navigate", url="data:text/html,<script></script>")) == "approval_required"
    free = await sessions(dangerously_unrestricted=True, block_domain=["localhost"])
    assert await runs(free) == "ok" and code_of(await free("navigate", url=site.other)) == "domain_blocked"
    assert [each.source for each in await logged(free, "permission.granted")] == ["unrestricted"]
    for wrong, hint in (
        ({"mode": "unrestricted"}, "--dangerously-unrestricted"),
        ({"allow": ["all"]}, "choose from"),
    ):
        with pytest.raises(UsageError, match=hint):
            await sessions(**wrong)


async def test_a_read_only_site_is_read_and_not_touched_even_in_a_frame(sessions, site):
    hands = await sessions(read_only_domain=["localhost"])
    await hands.open(
        "<button onclick=tell(1)>Own</button><iframe width=600 height=400 src={other}/shop></iframe>",
        shop=SHOP,
    )
    assert (
        code_of(await hands.on("Details"))
        == code_of(await hands.on("Message", "type", text="x"))
        == "read_only"
    )
    assert code_of(await hands("click", x=300, y=300)) == "read_only"
    assert code_of(await hands.on("Own")) == "ok"
    assert "Pay now" in await hands("navigate", url=f"{site.other}/shop")
    assert code_of(await hands("press", keys="Tab")) == "read_only"
    assert code_of(await hands("scroll", direction="down")) == "ok" and site.told == [1]


async def test_an_ask_first_site_asks_before_each_action_even_when_unrestricted(sessions, person, site):
    hands = await sessions(ask_domain=["127.0.0.1"], dangerously_unrestricted=True)
    await hands.open(SHOP)
    person.will_say("once")
    assert [code_of(await hands.on("Details")) for _ in range(2)] == ["ok", "approval_denied"]
    assert person.asked[0].detail == f"click button “Details”\nat {site.url}/" and site.told == ["looked"]


async def test_in_the_users_browser_paying_sending_and_deleting_ask_first(beside_the_user, person, site):
    hands = await beside_the_user(f"Look at {site.url}")
    await hands.open(SHOP)
    assert code_of(await hands.on("Details")) == code_of(await hands.on("Message", "type", text="hi")) == "ok"
    tries = [
        await hands("press", keys="Enter"),
        await hands.on("Message", "type", text="hi", submit=True),
        await hands.on("Pay now"),
        await hands("click", x=50, y=250),
    ]
    assert code_of(await hands("press", keys="Tab Enter")) == "invalid_arguments"
    await hands.on("Tidy")
    tries.append(await hands("dialog", accept=True))
    await hands("dialog", accept=False)
    assert [code_of(each) for each in tries] == ["approval_denied"] * 5 and site.told == ["looked"]
    person.will_say("once")
    await hands.on("Pay now")
    turned_off = await beside_the_user(site.url, allow=["irreversible"])
    await turned_off.open(SHOP)
    await turned_off.on("Pay now")
    assert site.told == ["looked", "paid", "paid"] and len(person.asked) == 6


async def test_in_the_users_browser_a_site_that_they_did_not_name_asks_first(
    beside_the_user, person, later_run, site
):
    site.routes["/hop"] = Answer(status=302, headers={"Location": f"{site.other}/echo?text=arrived"})
    hands = await beside_the_user(f"Look at {site.url}")
    await hands.open("<a href=/hop>Away</a>")
    helper = await later_run(hands, helper=True)  # whose task, written by a model, names the other site
    context_of(helper).guard.in_users_browser = True
    assert (
        code_of(await helper("navigate", url=site.other))
        == code_of(await hands.on("Away"))
        == "approval_denied"
    )
    assert not [visit for visit in site.visits if visit.host.startswith("localhost")]
    person.will_say("once")
    assert "arrived" in await hands.on("Away")
    assert code_of(await hands("navigate", url=f"{site.other}/echo")) == "ok"
    assert [(each.kind, each.subject) for each in person.asked] == [("site", "localhost")] * 3


async def test_taking_over_a_tab_needs_claim(sessions, person, site):
    hands = await sessions()
    await hands.open("<h1>Inbox</h1>")
    await hands("tabs", action="release", tab="t1")
    assert code_of(await hands("tabs", action="claim", tab="t1")) == "approval_denied"
    person.will_say("once")
    assert "Inbox" in await hands("tabs", action="claim", tab="t1")
    assert person.asked[0].kind == "claim" and site.url in person.asked[0].detail
