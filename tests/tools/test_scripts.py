"""`browser_script` and its helpers, in a real browser."""

import asyncio
import json
import textwrap

import pytest
from PIL import Image

from browser_workbench.util.errors import WorkbenchError
from tests.support.rules import code_of, context_of, is_gone, logged
from tests.support.waiting import until

FORM = """<input id=name aria-label=Name><input id=file type=file aria-label=File hidden>
<button style="position:fixed;left:300px;top:300px;width:80px;height:40px"
  onclick="tell([$('#name').value, $('#file').files[0]?.name, event.isTrusted]);
           setTimeout(() => document.body.append(document.createElement('output')), 1500)">Go</button>
<p>One<p>Two<div style="height:4000px"></div>"""
LINGERS = """import subprocess, os
child = subprocess.Popen(["sleep", "600"])
print("begun")
open("pid.new", "w").write(str(child.pid)); os.rename("pid.new", "pid")
"""


@pytest.fixture
async def scripts(sessions):
    return await sessions(allow=["script"])


async def run(hands, code, **more):
    return await hands("browser_script", code=textwrap.dedent(code), **more)


async def value_of(hands, code):
    """What the script leaves in `result`."""
    reply = await run(hands, textwrap.dedent(code) + "\nprint(json.dumps(result))")
    assert code_of(reply) == "ok", reply
    return json.loads(reply.splitlines()[-1])


async def refusals_of(hands, *calls):
    code = """
        def attempt(call):
            try:
                eval(call)
            except Refused as refused:
                return refused.code
        result = [attempt(call) for call in {!r}]"""
    return await value_of(hands, code.format(calls))


async def test_each_script_starts_afresh_and_leaves_no_folder(scripts):
    first = await value_of(scripts, "import os; os.environ['LEFT'] = '1'; result = os.getpid()")
    second, left = await value_of(scripts, "import os; result = os.getpid(), os.environ.get('LEFT')")
    assert first != second and left is None
    assert await run(scripts, "") == "ok\n(it printed nothing)"
    assert not context_of(scripts).output.path.exists()


async def test_the_helpers_work_a_page_with_real_input_and_are_recorded(scripts, site):
    info, appeared, scrolled = await value_of(
        scripts,
        f"""
        goto_url({site.page(FORM)!r})
        assert wait_for_load() and not wait_for_element("output", timeout=0)
        fill_input("#name", "Ad")
        type_text("a!")
        press_key("Backspace")
        open("cv.txt", "w").write("cv")
        upload_file("#file", "cv.txt")
        click_at_xy(320, 320)
        page.click(ref_of("button"))
        scroll("down", 2)
        result = page_info(), wait_for_element("output", 60), js("scrollY")""",
    )
    assert site.told == [["Ada", "cv.txt", True]] * 2
    assert (info["title"], info["w"], appeared) == ("Test", 1280, True) and scrolled == info["sy"] > 720
    script, *inner = await logged(scripts, "tool.started")
    assert [each.name for each in inner][:5] == ["navigate", "type", "type", "press", "upload"]
    assert {each.parent_call_id for each in inner} == {script.call_id}


async def test_javascript_is_taken_in_each_form_that_people_write(scripts, site):
    forms = {
        "1 + 1;": 2,
        "{a: [1, null]}": {"a": [1, None]},
        "const n = 3; n * 2": 6,
        "const n = 4; return n * 2 // twice": 8,
        "const r = await fetch('/echo'); r.status": 200,
        "const url = '/echo'; fetch(url).then((r) => r.status)": 200,
        "const r = await fetch('/echo?text=[7]'); r.json()": [7],
        "(await fetch('/echo')).status": 200,
        "fetch('/echo').then((r) => r.status)": 200,
        "() => document.title": "Test",
        "undefined": None,
        "'x'.repeat(3e6).length": 3_000_000,
    }
    await scripts.open(FORM)
    assert (
        await value_of(scripts, f"result = [js(each) for each in {list(forms)!r} * 2]")
        == [*forms.values()] * 2
    )
    assert await value_of(scripts, "result = len(js(\"'x'.repeat(3e6)\"))") == 3_000_000
    assert await refusals_of(scripts, "js('tell(1); JSON.parse(`{`)')", "js('1 +')", "js('throw 5')") == [
        "outcome_unknown",
        "js_error",
        "outcome_unknown",
    ]
    assert site.told == [1], "code that has begun to run is never run again"


