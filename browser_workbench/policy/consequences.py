"""Telling whether a control pays, books, sends or deletes, from how it is built and from its words."""

import re
from typing import Literal

from ..protocol.controls import Control, FormField
from ..protocol.text import one_line
from . import control_words as words
from .control_words import normalised

Effect = Literal["pay", "book", "send", "delete"]
Finding = tuple[Effect, str]
"""An effect, and the words to show beside the control's name where that alone does not explain it."""

_LONGEST_LABEL = 8
"""In words. A headline that holds "buy" somewhere is not a control that buys."""
_HOLDS_STATE = {
    "textbox",
    "searchbox",
    "combobox",
    "listbox",
    "checkbox",
    "radio",
    "slider",
    "spinbutton",
    "tab",
}
_SHOWS_CONTENT = {
    "row",
    "treeitem",
    "article",
    "heading",
    "columnheader",
    "table",
    "grid",
    "list",
    "tabpanel",
}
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
        return _found(_question_effect(control.name))
    if control.gesture == "delete_key":
        return None if _is_view_only(control) or control.role in ("combobox", "radio") else ("delete", "")
    if control.gesture == "drop" and words.TRASH.search(normalised(control.name or control.hint)):
        return "delete", ""
    if control.gesture == "choice":
        return _found(_choice_effect(control))
    if control.gesture in ("enter", "control_enter"):
        return _judge_key(control)
    return _judge_press(control)


def _judge_press(control: Control) -> Finding | None:
    if control.role in _HOLDS_STATE | _SHOWS_CONTENT or control.role.endswith("dialog"):
        return None
    label = _label(control)
    if control.role.endswith("cell") and words.length_in_words(label) > 2:
        return None
    if control.role == "option" and words.SEARCH.search(control.regions):
        return None
    if control.confirmation and (effect := _question_effect(control.confirmation)):
        return effect, control.confirmation
    if control.method == "delete" and not words.SIGNS_OUT.search(f"{label} {normalised(control.address)}"):
        return None if _takes_off_a_list(control, label) else ("delete", "")
    if control.is_link and control.role == "link" and not words.FOLLOWS_A_TOKEN.search(control.address):
        return _judge_link(control, label)
    if effect := _stated_effect(control, label) or _icon_effect(control, label):
        return effect, ""
    if (
        words.PRICE.search(label)
        and words.CHARGE.search(_surroundings(control))
        and not _is_view_only(control)
    ):
        return None if words.SHORTLIST.search(label) else ("pay", "")
    if control.opens or _is_aside(label):
        return None
    return (
        _judge_bulk_action(control, label)
        or _judge_dialog(control, label)
        or _judge_form(control, label)
        or _judge_page(control, label)
    )


# The control's own words.


def _label(control: Control) -> str:
    """Without what it quotes, which is the name of a thing and no verb."""
    name = control.name if re.search(r"\w\w|[^\W\x00-\xff]", control.name) else control.title
    if not name and (instruction := words.SLIDER.search(normalised(control.before))):
        return instruction[0]
    return normalised(_QUOTED.sub(" ", name))


def _is_aside(label: str) -> bool:
    """It declines, or only shows or prepares something. "Review and pay" does more than that."""
    return any(pattern.search(label) for pattern in (words.DECLINES, words.LOOKS, words.NAMES_A_PAGE))


def _names_stored(text: str) -> bool:
    return bool(words.STORED.search(text) or words.TRASH.search(text))


def _verb_effect(label: str) -> Effect | None:
    """What a label says outright. In a long one, only the start of each clause can be its verb."""
    clauses = re.split(r",? and |, | & ", label)
    if words.length_in_words(label) > _LONGEST_LABEL:
        heads = [" ".join(each.split()[:3])[:24] for each in clauses]
    else:
        heads = [label, *clauses[1:]]
    return next(filter(None, map(_clause_effect, heads)), None)


def _clause_effect(head: str) -> Effect | None:
    # "Cancel order" and "Delete history" only look like asides.
    if _is_aside(head) and not (words.DELETES.match(head) or words.REMOVES.match(head)):
        return None
    if words.DELETES.search(head) or words.REMOVES.search(head):
        return "delete"
    if words.EMPTIES.search(head) and _names_stored(head):
        return "delete"
    if words.PAYS.search(head):
        return "pay"
    if words.BOOKS.search(head):
        return "book"
    if words.SENDS.search(head) and not words.LAYERS.search(head):
        return "send"
    return _object_effect(head) if words.COMMITS.search(head) else None


def _object_effect(text: str) -> Effect | None:
    """What it means to confirm or complete the thing that `text` names."""
    if words.DELETION.search(text):
        return "delete"
    if words.PAYMENT.search(text):
        return "pay"
    if words.BOOKING.search(text):
        return "book"
    is_sent = (words.MESSAGE.search(text) and "approve" not in text) or "sign and submit" in text
    return "send" if is_sent else None


