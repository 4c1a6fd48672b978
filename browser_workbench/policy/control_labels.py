"""What a label or a question says by its words alone. Labels come `normalised`."""

import re
from typing import Literal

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
