"""`browser research` and `browser sites`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...service.caller import current_environment
from ...util.errors import UsageError
from ...util.text import printable
from ..options import AsJson, Given, caller, command, open_client, state_folder

if TYPE_CHECKING:
    from ...protocol.tasks import Research

app = typer.Typer()


@app.command()
def sites(
    site: Annotated[str | None, typer.Argument(help="Show what the agent is told there.")] = None,
) -> None:
    """Check and list your site hints and API adapters."""
    from ...setup.library import site_knowledge
    from ...util.urls import full_url

    known, folder = site_knowledge(state_folder())
    lines = (
        [*known.notes(full_url(site))]
        if site
        else [
            *(
                f"{domain}: {len(each.hints)} hints, {len(each.strategies)} strategies"
                for domain, each in known.hints
            ),
            *(f"{adapter.domain}: {len(adapter.endpoints)} endpoints" for adapter in known.adapters),
        ]
    )
    print(printable("\n".join(lines)) or f"Nothing is known. Put hint files and adapters in {folder}.")
    if known.faults:
        raise UsageError("\n".join(known.faults))


research = typer.Typer(help="Send one query to several sources, with no model.", no_args_is_help=True)
app.add_typer(research, name="research")

Query = Annotated[str, typer.Argument(help="What to look for.")]
Preset = Annotated[str, typer.Option(help="A list of sources; `browser research presets` shows them.")]
Sites = Annotated[
    list[str] | None,
    typer.Option(
        "--sites", help="Only these: source ids with commas, or an address with {query}. Repeatable."
    ),
]
MaxSites = Annotated[int, typer.Option(help="The most sources to open.")]


@research.command()
def presets() -> None:
    """List the presets and their sources."""
    from ...setup.library import research_presets

    listed, own_file = research_presets(current_environment())
    for name, sources in listed.items():
        print(printable("\n".join([name, *(f"  {source_id}  {address}" for source_id, address in sources)])))
    typer.echo(f"Add or replace presets in {own_file}.", err=True)


@research.command()
def route(
    query: Query,
    preset: Preset = "web",
    sites: Sites = None,
    max_sites: MaxSites = 10,
    as_json: AsJson = False,
) -> None:
    """Show the addresses that a query would go to, without opening any."""
    from ...setup.library import research_route

    request = _request(query=query, preset=preset, sites=sites or (), max_sites=max_sites)
    planned = research_route(current_environment(), request)
    lines = (f"{job.source_id}  {job.url}" for job in planned.jobs)
    print(planned.model_dump_json() if as_json else printable("\n".join(lines)))


@research.command()
@command
async def run(
    query: Query,
    given: Given,
    preset: Preset = "web",
    sites: Sites = None,
    max_sites: MaxSites = 10,
    concurrency: Annotated[int, typer.Option(help="How many sources to read at once.")] = 5,
    timeout: Annotated[float, typer.Option(help="Seconds for each source.")] = 30,
    as_json: AsJson = False,
) -> None:
    """Open the sources and save what each one shows."""
    from ...protocol.tasks import ResearchTask
    from ..following import follow

    request = _request(
        query=query,
        preset=preset,
        sites=sites or (),
        max_sites=max_sites,
        concurrency=concurrency,
        timeout=timeout,
    )
    async with open_client() as client:
        await follow(
            client,
            await client.tasks.submit(ResearchTask(caller=caller(given), request=request)),
            as_json=as_json,
        )


def _request(**arguments: Any) -> "Research":
    from pydantic import ValidationError

    from ...protocol.tasks import Research
    from ...util.validation import explained

    try:
        return Research(**arguments)
    except ValidationError as error:
        raise UsageError(f"{explained(error)}.") from None
