"""What an exported test may need beside Playwright. Nothing imports this: each test gets a copy of what it uses."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from json import dumps
from pathlib import Path
from types import EllipsisType
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest
from playwright.sync_api import Dialog, Error, Frame, Locator, Page, Playwright, expect

__all__ = ["expect", "quote"]

TIMEOUT_MS = 10000


def whole(*parts: str | EllipsisType | re.Pattern[str]) -> re.Pattern[str]:
    """Matches this text as a whole, in any case. `...` stands for any text."""
    icons = "[\\s\ue000-\uf8ff]*"
    return re.compile(f"^{icons}(?:{joined(parts)}){icons}$", re.IGNORECASE)


def words(*parts: str | EllipsisType | re.Pattern[str]) -> re.Pattern[str]:
    """Matches this text among others, but not within a longer word or number."""
    return re.compile(rf"(?<![a-z0-9])(?:{joined(parts)})(?![a-z0-9]|[.,]\d)", re.IGNORECASE)


def phrase(*parts: str | EllipsisType | re.Pattern[str]) -> re.Pattern[str]:
    """For `under` and `beside`, which judge for themselves where a phrase begins and ends."""
    return re.compile(joined(parts))


def joined(parts: tuple[str | EllipsisType | re.Pattern[str], ...]) -> str:
    def source(part: str | EllipsisType | re.Pattern[str]) -> str:
        if isinstance(part, str):
            return re.sub(r"\s+", r"\\s+", re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", part))
        return part.pattern if isinstance(part, re.Pattern) else ".*?"

    return "".join(map(source, parts))


def until(page: Page, holds: Callable[[], object], timeout_ms: float = TIMEOUT_MS) -> bool:
    deadline = time.monotonic() + timeout_ms / 1000
    while True:
        with suppress(Error):  # the page is between two documents
            if holds():
                return True
        if time.monotonic() > deadline:
            return False
        page.wait_for_timeout(100)


def engine() -> str:
    return Path(__file__).with_name("routine_targets.js").read_text(encoding="utf-8")


@pytest.fixture(scope="session", autouse=True)
def register_engine(playwright: Playwright) -> None:
    with suppress(Error):  # another exported test has done it
        playwright.selectors.register("routine", engine(), content_script=True)


def find(scope: Page | Frame, role: str | None = None, name: object = None, **where: object) -> Locator:
    """A locator by the parts that a routine's target has, such as `row`, `column` and `label`."""
    target = {"role": role, "name": name, **where}
    return scope.locator("routine=" + dumps(target, default=lambda text: {"pattern": text.pattern}))


def in_row(
    scope: Page | Frame, role: str, name: object = None, *, row: list[Any], **where: object
) -> Locator:
    """Like `find`. Some rows show their controls only under the pointer, so it goes there if need be."""
    target, text = find(scope, role, name, row=row, **where), find(scope, text=row[0])
    target.or_(text).first.wait_for()
    for each in text.all():
        if target.count() and (box := target.first.bounding_box()) and box["x"] >= 0:
            break
        each.hover()
    return target


def frame(page: Page, wanted: re.Pattern[str]) -> Frame:
    """The frame with this name or title, or with this path in its address."""

    def is_wanted(each: Frame) -> bool:
        owner = each.frame_element()
        names = [owner.get_attribute(name) or "" for name in ("title", "aria-label", "name")]
        return owner.is_visible() and any(map(wanted.search, [*names, urlsplit(each.url).path, each.url]))

    def found() -> list[Frame]:
        return [each for each in page.frames if each.parent_frame and is_wanted(each)]

    assert until(page, lambda: len(found()) == 1), f"no single frame matches {wanted.pattern}"
    return found()[0]


def tab(page: Page, number: int) -> Page:
    """Counts the open tabs from 1."""
    assert until(page, lambda: len(page.context.pages) >= number), f"tab {number} never opened"
    return page.context.pages[number - 1]


def appears(target: Locator, instead: Locator | None = None) -> bool:
    """Waits until the page shows either the target or what would come instead."""
    if instead is None:
        return until(target.page, target.count, 2000)
    until(target.page, lambda: target.count() or instead.count())
    return target.count() > 0


def secret(name: str) -> str:
    variable = f"BROWSER_WORKBENCH_SECRET_{name.upper()}"
    return os.environ.get(variable) or pytest.fail(f"Set {variable} to the secret's value.")


def fill(field: Locator, text: str, *, append: bool = False) -> None:
    """An editor gets a paste, since it would indent typed text and close its brackets."""
    plain = ":is(input, textarea):not(:is(.monaco-editor, .ace_editor, .CodeMirror) *)"
    if field.evaluate("(field, plain) => field.matches(plain)", plain):
        field.fill(field.input_value() + text if append else text)
        return
    field.focus()
    field.press("ControlOrMeta+End" if append else "ControlOrMeta+a")
    field.page.wait_for_timeout(100)  # an editor hears of the selection a moment later
    paste = """(field, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        return field.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true, cancelable: true}));
    }"""
    if field.evaluate(paste, text):
        field.page.keyboard.insert_text(text)


def choose(field: Locator, *values: str) -> None:
    """In a `<select>`, or in a list that the page draws itself."""
    if field.evaluate("field => field.localName") == "select":
        field.select_option(list(values), force=True)
        return
    owner = field.element_handle().owner_frame() or field.page
    for value in values:
        option = find(owner, "option", value).or_(find(owner, text=value, opened=True)).last
        if not option.count():
            field.click()
        if not appears(option):
            field.page.keyboard.type(value)
        option.click()


