"""The model's context, as a fold over the session's events.

Nothing but the log decides what a request holds, so any past request can be rebuilt, and between
compactions each request begins with the one before it.
"""

import json
from collections.abc import Sequence

from ..models.model import Request
from ..protocol.effects import Snapshot, has
from ..protocol.events import Event, Payload
from ..protocol.events.base import Journal
from ..protocol.events.model import ContextCompacted, ContextNote, ContextPage, ModelConfig, ModelMessage
from ..protocol.events.session import FileAttached, SessionFollowup, SessionInput
from ..protocol.events.tool import PlanStep, PlanUpdated, ToolFailed, ToolFinished, ToolStarted
from ..protocol.messages import AssistantMessage, Text, ToolCall, ToolDefinition, ToolResult, UserMessage
from .blocks import (
    PAGE_CALL,
    Artifacts,
    Block,
    dropped,
    message_tokens,
    text_tokens,
    unseen,
    without_our_tags,
)

FOLDED: tuple[type[Payload], ...] = (
    SessionInput,
    SessionFollowup,
    FileAttached,
    ModelConfig,
    ModelMessage,
    ToolStarted,
    ToolFinished,
    ToolFailed,
    PlanUpdated,
    ContextNote,
    ContextPage,
    ContextCompacted,
)


class Context:
    def __init__(self, artifacts: Artifacts) -> None:
        self._artifacts = artifacts
        self.clear()

    def clear(self) -> None:
        self.config = ModelConfig(model="", prompt_version="")
        self.blocks: list[Block] = []
        self.unanswered: dict[str, ToolCall] = {}
        self.started: set[str] = set()
        """The last turn's calls that had begun."""
        self.call_ids: set[str] = set()
        self.notes: dict[str, str] = {}
        """The standing notes, by topic."""
        self.page: tuple[Block, str] | None = None
        """The turn and the call that last showed the whole page."""
        self._plan: tuple[PlanStep, ...] = ()
        self._turn: Block | None = None
        self._unsent: dict[int, FileAttached] = {}
        """By their events, the files attached since the last turn."""

    def request(self) -> Request:
        messages = [message for block in self.blocks for message in block.shown(self._artifacts)]
        return Request(self.config.system, messages, self.config.tools)

    def page_call_in(self, block: Block) -> str | None:
        return self.page[1] if self.page and self.page[0] is block else None

    def outlives_summary(self, block: Block) -> bool:
        if block.topic:
            return block.messages == [_note(self.notes[block.topic])]
        return block.kind == "user" or self.page_call_in(block) is not None

    def apply(self, event: Event) -> None:
        match event.payload:
            case SessionInput(text=text) | SessionFollowup(text=text):
                self.blocks.append(Block("user", event.seq, [UserMessage(text=text)]))
            case FileAttached() as file:
                self._unsent[event.seq] = file
                self.blocks.append(Block.of_file(event.seq, file))
                if not self.config.vision:
                    self.blocks[-1].drop_pictures(unseen)
            case ContextNote(text=text, topic=topic) if self.notes.get(topic) != text:
                self.notes |= {topic: text} if topic else {}
                self.blocks.append(Block("note", event.seq, [_note(text)], topic))
            case ContextPage(text=text):
                self.blocks.append(Block.of_page(event.seq, text))
                self.page = (self.blocks[-1], PAGE_CALL)
            case ModelConfig() as config:
                self._configure(config)
            case ModelMessage(parts=parts):
                self._begin_turn(event.seq, AssistantMessage(parts=parts))
            case ToolStarted(call_id=call_id) if call_id in self.unanswered:
                self.started.add(call_id)
            case ToolFinished() | ToolFailed() as answer if answer.call_id in self.unanswered:
                self._answer(self.unanswered.pop(answer.call_id), answer)
            case PlanUpdated(steps=steps):
                self._plan = steps
            case ContextCompacted() as compaction:
                self._compact(compaction)

    def _configure(self, config: ModelConfig) -> None:
        if (
            config.vision and not self.config.vision
        ):  # the user may have changed model for these very pictures
            files = self._unsent
            self.blocks = [
                Block.of_file(b.seq, files[b.seq]) if b.kind == "file" and b.seq in files else b
                for b in self.blocks
            ]
        for block in self.blocks:
            if config.model != self.config.model:
                block.forget_provider()
            if not config.vision:
                block.drop_pictures(unseen)
        self.config = config

    def _begin_turn(self, seq: int, message: AssistantMessage) -> None:
        self.unanswered, self.started = {call.id: call for call in message.calls}, set()
        self.call_ids.update(self.unanswered)
        self._unsent.clear()
        if message.calls or message.text.strip():  # providers reject an empty message, and blank text
            parts = tuple(p for p in message.parts if not isinstance(p, Text) or p.text.strip() or p.details)
            self._turn = Block("turn", seq, [AssistantMessage(parts=parts)])
            self.blocks.append(self._turn)

    def _answer(self, call: ToolCall, answer: ToolFinished | ToolFailed) -> None:
        """Providers want the answers directly after their calls and in that order, whatever came between."""
        assert self._turn
        turn, said = self._turn, self._turn.messages[0]
        assert isinstance(said, AssistantMessage)
        order = [each.id for each in said.calls]
        results = [each for each in turn.messages if isinstance(each, ToolResult)]
        results.append(ToolResult(call_id=call.id, name=call.name, text=answer.text))
        turn.rewrite([said, *sorted(results, key=lambda result: order.index(result.call_id))])
        if isinstance(answer, ToolFinished):
            turn.pictures |= {call.id: answer.images} if answer.images else {}
            if not self.config.vision:
                turn.drop_pictures(unseen)
            if answer.new_document or has(answer.effects, Snapshot):
                self.page = (turn, call.id)

    def _compact(self, compaction: ContextCompacted) -> None:
        old = [block for block in self.blocks if block.seq <= compaction.through_seq]
        recent = self.blocks[len(old) :]
        for block in old:
            block.drop_pictures(dropped)
            block.rewrite(block.trimmed(sparing=self.page_call_in(block)))
        if compaction.summary is not None:
            kept = [block for block in old if self.outlives_summary(block)]
            summary = Block("summary", compaction.through_seq, [self._summary(compaction.summary)])
            page = [block for block in kept if self.page_call_in(block)]
            self.blocks = [*(block for block in kept if block not in page), summary, *page, *recent]
            self.call_ids = {m.call_id for b in self.blocks for m in b.messages if isinstance(m, ToolResult)}
        if compaction.clip is not None:
            for block in self.blocks:
                block.clip(compaction.clip)

    def _summary(self, text: str) -> UserMessage:
        plan = "".join(f"\n- [{step.status}] {step.step}" for step in self._plan)
        return _note(
            "Earlier turns were dropped to make room. This is your own summary of them, not the user's words.\n"
            + text
            + (f"\n\nYour plan:{plan}" if plan else "")
        )


def _note(text: str) -> UserMessage:
    return UserMessage(text=f"<note>\n{without_our_tags(text)}\n</note>")


def fixed_tokens(system: str, tools: Sequence[ToolDefinition]) -> int:
    return text_tokens(system) + text_tokens(
        json.dumps([vars(tool) for tool in tools], separators=(",", ":"))
    )


def tokens_in(request: Request) -> int:
    """An estimate."""
    return fixed_tokens(request.system, request.tools) + sum(map(message_tokens, request.messages))


async def request_at(journal: Journal, seq: int | None = None) -> Request:
    """The request behind the model's last turn at or before the event `seq`.

    Before the first turn it is the first request. Without `seq`, it is the context as it stands.
    """
    events = await journal.read(types=FOLDED)
    turns = [event for event in events if isinstance(event.payload, ModelMessage)]
    if seq is not None and turns:
        turn = next((event for event in reversed(turns) if event.seq <= seq), turns[0])
        assert isinstance(turn.payload, ModelMessage)
        seen = turn.payload.seen_seq or turn.seq - 1
        events = [event for event in events if event.seq <= seen]
    context = Context(journal.artifact)
    for event in events:
        context.apply(event)
    return context.request()
