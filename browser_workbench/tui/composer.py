"""Where the user types: history, folded pastes and `@` mentions."""

import asyncio
import itertools
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress

from textual import events
from textual.widget import Widget
from textual.widgets import TextArea

from ..util.files import expanded
from ..util.mentions import dropped_files, mention_of
from ..util.redaction import redact
from ..util.text import printable
from ..views.wording import counted
from .menu import Row, matching

_PAUSE_S = 0.2
"""After this long without a key, the typing is taken to be over."""


class KeysFirst:
    def __init__(self) -> None:
        self._typed_at = float("-inf")
        self._painted = asyncio.Event()

    @property
    def typing(self) -> bool:
        return time.monotonic() - self._typed_at < _PAUSE_S

    def note_key(self, widget: Widget) -> None:
        self._typed_at = time.monotonic()
        widget.call_after_refresh(self._painted.set)

    async def gap(self) -> None:
        """Painting cannot be interrupted, and the moment after one key is the furthest from the next."""
        if self.typing:
            self._painted.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._painted.wait(), _PAUSE_S)


MENTION = re.compile(r'(?:^|(?<=\s))@(?:"([^"\n]*)|([^\s"]*))$')
_MOST = 2000


def files_for(typed: str) -> list[Row]:
    """The entries of the folder typed so far. Each row's value replaces the mention."""
    folder, slash, start = typed.rpartition("/")
    rows = []
    with (
        suppress(OSError, RuntimeError, ValueError),
        os.scandir(expanded(folder + slash)) as entries,
    ):
        for entry in itertools.islice(entries, _MOST):
            if start.startswith(".") or not entry.name.startswith("."):
                path, is_folder = folder + slash + entry.name, entry.is_dir()
                # A folder's quote stays open for the name that follows.
                value = mention_of(f"{path}/").removesuffix('"') if is_folder else f"{mention_of(path)} "
                rows.append(Row(value, entry.name + "/" * is_folder))
    return matching(sorted(rows, key=lambda row: row.label.casefold()), start)


_FOLDED_FROM_LINES, _FOLDED_FROM_CHARACTERS = 8, 1000
_COMMAND = re.compile(r"/[\w-]+\s")
_TOKEN = re.compile(r"\[Paste \d+: [\d,]+ \w+\]")


class Composer(TextArea):
    def __init__(self, intercept: Callable[[str], bool]) -> None:
        """`intercept` sees each key first, in the order typed, and says whether it used it."""
        super().__init__(highlight_cursor_line=False)
        self.cursor_blink = False
        self.past: list[str] = []
        """What was entered here, oldest first."""
        self.stored: list[str] = []
        """The tasks of earlier sittings, which come before it."""
        self.keys = KeysFirst()
        self._intercept = intercept
        self._pastes: dict[str, str] = {}
        self._recalled = 0
        self._draft = ""

    def put(self, text: str) -> None:
        self.text = printable(text)
        self.move_cursor(self.document.end)

    def take(self) -> str:
        """Empties the composer, and gives its text with the pastes unfolded."""
        typed, self._recalled = self.text.strip(), 0
        if typed and typed not in (self.past or self.stored)[-1:]:
            self.past.append(typed)
        self.put("")
        return _TOKEN.sub(lambda token: self._pastes.get(token[0], token[0]), typed)

    def restore(self, text: str) -> None:
        """Gives back what could not be sent, ahead of anything typed since."""
        self.put("\n".join(filter(None, (self._folded(text), self.text))))

    def rewrite_past(self, changes: dict[str, str]) -> None:
        self.past[:] = (changes.get(each, each) for each in self.past)

    @property
    def recalling(self) -> bool:
        earlier = self.stored + self.past
        return 0 < self._recalled <= len(earlier) and self.text == earlier[-self._recalled]

    async def on_key(self, event: events.Key) -> None:
        self.keys.note_key(self)
        if event.key in ("ctrl+j", "shift+enter", "alt+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif event.key == "backspace":
            self._rub_out()
        elif not self._intercept(event.key) and not self._recall(event.key):
            return
        event.stop()
        event.prevent_default()

    async def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        text = printable(re.sub(r"\r\n?", "\n", event.text))
        self.replace(
            self._as_mentions(text) or self._folded(text), *self.selection, maintain_selection_offset=False
        )

    def _as_mentions(self, pasted: str) -> str:
        """For files that were dropped on the terminal. A command takes their paths as they are."""
        before = self.get_text_range((0, 0), min(self.selection))
        if _COMMAND.match(before) or not (files := dropped_files(pasted)):
            return ""
        mentions = " ".join(map(mention_of, files)) + " "
        return mentions[1:] if before.endswith("@") else " " * bool(before[-1:].strip()) + mentions

    def _folded(self, text: str) -> str:
        lines = len(text.splitlines())
        if lines < _FOLDED_FROM_LINES and len(text) < _FOLDED_FROM_CHARACTERS:
            return text
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        token = f"[Paste {len(self._pastes) + 1}: {size}]"
        self._pastes[token] = text
        return token

    def _rub_out(self) -> None:
        """A folded paste goes whole."""
        row, column = self.cursor_location
        token = next((t for t in self._pastes if self.document[row][:column].endswith(t)), None)
        if token and self.selection.is_empty:
            self.delete((row, column - len(token)), (row, column))
        else:
            self.action_delete_left()

    def _recall(self, key: str) -> bool:
        if not self.recalling:
            self._recalled = 0
            if key == "up":  # a password may have been typed since
                self.past[:] = map(redact, self.past)
        at_top, earlier = self.navigator.is_first_wrapped_line(self.cursor_location), self.stored + self.past
        if key == "up" and (at_top or self._recalled) and self._recalled < len(earlier):
            self._draft = self._draft if self._recalled else self.text
            self._recalled += 1
        elif key == "down" and self._recalled:
            self._recalled -= 1
        else:
            return False
        self.put(earlier[-self._recalled] if self._recalled else self._draft)
        return True
