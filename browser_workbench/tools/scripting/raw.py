"""JavaScript and raw CDP for scripts, kept to the task's current tab."""

import json
from typing import Any

from ...cdp import CdpError, CdpTimeout, Disconnected, Json
from ...page.step import browser_fault, refusing
from ...page.tab import Tab
from ...protocol.refusals import Refusal
from ...protocol.text import one_line, shortened
from ..acting import check_shown
from ..consent import check_watched
from ..tool import ToolContext

_DEADLINE_S = 60
_TAB_DOMAINS = {
    *("Accessibility", "Animation", "CSS", "DOM", "DOMDebugger", "DOMSnapshot", "Emulation", "IO", "Input"),
    *("Log", "Overlay", "Page", "Performance", "Runtime"),
}
# The rest of Network reaches the cookies and the cache of the whole profile.
_ALSO = {
    *("Browser.getVersion", "Network.enable", "Network.emulateNetworkConditions", "Network.getResponseBody"),
    *("Network.setBlockedURLs", "Network.setCacheDisabled", "Network.setExtraHTTPHeaders"),
    "Network.setUserAgentOverride",
}
_NEVER = {"Page.disable", "Runtime.disable", "Page.setDownloadBehavior", "Page.deleteCookie"}
_VALUE_OF = "function () { return typeof this === 'function' && !this.name ? this() : this; }"


async def usable_tab(context: ToolContext) -> Tab:
    page = await context.driver()
    await check_shown(context, page)
    return await page.tab()


async def send(context: ToolContext, method: str, params: Json) -> Json:
    is_own_cookies = method == "Network.getCookies" and not params
    if method in _NEVER or not (
        method.partition(".")[0] in _TAB_DOMAINS or method in _ALSO or is_own_cookies
    ):
        raise Refusal(
            "not_owned", f"{one_line(method)} reaches beyond the task's tab. For tabs, use the helpers."
        )
    if method == "Page.navigate":
        params = params | {"url": await context.guard.check_url(str(params.get("url")))}
    for holder in (params, params.get("data")):
        if isinstance(holder, dict) and holder.get("files"):
            holder["files"] = [str(path) for path in await context.guard.check_paths(holder["files"])]
    tab = await _changeable_tab(context, f"{method} {json.dumps(params, ensure_ascii=False)}")
    return await _send(tab, method, params)


async def _changeable_tab(context: ToolContext, what: str) -> Tab:
    """What code will do cannot be told, so it counts as an action on every site in the tab."""
    tab = await usable_tab(context)
    await check_watched(context, [frame.url for frame in tab.frames.values()], f"{what}\nat {tab.main.url}")
    return tab


async def _send(tab: Tab, method: str, params: Json) -> Json:
    try:
        async with refusing(tab):
            answer = tab.session.send(method, params, deadline=_DEADLINE_S)
            return await (answer if method == "Page.handleJavaScriptDialog" else tab.race(answer))
    except (Disconnected, CdpTimeout) as error:
        raise browser_fault(error) from error
    except CdpError as error:
        raise Refusal("browser_error", one_line(str(error), 600)) from error


async def evaluate(context: ToolContext, source: str) -> Any:
    """An expression, a nameless function, or statements that end in a value or `return` one. All may `await`."""
    tab = await _changeable_tab(context, source)
    forms: tuple[Json, ...] = (
        {"expression": f"(async () => ({source.rstrip().rstrip(';')}\n))()"},
        {"expression": f"{{{source}\n}}", "replMode": True},
        {"expression": f"(async () => {{{source}\n}})()"},
    )
    for form in forms:
        answer = await _send(tab, "Runtime.evaluate", form | {"awaitPromise": True})
        # Only code that never began to run may be tried in another form.
        problem = _problem_in(answer)
        if not problem.startswith("SyntaxError") or "\n    at " in problem:
            break
    if not problem and (object_id := answer["result"].get("objectId")):
        wanted = {"objectId": object_id, "awaitPromise": True, "returnByValue": True}
        answer = await _send(tab, "Runtime.callFunctionOn", wanted | {"functionDeclaration": _VALUE_OF})
        tab.session.send("Runtime.releaseObject", {"objectId": object_id})
    if problem := _problem_in(answer):
        raise Refusal("js_error", shortened(problem, 2000))
    return answer["result"].get("value", answer["result"].get("unserializableValue"))


def _problem_in(answer: Json) -> str:
    if (details := answer.get("exceptionDetails")) is None:
        return ""
    thrown = details.get("exception", {})
    return str(thrown.get("description") or thrown.get("value") or details["text"])
