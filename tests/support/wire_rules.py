"""What each provider documents rejecting. A broken rule raises AssertionError, which the servers answer with 400."""

import base64
import hashlib
import json
import re

SIGNATURE = base64.b64encode(b"signed by the provider").decode()
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_MAGIC = {"image/jpeg": b"\xff\xd8", "image/png": b"\x89PNG"}


def _only(request, fields):
    assert not (unknown := set(request) - set(fields.split())), f"Unrecognized request argument: {unknown}"
    assert not re.search("[\ud800-\udfff]", json.dumps(request, ensure_ascii=False)), (
        "no low surrogate in string"
    )


def _tool(name, schema):
    assert _NAME.fullmatch(name), f"the name {name!r} does not match the pattern"
    assert schema.get("type") == "object", "the schema must be of type object"


def _picture(media_type, data):
    assert base64.b64decode(data).startswith(_MAGIC[media_type]), "the data does not match the media type"


def chat_rules(request):
    _only(request, "model messages tools tool_choice stream stream_options usage")
    assert request.get("tools", True), "tools may not be empty"
    for tool in request.get("tools", ()):
        _tool(tool["function"]["name"], tool["function"]["parameters"])
    waiting = []
    for message in request["messages"]:
        if message["role"] == "tool":
            assert message["tool_call_id"] in waiting, "a tool message must answer a preceding tool call"
            assert "image_url" not in [p["type"] for p in message["content"] if isinstance(p, dict)], (
                "text only"
            )
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting, f"these tool calls have no response: {waiting}"
        assert message.get("content") or message.get("tool_calls"), "a message needs content"
        for call in message.get("tool_calls", ()):
            assert 0 < len(call["id"]) <= 40 and call["id"] not in waiting, "a bad tool call id"
            assert _NAME.fullmatch(call["function"]["name"]), "a bad function name"
            assert isinstance(json.loads(call["function"]["arguments"]), dict), "arguments must be an object"
            waiting.append(call["id"])
        for part in message["content"] if isinstance(message.get("content"), list) else ():
            if part["type"] == "image_url":
                _picture(*part["image_url"]["url"].removeprefix("data:").split(";base64,"))
    assert not waiting, f"these tool calls have no response: {waiting}"
    assert request["messages"][-1]["role"] != "assistant", "the last message must be the user's or a tool's"


def responses_rules(request):
    _only(
        request,
        "model input instructions tools tool_choice stream store include reasoning prompt_cache_options",
    )
    for tool in request.get("tools", ()):
        _tool(tool["name"], tool["parameters"])
        assert tool.get("strict") is False, "a strict schema must list every property as required"
    waiting, reasoned = [], False
    for item in request["input"]:
        kind = item.get("type", "message")
        if kind == "reasoning":
            assert item.get("encrypted_content") == SIGNATURE, "items are not persisted when store is false"
            reasoned = True
        elif kind == "function_call":
            assert reasoned or not item.get("id"), "a function_call was provided without its reasoning item"
            assert _NAME.fullmatch(item["name"]) and isinstance(json.loads(item["arguments"]), dict)
            waiting.append(item["call_id"])
        elif kind == "function_call_output":
            assert item["call_id"] in waiting, "no tool call found for this output"
            waiting.remove(item["call_id"])
            reasoned = False
    assert not waiting, f"no tool output found for {waiting}"


def plan_rules(request):
    responses_rules(request)
    assert request["stream"] and request["store"] is False, "requests must stream and set store=false"
    assert "system" not in [item.get("role") for item in request["input"]], "system messages are not allowed"


def _digest(value):
    """Cache marks may move from one request to the next."""
    plain = json.loads(json.dumps(value), object_hook=lambda o: o | {"cache_control": None})
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def _before(request, index):
    """The digest of the system prompt, the tools and the messages before `index`, and their thinking's signatures."""
    blocks = [(m["role"], block) for m in request["messages"][:index] for block in m["content"]]
    said = [(role, block) for role, block in blocks if block["type"] != "thinking"]
    signatures = [block["signature"] for _, block in blocks if block["type"] == "thinking"]
    return _digest([request.get("system"), request.get("tools"), said]), signatures


def claude_signature(request, thought):
    """From Sonnet 5.5 on, it binds a thinking block to its prefix, and to the thinking block before it."""
    if request["model"].startswith("claude-sonnet-4"):
        return SIGNATURE
    prefix, earlier = _before(request, None)
    return ".".join([SIGNATURE, _digest(thought), prefix, _digest(earlier[-1:])])


def _thinking(request, index, block):
    """The oldest blocks may be left out, and the newest, but none between two that are sent."""
    signed, *bound = block["signature"].split(".")
    assert signed == SIGNATURE, "invalid signature in thinking block"
    if bound:
        prefix, earlier = _before(request, index)
        assert bound[0] == _digest(block["thinking"]), "thinking blocks cannot be modified"
        assert bound[1] == prefix and (not earlier or bound[2] == _digest(earlier[-1:])), (
            "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
        )


def anthropic_rules(request):
    _only(
        request,
        "model max_tokens system messages tools tool_choice stream cache_control thinking output_config",
    )
    assert request["max_tokens"] > 0
    assert json.dumps(request).count('"cache_control"') <= 4, "at most 4 blocks may have cache_control"
    for tool in request.get("tools", ()):
        _tool(tool["name"], tool["input_schema"])
    roles = [message["role"] for message in request["messages"]]
    assert roles[0] == roles[-1] == "user", "the conversation must begin and end with the user"
    waiting, seen = [], set()
    for index, message in enumerate(request["messages"]):
        blocks = message["content"]
        assert blocks, "messages must have non-empty content"
        answers = [block.get("tool_use_id") for block in blocks[: len(waiting)]]
        assert set(answers) == set(waiting), (
            "tool_use ids were found without tool_result blocks immediately after"
        )
        assert all(block["type"] != "tool_result" for block in blocks[len(waiting) :]), (
            "unexpected tool_result"
        )
        waiting = []
        for block in [
            *blocks,
            *(b for each in blocks if isinstance(each.get("content"), list) for b in each["content"]),
        ]:
            if block["type"] == "text":
                assert block["text"].strip(), "text content blocks must contain non-whitespace text"
            elif block["type"] == "thinking":
                _thinking(request, index, block)
            elif block["type"] == "image":
                _picture(block["source"]["media_type"], block["source"]["data"])
            elif block["type"] == "tool_use":
                assert request.get("tools"), "tool_use blocks need tools"
                assert _NAME.fullmatch(block["id"]) and block["id"] not in seen, "tool_use ids must be unique"
                assert _NAME.fullmatch(block["name"]) and isinstance(block["input"], dict), "a bad tool_use"
                waiting.append(block["id"])
                seen.add(block["id"])


def gemini_rules(request):
    _only(request, "contents systemInstruction tools toolConfig generationConfig")
    for tool in (each for group in request.get("tools", ()) for each in group["functionDeclarations"]):
        _tool(tool["name"], tool.get("parametersJsonSchema") or tool["parameters_json_schema"])
    assert request["contents"][-1]["role"] == "user", "the last turn must be the user's"
    waiting = []
    for content in request["contents"]:
        assert content["parts"], "contents.parts must not be empty"
        answers = [
            part["functionResponse"]["name"] for part in content["parts"] if "functionResponse" in part
        ]
        assert answers == waiting, "the function responses must equal the function calls of the turn before"
        calls = [part for part in content["parts"] if "functionCall" in part]
        assert not calls or calls[0].get("thoughtSignature"), "a function call is missing a thought_signature"
        waiting = [part["functionCall"]["name"] for part in calls]
