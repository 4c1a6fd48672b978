"""A step and its check, in words for someone who has never seen a routine's file."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ..protocol.routines import StepLine
from ..util.passwords import PLACEHOLDER as SECRET
from ..util.text import one_line
from .steps import Locator, Position, Step, number_of, walk
from .templates import ROW, rewritten

NO_PROOF = (
    "No proof: it sends something, and nothing shows that the site took it. A replay ends as unverified."
)
_NOUNS = {
    **dict.fromkeys(("textbox", "spinbutton"), "field"),
    **dict.fromkeys(("combobox", "listbox"), "list"),
    **dict.fromkeys(("menuitem", "menuitemcheckbox", "menuitemradio"), "menu item"),
    **dict.fromkeys(("listitem", "treeitem", "generic"), "item"),
    **dict.fromkeys(("cell", "gridcell", "rowheader"), "cell"),
    **dict.fromkeys(("alert", "status"), "message"),
    **dict.fromkeys(("radio", "option"), "option"),
    "searchbox": "search field",
    "checkbox": "box",
    "columnheader": "column heading",
    "alertdialog": "dialog",
    "img": "picture",
    "iframe": "frame",
}
_NAMES = ("name", "label", "text", "has")
_MARKS = ("hint", "field", "test_id", "id", "href", "css")
_PLACES = {
    "column": "in the column {}",
    "section": "in {}",
    "heading": "under the heading {}",
    "after": "after {}",
    "frame": "in the frame {}",
}
_EXPECTED = {
    "text": "the page says {}",
    "no_text": "the page does not say {}",
    "message": "a new message says {}",
    "shows": "the page now shows {}",
    "url": "the address is {}",
    "title": "the page's title is {}",
    "dialog": "a dialog says {}",
    "download": "a file is downloaded",
    "changed": "the page changes",
    "no_alert": "no alert is shown",
}
_MOVES = {"back": "Go back", "forward": "Go forward", "reload": "Reload the page"}
_CALLS = {
    "collect": "Collect the list",
    "fetch": "Fetch",
    "browser_script": "Run a script",
    "run_code": "Run code",
    "run_routine": "Run another routine",
    "exec_command": "Run a command",
    "click": "Click a point on the page",
    "drag": "Drag between points on the page",
    "scroll": "Scroll at a point on the page",
}


def lines_of(steps: tuple[Step, ...]) -> Iterator[tuple[Position, StepLine]]:
    """A line for each step, numbered as a replay's messages number it."""
    for position, step in walk(steps):
        depth = len(position) // 2 - 1
        if position[-2:] == ("else", 0):
            yield position[:-1], StepLine(depth=depth - 1, words="Otherwise:")
        yield position, line_of(step).model_copy(update={"number": number_of(position), "depth": depth})


def line_of(step: Step) -> StepLine:
    return StepLine(
        words=step_words(step),
        check=_check_words(step),
        sends=step.sends,
        unverified=step.unverified,
        treatment="optional" if step.optional else "keep",
    )


def step_words(step: Step) -> str:
    target = target_words(step.locator) if step.locator else ""
    within = f" in {target_words(step.within)}" if step.within else ""
    match step.verb:
        case "navigate":
            return _MOVES.get(step.navigate or "") or f"Open {_plain(step.navigate or '', 120)}"
        case "click":
            return _click_words(step, target)
        case "check" | "uncheck":
            is_choice = step.locator and "radio" in (step.locator.role or "")
            return f"{'Choose' if is_choice else 'Tick' if step.check else 'Untick'} {target}"
        case "type":
            typed = f"{'Add' if step.append else 'Type'} {_typed(step.text or '')} {'to' if step.append else 'into'}"
            return f"{typed if step.text else 'Empty'} {target}{', and press Enter' * bool(step.submit)}"
        case "select":
            return f"Choose {_listed(step.values or ())} in {target}"
        case "press":
            keys = _typed(step.press or "") if SECRET.search(step.press or "") else _plain(step.press or "")
            return f"Press {keys}" + (f" in {target_words(step.focus)}" if step.focus else "")
        case "hover":
            return f"Point at {target}"
        case "drag":
            moves = [(step.dx, "left", "right"), (step.dy, "up", "down")]
            by = " and ".join(f"{abs(far):g} pixels {ways[far > 0]}" for far, *ways in moves if far)
            return " ".join(
                filter(None, ["Drag", target, f"to {target_words(step.to)}" if step.to else "", by])
            )
        case "select_text":
            return f"Select the text {_quoted(step.select_text or '')}{within}"
        case "scroll":
            return f"Scroll {step.scroll}{within}"
        case "upload":
            return f"Upload {_listed(step.paths or ())} with {target}"
        case "save":
            return f"Save {target or 'the page'} as a file"
        case "dialog":
            answer = f" with {_typed(step.text)}" if step.text else ""
            return f"Answer the dialog with OK{answer}" if step.dialog == "accept" else "Cancel the dialog"
        case "tabs":
            tab = f"tab {step.tab}" if step.tab else "this tab"
            new = "Open a new tab" + (f" at {_plain(step.url, 120)}" if step.url else "")
            return {"new": new, "switch": f"Go to {tab}", "close": f"Close {tab}"}[step.tabs or ""]
        case "wait" if step.text or step.gone:
            parts = {"shows": step.text, "no longer shows": step.gone}
            return f"Wait until the page {' and '.join(f'{k} {_quoted(text)}' for k, text in parts.items() if text)}"
        case "wait":
            return f"Wait {step.wait:g} seconds"
        case "read":
            return f"Read {target}, and call it {step.as_}"
        case "call":
            return _call_words(step.call or "", step.with_ or {})
        case "if":
            return f"If {target} is there:"
        case "for_each":
            return _loop_words(step)
    return f"Wait until {_expected(step)}"


