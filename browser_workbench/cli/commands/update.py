"""`browser update`."""

import sys

import typer

app = typer.Typer()


@app.command()
def update() -> None:
    """Upgrade from where this copy was installed."""
    from ...setup import updates

    print("Looking for a newer version...", file=sys.stderr)
    print(updates.update())
