"""Options that grant or restrict."""

from pydantic import Field

from .base import Options


class RuleOptions(Options):
    allow: tuple[str, ...] = Field((), description="Kinds of permission to grant without asking.")
