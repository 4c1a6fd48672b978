"""Pydantic's findings as one readable line."""

from pydantic import ValidationError


def explained(error: ValidationError) -> str:
    findings = []
    for finding in error.errors():
        place = ".".join(map(str, finding["loc"]))
        message = finding["msg"].removeprefix("Value error, ")
        findings.append(f"{place}: {message}" if place else message)
    return "; ".join(findings)
