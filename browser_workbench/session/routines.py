"""Routines as sessions: saving one, starting one, and handing a stopped one to the agent."""

import dataclasses
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any

from ..models.keys import check_choice
from ..policy.grants import lasting_grants
from ..protocol.events.model import ContextNote
from ..protocol.events.routine import RoutineMended
from ..protocol.events.session import Ending, SessionDone, SessionFailed
from ..protocol.events.tool import ToolFailed
from ..protocol.refusals import OutcomeUnknown
from ..protocol.tasks import Caller, RoutineTask
from ..routines.healing import healing_prompt, proposed_repair, routine_diff
from ..routines.library import Library
from ..routines.record.save import Saved, recorded
from ..routines.replay.runner import Replay, ReplayStopped
from ..routines.routine import Routine, parse_routine
from ..routines.steps import walk
from ..routines.templates import filled, names_in
from ..store import Store
from ..util.errors import UsageError
from ..util.redaction import redact
from ..util.text import one_line
from .agent_work import AgentWork
from .runtime import Runtime
from .session import Session, SessionConfig, Work, close_work


async def save_routine(
    store: Store,
    session_id: str,
    reference: str,
    parameters: Mapping[str, str],
    *,
    replace: bool = False,
    for_each: str | None = None,
) -> Saved:
    """Saving a healed replay under its routine's name accepts the mended routine."""
    library = Library(store.folder)
    name, events = library.path(reference).stem, await store.events.read(session_id)
    offer = next((e.payload for e in reversed(events) if isinstance(e.payload, RoutineMended)), None)
    text, warnings = (offer.text, []) if offer else recorded(events, parameters, for_each)
    routine = parse_routine(text, name)
    warnings += [
        f"A `{e.payload.name}` with an unknown outcome is not saved. If it did its work, add that step."
        for e in events
        if isinstance(e.payload, ToolFailed) and e.payload.code == "outcome_unknown"
    ]
    if offer and (parameters or for_each):
        raise UsageError("A repair keeps its routine's form. Save it without --param and --for-each.")
    if offer and offer.name == name and not replace and library.path(reference).exists():
        if routine_diff(library.load(reference), text) != offer.diff:
            raise UsageError(
                f"The routine {name} has changed since that repair. Save it under another name, or pass --replace."
            )
        replace = True
    path = library.save(reference, text, replace=replace)
    return Saved(routine, path, warnings)


async def run_routine(runtime: Runtime, spec: RoutineTask) -> Session:
    if isinstance(spec.routine, str):
        routine = Library(runtime.store.folder, spec.caller.environment.folder).load(spec.routine)
    else:
        routine = parse_routine(spec.routine.text, spec.routine.name)
    return await start_routine(runtime, routine, spec.values, spec.caller, heal=spec.heal)


async def start_routine(
    runtime: Runtime,
    routine: Routine,
    values: Mapping[str, str],
    caller: Caller,
    *,
    heal: bool | Work = False,
    parent_id: str | None = None,
    config: SessionConfig | None = None,
) -> Session:
    """`heal` may be the work that takes over, in place of the agent on the chosen model."""
    bound = routine.bind(values)
    await check_ready(runtime, routine, caller, bound)
    caller = with_routine_options(routine, caller)
    if heal is True:
        check_choice(await runtime.options(caller), caller.environment)
    work = RoutineWork(routine, bound, AgentWork() if heal is True else heal or None)
    title = ", ".join([f"Routine {routine.name}", *(f"{k}={one_line(v, 60)}" for k, v in bound.items())])
    return await runtime.start(
        title,
        caller,
        dataclasses.replace(config or SessionConfig(), work=work, scripted=True),
        kind="routine",
        parent_id=parent_id,
    )


def with_routine_options(routine: Routine, caller: Caller) -> Caller:
    """A profile belongs to its browser, so choosing another browser leaves both behind."""
    given = caller.options
    is_elsewhere = "cdp" in given or given.get("browser", routine.browser) != routine.browser
    return caller if is_elsewhere and routine.browser else caller.with_options(routine.options | given)


