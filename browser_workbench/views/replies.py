"""Effects as text: the reply that a model reads, and the summary that people read. Nothing parses either."""

import json
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from ..protocol import effects as fx
from ..protocol.effects import Effect, Problem
from ..protocol.elements import Target
from ..protocol.refusals import Refusal
from ..util.text import defused, one_line, quoted
from .outline import outline
from .snapshot import render
from .wording import counted

_PROBLEMS: dict[Problem, str] = {
    "text_cut": "the field cut the text after {count} characters{it_reads}",
    "text_differs": "the field does not hold the text as typed{it_reads}",
    "line_differs": "the field does not hold the text as typed; line {count} reads {found}",
    "text_reformatted": "the field shows the text as {found}",
    "text_lost": "the page reloaded, and the field no longer holds the text{it_reads}",
    "text_at_risk": "the page began to leave during the typing; if it leaves, type the text again",
    "text_invalid": "the field finds this invalid: {found}",
    "line_breaks_dropped": "this field holds one line, so line breaks were left out; `submit` presses Enter",
    "secret_not_sent": "the focus left the text fields, so the secret and the keys after it were not sent",
    "still_checked": "the {subject} is still checked",
    "still_unchecked": "the {subject} is still unchecked",
    "choice_changed": "the page changed the choice to {found}",
    "choice_not_shown": "the list does not show {found} as chosen",
    "choice_kept": "the list still holds {found} too",
    "list_open": "the list stayed open, so the page may not have taken the choice yet",
    "no_page": "that address gave no page, so the tab stayed where it was",
    "tab_replaced": "the earlier tab was lost, so this is a new one [tab={subject}]",
    "picture_cut": "the picture ends {count} pixels down the page; scroll for the rest",
    "rows_not_printed": "a list here draws only the rows in view, so the PDF lacks the others; "
    "`format` png, or `collect`, gets them",
    "scroll_at_end": "it is already at the {subject}",
    "wheel_only": "nothing here has a scroll bar, so only the mouse wheel was turned",
    "wheel_taken": "it takes the mouse wheel for itself, as a map does; `pages` 0.15 is about one notch",
    "click_lost": "the {subject} went away or was disabled as the mouse went down on it, so it got no click",
    "drag_had_no_effect": "nothing came of the drag: the page is laid out as before, and sent no request",
    "selection_differs": "the selection is now {found}",
    "interrupted": "cut short by the user",
    "site_needs_approval": "`navigate` asks for {subject}",
    "form_not_sent": "nothing was sent to {subject}, which the user has only now allowed; repeat the action",
    "rows_missing": "the page says that the list has {count:,} rows",
    "columns_missing": "columns that the grid declares but does not draw were left out: {count}",
    "rows_in_doubt": "left out, since they are not built like the rows: {count:,}, such as {found}",
    "twins_kept": "rows that equal one from an earlier page, and were kept: {count:,}",
    "cells_cut": "rows with a cell that was cut at 1,000,000 characters: {count:,}",
    "fields_missing": "the answer has none of those fields",
    "repeat_after_sign_in": "the page's request was turned away before this; repeat the action, or reload",
    "no_location": "the page was told that the place is unknown; accept with `text`, or the user can set --location",
    "clipboard_empty": "this task has copied nothing, and the user's own clipboard is not read",
    "user_is_asked": "the browser is asking the user; `wait` for what follows, since acting closes its prompt",
    "link_passed_on": "the link went to the browser in a tab of the user's, where it may ask them once more",
    "no_other_programs": "a browser with no window opens no other program, so nothing was started",
    "needs_person": "only a person at the browser can answer that, so it was dismissed; take another way, or ask the user",
    "unverified": "nothing shows that the site accepted {subject}; look for its effect, and do not repeat it blindly",
    "answer_cut": "not all is shown; the whole answer ({count:,} bytes) is in {subject}",
}
_DOWNLOADS = {
    "saved": "saved as {path} ({size} bytes)",
    "lost": "failed: {reason}",
    "coming": "is still coming; `wait`, and a later reply will give its path",
    "asking": "is still coming: the browser is asking the user where to save it, or whether to keep it. "
    "They have been told. Do not ask for it again; `wait`",
}
_ACCEPTING = {
    "sign_in": "accept with `dialog`, text NAME:PASSWORD",
    "location": "accept with `dialog`, text LATITUDE,LONGITUDE",
    "print": "accept with `dialog` to save a PDF",
    "save_picker": "accept with `dialog` to download it",
    "folder_picker": "accept with `dialog`, text its path (none for a new one)",
    "passkey": "only the user can give one",
    "chooser": "only the user can allow that",
}
"""By the type of a browser's prompt."""
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_IF_A_FORM = ". If a form opened it, that may have taken effect: look before repeating it"
_POPUPS = {
    "opening": "a new tab is loading; `tabs list` shows it" + _IF_A_FORM,
    "loading": "{url} [tab={tab}] opened; `tabs switch` goes there" + _IF_A_FORM,
    "unopened": "the page asked for one, which did not open",
    "loaded": "{url} [tab={tab}] opened; `tabs switch` goes there",
    "failed": "{url} [tab={tab}] could not be loaded" + _IF_A_FORM,
}
_SUMMARIES = {
    "navigate": "Opened {value}",
    "back": "Went back",
    "forward": "Went forward",
    "reload": "Reloaded the page",
    "hold_reload": "Held back a reload that would send a form again",
    "observe": "Read the page",
    "search": "Looked for “{value}”",
    "screenshot": "Took a picture of the page",
    "save": "Saved {value}",
    "click": "Clicked {0}",
    "right_click": "Right-clicked {0}",
    "double_click": "Double-clicked {0}",
    "check": "Checked {0}",
    "uncheck": "Unchecked {0}",
    "hold": "Held {0} for {value} s",
    "select_text": "Selected “{value}”",
    "hover": "Pointed at {0}",
    "drag": "Dragged {0}",
    "drag_to": "Dragged {0} to {1}",
    "scroll": "Scrolled {value}",
    "type": "Typed “{value}” into {0}",
    "type_password": "Typed a password into {0}",
    "clear": "Cleared {0}",
    "press": "Pressed {value}",
    "press_password": "Pressed keys in a password field",
    "select": "Chose {value} in {0}",
    "deselect": "Chose nothing in {0}",
    "upload": "Attached {value}",
    "wait": "Waited {value} s",
    "wait_for": "Waited for “{value}”",
    "wait_until_gone": "Waited for “{value}” to go",
    "wait_interrupted": "Waited",
    "steps": "Did {value} steps",
    "tabs_list": "Listed the tabs",
    "tabs_new": "Opened a new tab",
    "tabs_switch": "Switched to another tab",
    "tabs_close": "Closed a tab",
    "tabs_claim": "Took over a tab",
    "tabs_release": "Gave a tab back",
}
"""By `Performed.verb`. The numbers stand for the targets. A verb that is missing is told plainly."""


