"""A popup that we open for a page is, to the page and to its site, the one that it asked for."""

import json

import pytest

from browser_workbench.page.new_tabs import SEND
from tests.support.site import Answer
from tests.support.waiting import until


def sent(site, path="/next"):
    return [visit for visit in site.visits if visit.path == path]


async def click_in(task, body):
    await task.open(body)
    return await task("click", ref='"Go"')


async def test_a_link_or_a_form_sends_what_it_would_have(chrome, start, site):
    site.page("<script>tell([window.opener, sessionStorage.length])</script>", "/next")
    strict = "<script>document.cookie = 'a=1; SameSite=Strict'; sessionStorage.own = 1</script>"
    bodies = [
        f'<a href="/next" target="_blank">Go</a>{strict}',
        '<a href="{other}/next" target="_blank" rel="noreferrer">Go</a>',
        '<meta name="referrer" content="no-referrer"><base target="_blank"><a href="/next">Go</a>',
        "<button onclick=\"window.open('{other}/next', '', 'noopener')\">Go</button>",
        '<form method="post" action="/next" target="_blank"><input name="submit" value="é&"><button name="b">Go</button>',
        '<form action="/wrong"><input name="q" value="a b"><button formaction="/next" formtarget="_blank">Go</button>',
        """<form method="post" action="/next" target="_blank" enctype="multipart/form-data"><input type="file" name="f">
        <button>Go</button>""",
    ]
    seen = {}
    for browser in ("headless", "local"):
        task, site.visits, site.told = await start(browser=browser), [], []
        for count, body in enumerate(bodies, 1):
            assert "popup:" in await click_in(task, body), body
            await site.until_told(count)
        names = ("Referer", "Origin", "Cookie", "Sec-Fetch-Site", "Sec-Fetch-Dest")
        requests = [
            (
                each.method,
                each.query,
                each.body.count(b'name="f"') or each.body,
                *map(each.headers.get, names),
            )
            for each in sent(site)
        ]
        seen[browser] = requests, site.told, len(sent(site, "/"))
    assert seen["local"] == seen["headless"]


@pytest.mark.parametrize(
    ("script", "told"),
    [
        (
            """const w = window.open('{other}/answer', 'sign-in', 'width=400');
            onmessage = ({data, source}) => data === 'hello' ? w.postMessage('ask', '*') : tell([data, source === w]);""",
            ["code", True],
        ),
        (
            """const w = window.open('{other}/answer'); onmessage = () => w.close();
            const poll = setInterval(() => w.closed && (clearInterval(poll), tell('closed')), 20);""",
            "closed",
        ),
        ("const w = window.open(''); w.location = '/says?text=sent';", "sent"),
        (
            "const w = window.open(''); fetch('/echo').then(() => { w.location.href = '/says?text=later' });",
            "later",
        ),
        (
            "const d = window.open().document; d.write('<script>opener.eval(`tell(1)`)<\\/script>'); d.close();",
            1,
        ),
        (
            """const w = window.open(); const b = w.document.createElement('b'); b.textContent = 'built';
            w.document.body.append(b); setTimeout(function look() { b.isConnected && b.ownerDocument.defaultView ?
            tell(w.document.body.textContent) : setTimeout(look, 20) });""",
            "built",
        ),
        (
            """window.open('', 'pay'); const f = document.createElement('form');
            Object.assign(f, {action: '/says?text=posted', method: 'post', target: 'pay'});
            document.body.append(f); f.submit(); f.remove();""",
            "posted",
        ),
        ("window.open('').sessionStorage.setItem('a', 'kept'); tell('no error');", "no error"),
        (
            """const url = URL.createObjectURL(new Blob(['<script>opener.eval(`tell(2)`)<\\/script>'], {type: 'text/html'}));
            window.open(url); URL.revokeObjectURL(url);""",
            2,
        ),
        ("window.open('/says?text=left'); location = '/echo';", "left"),
        (
            "Object.assign(document.createElement('a'), {href: '/says?text=loose', target: '_blank'}).click();",
            "loose",
        ),
    ],
)
async def test_a_script_can_use_the_window_that_it_opens(chrome, start, site, script, told):
    site.page(
        "<script>opener.postMessage('hello', '*'); onmessage = () => opener.postMessage('code', '*')</script>",
        "/answer",
    )
    site.routes["/says"] = lambda visit: f"<script>tell('{visit.query['text']}')</script>"
    await click_in(
        await start(), f"<button id=b>Go</button><script>b.onclick = () => {{ {script} }}</script>"
    )
    await site.until_told()
    assert site.told == [told]


