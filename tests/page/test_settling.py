import pytest

from tests.support.site import Answer
from tests.support.snapshots import ref_in

SAY = "<p></p><script>const say = (text) => $('p').textContent = text</script>"
SLOW = "'/echo?delay=250&text=Arrived'"

CAUSED = {
    "chained requests": f"fetch('/echo?delay=99').then(() => fetch({SLOW})).then((r) => r.text()).then(say)",
    "XHR": f"const x = new XMLHttpRequest(); x.onload = () => say(x.response); x.open('GET', {SLOW}); x.send()",
    "a debounce": f"setTimeout(async () => say(await (await fetch({SLOW})).text()), 400)",
    "a scheduler": """const c = new MessageChannel(); let n = 40;
        c.port1.onmessage = () => n-- ? c.port2.postMessage(0) : setTimeout(say, 99, 'Arrived'); c.port2.postMessage(0)""",
    "animation frames": "let n = 8; const next = () => n-- ? requestAnimationFrame(next) : say('Arrived'); next()",
    "an animation": "this.animate({translate: '50px'}, 300).onfinish = () => say('Arrived')",
    "a short job on an interval": "let n = 4; const t = setInterval(() => n-- || (clearInterval(t), say('Arrived')), 50)",
    "a module loaded on demand": "import('/module?delay=250').then((m) => say(m.word))",
    "a hash route": "onhashchange = () => setTimeout(say, 50, 'Arrived'); location.hash = 'next'",
    "a database": "indexedDB.open('d').onsuccess = () => say('Arrived')",
    "a worker": """const w = new Worker(window.URL.createObjectURL(new Blob(['onmessage = () => postMessage(`Arrived`)'])));
        w.onmessage = (e) => say(e.data); w.postMessage(0)""",
    "a view transition": "document.startViewTransition(() => say('Arrived'))",
    "a new event stream": "new EventSource('/stream?delay=150').onmessage = (e) => (say(e.data), e.target.close())",
    "a slow hash": """crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits'])
        .then((key) => crypto.subtle.deriveBits(
            {...key.algorithm, salt: new Uint8Array(8), iterations: 3e5, hash: 'SHA-256'}, key, 8))
        .then(() => say('Arrived'))""",
    "a late navigation": f"setTimeout(() => location = {SLOW}, 200)",
    "a page that redirects by script": "location = '/hop'",
    "a page that loads its own content": "location = '/app'",
    "a new frame": "$('p').innerHTML = `<iframe src='{other}/app?delay=150'></iframe>`",
}


@pytest.mark.parametrize("kind", CAUSED)
async def test_the_reply_holds_what_the_action_caused(hands, kind):
    await hands.open(
        f'<button onclick="{CAUSED[kind]}">Go</button>{SAY}',
        module=Answer("export const word = 'Arrived'", headers={"Content-Type": "text/javascript"}),
        stream=Answer("data: Arrived\n\n", headers={"Content-Type": "text/event-stream"}),
        hop=f"<script>location.replace({SLOW})</script>",
        app=f"{SAY}<script>fetch({SLOW}).then((r) => r.text()).then(say)</script>",
    )
    assert ": Arrived" in await hands.on("Go")


@pytest.mark.parametrize(
    "start",
    [
        "const a = this.animate({translate: '50px'}, 1000); a.onfinish = end; setTimeout(() => a.finish(), ms)",
        "this.onanimationend = end; this.style.animation = `slide${n % 2} ${ms}ms`",
        "this.ontransitionend = end; this.style.transition = `translate ${ms}ms`; this.style.translate = `${n}px`",
    ],
    ids=["by script", "keyframes", "transition"],
)
async def test_an_animation_is_awaited_until_the_page_has_heard_of_its_end(hands, start):
    """Each one ends at another point between two frames."""
    await hands.open(f"""<button onclick="n++; ms = 17 + 3 * n; {start}">Go</button>{SAY}
        <style>@keyframes slide0 {{ to {{ translate: 5px }} }} @keyframes slide1 {{ to {{ translate: 6px }} }}</style>
        <script>let ms, n = 0; const end = () => say(`Ended ${{n}}.`)</script>""")
    button = await hands.ref("Go")
    for number in range(1, 13):
        assert f"Ended {number}." in await hands("click", ref=button)


