"""JavaScript and raw CDP for scripts, kept to the task's current tab."""

import json
from typing import Any

from ...cdp import CdpError, CdpTimeout, Disconnected, Json
from ...page.step import browser_fault, refusing
from ...page.tab import DialogOpened, Tab
from ...policy.uploads import check_uploads
from ...protocol.actions import Aim, Arguments, AtScript
from ...protocol.refusals import Refusal
from ...util.attempts import note_input_sent
from ...util.text import one_line, shortened
from ..acting import admit, check_shown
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
_READING = ("get", "capture", "describe", "query")
_VALUE_OF = "function () { return typeof this === 'function' && !this.name ? this() : this; }"


class _Code(Arguments):
    tool = "run in the page"
    code: str

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtScript(),)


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
            holder["files"] = [str(path) for path in await check_uploads(context.guard, holder["files"])]
    tab = await _changeable_tab(context, f"{method} {json.dumps(params, ensure_ascii=False)}")
    answer = await _send(tab, method, params)
    if not method.partition(".")[2].startswith(_READING):
        note_input_sent()
    return answer


async def _changeable_tab(context: ToolContext, what: str) -> Tab:
    page = await context.driver()
    await admit(context, page, _Code(code=what))
    return await page.tab()


async def _send(tab: Tab, method: str, params: Json) -> Json:
    """A call that the browser turns down has done nothing. One that gets no answer may have."""
    answers_dialog = method == "Page.handleJavaScriptDialog"
    try:
        async with refusing(tab):
            if not answers_dialog:
                tab.check()
            answer = tab.session.send(method, params, deadline=_DEADLINE_S)
            try:
                return await (answer if answers_dialog else tab.race(answer))
            except (Refusal, DialogOpened, Disconnected, CdpTimeout):
                note_input_sent()
                raise
    except (Disconnected, CdpTimeout) as error:
        raise browser_fault(error) from error
    except CdpError as error:
        if method.startswith("Runtime."):  # such as that the code has navigated away
            note_input_sent()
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
            note_input_sent()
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
