"""The guards that go by what an action aims at: read-only and ask-first sites, `irreversible`, the clipboard."""

from ..cdp import CdpError
from ..page.driver import PageDriver
from ..page.impact import Impact, impact_of, strokes_of
from ..page.step import browser_fault, refusing
from ..policy.consequences import consequence_of
from ..policy.restrictions import covering
from ..protocol.actions import Arguments
from ..protocol.aims import Aim, AtClipboard, AtElement, AtKeys, PageAim
from ..protocol.refusals import Refusal
from ..util.text import one_line
from ..util.urls import host_of, site_of
from .tool import ToolContext


class Consent:
    """For one action, about which the user is asked at most once."""

    def __init__(self, context: ToolContext, page: PageDriver, action: Arguments) -> None:
        self._context, self._page, self._action = context, page, action
        self._checked: set[Aim] = set()
        self._was_asked = False

    async def check(self) -> None:
        """Before the action begins."""
        if self._action.changes_site:
            await self._check(self._action.aims)

    async def check_press(self, ref: str) -> None:
        """Before a press that the action comes to only on its way, as `select` does to an option."""
        await self._check((AtElement(ref),))

    async def _check(self, aims: tuple[Aim, ...]) -> None:
        guard, person = self._context.guard, self._context.person
        if guard.grants.typed_a_secret and any(map(_uses_clipboard, aims)):
            raise Refusal("secret_domain", "the clipboard is off once a secret has been typed. Use `type`.")
        unchecked = [aim for aim in aims if isinstance(aim, PageAim) and aim not in self._checked]
        self._checked.update(unchecked)
        is_watched = guard.restrictions.read_only or guard.restrictions.asking
        is_careful = guard.in_users_browser and not person.holds("irreversible")
        if not (unchecked and (is_watched or is_careful)):
            return
        try:
            tab = await self._page.tab()
            async with refusing(tab):
                impacts = [await impact_of(self._page, tab, aim) for aim in unchecked]
        except CdpError as error:
            raise browser_fault(error) from error
        urls = [tab.main.url, *(url for impact in impacts for url in impact.urls)]
        check_writable(self._context, urls)
        if self._was_asked:
            return
        detail = _described(self._action, impacts[0], tab.main.url)
        consequence = next(filter(None, map(_consequence, impacts)), None) if is_careful else None
        detail += f"\nThis {consequence}" if consequence else ""
        self._was_asked = await check_watched(self._context, urls, detail)
        if consequence and not self._was_asked:
            await person.approve("irreversible", detail, site_of(host_of(tab.main.url)))
            self._was_asked = True


def check_writable(context: ToolContext, urls: list[str]) -> None:
    for domain in _covering(context.guard.restrictions.read_only, urls):
        raise Refusal("read_only", f"the user made {domain} read-only.", "Follow its links with `navigate`.")


async def check_watched(context: ToolContext, urls: list[str], detail: str) -> bool:
    """Applies the read-only and ask-first lists. True if the user has just been asked."""
    check_writable(context, urls)
    asked = False
    for domain in _covering(context.guard.restrictions.asking, urls):
        asked |= not context.person.holds("act", domain)
        await context.person.approve("act", detail, domain)
    return asked


def _covering(domains: set[str], urls: list[str]) -> list[str]:
    return sorted(
        {domain for url in urls if (domain := covering(domains, host_of(url.removeprefix("blob:"))))}
    )


def _consequence(impact: Impact) -> str | None:
    return next(filter(None, map(consequence_of, impact.controls)), impact.doubt)


def _uses_clipboard(aim: Aim) -> bool:
    return isinstance(aim, AtClipboard) or (
        isinstance(aim, AtKeys)
        and any(
            (key.lower() in ("c", "x", "v") and held & {"Control", "Meta"}) or (key == "Insert" and held)
            for key, held in strokes_of(aim.keys)
        )
    )


def _described(action: Arguments, impact: Impact, url: str) -> str:
    given, target = action.model_dump(exclude={"ref", "to"}, exclude_defaults=True), impact.target
    lines = [
        f"{action.tool} {target.role} “{one_line(target.name or target.hint)}”" if target else action.tool,
        *(f"{key}: {value}" for key, value in given.items()),
        *([f"in the row: {one_line(' | '.join(target.row), 300)}"] if target and target.row else []),
        f"at {url}",
    ]
    return "\n".join(lines)
