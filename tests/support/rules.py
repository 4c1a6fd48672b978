"""A person who answers from a list, and sessions of theirs to try the rules in."""

import re

import psutil

from browser_workbench.protocol.events.permission import PermissionAnswered, QuestionAnswered, QuestionAsked
from browser_workbench.protocol.sessions import Decision
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session.held import HeldSession

from .hands import Hands


class Person:
    """Says no once `answers` has run out."""

    def __init__(self):
        self.answers, self.asked = [], []

    def will_say(self, *answers):
        self.answers += [each if isinstance(each, Decision) else Decision(each) for each in answers]

    def reply(self, question):
        return ""

    async def answer_all(self, store):
        """Until it is cancelled."""
        while True:
            change = store.requests.next_change()
            for event in await store.requests.pending():
                await store.requests.answer(
                    event.session_id, self._response(event.payload), current_environment()
                )
            await change.wait()

    def _response(self, request):
        if isinstance(request, QuestionAsked):
            return QuestionAnswered(request_id=request.request_id, answer=self.reply(request))
        self.asked.append(request)
        answer, reason = self.answers.pop(0) if self.answers else Decision("no")
        return PermissionAnswered(
            request_id=request.request_id, kind=request.kind, answer=answer, reason=reason
        )


class Sessions:
    def __init__(self, runtime, site, can_ask=False):
        self.runtime, self.site, self.can_ask, self.opened = runtime, site, can_ask, []

    async def __call__(self, task="A test", **given):
        self.opened.append(
            await HeldSession.start(
                self.runtime, task, current_caller(given, can_ask=self.can_ask), kind="test"
            )
        )
        return Hands(self.opened[-1], self.site)

    async def close(self):
        for held in self.opened:
            await held.close()
            await self.runtime.browsers.release(held.session.session_id)


def context_of(hands):
    return hands.held.session.context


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
