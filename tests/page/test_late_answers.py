"""Settling on what comes by message, or behind a busy look."""

import asyncio

import pytest
from websockets.asyncio.server import serve

from tests.support.site import Answer

SAY = "<p></p><script>const say = (text) => $('p').textContent = text</script>"
SPINNER = """<style>@keyframes turn { to { transform: rotate(360deg) } }
    i { display: inline-block; width: 20px; height: 20px; border: 2px dotted; animation: turn 1s infinite }</style>"""


def script(code):
    return Answer(code, headers={"Content-Type": "text/javascript", "Access-Control-Allow-Origin": "*"})


@pytest.fixture
async def socket():
    """A server that takes a message as a list of `MS:TEXT` answers to give."""

    async def answer(connection):
        async for message in connection:
            for part in message.split():
                ms, text = part.split(":")
                await asyncio.sleep(int(ms) / 1000)
                await connection.send(text)

    async with serve(answer, "127.0.0.1", 0) as server:
        address = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield f"""{SAY}<script>const socket = new WebSocket('{address}');
            socket.onmessage = (e) => e.data != 'ack' && say(e.data)</script>"""


@pytest.mark.parametrize(
    "answers",
    ["900:Arrived", "0:ack 600:Arrived", "0:First 60:Second 60:Arrived"],
    ids=["slow", "after an acknowledgement", "in parts"],
)
async def test_an_answer_over_a_socket_is_in_the_reply(hands, socket, answers):
    await hands.open(f"""<button onclick="socket.send('{answers}')">Go</button>{socket}""")
    reply = await hands.on("Go")
    assert ": Arrived" in reply and "pending" not in reply


async def test_a_socket_that_does_not_answer_is_owned_up_to_once(hands, socket):
    await hands.open(f"""<button onclick="socket.send('')">Go</button>{socket}""")
    assert "pending: a worker or a socket" in await hands.on("Go")
    assert "pending" not in await hands.on("Go")


async def test_a_feed_is_not_waited_out(hands, socket):
    await hands.open(
        f"""<button onclick="this.textContent = 'Pressed'">Go</button>{socket}
        <script>socket.onopen = () => socket.send('50:ack '.repeat(2000))</script>"""
    )
    reply = await hands.on("Go")
    assert "Pressed" in reply and "pending" not in reply


SLOW_ECHO = (
    "(port) => port.onmessage = (e) => setTimeout(() => (e.ports[0] ?? port).postMessage(e.data), 700)"
)
WORKERS = {
    "its own": ("const port = new Worker('/worker')", "port.postMessage('Arrived')"),
    "a shared one": ("const {port} = new SharedWorker('/worker')", "port.postMessage('Arrived')"),
    "a port sent along": (
        "const port = new Worker('/worker')",
        "const c = new MessageChannel(); c.port1.onmessage = port.onmessage; port.postMessage('Arrived', [c.port2])",
    ),
}


@pytest.mark.parametrize("kind", WORKERS)
async def test_a_slow_answer_from_a_worker_is_in_the_reply(hands, kind):
    start, ask = WORKERS[kind]
    await hands.open(
        f"""<button onclick="{ask}">Go</button>{SAY}<script>{start}; port.onmessage = (e) => say(e.data)</script>""",
        worker=script(f"const echo = {SLOW_ECHO}; echo(self); onconnect = (e) => echo(e.ports[0])"),
    )
    assert ": Arrived" in await hands.on("Go")


async def test_the_answer_to_the_last_key_is_awaited(hands):
    await hands.open(
        f"""<input aria-label=Find oninput="worker.postMessage(value)">{SAY}
        <script>const worker = new Worker('/worker'); worker.onmessage = (e) => say(`Found ${{e.data}}`)</script>""",
        worker=script("let n = 0; onmessage = (e) => setTimeout(() => postMessage(e.data), ++n * 150)"),
    )
    assert "Found lamp" in await hands.on("Find", "type", text="lamp")


async def test_work_behind_a_spinner_is_followed_further(hands):
    await hands.open(
        f"""<button onclick="$('p').innerHTML = '<i></i>'; setTimeout(say, 2000, 'Arrived')">Go</button>{SAY}{SPINNER}"""
    )
    assert ": Arrived" in await hands.on("Go")


async def test_a_pause_between_answers_is_waited_out_while_the_page_says_that_it_works(hands, socket):
    await hands.open(f"""<button onclick="socket.send('0:Läuft... 1500:Arrived')">Go</button>{socket}""")
    assert ": Arrived" in await hands.on("Go")


async def test_a_first_drawing_over_a_socket_is_awaited_while_the_page_says_that_it_works(hands, socket):
    start = "<script>socket.onopen = () => socket.send('0:Running... 1500:Arrived')</script>"
    assert ": Arrived" in await hands.open(f"<button>Menu</button>{socket}{start}")


@pytest.mark.parametrize(
    "drawn", ["<button>Save as…</button>", "<ul><li>Quarterly rep…</ul>", "<b>Coming soon…</b><b>New</b>"]
)
async def test_other_words_that_trail_off_hold_nothing_up(hands, drawn):
    await hands.open(f"""<button onclick="$('div').innerHTML = '{drawn}'; setInterval(() => 0, 900)">Go</button>
        <div><b>Coming soon…</b></div>""")
    assert "pending" not in await hands.on("Go")


async def test_a_spinner_that_stays_is_owned_up_to_and_holds_no_later_action(hands, monkeypatch):
    monkeypatch.setattr("browser_workbench.page.settle.ACTION_CAP_S", 1)
    await hands.open(
        f"""<button onclick="$('p').innerHTML = '<i></i>'; fetch('/echo')">Go</button>{SAY}{SPINNER}"""
    )
    assert "pending: the page shows that it is busy" in await hands.on("Go")
    assert "pending" not in await hands.on("Go")


@pytest.mark.parametrize("meanwhile", ["", "Chargement…"])
async def test_an_application_is_described_once_it_has_drawn_itself(hands, meanwhile):
    draw = "document.body.innerHTML = '<button>Start</button>'"
    assert 'button "Start"' in await hands.open(
        f"<body>{meanwhile}<script>setTimeout(() => {draw}, 1500)</script>"
    )


@pytest.mark.parametrize(("meanwhile", "host"), [("", "{other}"), ("<a href=/>Home</a>", "")])
async def test_a_page_is_given_longer_for_code_that_it_needs(hands, monkeypatch, meanwhile, host):
    monkeypatch.setattr("browser_workbench.page.settle.ACTION_CAP_S", 0.1)
    page = f"<body>{meanwhile}<script>onload = () => import('{host}/app?delay=%d')</script>"
    app = script("document.body.innerHTML = '<button>Start</button>'")
    assert 'button "Start"' in await hands.open(page % 800, app=app)
    monkeypatch.setattr("browser_workbench.page.settle.LOAD_CAP_S", 1)
    assert "pending: the page is still loading its code" in await hands.open(page % 600000)


async def test_a_busy_page_is_not_stopped_by_a_wait(hands, site):
    """The request holds the page's thread for longer than any other action would allow."""
    await hands.open(f"""{SAY}<script>setTimeout(() => {{
        tell(1); const r = new XMLHttpRequest(); r.open('GET', '/echo?delay=11500', false); r.send(); say('Ready')
    }}, 1500)</script><h1>Starting</h1>""")
    await site.until_told()
    early = await hands("wait", text="Ready", seconds=0)
    assert early.startswith("refused: timeout") and "busy" in early
    assert ": Ready" in await hands("wait", text="Ready", seconds=60)
