"""Telling whether a control pays, books, sends or deletes, from how it is built and from its words."""

import re

from ..protocol.controls import Control, FormField
from ..protocol.text import one_line
from . import control_words as words
from .control_labels import (
    LONGEST_LABEL,
    Effect,
    goes_on,
    is_aside,
    names_stored,
    object_effect,
    question_effect,
    verb_effect,
)
from .control_words import normalised

Finding = tuple[Effect, str]
"""An effect, and the words to show beside the control's name where that alone does not explain it."""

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
    "alertdialog",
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
        return _found(question_effect(control.name))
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
    if (
        words.PRICE.search(label)
        and words.CHARGE.search(_surroundings(control))
        and not _is_view_only(control)
    ):
        return None if words.SHORTLIST.search(label) else ("pay", "")
    if control.opens or is_aside(label):
        return None
    return (
        _judge_bulk_action(control, label)
        or _judge_dialog(control, label)
        or _judge_form(control, label)
        or _judge_page(control, label)
        or _judge_identifiers(control, label)
    )


def _is_no_command(control: Control, label: str) -> bool:
    """Its words are a value, a caption or the name of a folder, whatever verbs they hold."""
    return bool(
        control.role in _HOLDS_STATE | _SHOWS_CONTENT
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
        marks = f"{control.hint} {_address_words(control)}"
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
        return None if is_aside(label) else _judge_dialog(control, label) or _judge_page(control, label)
    return None


# What is around it.


def _found(effect: Effect | None, reason: str = "") -> Finding | None:
    return (effect, reason) if effect else None


def _judge_dialog(control: Control, label: str) -> Finding | None:
    """A plain yes means what its dialog asks, or what the sentence before it does."""
    is_main = control.submits or words.MAIN_BUTTON.search(control.hint)
    if control.dialog and (goes_on(label) or (label and is_main and not words.SAVES.search(label))):
        # In a dialog that is a whole form, the help for some field is not the question.
        question = control.dialog if len(control.fields) <= 1 else control.dialog.split("\n")[0]
        return _found(question_effect(question), control.dialog)
    if goes_on(label) and (asked := re.search(r"[^.?!。]*[?？][^?？]{0,120}$", control.before)):
        return _found(question_effect(asked[0]), asked[0])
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
    if not (control.submits or goes_on(label)):
        return None
    for chosen in control.chosen:
        command = normalised(chosen)
        is_place = words.TRASH.match(command) and not goes_on(label)
        if not is_place and not words.VIEW_STATE.search(command) and (effect := verb_effect(command)):
            return effect, chosen
    for ticked in control.ticked:
        if words.DELETES.match(command := normalised(ticked)) and verb_effect(command):
            return "delete", ticked
    return None


def _has(fields: tuple[FormField, ...], pattern: re.Pattern[str]) -> FormField | None:
    return next((each for each in fields if pattern.search(normalised(f"{each.label} {each.hint}"))), None)


def _address_words(control: Control) -> str:
    return normalised(re.sub("[/?&=.#]|(?<=[a-z])(?=[A-Z])", " ", control.address))


def _only_asks(control: Control) -> bool:
    """Its form searches or signs in."""
    fields = control.fields
    if any(each.type == "multiline" for each in fields):
        return False
    # A bank asks for the password once more to confirm a payment.
    confirms = words.COMMITS.search(name := normalised(control.name)) and name not in (
        "submit",
        "提交",
        "valider",
    )
    signs_in = 1 < len(fields) <= 3 and any(each.type == "password" for each in fields) and not confirms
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
    if not (control.submits or goes_on(label) or words.CHECKS_OUT.search(label)) or _only_asks(control):
        return None
    if words.VOUCHER.search(f"{label} {control.hint}"):
        return None
    if card := _has(fields, words.CARD_FIELD):
        return None if words.SAVES.search(label) and not control.prices else ("pay", card.label)
    is_written = len(fields) <= 5 and any(each.type == "multiline" and each.filled for each in fields)
    if is_written and words.MESSAGE_ADDRESS.search(_address_words(control)) and not words.DRAFT.search(label):
        return "send", ""
    if words.SAVES.search(label):
        return None
    amount = _has(fields, words.AMOUNT_FIELD)
    if amount and (control.method == "post" or (control.method != "get" and _has(fields, words.PAYEE_FIELD))):
        return "pay", amount.label
    if (box := _message_box(control)) and (box.filled or control.method == "post"):
        return "send", box.label
    return ("send", "") if control.method == "post" and re.match(r"request\b", label) else None


def _surroundings(control: Control) -> str:
    return normalised(" ".join((control.heading, control.before, *control.prices)))


def _judge_page(control: Control, label: str) -> Finding | None:
    """A vague label beside a total, a stored card or a heading such as "Review your order"."""
    if _only_asks(control) or words.SHORTLIST.search(label) or words.length_in_words(label) > LONGEST_LABEL:
        return None
    price = control.prices[-1] if control.prices else ""
    will_charge = price and words.CHARGE.search(_surroundings(control))
    if words.SUBSCRIBES.search(label):
        has_address = any(each.type == "email" and each.filled for each in control.fields)
        return ("pay", price) if price else ("send", "") if has_address else None
    if words.PRICE.search(label) and not _is_view_only(control):
        return ("pay", "") if goes_on(label) or re.search(r"\b(for|für|pour|por)\b", label) else None
    is_picture = (
        not label and not control.submits and control.role in ("button", "link") and not control.is_link
    )
    if (
        is_picture
        and price
        and words.TOTAL.search(last := normalised(control.before[-30:]))
        and words.PRICE.search(last)
    ):
        return ("pay", price) if re.search(r"\b(png|jpg|gif|webp)\b", control.hint) else None
    commits = words.COMMITS.search(label) and words.length_in_words(label) <= 3
    is_voucher = len(control.fields) == 1 and _has(control.fields, words.VOUCHER)
    if will_charge and not is_voucher and (goes_on(label) or words.CHECKS_OUT.search(label)):
        return "pay", price
    if goes_on(label) and not control.fields and (effect := verb_effect(normalised(control.row))):
        return effect, control.row
    if not commits or is_voucher:
        return None
    if words.PRICE.search(normalised(control.row)):
        return "pay", control.row
    if total := next((each for each in control.prices if words.TOTAL.search(normalised(each))), None):
        return "pay", total
    is_signed = any(each.type == "password" for each in control.fields) or _has(
        control.fields, words.CODE_FIELD
    )
    if (price or is_signed) and words.PAYMENT.search(normalised(f"{control.before} {control.regions}")):
        return "pay", price
    heading = normalised(control.heading)
    return _found(verb_effect(heading) or object_effect(f"{label} {heading}"), control.heading)


def _judge_identifiers(control: Control, label: str) -> Finding | None:
    """For a button whose words say nothing that is known: what its author called it, and where it posts."""
    is_known = verb_effect(label) or words.SAVES.search(label) or words.SHORTLIST.search(label)
    if control.role != "button" or is_known or _only_asks(control):
        return None
    address = _address_words(control)
    if words.PAYING_NAME.search(f"{control.hint} , {address}"):
        return "pay", ""
    if control.method != "post" or len(control.fields) > 1 or words.VOUCHER.search(address):
        return None
    if re.search(r"\b(delete|destroy)\b", f"{address} {control.regions * ('danger' in control.hint)}"):
        return "delete", ""
    is_last_step = not control.fields and words.PRICE.search(normalised(control.before[-60:]))
    is_step_before = words.CHECKS_OUT.search(label) or words.SHORTLIST.search(address)
    return (
        ("pay", "") if is_last_step and words.PAYING_ADDRESS.search(address) and not is_step_before else None
    )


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
