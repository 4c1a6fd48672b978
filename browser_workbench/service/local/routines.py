"""Saved routines, and the making of one. `client.py` describes the methods."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...protocol.routines import Choices, Draft, ExportedRoutine, RoutineInfo, Suggestion
from ...protocol.sessions import SavedRoutine
from ...protocol.tasks import Caller
from ...store import Store
from ...util.errors import UsageError

if TYPE_CHECKING:
    from ...routines.library import Library


class LocalRoutines:
    def __init__(self, store: Store) -> None:
        self._store = store

    def _library(self, caller: Caller | None = None) -> "Library":
        from ...routines.library import Library

        return Library(self._store.folder, caller.environment.folder if caller else Path())

    async def all(self) -> list[RoutineInfo]:
        library, found = self._library(), []
        for name in library.names():
            try:
                found.append(_info(library, name))
            except UsageError as error:
                found.append(RoutineInfo(name=name, path=library.path(name), mistake=str(error)))
        return found

    async def get(self, name: str, caller: Caller) -> RoutineInfo:
        return _info(self._library(caller), name)

    async def exists(self, name: str, caller: Caller) -> bool:
        return self._library(caller).path(name).exists()

    async def check_values(self, name: str, values: dict[str, str], caller: Caller) -> None:
        self._library(caller).load(name).bind(values)

    async def remove(self, name: str, caller: Caller) -> None:
        self._library(caller).remove(name)

    async def export(
        self, name: str, values: dict[str, str], path: Path, caller: Caller, *, replace: bool = False
    ) -> ExportedRoutine:
        from ...routines.export.playwright import export_test

        routine = self._library(caller).load(name)
        exported = export_test(routine, values, caller.environment.path(path), replace=replace)
        return ExportedRoutine(files=tuple(exported.files), warnings=tuple(exported.warnings))

    async def draft(self, session_id: str, choices: Choices) -> Draft:
        from ...routines.record.review import draft_of

        return draft_of(await self._store.events.read(session_id), choices)

    async def suggestion(self, session_id: str) -> Suggestion | None:
        from ...routines.record.resemblance import suggestion_for

        return await suggestion_for(self._store, session_id)

    async def decline(self, session_id: str) -> None:
        from ...routines.record.resemblance import decline

        await decline(self._store, session_id)

    async def save(
        self, session_id: str, name: str, choices: Choices, caller: Caller, *, replace: bool = False
    ) -> SavedRoutine:
        from ...routines.record.save import save_routine

        saved = await save_routine(
            self._store,
            session_id,
            name,
            choices.parameters,
            replace=replace,
            for_each=choices.for_each,
            treatments=choices.steps,
            folder=caller.environment.folder,
        )
        return SavedRoutine(saved.path, saved.routine.text, saved.warnings)


def _info(library: "Library", name: str) -> RoutineInfo:
    from ...routines.plain_words import lines_of

    routine = library.load(name)
    return RoutineInfo(
        name=routine.name,
        path=library.path(name),
        text=routine.text,
        description=routine.description,
        parameters={key: each.as_data() for key, each in routine.parameters.items()},
        options=routine.options,
        steps=tuple(line for _, line in lines_of(routine.steps)),
    )
