"""What `browser doctor` checks. Each finding that is not `ok` ends with the next step."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from datetime import datetime
from pathlib import Path
from typing import Protocol

from ..browsers.backend import BrowserError
from ..browsers.cloud import orphaned_browsers
from ..browsers.discovery import find_chromium, installations
from ..browsers.launcher import orphaned_temp_folders
from ..browsers.local import listening_address
from ..browsers.managed import check_chromium
from ..models.factory import try_choice
from ..models.keys import check_choice
from ..models.providers import window_hint
from ..policy.credentials import Credentials, withheld
from ..policy.password_managers.items import LABELS
from ..protocol.environment import Environment
from ..protocol.options import RunOptions
from ..protocol.sessions import BrowserStatus
from ..protocol.tasks import Caller
from ..session.control import Control
from ..session.runtime import Runtime
from ..store.leases import Leases
from ..store.schema import check_integrity
from ..util.error_log import error_log_path
from ..util.errors import WorkbenchError
from .extension import ExtensionSetup
from .findings import Finding, Level
from .search import HOW_TO_SET_UP, SearchSetup

Verdict = tuple[Level, str]
_MODEL_TIMEOUT_S = 60
_ROOMY_WINDOW = 16_000


class ServiceView(Protocol):
    """What only a running service knows of its browsers."""

    async def browser_status(self) -> BrowserStatus: ...

    async def has_pages(self, session_id: str) -> bool: ...


async def examine(caller: Caller, service: ServiceView | None = None) -> AsyncIterator[Finding]:
    """A broken store or setting does not keep the other checks from running."""
    state, opened = caller.environment.state_folder, False
    try:
        async with Runtime.open(state) as runtime:
            await check_integrity(runtime.store.database)
            opened = True
            yield Finding("store", "ok", str(state / "state.db"))
            async for finding in _examine_with(runtime, caller, service):
                yield finding
    except WorkbenchError as error:
        if opened:
            raise
        yield Finding("store", "problem", str(error))
        async with Runtime.open(None) as runtime:
            async for finding in _examine_with(runtime, caller, service):
                yield finding


async def _examine_with(
    runtime: Runtime, caller: Caller, service: ServiceView | None
) -> AsyncIterator[Finding]:
    environment, state = caller.environment, caller.environment.state_folder
    try:
        options = await runtime.options(caller)
    except WorkbenchError as error:
        yield Finding("settings", "problem", str(error))
        options = RunOptions()
    yield await finding_of(
        "chromium",
        _chromium(options, environment),
        "problem" if "chromium" in options.backend.options else "note",
    )
    if (extension := ExtensionSetup(environment)).is_installed:
        yield await finding_of("extension", _extension(extension))
    if not extension.connected():
        yield await finding_of("local chrome", _local_chrome(environment))
    yield await finding_of(
        "chosen browser",
        _chosen(
            service.browser_status() if service else Control(runtime.browsers, options, environment).status()
        ),
    )
    yield await finding_of("model", examine_model(options, environment))
    yield await finding_of(
        "keyring", asyncio.to_thread(examine_keyring, Credentials(state, environment.variables))
    )
    yield await finding_of("search", _search(SearchSetup(environment, options.proxy)))
    async for finding in _password_managers(runtime, environment):
        yield finding
    yield await finding_of("leftovers", _leftovers(runtime, environment, service))
    yield Finding("error log", "ok", _error_log(state))


async def finding_of(check: str, verdict: Awaitable[Verdict], failing: Level = "problem") -> Finding:
    try:
        return Finding(check, *await verdict)
    except WorkbenchError as error:
        return Finding(check, failing, str(error))


async def _chromium(options: RunOptions, environment: Environment) -> Verdict:
    executable = find_chromium(options.chromium, environment)
    return "ok", f"{await check_chromium(executable, environment)}, {executable}"


async def _extension(setup: ExtensionSetup) -> Verdict:
    """A fault is only noted, since the chosen browser has a check of its own."""
    findings = await setup.examine()
    if faults := [f"{each.check.capitalize()}: {each.text}" for each in findings if each.level != "ok"]:
        return "note", " ".join(faults)
    return "ok", " ".join(each.text for each in findings if each.check == "link")


async def _local_chrome(environment: Environment) -> Verdict:
    hints = []
    for installation in installations(environment):
        try:
            await listening_address(installation)
            return (
                "ok",
                f"{installation.name} allows remote debugging. `browser connect --browser local` uses it.",
            )
        except BrowserError as fault:
            hints.append(str(fault))
    return "note", " ".join(hints) or "None was found. Install Chrome to work with your own logins."


async def _chosen(asking: Awaitable[BrowserStatus]) -> Verdict:
    status = await asking
    named = ", profile ".join(filter(None, (status.browser, status.profile)))
    return (
        ("ok", named)
        if status.state in ("not_connected", "connected")
        else ("problem", f"{named}: {status.next_step}")
    )


async def examine_model(options: RunOptions, environment: Environment) -> Verdict:
    check_choice(options, environment)
    try:
        trial = await asyncio.wait_for(try_choice(options, environment), _MODEL_TIMEOUT_S)
    except TimeoutError:
        return (
            "problem",
            f"{options.model} did not answer in {_MODEL_TIMEOUT_S} s. Check the network and --base-url. "
            "A local model may still be loading: try again.",
        )
    answers = f"{options.model} answers"
    if trial.window:
        answers += f", with a context window of {trial.window:,} tokens"
    if trial.window and trial.window < _ROOMY_WINDOW:
        return "note", f"{answers}. Long pages will be cut to fit. {window_hint(str(options.model))}"
    if trial.warning:
        return "note", f"{answers}. {trial.warning} Choose another --reasoning-effort."
    return "ok", answers


async def _search(setup: SearchSetup) -> Verdict:
    if not (choice := setup.chosen()):
        return "note", f"No API is in use, and search engines' pages may turn the agent away. {HOW_TO_SET_UP}"
    await setup.test()
    return "ok", f"{choice.provider.label} answers at {choice.url}"


async def _password_managers(runtime: Runtime, environment: Environment) -> AsyncIterator[Finding]:
    """One finding for each that a secret points to."""
    vault = runtime.approvals.vault(environment)

    async def read(names: list[str]) -> Verdict:
        await vault.require(names)
        return "ok", f"gives {', '.join(names)}"

    try:
        secrets = await vault.list()
    except WorkbenchError as error:
        yield Finding("secrets", "problem", str(error))
        return
    for manager in LABELS:
        if names := [each.name for each in secrets if each.item and each.item.manager == manager]:
            yield await finding_of(manager, read(names))


def examine_keyring(credentials: Credentials) -> Verdict:
    """It may wait for a prompt to be answered."""
    credentials.get("doctor")  # it refuses a damaged file
    answer, saved = credentials.try_keyring(), credentials.in_keyring()
    if lost := [name for name in saved if answer.values.get(name) is None]:
        return "problem", str(withheld(lost[0], answer))
    if answer.state != "open":
        return "note", (
            f"None is usable, so keys go in {credentials.path}, which only you can read. "
            "Install or unlock the system's keyring to keep them there."
        )
    return "ok", answer.detail


def _error_log(state: Path) -> str:
    path = error_log_path(state)
    try:
        return f"{path}, last written {datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d %H:%M}"
    except OSError:
        return f"{path}, which is made at the first error"


async def _leftovers(runtime: Runtime, environment: Environment, service: ServiceView | None) -> Verdict:
    rentals, leases = await orphaned_browsers(runtime.store), await Leases(runtime.store.database).all()
    lapsed = [lease.session_id for lease in leases if lease.expired and not lease.shown]
    kept = {each for each in set(lapsed) if service and await service.has_pages(each)}
    counts = {
        "cloud browser(s) that may still be billed": len(rentals),
        "folder(s) of managed browsers": len(orphaned_temp_folders(environment.home)),
        "tab(s) of dead tasks": sum(each not in kept for each in lapsed),
    }
    if found := ", ".join(f"{count} {what}" for what, count in counts.items() if count):
        return "problem" if rentals else "note", f"{found}. `browser recover` clears them."
    return "ok", "none"
