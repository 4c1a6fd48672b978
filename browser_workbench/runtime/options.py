"""Where a run's options come from: a flag, the session, the environment, a stored setting."""

import os
from collections.abc import Mapping
from typing import Any, get_origin

from pydantic import ValidationError

from ..protocol.errors import UsageError
from ..protocol.options import RunOptions
from ..protocol.options.base import Kept
from ..protocol.validation import explained


def is_list(name: str) -> bool:
    return get_origin(RunOptions.model_fields[name].annotation) is tuple


def _listed(value: str | list[str] | tuple[str, ...]) -> list[str]:
    parts = [value] if isinstance(value, str) else value
    return [item.strip() for part in parts for item in part.split(",") if item.strip()]


def _marked(values: Mapping[str, Any], *marks: Kept) -> dict[str, Any]:
    fields = RunOptions.model_fields
    return {
        n: v for n, v in values.items() if n in fields and any(mark in fields[n].metadata for mark in marks)
    }


def kept_options(options: RunOptions) -> dict[str, Any]:
    """The part that goes into the session's log."""
    return _marked(options.model_dump(mode="json", exclude_none=True), *Kept)


def resolve_options(
    given: Mapping[str, Any], settings: Mapping[str, Any], kept: Mapping[str, Any]
) -> RunOptions:
    """`kept` is from the session's last run, if it had one."""
    names = RunOptions.model_fields
    environment = {name: os.environ.get(f"BROWSER_WORKBENCH_{name.upper()}") or None for name in names}
    stored = {name: value for name, value in settings.items() if name in names}
    values: dict[str, Any] = {}
    for layer in (stored, _marked(kept, Kept.FALLBACK), environment, _marked(kept, Kept.RESTORED), given):
        values |= {name: value for name, value in layer.items() if value is not None}
    values |= {name: _listed(value) for name, value in values.items() if name in names and is_list(name)}
    try:
        return RunOptions.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{explained(error)}. Correct that option, variable or setting.") from None
