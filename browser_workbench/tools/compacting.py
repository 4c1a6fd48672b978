"""JSON cut down to what fits a reply, saying where it was cut."""

import json
from collections.abc import Collection
from typing import Any

from ..util.text import shortened

# Items of a list, characters of a text and levels of nesting, from generous to bare.
_CUTS = ((200, 2000, 20), (50, 400, 12), (20, 200, 8), (10, 120, 6), (5, 80, 5), (2, 60, 4), (1, 40, 3))
_EMPTY: tuple[Any, ...] = (None, "", [], {})


def compact(value: Any, budget: int) -> tuple[str, bool]:
    """The text, and whether it holds everything but the empty values."""
    whole = _dumped(_cut(value, 10**9, 10**9, 100))
    text = whole
    for cut in _CUTS:
        if len(text) > budget:
            text = _dumped(_cut(value, *cut))
    return shortened(text, budget), len(whole) <= budget


def only_fields(value: Any, fields: Collection[str]) -> Any:
    """The values under these keys, at any depth, with the way to them. None if there are none."""
    if isinstance(value, dict):
        kept = {key: each if key in fields else only_fields(each, fields) for key, each in value.items()}
        return {key: each for key, each in kept.items() if each is not None} or None
    if isinstance(value, list):
        return [each for item in value if (each := only_fields(item, fields)) is not None] or None
    return None


def _cut(value: Any, items: int, characters: int, depth: int) -> Any:
    if isinstance(value, str):
        return shortened(value, characters)
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        return f"({len(value)} {'keys' if isinstance(value, dict) else 'items'})"
    if isinstance(value, list):
        rest = [f"({len(value) - items} more)"] if len(value) > items else []
        return [_cut(each, items, characters, depth - 1) for each in value[:items]] + rest
    filled = [(key, each) for key, each in value.items() if each not in _EMPTY]
    most = max(items, 30)
    kept = {key: _cut(each, items, characters, depth - 1) for key, each in filled[:most]}
    return kept | ({"…": f"({len(filled) - most} more)"} if len(filled) > most else {})


def _dumped(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
