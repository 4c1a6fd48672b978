"""The notifier, with a real session bus, HTTP server and shell."""

import json
from pathlib import Path

import pytest

from browser_workbench.protocol.events.session import SessionDone, SessionFailed
from browser_workbench.protocol.notices import Notice
from browser_workbench.protocol.sessions import SessionRecord
from browser_workbench.service.caller import current_environment
from browser_workbench.service.notices import command, throttle, webhook
from browser_workbench.service.notices import desktop as desktop_channel
from browser_workbench.service.notices.endings import ending_notice
from browser_workbench.service.notices.history import KEPT
from browser_workbench.service.notices.notifier import Notifier
from browser_workbench.service.notices.settings import LocalNotices
from browser_workbench.util.errors import UsageError
from browser_workbench.util.redaction import conceal
from browser_workbench.views.notices import fit_to_send
from tests.support.service import is_gone
from tests.support.site import Answer
from tests.support.waiting import until

PAGE_TEXT = '<a href="http://shop.test">Tom & Jo</a> <!channel> @here [pay](http://shop.test) $(touch ran) `touch ran` \x1b[2J"'


def notice(text="", **given):
    return Notice(**{"kind": "done", "title": "Done", "text": text, "command": "browser show 1"} | given)


@pytest.fixture
def notices(store):
    return LocalNotices(store)


async def delivered(store, *sent):
    """The problems of each notice, by channel, oldest first."""
    notifier = Notifier(store, current_environment())
    for each in sent:
        notifier.send(each)
    await until(lambda: not notifier.is_busy)
    return [each.problems for each in (await LocalNotices(store).recent())[::-1]]


async def test_page_text_stays_text_in_every_channel(store, notices, desktop, hook):
    desktop.listen()
    await notices.set_webhook(hook.url, current_environment())
    await notices.set_command('cat > got.json; printf %s "$NOTICE_MESSAGE" > got.txt', current_environment())
    assert await delivered(store, notice(PAGE_TEXT)) == [{"desktop": "", "webhook": "", "command": ""}]
    plain, (shown,), (body,) = PAGE_TEXT.replace("\x1b[2J", ""), desktop.shown, hook.bodies
    assert shown.body.startswith('&lt;a href="http://shop.test"&gt;Tom &amp; Jo') and "<" not in shown.body
    assert shown.body.endswith("\nRun: browser show 1")
    assert not [each for each in ("<", "@here", "](", "://") if each in body["text"]]
    assert body["message"] == Path("got.txt").read_text() == plain
    assert json.loads(Path("got.json").read_text()) == body and not Path("ran").exists()

    desktop.capabilities = ["body"]
    await delivered(store, notice("Tom & Jo", kind="approval"))
    assert desktop.shown[-1] == ("Done", "Tom & Jo\nRun: browser show 1", 0)


async def test_the_desktop_is_found_without_its_variable_or_through_a_caller(store, desktop, monkeypatch):
    assert "No program on the desktop" in (await delivered(store, notice()))[-1]["desktop"]
    desktop.listen()
    from_the_desktop = current_environment()
    for address in ("", f"unix:path={desktop.folder}/of-an-earlier-login"):
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        assert (await delivered(store, notice()))[-1] == {"desktop": ""}
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(desktop.folder / "none"))
    notifier = Notifier(store, current_environment())
    assert await notifier.test(from_the_desktop.inside("task")) == {
        "desktop": "No desktop session was found."
    }
    assert await notifier.test(from_the_desktop) == {"desktop": ""}


async def test_applescript_gets_the_texts_as_arguments(tmp_path, monkeypatch):
    (program := tmp_path / "osascript").write_text(
        f"#!/bin/sh\nprintf '%s\\0' \"$@\" > {tmp_path}/arguments\n"
    )
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    with monkeypatch.context() as patch:
        channel = desktop_channel.Desktop(current_environment())
        patch.setattr(desktop_channel, "sys", type("sys", (), {"platform": "darwin"}))
        await channel.show(Notice(kind="done", title='-e 5" nails', text='" & beep'))
    *script, name, title, body, _ = (tmp_path / "arguments").read_text().split("\0")
    assert (name, title, body) == ("Browser Workbench", '-e 5" nails', '" & beep')
    assert script[::2] == ["-e"] * 3 and '"' not in "".join(script)


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Typed opensesame-1234 there", "Typed *** there"),
        ("Your password is hunter2!x", "Your password is ***"),
        ("https://ann:pw@shop.test/a?token=abc&b=2#key=x", "https://shop.test/a?token=***&b=***#key=***"),
        ("https://shop.test/reset/4f9c1b7e2a6d8c03", "https://shop.test/reset/***"),
        ("chat.test/hooks/XkQpWmZrTbVnYs/go", "chat.test/hooks/***/go"),
        ("https://shop.test/s/123e4567-e89b-12d3-a456-426614174000", "https://shop.test/s/***"),
        ("https://shop.test/desk-lamp-3000 has iPhone15 at 1.299,00 €", None),
        ("Saved /home/ann/out/2027-01-01-orders-a1b2c3/orders.csv", None),
    ],
)
def test_a_notice_holds_no_secret(text, sent):
    conceal("opensesame-1234")
    fit = fit_to_send(notice(text, title=text))
    assert fit.title == fit.text == (sent or text)


