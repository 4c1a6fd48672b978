"""A page's message or address as a template, without what will differ next time."""

import re
from collections.abc import Iterable

from ...util.urls import query_of
from ..templates import ANY, Values, names_in, rewritten, templated, without_numbers
from .codegen import Data, path_of

_WORD = re.compile(r"[^\W\d]{2,}")
_QUOTED = re.compile(r"""(?<!\w)(["'“‘«„`])([^"'”’»“`]+)(["'”’»“`])(?!\w)""")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！])")
_LONGEST = 80
_ROUTE = re.compile(r"[A-Za-z/][A-Za-z_/.-]{0,29}")
_NO_ROUTE = re.compile(
    r"token|nonce|sess|^(sid|state|_|utm_.*|lang|sort|order|dir)$|redirect|return|next", re.IGNORECASE
)


def message_template(message: str, values: Values, data: Iterable[str] = ()) -> str:
    """`data` are texts that belong to one record. So do numbers, and whatever the message quotes."""
    template = templated(message.removesuffix("…"), values, any_case=True)
    varying = {f"v{index}": text for index, text in enumerate(data) if len(text) > 2 and text != message}
    template = rewritten(
        template, lambda text: re.sub(r"\$\{v\d+\}", ANY, templated(text, varying)), lambda m: m[0]
    )
    template = _QUOTED.sub(lambda match: match[1] + ANY + match[3], without_numbers(template))
    first, *others = _SENTENCE_END.split(template)
    if any(others) and len(own_words(first)) > 1:
        template = first + ANY
    start, has_gap, _ = template.partition(ANY)
    # What follows a number changes with it: `Deleted 1 user` may next be `2 users`.
    if has_gap and len(own_words(start)) > 1 and re.search(r"\d", message):
        template = start.rstrip(" #:$(") + ANY
    elif counted := re.fullmatch(r"\$\{\*\} [^\W\d]+ (?:\w+ (?=\w+ \w))?(\w.*)", template):
        template = f"{ANY} {counted[1]}" if message[0].isdigit() else template
    if len(template) > _LONGEST or message.endswith("…"):
        template = re.sub(r"\$\{?[^}]*$", "", template[:_LONGEST]) + ANY
    return re.sub(r"(\$\{\*\}){2,}", ANY, template)


def own_words(template: str) -> list[str]:
    return _WORD.findall(rewritten(template, str, lambda _: " "))


def address_of(url: str, earlier: str, values: Values, typed: Iterable[str] = ()) -> Data:
    """The path, and those parts of the query that say which screen this is. Empty if `earlier` would match too."""
    spelt = {f"typed{index}": text for index, text in enumerate(typed) if text not in values.values()}

    def path(address: str) -> str:
        return re.sub(r"\$\{typed\d+\}", ANY, path_of(address, {**values, **spelt}))

    now, before = query_of(url), query_of(earlier)
    query = {
        key: templated(value, values)
        for key, value in now.items()
        if value != before.get(key) and _is_route(key, value) and value not in spelt.values()
    }
    query = {
        key: value
        for key, value in query.items()
        if not names_in(value) or value == f"${{{names_in(value)[0]}}}"
    }
    if path(url) != path(earlier):
        return {"url": path(url)}
    query = query or {key: "" for key, value in before.items() if key not in now and _is_route(key, value)}
    return {"url": path(url), "query": query} if query else {}


def _is_route(key: str, value: str) -> bool:
    return bool(_ROUTE.fullmatch(value)) and not _NO_ROUTE.search(key)
