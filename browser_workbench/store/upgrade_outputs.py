"""Earlier versions did not say which of an output was their own wording. This tells it from their English.

The patterns are those versions' wording, and must not follow later changes to the tools.
"""

import re
from dataclasses import replace

from ..protocol import effects as fx
from ..protocol.events import Event
from ..protocol.events.tool import ToolFinished

_CUT = r"\n\([\d,]+ characters left out; .*"
_RAN = rf"\A\n(?:exit status -?\d+|still running .*)|\nsaved: .*|\n\(\d+ more files\)|{_CUT}"
_TOOLS: dict[tuple[str, ...], tuple[fx.Origin, str]] = {
    ("browser_script", "python", "exec_command", "write_stdin"): ("computation", _RAN),
    ("read_file",): ("file", r"\n\d+\t|\n\(.*"),
    ("search_files", "list_files"): ("file", r"\A\nin .*|:\d+: |\n\(.*"),
    ("collect",): ("page", r"\n(?:row \d+|last row): |\n(?:repeats left out|columns that|new columns).*"),
    ("fetch",): ("page", r'\n>|"\(\d+ (?:more|keys|items)\)"'),
    ("observe", "js", "cdp", "page_info"): ("page", r"\n\(none\)"),
    ("research",): ("web", r"\A\n.*|\nsource \S+ failed: .*|\nsource \S+:|\n  (?:text:|link) "),
}
_BY_NAME = {name: known for names, known in _TOOLS.items() for name in names}


def with_origin(event: Event) -> Event:
    """Any event of this version's is left as it is."""
    step = event.payload
    if not isinstance(step, ToolFinished):
        return event
    outputs = [each for each in step.effects if isinstance(each, fx.Output)]
    if not outputs or any(each.origin for each in outputs):
        return event
    output = outputs[-1]  # notes on the site come first
    is_outside = bool(re.fullmatch(r"Used .* of .*|Called .*", output.summary))
    known = ("tool", _CUT) if is_outside else _BY_NAME.get(step.name)
    if not known or (output is not step.effects[-1] and step.name != "collect"):
        return event
    said = {
        "origin": known[0],
        "wording": tuple(re.findall(known[1], f"\n{output.text}")),
        "is_table": step.name == "read_file" and output.summary.lower().endswith(".csv"),
    }
    effects = tuple(output.model_copy(update=said) if each is output else each for each in step.effects)
    return replace(event, payload=step.model_copy(update={"effects": effects}))
