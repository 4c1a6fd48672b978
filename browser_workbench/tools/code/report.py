"""The reply to one piece of code: what it printed, what happened around the page, and where it stopped."""

from dataclasses import replace
from pathlib import Path

from ...protocol import effects as fx
from ...protocol.messages import Image
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.attempts import has_sent_input
from ...util.text import one_line
from ...views.replies import for_model, for_people, refusal_for
from ...views.wording import counted
from ..net_change import NetChange
from ..processes import bounded
from ..tool import ToolContext
from .readers import READERS
from .sandbox import Failure

MOST_PRINTED = 1_000_000
_SHOWN = 7000
_NEWS = 1500
_MOST_IMAGES = 4
_MOST_FILES_NAMED = 5
_MOST_OF_READERS = 1000
"""Characters of the notes on what was left out of the values that code got."""
_AWAY_FROM_THE_PAGE = ("fetch", "read_rows", "open")
_OWN_TO_CODE = (fx.Output, fx.Excerpt, fx.TabsListed, fx.Fetched, fx.Picture, fx.Copied, fx.Stopped)
"""The code was given these, and prints what it wants of them."""


class Report:
    def __init__(self, context: ToolContext) -> None:
        self._context, self.net = context, NetChange(context, outline=False)
        self._printed: list[str] = []
        self._size = self._untold = 0
        self._actions: list[str] = []
        self._refusals: list[Refusal] = []
        self._notes: dict[str, None] = {}
        self._images: list[Image] = []
        self._files: list[Path] = []
        self.halt: Refusal | None = None
        """Why no further step may be taken."""

    def print(self, text: str) -> None:
        if self._size <= MOST_PRINTED:
            self._printed.append(text)
        self._size += len(text)

    def note(self, text: str) -> None:
        self._notes[f"note: {text}"] = None

    def note_refusal(self, refusal: Refusal) -> str:
        """Gives the message of the code's exception."""
        self._refusals.append(refusal)
        return _message(refusal)

    async def add(self, name: str, reply: Reply, *, has_acted: bool) -> None:
        """`name` is the function that the code called."""
        if has_acted:
            self._actions.append(one_line(for_people(reply.effects, reply.targets), 90))
        told = []
        for effect in reply.effects:
            match effect:
                case fx.Output(text=text, summary="") if name in READERS:
                    self._pass_on(text)
                case fx.Collected(end=end, rows=rows) if name == "page.table":
                    if end != "complete":
                        self.note(
                            f"`page.table` read {counted(rows, 'row')}, and the list may go on: see `collect`"
                        )
                case fx.Collected(end="complete", path=""):
                    pass
                case _ if not isinstance(effect, _OWN_TO_CODE):
                    told.append(effect)
        self._files += reply.files
        self._images += reply.images
        if len(self._images) > _MOST_IMAGES:
            del self._images[:-_MOST_IMAGES]
            self.note(f"only the last {_MOST_IMAGES} pictures are shown")
        if name not in _AWAY_FROM_THE_PAGE:  # after those, a dialog that was open still is
            unseen = Reply(tuple(told), new_document=reply.new_document)
            self._untold += not await self.net.add_unseen(
                unseen, keeps_news=len(for_model(self.net.news)) < _NEWS
            )

    def _pass_on(self, note: str) -> None:
        if note and note not in self._notes:
            if sum(map(len, self._notes)) < _MOST_OF_READERS:
                self._notes[note] = None
            else:
                self._untold += 1

    async def reply(self, failure: Failure | None, written: list[Path]) -> Reply:
        """Code that failed is refused only if it is safe to run again, or if a step's outcome is unknown."""
        stop = self._stop(failure)
        if self._refusals:
            count = counted(len(self._refusals), "step")
            self.note(
                f"the code went on past {count} that failed. The first: {_message(self._refusals[0])[:300]}"
            )
        if self._untold:
            self.note(f"{counted(self._untold, 'more step')} brought a download, a popup, an error or a note")
        lines = [f"saved: {path}" for path in written[:_MOST_FILES_NAMED]]
        lines += [f"({len(written) - _MOST_FILES_NAMED} more files)"] * (len(written) > _MOST_FILES_NAMED)
        lines += self._notes
        printed = await self._output(self._summary(stop))
        if stop and (stop.code == "outcome_unknown" or not (self._actions or has_sent_input() or written)):
            rest = for_model([printed, *self.net.news, fx.Output(text="\n".join(lines))])
            refusal = refusal_for(stop, rest)
            refusal.printed = printed
            raise refusal
        if not (stop or printed.text):
            lines.append("(the code printed nothing)")
        if self._actions and not stop:
            lines.append(f"did {counted(len(self._actions), 'action')}")
        opening: fx.Effects = (printed, *([stop] if stop else []), fx.Output(text="\n".join(lines)))
        reply = await self.net.reply(opening, quiet=True)
        return replace(reply, images=tuple(self._images), files=(*written, *self._files))

    def _stop(self, failure: Failure | None) -> fx.Stopped | None:
        if self.halt:
            cause = self.halt
        elif not failure:
            return None
        elif self._refusals and failure.error.partition(": ")[2] == _message(self._refusals[-1]):
            cause = self._refusals.pop()
        else:
            cause = Refusal("code_error", one_line(failure.error, 600))
        return fx.Stopped(
            done=len(self._actions),
            steps=0,
            step=failure.place if failure else "",
            code=cause.code,
            reason=cause.message[:1500],
            actions=fx.Stopped.abridged(self._actions),
        )

    def _summary(self, stop: fx.Stopped | None) -> str:
        did = f", which did {counted(len(self._actions), 'action')}" if self._actions else ""
        return f"Ran code{did}" + (
            f" and stopped{' at ' * bool(stop.step)}{stop.step.partition(',')[0]}" if stop else ""
        )

    async def _output(self, summary: str) -> fx.Output:
        text, dropped = "".join(self._printed), []
        if self._size > MOST_PRINTED:
            dropped = [f"\n(the rest, past {MOST_PRINTED:,} characters, was dropped)"]
            text = f"{text[:MOST_PRINTED]}…{dropped[0]}"
        # Each line gains two characters as it is quoted.
        room = _SHOWN * len(text) // (len(text) + 2 * text.count("\n") or 1)
        output = await bounded(self._context.journal, text, "computation", room)
        return output.reworded(output.text, *dropped, summary=summary).model_copy(update={"is_printed": True})


def _message(refusal: Refusal) -> str:
    return f"{refusal.code}: {refusal.message}"