async def test_older_work_is_not_waited_for(hands):
    """Each tick begins a request that never ends. Waiting for one would end at the cap, which a reply owns up to."""
    await hands.open(f"""<button onclick="setTimeout(say, 300, 'Saved'); armed = true">Go</button>{SAY}<script>
        let armed, n = 0; const hang = () => armed && n++ < 3 && fetch('/echo?delay=600000');
        setInterval(async () => {{ await 0; await 0; hang() }}, 40);
        setTimeout(async () => {{ for (;;) {{ await (await fetch('/echo?delay=20')).text(); hang() }} }}, 600)</script>""")
    reply = await hands.on("Go")
    assert "Saved" in reply
    assert "pending" not in reply


async def test_a_request_that_outlasts_the_cap_is_owned_up_to(hands, monkeypatch):
    monkeypatch.setattr("browser_workbench.page.settle.ACTION_CAP_S", 0.3)
    await hands.open("""<button onclick="fetch('/echo?delay=600000')">Go</button>""")
    assert "pending: a request is still unanswered" in await hands.on("Go")


async def test_a_reply_holds_only_what_changed(hands):
    await hands.open("""<h1>Cart</h1><table><tr><td>Pen<td id=q>1<tr><td>Ink<td>5</table><p id=t>Tip of the day</p>
        <button onclick="q.textContent = 2; t.remove()">Go</button>""")
    assert (await hands.on("Go")).splitlines() == [
        "ok",
        'gone: "paragraph: Tip of the day"',
        "- row: Pen | 2",
    ]
    assert "no change" in await hands.on("Go", "hover")


async def test_a_new_result_is_told_whole(hands):
    await hands.open("""<button onclick="draw('Pen', 'Nib')">Go</button><div id=list></div><script>
        const card = (name) => `<div><h3><a href=/${name}>${name}</a></h3><p>$5</p><button>Save</button></div>`;
        const draw = (...names) => (list.innerHTML = "<p>Results</p>" + names.map(card).join(""));
        draw("Ink", "Pen")</script>""")
    gone, *lines = (await hands.on("Go")).splitlines()[1:]
    assert gone == """gone: "link 'Ink'\""""
    assert [line.partition(" [ref")[0] for line in lines] == [
        "- heading [level=3]",
        '  - link "Nib"',
        "- paragraph: $5",
        '- button "Save"',
    ]


async def test_a_new_order_is_a_change(hands):
    await hands.open("""<ol><li>b<li>a</ol><button onclick="$('ol').append($('li'))">Sort</button>""")
    assert "listitem: a\n- listitem: b" in await hands.on("Sort")


@pytest.mark.parametrize(
    "flash",
    [
        "const d = document.createElement('div'); d.textContent = 'Denied';"
        "document.body.append(d); setTimeout(() => d.remove(), 80)",
        "$('b').hidden = false; setTimeout(() => $('b').hidden = true, 80)",
        "$('i').className = 'on'; setTimeout(() => $('i').className = '', 80)",
    ],
)
async def test_a_message_that_came_and_went(hands, flash):
    style = "<style>i:not(.on) { display: none }</style>"
    await hands.open(f'{style}<b hidden>Denied</b><i>Denied</i><button onclick="{flash}">Go</button>')
    assert 'came and went: "Denied"' in await hands.on("Go")


async def test_a_change_far_out_of_view_on_a_large_page(hands):
    await hands.open(
        f"""<button onclick="say('Name is missing')">Go</button>{"<div>some filler text</div>" * 5000}{SAY}"""
    )
    reply = await hands("click", ref=ref_in(await hands("observe"), "Go"))
    assert reply == "ok\n(out of view)\n- paragraph: Name is missing"


