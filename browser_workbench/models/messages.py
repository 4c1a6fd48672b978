"""Our messages to and from pydantic-ai's."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from pydantic_ai import messages as theirs

from ..protocol import messages as ours
from ..protocol.events.model import ModelDelta
from .calls import call_arguments, call_name
from .model import Request


class History:
    """Converts a conversation, and for the next request only the turns that are new or have changed."""

    def __init__(self) -> None:
        self._turns: dict[tuple[int, ...], tuple[Sequence[ours.Message], list[theirs.ModelMessage]]] = {}
        """By the identity of their messages. Holding those keeps their ids from being reused."""

    def of(self, request: Request) -> list[theirs.ModelMessage]:
        known, self._turns = self._turns, {}
        history: list[theirs.ModelMessage] = []
        for _, run in groupby(request.messages, lambda message: type(message) is ours.AssistantMessage):
            turn = tuple(run)
            key = tuple(map(id, turn))
            self._turns[key] = known.get(key) or (turn, self._convert(turn))
            history += self._turns[key][1]
        system = theirs.SystemPromptPart(request.system)
        match history:
            case [theirs.ModelRequest(parts=parts), *rest]:
                return [theirs.ModelRequest([system, *parts]), *rest]
        return [theirs.ModelRequest([system]), *history]

    def _convert(self, turn: Sequence[ours.Message]) -> list[theirs.ModelMessage]:
        if given := [message for message in turn if not isinstance(message, ours.AssistantMessage)]:
            return [theirs.ModelRequest(self._request_parts(given))]
        return [self._response(message) for message in turn if isinstance(message, ours.AssistantMessage)]

    def _request_parts(
        self, given: list[ours.UserMessage | ours.ToolResult]
    ) -> list[theirs.ModelRequestPart]:
        return [
            theirs.UserPromptPart([each.text, *images] if (images := _images(each)) else each.text)
            if isinstance(each, ours.UserMessage)
            else theirs.ToolReturnPart(
                each.name, [each.text, *_images(each)] if each.images else each.text, each.call_id
            )
            for each in given
        ]

    def _response(self, message: ours.AssistantMessage) -> theirs.ModelResponse:
        provider = next((part.provider for part in message.parts if part.provider), None)
        parts = [_their_part(part, part.provider) for part in message.parts]
        return theirs.ModelResponse(parts, provider_name=provider)


class ChatHistory(History):
    """For a server that puts the messages through the model's chat template."""

    def __init__(self, provider: str) -> None:
        super().__init__()
        self._provider = provider

    def _request_parts(
        self, given: list[ours.UserMessage | ours.ToolResult]
    ) -> list[theirs.ModelRequestPart]:
        """Only a user message may hold pictures, and many templates refuse two of those in a row."""
        results = [each for each in given if isinstance(each, ours.ToolResult)]
        parts: list[theirs.ModelRequestPart] = [
            theirs.ToolReturnPart(each.name, each.text, each.call_id) for each in results
        ]
        content: list[theirs.UserContent] = []
        for result in results:
            if result.images:
                content += [f"From `{result.name}`, not from the user:", *_images(result)]
        for said in (each for each in given if isinstance(each, ours.UserMessage)):
            if content and isinstance(content[-1], str):
                content[-1] += f"\n\n{said.text}"
            else:
                content.append(said.text)
            content += _images(said)
        match content:
            case [str(text)]:
                parts.append(theirs.UserPromptPart(text))
            case [_, *_]:
                parts.append(theirs.UserPromptPart(content))
        return parts

    def _response(self, message: ours.AssistantMessage) -> theirs.ModelResponse:
        """Reasoning models want their thoughts back while they work through tools. DeepSeek's always do."""
        fields = ("reasoning_content", "reasoning") if message.calls else ("reasoning_content",)
        parts = [
            _their_part(part, self._provider)
            for part in message.parts
            if not isinstance(part, ours.Thinking) or part.id in fields
        ]
        return theirs.ModelResponse(parts, provider_name=self._provider)


def our_message(response: theirs.ModelResponse) -> ours.AssistantMessage:
    return ours.AssistantMessage(parts=tuple(_our_parts(response)))


def delta_in(event: object) -> ModelDelta | None:
    match event:
        case theirs.PartStartEvent(
            part=theirs.TextPart(content=text) | theirs.ThinkingPart(content=text)
        ) if text:
            return ModelDelta(text=text, thinking=isinstance(event.part, theirs.ThinkingPart))
        case theirs.PartDeltaEvent(delta=theirs.TextPartDelta(content_delta=str(text))) if text:
            return ModelDelta(text=text)
        case theirs.PartDeltaEvent(delta=theirs.ThinkingPartDelta(content_delta=str(text))) if text:
            return ModelDelta(text=text, thinking=True)
    return None


def _images(message: ours.UserMessage | ours.ToolResult) -> list[theirs.BinaryContent]:
    return [
        theirs.BinaryContent(image.data, media_type=image.media_type) for image in ours.images_in(message)
    ]


def _their_part(part: ours.Part, provider: str | None) -> theirs.ModelResponsePart:
    details = part.details
    if isinstance(part, ours.Text):
        return theirs.TextPart(part.text, id=part.id, provider_name=provider, provider_details=details)
    if isinstance(part, ours.Thinking):
        return theirs.ThinkingPart(
            part.text, id=part.id, signature=part.signature, provider_name=provider, provider_details=details
        )
    arguments = part.arguments if isinstance(part.arguments, dict) else {}
    return theirs.ToolCallPart(
        part.name, arguments, part.id, id=part.item_id, provider_name=provider, provider_details=details
    )


def _our_parts(response: theirs.ModelResponse) -> Iterator[ours.Part]:
    for part in response.parts:
        provider, details = part.provider_name or response.provider_name, part.provider_details
        if isinstance(part, theirs.TextPart):
            yield ours.Text(text=part.content, id=part.id, provider=provider, details=details)
        elif isinstance(part, theirs.ThinkingPart):
            yield ours.Thinking(
                text=part.content, id=part.id, signature=part.signature, provider=provider, details=details
            )
        elif isinstance(part, theirs.ToolCallPart):
            yield ours.ToolCall(
                id=part.tool_call_id,
                name=call_name(part.tool_name),
                arguments=call_arguments(
                    part.args if isinstance(part.args, str) else json.dumps(part.args or {})
                ),
                item_id=part.id,
                provider=provider,
                details=details,
            )
