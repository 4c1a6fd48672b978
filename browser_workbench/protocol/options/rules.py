"""Options that grant or restrict."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from ...util.urls import domain_named
from .base import Kept, Options

KINDS = {
    "script": "run Python, and JavaScript in the page",
    "shell": "run commands",
    "files": "use files that you did not name",
    "claim": "take over your tabs",
    "site": "visit sites that you did not name",
    "act": "act on sites that are set to ask first",
    "irreversible": "pay, send or delete in your browser",
}
"""Each kind of permission, and what it lets the agent do. `mcp:SERVER` is one more for each server."""


def extent_of(kind: str, subject: str) -> str:
    """What a lasting answer would cover, in people's words."""
    if kind == "files":
        direction, _, place = subject.partition(" ")
        return f"{'writing' if direction == 'write' else 'reading'} {place}"
    return {
        "script": "any script",
        "shell": "any command",
        "claim": "taking over any tab",
        "site": f"visiting {subject}",
        "act": f"any action on {subject}",
        "irreversible": f"paying, sending and deleting on {subject}",
    }.get(kind, f"any tool of {kind.removeprefix('mcp:')}")


def permission_named(written: str) -> str:
    if written.lower() in KINDS:
        return written.lower()
    if written.startswith("mcp:") and written != "mcp:":
        return written
    raise ValueError(f"{written!r} is not a permission; choose from {', '.join(KINDS)} and mcp:SERVER")


Domains = tuple[Annotated[str, AfterValidator(domain_named)], ...]


class RuleOptions(Options):
    allow: tuple[Annotated[str, AfterValidator(permission_named)], ...] = Field(
        (), title="kind", description=f"Grant without asking: {', '.join(KINDS)}, mcp:SERVER."
    )
    allow_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Visit only this domain and its subdomains. Repeatable."
    )
    block_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Never contact this domain or its subdomains. Repeatable."
    )
    read_only_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Read this domain, but never click or type there. Repeatable."
    )
    ask_domain: Annotated[Domains, Kept.BINDING] = Field(
        (), description="Ask before each action on this domain. Repeatable."
    )
    mode: Annotated[Literal["bounded", "standard"], Kept.BINDING] = Field(
        "standard",
        description="`bounded` offers the page tools only; `standard` offers all, behind approval.",
    )
    dangerously_unrestricted: bool = Field(
        False, description="Grant every permission. A hostile page may then do whatever you can."
    )
    mcp_config: Path | None = Field(
        None, title="file", description="A JSON file of `mcpServers`. Default: mcp.json in the state folder."
    )

    @field_validator("mode", mode="before")
    @classmethod
    def _names_the_danger(cls, mode: object) -> object:
        if mode == "unrestricted":
            raise ValueError("that mode has a flag of its own, --dangerously-unrestricted")
        return mode