async def test_a_frame_tells_its_parent_and_the_reply_has_both(hands):
    await hands.open(
        f"""<iframe src="{{other}}/inner"></iframe>{SAY}
        <script>onmessage = async () => say(await (await fetch({SLOW})).text())</script>""",
        inner=f"""<button onclick="say('Paid'); parent.postMessage(1, '*')">Go</button>{SAY}""",
    )
    reply = await hands.on("Go")
    assert "Arrived" in reply
    assert "Paid" in reply


async def test_http_errors_are_told(hands):
    assert "http error: 503" in await hands.open(Answer(status=503))
    await hands.open("""<button onclick="fetch('/absent', {method: 'POST'})">Go</button>""")
    assert "http error: 404 for POST" in await hands.on("Go")


async def test_waiting_for_text(hands):
    await hands.open(f"{SAY}<script>say('Working'); setTimeout(say, 900, 'Report ready')</script>")
    await hands("wait", text="report READY", gone="Working", seconds=60)
    assert "Report ready" in await hands("observe")
    assert (await hands("wait", gone="ready", seconds=0.1)).startswith("refused: timeout")


async def test_an_endless_feed_grows_as_it_is_scrolled(hands):
    await hands.open("""<main style="height:90vh;overflow:auto"><footer>.</footer></main><script>let n = 0;
        new IntersectionObserver(async ([end]) => { if (!end.isIntersecting) return; await fetch('/echo?delay=30');
          $('footer').insertAdjacentHTML('beforebegin', `<div style="height:900px">Post ${++n}</div>`) }).observe($('footer'))
        </script>""")
    assert "Post 3" in await hands("scroll", direction="down", pages=3)
    await hands("scroll", direction="up", pages=99)
    assert "already at the top" in await hands("scroll", direction="up")


async def test_scrolling_a_named_list_and_a_frame(hands, site):
    tall = '<div style="height:9000px;width:9000px">x</div>'
    await hands.open(
        f"<section aria-label=Side style='height:99px;overflow:auto' onscroll=tell(1)>{tall}</section>{tall}"
    )
    await hands.on("Side", "scroll", direction="right")
    await hands.open(
        '<iframe src="{other}/inner" style="width:95vw;height:90vh"></iframe>',
        inner=f"<body onscroll=tell(2)>{tall}",
    )
    await hands("scroll", direction="down")
    assert site.told == [1, 2]


async def test_the_browsers_own_objection_to_a_form_is_told(hands):
    await hands.open("""<form><label>Mail <input required></label><button>Send</button></form>
        <button onclick="$('form').checkValidity()">Check quietly</button>""")
    assert "came and went" not in await hands.on("Check quietly")
    assert 'came and went: "Mail: Please fill out this field."' in await hands.on("Send")


async def test_a_panel_that_is_drawn_in_passes_or_swapped_is_no_message(hands):
    await hands.open("""<button onclick="draw()">Open</button><div id=side></div><div id=bar></div><script>
      function draw() {
        side.innerHTML = '<section><p>Colour</p><p>Advanced</p></section>';
        bar.innerHTML = '<div>' + '<button>Bold</button>'.repeat(4) + '</div><p>Opening</p>';
        setTimeout(() => { $('section p').insertAdjacentHTML('afterend', '<p>Size</p>'); bar.innerHTML = '' }, 100);
      }</script>""")
    reply = await hands.on("Open")
    assert [line for line in reply.splitlines() if line.startswith("came and went")] == [
        'came and went: "Opening"'
    ]


async def test_a_worker_that_starts_is_not_code_that_is_still_loading(hands, site):
    site.routes["/work.js"] = Answer("postMessage('Ready')", headers={"Content-Type": "text/javascript"})
    await hands.open(
        """<button onclick="new Worker('/work.js').onmessage = (e) => tell(e.data)">Start</button>"""
    )
    assert "pending" not in await hands.on("Start")
    await site.until_told()


async def test_a_page_whose_arrays_write_their_own_json(hands):
    await hands.open("""<script>Array.prototype.toJSON = function () { return this.join() }</script>
        <button onclick="fetch('/echo?text=Added', {method: 'POST'}).then(r => r.text()).then(t => out.append(t))">Add</button>
        <p id=out></p>""")
    assert ": Added" in await hands.on("Add")
