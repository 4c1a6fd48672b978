"""The password of an HTTP sign-in is a secret, like one that is typed."""

import base64
import re

import pytest

from tests.support.passwords import NAME, holders_of
from tests.support.rules import code_of, context_of
from tests.support.site import Answer


def echoing(visit):
    sent = visit.headers.get("Authorization")
    return f"<p>You sent {sent}" if sent else Answer("", 401, {"WWW-Authenticate": "Basic"})


def logins_at(site):
    sent = {visit.headers.get("Authorization") for visit in site.visits} - {None}
    return {base64.b64decode(each.removeprefix("Basic ")).decode() for each in sent}


async def test_a_stored_secret_answers_only_its_own_domains_challenge(sessions, keep_secret, site):
    await keep_secret("wiki", "plum:Tart-4471")
    hands, answer = await sessions(), {"accept": True, "text": "ann:<secret>wiki</secret>"}
    site.routes["/"] = echoing
    await hands("navigate", url=site.other)
    assert code_of(await hands("dialog", **answer)) == "secret_domain"
    await hands("navigate", url=site.url)
    assert code_of(await hands("dialog", accept=True, text="<secret>wiki</secret>:x")) == "secret_field"
    assert logins_at(site) == set()
    assert re.search("You sent Basic .{0,6}<secret>wiki</secret>", await hands("dialog", **answer))
    assert logins_at(site) == {"ann:plum:Tart-4471"}


@pytest.mark.parametrize("login", ["ann:Quince-Jam-5582", "ann:guest", "root:root"])
async def test_a_password_that_is_given_outright_leaves_the_log(sessions, site, shared_runtime, login):
    hands = await sessions()
    await hands.open(echoing)
    await hands("dialog", accept=True, text=login)
    assert logins_at(site) == {login}
    calls = [
        event.payload for event in await context_of(hands).journal.read() if event.type == "tool.started"
    ]
    assert re.fullmatch(f"{login.partition(':')[0]}:{NAME}", calls[-1].arguments["text"])
    await shared_runtime.store.rewriter.close()
    for form in (login, base64.b64encode(login.encode()).decode()):
        assert holders_of(form, shared_runtime.store.folder) == []


async def test_an_ordinary_password_leaves_the_steps_that_gave_it(sessions, site):
    hands = await sessions()
    site.routes["/"] = echoing
    steps = [{"tool": "navigate", "url": site.url}, {"tool": "dialog", "accept": True, "text": "bob:pear"}]
    assert "You sent" in await hands("steps", steps=steps)
    assert logins_at(site) == {"bob:pear"}
    assert "pear" not in str([event.payload for event in await context_of(hands).journal.read()])
