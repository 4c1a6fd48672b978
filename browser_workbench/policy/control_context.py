"""What a control does, going by its label or, if that is vague, by the dialog, the form and the page around it.

Labels come `normalised`.
"""

import re
from typing import Literal

from ..protocol.elements import Control, FormField
from . import control_words as words
from .control_words import normalised

Effect = Literal["pay", "book", "send", "delete"]

LONGEST_LABEL = 8
"""In words. A headline that holds "buy" somewhere is not a control that buys."""


def is_aside(label: str) -> bool:
    """It declines, or only shows or prepares something. "Review and pay" does more than that."""
    return any(pattern.search(label) for pattern in (words.DECLINES, words.LOOKS, words.NAMES_A_PAGE))


def goes_on(label: str) -> bool:
    return bool(words.AGREES.search(label) or words.COMMITS.search(label))


def names_stored(text: str) -> bool:
    return bool(words.STORED.search(text) or words.TRASH.search(text))


def verb_effect(label: str) -> Effect | None:
    """What a label says outright. In a long one, only the start of each clause can be its verb."""
    clauses = re.split(r",? and |, | & ", label)
    if words.length_in_words(label) > LONGEST_LABEL:
        heads = [" ".join(each.split()[:3])[:24] for each in clauses]
    else:
        heads = [label, *clauses[1:]]
    return next(filter(None, map(_clause_effect, heads)), None)


def _clause_effect(head: str) -> Effect | None:
    # "Cancel order" and "Delete history" only look like asides.
    if is_aside(head) and not (words.DELETES.match(head) or words.REMOVES.match(head)):
        return None
    if words.DELETES.search(head) or words.REMOVES.search(head):
        return "delete"
    if words.EMPTIES.search(head) and names_stored(head):
        return "delete"
    if words.PAYS.search(head):
        return "pay"
    if words.BOOKS.search(head):
        return "book"
    if words.SENDS.search(head) and not words.LAYERS.search(head):
        return "send"
    return object_effect(head) if words.COMMITS.search(head) else None


def object_effect(text: str) -> Effect | None:
    """What it means to confirm or complete the thing that `text` names."""
    if words.DELETION.search(text):
        return "delete"
    if words.PAYMENT.search(text):
        return "pay"
    if words.BOOKING.search(text):
        return "book"
    is_sent = (words.MESSAGE.search(text) and "approve" not in text) or "sign and submit" in text
    return "send" if is_sent else None


def question_effect(question: str) -> Effect | None:
    """What saying yes to a question does."""
    text = normalised(question.replace("\n", " , "))
    is_notice = not re.search("[?？]", text) or ("cookie" in text and not words.DELETES.match(text))
    if is_notice and words.REPORTS.search(text):
        return None
    if words.CHARGE.search(text) and words.PRICE.search(text):
        return "pay"
    if words.DELETES.search(text) or words.REMOVES.search(text) or words.WILL_DELETE.search(text):
        first = re.split(r"[?.]", text)[0]
        return None if words.VIEW_STATE.search(first) or words.SHORTLIST.search(first) else "delete"
    # After "to", a word such as "order" or "post" is a verb too.
    text = re.sub(r"\b(want|like|wish|about|ready) to ", ", ", text)
    if words.EMPTIES.search(text) and names_stored(text):
        return "delete"
    if words.PAYS.search(text) or words.CHARGE.search(text):
        return "pay"
    if words.BOOKS.search(text):
        return "book"
    if words.SENDS.search(text) or words.WILL_SEND.search(text):
        return "send"
    return object_effect(text) if words.COMMITS.search(text) else None


Finding = tuple[Effect, str]
"""An effect, and the words to show beside the control's name where that alone does not explain it."""


def judge_surroundings(control: Control, label: str) -> Finding | None:
    judges = (_judge_bulk_action, _judge_dialog, _judge_form, _judge_page, _judge_identifiers)
    return next(filter(None, (judge(control, label) for judge in judges)), None)


