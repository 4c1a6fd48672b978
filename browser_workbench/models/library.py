"""Our messages to and from pydantic-ai's direct API."""

import json
from collections.abc import Iterator

from pydantic_ai import messages as theirs
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as LibraryModel
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from ..protocol import messages as ours
from ..protocol.events.model import ModelDelta
from ..protocol.text import one_line
from .model import ModelError, OnDelta, Request, Response


class StreamingModel:
    def __init__(self, name: str, model: LibraryModel) -> None:
        self.name, self._model = name, model

    async def respond(self, request: Request, on_delta: OnDelta) -> Response:
        tools = [
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        history = [
            theirs.ModelRequest([theirs.SystemPromptPart(request.system)]),
            *map(_to_theirs, request.messages),
        ]
        parameters = ModelRequestParameters(function_tools=tools)
        try:
            async with model_request_stream(
                self._model, history, model_request_parameters=parameters
            ) as stream:
                async for event in stream:
                    if delta := _delta(event):
                        await on_delta(delta)
                response = stream.get()
        except Exception as error:
            raise ModelError(f"{self.name} failed: {one_line(str(error), 400)}") from error
        if response.state != "complete":
            raise ModelError(f"The answer of {self.name} was cut short.")
        used = response.usage
        usage = ours.Usage(
            input_tokens=used.input_tokens,
            output_tokens=used.output_tokens,
            cached_tokens=used.cache_read_tokens,
        )
        return Response(ours.AssistantMessage(parts=tuple(_our_parts(response))), usage)

    async def close(self) -> None:
        await self._model.__aexit__(None, None, None)


def _delta(event: object) -> ModelDelta | None:
    match event:
        case theirs.PartStartEvent(
            part=theirs.TextPart(content=text) | theirs.ThinkingPart(content=text)
        ) if text:
            return ModelDelta(text=text, thinking=isinstance(event.part, theirs.ThinkingPart))
        case theirs.PartDeltaEvent(delta=theirs.TextPartDelta(content_delta=str(text))):
            return ModelDelta(text=text)
        case theirs.PartDeltaEvent(delta=theirs.ThinkingPartDelta(content_delta=str(text))):
            return ModelDelta(text=text, thinking=True)
    return None


def _to_theirs(message: ours.Message) -> theirs.ModelMessage:
    if isinstance(message, ours.UserMessage):
        return theirs.ModelRequest([theirs.UserPromptPart(message.text)])
    if isinstance(message, ours.AssistantMessage):
        return theirs.ModelResponse([_their_part(part) for part in message.parts])
    images = [theirs.BinaryContent(image.data, media_type=image.media_type) for image in message.images]
    content = [message.text, *images] if images else message.text
    return theirs.ModelRequest([theirs.ToolReturnPart(message.name, content, message.call_id)])


def _their_part(part: ours.Part) -> theirs.ModelResponsePart:
    if isinstance(part, ours.Text):
        return theirs.TextPart(part.text)
    if isinstance(part, ours.Thinking):
        return theirs.ThinkingPart(
            part.text, id=part.id, signature=part.signature, provider_name=part.provider
        )
    return theirs.ToolCallPart(part.name, part.arguments if isinstance(part.arguments, dict) else {}, part.id)


def _our_parts(response: theirs.ModelResponse) -> Iterator[ours.Part]:
    for part in response.parts:
        if isinstance(part, theirs.TextPart):
            yield ours.Text(text=part.content)
        elif isinstance(part, theirs.ThinkingPart):
            yield ours.Thinking(
                text=part.content, id=part.id, signature=part.signature, provider=part.provider_name
            )
        elif isinstance(part, theirs.ToolCallPart):
            try:
                arguments = json.loads(part.args_as_json_str())
            except ValueError:
                arguments = None
            given = arguments if isinstance(arguments, dict) else str(part.args)
            yield ours.ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=given)