def for_model(effects: Iterable[Effect]) -> str:
    """What follows the line `ok`."""
    return "\n".join(line for effect in effects for line in _lines(effect))


def for_people(effects: Iterable[Effect], targets: Sequence[Target] = ()) -> str:
    """The step in a few words, such as `Clicked Save`."""
    for effect in effects:
        match effect:
            case fx.Performed(verb=verb, value=value):
                elements = [*map(_called, targets), "the page", "the page"]
                plain = "Used {verb}" + " on {0}" * bool(targets)
                return _SUMMARIES.get(verb, plain).format(*elements, verb=verb, value=value)
            case fx.DialogAnswered(accepted=accepted, message=message):
                return f"{'Accepted' if accepted else 'Dismissed'} “{message or 'Leave?'}”"
            case fx.ValueRead(name=name, text=text):
                return f"Read {name}: {one_line(text, 60)}"
            case fx.Collected(rows=rows, path=path):
                return (
                    f"Collected {rows:,} rows into {PurePath(path).name}"
                    if path
                    else f"Read {counted(rows, 'row')}"
                )
            case fx.Searched(query=query):
                return f"Searched the web for “{one_line(query, 60)}”"
            case fx.Output(summary=summary) if summary:
                return summary
    return ""


def row_label(target: Target) -> str:
    """The first words of the row that an element stands in."""
    return next((one_line(text, 40) for text in target.row if any(map(str.isalnum, text))), "")


