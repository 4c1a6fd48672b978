"""`RunOptions` as flags."""

from typing import Any, get_origin

from ..protocol.options import RunOptions


def flag_of(name: str) -> str:
    return "--" + (RunOptions.model_fields[name].serialization_alias or name).replace("_", "-")


def negated_flag_of(name: str) -> str:
    """For a switch that is on by default."""
    return f"--no{flag_of(name)[1:]}"


def options_in(words: list[str], *own: str) -> dict[str, Any] | None:
    """The options that the words choose, and the values of a command's `own` flags, under those flags.

    None for any other word, or a missing value. The command line's own parser explains those.
    """
    fields = RunOptions.model_fields
    names = {flag_of(name): name for name in fields} | {flag: flag for flag in own}
    switches = {flag_of(name): (name, True) for name in fields if fields[name].annotation is bool}
    switches |= {negated_flag_of(name): (name, False) for name in fields if fields[name].default is True}
    found: dict[str, Any] = {}
    remaining = iter(words)
    for word in remaining:
        flag, has_value, attached = word.partition("=")
        if word in switches:
            found.update([switches[word]])
            continue
        value = attached if has_value else next(remaining, None)
        if flag not in names or flag in switches or value is None:
            return None
        name = names[flag]
        is_list = name in fields and get_origin(fields[name].annotation) is tuple
        found[name] = [*found.get(name, ()), value] if is_list else value
    return {name: found[name] for name in names.values() if name in found}