def _stated_effect(control: Control, label: str) -> Effect | None:
    effect = _verb_effect(label)
    if effect is None and words.EMPTIES.search(label) and words.STORED.search(label):
        effect = None if words.LOOKS.search(label) else "delete"
    if effect == "delete":
        return None if _takes_off_a_list(control, label) else effect
    if effect == "send" and control.submits and len(label.split()) == 1:
        # Many languages have one word for "Send" and "Submit".
        return None if _only_asks(control) else effect
    shows_a_setting = control.opens and ": " in label
    return None if shows_a_setting else effect


def _takes_off_a_list(control: Control, label: str) -> bool:
    """It takes away a filter, a chip or an item of a cart, which is as easily put back."""
    if _names_stored(label) and not words.SHORTLIST.search(label):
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
    if _is_aside(label) or words.TRASH.match(label) or _verb_effect(label):
        return None
    if 0 < len(label) <= 3 and (effect := _verb_effect(normalised(control.title))):
        return effect
    is_vague = not label or words.EMPTIES.fullmatch(label) or (_goes_on(label) and not control.fields)
    if is_vague:
        marks = f"{control.hint} {normalised(re.sub('[/?&=.]', ' ', control.address))}"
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
        if is_final or (effect == "pay" and words.CHARGE.search(_surroundings(control))):
            return effect, ""
    if control.dialog or words.COMMITS.match(label):
        return None if _is_aside(label) else _judge_dialog(control, label) or _judge_page(control, label)
    return None


# What is around it.


def _found(effect: Effect | None, reason: str = "") -> Finding | None:
    return (effect, reason) if effect else None


def _goes_on(label: str) -> bool:
    return bool(words.AGREES.search(label) or words.COMMITS.search(label))


def _question_effect(question: str) -> Effect | None:
    """What saying yes to a question does."""
    text = normalised(question.replace("\n", " , "))
    if words.REPORTS.search(text) and (not re.search("[?？]", text) or "cookie" in text):
        return None
    if words.CHARGE.search(text) and words.PRICE.search(text):
        return "pay"
    if words.DELETES.search(text) or words.REMOVES.search(text) or words.WILL_DELETE.search(text):
        first = re.split(r"[?.]", text)[0]
        return None if words.VIEW_STATE.search(first) or words.SHORTLIST.search(first) else "delete"
    # After "to", a word such as "order" or "post" is a verb too.
    text = re.sub(r"\b(want|like|wish|about|ready) to ", ", ", text)
    if words.EMPTIES.search(text) and _names_stored(text):
        return "delete"
    if words.PAYS.search(text) or words.CHARGE.search(text):
        return "pay"
    if words.BOOKS.search(text):
        return "book"
    if words.SENDS.search(text) or words.WILL_SEND.search(text):
        return "send"
    return _object_effect(text) if words.COMMITS.search(text) else None


def _judge_dialog(control: Control, label: str) -> Finding | None:
    """A plain yes means what its dialog asks, or what the sentence before it does."""
    is_main = control.submits or words.MAIN_BUTTON.search(control.hint)
    if control.dialog and (_goes_on(label) or (label and is_main and not words.SAVES.search(label))):
        # In a dialog that is a whole form, the help for some field is not the question.
        question = control.dialog if len(control.fields) <= 1 else control.dialog.split("\n")[0]
        return _found(_question_effect(question), control.dialog)
    if _goes_on(label) and (asked := re.search(r"[^.?!。]*[?？][^?？]{0,120}$", control.before)):
        return _found(_question_effect(asked[0]), asked[0])
    return None


def _choice_effect(control: Control) -> Effect | None:
    """A list of commands acts at once, unless it has a button. "Pay by card" is a setting."""
    label = _label(control)
    is_setting = words.TRASH.match(label) or re.search(r" (by|with|on|at|in|later)\b", label)
    effect = _stated_effect(control, label)
    if control.awaits_button or (is_setting and not (effect == "delete" and not words.TRASH.match(label))):
        return None
    return None if words.SEARCH.search(normalised(control.title)) else effect


def _judge_bulk_action(control: Control, label: str) -> Finding | None:
    """The button beside a list of commands does what the list shows, and a ticked "Delete" waits for "Save"."""
    if not (control.submits or _goes_on(label)):
        return None
    for chosen in control.chosen:
        command = normalised(chosen)
        is_place = words.TRASH.match(command) and not _goes_on(label)
        if not is_place and not words.VIEW_STATE.search(command) and (effect := _verb_effect(command)):
            return effect, chosen
    for ticked in control.ticked:
        if words.DELETES.match(command := normalised(ticked)) and _verb_effect(command):
            return "delete", ticked
    return None


def _has(fields: tuple[FormField, ...], pattern: re.Pattern[str]) -> FormField | None:
    return next((each for each in fields if pattern.search(normalised(f"{each.label} {each.hint}"))), None)


