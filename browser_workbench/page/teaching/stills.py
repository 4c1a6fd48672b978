"""A tab as it was at one moment. A person does not wait for the page, so a step may be told after the next has begun."""

import asyncio
import copy
from dataclasses import replace

from ...cdp import CdpError, CdpSession, Json
from ..injected.api import Reaction
from ..tab import ExecutionContext, Tab


class _Answers(CdpSession):
    """Stands in for a document, with what its functions answered at that moment."""

    def __init__(self, answers: Json) -> None:
        self.id, self._listeners, self._answers = None, {}, answers

    @property
    def connected(self) -> bool:
        return True

    def send(self, method: str, params: Json | None = None, *, deadline: float = 0) -> asyncio.Future[Json]:
        answer: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        name = (params or {}).get("arguments", [{}])[0].get("value")
        if name in self._answers:
            answer.set_result({"result": {"value": {"value": self._answers[name], "nextRef": 0}}})
        else:
            answer.set_exception(CdpError("that moment has passed"))
        return answer


def still_of(tab: Tab) -> Tab:
    """Its requests are the real ones, which learn their answers later."""
    still = Tab(tab.target_id, tab.session, tab.refs, is_mac=tab.is_mac)
    still.title, still.dialog, still.request, still.worked = tab.title, tab.dialog, tab.request, tab.worked
    still.main = replace(tab.main, context=None, loader=None, requested_at=0, probe=None)
    still.frames = {still.main.id: still.main}
    still.traffic = copy.copy(tab.traffic)
    still.traffic.requests = dict(tab.traffic.requests)
    answer_from(still, {})
    return still


def answer_from(still: Tab, seen: Json) -> None:
    """`seen` has what a document answered, by the names of `api.ts`. What it lacks can no longer be asked."""
    whole = {"suspects": False, "rest": None}
    answers = {name: each | whole if name in ("read", "changes") else each for name, each in seen.items()}
    still.session = still.main.session = _Answers(answers)
    still.main.context = ExecutionContext(0, still.session, still.refs.prefix, has_been_read=True)
    still.main.context.reaction = Reaction.model_validate(seen["reaction"]) if "reaction" in seen else None
    still.title = (seen.get("read") or seen.get("changes") or {}).get("title", still.title)
