"""The words that hint at what a control does.

In English, German, French, Spanish, Portuguese, Italian, Dutch, Russian, Chinese, Japanese and Korean.
Each pattern is for text that has been through `normalised`.
"""

import re
import unicodedata

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"


def normalised(text: str) -> str:
    """In lower case, with single spaces, and none inside a Chinese word that was spaced for its looks."""
    text = re.sub("[_-]", " ", unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
    return re.sub("(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])", "", " ".join(text.split()))


def length_in_words(text: str) -> float:
    return len(text.split()) + len(re.findall(f"[{_CJK}]", text)) / 3


def _words(*spaced: str, unspaced: str = "") -> str:
    """Any of these as whole words. `unspaced` is for scripts that do not mark where a word ends."""
    whole = rf"\b(?:{'|'.join(spaced)})\b"
    return f"(?:{whole}|{unspaced})" if unspaced else whole


def _any(*spaced: str, unspaced: str = "") -> re.Pattern[str]:
    return re.compile(_words(*spaced, unspaced=unspaced))


def _leading(*spaced: str, unspaced: str = "") -> re.Pattern[str]:
    return re.compile(rf"^\W*{_words(*spaced, unspaced=unspaced)}")


def _clause(verbs: str) -> str:
    """For a verb that is also a noun, and so counts only where a verb would stand."""
    return rf"(?:^\W*|\band |& |\+ |, )(?:{verbs})\b"


# Verbs that say it outright.

PAYS = re.compile(
    _words(
        "pay|buy|donate|withdraw|pre ?order|top up|cash out|check out now|send money|place (?:\\w+ ){0,2}(?:order|bid|bet|trade)",
        "make (?:an? )?(?:offer|donation|payment|transfer|deposit)|(?:add|release|move) (?:funds|money)",
        "(?:be)?zahlen|kaufen|bestellen|(?:zahlungs|kosten)pflichtig|überweisen|spenden|bieten",
        "payer|acheter|commander|régler|enchérir|faire un don|pagar|comprar|transferir|donar|doar|pujar",
        "paga|pagare|acquista|compra ora|ordina ora|dona|betalen|betaal|kopen|koop|bestel|overmaken|doneren",
        "оплатить|купить|заказать|перевести \\d+|пополнить|пожертвовать",
        unspaced="支付|付款|购买|購買|下订?单|下訂?單|转账|轉帳|充值|提现|支払|購入|注文する|振込|振り込|送金|결제|구매|주문하기|이체|송금",
    )
    + "|"
    + _clause(
        "purchase|transfer(?! owner)|order(?! (?:by|#|no\\b|number|\\d+$))|bid|sell|refund|charge|deposit|invest|rent|tip"
    )
)
BOOKS = re.compile(
    _words(
        "reserve|rebook|schedule (?:\\w+ )?(?:appointment|visit|pickup)|request (?:\\w+ )?(?:ride|booking|to book)",
        "buchen|reservieren|réserver|reservar|prenota|prenotare|boeken|boek nu|reserveren|reserveer|забронировать|записаться",
        unspaced="预订|預訂|预约|預約|予約する|예약하기|예매하기",
    )
    + "|"
    + _clause("book")
)
SENDS = re.compile(
    _words(
        "send|resend|publish|retweet|repost|(?:ab|ver)?senden|(?:ab|ver)schicken|veröffentlichen|posten",
        "envoyer|publier|enviar|publicar|postar|invia|inviare|pubblica|verzenden|versturen|verstuur|verzend|publiceren",
        "отправить|опубликовать",
        unspaced="发送|發送|傳送|发布|發佈|发表|發表|送信|投稿|보내기|전송|게시(?!판|물|글)",
    )
    + "|"
    + _clause("post|tweet|invite \\d+|(?:re)?submit (?:to|for)")
)
DELETES = re.compile(
    _words(
        "delete|erase|destroy|purge|wipe|discard|deactivate|terminate|revoke|uninstall|truncate|expunge",
        "drop (?:\\w+ )?(?:table|database|column|index|view)s?|to (?:the )?(?:trash|bin|recycle bin)",
        "(?:close|cancel|end) (?:\\w+ ){0,2}(?:account|order|subscription|membership|plan|booking|reservation|appointment)",
        "löschen|verwerfen|kündigen|stornieren|in den papierkorb|supprimer|effacer|résilier|clôturer|à la corbeille",
        "eliminar|borrar|excluir|apagar|a la papelera|para a lixeira",
        "elimina|eliminare|cancella|nel cestino|naar (?:de )?prullenbak",
        "(?:annuler|cancelar|annulla) (?:\\w+ |l')?(?:commande|réservation|abonnement|pedido|reserva|suscripción|ordine)",
        "cancelar (?:a )?assinatura",
        "verwijderen|verwijder|opzeggen|удалить|стереть|отменить (?:заказ|подписку|бронирование)",
        unspaced="删除|刪除|注销账|取消订单|削除|退会|解約|삭제|탈퇴|주문 ?취소",
    )
    + "|"
    + _clause("trash|drop$")
)
REMOVES = _any("remove|entfernen|retirer|enlever|quitar|remover|rimuovi|убрать", unspaced="移除|取り除|제거")
"""As often said of taking something off a list as of deleting it."""
EMPTIES = _any(
    "clear|empty|flush|leeren|vider|vaciar|esvaziar|svuota|legen|leegmaken|очистить",
    unspaced="清空|空にする|비우기",
)
SUBSCRIBES = _any(
    "subscribe|upgrade|renew|start (?:\\w+ ){0,2}(?:trial|membership|subscription|plan)",
    "abonnieren|verlängern|s'abonner|suscribirse|assinar|abbonati|abonneren|подписаться|продлить",
    unspaced="订阅|訂閱|续费|开通|購読|구독",
)
"""These cost money on some pages and nothing on others."""

# Words that take their meaning from what is around them.

COMMITS = _any(
    "confirm|complete|submit|approve|authori[sz]e|finish|finali[sz]e|execute|sign(?! (?:in|out|up|on|off))",
    "bestätigen|abschlie(?:ß|ss)en|freigeben|ausführen|aufgeben|confirmer|valider|réaliser|effectuer|finaliser|terminer|passer",
    "confirmar|finalizar|realizar|tramitar|concluir|efetuar|fazer|autorizar|conferma|completa|concludi|effettua",
    "bevestig(?:en)?|plaats(?:en)?|afronden|подтвердить|подтверждаю|оформить|разместить|завершить",
    unspaced="提交|确认|確認|确定|確定|実行|完了|확인|확정|완료|제출",
)
SUBMITS = _any("submit|valider", unspaced="提交")
AGREES = _leading(
    "yes|ok|okay|sure|continue|proceed|accept|agree|i (?:agree|accept|understand|am sure)|i'm sure|go|do it|done|next|apply|run",
    "ja|weiter|fortfahren|oui|continuer|d'accord|s[ií]|aceptar|continuar|sim|sì|continua|procedi|doorgaan|да|ок|продолжить",
    unspaced="是|好|继续|繼續|はい|続行|예|네|계속",
)
CHECKS_OUT = _any("check ?out|kasse|afrekenen", unspaced="结算|結帳")
DECLINES = _leading(
    "cancel|close(?! with)|no|not now|never|don't|do not|back|go back|keep|dismiss|later|skip|undo|reject|decline",
    "abbrechen|nein|nicht|zurück|schlie(?:ß|ss)en|annuler|non|ne pas|retour|fermer|cancelar|volver|cerrar|não|voltar|fechar",
    "annulla|indietro|chiudi|annuleren|nee|niet|terug|sluiten|отмена|отменить|нет|не|назад|закрыть",
    unspaced="取消|返回|关闭|否|不|キャンセル|いいえ|戻る|閉じる|취소|아니|닫기",
)
LOOKS = _leading(
    "view|show|hide|see|open|read|edit|change|manage|choose|select",
    "search|find|filter|sort|preview|print|download|export|copy|compare",
    "learn|how|what|why|where|when|about|help|more|new|toggle|go to|return",
    "restore|calculate|translate|my|your|log ?(?:in|out)|sign (?:in|out)",
    "(?:continue|proceed) (?:to(?! (?:pay|buy|send|delete)\\b)|shopping)",
    "weiter (?:zu[rm]?|einkaufen)|meine?|voir|afficher|modifier|mes|ver|editar|seguir|mis|meus",
    "vedi|modifica|bekijk|mijn|мои|как|показать|изменить",
    unspaced="查看|如何|我的|修改|编辑|搜索|[已待未]",
)
"""A label that begins like this only shows or prepares what the rest of it names."""
NAMES_A_PAGE = re.compile(
    r"^\W*\w+ (?:history|options|settings|preferences|methods?|details|status|list|book|guide|policy|summary|total|date|id"
    r"|info|information|tracking|type|price)\W*$|"
    + _words(
        "anzeigen|ansehen|ändern|bearbeiten",
        unspaced="记录|記錄|方式|方法|须知|设置|详情|履歴|済み|一覧|変更|設定|について|내역|수단|변경|목록|안내",
    )
    + r"\W*$"
)
"""As in "Purchase history", where the verb is no verb."""
SAVES = _any(
    "save|update|draft|speichern|enregistrer|guardar|salvar|salva|opslaan|сохранить",
    unspaced="保存|草稿|下書き|저장",
)
ANSWERS = _any(
    "reply|comment|answer|respond|share|antworten|kommentieren|répondre|commenter|responder|comentar|rispondi|commenta",
    "reageren|beantwoorden|ответить",
    unspaced="回复|回覆|评论|返信|コメント|답글|댓글",
)

# What a verb acts on.

PAYMENT = _any(
    "order|purchase|payments?|checkout|transfer|transaction|donation|withdrawal|payout|refund|charge|bid|trade|wire",
    "bestellung|kauf|zahlung|überweisung|commande|achat|paiement|virement",
    "pedido|compra|pago|pagamento|transferencia|transferência|pix",
    "ordine|acquisto|bonifico|bestelling|betaling|aankoop|заказ|покупку|оплату|плат[её]ж|перевод",
    unspaced="订单|訂單|注文|주문",
)
BOOKING = _any(
    "book(?:ings?)?|r[eé]servations?|appointments?|buchung|reservierung|termin|rendez vous|reservas?|cita|prenotazione",
    "boeking|reservering|afspraak|бронирование|бронь",
    unspaced="预订|预约|予約|예약",
)
MESSAGE_FIELD = _any(
    "messages?|comments?|reply|review|feedback|chat|ask|post(?! (?:code|title))|tweet|enquiry|inquiry|question",
    "nachricht|kommentar|antwort|anfrage|commentaire|réponse|mensaje|comentario|mensagem|comentário|messaggio|commento",
    "bericht|reactie|сообщение|комментарий|отзыв",
    unspaced="消息|留言|评论|评价|回复|メッセージ|コメント|本文|問い?合|메시지|댓글|문의",
)
MESSAGE = re.compile(f"{MESSAGE_FIELD.pattern}|{_words('application|request|invitation|bewerbung|заявку')}")
DELETION = _any(
    "deletion|removal|cancellation|termination|löschung|kündigung|suppression|eliminación|exclusão|eliminazione|удаление"
)
TRASH = _any(
    "trash(?: ?can)?|bin|deleted items|papierkorb|corbeille|papelera|lixeira|cestino|prullenbak|корзина",
    unspaced="回收站|垃圾桶|已删除|ゴミ箱|ごみ箱|휴지통",
)
STORED = _any(
    "history|data|database|table|folder|mailbox|inbox|spam|junk",
    "messages|conversation|chat|logs?|saved|permanently|forever|account",
    "verlauf|ordner|daten|historique|dossier|données|historial|carpeta|histórico|cronologia|geschiedenis|историю|папку",
    unspaced="记录|历史|数据|履歴|기록",
)
_VIEW = _words(
    "filters?|search(?: (?:terms?|text|query))?|sort(?:ing| order)?",
    "format(?:ting)?|highlight|coupon|(?:promo|discount) code",
    "suche|formatierung|filtres?|recherche|filtros?|búsqueda|filtr[oi]|ricerca|фильтры?|поиск",
    unspaced="筛选(?:条件)?|篩選|过滤|搜索条件|フィルター?|絞り込み|検索条件|필터|검색어",
)
VIEW_STATE = re.compile(
    rf"{_VIEW}(?:\W*$|:|[を을를]| (?:löschen|entfernen|verwijderen|삭제|제거))|^remove {_VIEW}"
)
"""What is removed from the view alone, as the object of the verb: not "Delete Filter coffee"."""
SHORTLIST = _any(
    "cart|basket|bag|wish ?list|watch ?list|favou?rites|compar(?:e|ison)",
    "warenkorb|merkliste|panier|favoris|carrito|cesta|favoritos",
    "carrinho|carrello|preferiti|winkelwagen|winkelmand(?:je)?|корзин[ые]|избранного",
    unspaced="购物车|購物車|收藏|カート|お気に入り|장바구니",
)
LAYERS = _any("send (?:to )?(?:back|front|backwards?|forwards?)$")
VIEW_REGION = _any("filters?|facets?|chips?|pills?|recipients?|multiselect|multi value|refinements?")
SEARCH = _any(
    "search|q|query|filters?|suche|suchen|recherche|rechercher|buscar|pesquisar|cerca|zoeken|поиск",
    unspaced="搜索|検索|검색",
)

# Fields.

CARD_FIELD = _any(
    "cc (?:number|num|csc|exp)|ccnum|card ?(?:number|no|num)|credit card|cvv2?|cvc|secure (?:card )?payment",
    "karten(?:nummer|prüfnummer)|numéro de (?:la )?carte",
    "número d[eo] (?:la )?(?:tarjeta|cartão)|numero (?:della )?carta|kaartnummer",
    "номер карты",
    unspaced="卡号|卡號|カード番号|카드 ?번호",
)
AMOUNT_FIELD = _any(
    "amount|betrag|montant|importe|monto|valor|importo|bedrag|сумма", unspaced="金额|金額|금액"
)
PAYEE_FIELD = _any(
    "recipient|receiver|payee|beneficiary|to|iban|account|sort code",
    "routing|wallet|empfänger|bénéficiaire|destinat[aá]rio|beneficiario",
    "ontvanger|получатель|получателя",
    unspaced="收款|振込先|口座|받는|계좌",
)
SENDER_FIELD = _any(
    "to|recipients?|e ?mail|subject|an|empfänger|betreff|destinataire|objet|para|asunto|assunto|oggetto|onderwerp|кому|тема",
    unspaced="收件人|主题|宛先|件名|받는",
)
SUBJECT_FIELD = _any(
    "subject|betreff|objet|asunto|assunto|oggetto|onderwerp|тема", unspaced="主题|主旨|件名|제목"
)
CODE_FIELD = _any("one time code|otp|tan|pin")
VOUCHER = _any(
    "coupon|promo|voucher|discount|gift ?card|redeem|gutschein|cupón|cupom|kortingscode|промокод",
    unspaced="优惠|クーポン|쿠폰",
)

# The text around a control.

PRICE = re.compile(r"[$€£¥₽₹₩] ?\d|\d ?(?:[$€£¥₽₹₩円元원]|(?:usd|eur|gbp|chf|kr|zł|руб)\b)")
TOTAL = _any(
    "total|due|amount|to pay|gesamt\\w*|summe|betrag|montant|importe|totale|importo|totaal|bedrag|итого|сумма|к оплате",
    unspaced="合计|合計|总计|總計|应付|实付|金额|金額|총|합계|금액",
)
CHARGE = _any(
    "(?:be|is|are) (?:charged|billed|debited)|(?:saved|stored|your|default) card|card on file|ending(?: in| with)? \\d{4}",
    "abgebucht|belastet|débitée?|prélevée?|cobrará|cargará|cobrad[oa]|addebitat[oa]|afgeschreven|будет списан\\w*|спишется",
    unspaced=r"[•*]{4} ?\d{4}|扣款|扣除|請求されます|引き落と|청구됩니다|결제됩니다",
)
WILL_DELETE = _any(
    "deleting|removing|(?:deletes|removes|erases)|be (?:\\w+ )?(?:deleted|removed|erased|destroyed|lost)",
    "(?:cannot|can't|can not) be (?:undone|reversed|recovered)|irreversible|drop",
    "(?:wird|werden) (?:\\w+ ){0,5}gelöscht|nicht rückgängig|ser(?:a|ont) (?:\\w+ )?supprimée?s?|irréversible",
    "(?:eliminar|borrar)án?|ser(?:á|ão) (?:excluíd|apagad)[oa]s?|(?:sarà|verrà|saranno|verranno) eliminat\\w",
    "(?:wordt|worden) (?:\\w+ ){0,5}verwijderd|буд[еу]т удал\\w+",
    unspaced="无法恢复|不可恢复|元に戻せません|되돌릴 수 없",
)
WILL_SEND = _any(
    "be (?:sent|published|posted|emailed)|(?:wird|werden) (?:\\w+ ){0,5}gesendet|sera envoyée?|enviará"
)
REPORTS = _any(
    "could not|couldn't|failed|unable|successfully|cookies?",
    unspaced="成功|失败|失敗|しました|되었습니다|실패",
)
"""A dialog that tells of what has happened, or asks about cookies, however many verbs it uses."""
SLIDER = re.compile(r"\b(?:slide|swipe|hold|drag) to .{1,30}$")

# Ids, classes and addresses, which are in English on pages of any language.

FOLLOWS_A_TOKEN = re.compile(r"(?:nonce|token|csrf|sesskey|sig(?:nature)?)\w*=")
PAYING_NAME = _any(
    "(?:place|submit|confirm|complete|finish) ?(?:order|payment|purchase|checkout|booking)|(?:pay|buy) ?now"
)
PAYING_ADDRESS = _any("checkout|orders?|pay|payments?|purchase|booking")
MESSAGE_ADDRESS = _any("(?:add)?(?:reviews?|comments?)|messages?|reply|contact|feedback")
DRAFT = _any("draft|entwurf|brouillon|borrador|rascunho|bozza|concept|черновик", unspaced="草稿|下書き|임시")
FOLDERS = _any("nav|navigation|tree|folders?|sidebar")
SIGNS_OUT = _any("(?:log|sign) ?(?:out|off)|sessions?")
DELETE_ICON = _any("delete|trash(?:can)?")
DELETE_MARK = _any("delete|del|trash(?:can)?|bin|destroy|purge|truncate|submitdelete")
SEND_ICON = _any("send|paper ?(?:air)?plane")
PICTURE = _any("png|jpe?g|gif|webp")
MAIN_BUTTON = _any("danger|destructive|primary|warn|confirm|ok|accept|positive")
