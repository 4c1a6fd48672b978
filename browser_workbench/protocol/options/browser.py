"""Options that choose the browser."""

from typing import Annotated, Literal

from pydantic import Field

from .base import Kept, Options


class BrowserOptions(Options):
    browser: Annotated[Literal["headless", "headed"], Kept.RESTORED] = Field(
        "headless", description="Which browser does the work."
    )
    chromium: str | None = Field(None, description="The executable of a managed browser.")
