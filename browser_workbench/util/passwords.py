"""Passwords in text: the names that stand for them, and the places where one is likely to stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from .urls import host_of

PLACEHOLDER = re.compile(r"<secret>\s*([^<>]*?)\s*</secret>")
TYPED_NAME = re.compile(r"password-[0-9a-f]{6}")
"""What a password is called that was typed, and not stored."""

LABEL = (
    r"(?:pass(?:word|wd|code|phrase|wort)?|pwd?|pin|cv[cv]|(?:pin|security|access) code"
    r"|kennwort|wachtwoord|mot de passe|contraseña|clave"
    r"|senha|hasło|lösenord|пароль|パスワード|密码|密碼|비밀번호)"
)
_AFTER_LABEL = rf"(?<![a-z]){LABEL}\d?(?:(?: (?:is|ist|est|es|to))?[ \t:=：は\"'`“‘「\\,(\]]{{1,8}})"
_LABELLED = re.compile(rf"{_AFTER_LABEL}$", re.IGNORECASE)
_LABELLED_WORD = re.compile(rf"{_AFTER_LABEL}(?=(\S+))", re.IGNORECASE)
_LOGIN = re.compile(
    r"\b(?P<scheme>https?)://(?P<login>(?:<secret>[^<>]{1,64}</secret>|[^\s/\\?#<>\"]){1,4096})"
    r"@(?P<host>[^\s/\\?#@<>\"'`,;)]+)",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<![^\s\"'`“‘(\[{=:：,/|>])")
_WORD_END = r"(?=[.!?]*(?:[\s\"'`”’」)\]},;:/|&<\\。、]|$))"
_ADDRESS = re.compile(r"(?<!\S)[\"'(<]?(?:~?\.{0,2}/|[\w-]+(?:\.[\w-]+)+(?::\d+)?/)\S*|://[^\s\"']*")
_NAMES_A_THING = re.compile(r".*://.*|[\w.+-]+@[\w-]+(\.[\w-]+)+|[\w/~-]*(\.[a-z]\w{1,5})+([/:].*)?")
_QUOTES = "\"'`“”‘’()[],;."
_SHORTEST_TOKEN = 12


def placeholder(name: str) -> str:
    return f"<secret>{name}</secret>"


@dataclass(frozen=True, slots=True)
class Login:
    """The secret part of `https://user:password@host`."""

    user: str
    password: str
    origin: str
    start: int
    end: int


def logins_in(text: str) -> Iterator[Login]:
    """A long name with no password is a token. A template's `{column}` is neither."""
    for found in _LOGIN.finditer(text) if "@" in text else ():
        login, start = found["login"], found.start("login")
        user, _, secret = login.partition(":")
        if secret:
            start += len(user) + 1
        elif len(user) >= _SHORTEST_TOKEN:
            user, secret = "", user
        if secret and not re.fullmatch(r"\$?\{.*\}", secret):
            origin = f"{found['scheme'].lower()}://{host_of('http://' + found['host'])}"
            yield Login(unquote(user), unquote(secret), origin, start, start + len(secret))


def without_logins(text: str) -> str:
    """Each address as it would be with no login in it."""
    return _LOGIN.sub(r"\g<scheme>://\g<host>", text) if "@" in text else text


def is_plain(value: str) -> bool:
    """Whether it could be an ordinary word or number."""
    return value.isdigit() or (value.isalpha() and (value[1:] == value[1:].lower() or value.isupper()))


def as_password(text: str, value: str) -> list[tuple[int, int]]:
    """Where `value` follows a word for "password", or is the login of an address."""
    spans = []
    for found in re.finditer(re.escape(value) + rf"(?:{_WORD_END}|(@))", text) if value in text else ():
        start = found.start()
        before = text[max(0, start - 30) : start]
        if before.endswith(":") if found[1] else _LABELLED.search(before):
            spans.append((start, start + len(value)))
    return spans


def as_word(text: str, value: str) -> list[tuple[int, int]]:
    """Where `value` stands by itself, outside addresses, paths and placeholders."""
    if value not in text:
        return []
    taken = [found.span() for pattern in (_ADDRESS, PLACEHOLDER) for found in pattern.finditer(text)]
    return [
        found.span()
        for found in re.finditer(_WORD.pattern + re.escape(value) + _WORD_END, text)
        if not any(start <= found.start() < end for start, end in taken)
    ]


def replaced(text: str, spans: list[tuple[int, int]], mask: str) -> str:
    for start, end in reversed(spans):
        text = text[:start] + mask + text[end:]
    return text


def likely_passwords(text: str) -> set[str]:
    """A guess, for what cannot be taken back once it is known: a line on a terminal, or a folder's name."""
    guesses = {text[login.start : login.end] for login in logins_in(text)}
    guesses |= {word.strip(_QUOTES) for word in _LABELLED_WORD.findall(text)}
    words = (word.strip(_QUOTES) for word in text.split())
    for word in (word for word in words if len(word) <= 200 and not _NAMES_A_THING.fullmatch(word)):
        guesses |= {
            part
            for part in (word, *re.split("[/:=]", word))
            if len(part) >= 6 and re.search("[a-z]", part) and re.search(r"\d|[!#$%&*@^]\w", part)
        }
    return {guess for guess in guesses if len(guess) >= 3 and "secret>" not in guess}


def without_guesses(text: str, guesses: set[str], mask: str = "***") -> str:
    for guess in sorted(guesses, key=len, reverse=True):
        text = (
            replaced(text, as_password(text, guess), mask) if is_plain(guess) else text.replace(guess, mask)
        )
    return text


def asks_for_password(question: str) -> bool:
    """For a page's `prompt()`, whose field has no type to go by."""
    return bool(re.search(rf"(?<![a-z]){LABEL}(?![a-z])", question, re.IGNORECASE))