def _only_asks(control: Control) -> bool:
    """Its form searches or signs in."""
    fields = control.fields
    if any(each.type == "multiline" for each in fields):
        return False
    signs_in = 1 < len(fields) <= 3 and any(each.type == "password" for each in fields)
    searches = len(fields) == 1 and (fields[0].type == "search" or _has(fields, words.SEARCH))
    return bool(signs_in or searches or control.regions.startswith("search"))


def _message_box(control: Control) -> FormField | None:
    """A box whose text is for someone else to read."""
    boxes = tuple(each for each in control.fields if each.type == "multiline")
    if box := _has(boxes if len(control.fields) > 1 else control.fields, words.MESSAGE_FIELD):
        return None if box.type in ("search", "select", "frame") or _has((box,), words.SEARCH) else box
    is_letter = len(control.fields) <= 5 and _has(control.fields, words.SENDER_FIELD)
    return boxes[0] if boxes and is_letter else None


def _judge_form(control: Control, label: str) -> Finding | None:
    """What a form asks for tells what it does, whatever its button says and in whatever language."""
    fields = control.fields
    if words.ANSWERS.search(label) and any(each.type == "multiline" and each.filled for each in fields):
        return ("send", "") if control.submits or words.length_in_words(label) <= 3 else None
    if not (control.submits or _goes_on(label) or words.CHECKS_OUT.search(label)) or _only_asks(control):
        return None
    if words.VOUCHER.search(f"{label} {control.hint}"):
        return None
    if card := _has(fields, words.CARD_FIELD):
        return None if words.SAVES.search(label) and not control.prices else ("pay", card.label)
    if words.SAVES.search(label):
        return None
    amount = _has(fields, words.AMOUNT_FIELD)
    if amount and control.method != "get" and _has(fields, words.PAYEE_FIELD):
        return "pay", amount.label
    if (box := _message_box(control)) and (box.filled or control.method == "post"):
        return "send", box.label
    return None


def _surroundings(control: Control) -> str:
    return normalised(" ".join((control.heading, control.before, *control.prices)))


def _judge_page(control: Control, label: str) -> Finding | None:
    """A vague label beside a total, a stored card or a heading such as "Review your order"."""
    if _only_asks(control) or words.SHORTLIST.search(label) or words.length_in_words(label) > _LONGEST_LABEL:
        return None
    price = control.prices[-1] if control.prices else ""
    will_charge = price and words.CHARGE.search(_surroundings(control))
    if words.SUBSCRIBES.search(label):
        has_address = any(each.type == "email" and each.filled for each in control.fields)
        return ("pay", price) if price else ("send", "") if has_address else None
    if words.PRICE.search(label) and not _is_view_only(control):
        return ("pay", "") if _goes_on(label) or re.search(r"\b(for|für|pour|por)\b", label) else None
    commits = words.COMMITS.search(label) and words.length_in_words(label) <= 3
    is_voucher = len(control.fields) == 1 and _has(control.fields, words.VOUCHER)
    if will_charge and not is_voucher and (_goes_on(label) or words.CHECKS_OUT.search(label)):
        return "pay", price
    if _goes_on(label) and not control.fields and (effect := _verb_effect(normalised(control.row))):
        return effect, control.row
    if not commits or is_voucher:
        return None
    if words.PRICE.search(normalised(control.row)):
        return "pay", control.row
    if total := next((each for each in control.prices if words.TOTAL.search(normalised(each))), None):
        return "pay", total
    heading = normalised(control.heading)
    return _found(_verb_effect(heading) or _object_effect(f"{label} {heading}"), control.heading)


# Keys in a field.


def _judge_key(control: Control) -> Finding | None:
    # In a letter, Enter starts a line or moves on to the next field.
    in_letter = (
        control.gesture == "enter" and _has(control.fields, words.SUBJECT_FIELD) and not control.submits
    )
    if in_letter:
        return None
    return _judge_button_by_key(control) if control.role == "button" else _judge_field_by_key(control)


def _judge_button_by_key(control: Control) -> Finding | None:
    """Enter presses a form's own button. Of one that merely stands near, a script may send or pay, but seldom deletes."""
    finding = _judge_press(control)
    is_writing = any(each.type in ("multiline", "code") and each.filled for each in control.fields)
    if control.dialog or (control.submits and not is_writing):
        return finding
    return None if _only_asks(control) or (finding and finding[0] == "delete") else finding


def _judge_field_by_key(control: Control) -> Finding | None:
    """A message box often sends with no button at all."""
    own = control.fields[:1]
    if not own or own[0].type in ("code", "search", "select") or _has(own, words.SEARCH):
        return None
    if _has(own, words.CARD_FIELD):
        return "pay", ""
    sends = control.gesture == "control_enter" and own[0].type == "multiline"
    return ("send", "") if sends or _has(own, words.MESSAGE_FIELD) else None
