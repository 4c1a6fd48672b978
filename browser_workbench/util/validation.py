"""Checking data that comes from outside."""

import math

from pydantic import ValidationError

_DEEPEST = 64


def explained(error: ValidationError) -> str:
    """Pydantic's findings as one readable line."""
    findings = []
    for finding in error.errors():
        place = ".".join(map(str, finding["loc"]))
        message = finding["msg"].removeprefix("Value error, ")
        findings.append(f"{place}: {message}" if place else message)
    return "; ".join(findings)


def is_storable(value: object, depth: int = 0) -> bool:
    """An event that nests too deeply, or holds an infinity, could be written but not read back."""
    if isinstance(value, dict | list):
        inner = value.values() if isinstance(value, dict) else value
        return depth < _DEEPEST and all(is_storable(each, depth + 1) for each in inner)
    return not isinstance(value, float) or math.isfinite(value)
