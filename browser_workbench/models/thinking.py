"""Claude rejects a thinking block that comes back after anything before it has changed.

Each block is stored with a fingerprint of what preceded it, and is sent back only while that still matches. So no
code that changes a conversation needs to know of the rule, and a new process leaves out the same blocks.
"""

import hashlib
import json
import re
from collections.abc import Container
from dataclasses import replace

from ..protocol.messages import (
    AssistantMessage,
    Message,
    Part,
    Text,
    Thinking,
    ToolResult,
    UserMessage,
    images_in,
)
from ..util.redaction import MASK
from .model import Request

_BINDING_MODEL = re.compile(r"claude-(?!(?:[a-z]+-)?[34]\b)")
"""Every Claude after version 4, so that one newer than this program is covered."""


def binds_thinking(model: str) -> bool:
    return bool(_BINDING_MODEL.search(model))


class Prefix:
    """A running fingerprint of a request, from its beginning."""

    def __init__(self, request: Request) -> None:
        fixed = [request.system, [vars(tool) for tool in request.tools]]
        self._hash = hashlib.sha256(json.dumps(fixed).encode())

    def without_stale(self, request: Request, rejected: Container[str | None]) -> Request:
        """Takes in the whole request. `rejected` holds signatures that the provider has turned down."""
        return replace(request, messages=[self._take(message, rejected) for message in request.messages])

    def bound(self, answer: AssistantMessage) -> AssistantMessage:
        """The answer to the request that was taken in, with a fingerprint on each thinking block."""
        parts = []
        for part in answer.parts:
            is_thinking = isinstance(part, Thinking)
            parts.append(part.model_copy(update={"prefix": self._with(part)}) if is_thinking else part)
            self._hash.update(_outline(part))
        return AssistantMessage(parts=tuple(parts))

    def _take(self, message: Message, rejected: Container[str | None]) -> Message:
        if not isinstance(message, AssistantMessage):
            self._hash.update(_outline(message))
            return message
        kept = []
        for part in message.parts:
            if isinstance(part, Thinking) and (part.signature in rejected or part.prefix != self._with(part)):
                continue
            kept.append(part)
            self._hash.update(_outline(part))
        return AssistantMessage(parts=tuple(kept))

    def _with(self, part: Part) -> str:
        """The block's own text counts too, since a secret may be removed from it."""
        extended = self._hash.copy()
        extended.update(_outline(part))
        return extended.hexdigest()[:16]


def _outline(piece: Part | UserMessage | ToolResult) -> bytes:
    """Sizes, not words: a hash of the words could confirm a guess at a password that was removed from them."""
    if isinstance(piece, Text) and not piece.text.strip():  # it is never sent back
        return b""
    if isinstance(piece, Text | Thinking | UserMessage | ToolResult):
        text = piece.text
    else:
        text = json.dumps([piece.name, piece.arguments])
    pictures = [len(image.data) for image in images_in(piece)]
    sizes = (len(text), text.count(MASK), text.count("<secret>"), *pictures)
    return f"{type(piece).__name__}{sizes}".encode()