async def test_a_name_means_the_same_window_or_frame_as_ever(chrome, start, site):
    site.page("<h1>Next</h1>", "/next")
    task = await start()
    await task.open('<a href="/next?1" target="help">One</a><a href="/next?2" target="help">Two</a>'
                    '<a href="/next?3" target="inner">Three</a><iframe name="inner"></iframe>')  # fmt: skip
    assert "popup:" in await task("click", ref='"One"')
    assert "popup:" not in await task("click", ref='"Two"') + await task("click", ref='"Three"')
    await until(lambda: len(sent(site)) == 3)
    assert sorted((await chrome.groups())["A test"]) == [f"{site.url}/", f"{site.url}/next?2"]


async def test_a_cross_site_frames_popup_opens_and_one_with_no_click_is_blocked(chrome, start, site):
    site.page("<h1>Next</h1>", "/next")
    site.page("<button onclick=\"window.open('/next')\">Go</button>", "/inner")
    task = await start()
    await task.open("<iframe src='{other}/inner'></iframe><script>tell(window.open('/unasked'))</script>")
    assert f"popup: {site.other}/next" in await task("click", ref='"Go"')
    assert not sent(site, "/unasked") and site.told == [None]


async def test_a_popup_opens_before_its_opener_closes_or_is_told_as_lost(chrome, start, site):
    site.page("<h1>Next</h1>", "/next")
    site.page("<button onclick=\"window.open('/next'); window.close()\">Go</button>", "/launcher")
    site.page("<button onclick=\"window.open('/next'); frameElement.remove()\">Go</button>", "/inner")
    task = await start()
    await click_in(task, "<button onclick=\"window.open('/launcher')\">Go</button>")
    await task("tabs", action="switch", tab="t2")
    await task("click", ref='"Go"')
    await until(lambda: sent(site), 30)
    await task("tabs", action="switch", tab="t1")
    assert "popup: the page asked for one, which did not open" in await click_in(
        task, "<iframe src='/inner'></iframe>"
    )


async def test_a_page_that_objects_to_leaving_is_asked_once_and_keeps_its_draft(chrome, start, site):
    site.page("<h1>Next</h1>", "/next")
    task = await start()
    await task.open(
        """<form method="post" action="/next"><input name="draft" aria-label="Draft"><button>Go</button></form>
        <script>onbeforeunload = () => (localStorage.asked = Number(localStorage.asked ?? 0) + 1, "no")</script>"""
    )
    await task("type", ref='"Draft"', text="half")
    assert "beforeunload" in await task("click", ref='"Go"')
    await task("dialog", accept=False)
    assert "half" in await task("observe") and not sent(site)
    await task("click", ref='"Go"')
    assert 'heading "Next"' in await task("dialog", accept=True)
    assert [each.body for each in sent(site)] == [b"draft=half"]
    assert await chrome.person.run(task.tab, "localStorage.asked") == "2"


async def test_a_form_is_sent_from_a_stand_in_that_has_no_body_yet(hands, site):
    form = {"settings": {"method": "post"}, "fields": [["word", "early"]]}
    sending = f"({SEND})({json.dumps({'url': site.page('Got', '/got'), 'form': form})})"
    await hands(
        "navigate",
        url=site.page(Answer(f"<script>{sending}</script>", headers={"Content-Type": "text/html"})),
    )
    await until(lambda: [visit.body for visit in site.visits if visit.path == "/got"] == [b"word=early"])


async def test_a_popup_that_redirects_to_another_program_is_held(chrome, start):
    task = await start()
    await task.open("<a href=/go target=_blank>Join</a>", go=Answer("", 302, {"Location": "meet-app://join"}))
    assert "meet-app://join" in await task("click", ref='link "Join"')
