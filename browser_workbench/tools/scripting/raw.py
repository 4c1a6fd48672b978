"""JavaScript and raw CDP for scripts, kept to the task's current tab."""

import json
from typing import Any

from ...cdp import CdpError, CdpTimeout, Disconnected, Json
from ...page.step import browser_fault, refusing
from ...page.tab import Tab
from ...protocol.refusals import Refusal
from ...protocol.text import one_line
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
_NEVER = {"Page.disable", "Page.setDownloadBehavior", "Page.deleteCookie"}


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
    try:
        tab = await usable_tab(context)
        urls = [frame.url for frame in tab.frames.values()]
        await check_watched(
            context, urls, f"{method} {json.dumps(params, ensure_ascii=False)}\nat {tab.main.url}"
        )
        async with refusing(tab):
            answer = tab.session.send(method, params, deadline=_DEADLINE_S)
            return await (answer if method == "Page.handleJavaScriptDialog" else tab.race(answer))
    except (Disconnected, CdpTimeout) as error:
        raise browser_fault(error) from error
    except CdpError as error:
        raise Refusal("browser_error", one_line(str(error), 600)) from error


async def evaluate(context: ToolContext, source: str) -> Any:
    """An expression, or statements that `return`. Either may `await`."""
    problem = ""
    for expression in (
        source,
        f"(async () => ({source.rstrip('; ')}\n))()",
        f"(async () => {{{source}\n}})()",
    ):
        params = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        answer = await send(context, "Runtime.evaluate", params)
        details = answer.get("exceptionDetails")
        if details is None:
            return answer["result"].get("value", answer["result"].get("unserializableValue"))
        thrown = details.get("exception", {})
        problem = str(thrown.get("description", thrown.get("value", details["text"])))
        # Only code that never began to run may be tried in another form.
        if thrown.get("className") != "SyntaxError" or "\n    at " in problem:
            break
    raise Refusal("js_error", problem[:2000])
