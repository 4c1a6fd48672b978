"""Loading a page's link or form in a tab that we have opened, as if the page had opened it.

Chrome raises a window for any tab that a page opens in it, even a background one. Ours it does not. So the tab first
shows an empty stand-in at the page's address, which makes the request with that page's origin, cookies and referrer.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from ..cdp import CdpSession, Json
from .tab import HANG_S, Tab

SEND = """async ({ url, form }) => {
  if (!form) return location.replace(url);
  if (!document.body) await new Promise((parsed) => addEventListener("DOMContentLoaded", parsed));
  const copy = Object.assign(document.createElement("form"), { action: url }, form.settings);
  const { submit } = copy;
  document.body.append(copy);
  const field = ([name, value]) => Object.assign(document.createElement("input"), { type: "hidden", name, value });
  copy.append(...form.fields.map(field));
  submit.call(copy);
}"""


@contextmanager
def answering_with(tab: Tab, headers: dict[str, str], body: str) -> Iterator[None]:
    """Meanwhile the tab's documents are this one, and no site is asked. `body` is in Base64."""

    def answer(session: CdpSession, event: Json) -> bool:
        listed = [{"name": name, "value": value} for name, value in headers.items()]
        response = {"responseCode": 200, "responseHeaders": listed, "body": body}
        session.send("Fetch.fulfillRequest", {"requestId": event["requestId"]} | response)
        return True

    tab.interception.document_requests.append(answer)
    bypassed = tab.bypasses_workers
    tab.bypass_workers(True)
    try:
        yield
    finally:
        tab.interception.document_requests.remove(answer)
        tab.bypass_workers(bypassed)


async def load_from(tab: Tab, opener_url: str, referrer_policy: str, wanted: Json) -> None:
    """`wanted` is the notice of `injected/popups.ts`. Returns once the request has begun."""
    headers = {"Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store"}
    with answering_with(tab, headers | {"Referrer-Policy": referrer_policy}, ""):
        await tab.race(tab.session.send("Page.navigate", {"url": opener_url.partition("#")[0]}))
        await tab.until(lambda: tab.main.has_loaded, HANG_S)  # its first, blank page may come late
    tab.main.url, tab.is_stand_in = "about:blank", True
    documents, sent = tab.main.documents, {"url": wanted["url"], "form": wanted["form"]}
    tab.session.send("Runtime.evaluate", {"expression": f"({SEND})({json.dumps(sent)})"})
    await tab.until(lambda: tab.main.navigating or tab.main.documents != documents, 1)
