"""Where a run's options come from: a flag, the session, the environment, a stored setting."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_origin

from pydantic import ValidationError

from ..models.keys import key_checks
from ..models.providers import PROVIDERS, split_choice
from ..protocol.environment import Environment
from ..protocol.events.model import EffortChosen, ModelChosen
from ..protocol.events.session import SessionImported, SessionStarted
from ..protocol.options import DEFAULT, Kept, RunOptions, kept_address, overlaid
from ..tools.results import load_schema
from ..util.errors import UsageError
from ..util.validation import explained

if TYPE_CHECKING:
    from ..store import Store

Layer = Mapping[str, Any]
_COST_CHOSEN = "max_cost_chosen"
_KEY_CHECKS = "key_checks"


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
    kept = _marked(options.model_dump(mode="json", exclude_none=True), *Kept) | kept_address(options)
    return kept | ({_COST_CHOSEN: True} if options.has_own_max_cost else {})


def _provider(model: object) -> str:
    return str(model).partition(":")[0]


def _of_the_model(
    model: object, given: Layer, variables: Layer, kept: Layer, stored: Layer, environment: Environment
) -> dict[str, Any]:
    """What was set beside another model does not apply to this one. Above all, its key goes to no other's server."""
    provider = PROVIDERS.get(_provider(model))
    has_own_url = provider and environment.get(provider.url_variable)  # the key's variable came with that one
    urls = (
        layer.get("base_url")
        for layer in ((given, variables) if has_own_url else (given, variables, kept, stored))
        if _provider(layer.get("model") or model) == _provider(model)
    )
    windows = (
        layer.get("context_window")
        for layer in (given, kept, variables, stored)
        if (layer.get("model") or model) == model
    )
    return {
        "base_url": next(filter(None, urls), None),
        "context_window": next((window for window in windows if window is not None), None),
    }


async def kept_by(store: "Store", session_id: str) -> dict[str, Any]:
    """The options of the session's last run, and the model chosen since."""
    kept: dict[str, Any] = {}
    types = (SessionStarted, SessionImported, ModelChosen, EffortChosen)
    for event in await store.events.read(session_id, types=types):
        match event.payload:
            case SessionStarted(options=options):
                kept = options
            case SessionImported():
                kept = {}
            case ModelChosen(model=model, base_url=base_url):
                kept = kept | {"model": model, "base_url": base_url, "context_window": None}
            case EffortChosen(effort=effort):
                kept = kept | {"reasoning_effort": effort}
    return kept


def resolve_options(
    given: Mapping[str, Any], settings: Mapping[str, Any], kept: Mapping[str, Any], environment: Environment
) -> RunOptions:
    """`kept` is from the session's last run, if it had one."""
    names = RunOptions.model_fields
    variables = from_environment(environment)
    stored = {name: value for name, value in settings.items() if name in names}
    values: dict[str, Any] = {}
    restored = _marked(kept, Kept.RESTORED) | {"cdp": kept.get("cdp")}
    if restored.get("max_cost") == names["max_cost"].default and not kept.get(_COST_CHOSEN):
        del restored["max_cost"]
    for layer in (stored, _marked(kept, Kept.FALLBACK), variables, restored, given):
        values = overlaid(values, {name: value for name, value in layer.items() if value is not None})
    if values.get("max_cost") == DEFAULT:
        del values["max_cost"]
    values |= _of_the_model(values.get("model"), given, variables, kept, stored, environment)
    return validated({"cwd": environment.folder} | values, environment)


def from_environment(environment: Environment) -> dict[str, str]:
    found = {
        name: environment.variables.get(f"BROWSER_WORKBENCH_{name.upper()}")
        for name in RunOptions.model_fields
    }
    return {name: value for name, value in found.items() if value}


def output_root(options: RunOptions, environment: Environment) -> Path:
    """Where the sessions' output folders are made."""
    return options.output_dir or environment.downloads_folder / "browser-workbench"


def validated(values: dict[str, Any], environment: Environment) -> RunOptions:
    """Its paths are absolute, so that they mean the same in any process."""
    names = RunOptions.model_fields
    if values.get("output_schema") is not None:
        values["output_schema"] = load_schema(values["output_schema"], environment.folder)
    values |= {name: _listed(value) for name, value in values.items() if name in names and is_list(name)}
    try:
        options = RunOptions.model_validate(values)
    except ValidationError as error:
        raise UsageError(f"{explained(error)}. Correct that option, variable or setting.") from None
    return options.model_copy(
        update={name: environment.path(path) for name, path in options if isinstance(path, Path)}
    )


def recorded_checks(environment: Environment) -> dict[str, Any]:
    """For the options that a run stores."""
    return {_KEY_CHECKS: checks} if (checks := key_checks(environment)) else {}


def check_resumed(
    options: RunOptions, kept: Mapping[str, Any], own_url: str | None, environment: Environment
) -> None:
    """A key in a variable is for its caller's server, so a session's own base URL gets only the key that it had.

    `own_url` is the base URL that the caller would have had without the session.
    """
    provider, _ = split_choice(options.model)
    ours = key_checks(environment).get(provider.name)
    if (
        ours
        and options.base_url not in (own_url, None)
        and ours != kept.get(_KEY_CHECKS, {}).get(provider.name)
    ):
        raise UsageError(
            f"This session's model is at {options.base_url}, and it did not run with the key that is now in "
            f"{provider.key_variable}. Pass --base-url with the server that this key is for, or unset it."
        )


def check_redirected(options: RunOptions, kept: Mapping[str, Any], environment: Environment) -> None:
    """For a change of model in a live run, which would send the key of its own caller."""
    provider, _ = split_choice(options.model)
    theirs = kept.get(_KEY_CHECKS, {}).get(provider.name)
    is_same = str(kept.get("model")).startswith(f"{provider.name}:") and options.base_url == kept.get(
        "base_url"
    )
    if theirs and not is_same and theirs != key_checks(environment).get(provider.name):
        raise UsageError(
            f"The session runs in another process, whose {provider.key_variable} was not given for that "
            "server. Stop it with `browser cancel`, then resume it with these options."
        )
