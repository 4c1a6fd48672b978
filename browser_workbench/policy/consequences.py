"""Telling from a control's words that it pays, sends or deletes."""

import re

from ..protocol.controls import Control
from ..protocol.text import one_line

_VERBS = (
    "pay|buy|purchase|donate|transfer|withdraw|subscribe|book now|order now|reserve now|place (?:a |your |my )?(?:order|bid)"
    "|(?:confirm|complete|submit|make|authori[sz]e) (?:\\w+ ){0,2}(?:order|purchase|payment|booking|transfer)"
    "|send|resend|post|publish|tweet"
    "|delete|remove|erase|destroy|trash|discard|deactivate|terminate|(?:close|cancel) (?:\\w+ )?(?:account|order|subscription)"
    "|bezahlen|kaufen|(?:zahlungs|kosten)pflichtig|überweisen|senden|absenden|löschen|entfernen"
    "|payer|acheter|commander|envoyer|publier|supprimer"
    "|pagar|comprar|enviar|publicar|eliminar|borrar|excluir|apagar"
    "|paga|acquista|invia|elimina|betalen|kopen|verzenden|versturen|verwijderen"
    "|оплатить|купить|отправить|удалить"
)
_UNSPACED = "支付|付款|购买|购買|下单|提交订单|发送|發送|删除|刪除|支払|購入|注文を確定|送信|削除|결제|구매|보내기|전송|삭제"
_IRREVERSIBLE = re.compile(rf"\b(?:{_VERBS})\b|{_UNSPACED}", re.IGNORECASE)
_LONGEST_LABEL = 12
"""In words. A headline that holds "buy" somewhere is not a control that buys."""


def is_irreversible(words: str) -> bool:
    return bool(_IRREVERSIBLE.search(" ".join(re.sub("[_-]", " ", words).split()[:_LONGEST_LABEL])))


def consequence_of(control: Control) -> str | None:
    """None if the control is harmless, otherwise a phrase for the person who is asked."""
    if re.fullmatch("textbox|searchbox|combobox|checkbox|radio|tab", control.role):
        return None
    is_plain_yes = re.fullmatch(r"(?i)(yes|ok|okay|confirm|continue|proceed)\b.{0,20}", control.name)
    said = [control.name or control.hint, *([control.section] if is_plain_yes else [])]
    words = next(filter(is_irreversible, said), None)
    return None if words is None else f"may pay, send or delete: “{one_line(words)}”"
