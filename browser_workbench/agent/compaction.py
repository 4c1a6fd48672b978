"""Keeping the context inside the window: rarely and in large steps, since each step costs the provider's cache."""

from ..models.model import Model, Overflow, Request, RetryableError, ignore_delta
from ..models.providers import window_hint
from ..protocol.events import Payload
from ..protocol.events.model import ContextCompacted, ModelConfig, ModelUsage, ModelWarning
from ..protocol.messages import AssistantMessage, FileMessage, Message, ToolResult, UserMessage
from ..util.bundled import prompt
from ..util.errors import UsageError
from ..util.text import shortened
from .blocks import BYTES_PER_TOKEN, Block, Data, call_line, message_tokens
from .context import Context, fixed_tokens

UNKNOWN_WINDOW = 128_000
_FILL = 0.8
"""The rest of the window is for the answer, and for the estimate's error."""
_MOST_TOKENS = 100_000
"""A fuller context costs more on every turn and is read less well, however large the window."""
_MOST_BLOCKS = 300
_MOST_PICTURES = 8
_MOST_WITH_ATTACHED = 20
_LEAST_ROOM = 1000
_LEAST_CLIP = 400


class Compactor:
    def __init__(self, context: Context, window: int | None) -> None:
        self.window = window or UNKNOWN_WINDOW
        self._context = context
        self._scale = 1.0
        """The provider's tokens for each one estimated."""
        self._fixed: tuple[ModelConfig | None, int] = (None, 0)
        self._warned = False

    @property
    def tokens(self) -> int:
        """An estimate for the next request."""
        return int((self._fixed_tokens() + self._used()) * self._scale)

    def learn(self, counted: int) -> list[Payload]:
        """Take the provider's count of the request just sent. A count far too low means that it cut the request."""
        if not counted or any(block.pictures for block in self._context.blocks):
            return []
        ratio = counted / (self._fixed_tokens() + self._used())
        self._scale = min(max(ratio, 0.85), 3)
        if ratio > 0.4 or counted < 1000 or self._warned:
            return []
        self._warned = True
        text = (
            f"The server read only {counted:,} tokens of a request of about {counted / ratio:,.0f}, so it may be "
            f"cutting it. {window_hint(self._context.config.model)}"
        )
        return [ModelWarning(text=text)]

    def overflowed(self, error: Overflow) -> None:
        before, self.window = self.window, min(self.window, error.window or self.window)
        if self._used() <= self._room():
            self.window = self.tokens
        elif self.window == before:  # the request for a summary was itself too long
            self.window = int(before * 0.75)

    async def next_step(self, model: Model) -> list[Payload]:
        """The events of the mildest compaction that helps, or none once the context fits."""
        blocks, room, used = self._context.blocks, self._room(), self._used()
        if room < _LEAST_ROOM:
            raise self._too_small(_LEAST_ROOM)
        crowded = len(blocks) > _MOST_BLOCKS and sum(block.kind == "turn" for block in blocks) > _MOST_BLOCKS
        if last := self._last_surplus_picture():
            return [ContextCompacted(through_seq=last.seq)]
        if used <= room and not crowded:
            return []
        old = self._older_blocks(room // 4)
        saved = sum(block.tokens - self._trimmed_tokens(block) for block in old)
        through = max((block.seq for block in old), default=0)
        if not crowded and used - saved <= room * 0.65:
            return [ContextCompacted(through_seq=through)]
        leaving = [block for block in old if not self._context.outlives_summary(block)]
        # A summary takes a request, and room of its own.
        worth_it = crowded or saved <= 0 or sum(map(self._trimmed_tokens, leaving)) > room // 5
        if worth_it and any(block.kind == "turn" for block in leaving):
            return await self._summarise(model, old, through, room)
        if saved > 0:
            return [ContextCompacted(through_seq=through)]
        return [self._clip(used - room, through)]

    def _last_surplus_picture(self) -> Block | None:
        """The user's own pictures last longer than the agent's, and never go before the model has seen them."""
        blocks = self._context.blocks
        pictured = [block for block in blocks if block.pictures]
        taken = [block for block in pictured if block.kind == "turn"]
        if len(taken) > 2 and sum(block.picture_count for block in taken) > _MOST_PICTURES:
            return taken[-3]
        if sum(block.picture_count for block in pictured) > _MOST_WITH_ATTACHED:
            last_turn = max((block.seq for block in blocks if block.kind == "turn"), default=0)
            return next((block for block in reversed(pictured) if block.seq < last_turn), None)
        return None

    def _older_blocks(self, recent_tokens: int) -> list[Block]:
        """All but the last turn, and as many before it as fit in `recent_tokens`."""
        blocks = self._context.blocks
        start = max((index for index, block in enumerate(blocks) if block.kind == "turn"), default=0)
        recent_tokens -= sum(block.tokens for block in blocks[start:])
        while start > 0 and len(blocks) - start < _MOST_BLOCKS // 4 and blocks[start - 1].kind != "summary":
            if (recent_tokens := recent_tokens - blocks[start - 1].tokens) < 0:
                break
            start -= 1
        return blocks[:start]

    async def _summarise(self, model: Model, old: list[Block], through: int, room: int) -> list[Payload]:
        longest = min(int(room * BYTES_PER_TOKEN) // 5, 12_000)
        transcript = _transcript([message for block in old for message in block.messages], room)
        ask = (
            f"<transcript>\n{transcript}\n</transcript>\nWrite the summary, in at most {longest // 7} words."
        )
        response = await model.respond(Request(prompt("summary"), [UserMessage(text=ask)], ()), ignore_delta)
        if not (summary := response.message.text.strip()):
            raise RetryableError(f"{model.name} gave an empty summary of the earlier work.")
        compacted = ContextCompacted(through_seq=through, summary=shortened(summary, longest))
        return [ModelUsage(usage=response.usage), compacted]

    def _clip(self, excess: int, through: int) -> ContextCompacted:
        """The last resort, when the newest replies alone overfill the window."""
        blocks = self._context.blocks
        sizes = [len(m.text) for block in blocks for m in block.messages if isinstance(m, Data)]
        clip = max(sizes, default=0)
        while clip > _LEAST_CLIP:
            clip = int(clip * 0.9)
            if sum(max(size - clip - 100, 0) for size in sizes) > excess * BYTES_PER_TOKEN:
                return ContextCompacted(through_seq=through, clip=clip)
        if any(block.tokens > self._trimmed_tokens(block) for block in blocks):
            return ContextCompacted(through_seq=max(block.seq for block in blocks))
        if max(sizes, default=0) > _LEAST_CLIP + 100:
            return ContextCompacted(through_seq=through, clip=_LEAST_CLIP)
        raise self._too_small(self._used())

    def _trimmed_tokens(self, block: Block) -> int:
        return sum(map(message_tokens, block.trimmed(self._context.page_call_in(block))))

    def _used(self) -> int:
        return sum(block.tokens for block in self._context.blocks)

    def _room(self) -> int:
        """Estimated tokens for the conversation."""
        whole = int(self.window * _FILL / self._scale) - self._fixed_tokens()
        users = sum(block.tokens for block in self._context.blocks if block.kind == "user")
        return min(whole, _MOST_TOKENS + users)

    def _fixed_tokens(self) -> int:
        config = self._context.config
        if self._fixed[0] is not config:
            self._fixed = (config, fixed_tokens(config.system, config.tools))
        return self._fixed[1]

    def _too_small(self, conversation: int) -> UsageError:
        needed = (self._fixed_tokens() + conversation) * self._scale / _FILL
        return UsageError(
            f"The context window of {self._context.config.model} is {self.window:,} tokens, and this task needs "
            f"at least {needed:,.0f}. {window_hint(self._context.config.model)}"
        )


def _transcript(messages: list[Message], tokens: int) -> str:
    """Plain text, which any provider takes without the tools' definitions. The longest entries give way first."""
    entries = []
    for message in messages:
        if isinstance(message, AssistantMessage):
            entries.append("\n".join(filter(None, ["AGENT:", message.text, *map(call_line, message.calls)])))
        else:
            source = {ToolResult: "REPLY", FileMessage: "FILE"}.get(type(message), "USER")
            entries.append(f"{source}:\n{message.text}")
    limit = max(map(len, entries))
    while limit > 20 and sum(len(entry[:limit].encode()) for entry in entries) > tokens * BYTES_PER_TOKEN:
        limit = int(limit * 0.8)
    return "\n".join(shortened(entry, limit) for entry in entries)
