"""A person who answers from a list, and sessions of theirs to try the rules in."""

import re

import psutil

from browser_workbench.session.approvals import Decision
from browser_workbench.session.hosted import HostedSession

from .hands import Hands


class Person:
    """Says no once `answers` has run out."""

    def __init__(self):
        self.answers, self.asked = [], []

    def will_say(self, *answers):
        self.answers += [each if isinstance(each, Decision) else Decision(each) for each in answers]

    async def permission(self, session_id, request):
        self.asked.append(request)
        return self.answers.pop(0) if self.answers else Decision("no")

    async def question(self, session_id, question):
        return None


class Sessions:
    def __init__(self, runtime, site):
        self.runtime, self.site, self.opened = runtime, site, []

    async def __call__(self, task="A test", **given):
        self.opened.append(await HostedSession.start(self.runtime, task, given, kind="test"))
        return Hands(self.opened[-1], self.site)

    async def close(self):
        for session in self.opened:
            await session.close()
            await self.runtime.browsers.release(session.run.session_id)


def context_of(hands):
    return hands.session.run.context


async def logged(hands, kind):
    return [event.payload for event in await context_of(hands).journal.read() if event.type == kind]


def code_of(reply):
    """`ok`, or the code of the refusal."""
    found = re.match(r"ok$|ok\n|refused: (\w+):", reply)
    return found[1] or "ok"


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
