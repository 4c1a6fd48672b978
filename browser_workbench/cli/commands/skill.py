"""Teaching coding agents the shell commands."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...util.bundled import prompt
from ...util.errors import UsageError
from ...util.paths import expanded

app = typer.Typer()
skills = typer.Typer(help="The skill that teaches coding agents these commands.", no_args_is_help=True)
app.add_typer(skills, name="skill")


class Target(StrEnum):
    CLAUDE = "claude"
    CODEX = "codex"
    BOTH = "both"


@skills.command()
def install(
    target: Annotated[Target, typer.Option(help="Whose skills it joins.")] = Target.BOTH,
    force: Annotated[bool, typer.Option("--force", help="Replace a copy that differs.")] = False,
) -> None:
    """Write the skill where Claude Code or Codex finds it."""
    homes = {
        Target.CLAUDE: Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"),
        Target.CODEX: Path("~/.agents"),
    }
    chosen = [home for name, home in homes.items() if target in (name, Target.BOTH)]
    paths = [expanded(home) / "skills/browser-workbench/SKILL.md" for home in chosen]
    skill = f"{prompt('skill')}\n".encode()
    try:
        for path in paths:
            if not force and path.exists() and path.read_bytes() != skill:
                raise UsageError(f"{path} differs from this version's skill. Pass --force to replace it.")
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(skill)
            print(path)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename}: {error.strerror}. Mend its permissions.") from error
