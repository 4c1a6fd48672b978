"""`browser sites`."""

from typing import Annotated

import typer

from ...util.errors import UsageError
from ...util.text import printable

app = typer.Typer()


@app.command()
def sites(
    site: Annotated[str | None, typer.Argument(help="Show what the agent is told there.")] = None,
) -> None:
    """Check and list your site hints and API adapters."""
    from ...store.folder import default_state_folder
    from ...tools.sites import FOLDER, Knowledge
    from ...util.urls import full_url

    state = default_state_folder()
    known = Knowledge.read(state)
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
    print(
        printable("\n".join(lines)) or f"Nothing is known. Put hint files and adapters in {state / FOLDER}."
    )
    if known.faults:
        raise UsageError("\n".join(known.faults))
