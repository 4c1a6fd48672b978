"""Reading and changing the stored options."""

import difflib
import re
from dataclasses import dataclass
from typing import Any, Literal

from ..models.providers import split_choice
from ..protocol.environment import Environment
from ..protocol.options import RunOptions
from ..session.options import from_environment, resolve_options, validated
from ..store import Store
from ..util.errors import UsageError
from ..util.text import one_line

# A password or a query in an address, or a header's value.
_HOLDS_A_KEY = re.compile(r"(?<=://)[^/@\s]+(?=@)|(?<=\?)\S*=\S*")
_HIDDEN = "(hidden)"


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    value: Any
    source: Literal["environment", "stored", "default"]


def setting_named(written: str) -> str:
    names = {field.serialization_alias or name: name for name, field in RunOptions.model_fields.items()}
    name = written.strip().lstrip("-").lower().replace("-", "_")
    if name in names or name in RunOptions.model_fields:
        return names.get(name, name)
    if "key" in name:
        raise UsageError("Keys are not settings. Run `browser auth login PROVIDER`.")
    near = "".join(
        f"Did you mean {each.replace('_', '-')}? " for each in difflib.get_close_matches(name, names, 1)
    )
    raise UsageError(
        f"There is no setting {one_line(written, 60)!r}. {near}`browser config show` lists them."
    )


def variable_options(environment: Environment) -> set[str]:
    """The names of the options that the caller's variables choose."""
    return set(from_environment(environment))


async def in_force(store: Store, environment: Environment) -> list[Setting]:
    stored, chosen = await store.settings.all(), from_environment(environment)
    values = resolve_options({}, stored, {}, environment).model_dump(mode="json")
    return [
        Setting(
            RunOptions.model_fields[name].serialization_alias or name,
            _masked(name, value),
            "default"
            if value is None
            else "environment"
            if name in chosen
            else "stored"
            if name in stored
            else "default",
        )
        for name, value in values.items()
    ]


async def store_setting(store: Store, written: str, text: str, environment: Environment) -> list[str]:
    """Returns what the user should know of the effect."""
    name, stored, remarks = setting_named(written), await store.settings.all(), []
    if _masked(name, text) != text:
        raise UsageError(
            f"That may hold a key, and keys are never stored. Set BROWSER_WORKBENCH_{name.upper()} instead."
        )
    options = validated({name: text}, environment)
    if name == "model":
        provider, before = split_choice(text)[0].name, stored.get("model", text).partition(":")[0]
        if provider != before and "base_url" in stored:
            await store.settings.unset("base_url")
            remarks.append(
                f"The stored base-url was {before}'s, so it is unset. Set it again if {provider} needs one."
            )
    await store.settings.set(name, options.model_dump(mode="json")[name])
    if name in from_environment(environment):
        remarks.append(f"BROWSER_WORKBENCH_{name.upper()} is set, and is used instead for as long as it is.")
    return remarks


def _masked(name: str, value: Any) -> Any:
    if value and name.endswith("header"):
        return _HIDDEN
    return _HOLDS_A_KEY.sub(_HIDDEN, value) if isinstance(value, str) else value
