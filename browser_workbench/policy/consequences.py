"""Telling whether a control pays, books, sends or deletes, from how it is built and from its words."""

import re

from ..protocol.elements import Control
from ..util.text import one_line
from . import control_words as words
from .control_context import (
    Effect,
    Finding,
    address_words,
    field_like,
    found,
    goes_on,
    is_aside,
    judge_surroundings,
    names_stored,
    only_asks,
    question_effect,
    verb_effect,
    will_charge,
)
from .control_words import normalised

_HOLDS_STATE = re.compile("(text|search|combo|list|check)box|radio|slider|spinbutton|tab")
_SHOWS_CONTENT = re.compile("row|treeitem|article|heading|columnheader|table|grid|list|tabpanel|alertdialog")
_QUOTED = re.compile(r"“[^”]*”|„[^“]*“|\"[^\"]*\"|«[^»]*»|「[^」]*」")


def consequence_of(control: Control) -> str | None:
    """None if the control is harmless, otherwise a phrase for the person who is asked."""
    if control.role == "iframe":
        return "may pay, send or delete: a control inside a frame"
    if (finding := _judge(control)) is None:
        return None
    effect, reason = finding
    name = one_line(control.name or control.title or control.hint, 120)
    shown = [f"“{each}”" for each in dict.fromkeys((name, one_line(reason, 120))) if each]
    return f"may {effect}: {' with '.join(shown) or 'what is selected'}"


def _judge(control: Control) -> Finding | None:
    if control.role == "dialog":
        return found(question_effect(control.name))
    if control.gesture == "delete_key":
        return None if _is_view_only(control) or control.role in ("combobox", "radio") else ("delete", "")
    if control.gesture == "drop" and words.TRASH.search(normalised(control.name or control.hint)):
        return "delete", ""
    if control.gesture == "choice":
        return found(_choice_effect(control))
    if control.gesture in ("enter", "control_enter"):
        return _judge_key(control)
    return _judge_press(control)


def _judge_press(control: Control) -> Finding | None:
    label = _label(control)
    if _is_no_command(control, label):
        return None
    if control.confirmation and (effect := question_effect(control.confirmation)):
        return effect, control.confirmation
    if control.method == "delete" and not words.SIGNS_OUT.search(f"{label} {normalised(control.address)}"):
        return None if _takes_off_a_list(control, label) else ("delete", "")
    if control.is_link and control.role == "link" and not words.FOLLOWS_A_TOKEN.search(control.address):
        return _judge_link(control, label)
    if effect := _stated_effect(control, label) or _icon_effect(control, label):
        return effect, ""
    is_charged = words.PRICE.search(label) and will_charge(control)
    if is_charged and not (_is_view_only(control) or words.SHORTLIST.search(label)):
        return "pay", ""
    if control.opens or is_aside(label):
        return None
    return judge_surroundings(control, label)


def _is_no_command(control: Control, label: str) -> bool:
    """Its words are a value, a caption or the name of a folder, whatever verbs they hold."""
    return bool(
        (_HOLDS_STATE.fullmatch(control.role) and not words.SLIDER.match(label))
        or _SHOWS_CONTENT.fullmatch(control.role)
        or (control.role.endswith("cell") and words.length_in_words(label) > 2)
        or (control.role == "option" and words.SEARCH.search(control.regions))
        or (control.role == "generic" and label.endswith(":"))
        or (control.role == "link" and words.TRASH.match(label) and words.FOLDERS.search(control.regions))
    )


# The control's own words.


def _label(control: Control) -> str:
    """Without what it quotes, which is the name of a thing and no verb."""
    name = control.name if re.search(r"\w\w|[^\W\x00-\xff]", control.name) else control.title
    if not name and (instruction := words.SLIDER.search(normalised(control.before))):
        return instruction[0]
    # An icon's alternative text often repeats the word beside it.
    return re.sub(r"^(.+) \1$", r"\1", normalised(_QUOTED.sub(" ", name)))


def _stated_effect(control: Control, label: str) -> Effect | None:
    effect = verb_effect(label)
    if effect == "delete":
        return None if _takes_off_a_list(control, label) else effect
    if effect == "send" and control.submits and len(label.split()) == 1:
        # Many languages have one word for "Send" and "Submit".
        return None if only_asks(control) else effect
    shows_a_setting = control.opens and ": " in label
    return None if shows_a_setting else effect


