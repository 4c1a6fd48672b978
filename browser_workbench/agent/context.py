"""The model's context, as a fold over the session's events."""

from ..protocol.events.model import ModelMessage
from ..protocol.events.session import SessionFollowup, SessionInput
from ..protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from ..protocol.journal import Journal
from ..protocol.messages import AssistantMessage, Image, Message, ToolCall, ToolResult, UserMessage

_FOLDED = (SessionInput, SessionFollowup, ModelMessage, ToolStarted, ToolFinished, ToolFailed)


class Context:
    def __init__(self, journal: Journal) -> None:
        self.messages: list[Message] = []
        self.unanswered: dict[str, ToolCall] = {}
        self.started: set[str] = set()
        """The unanswered calls that had begun."""
        self._journal = journal
        self._seq = 0
        self._held: list[UserMessage] = []

    async def catch_up(self) -> None:
        for event in await self._journal.read(self._seq, types=_FOLDED):
            self._seq = event.seq
            match event.payload:
                case SessionInput(text=text) | SessionFollowup(text=text):
                    self._held.append(UserMessage(text=text))
                case ModelMessage(parts=parts):
                    message = AssistantMessage(parts=parts)
                    self.messages.append(message)
                    self.unanswered, self.started = {call.id: call for call in message.calls}, set()
                case ToolStarted(call_id=call_id):
                    self.started.add(call_id)
                case ToolFinished() | ToolFailed() as answer if self.unanswered.pop(answer.call_id, None):
                    names = answer.images if isinstance(answer, ToolFinished) else ()
                    images = tuple(Image(data=self._journal.artifact(name).read_bytes()) for name in names)
                    self.messages.append(
                        ToolResult(call_id=answer.call_id, name=answer.name, text=answer.text, images=images)
                    )
            # Providers want a call's answer directly after it, so the user's words wait for that.
            if not self.unanswered:
                self.messages += self._held
                self._held = []
