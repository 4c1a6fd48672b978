"""What each provider documents rejecting. A broken rule raises AssertionError, which the servers answer with 400."""

import base64
import hashlib
import json
import re
from itertools import pairwise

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
    assert schema.keys().isdisjoint(("anyOf", "oneOf", "allOf")), (
        "input_schema does not support oneOf, allOf, or anyOf at the top level"
    )


def _picture(media_type, data):
    assert base64.b64decode(data).startswith(_MAGIC[media_type]), "the data does not match the media type"


def chat_rules(request, more="reasoning_effort"):
    _only(request, f"model messages tools tool_choice stream stream_options {more}")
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


def _answers(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def openrouter_rules(request):
    chat_rules(request, "usage reasoning")


def llama_cpp_rules(request):
    """As build 9222 was seen to answer."""
    chat_rules(request, "chat_template_kwargs")
    for pattern in re.findall(r'"pattern": "(.*?)"', json.dumps(request.get("tools"))):
        assert re.fullmatch(r"\^.*\$", pattern), (
            "JSON schema conversion failed: Pattern must start with '^' and end with '$'"
        )


def deepseek_rules(request):
    chat_rules(request)
    assert "tools" not in request or all("reasoning_content" in each for each in _answers(request)), (
        "The `reasoning_content` in the thinking mode must be passed back to the API."
    )


def mistral_order(request):
    roles = [message["role"] for message in request["messages"]]
    assert ("tool", "user") not in pairwise(roles), "Unexpected role 'user' after role 'tool'"


def mistral_rules(request):
    chat_rules(request)
    mistral_order(request)
    for message in _answers(request):
        for name in message.keys() - {"role", "content", "tool_calls"}:
            raise AssertionError({"type": "extra_forbidden", "loc": ["body", "messages", "assistant", name]})
        for call in message.get("tool_calls", ()):
            assert re.fullmatch("[a-zA-Z0-9]{9}", call["id"]), (
                f"Tool call id was {call['id']} but must be a-z, A-Z, 0-9, with a length of 9."
            )


def groq_rules(request):
    chat_rules(request)
    assert request.get("reasoning_effort", "low") in ("low", "medium", "high"), (
        "`reasoning_effort` must be one of `low`, `medium`, or `high`"
    )
    for index, message in enumerate(request["messages"]):
        assert not isinstance(message.get("content"), list), f"messages[{index}].content must be a string"
        for name in message.keys() & {"reasoning", "reasoning_content"}:
            raise AssertionError(f"'messages.{index}' : property '{name}' is unsupported")


def ollama_rules(request):
    """Ollama passes over a field that it does not know, so one here would be a slip of ours."""
    _only(request, "model messages tools options think truncate shift")
    assert request.get("think", False) in (True, False, "low", "medium", "high", "max"), "invalid think value"
    for tool in request.get("tools", ()):
        schema = tool["function"]["parameters"]
        _tool(tool["function"]["name"], schema)
        assert all(isinstance(each, dict) for each in schema.get("properties", {}).values()), (
            "json: cannot unmarshal bool into Go struct field"
        )
    for message in request["messages"]:
        assert isinstance(message["content"], str), "json: cannot unmarshal array into Go struct field"
        assert message["role"] != "tool" or message["tool_name"]
        for image in message.get("images", ()):
            assert message["role"] == "user" and base64.b64decode(image).startswith(tuple(_MAGIC.values()))
        for call in message.get("tool_calls", ()):
            assert isinstance(call["function"]["arguments"], dict), "arguments must be an object"


def gpt_reasons(request):
    return not request["model"].startswith("gpt-4")


def responses_rules(request):
    _only(
        request,
        "model input instructions tools tool_choice stream store include reasoning prompt_cache_options",
    )
    assert gpt_reasons(request) or "reasoning" not in request, "Unsupported parameter: 'reasoning.effort'"
    assert request.get("reasoning", {}).get("effort") not in ("none", "minimal"), (
        "Unsupported value of 'reasoning.effort' for this model"
    )
    for tool in (each for group in request.get("tools", ()) for each in group.get("tools", [group])):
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
    groups = request.get("tools", ())
    assert all(group["type"] == "namespace" for group in groups), "function tools must be in a namespace"
    homes = {tool["name"]: group["name"] for group in groups for tool in group["tools"]}
    for item in request["input"]:
        if item.get("type") == "function_call" and item["name"] in homes:
            assert item.get("namespace") == homes[item["name"]], "Missing namespace for function_call"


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
    kind = request.get("thinking", {}).get("type", "adaptive")
    assert kind == "adaptive" or "-4" in request["model"], (
        f'"thinking.type.{kind}" is not supported for this model'
    )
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


def gemini_thinking(request):
    """Google takes a field's name in either spelling."""
    asked = request.get("generationConfig", {}).get("thinkingConfig", {})
    return {name.replace("_", "").lower(): value for name, value in asked.items()}


def gemini_rules(request):
    _only(request, "contents systemInstruction tools toolConfig generationConfig")
    level = gemini_thinking(request).get("thinkinglevel", "LOW")
    assert level in ("LOW", "MEDIUM", "HIGH"), f"Thinking level {level} is not supported for this model"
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