async def check_ready(
    runtime: Runtime, routine: Routine, caller: Caller, values: Mapping[str, str] | None = None
) -> None:
    """Refuses before any browser starts, so that an unattended run never stops half way for want of these."""
    options = await runtime.options(with_routine_options(routine, caller))
    if routine.secrets:
        vault = runtime.approvals.vault(caller.environment)
        stored = {secret.name for secret in await vault.list()}
        for name in (name for name in routine.secrets if name not in stored):
            raise UsageError(
                f"The routine {routine.name} needs the secret {name}. "
                f"Store it with `browser secrets set {name} --domain DOMAIN`."
            )
        await vault.require(routine.secrets)
    missing = [kind for kind in routine.permissions if kind not in options.allow]
    if missing:
        lasting = {kind for kind, _ in await lasting_grants(runtime.store)}
        missing = [kind for kind in missing if kind not in lasting]
    if missing and not (caller.can_ask or options.dangerously_unrestricted):
        raise UsageError(
            f"The routine {routine.name} needs permission, and no one is here to ask. "
            f"Read it, then pass --allow {','.join(missing)}."
        )
    for _, step in walk(routine.steps):
        for path in (filled(each, values or {}) for each in step.paths or ()):
            if not names_in(path) and not path.startswith("~") and not (options.cwd / path).is_file():
                raise UsageError(
                    f"The routine {routine.name} uploads {path}, which is not there. Check the path."
                )


class ReplayLimit:
    """Only a limit that the user set binds: a replay costs nothing, and may rightly outlast the default."""

    def __init__(self, session: Session) -> None:
        self._session, self._limits = session, session.limits

    async def before_step(self) -> None:
        with self._limits.waiting():
            await self._session.unpaused.wait()

    async def enforce(self, work: Coroutine[Any, Any, Ending]) -> Ending:
        is_chosen = self._session.context.options.has_own_max_minutes
        return await (self._limits.enforce(work) if is_chosen else work)


class RoutineWork:
    def __init__(self, routine: Routine, values: Mapping[str, str], healer: Work | None = None) -> None:
        """`values` come from `Routine.bind`."""
        self._routine, self._bound, self._healer = routine, values, healer
        self.values: dict[str, str] = {}
        """What it read from pages, by name."""

    async def __call__(self, session: Session) -> Ending:
        limit = ReplayLimit(session)
        replay = Replay(self._routine, self._bound, session.dispatcher, limit.before_step)

        async def replayed() -> Ending:
            return SessionDone(result=await replay.run())

        try:
            outcome = await limit.enforce(replayed())
            if isinstance(outcome, SessionFailed) and replay.at:
                cut_off = ReplayStopped(self._routine, *replay.at, OutcomeUnknown("its time ran out."))
                await session.context.journal.record(
                    ContextNote(text=healing_prompt(replay, cut_off), topic="routine")
                )
            return outcome
        except ReplayStopped as stopped:
            # Whether it takes over now or on `resume`, the model must know what is already done.
            (note,) = await session.context.journal.record(
                ContextNote(text=healing_prompt(replay, stopped), topic="routine")
            )
            if stopped.needs_setup:
                return SessionFailed(error=str(stopped), reason="setup")
            if stopped.refusal.code == "outcome_unknown":
                error = str(stopped)
                if isinstance(stopped.refusal, OutcomeUnknown):
                    advised = stopped.refusal.advising("Look at the site before running it again.")
                    error = f"{stopped.where}: {redact(advised)}"
                return SessionFailed(error=error, reason="outcome_unknown")
            if stopped.refusal.code in ("approval_denied", "domain_blocked"):
                return SessionFailed(error=str(stopped))
            ending: Ending = SessionFailed(error=f"{stopped} Edit that step, or run with --heal.")
            if self._healer:
                ending = await self._heal(session, replay, stopped, self._healer, note.seq)
            if stopped.may_have_committed and isinstance(ending, SessionFailed) and ending.reason != "setup":
                caution = "The step's request reached the site, so look there before running it again."
                return SessionFailed(error=f"{ending.error} {caution}", reason="outcome_unknown")
            return ending
        finally:
            self.values = {each.name: each.value for each in replay.executor.readings}

    async def close(self) -> None:
        await close_work(self._healer)

    async def _heal(
        self, session: Session, replay: Replay, stopped: ReplayStopped, healer: Work, after: int
    ) -> Ending:
        journal, guard = session.context.journal, session.context.guard
        steps = [step for _, step in walk(self._routine.steps)]  # what they name, the user has named
        paths = [filled(path, self._bound) for step in steps for path in step.paths or ()]
        guard.hand_to_agent(
            [(guard.file_access.working / path).resolve() for path in paths],
            [filled(step.navigate, self._bound) for step in steps if step.navigate],
        )
        ending = await healer(session)
        if isinstance(ending, SessionDone):
            # The task is done even if what the model did makes no valid routine.
            with suppress(UsageError):
                if offer := proposed_repair(
                    replay, stopped, await journal.read(after), replay.executor.acted
                ):
                    await journal.record(offer)
        return ending
