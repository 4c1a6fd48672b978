"""Actions that need more than an allowed address: on watched sites, for good, or near a secret."""

import re

from ..cdp import CdpError
from ..page import keys
from ..page.actions.pointing import _point_in_view
from ..page.actions.typing import focused
from ..page.driver import PageDriver
from ..page.step import Step, browser_fault, refusing
from ..page.tab import Tab
from ..page.world import World
from ..policy.consequences import is_irreversible
from ..policy.restrictions import covering, site_of
from ..protocol.actions import Arguments, Click, Dialog, Drag, Press, Select, Target, Type, Upload
from ..protocol.hosts import host_of
from ..protocol.refusals import Refusal
from ..protocol.text import one_line
from .tool import ToolContext

_CHANGING = (Click, Type, Select, Press, Drag, Upload, Dialog)
_META_OR_CONTROL = keys.modifier_bits(["Meta", "Control"])


async def check_consent(context: ToolContext, page: PageDriver, action: Arguments) -> None:
    guard = context.guard
    if not isinstance(action, _CHANGING) or (isinstance(action, Dialog) and not action.accept):
        return
    if guard.memory.typed_a_secret and _uses_clipboard(action):
        raise Refusal("secret_domain", "the clipboard is off once a secret has been typed. Use `type`.")
    watched = guard.restrictions.read_only or guard.restrictions.asking
    careful = guard.in_users_browser and not context.person.holds("irreversible")
    if not (watched or careful):
        return
    try:
        tab = await page.tab()
        async with refusing(tab):
            target, effects = await _foresee(page, tab, action)
    except CdpError as error:
        raise browser_fault(error) from error
    # A point on an embedded frame could be a control of any site in the tab.
    is_opaque = target.role == "iframe"
    urls = [frame.url for frame in tab.frames.values()] if is_opaque else [tab.main.url, target.url]
    detail = _described(action, target, tab.main.url)
    asked = await check_watched(context, urls, detail)
    effect = next(filter(is_irreversible, effects), "a control inside a frame" if is_opaque else None)
    if careful and effect is not None and not asked:
        detail += f"\nThis may pay, send or delete: “{one_line(effect)}”"
        await context.person.approve("irreversible", detail, site_of(host_of(tab.main.url)))


async def check_watched(context: ToolContext, urls: list[str], detail: str) -> bool:
    """Applies the read-only and ask-first lists. True if the user has just been asked."""
    restrictions, asked = context.guard.restrictions, False
    hosts = {host_of(url.removeprefix("blob:")) for url in urls}
    if domain := next(filter(None, (covering(restrictions.read_only, host) for host in hosts)), None):
        raise Refusal("read_only", f"the user made {domain} read-only. Follow its links with `navigate`.")
    for domain in filter(None, {covering(restrictions.asking, host) for host in hosts}):
        asked |= not context.person.holds("act", domain)
        await context.person.approve("act", detail, domain)
    return asked


async def _foresee(page: PageDriver, tab: Tab, action: Arguments) -> tuple[Target, list[str]]:
    """What the action is aimed at, and the words of each control that it would set off."""
    match action:
        case Dialog():
            message = tab.dialog["message"] if tab.dialog else ""
            return Target(role="dialog", name=message), [message]
        case Click(ref=None, x=x, y=y):
            point = await _point_in_view(Step(page, tab), x or 0, y or 0)
            target = Target(**await (await World.of(tab)).call("describeAimedAt", *point))
            return target, _words_of(target)
        case Press():
            step = Step(page, tab)
            target, pressed = await focused(step), [key for key, _ in _strokes(action)]
            if {"Enter", " "} & set(pressed[1:]):
                raise Refusal("invalid_arguments", "here Enter and Space need a `press` of their own.")
            if pressed[0] not in ("Enter", " ") or step.acted_in is None:
                return target, []
            return target, await step.acted_in.call("setOffByKey", None, pressed[0])
        case Type(ref=ref, submit=submit):
            target = await page.describe(ref)
            return target, await (await World.holding(tab, ref)).call(
                "setOffByKey", ref, "Enter"
            ) if submit else []
        case Select(ref=ref, values=values):
            return await page.describe(ref), list(values)
        case Drag(ref=ref, to=to):
            return await page.describe(ref), _words_of(await page.describe(to)) if to else []
        case Click(ref=str(ref)) | Upload(ref=ref):
            target = await page.describe(ref)
            return target, _words_of(target)
    raise TypeError(action)


def _words_of(target: Target) -> list[str]:
    if re.fullmatch("textbox|searchbox|combobox|checkbox|radio|tab", target.role):
        return []
    is_plain_yes = re.fullmatch(
        r"(yes|ok|okay|confirm|continue|proceed)\b.{0,20}", target.name, re.IGNORECASE
    )
    return [target.name or target.hint, *([target.section] if is_plain_yes else [])]


def _strokes(press: Press) -> list[tuple[str, int]]:
    """Each chord's last key, with its modifiers."""
    downs = [
        [p for _, p in chord if p["type"] != "keyUp"][-1] for chord in keys.chords(press.keys, is_mac=False)
    ]
    return [(down["key"], down["modifiers"]) for down in downs]


def _uses_clipboard(action: Arguments) -> bool:
    if isinstance(action, Click):
        return action.button == "middle"  # which pastes the selection on Linux
    return isinstance(action, Press) and any(
        (key.lower() in ("c", "x", "v") and held & _META_OR_CONTROL) or (key == "Insert" and held)
        for key, held in _strokes(action)
    )


def _described(action: Arguments, target: Target, url: str) -> str:
    given = action.model_dump(exclude={"ref", "to"}, exclude_defaults=True)
    lines = [
        f"{action.tool} {target.role} “{one_line(target.name or target.hint)}”",
        *(f"{name}: {value}" for name, value in given.items()),
        *([f"in the row: {one_line(' | '.join(target.row), 300)}"] if target.row else []),
        f"at {url}",
    ]
    return "\n".join(lines)