async def test_tabs_pictures_and_files(scripts, site, work):
    (work / "notes.txt").write_text("a\nb\n")
    tabs, title, clip, audit = await value_of(
        scripts,
        f"""
        first = ensure_real_tab()
        goto_url({site.page(FORM)!r})
        screenshot("whole")
        clip = screenshot_clip("part", 10, 10, 200, 50)
        new_tab({site.page("<title>Second</title>", "/second")!r})
        tabs = list_tabs()
        switch_tab(first)
        title = cdp_batch([("Runtime.evaluate", dict(expression="document.title")), dict(method="DOM.getDocument")])[0]
        copy = copy_artifact(working_dir() + "/notes.txt")
        result = tabs, title, clip, audit_artifact(copy)""",
    )
    assert [(tab["url"], tab["current"]) for tab in tabs] == [
        (f"{site.url}/", False),
        (f"{site.url}/second", True),
    ]
    assert title["result"]["value"] == "Test" and Image.open(clip).size == (200, 50)
    assert (audit["bytes"], audit["lines"]) == (4, 2)
    reply, journal = scripts.last.reply, context_of(scripts).journal
    assert [path.name for path in reply.files] == ["notes.txt", "part.jpg", "whole.jpg"] and len(
        reply.images
    ) == 2
    assert [kept.read_text() for kept in journal.artifact("any").parent.glob("*.txt")] == ["a\nb\n"]


async def test_a_page_printed_by_raw_cdp_can_be_read_as_a_pdf(scripts):
    await scripts.open("<h1>Invoice 204</h1>")
    await run(
        scripts, "import base64; open('a.pdf', 'wb').write(base64.b64decode(cdp('Page.printToPDF')['data']))"
    )
    assert await scripts("read_file", path="a.pdf") == "ok\n1\t(page 1)\n2\tInvoice 204"


async def test_a_mistake_is_reported_at_its_line(scripts):
    reply = await run(scripts, "print('before')\nrows = []\nrows[3]")
    assert code_of(reply) == "script_error" and "before" in reply
    assert 'File "script", line 3' in reply and "rows[3]" in reply and "runner.py" not in reply
    assert "SyntaxError" in await run(scripts, "def")
    assert "EOFError" in await run(scripts, "input()")
    assert "status 4" in await run(scripts, "import os; os._exit(4)")
    await scripts.open(FORM)
    wrong = (
        "goto_url()",
        "page.click(1, 2, 3, 4, 5, 6, 7)",
        "ref_of('<')",
        "ref_of('p')",
        "ref_of('h1')",
        "cdp('DOM.none')",
    )
    assert await refusals_of(scripts, *wrong) == [
        *["invalid_arguments"] * 3,
        "no_match",
        "no_match",
        "browser_error",
    ]


async def test_helpers_and_raw_cdp_keep_to_the_rules_and_to_the_tasks_tab(sessions, site, work):
    (work / ".env").write_text("private")
    hands = await sessions(allow=["script"], block_domain=["localhost"])
    await hands.open(FORM)
    hidden = str(work / ".env")
    expected = {
        "cdp('Target.getTargets')": "not_owned",
        "cdp('Target.attachToTarget', targetId='any')": "not_owned",
        "cdp('Storage.getCookies')": "not_owned",
        f"cdp('Network.getCookies', urls=[{site.other!r}])": "not_owned",
        "cdp('Fetch.disable')": "not_owned",
        "cdp('Network.getCookies')": None,
        f"cdp('Page.navigate', url={site.other!r})": "domain_blocked",
        f"goto_url({site.other!r})": "domain_blocked",
        f"js('fetch(`{site.other}`, {{mode: `no-cors`}})')": "outcome_unknown",
        f"cdp('DOM.setFileInputFiles', nodeId=1, files=[{hidden!r}])": "approval_required",
        f"upload_file('#file', {hidden!r})": "approval_required",
        f"copy_artifact({hidden!r})": "approval_required",
    }
    assert dict(zip(expected, await refusals_of(hands, *expected), strict=True)) == expected
    assert not [visit for visit in site.visits if visit.host.startswith("localhost")]


async def test_a_read_only_site_runs_no_javascript(sessions):
    hands = await sessions(allow=["script"], read_only_domain=["127.0.0.1"])
    await hands.open(FORM)
    calls = (
        "js('1')",
        "cdp('Input.insertText', text='x')",
        "fill_input('#name', 'x')",
        "page_info()",
        "page.observe()",
    )
    assert await refusals_of(hands, *calls) == [*["read_only"] * 3, None, None]


async def test_a_time_out_ends_the_group_and_answers_the_call_in_flight(scripts):
    await run(scripts, "")  # the spare is warm after this
    reply = await run(scripts, LINGERS + "page.wait(seconds=600)", timeout=3)
    assert code_of(reply) == "outcome_unknown" and "begun" in reply
    pid = (context_of(scripts).output.path / "pid").read_text()
    await until(lambda: is_gone(pid), 30)
    assert [(each.name, each.code) for each in await logged(scripts, "tool.failed")] == [
        ("wait", "outcome_unknown"),
        ("browser_script", "outcome_unknown"),
    ]


async def test_output_streams_and_a_cancel_ends_the_group(scripts):
    running = asyncio.create_task(run(scripts, LINGERS + "while True: pass"))
    marker = context_of(scripts).output.path / "pid"
    async with asyncio.timeout(60):
        while not (marker.exists() and (streamed := await logged(scripts, "tool.output"))):
            await asyncio.sleep(0.02)
    assert streamed[0].text == "begun\n"
    scripts.held.session.cancel()
    with pytest.raises(WorkbenchError):
        await running
    await until(lambda: is_gone(marker.read_text()), 30)
