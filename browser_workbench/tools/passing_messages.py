"""The messages of several actions, which a later action may wipe from the page before the caller sees them."""

import json
import re

from ..protocol.effects import DialogShown, Effects, Excerpt, has, items_in
from ..protocol.nodes import Flash, Node, Remark, walk
from ..util.text import defused, one_line

_MOST = 8


class PassingMessages:
    def __init__(self) -> None:
        self._texts: dict[str, None] = {}
        self._dialog_titles: set[str] = set()

    @property
    def size(self) -> int:
        return sum(map(len, [*self._texts][-_MOST:]))

    def note(self, effects: Effects) -> None:
        self._texts |= {each.message: None for each in effects if isinstance(each, DialogShown)}
        is_in_front = False
        for item in () if has(effects, Excerpt) else items_in(effects):
            match item:
                case Flash():
                    self._texts[item.flash] = None
                case Remark(remark="in_front"):
                    is_in_front = True
                case Node(role="alert" | "status"):
                    nodes = (
                        each for each in walk([item]) if isinstance(each, Node) and each.role != "button"
                    )
                    self._texts |= {
                        one_line(text, 300): None for each in nodes if (text := each.text or each.name)
                    }
                case Node(role="heading") if is_in_front and item.name:
                    self._dialog_titles.add(item.name)
                    is_in_front = False

    def missing_from(self, shown: str) -> tuple[Flash, ...]:
        """Less the dialogs that the steps went through, and the earlier figures of what the page still shows."""
        latest = {_letters(text) or text: text for text in self._texts}
        letters_shown = _letters(shown)

        def is_news(letters: str, text: str) -> bool:
            is_earlier_figure = (
                letters in letters_shown and len(text.split()) < 4 and any(map(str.isdigit, text))
            )
            is_dialog = any(text.startswith(f"{title} ") for title in self._dialog_titles)
            return not (
                json.dumps(defused(text), ensure_ascii=False)[1:-1] in shown
                or text in shown
                or is_earlier_figure
                or is_dialog
            )

        return tuple(Flash(flash=text) for letters, text in latest.items() if is_news(letters, text))[-_MOST:]


def _letters(text: str) -> str:
    return re.sub(r"[\W\d]", "", text)
