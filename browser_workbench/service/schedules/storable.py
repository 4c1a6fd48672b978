"""What of a caller may be stored with a schedule. A run gets its keys and secrets from where they are saved."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from ...protocol.environment import Environment
from ...protocol.options import RunOptions, kept_address
from ...protocol.schedules import Work
from ...routines.routine import Routine
from ...routines.steps import walk
from ...routines.templates import names_in
from ...util.errors import UsageError
from ...util.passwords import LABEL, PLACEHOLDER, asks_for_password, is_plain, likely_passwords, logins_in
from ...util.redaction import redact

_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY"
    r"|XDG_[A-Z_]+|DBUS_SESSION_BUS_ADDRESS|SSL_CERT_(FILE|DIR)|(?i:(https?|all|no)_proxy)"
    r"|(LEXMOUNT|BROWSER_USE)_BASE_URL|OP_(ACCOUNT|CONFIG_DIR)|BITWARDENCLI_APPDATA_DIR"
)
_PINNED = ("browser", "profile", "allow", "dangerously_unrestricted", "cwd")
"""Stored even at their defaults, so that no later setting moves a schedule to another browser, or grants it more."""
_LABELLED = re.compile(
    rf"(?<![a-z])(?P<label>{LABEL})(?P<link>\s*[:=：]\s*|\s+(?:is|ist|est|es)\s+|\s+)(?P<quote>[\"'`“‘])?(?P<word>[^\s\"'`”’]+)",
    re.IGNORECASE,
)
_SIGNING_IN = re.compile(
    r"(?:\b(?:log|sign)[ -]?(?:in|on)\w*(?:\s+(?:to|at|on)\s+\S+|\s+\S+\.\S+)?|credentials):?"
    r"(?:\s+(?:as|with|using|user\w*))*\s+\S+"
    r"(?:\s*(?:[/,]|\bwith\b|\busing\b)\s*\S+)?",
    re.IGNORECASE,
)
_ASKING = re.compile(r"\b(?:whether|if|that|when|what|unless)\b", re.IGNORECASE)
_GIVING = re.compile(r"(?:\b(?:with|using|use|and|enter|type)|,)\s+(?:(?:the|my)\s+)?$", re.IGNORECASE)
_NO_VALUE = re.compile(
    r"(?:field|box|manager|page|form|link|reset|prompt)s?|from|for|that|which|and|then|into|the|you|are|not|\w{3,}ed",
    re.IGNORECASE,
)
_KEY_NAME = re.compile(r"(?<![a-z])(?:secret|token|api_?key|credentials?)(?![a-z])", re.IGNORECASE)


def storable_environment(environment: Environment) -> Environment:
    variables = {name: value for name, value in environment.variables.items() if _HARMLESS.fullmatch(name)}
    for name, value in variables.items():
        if name.lower().endswith(("_proxy", "_url")) and "@" in value:
            raise UsageError(
                f"{name} holds a password, which a schedule never stores. Point it at an address that needs "
                f"none or, if the runs can do without it, add the schedule with `env -u {name} browser ...`."
            )
    return environment.model_copy(update={"variables": variables})


def storable_options(options: RunOptions) -> dict[str, Any]:
    has_token = options.cdp and not (kept_address(options) or _is_browser_address(options.cdp))
    for flag, is_secret in {
        "--cdp-header": options.cdp_header,
        "--cdp": has_token,
        "--proxy": "@" in (options.proxy or ""),
    }.items():
        if is_secret:
            raise UsageError(
                f"{flag} may hold a password or a token, which a schedule never stores. Give an address that "
                "needs none, or save a cloud browser's key with `browser connect --browser KIND`."
            )
    return options.model_dump(mode="json", include={*options.model_fields_set, *_PINNED}, exclude_none=True)


def _is_browser_address(url: str) -> bool:
    """Chromium's own path, which is no more use than the port that it is served on."""
    parts = urlsplit(url)
    return bool(re.fullmatch(r"/devtools/browser/[\w-]+", parts.path)) and not (parts.query or parts.username)


def check_no_password(work: Work, routine: Routine | None) -> None:
    """The caller's keys and secrets must be concealed already."""
    if work.task and _holds_password(work.task):
        raise _not_stored("The task")
    typed_as_passwords = {*_password_parameters(routine)} if routine else set()
    for name, value in work.values.items():
        is_named_so = name in typed_as_passwords or _KEY_NAME.search(name) or asks_for_password(name)
        if (is_named_so and PLACEHOLDER.sub("", value).strip()) or _holds_password(value):
            raise _not_stored(f"The value of {name}")


def _holds_password(text: str) -> bool:
    if redact(text) != text or any("<secret>" not in login.password for login in logins_in(text)):
        return True
    text = PLACEHOLDER.sub("{}", text)
    logins = (found[0] for found in _SIGNING_IN.finditer(text))
    return any(map(_states_password, _LABELLED.finditer(text))) or any(
        not is_plain(guess) for login in logins for guess in likely_passwords(login)
    )


def _states_password(found: re.Match[str]) -> bool:
    """As "with the password swordfish" does, and "whether the password is expired" does not."""
    word, link = found["word"].rstrip(".,;!?)"), found["link"].strip()
    clause = re.split(r"[.;!?]\s", found.string[max(0, found.start() - 80) : found.start()])[-1]
    if len(word) < 3 or "{" in word or "://" in word:
        return False
    if found["quote"] or link in (":", "=", "："):
        return True
    if word.isdigit() or not is_plain(word.replace("-", "")):
        return bool(link) or found["label"].lower() != "pass"
    if found["label"].lower() in ("pass", "pin") or _NO_VALUE.fullmatch(word):
        return False
    return not _ASKING.search(clause) if link else bool(_GIVING.search(clause))


def _password_parameters(routine: Routine) -> Iterator[str]:
    for _, step in walk(routine.steps):
        if step.type and step.text and asks_for_password(str(step.type.as_data())):
            yield from names_in(step.text)


def _not_stored(what: str) -> UsageError:
    return UsageError(
        f"{what} seems to hold a password or a key, which a schedule never stores. Save it with "
        "`browser secrets set NAME --domain DOMAIN`, and write <secret>NAME</secret> in its place. "
        "If it holds none, put it in other words."
    )
