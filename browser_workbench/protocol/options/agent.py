"""Options of the model and its limits."""

from typing import Annotated

from pydantic import Field

from .base import Kept, Options


class AgentOptions(Options):
    model: Annotated[str | None, Kept.RESTORED] = Field(None, description="The model, as provider:name.")
    base_url: Annotated[str | None, Kept.FALLBACK] = Field(None, description="The provider's base URL.")
    max_turns: Annotated[int, Kept.RESTORED] = Field(
        200, ge=1, description="Stop after this many model turns."
    )
