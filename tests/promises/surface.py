"""What programs can be written against, one promise a line."""

import inspect
from dataclasses import fields, is_dataclass

import typer

import browser_workbench
from browser_workbench.cli.app import build
from browser_workbench.page.actions import HANDLERS
from browser_workbench.protocol.events.base import payload_types
from browser_workbench.views.summary import Summary


def surface():
    lines = [*_command("browser", typer.main.get_command(build())), *_python(), *_records()]
    return sorted(set(lines))


def _command(name, command):
    places = [each for each in command.params if each.param_type_name == "argument"]
    yield f"{name}: needs {sum(each.required for each in command.params)}"
    yield from (f"{name}: argument {number}" for number in range(1, len(places) + 1))
    for option in (each for each in command.params if each not in places):
        value = "" if option.is_flag else " VALUE"
        yield from (f"{name}: {flag}{value}" for flag in (*option.opts, *option.secondary_opts))
    for word, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {word}", inner)


def _python():
    for name in browser_workbench.__all__:
        thing = getattr(browser_workbench, name)
        if inspect.ismodule(thing):
            yield from (f"python {name}.{each}" for each in thing.__all__)
            continue
        ours = [base for base in thing.__mro__ if base.__module__.startswith("browser_workbench")]
        yield f"python {name}"
        yield from (f"python {name} is a {base.__name__}" for base in ours[1:] if issubclass(base, Exception))
        yield from (f"python {name}.{each.name}" for each in (fields(thing) if is_dataclass(thing) else ()))
        members = {member for base in ours for member in vars(base)}
        for member in (each for each in members if each == "__init__" or not each.startswith("_")):
            yield f"python {name}.{member}"
            if inspect.isfunction(function := getattr(thing, member, None)):
                yield from _parameters(f"python {name}.{member}", function)


def _parameters(name, function):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    needed = [each.name for each in parameters if each.default is each.empty and "VAR" not in each.kind.name]
    yield f"{name}: {'async, ' * inspect.iscoroutinefunction(function)}needs ({', '.join(needed)})"
    for number, each in enumerate(parameters, 1):
        yield f"{name}: {each.name}" + f" at {number}" * (each.kind <= each.POSITIONAL_OR_KEYWORD)


def _records():
    records = {f"action {each.tool}": each for each in HANDLERS} | {"result": Summary}
    for name, record in (records | {f"event {name}": each for name, each in payload_types().items()}).items():
        yield name
        yield from (f"{name}: {field}" for field in record.model_fields)