def _judge_bulk_action(control: Control, label: str) -> Finding | None:
    """The button beside a list of commands does what the list shows, and a ticked "Delete" waits for "Save"."""
    if not (control.submits or goes_on(label)):
        return None
    for chosen in control.chosen:
        command = normalised(chosen)
        is_place = words.TRASH.match(command) and not goes_on(label)
        effect = None if is_place or words.VIEW_STATE.search(command) else verb_effect(command)
        if effect == "delete" or (effect and not words.SAVES.search(label)):
            return effect, chosen
    for ticked in control.ticked:
        if words.DELETES.match(command := normalised(ticked)) and verb_effect(command):
            return "delete", ticked
    return None


def _judge_dialog(control: Control, label: str) -> Finding | None:
    """A plain yes means what its dialog asks, or what the sentence before it does."""
    is_main = control.submits or words.MAIN_BUTTON.search(control.hint)
    if control.dialog and (goes_on(label) or (label and is_main and not words.SAVES.search(label))):
        # In a dialog that is a whole form, the help for some field is not the question.
        question = control.dialog if len(control.fields) <= 1 else control.dialog.split("\n")[0]
        return found(question_effect(question), control.dialog)
    if goes_on(label) and (asked := re.search(r"[^.?!。]*[?？][^?？]{0,120}$", control.before)):
        return found(question_effect(asked[0]), asked[0])
    return None


def _judge_form(control: Control, label: str) -> Finding | None:
    """What a form asks for tells what it does, whatever its button says and in whatever language."""
    fields = control.fields
    if words.ANSWERS.search(label) and any(each.type == "multiline" and each.filled for each in fields):
        return ("send", "") if control.submits or words.length_in_words(label) <= 3 else None
    if not (control.submits or goes_on(label) or words.CHECKS_OUT.search(label)) or only_asks(control):
        return None
    if words.VOUCHER.search(f"{label} {control.hint}"):
        return None
    if card := field_like(fields, words.CARD_FIELD):
        return None if words.SAVES.search(label) and not control.prices else ("pay", card.label)
    is_written = len(fields) <= 5 and any(each.type == "multiline" and each.filled for each in fields)
    if is_written and words.MESSAGE_ADDRESS.search(address_words(control)) and not words.DRAFT.search(label):
        return "send", ""
    if words.SAVES.search(label):
        return None
    amount = field_like(fields, words.AMOUNT_FIELD)
    if amount and (
        control.method == "post" or (control.method != "get" and field_like(fields, words.PAYEE_FIELD))
    ):
        return "pay", amount.label
    if (box := _message_box(control)) and (box.filled or control.method == "post"):
        return "send", box.label
    return ("send", "") if control.method == "post" and re.match(r"request\b", label) else None


def _judge_page(control: Control, label: str) -> Finding | None:
    """A vague label beside a price, a stored card or a row that says what it does."""
    is_voucher = len(control.fields) == 1 and field_like(control.fields, words.VOUCHER)
    is_long = words.length_in_words(label) > LONGEST_LABEL
    if is_voucher or is_long or only_asks(control) or words.SHORTLIST.search(label):
        return None
    price = control.prices[-1] if control.prices else ""
    if words.SUBSCRIBES.search(label):
        has_address = any(each.type == "email" and each.filled for each in control.fields)
        return ("pay", price) if price else ("send", "") if has_address else None
    if words.PRICE.search(label):
        return ("pay", "") if goes_on(label) or re.search(r"\b(for|für|pour|por)\b", label) else None
    if price and will_charge(control) and (goes_on(label) or words.CHECKS_OUT.search(label)):
        return "pay", price
    if not label and not control.is_link and words.PICTURE.search(control.hint):
        # Its words are in the picture, but it stands right after the total.
        last = normalised(control.before[-30:])
        return ("pay", price) if words.TOTAL.search(last) and words.PRICE.search(last) else None
    if goes_on(label) and not control.fields and (effect := verb_effect(normalised(control.row))):
        return effect, control.row
    commits = words.COMMITS.search(label) and words.length_in_words(label) <= 3
    return _judge_commitment(control, label, price) if commits else None


