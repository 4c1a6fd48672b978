"""Every tool, as our agent calls it in a browser that another session holds."""

import asyncio

from PIL import Image

from browser_workbench.service.caller import current_caller
from tests.support.chat import call, tool_replies
from tests.support.routines import saved_routines
from tests.support.rules import code_of
from tests.support.site import Answer
from tests.support.snapshots import ref_in

PAGE = """<h1>Total 42</h1><input aria-label=Name><select aria-label=Size><option>S<option>L</select>
<input type=file aria-label=Photo><button onclick="alert('Hi')">Greet</button><a href=/file>Get</a>
<input type=checkbox aria-label=Gift><ul><li>One 1<li>Two 2<li>Three 3</ul>"""


async def test_every_tool_works_in_a_lent_browser(sessions, chat, site, work):
    Image.new("RGB", (9, 9)).save(work / "photo.png")
    site.routes["/file"] = Answer("a,b", headers={"Content-Disposition": "attachment; filename=a.csv"})
    patch = "*** Begin Patch\n*** Add File: b.txt\n+words\n*** End Patch"
    calls = [
        ("navigate", {"url": site.page(PAGE)}),
        ("observe", {}),
        ("screenshot", {}),
        ("save", {}),
        ("type", {"ref": '"Name"', "text": "Ada"}),
        ("press", {"keys": "Tab"}),
        ("select", {"ref": '"Size"', "values": ["L"]}),
        ("check", {"ref": '"Gift"'}),
        ("fill", {"fields": [{"ref": "Gift", "value": False}]}),
        ("steps", {"steps": [{"tool": "check", "ref": "Gift"}]}),
        ("hover", {"ref": '"Greet"'}),
        ("drag", {"ref": '"Name"', "dx": 5}),
        ("select_text", {"text": "Total"}),
        ("scroll", {"direction": "down"}),
        ("upload", {"ref": '"Photo"', "paths": ["photo.png"]}),
        ("click", {"ref": '"Greet"'}),
        ("dialog", {"accept": True}),
        ("click", {"ref": '"Get"'}),
        ("read_file", lambda last: {"path": last.partition(" saved as ")[2].rpartition(" (")[0]}),
        ("wait", {"text": "Total"}),
        ("tabs", {"action": "list"}),
        ("read_value", {"name": "total", "text": "42"}),
        ("collect", {"text": "Two", "limit": 3}),
        ("fetch", {"url": f"{site.url}/echo?text=hi"}),
        ("research", {"query": "lamp", "sites": [site.url + "/echo?text={query}"]}),
        *(
            ("browser", {"action": action})
            for action in ("status", "connect", "ownership", "logs", "recover")
        ),
        ("browser_script", {"code": "print(js('document.title'), page_info())"}),
        ("run_code", {"code": "page.check('Gift', False); print(page.table('Two'))"}),
        ("run_routine", {"name": "look"}),
        ("write_file", {"path": "a.txt", "content": "words"}),
        ("apply_patch", {"patch": patch}),
        ("list_files", {}),
        ("search_files", {"pattern": "words"}),
        ("view_image", {"path": "photo.png"}),
        ("exec_command", {"cmd": "cat", "wait": 0}),
        ("write_stdin", {"id": "p1", "close": True}),
        ("update_plan", {"steps": [{"step": "Look"}]}),
        ("remember", {"text": "Totals come last."}),
        ("load_tools", {"group": "helpers"}),
        ("spawn_agent", {"task": "Help out", "name": "aide"}),
        ("wait_agent", {}),
        ("followup_task", {"target": "aide", "task": "Help more"}),
        ("wait_agent", {}),
        ("send_message", {"target": "aide", "text": "Thanks"}),
        ("send_input", {"target": "aide", "text": "Hurry"}),
        ("list_agents", {}),
        ("close_agent", {"target": "aide"}),
        ("ask_user", {"question": "Well?"}),
        ("done", {"result": "All tried."}),
    ]
    replies = []

    def next_turn(request):
        if "Help out" in str(request["messages"][1:3]):
            return "Helped."
        replies.extend(tool_replies(request)[-1:])
        tool, arguments = calls[len(replies)]
        arguments = arguments(replies[-1]) if callable(arguments) else arguments
        return call(
            tool,
            **arguments | {key: ref_in(replies[0], arguments[key]) for key in arguments.keys() & {"ref"}},
        )

    chat.next_turn = next_turn
    holder = await sessions(allow=["script", "shell"], allow_domain=["127.0.0.1"])
    with saved_routines(sessions.runtime) as save:
        save("look", "steps:\n  - expect: {text: Total}")
        guest = await holder.held.lend("Try everything in ./", current_caller())
        assert (await asyncio.wait_for(guest.wait(), 240)).result == "All tried."
    assert guest.dispatcher.tools.keys() <= {tool for tool, _ in calls}, "a new tool needs its row"
    refused = {
        tool: code_of(reply)
        for (tool, _), reply in zip(calls, replies, strict=False)
        if code_of(reply) != "ok"
    }
    assert refused == {"send_input": "agent_idle", "ask_user": "no_one_to_ask"}
    assert "Ada" in await holder("observe")