def target_words(locator: Locator) -> str:
    noun = _NOUNS.get(locator.role or "", locator.role or ("control" if locator.name else "text"))
    given = (locator.any_of.as_data() if locator.any_of else {}) | locator.as_data()
    if locator.section == locator.name:
        given.pop("section", None)
    if called := next((given[key] for key in _NAMES if given.get(key, "") not in ("", "${*}")), None):
        parts = [f"the {noun} {_quoted(called)}"]
    elif marked := next((given[key] for key in _MARKS if given.get(key)), None):
        parts = [f"the {noun} marked {_quoted(marked)}"]
    else:
        parts = [f"the {noun}"]
    parts += ["that has just opened"] * locator.opened + ["that has the focus"] * locator.focused
    parts += [f"number {locator.cell}"] if locator.cell else []
    if row := [text for text in locator.row if text != ROW]:
        parts.append(f"{'with' if locator.role == 'row' else 'in the row with'} {_listed(row)}")
    elif locator.row:
        parts.append("in that row")
    parts += [words.format(_quoted(text)) for key, words in _PLACES.items() if (text := given.get(key))]
    parts += [f"only under a heading with {_listed(locator.under)}"] if locator.under else []
    parts += [f"only beside {_listed(locator.beside)}"] if locator.beside else []
    parts += ["in the pop-up"] if locator.overlay and not locator.section else []
    return " ".join([*parts, *([f"(number {locator.nth} of its kind)"] if locator.nth else [])])


def _click_words(step: Step, target: str) -> str:
    how = {"right": "Right-click", "middle": "Middle-click"}.get(step.button or "")
    how = how or {2: "Double-click", 3: "Triple-click"}.get(step.count or 1, "Hold" if step.hold else "Click")
    held = f", holding {'+'.join(step.modifiers)}" if step.modifiers else ""
    return f"{how} {target}{held}{', unless an earlier run got its file' * step.once}"


def _call_words(tool: str, given: dict[str, Any]) -> str:
    words = _CALLS.get(tool, f"Use the tool {tool}")
    if subject := next((given[key] for key in ("url", "cmd", "code", "query") if key in given), None):
        words += f" {_quoted(str(subject))}"
    return words + (f" into {_quoted(str(given['file']))}" if "file" in given else "")


def _loop_words(step: Step) -> str:
    assert step.for_each
    rows = f" with {_listed(step.for_each.row)}" if step.for_each.row else ""
    control = target_words(step.for_each.model_copy(update={"row": ()}))
    having = "" if control == "the row" else f" that has {control}"
    paging = f", turning pages with {target_words(step.next)}" if step.next else ""
    return f"For each row{rows}{having}{paging}:"


def _check_words(step: Step) -> str:
    if step.unverified:
        return NO_PROOF
    if step.verb == "expect" or not step.expect:
        return "Sends something to the site, with no check." if step.sends else ""
    return f"{'Sends something to the site. ' * step.sends}Check: {_expected(step)}."


def _expected(step: Step) -> str:
    expect = step.expect
    assert expect
    given = expect.as_data()
    parts = [words.format(_quoted(str(given[key]))) for key, words in _EXPECTED.items() if given.get(key)]
    parts += [f"the address has {key}={_plain(value)}" for key, value in (expect.query or {}).items()]
    parts += {"row": ["its row goes"], "control": ["what was pressed goes"], None: []}[expect.gone]
    parts += (
        [f"the site answers as it did before (status {expect.request.split()[1]})"] if expect.request else []
    )
    if expect.target:
        states = [f"holds {_quoted(expect.value)}"] if expect.value is not None else []
        states += [] if expect.checked is None else ["is ticked" if expect.checked else "is not ticked"]
        states += (
            [] if expect.count is None else [f"is there {expect.count} times" if expect.count else "is gone"]
        )
        parts.append(f"{target_words(expect.target)} {' and '.join(states) or 'is there'}")
    return ", and ".join(parts)


def _plain(template: str, limit: int = 60) -> str:
    """`{name}` for a parameter, and `…` for any text."""

    def shown(match: re.Match[str]) -> str:
        return {"*": "…", "$": "$"}.get(match[1], f"{{{match[1]}}}")

    return one_line(rewritten(template, str, shown), limit)


def _quoted(template: str) -> str:
    plain = _plain(template)
    return plain if re.fullmatch(r"\$\{\w+\}", template) else f"“{plain}”"


def _typed(text: str) -> str:
    return f"the stored secret “{secret[1]}”" if (secret := SECRET.fullmatch(text)) else _quoted(text)


def _listed(texts: Iterable[str]) -> str:
    return " and ".join(map(_quoted, texts)) or "nothing"
