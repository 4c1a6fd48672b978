"""`remember`. It only proposes, since a page could have put the words in the model's mouth."""

import asyncio

from pydantic import Field

from ...policy.memory.checks import checked_entry, checked_site
from ...policy.memory.files import MemoryFiles, entry_id
from ...policy.memory.proposals import Proposals
from ...protocol.actions import Arguments
from ...protocol.events.browser import BrowserState
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...util.errors import UsageError
from ...util.passwords import without_logins
from ...util.text import one_line
from ...util.urls import host_of, is_web, site_of, within
from ...views.notices import without_url_tokens
from ..tool import AnyTool, Tool, ToolContext


class Remember(Arguments):
    tool = "remember"
    changes_site = False
    text: str = Field(max_length=10_000)
    site: str | None = None


def tools() -> list[AnyTool]:
    return [Tool(Remember, _propose)]


async def _propose(context: ToolContext, wanted: Remember) -> Reply:
    states = [event.payload for event in await context.journal.read(types=(BrowserState,))]
    urls = [state.url for state in states if isinstance(state, BrowserState) and is_web(state.url)]
    try:
        text, site = checked_entry(wanted.text), checked_site(wanted.site) if wanted.site else ""
    except UsageError as error:
        raise Refusal("invalid_arguments", str(error)) from None
    if site and not any(within(host, site) and within(site, site_of(host)) for host in map(host_of, urls)):
        raise Refusal("invalid_arguments", f"this task has not been on {site}. Give a site that it has used.")
    entries, _ = await asyncio.to_thread(MemoryFiles(context.store.folder).entries)
    if any(each.id == entry_id(text, site) for each in entries):
        return Reply.plain("That is remembered already.")
    url = one_line(without_url_tokens(without_logins(urls[-1])), 400) if urls else ""
    try:
        await Proposals(context.store).add(context.journal.session_id, text, site, url)
    except UsageError as error:
        raise Refusal("not_proposed", str(error), "Go on without it.") from None
    return Reply.plain(
        "Proposed. It counts only if the user accepts it later. Go on with the task.",
        "Proposed something to remember, which `browser memory` shows",
    )
