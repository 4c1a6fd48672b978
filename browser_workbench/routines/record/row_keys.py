"""The texts by which a routine knows a row."""

import re
from collections.abc import Collection

from ...protocol.descriptions import Descriptions, Text
from ..templates import ANY, Values, names_in, rewritten, templated
from .circumstances import Circumstances

Key = dict[int, str]
"""Templates, by the index of the row's text that each stands for."""
_CODE = re.compile(r"#\d+|(?=\S*[^\W\d])[^\s@]{2,}\d")
_SHORT_NUMBER = re.compile(r"[\d.,]{1,6}")


def loosened(template: str, usual: Collection[str] | None = None, *, only_after: bool = False) -> str:
    """Beside a parameter, numbers belong to the recorded value. So do words that are not `usual` in its list."""
    seen: list[str] = []

    def loose(text: str) -> str:
        is_apart = bool(seen) and bool(re.match(r"\s+[-–—|·(<\[]|[,:]\s", text))
        judges_words = (usual is not None and (bool(seen) or not only_after)) or (is_apart and not only_after)

        def varies(word: re.Match[str]) -> bool:
            is_attached = bool(seen) and not re.search(r"\s", text[: word.start()])
            is_usual = set(re.findall(r"[^\W\d_]+", word[0].lower())) <= {*(usual or ())}
            return bool(re.search(r"\d", word[0])) or (judges_words and not is_usual and not is_attached)

        words = [word for word in re.finditer(r"\w(?:\S*\w)?", text) if varies(word)]
        if not words:
            return text
        # A sign in front of a figure, such as a currency's, goes with it.
        return re.sub(r"(?<=\s)[$€£¥#+-]$", "", text[: words[0].start()]) + ANY + text[words[-1].end() :]

    def placeholder(match: re.Match[str]) -> str:
        seen.append(match[0])
        return match[0]

    return rewritten(template, loose, placeholder) if names_in(template) else template


def named_key(
    described: Descriptions, values: Values, around: Circumstances, in_name: Collection[str]
) -> Key:
    """For each parameter that is not `in_name` already, the text that is most nearly its value."""
    texts = {index: each for index, each in enumerate(described.row) if not each.own}
    templates = {index: templated(each.text, values, any_case=True) for index, each in texts.items()}
    chosen: dict[str, int] = {}
    has_lookalikes = any("name" in each.shares for each in described.rivals)
    passed_over = around.entered_in_rows | (around.entered_here if described.standing == "alone" else set())
    for name in (name for name in values if name not in passed_over and name not in in_name):
        # "bug" does not name the row "bug-minor".
        longer = re.compile(rf"[^\W\d_]-\$\{{{name}\}}|\$\{{{name}\}}-[^\W\d_]")
        holding = [at for at, it in templates.items() if name in names_in(it) and not longer.search(it)]
        if _SHORT_NUMBER.fullmatch(values[name]):  # "3" does not name the row that says "3 comments"
            holding = [
                at for at in holding if texts[at].changes == "seldom" or texts[at].text == values[name]
            ]
        if described.standing == "alone":  # next time it may have lookalikes, or stand beside another value
            holding = [index for index in holding if templates[index] == f"${{{name}}}" or has_lookalikes]
        if holding:
            chosen[name] = min(holding, key=lambda at: (len(texts[at].text), not texts[at].unique))
    sure = {name: index for name, index in chosen.items() if name not in around.to_be_entered}
    likely = {
        name: index
        for name, index in chosen.items()
        if texts[index].unique and not _SHORT_NUMBER.fullmatch(values[name])
    }
    return {index: loosened(templates[index], described.usual) for index in (sure or likely).values()}


def mentioned_key(described: Descriptions, around: Circumstances) -> Key:
    """The texts that the task names whole."""
    return {
        index: templated(each.text, {})
        for index, each in enumerate(described.row)
        if not each.own
        and each.changes != "by_itself"
        and any(it.is_name and it.words == each.text for it in around.task.mentions_in(each.text))
    }


def lasting_key(described: Descriptions, *, with_own: bool = False) -> Key:
    """The row's name, and its number if it has one. Its other texts are what a record holds for now."""
    lasting = [
        (index, each)
        for index, each in enumerate(described.row)
        if each.changes == "seldom" and (with_own or not each.own)
    ]
    unique = [(index, each) for index, each in lasting if each.unique]

    def rank(entry: tuple[int, Text]) -> tuple[bool, bool]:
        # With no other rows to go by, a link may as well be an action that every row would have.
        return not entry[1].title, entry[1].link and not entry[1].title

    names = sorted(unique or lasting, key=rank)[:1]
    codes = [
        (index, each)
        for index, each in unique
        if _CODE.fullmatch(each.text) and abs(index - names[0][0]) <= 2
    ][:1]
    return {index: templated(each.text, {}) for index, each in sorted([*names, *codes], key=lambda it: it[0])}
