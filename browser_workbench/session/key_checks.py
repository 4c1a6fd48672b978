"""A key in a variable was given for its caller's server. A session's own base URL gets only the key that it had."""

from collections.abc import Mapping
from typing import Any

from ..models.keys import key_checks
from ..models.providers import split_choice
from ..protocol.options import RunOptions
from ..util.errors import UsageError

_RECORDED = "key_checks"


def recorded_checks() -> dict[str, Any]:
    """For the options that a run stores."""
    return {_RECORDED: checks} if (checks := key_checks()) else {}


def check_resumed(options: RunOptions, kept: Mapping[str, Any], own_url: str | None) -> None:
    """`own_url` is the base URL that the caller would have had without the session."""
    provider, _ = split_choice(options.model)
    ours = key_checks().get(provider.name)
    if (
        ours
        and options.base_url not in (own_url, None)
        and ours != kept.get(_RECORDED, {}).get(provider.name)
    ):
        raise UsageError(
            f"This session's model is at {options.base_url}, and it did not run with the key that is now in "
            f"{provider.key_variable}. Pass --base-url with the server that this key is for, or unset it."
        )


def check_redirected(options: RunOptions, kept: Mapping[str, Any]) -> None:
    """For a change of model in a run of another process, which would send its own key."""
    provider, _ = split_choice(options.model)
    theirs = kept.get(_RECORDED, {}).get(provider.name)
    is_same = str(kept.get("model")).startswith(f"{provider.name}:") and options.base_url == kept.get(
        "base_url"
    )
    if theirs and not is_same and theirs != key_checks().get(provider.name):
        raise UsageError(
            f"The session runs in another process, whose {provider.key_variable} was not given for that "
            "server. Stop it with `browser cancel`, then resume it with these options."
        )
