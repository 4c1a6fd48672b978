"""The options of a run. A field here is a flag, an environment variable and a stored setting."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from .agent import AgentOptions
from .base import Kept
from .browser import BrowserOptions
from .rules import RuleOptions


class RunOptions(RuleOptions, BrowserOptions, AgentOptions):
    output_dir: Annotated[Path | None, Kept.FALLBACK] = Field(
        None, description="Where each session's output folder is made."
    )
    pictures: Annotated[bool, Kept.FALLBACK] = Field(
        False, description="Keep pictures of the steps for replay and reports, as the workbench does."
    )
    cwd: Annotated[Path, Kept.RESTORED] = Field(Path(), description="The working folder.")
