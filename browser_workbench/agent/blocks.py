"""The pieces of a conversation: each is kept, trimmed or dropped as a whole."""

import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..protocol.messages import AssistantMessage, Image, Message, Text, Thinking, ToolCall, ToolResult

BYTES_PER_TOKEN = 3.5
IMAGE_TOKENS = 1500
_MESSAGE_TOKENS = 12
_WORTH_TRIMMING = 600
_LONGEST_SIDE = 2000
_MOST_IMAGE_BYTES = 3_500_000

Artifacts = Callable[[str], Path]


def text_tokens(text: str) -> int:
    """An estimate. Counting bytes allows for scripts that take a token a letter."""
    return int(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def message_tokens(message: Message) -> int:
    if isinstance(message, AssistantMessage):
        texts = (call_line(part) if isinstance(part, ToolCall) else part.text for part in message.parts)
        return _MESSAGE_TOKENS + sum(map(text_tokens, texts))
    images = len(message.images) if isinstance(message, ToolResult) else 0
    return _MESSAGE_TOKENS + text_tokens(message.text) + images * IMAGE_TOKENS


def call_line(call: ToolCall) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"


@dataclass
class Block:
    """The user's words, a note, a summary, or a model's turn with the answers to its calls."""

    kind: Literal["user", "note", "summary", "turn"]
    seq: int
    messages: list[Message]
    topic: str = ""
    pictures: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Artifact names by call id. They are read only when shown, so that folding a long log stays quick."""
    _shown: list[Message] | None = None
    _tokens: int | None = None

    @property
    def tokens(self) -> int:
        if self._tokens is None:
            self._tokens = sum(map(message_tokens, self.messages)) + self.picture_count * IMAGE_TOKENS
        return self._tokens

    @property
    def picture_count(self) -> int:
        return sum(map(len, self.pictures.values())) if self.pictures else 0

    def rewrite(self, messages: Iterable[Message]) -> None:
        self.messages, self._shown, self._tokens = list(messages), None, None

    def shown(self, artifacts: Artifacts) -> list[Message]:
        if self._shown is None:
            self._shown = [self._with_pictures(message, artifacts) for message in self.messages]
        return self._shown

    def trimmed(self, sparing: str | None) -> list[Message]:
        """Long replies cut to their first lines, bar the one to the call `sparing`."""
        return [
            _cut(
                message, "\n".join(message.text[:300].split("\n")[:3]), "(the rest was dropped to make room)"
            )
            if isinstance(message, ToolResult)
            and message.call_id != sparing
            and len(message.text) > _WORTH_TRIMMING
            else message
            for message in self.messages
        ]

    def clip(self, characters: int) -> None:
        tail = "(cut to fit the context window; `observe` with `query` or `scope` shows less at a time)"
        self.rewrite(
            _cut(message, message.text[:characters], tail)
            if isinstance(message, ToolResult) and len(message.text) > characters + len(tail) + 1
            else message
            for message in self.messages
        )

    def drop_pictures(self, why: str) -> None:
        pictured, self.pictures = self.pictures, {}
        if pictured:
            self.rewrite(
                _cut(each, each.text, why)
                if isinstance(each, ToolResult) and each.call_id in pictured
                else each
                for each in self.messages
            )

    def forget_provider(self) -> None:
        """One model's thoughts and signatures mean nothing to another, whose provider may reject them."""
        said = self.messages[0]
        if isinstance(said, AssistantMessage):
            parts = tuple(
                Text(text=p.text)
                if isinstance(p, Text)
                else ToolCall(id=p.id, name=p.name, arguments=p.arguments)
                for p in said.parts
                if not isinstance(p, Thinking)
            )
            self.rewrite([AssistantMessage(parts=parts), *self.messages[1:]])

    def _with_pictures(self, message: Message, artifacts: Artifacts) -> Message:
        if not isinstance(message, ToolResult) or message.call_id not in self.pictures:
            return message
        images = (_acceptable_image(artifacts(name)) for name in self.pictures[message.call_id])
        return message.model_copy(update={"images": tuple(filter(None, images))})


def _cut(result: ToolResult, kept: str, why: str) -> ToolResult:
    return ToolResult(call_id=result.call_id, name=result.name, text=f"{kept}\n{why}")


def _acceptable_image(path: Path) -> Image | None:
    """One oversized, mislabelled or broken picture would make a provider reject every later request."""
    from PIL import Image as Pictures

    try:
        data = path.read_bytes()
        picture = Pictures.open(io.BytesIO(data))
        if (
            picture.format in ("JPEG", "PNG")
            and max(picture.size) <= _LONGEST_SIDE
            and len(data) <= _MOST_IMAGE_BYTES
        ):
            picture.load()
            return Image(data=data, media_type=f"image/{picture.format.lower()}")
        picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        picture.convert("RGB").save(smaller := io.BytesIO(), "JPEG", quality=75)
    except (OSError, Pictures.DecompressionBombError):
        return None
    return Image(data=smaller.getvalue())
