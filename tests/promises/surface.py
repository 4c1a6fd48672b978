"""The names that a program can use, one a line, and which of them the manual shows."""

import inspect
import re
from dataclasses import fields, is_dataclass

import typer

import browser_workbench
from browser_workbench.cli.app import build
from browser_workbench.page.actions import HANDLERS
from browser_workbench.protocol.events.base import payload_types
from browser_workbench.protocol.options import RunOptions
from browser_workbench.views.summary import Summary

_CODE = re.compile(r"```.*?```|`[^`\n]+`", re.DOTALL)
_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")


def surface():
    commands = dict(_commands("browser", typer.main.get_command(build())))
    run_options = set(
        _flags(each for each in commands["browser run"].params if each.name in RunOptions.model_fields)
    )
    lines = [f"run options: {flag}" for flag in run_options]
    for name, command in commands.items():
        lines += _command(name, command, run_options)
    return sorted({*lines, *_python(), *_records()})


def broken(promised, lines):
    """The promised lines that no longer hold. To need fewer arguments breaks no program."""
    needs = dict(line.split("needs ") for line in lines if "needs " in line)

    def needs_no_more(line):
        subject, _, then = line.partition("needs ")
        if (now := needs.get(subject)) is None:
            return False
        return (
            int(now) <= int(then) if then.isdigit() else set(_NAME.findall(now)) <= set(_NAME.findall(then))
        )

    return {line for line in set(promised) - set(lines) if not needs_no_more(line)}


def documented(lines, docs):
    """Those of the lines whose every name stands as code on one page of the manual. Only they are promised."""
    pages = [_names_in(page.read_text(encoding="utf-8")) for page in docs.glob("*.md")]
    return [line for line in lines if any(_names_of(line) <= page for page in pages)]


def _names_in(page):
    code = " ".join(_CODE.findall(page))
    names = set(_NAME.findall(code))
    names |= {part for name in names for part in name.split(".")}
    return names | {f"{name}()" for name in re.findall(r"(\w+)\(", code)}


def _names_of(line):
    subject, _, detail = line.partition(": ")
    kind, *words = subject.replace(" is a ", " ").split()
    if kind == "python" and words[0].removeprefix("Browser.") in {each.tool for each in HANDLERS}:
        words = [words[0].removeprefix("Browser.")]  # the page of the page tools describes these methods
    elif kind == "python":
        words = [name for word in words for name in word.replace(".__init__", "()").split(".")]
    elif kind == "run":
        words = []
    is_shape = detail.startswith(("needs ", "async, ", "argument ", "takes "))
    return {*words, *([] if is_shape else detail.split()[:1])}


def _commands(name, command):
    yield name, command
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _flags(options):
    for option in options:
        value = "" if option.is_flag else " VALUE"
        yield from (flag + value for flag in (*option.opts, *option.secondary_opts))


def _command(name, command, run_options):
    places = [each for each in command.params if each.param_type_name == "argument"]
    yield f"{name}: needs {sum(each.required for each in command.params)}"
    yield from (f"{name}: argument {number}" for number in range(1, len(places) + 1))
    flags = set(_flags(each for each in command.params if each not in places))
    if run_options <= flags:
        yield f"{name}: takes the run options"
        flags -= run_options
    yield from (f"{name}: {flag}" for flag in flags)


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
