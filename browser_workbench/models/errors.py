"""What a provider's error means: whether to try again, and what the user can do."""

import json
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from ..protocol.messages import Usage
from ..util.text import one_line
from .model import (
    ImagesRejected,
    MalformedCall,
    ModelError,
    Overflow,
    Rejected,
    RetryableError,
    ThinkingRejected,
)
from .providers import Endpoint, key_hint

MISSHAPEN = (KeyError, TypeError, AttributeError, ValueError)
"""What reading half an answer raises, or one of another shape."""

_OVERFLOW = re.compile(
    r"context[ _](length|window|size|limit)|prompt is too long|input token count|reduce the length|request_too_large"
    r"|n_keep.{0,40}n_ctx",
    re.IGNORECASE,
)
_OVER_THE_RATE = re.compile(r"Request too large", re.IGNORECASE)
"""One request holds more tokens than the account may send in a minute, so no wait would help."""
_WINDOW = re.compile(
    r"(?:maximum context length is|tokens >|available context size \(|tokens allowed \(?|n_ctx\W+"
    r"|context length of only|\(TPM\): Limit) ?(\d{3,})"
)
_NO_CREDIT = re.compile(
    r"insufficient[ _](quota|credits|balance)|credit balance|billing_|usage_limit|quota_exceeded",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid|invalid_api_key|authentication_error")
_STALE_THINKING = re.compile(
    r"bound to a different conversation|Invalid `signature` in `thinking`|thinking.{0,80}cannot be modified"
)
_MALFORMED_CALL = re.compile(
    r"tool_use_failed|output_parse_failed|(error parsing|failed to parse) tool call|Failed to parse input at pos",
    re.IGNORECASE,
)
_NO_IMAGES = re.compile(r"\b(image|vision|multi-?modal)|content\W* must be a string", re.IGNORECASE)
_NO_MEMORY = re.compile(r"requires more (system|gpu) memory|out of memory|unable to allocate", re.IGNORECASE)
_NO_TOOLS = re.compile(r"not support tool|support tool use|--jinja|enable-auto-tool-choice", re.IGNORECASE)


def fault(
    endpoint: Endpoint, status: int | None, body: object, retry_after_s: float | None = None
) -> ModelError:
    """`status` is None for an error inside a stream that names none."""
    reason = without_key(endpoint, _message_in(body), 1000)
    error = _classified(endpoint, status, str(body)[:10_000], reason, retry_after_s)
    error.reason = reason
    return error


def _classified(
    endpoint: Endpoint, status: int | None, whole: str, reason: str, retry_after_s: float | None
) -> ModelError:
    provider, said = endpoint.provider, one_line(reason, 300).rstrip(".") or "no reason given"
    who = endpoint.choice if endpoint.model else provider.name
    if _MALFORMED_CALL.search(whole):  # first, since it quotes the model, which may have said anything
        return malformed(endpoint, said)
    if status == 401 or _BAD_KEY.search(whole):
        in_environment = endpoint.environment.get(provider.key_variable)
        hint = f"Correct {provider.key_variable}." if in_environment else key_hint(provider, endpoint.url)
        return ModelError(f"{provider.label} rejected the key ({said}). {hint}")
    if status == 402 or _NO_CREDIT.search(whole):
        return ModelError(
            f"{provider.label} has no credit left ({said}). Add some, or choose another --model."
        )
    if status == 413 or (_OVER_THE_RATE if status == 429 else _OVERFLOW).search(whole):
        window = _WINDOW.search(whole)
        return Overflow(f"The request was too long for {who} ({said}).", int(window[1]) if window else None)
    if status == 400 and _STALE_THINKING.search(whole):
        return ThinkingRejected(f"{who} did not take back its earlier thinking ({said}).")
    if provider.name == "ollama" and _NO_MEMORY.search(whole):
        return ModelError(
            f"{who} does not fit in memory ({said}). Pass a smaller --context-window, such as 16384, "
            "or choose a smaller --model."
        )
    if _NO_TOOLS.search(whole):
        return ModelError(f"{who} cannot call tools ({said}). Choose a --model that can.")
    if status in (400, 404, 415, 422, 500) and _NO_IMAGES.search(said.replace(endpoint.model or "\0", "")):
        return ImagesRejected(f"{who} takes no pictures ({said}).")
    if status == 404 or re.search("model_not_found|not a valid model", whole):
        pull = (
            f"Run `ollama pull {endpoint.model}`"
            if provider.name == "ollama"
            else "Check the name and the base URL"
        )
        return ModelError(
            f"{who} was not found at {endpoint.url} ({said}). {pull}; `browser models {provider.name}` lists the models."
        )
    if status is None or status in (408, 409, 429) or status >= 500:
        return RetryableError(f"{who} answered {status or 'with an error'}: {said}.", retry_after_s)
    hint = (
        f"Check what the key may use. {key_hint(provider, endpoint.url)}"
        if status == 403
        else "Check --model and --base-url."
    )
    return Rejected(f"{who} refused the request with {status} ({said}). {hint}")


def unreachable(endpoint: Endpoint, error: BaseException) -> RetryableError:
    why = without_key(endpoint, str(error)).rstrip(".") or type(error).__name__
    hint = " Is the server running?" if endpoint.is_local else ""
    return RetryableError(f"The connection to {endpoint.url} failed: {why}.{hint}")


def cut_short(endpoint: Endpoint) -> RetryableError:
    return RetryableError(f"The answer of {endpoint.choice} was cut short.")


def malformed(endpoint: Endpoint, said: str, usage: Usage | None = None) -> MalformedCall:
    error = MalformedCall(f"The server could not read a call of {endpoint.choice} ({said}).")
    error.reason, error.usage = said, usage
    return error


def filtered(endpoint: Endpoint) -> ModelError:
    return ModelError(f"{endpoint.choice} declined to answer. Reword the task, or choose another --model.")


def without_key(endpoint: Endpoint, text: str, limit: int = 300) -> str:
    """Some servers quote the key that they reject."""
    return one_line(text.replace(endpoint.key, "[key]") if endpoint.key else text, limit)


def retry_after(header: str | None) -> float | None:
    """The header holds seconds or a date."""
    if header and re.fullmatch(r"\d+(\.\d+)?", header):
        return float(header)
    with suppress(ValueError):
        return max(0, parsedate_to_datetime(header or "").timestamp() - time.time())
    return None


def _message_in(body: object) -> str:
    if isinstance(body, list) and body:
        return _message_in(body[0])
    if isinstance(body, dict):
        if isinstance(about := body.get("metadata"), dict) and (raw := about.get("raw")):
            with suppress(ValueError, TypeError):  # OpenRouter passes on the upstream's answer as text
                raw = json.loads(raw)
            return f"{about.get('provider_name') or 'Upstream'}: {_message_in(raw)}"
        inner = body.get("error") or body.get("message") or body.get("detail")
        return _message_in(inner) if inner else str(body)
    return str(body or "")
