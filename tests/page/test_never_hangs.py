import socket
import ssl

import pytest
import trustme

from tests.support.site import Answer, Site


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    for module in ("settle", "actions.navigation"):
        monkeypatch.setattr(f"browser_workbench.page.{module}.NAVIGATION_S", 4)


async def assert_goes_on(hands):
    assert 'heading "Alive"' in await hands.open("<h1>Alive</h1>")


async def test_an_endless_loop(hands):
    await hands.open("<button onclick='while (true);'>Spin</button>")
    reply = await hands.on("Spin")
    assert reply.startswith("refused: outcome_unknown") and "its script was stopped" in reply
    assert "Spin" in await hands("observe")
    await assert_goes_on(hands)


async def test_a_loop_that_starts_again(hands, site):
    await hands.open(
        "<script>setTimeout(() => { tell(1); setInterval(() => { while (true); }) }, 1500)</script>"
    )
    await site.until_told()
    await assert_goes_on(hands)


@pytest.mark.parametrize("loop", ["for (;;);", "setInterval(() => { for (;;); })"])
async def test_a_loop_that_starts_as_the_page_is_left(hands, site, loop):
    await hands.open(f"<script>onbeforeunload = () => {{ {loop} }}</script>", next="<h1>Alive</h1>")
    assert 'heading "Alive"' in await hands("navigate", url=site.url + "/next?delay=300")


async def test_a_stuck_frame_does_not_stop_its_page(hands, site):
    await hands.open(
        '<button onclick=tell(1)>Go</button><iframe src="{other}/stuck"></iframe>',
        stuck="<script>for (;;);</script>",
    )
    assert (await hands.on("Go")).startswith("ok")
    assert site.told == [1]


async def test_a_crashed_renderer(hands):
    await hands.open("<h1>Doomed</h1>")
    hands.held.session.context.pages.connected.current.session.send("Page.crash")
    assert (await hands("wait", text="never", seconds=60)).startswith("refused: page_crashed")
    assert "Doomed" in await hands("navigate", url="reload")


async def test_a_tab_closed_from_outside(hands):
    await hands.open("<h1>Doomed</h1>")
    page = hands.held.session.context.pages.connected
    page.context.browser.root.send("Target.closeTarget", {"targetId": page.current.target_id})
    assert "closed" in await hands("wait", text="never", seconds=60)
    assert (await hands("observe")).startswith("refused: tab_closed")
    await assert_goes_on(hands)


async def test_a_server_that_never_answers(hands, site):
    assert (await hands("navigate", url=f"{site.url}/echo?delay=600000")).startswith("refused: timeout")
    await hands.open("<a href=/echo?delay=600000>Wait</a>")
    assert (await hands.on("Wait")).startswith("refused: outcome_unknown")
    assert "Wait" in await hands("observe")


async def test_a_refused_connection(hands):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}/"
        assert (await hands("navigate", url=url)).startswith("refused: connection_refused")
        await hands.open(f"<a href={url}>Broken</a>")
        assert "refused the connection" in await hands.on("Broken")
    assert "Broken" in await hands("navigate", url="back")


async def test_a_redirect_loop(hands, site):
    site.routes["/loop"] = Answer(status=302, headers={"Location": "/loop"})
    assert "redirects in a loop" in await hands("navigate", url=f"{site.url}/loop")


async def test_an_untrusted_certificate(hands):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    secure = Site()
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        reply = await hands("navigate", url=secure.url.replace("http", "https"))
    assert reply.startswith("refused: certificate_error")
    await assert_goes_on(hands)
