"""Whether the page shows what a step expects, and what it says instead."""

import difflib
import re
from contextlib import suppress
from urllib.parse import unquote, unquote_plus, urlsplit

from ...page.evidence import standing_messages
from ...page.locator import error_messages, says, says_exactly, shown_lines, whole_words
from ...page.tab import Tab
from ...page.world import World
from ...protocol.effects import Effects, flashes_in
from ...protocol.evidence import Evidence
from ...protocol.refusals import Refusal
from ...util.redaction import redact
from ...util.text import one_line, quoted
from ...util.urls import query_of
from ..problems import answer_of, counts_nothing
from ..steps import Expectation, Locator, Step, described
from ..templates import Values, filled, matches, pattern
from .finder import Finder, PageMismatch

_ABOUT_THE_PAGE = ("unexpected", "not_found", "disabled")
_MOST_QUOTED = 3
_LONGEST_QUOTE = 500
"""A database's own reason may come after the whole query."""
_MOST_ALERTS = 100


class _TextMissing(PageMismatch):
    """The page does not say what the step expects."""


def url_matches(template: str, values: Values, url: str) -> bool:
    """A template that starts with / is a path. The query and the fragment count only if it has them."""
    parts = urlsplit(url)
    shown = parts.path if template.startswith("/") else f"{parts.scheme}://{parts.netloc}{parts.path}"
    shown = shown.rstrip("/") if not template.partition("?")[0].partition("#")[0].endswith("/") else shown
    shown += f"?{parts.query}" * ("?" in template) + f"#{parts.fragment}" * ("#" in template)
    return any(matches(template, values, each) for each in (shown, unquote(shown), unquote_plus(shown)))


async def check(finder: Finder, tab: Tab, expect: Expectation, effects: Effects, evidence: Evidence) -> None:
    """`effects` and `evidence` are those of the step's own action, which tell of messages that have gone again."""
    values = finder.values

    def mismatch(template: str, instead: str) -> PageMismatch:
        return PageMismatch("unexpected", f"expected {quoted(filled(template, values))}, but {instead}.")

    if expect.dialog is not None:
        dialog = tab.open_dialog
        if not (dialog and matches(expect.dialog, values, dialog["message"])):
            instead = f"the dialog says {quoted(dialog['message'])}" if dialog else "no dialog opened"
            raise mismatch(expect.dialog, instead)
        return
    if expect.url is not None and not url_matches(expect.url, values, tab.main.url):
        raise mismatch(expect.url, f"the address is {one_line(tab.main.url)}")
    for key, template in (expect.query or {}).items():
        if not matches(template, values, query_of(tab.main.url).get(key, "")):
            raise mismatch(f"{key}={template}", f"the address is {one_line(tab.main.url)}")
    if expect.request and expect.request not in (answers := [*map(answer_of, evidence.sent)]):
        known = [each for each in answers if each[-1].isdigit()]
        raise mismatch(expect.request, f"the site answered {', '.join(known)}" if known else "no answer came")
    if expect.gone and expect.gone not in evidence.gone:
        raise PageMismatch("unexpected", f"the {expect.gone} is still there.")
    if expect.message is not None:
        said = [*(each.text for each in evidence.messages), *flashes_in(effects)]
        alike = [each for each in said if matches(expect.message, values, each)]
        if alike and all(map(counts_nothing, alike)) and "0" not in filled(expect.message, values):
            raise mismatch(expect.message, f"the page says {quoted(alike[0])}")
        if not (alike or await says_exactly(tab, pattern(expect.message, values))):
            raise _TextMissing(
                "unexpected", f"the message {quoted(filled(expect.message, values))} did not come."
            )
    if expect.title is not None:
        title = await (await World.of(tab)).api.page_title()
        if not matches(expect.title, values, title):
            raise mismatch(expect.title, f"the title is {quoted(title)}")
    if expect.text is not None:
        wanted = pattern(expect.text, values)
        passed = any(
            re.search(whole_words(wanted), message, re.IGNORECASE) for message in flashes_in(effects)
        )
        if not (passed or await says(tab, wanted)):
            raise _TextMissing("unexpected", f"the text {quoted(filled(expect.text, values))} is not there.")
    if expect.no_text is not None and await says(tab, pattern(expect.no_text, values)):
        raise PageMismatch(
            "unexpected", f"the page says {quoted(filled(expect.no_text, values))}, and should not."
        )
    if expect.no_alert:
        alerts = await finder.search(tab, Locator(role="alert"), limit=_MOST_ALERTS)
        if alert := next((each.value for each in alerts.found if each.value), None):
            raise PageMismatch("unexpected", f"the page raised an alert: {quoted(alert, 300)}.")
    if expect.target is None:
        return
    what = filled(described(expect.target), values)
    if (
        expect.count is not None
        and (count := (await finder.search(tab, expect.target)).count) != expect.count
    ):
        raise PageMismatch("unexpected", f"expected {expect.count} of {what}, but there are {count}.")
    if expect.count is None or expect.value is not None or expect.checked is not None:
        found = await finder.find_unique(tab, expect.target)
        if expect.value is not None and not matches(expect.value, values, found.value):
            raise mismatch(expect.value, f"{what} holds {quoted(found.value)}")
        if expect.checked is not None and found.checked != expect.checked:
            raise PageMismatch("unexpected", f"{what} is {'' if found.checked else 'not '}checked.")


async def with_page_messages(finder: Finder, step: Step, refusal: Refusal) -> Refusal:
    """Adds the page's alerts and error messages, for someone who will read only the error."""
    wanted = filled(step.expect.text or step.expect.message or "", finder.values) if step.expect else ""

    async def look(tab: Tab) -> list[str]:
        standing, marked = await standing_messages(tab), await error_messages(tab)
        errors = marked or [each.text for each in standing if each.kind == "error"]
        # An alert may be about something else, while a dialog gives the reason.
        dialogs = [each.text for each in standing if each.kind == "dialog"]
        said = errors[:_MOST_QUOTED] + [text for text in dialogs if not any(e in text for e in errors)][:1]
        if isinstance(refusal, _TextMissing):
            said += difflib.get_close_matches(wanted, await shown_lines(tab), n=1)
        return [text for text in dict.fromkeys(said) if text not in refusal.message]

    if refusal.code in _ABOUT_THE_PAGE and finder.context.pages.connected:
        with suppress(Refusal):
            if said := await finder.poll(look, 0):
                told = ", ".join(quoted(redact(text), _LONGEST_QUOTE) for text in said)
                return Refusal(refusal.code, f"{refusal.message} The page says {told}.")
    return refusal