def upload(control: Locator, *paths: str) -> None:
    """Through a file input, or the control that opens the chooser."""
    if control.evaluate("control => control.type") == "file":
        control.set_input_files(paths)
        return
    with control.page.expect_file_chooser() as chooser:
        control.click()
    chooser.value.set_files(paths)


def drag(source: Locator, target: Locator | None = None, dx: float = 0, dy: float = 0) -> None:
    """Onto the target, or by that many pixels from where it begins."""
    mouse = source.page.mouse
    source.hover()
    mouse.down()
    box = (target or source).bounding_box()
    assert box, "the place to drop it is not on the page"
    mouse.move(box["x"] + box["width"] / 2 + dx, box["y"] + box["height"] / 2 + dy, steps=12)
    mouse.up()


def read(target: Locator, wording: re.Pattern[str] | None = None) -> str:
    """What the element says or holds, or the part of it that is the wording's group."""

    def value() -> str:
        return " ".join(
            target.evaluate("each => each.matches('input, textarea') ? each.value : each.innerText").split()
        )

    until(target.page, value)
    match = wording and wording.search(value())
    return match[1] if match else value()


@contextmanager
def dialog(
    page: Page, says: re.Pattern[str] | None = None, *, accept: bool, text: str | None = None
) -> Iterator[None]:
    """Answers the dialog that the block opens. One that says something else is dismissed."""
    seen: list[str] = []

    def answer(opened: Dialog) -> None:
        seen.append(opened.message)
        if accept and (says is None or says.search(opened.message)):
            opened.accept(text)
        else:
            opened.dismiss()

    page.once("dialog", answer)
    yield
    assert until(page, lambda: seen), "no dialog opened"
    assert says is None or says.search(seen[0]), f"the dialog says {seen[0]!r}"


@contextmanager
def download(page: Page, folder: Path) -> Iterator[None]:
    with page.expect_download() as begun:
        yield
    begun.value.save_as(path := folder / Path(begun.value.suggested_filename).name)
    print(f"Saved {path}")


@contextmanager
def answered(page: Page, method: str, status: int) -> Iterator[None]:
    """The block sends a request, and the site answers it with this status."""
    with page.context.expect_event(
        "response", lambda each: (each.request.method, each.status) == (method, status)
    ):
        yield


def times_shown(page: Page, text: re.Pattern[str]) -> int:
    return sum(each.get_by_text(text).filter(visible=True).count() for each in page.frames)


@contextmanager
def newly_shown(page: Page, text: re.Pattern[str]) -> Iterator[None]:
    before = times_shown(page, text)
    yield
    assert until(page, lambda: times_shown(page, text) > before), (
        f"the page does not show {text.pattern} anew"
    )


def expect_text(
    page: Page, text: re.Pattern[str], *, shown: bool = True, timeout: float = TIMEOUT_MS
) -> None:
    """In any frame."""
    is_met = until(page, lambda: bool(times_shown(page, text)) == shown, timeout)
    assert is_met, f"the page {'does not say' if shown else 'still says'} {text.pattern}"


def expect_address(
    page: Page, address: re.Pattern[str] | None, query: dict[str, re.Pattern[str]] | None = None
) -> None:
    """The site, the query and the fragment count only if `address` has them."""

    def is_there() -> bool:
        url = urlsplit(page.url)
        paths = [
            site + path
            for site in ("", f"{url.scheme}://{url.netloc}")
            for path in (url.path, url.path.rstrip("/"))
        ]
        ends = [
            search + fragment for search in ("", f"?{url.query}") for fragment in ("", f"#{url.fragment}")
        ]
        spellings = [spell(path + end) for path in paths for end in ends for spell in (str, unquote)]
        given = dict(parse_qsl(f"{url.query}&{url.fragment.partition('?')[2]}"))
        has_query = all(wanted.search(given.get(key, "")) for key, wanted in (query or {}).items())
        return has_query and (address is None or any(map(address.search, spellings)))

    assert until(page, is_there), f"the address is {page.url}"


def each_row(rows: Locator, next_page: Locator | None = None) -> Iterator[list[str]]:
    """The texts that single out each row. The loop's steps may change or remove rows, or leave and come back."""
    done: list[list[str]] = []

    def drawn() -> list[list[str]]:
        script = f"rows => (globalThis.routineTargets ??= {engine()}).textsOf(rows)"
        return list(rows.evaluate_all(script))

    def waiting() -> list[list[str]]:
        return [texts for texts in drawn() if texts not in done]

    assert until(rows.page, rows.count), "no row matches"
    while True:
        if until(rows.page, waiting, 2000):
            before, texts = drawn(), waiting()[0]
            own = [text for text in texts if sum(text in other for other in before) == 1][:1]
            yield own or texts
            # The steps may have changed what the row says.
            until(rows.page, drawn, 2000)
            done += [texts, *(each for each in drawn() if own and own[0] in each and each not in before)]
            continue
        if rows.count():
            rows.last.evaluate("row => row.scrollIntoView()")
        if until(rows.page, waiting, 2000):
            continue
        if next_page is None or not next_page.count() or next_page.is_disabled():
            return
        before = drawn()
        next_page.click()
        has_turned = until(rows.page, lambda: drawn() not in (before, []))  # noqa: B023
        assert has_turned, "the next page brought no matching row, so the list may not have ended"
