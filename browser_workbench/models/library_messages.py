"""Our messages to and from pydantic-ai's."""

import json
from collections.abc import Iterator

from pydantic_ai import messages as theirs

from ..protocol import messages as ours
from ..protocol.events.model import ModelDelta
from .calls import arguments_in, tool_name
from .model import Request


def their_history(request: Request) -> list[theirs.ModelMessage]:
    asking: list[theirs.ModelRequestPart] = [theirs.SystemPromptPart(request.system)]
    history: list[theirs.ModelMessage] = []
    for message in request.messages:
        if isinstance(message, ours.AssistantMessage):
            provider = next((part.provider for part in message.parts if part.provider), None)
            history += [theirs.ModelRequest(asking)] if asking else []
            history.append(
                theirs.ModelResponse(list(map(_their_part, message.parts)), provider_name=provider)
            )
            asking = []
        elif isinstance(message, ours.UserMessage):
            asking.append(theirs.UserPromptPart(message.text))
        else:
            images = [
                theirs.BinaryContent(image.data, media_type=image.media_type) for image in message.images
            ]
            content = [message.text, *images] if images else message.text
            asking.append(theirs.ToolReturnPart(message.name, content, message.call_id))
    return [*history, theirs.ModelRequest(asking)]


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


def _their_part(part: ours.Part) -> theirs.ModelResponsePart:
    provider, details = part.provider, part.details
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
                name=tool_name(part.tool_name),
                arguments=arguments_in(
                    part.args if isinstance(part.args, str) else json.dumps(part.args or {})
                ),
                item_id=part.id,
                provider=provider,
                details=details,
            )
