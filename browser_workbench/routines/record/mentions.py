"""Where a page's text names something that the user's task names too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ..templates import ANY

_WORD = re.compile(r"#?\w(?:[\w&@/'’.,-]*\w)?|&")
_ADDRESS = re.compile(r"\w+://\S+|<secret>.*?</secret>")
_QUOTED = re.compile(r"""(?<!\w)["“„«'‘]([^"“”«»\n]{2,80}?)["”“»'’](?!\w)""")
_CODE = re.compile(r"#\d+|(?!(19|20)\d\d$)(?=.*\d)(.{3,}|[^\W\d]\d)|.+@.+|\w{2,}[._]\w{2,}.*")
_BREAK = re.compile(r"\s*(?:[:：|·•,;()\[\]「」、]|\s[-–—/›>]\s)\s*|\s+(?=[#$€£]?\d[\d.,]*(?:\s|$))")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"[^\W_][-_.@]?$"), re.compile(r"[-_.@]?[^\W_]")


@dataclass(frozen=True, slots=True)
class Mention:
    words: str
    """As the page spells them."""
    is_name: bool
    """The task itself writes them as a name: in capitals, in quotes or as a code."""


def _plain(word: str) -> str:
    return re.sub(r"['’]s$", "", word.casefold()).lstrip("#")


@dataclass(frozen=True)
class Task:
    text: str = ""

    @cached_property
    def _words(self) -> list[tuple[str, bool]]:
        """Each with whether it is written as a name. A sentence's first word has a capital anyway."""
        text = _ADDRESS.sub(".", self.text)
        quoted = [range(*each.span(1)) for each in _QUOTED.finditer(text)]

        def is_name(word: re.Match[str]) -> bool:
            begins = bool(re.search(r"(^|[.!?\n])\s*$", text[: word.start()]))
            is_capital = word[0][0].isupper() and not begins and word[0] != "I"
            return (
                is_capital or bool(_CODE.fullmatch(word[0])) or any(word.start() in each for each in quoted)
            )

        return [(_plain(word[0]), is_name(word)) for word in _WORD.finditer(text)]

    def mentions_in(self, text: str, *, is_heading: bool = False) -> Iterator[Mention]:
        words = [*_WORD.finditer(text)]
        phrases = [each for each in _BREAK.split(text) if each]
        for phrase in phrases:  # some scripts have neither spaces nor capitals
            if len(phrase) > 2 and _UNSPACED.search(phrase) and phrase in self.text:
                yield Mention(phrase, is_name=False)
        at = 0
        while at < len(words):
            marks = self._longest_from([_plain(word[0]) for word in words[at:]])
            shared, at = words[at : at + len(marks)], at + max(len(marks), 1)
            # A name may begin the task, where its capital says nothing.
            if len(marks) > 1 and marks[1] and all(word[0][0].isupper() for word in shared[:2]):
                marks[0] = True
            named = [word for word, is_name in zip(shared, marks, strict=True) if is_name]
            capitals = [word for word in shared if word[0][0].isupper()]
            if not (kept := named or capitals):
                continue
            found = text[kept[0].start() : kept[-1].end()]
            stands_alone = found in (phrases if is_heading else phrases[1:])
            if len(found) > 1 and (named or len(capitals) > 1 or (stands_alone and len(found) > 2)):
                yield Mention(re.sub(r"['’]s$", "", found), is_name=bool(named))

    def _longest_from(self, words: list[str]) -> list[bool]:
        """For the most of these first words that the task has in a row, whether it writes each as a name."""
        best: list[bool] = []
        for start in (index for index, (word, _) in enumerate(self._words) if word == words[0]):
            marks = []
            for word, (own, is_name) in zip(words, self._words[start:], strict=False):
                if word != own:
                    break
                marks.append(is_name)
            best = max(best, marks, key=lambda each: (len(each), sum(each)))
        return best


def as_mentioned(words: str, text: str) -> tuple[str, str] | None:
    """Wildcards for the sides on which a name runs on in the text, as "Water Co" does in "Water Co Holdings".

    None if the text lacks the words. `mentions` in `page/injected/surroundings.ts` is the other half.
    """
    found = []
    for match in re.finditer(r"\s+".join(map(re.escape, words.split())), text, re.IGNORECASE):
        before, after = text[: match.start()], text[match.end() :]
        is_joined = _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after)
        if not is_joined or _UNSPACED.search(words):
            left, right = re.search(r"([^\W\d_]) $", before), re.match(r" ([^\W\d_])", after)
            found.append((f"{ANY} " * bool(left), f" {ANY}" * bool(right)))
    return min(found, key=lambda sides: len("".join(sides)), default=None)