def _called(target: Target) -> str:
    """`Delete` and `invoice.pdf` say little without their row."""
    name = (
        one_line(target.name or target.hint, 60) or f"a {target.role.replace('generic', 'part of the page')}"
    )
    row = row_label(target)
    return f"{name} ({row})" if row and row not in name and target.row[0] != target.name else name


def _lines(effect: Effect) -> list[str]:
    match effect:
        case fx.Snapshot() if not effect.nodes:
            return ["(the page is empty)"]
        case fx.Snapshot() | fx.Excerpt() | fx.Changed():
            return render(effect.nodes) + [f"[more cursor={effect.cursor}]"] * bool(effect.cursor)
        case fx.Outline(nodes=nodes, whole=whole, cursor=cursor):
            more = [f"[more cursor={cursor}]"] * bool(cursor and whole)
            return outline(nodes, whole=whole, goes_on=bool(cursor)) + more
        case fx.Searched():
            return _search_lines(effect)
        case fx.TabsListed():
            return [
                *map(_tab_line, effect.tabs),
                *[f"({effect.more} more tabs that are not this task's)"] * bool(effect.more),
                *["(no tab is current; use `tabs switch` or `navigate`)"] * effect.none_current,
            ]
        case fx.Collected(rows=rows, pages=pages):
            turned = f" from {pages:,} pages" if pages > 1 else ""
            return [
                f"collected {rows:,} row{'s' * (rows != 1)}{turned}"
                + f" into {effect.path}" * bool(effect.path),
                "note: " * (effect.end != "complete") + describe_end(effect),
            ]
    return [line] if (line := _line(effect)) else []


def _line(effect: Effect) -> str:
    match effect:
        case fx.Location(title=title, url=url) | fx.Navigated(title=title, url=url):
            return f"page {_quoted(title)} {defused(url)}"
        case fx.Part(number=number, step=step):
            return f"step {number}, {defused(step)}:"
        case fx.Stopped():
            return f"note: {describe_stop(effect)}"
        case fx.Unchanged():
            return "no change in the page's text or controls"
        case fx.Picture(width=width, height=height):
            return f"picture of {width} by {height} pixels"
        case fx.Focused(role=role, name=name):
            return f"focus: {role} {_quoted(name)}"
        case fx.Scrolled(position=position):
            return f"position: {position}"
        case fx.TextSelected(text=text):
            return f"selected: {_quoted(text)}"
        case fx.Pending(reloading=True):
            return "pending: the page keeps reloading; `wait`, then `observe`"
        case fx.Pending(work=work):
            caution = ", and do not repeat the action" * effect.unanswered_write
            return f"pending: {work}; `wait` for what you expect{caution}"
        case fx.Mismatch():
            return f"note: {describe_mismatch(effect)}"
        case fx.Blocked(reason=reason):
            return f"note: a request was stopped: {reason}"
        case fx.AnswerLost():
            return f"note: {describe_loss(effect)}, and may have taken effect; look before repeating it"
        case fx.HttpError(status=status, method=method, url=url):
            return f"http error: {status} for {method} {url}"
        case fx.DialogShown(type=kind, message=message) if effect.is_browsers:
            accepting = _ACCEPTING.get(kind, "accept with `dialog`")
            return f"dialog: {kind} {_quoted(message)}; {accepting}; any other action dismisses it"
        case fx.Copied(text=text, left_out=left_out, types=types):
            what = _quoted(text) if text else f"no plain text, but {_quoted(', '.join(types))}"
            return f"copied: {what}" + f" and {left_out:,} more characters" * bool(left_out)
        case fx.DialogShown(type=kind, message=message):
            return f"dialog: {kind} {_quoted(message)} is open; answer it with `dialog`"
        case fx.FileChooser():
            return "file chooser: this control asks for a file; call `upload` with its ref"
        case fx.Download(name=name, state=state):
            return (
                f"download: {_quoted(name) if name else 'a file'} {_DOWNLOADS[state].format(**vars(effect))}"
            )
        case fx.Popup(state=state):
            return f"popup: {_POPUPS[state].format(**vars(effect))}"
        case fx.TabClosed(others=others):
            back = " or ".join(f"{each.url} [tab={each.tab}]" for each in others)
            onward = f"`tabs switch` goes back to {back}" if others else "`navigate` opens another"
            return f"the tab closed itself; {onward}"
        case fx.Fetched(status=status, media_type=media_type, url=url):
            return f"{'http error' if status >= 400 else 'http'}: {status} {media_type} {url}"
        case fx.Output(text=text, is_printed=True):
            return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
        case fx.Output(text=text):
            return text
    return ""


