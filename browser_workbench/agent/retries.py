"""How long to wait after a passing fault, and when to give up."""

import random

from ..models.model import ModelError, RetryableError
from ..protocol.events.model import ModelRetry

ATTEMPTS = 10
FIRST_DELAY_S = 0.5
_LONGEST_DELAY_S = 20.0
_LONGEST_RETRY_AFTER_S = 900.0


def retry_after(error: ModelError, attempt: int) -> ModelRetry:
    """`attempt` counts the failures in a row. A fault that is mended here and now needs no wait."""
    if attempt >= ATTEMPTS:
        raise ModelError(f"{error} Gave up after {attempt} tries. Resume once the provider answers again.")
    delay_s = 0.0
    if isinstance(error, RetryableError):
        asked_s = error.retry_after_s or 0
        if asked_s > _LONGEST_RETRY_AFTER_S:
            raise ModelError(f"{error} It asks for a wait of {asked_s / 60:.0f} minutes. Resume after that.")
        # The jitter keeps the tasks of a batch from all coming back at once.
        delay_s = max(
            asked_s, min(FIRST_DELAY_S * 2 ** (attempt - 1), _LONGEST_DELAY_S) * random.uniform(0.75, 1)
        )
    return ModelRetry(error=str(error), attempt=attempt, delay_s=round(delay_s, 3))
