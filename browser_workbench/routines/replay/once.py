"""`once`: a download is skipped only if all that could tell it from an earlier one is the same.

In any doubt the file is fetched, and kept only if its content is new.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from ...page.injected.api import DocumentPlace
from ...page.tab import Tab
from ...page.world import World
from ..dates import mentions_a_date
from ..library import Library
from ..receipts import Receipts
from ..routine import Routine
from ..steps import Locator, described
from ..templates import filled
from .executor import Executor
from .loop_records import stable_texts

_VIEW = re.compile(
    r"(paged?|offset|per_?page|page_?size|limit)=\d+|(sort|order_?by|sort_?by)=.*|(order|dir)=(asc|desc)",
    re.IGNORECASE,
)
_CREDENTIAL = re.compile(
    r"(\w*([cx]srf|nonce)\w*|utm_\w+|signature|expires|x-(amz|goog)-[\w-]+)=.*", re.IGNORECASE
)


def _address(url: str, *, is_list: bool, without_dates: bool = False) -> list[str]:
    """Less the parts that say who asks and, for a list, how it is paged or sorted."""
    parts = urlsplit(url)
    route, _, own_query = (
        parts.fragment.partition("?")
        if "=" in parts.fragment and "/" in parts.fragment
        else (parts.fragment, "", "")
    )
    pairs = [
        (f"{key}={value}", value)
        for key, value in parse_qsl(f"{parts.query}&{own_query}", keep_blank_values=True)
    ]
    kept = [
        pair
        for pair, value in pairs
        if not (
            _CREDENTIAL.fullmatch(pair)
            or (is_list and _VIEW.fullmatch(pair))
            or (without_dates and mentions_a_date([value]))
        )
    ]
    return [parts.netloc, parts.path, route, *sorted(kept)]


class Once:
    def __init__(self, routine: Routine, executor: Executor) -> None:
        self._routine, self._executor, self._finder = routine, executor, executor.finder
        self._receipts = Receipts(Library(self._finder.context.store.folder).folder, routine.name)
        self._discarded: list[str] = []

    def take_discarded(self) -> tuple[str, ...]:
        """The copies that have been removed since this was last asked."""
        taken, self._discarded = self._discarded, []
        return tuple(taken)

    async def fetch(
        self, control: Locator, seconds: float, click: Callable[[], Awaitable[object]]
    ) -> Path | None:
        """Returns the earlier file, if the document had been fetched before."""
        found = await self._finder.wait_for(control, seconds)
        row = stable_texts([*found.row, found.value])

        async def look(tab: Tab) -> tuple[str, DocumentPlace]:
            ref = (await self._finder.find_unique(tab, control)).ref
            return tab.main.url, await (await World.holding(tab, ref)).api.document_place(ref)

        identity = self._identity(control, row, *await self._finder.poll(look, seconds))
        # A row with no number or date, such as "Latest statement", names another document each month.
        if any(map(str.isdigit, "".join(row))) and (earlier := self._receipts.fetched(identity)):
            return earlier
        files, had = self._executor.files, len(self._executor.files)
        await click()
        if len(files) == had:
            return None
        if earlier := await asyncio.to_thread(self._receipts.copy_of, files[-1], row):
            (copy := files.pop()).unlink()
            self._discarded.append(str(copy))
        self._receipts.note(identity, earlier or files[-1], row)
        return earlier

    def _identity(self, control: Locator, row: list[str], url: str, place: DocumentPlace) -> object:
        finder = self._finder
        # A date that only narrows a list of dated links moves on from run to run, and names no document.
        is_dated = bool(place.address) and mentions_a_date(row)
        values = {
            name: finder.values[name]
            for name, each in self._routine.parameters.items()
            if not (each.date and is_dated)
        }
        around = [
            text
            for text in stable_texts([*place.said, *place.settings])
            if not (is_dated and mentions_a_date([text]))
        ]
        return [
            self._routine.name,
            finder.context.options.profile,
            values,
            _address(url, is_list=True, without_dates=is_dated),
            around,
            [finder.row, row],
            filled(described(control.model_copy(update={"row": None})), finder.values),
            _address(place.address, is_list=False),
        ]