def describe_mismatch(mismatch: fx.Mismatch) -> str:
    found = _quoted(mismatch.found or "")
    it_reads = "" if mismatch.found is None else f"; it reads {found}"
    return _PROBLEMS[mismatch.problem].format(**vars(mismatch) | {"found": found, "it_reads": it_reads})


def describe_stop(stop: fx.Stopped) -> str:
    if not stop.steps:
        return _describe_open_ended_stop(stop)
    done = "step 1 was done" if stop.done == 1 else f"steps 1 to {stop.done} were done"
    at = f"step {stop.done + 1}, {defused(stop.step)}"
    if stop.code == "outcome_unknown":
        return f"of {stop.steps}, {done}, and none after {at}: {stop.reason}"
    cause = ": ".join(filter(None, (stop.code, stop.reason)))
    if not stop.done:
        return f"no step was done: {cause}"
    return f"stopped partway. Of {stop.steps}, only {done}; do not repeat that. Not done from {at}: {cause}"


def refusal_for(stop: fx.Stopped, rest: str) -> Refusal:
    """For code or a routine that stopped with nothing sent, or with a step's outcome unknown."""
    cause = describe_stop(stop.model_copy(update={"code": ""}))  # the refusal begins with it
    refusal = Refusal(stop.code, "\n".join(filter(None, [cause, rest])))
    refusal.reason = stop.reason
    return refusal


def _describe_open_ended_stop(stop: fx.Stopped) -> str:
    cause = ": ".join(filter(None, (defused(stop.step), stop.code, stop.reason)))
    if not stop.done:
        return f"stopped at {cause}" if stop.step else cause
    done = f"{counted(stop.done, 'action')}: {defused('; '.join(stop.actions))}"
    return (
        f"stopped partway{' at' if stop.step else ':'} {cause}\ndone so far, and not to be repeated: {done}"
    )


def describe_end(collected: fx.Collected) -> str:
    return (
        f"{'stopped at the end' if collected.end == 'complete' else 'there may be more'}: {collected.reason}"
    )


def describe_loss(loss: fx.AnswerLost) -> str:
    fate = f"lost its answer ({loss.reason})" if loss.reason else "has no answer yet"
    return f"{loss.method} {loss.url} {fate}"


def _search_lines(found: fx.Searched) -> list[str]:
    query = quoted(found.query)
    lines = [
        f"results for {query}, in the words of their sites:" if found.results else f"no results for {query}"
    ]
    for each in found.results:
        lines += [
            f"- {quoted(each.title)} {defused(each.url)}",
            *[f"  {quoted(each.snippet, 400)}"] * bool(each.snippet),
        ]
    return lines + [f"note: results on domains that this task may not open: {found.left_out}"] * bool(
        found.left_out
    )


def _tab_line(tab: fx.ListedTab) -> str:
    current = " [current]" * tab.current
    return f"- {_quoted(tab.title)} {defused(tab.url)} [tab={tab.tab}] [owner={tab.owner}]{current}"


def _quoted(text: str) -> str:
    """JSON leaves Unicode's own line breaks as they are."""
    return json.dumps(defused(text), ensure_ascii=False).translate(_LINE_BREAKS)
