"""The `search` tool, and the task's rules on a query and its results."""

import asyncio

from pydantic import Field

from ...policy.guard import blocked
from ...protocol.actions import Arguments
from ...protocol.effects import Searched
from ...protocol.refusals import Refusal
from ...protocol.replies import Reply
from ...tools.tool import AnyTool, Tool, ToolContext
from ...util.errors import UsageError
from ...util.passwords import PLACEHOLDER
from ...util.redaction import redact
from ...util.text import one_line
from ...util.urls import host_of
from .choice import chosen

LONGEST_QUERY = 400
MOST_RESULTS = 20
_BUDGET = 9000


class Search(Arguments):
    tool = "search"
    query: str
    count: int = Field(default=8, ge=1, le=MOST_RESULTS)


def search_tools(context: ToolContext) -> list[AnyTool]:
    """A fault in the set-up is told when the tool is used, and stops no other work."""
    restrictions = context.guard.restrictions
    try:
        choice = chosen(context.caller.environment)
    except UsageError:
        return [] if restrictions.bounded else [Tool(Search, _search, read_only=True)]
    if choice is None or restrictions.bounded:
        return []
    return [Tool(Search, _search, read_only=True, is_offered=not restrictions.objection(choice.host))]


async def _search(context: ToolContext, call: Search) -> Reply:
    return Reply((await search(context, call.query, call.count),))


def check_query(query: str) -> None:
    if PLACEHOLDER.search(query) or redact(query) != query:
        raise Refusal(
            "secret_domain", "the query holds a secret or a key, so it was not sent. Leave that out."
        )


async def search(context: ToolContext, written: str, count: int) -> Searched:
    from .apis import ask

    guard, environment = context.guard, context.caller.environment
    try:
        if not (choice := chosen(environment)):
            raise UsageError("the user has turned search off. Use a site's own search.")
        if objection := guard.restrictions.objection(choice.host):
            raise blocked(f"no query was sent, since {objection}")
        key = await asyncio.to_thread(choice.key, environment)
    except UsageError as error:
        raise Refusal("search_failed", str(error)) from None
    query = one_line(written, LONGEST_QUERY + 1)
    check_query(f"{written}\n{query}")
    if not 0 < len(query) <= LONGEST_QUERY:
        raise Refusal(
            "invalid_arguments", f"a query has 1 to {LONGEST_QUERY} characters. Give the key words."
        )
    found = await ask(choice, key, query, environment, context.options.proxy)
    await guard.private_network.note_read(
        choice.host
    )  # wherever the server is, its results are the public web's
    allowed = [each for each in found if not guard.restrictions.objection(host_of(each.url))]
    shown = allowed[:count]
    while sum(len(each.model_dump_json()) for each in shown) > _BUDGET:
        shown.pop()
    return Searched(query=query, results=tuple(shown), left_out=len(found) - len(allowed))
