"""Keeping outside text harmless."""

import json
import re

_SURROGATE = re.compile("[\ud800-\udfff]")
_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_MARKER = re.compile(r"\[(ref|tab|more cursor)=")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def well_formed(text: str) -> str:
    """A lone surrogate cannot be stored, and makes providers reject every later request."""
    return _SURROGATE.sub("\ufffd", text)


def printable(text: str) -> str:
    """Text for a terminal or XML: no escape codes, control characters or direction overrides."""
    return _CONTROL.sub("", _ESCAPE_SEQUENCE.sub("", well_formed(text)))


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int = 200) -> str:
    return shortened(" ".join(printable(text).split()), limit)


def quoted(text: str, limit: int = 200) -> str:
    """Page text inside a reply, where it must not be able to start a line."""
    return json.dumps(defused(one_line(text, limit)), ensure_ascii=False)


def defused(text: str) -> str:
    """Page text that cannot pass for one of a reply's markers."""
    return _MARKER.sub(r"[\1 =", text)
