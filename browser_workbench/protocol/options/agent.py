"""Options of the model and its limits."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from ...util.urls import is_web
from .base import Kept, Options

DEFAULT = "default"
"""In place of a cost limit, it takes back one that was set before."""


class AgentOptions(Options):
    model: Annotated[str | None, Kept.RESTORED] = Field(None, description="The model, as provider:name.")
    base_url: Annotated[str | None, Kept.FALLBACK] = Field(None, description="The provider's base URL.")
    max_turns: Annotated[int, Kept.RESTORED] = Field(
        200, ge=1, title="N", description="Stop after this many model turns."
    )
    max_cost: Annotated[float, Kept.RESTORED] = Field(
        10,
        gt=0,
        title="USD",
        description="Stop once the model has cost this many US dollars; `default` takes it back.",
    )
    max_minutes: Annotated[float, Kept.RESTORED] = Field(
        120, gt=0, description="Stop after working for this long."
    )
    context_window: Annotated[int | None, Kept.RESTORED] = Field(
        None, ge=1, title="TOKENS", description="The model's context window, if not the one it reports."
    )
    vision: Annotated[bool, Kept.RESTORED] = Field(True, description="Show screenshots to the model.")
    output_schema: Annotated[dict[str, Any] | None, Kept.RESTORED] = Field(
        None,
        title="FILE",
        serialization_alias="schema",
        description="A JSON Schema that the result must match.",
    )

    @property
    def has_own_max_cost(self) -> bool:
        """The user set it, if only to the amount that is the default."""
        return "max_cost" in self.model_fields_set

    @property
    def has_own_max_minutes(self) -> bool:
        return "max_minutes" in self.model_fields_set

    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url := url.strip())
        if not is_web(url) or not parts.hostname or parts.port == 0:
            raise ValueError("give a full address, such as http://localhost:8080/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "it is logged, so it may hold no password or query; `browser auth login` keeps keys"
            )
        return url.rstrip("/").removesuffix("/chat/completions")