def _takes_off_a_list(control: Control, label: str) -> bool:
    """It takes away a filter, a chip or an item of a cart, which is as easily put back."""
    if names_stored(label) and not words.SHORTLIST.search(label):
        return False
    if words.VIEW_STATE.search(label) or words.SHORTLIST.search(label):
        return True
    is_bare = words.length_in_words(label) < 2 or bool(words.REMOVES.search(label))
    in_shortlist = words.SHORTLIST.search(normalised(f"{control.regions} {control.heading}"))
    return bool(is_bare and in_shortlist) or (not words.DELETES.search(label) and _is_view_only(control))


def _is_view_only(control: Control) -> bool:
    return bool(words.VIEW_REGION.search(f"{control.hint} {control.regions}"))


def _icon_effect(control: Control, label: str) -> Effect | None:
    """Classes and icons speak for a control with no words, or with words that the lists do not know."""
    if is_aside(label) or words.TRASH.match(label) or verb_effect(label):
        return None
    if 0 < len(label) <= 3 and (effect := verb_effect(normalised(control.title))):
        return effect
    is_vague = not label or words.EMPTIES.fullmatch(label) or (goes_on(label) and not control.fields)
    if is_vague:
        marks = f"{control.hint} {address_words(control)}"
        deletes = bool(words.DELETE_MARK.search(marks) or (not label and words.REMOVES.search(marks)))
    else:
        deletes = control.role in ("button", "menuitem") and bool(words.DELETE_ICON.search(control.hint))
    if deletes:
        return None if _takes_off_a_list(control, label) or words.SEARCH.search(control.hint) else "delete"
    if control.opens or (label and not control.submits):
        return None
    if words.SEND_ICON.search(control.hint):
        return "send"
    return "pay" if not label and re.search(r"\b(pay|buy|purchase)\b", control.hint) else None


def _judge_link(control: Control, label: str) -> Finding | None:
    """A link leads to the page where one pays or writes. Some sites do delete or confirm by a link."""
    effect = _stated_effect(control, label) or _icon_effect(control, label)
    if effect == "delete":
        is_place = words.TRASH.match(label) or re.match("navigation|tree", control.regions)
        return None if is_place else (effect, "")
    if effect and words.length_in_words(label) <= 4:
        is_final = words.COMMITS.search(label) or re.match(r"place |pay now|pay \W?\d", label)
        if is_final or (effect == "pay" and will_charge(control)):
            return effect, ""
    if control.dialog or words.COMMITS.match(label):
        return None if is_aside(label) else judge_surroundings(control, label)
    return None


# Choices in a list.


def _choice_effect(control: Control) -> Effect | None:
    """A list of commands acts at once, unless it has a button. "Pay by card" is a setting."""
    label = _label(control)
    if control.awaits_button or words.TRASH.match(label) or words.SEARCH.search(normalised(control.title)):
        return None
    effect = _stated_effect(control, label)
    return None if effect != "delete" and re.search(r" (by|with|on|at|in|later)\b", label) else effect


# Keys in a field.


def _judge_key(control: Control) -> Finding | None:
    # In a letter, Enter starts a line or moves on to the next field.
    if control.gesture == "enter" and field_like(control.fields, words.SUBJECT_FIELD) and not control.submits:
        return None
    return _judge_button_by_key(control) if control.role == "button" else _judge_field_by_key(control)


def _judge_button_by_key(control: Control) -> Finding | None:
    """Enter presses a form's own button. Of one that merely stands near, a script may send or pay, but seldom deletes."""
    finding = _judge_press(control)
    is_writing = any(each.type in ("multiline", "code") and each.filled for each in control.fields)
    if control.dialog or (control.submits and not is_writing):
        return finding
    return None if only_asks(control) or (finding and finding[0] == "delete") else finding


def _judge_field_by_key(control: Control) -> Finding | None:
    """A message box often sends with no button at all."""
    own = control.fields[:1]
    if not own or own[0].type in ("code", "search", "select") or field_like(own, words.SEARCH):
        return None
    if field_like(own, words.CARD_FIELD):
        return "pay", ""
    sends = control.gesture == "control_enter" and own[0].type == "multiline"
    return ("send", "") if sends or field_like(own, words.MESSAGE_FIELD) else None