@pytest.mark.parametrize(
    ("kind", "ending", "told"),
    [
        ("agent", SessionFailed(error="", reason="unanswered"), ("interrupted", "browser resume 1")),
        ("batch", SessionFailed(error="", reason="limit"), ("failed", "browser batch resume 1")),
        ("routine", SessionFailed(error="", reason="interrupted"), ("interrupted", "browser show 1")),
        ("routine", SessionDone(unverified="No proof."), ("unverified", "browser show 1")),
    ],
)
def test_an_ending_names_the_command_that_fits(kind, ending, told):
    sent = ending_notice(SessionRecord("1", None, kind, "A task", "failed", 0, 0, 0), ending)
    assert (sent.kind, sent.command) == told


def test_a_notice_is_bounded_and_never_cut_inside_a_secret():
    conceal("opensesame-1234")
    fit = fit_to_send(notice("row\n" * 1_000_000, title="x" * 110 + " opensesame-1234\nmore"))
    assert fit.title.endswith("x *** more") and len(fit.text.splitlines()) == 26
    assert len(fit_to_send(notice("x" * 1_000_000)).text) == 1500


async def test_a_webhook_is_tried_again_but_never_redirected(store, notices, hook, site, monkeypatch):
    monkeypatch.setattr(webhook, "RETRY_AFTER_S", (0, 0, 0))
    monkeypatch.setenv("ALL_PROXY", site.other)  # the service's variables decide nothing
    await notices.set_desktop(False, current_environment())
    await notices.set_webhook(hook.url, current_environment())
    hook.answers += [Answer(status=503), Answer(status=429)]
    assert await delivered(store, notice()) == [{"webhook": ""}]
    assert len(hook.bodies) == 3 and len({each["id"] for each in hook.bodies}) == 1
    assert {visit.host for visit in site.visits} == {site.url.removeprefix("http://")}

    hook.answers += [Answer(status=307, headers={"Location": f"{site.url}/echo"})]
    assert "Redirects are not followed" in (await delivered(store, notice()))[1]["webhook"]
    hook.answers += [Answer(hook.url, status=500)] * 9
    assert (await delivered(store, notice()))[3] == {"webhook": "The server answered 500."}
    assert len(hook.bodies) == len(site.visits) == 8


async def test_a_slow_channel_delays_no_other_and_is_reported_once(store, notices, hook, monkeypatch):
    await notices.set_webhook(hook.url, current_environment())
    waits = "until [ -e go ]; do sleep 0.05; done; echo No such room >&2; exit 3"
    await notices.set_command(waits, current_environment())
    notifier = Notifier(store, current_environment())
    notifier.send(notice("one"))
    notifier.send(notice("two"))
    await until(lambda: len(hook.bodies) == 2)
    Path("go").touch()
    await until(lambda: not notifier.is_busy)
    assert [each["message"] for each in hook.bodies] == [
        "one",
        "two",
        "It exited with status 3. No such room",
    ]

    monkeypatch.setattr(command, "TIMEOUT_S", 1)
    await notices.set_command("sleep 600 & echo $! > pid; wait", current_environment())
    assert (await notifier.test(current_environment()))["command"] == "It was stopped after 1 seconds."
    await until(lambda: is_gone(int(Path("pid").read_text())))


async def test_a_flood_becomes_its_latest_and_crowds_nothing_out(store, notices, hook):
    await notices.set_webhook(hook.url, current_environment())
    notifier = Notifier(store, current_environment())
    for number in range(200):
        notifier.send(notice(str(number), schedule="fast"))
    notifier.send(notice("It broke", schedule="fast", kind="failed"))
    notifier.send(notice("Another's", schedule="slow"))
    await until(lambda: len(hook.bodies) == throttle.BURST + 2)
    await notifier.close()
    *early, last = [each["message"] for each in hook.bodies]
    assert early == [*"01234", "It broke", "Another's"] and last.startswith("199\n(194 more like this")


async def test_a_held_notice_goes_when_its_time_comes(monkeypatch):
    monkeypatch.setattr(throttle, "EVERY_S", 0.2)
    limiter = throttle.Throttle((released := []).append)
    for number in range(50):
        limiter.offer(notice(str(number)))
    await until(lambda: not limiter)
    assert len(released) < 50 and released[-1].text.startswith("49")


async def test_only_the_latest_notices_are_kept(store, notices):
    await notices.set_desktop(False, current_environment())
    await delivered(store, *(notice(str(n), session_id=str(n)) for n in range(KEPT + 5)))
    assert [each.notice.text for each in await notices.recent()] == [str(n) for n in range(KEPT + 4, 4, -1)]


async def test_bad_settings_and_a_tasks_own_are_refused(notices, hook):
    user, before = current_environment(), await notices.settings()
    refused = [
        *(
            notices.set_webhook(url, user)
            for url in ("", "chat.test/x", "file:///x", "http://", f"{hook.url}\nX: 1")
        ),
        *(notices.set_command(line, user) for line in (" ", "echo 'open", "x" * 5000)),
        notices.set_webhook(hook.url, user.inside("task")),
        notices.set_command("true", user.inside("task")),
        notices.set_desktop(False, user.inside("task")),
    ]
    for setting in refused:
        with pytest.raises(UsageError) as error:
            await setting
        assert hook.token not in str(error.value)
    assert await notices.settings() == before
