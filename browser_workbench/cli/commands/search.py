"""`browser search`: the API through which the agent and `research` search the web."""

import json
import sys
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...service.caller import current_caller, current_environment
from ..options import AsJson, command, open_client

if TYPE_CHECKING:
    from ...setup.search import SearchSetup

app = typer.Typer()
search = typer.Typer(help="Search the web through Brave, Tavily or SearXNG.", no_args_is_help=True)
app.add_typer(search, name="search")


async def _setup() -> "SearchSetup":
    from ...setup.search import SearchSetup

    async with open_client() as client:
        options = await client.settings.options(current_caller({}))
    return SearchSetup(current_environment(), options.proxy)


@search.command("set")
@command
def choose(
    provider: Annotated[str, typer.Argument(metavar="brave|tavily|searxng")],
    url: Annotated[
        str, typer.Option(help="The server's address. SearXNG needs one.", show_default=False)
    ] = "",
) -> Coroutine[Any, Any, None]:
    """Try an API, and save it. Its key is read from a hidden prompt, or from standard input."""
    from ...setup.search import SearchSetup
    from .settings import read_hidden

    choice = SearchSetup(current_environment()).choice_of(provider, url)
    about = choice.provider
    key = read_hidden(f"Key from {about.key_page}") if about.key_variable else ""

    async def store_it() -> None:
        setup = await _setup()
        await setup.choose(choice, key)
        print(f"{about.label} answers. {setup.described()}", file=sys.stderr)

    return store_it()


@search.command()
def show(as_json: AsJson = False) -> None:
    """Show which API is in use."""
    from ...setup.search import HOW_TO_SET_UP, SearchSetup

    setup = SearchSetup(current_environment())
    choice = setup.chosen()
    if as_json:
        print(json.dumps({"provider": choice and choice.provider.name, "url": choice and choice.url}))
    else:
        print(setup.described() if choice else f"{setup.described()} {HOW_TO_SET_UP}")


@search.command()
@command
async def test(
    query: Annotated[str | None, typer.Argument(help="What to look for.")] = None, as_json: AsJson = False
) -> None:
    """Send one query, and show the results."""
    setup = await _setup()
    results = await (setup.test() if query is None else setup.test(query))
    if as_json:
        print(json.dumps([each.model_dump() for each in results]))
    else:
        listed = ("\n  ".join(filter(None, (each.title, each.url, each.snippet))) for each in results)
        print("\n\n".join(listed) or "It answers, and found nothing.")


@search.command()
@command
async def off() -> None:
    """Stop using it, and forget its key."""
    from ...setup.search import SearchSetup

    setup = SearchSetup(current_environment())
    await setup.turn_off()
    print(setup.described(), file=sys.stderr)