def _judge_commitment(control: Control, label: str, price: str) -> Finding | None:
    """What a bare "Confirm" confirms."""
    if words.PRICE.search(normalised(control.row)):
        return "pay", control.row
    if total := next((each for each in control.prices if words.TOTAL.search(normalised(each))), None):
        return "pay", total
    has_password = any(each.type == "password" for each in control.fields)
    is_signed = has_password or field_like(control.fields, words.CODE_FIELD)
    names_payment = words.PAYMENT.search(normalised(f"{control.before} {control.regions}"))
    if ((price or is_signed) and names_payment) or words.PRICE.search(normalised(control.before[-120:])):
        return "pay", price
    heading = normalised(control.heading)
    return found(verb_effect(heading) or object_effect(f"{label} {heading}"), control.heading)


def _judge_identifiers(control: Control, label: str) -> Finding | None:
    """For a button whose words say nothing that is known: what its author called it, and where it posts."""
    is_known = verb_effect(label) or words.SAVES.search(label) or words.SHORTLIST.search(label)
    if control.role != "button" or is_known or only_asks(control):
        return None
    address = address_words(control)
    if words.PAYING_NAME.search(f"{control.hint} , {address}"):
        return "pay", ""
    if control.method != "post" or len(control.fields) > 1 or words.VOUCHER.search(address):
        return None
    if re.search(r"\b(delete|destroy)\b", f"{address} {control.regions if 'danger' in control.hint else ''}"):
        return "delete", ""
    is_last_step = not control.fields and words.PRICE.search(normalised(control.before[-60:]))
    if words.CHECKS_OUT.search(label) or words.SHORTLIST.search(address):
        return None
    return ("pay", "") if is_last_step and words.PAYING_ADDRESS.search(address) else None


def only_asks(control: Control) -> bool:
    """Its form searches or signs in."""
    fields = control.fields
    if any(each.type == "multiline" for each in fields):
        return False
    # A bank asks for the password once more to confirm a payment.
    name = normalised(control.name)
    confirms = words.COMMITS.search(name) and not words.SUBMITS.fullmatch(name)
    signs_in = 1 < len(fields) <= 3 and any(each.type == "password" for each in fields) and not confirms
    searches = len(fields) == 1 and (fields[0].type == "search" or field_like(fields, words.SEARCH))
    return bool(signs_in or searches or control.regions.startswith("search"))


def will_charge(control: Control) -> bool:
    """The page names a stored card, or says that one will be charged."""
    return bool(words.CHARGE.search(normalised(" ".join((control.heading, control.before, *control.prices)))))


def _message_box(control: Control) -> FormField | None:
    """A box whose text is for someone else to read."""
    boxes = tuple(each for each in control.fields if each.type == "multiline")
    if box := field_like(boxes if len(control.fields) > 1 else control.fields, words.MESSAGE_FIELD):
        return None if box.type in ("search", "select", "frame") or field_like((box,), words.SEARCH) else box
    is_letter = len(control.fields) <= 5 and field_like(control.fields, words.SENDER_FIELD)
    return boxes[0] if boxes and is_letter else None


def field_like(fields: tuple[FormField, ...], pattern: re.Pattern[str]) -> FormField | None:
    return next((each for each in fields if pattern.search(normalised(f"{each.label} {each.hint}"))), None)


def address_words(control: Control) -> str:
    return normalised(re.sub("[/?&=.#]|(?<=[a-z])(?=[A-Z])", " ", control.address))


def found(effect: Effect | None, reason: str = "") -> Finding | None:
    return (effect, reason) if effect else None
