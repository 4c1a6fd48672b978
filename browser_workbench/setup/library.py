"""The user's own files in the state folder: routines, research presets and site hints. None needs a browser."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..protocol.environment import Environment
from ..protocol.tasks import Research

if TYPE_CHECKING:
    from ..research.routing import Route
    from ..routines.library import Library as Library
    from ..routines.routine import Routine as Routine
    from ..tools.sites import Knowledge


def routines(state: Path) -> "Library":
    from ..routines.library import Library

    return Library(state)


def has_routines(state: Path) -> bool:
    """Spares those who have none the import."""
    return (state / "routines").exists()


def count_case_steps(file: Path) -> int:
    """Raises if the file has a mistake."""
    from ..routines.cases import read_case

    return len(read_case(file).routine.steps)


def research_presets(environment: Environment) -> tuple[dict[str, list[tuple[str, str]]], Path]:
    """Each preset's sources, as ids and addresses, and the file in which the user can add others."""
    from ..research.routing import OWN_PRESETS, presets
    from ..research.search.choice import chosen

    state = environment.state_folder
    listed = {
        name: [(s.source_id, s.url_template) for s in sources]
        for name, sources in presets(state, chosen(environment)).items()
    }
    return listed, state / OWN_PRESETS


def research_route(environment: Environment, request: Research) -> "Route":
    from ..research.routing import route
    from ..research.search.choice import chosen

    return route(environment.state_folder, request, chosen(environment))


def site_knowledge(state: Path) -> tuple["Knowledge", Path]:
    """The hints and adapters, and the folder that they are read from."""
    from ..tools.sites import FOLDER, Knowledge

    return Knowledge.read(state), state / FOLDER
