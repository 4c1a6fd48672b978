"""How hard a model is asked to think, and whether to tell its thoughts. What a provider refuses is asked no more."""

import re

from ..protocol.options import DEFAULT, Effort
from ..util.text import one_line
from .model import ModelError, Rejected

COMMON_LEVEL: dict[Effort, Effort] = {"off": "low", "minimal": "low", "xhigh": "high", "max": "high"}
"""For the levels that only some models have, the nearest that nearly all do."""
_ABOUT_SUMMARIES = re.compile(r"summar|\bdisplay\b|include_?thoughts", re.IGNORECASE)
_ABOUT_EFFORT = re.compile(r"reasoning|think|effort", re.IGNORECASE)


class Reasoning:
    def __init__(self, model: str, effort: Effort, *, summaries: bool) -> None:
        """`summaries` is for a provider that tells the model's thoughts only when asked."""
        self.effort, self.summaries = effort, summaries
        self._model, self._chosen = model, effort
        self._refusal: str | None = None

    def give_way(self, error: ModelError) -> bool:
        """True if the provider refused something of ours, so that the same request may now pass."""
        if not isinstance(error, Rejected):
            return False
        reason = error.reason.replace(self._model, "")
        is_about_effort = bool(_ABOUT_EFFORT.search(reason))
        if self.summaries and _ABOUT_SUMMARIES.search(reason):  # OpenAI has none for an unverified account
            self.summaries = False
        elif is_about_effort and self.effort != DEFAULT:
            self.effort = COMMON_LEVEL.get(self.effort, "default")
            self._refusal = self._refusal or one_line(error.reason).rstrip(".")
        elif is_about_effort and self.summaries:
            self.summaries = False
        else:
            return False
        return True

    def take_warning(self) -> str | None:
        """Once, for a choice of the user's that could not be kept."""
        refusal, self._refusal = self._refusal, None
        instead = "its default" if self.effort == DEFAULT else self.effort
        return (
            refusal
            and f"{self._model} does not take the reasoning effort {self._chosen} ({refusal}). It runs at {instead}."
        )
