"""Everything about a proposal that can be checked now, while the user is there to mend it."""

import math
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path

from ...browsers.backend import BrowserError
from ...models.factory import check_saved_key
from ...models.keys import ProviderKey, check_choice
from ...models.providers import key_hint, split_choice, url_of
from ...policy.grants import lasting_grants
from ...policy.mcp_servers import read_servers
from ...policy.password_managers.items import ManagerError
from ...policy.restrictions import Restrictions, covering
from ...policy.secrets import Secret, Vault
from ...protocol.environment import Environment
from ...protocol.options import RunOptions
from ...protocol.schedules import DAILY_COST, Definition, Need, Proposal, Review, Work
from ...protocol.tasks import Caller
from ...protocol.timing import zone_named
from ...routines.library import Library
from ...routines.routine import Routine
from ...routines.templates import secrets_in
from ...session.options import output_root
from ...session.runners import check_ready, with_routine_options
from ...session.runtime import MAX_TASK_CHARACTERS, Runtime
from ...util.errors import UsageError
from ...util.text import one_line
from ..watching.checks import check_watch
from .needs import check_sites, hosts_in, hosts_of, needs_of
from .specs import batch_of, digest_of
from .storable import check_no_password, storable_environment, storable_options

SHOWN_DUE_TIMES = 3
_NAME = re.compile(r"\w[\w-]{0,63}")
_MOST_KEPT = 10_000


async def review(runtime: Runtime, proposal: Proposal, caller: Caller) -> tuple[Review, Definition]:
    """Raises at the first fault. The checks are made as a run would meet them: without the caller's variables."""
    _check_form(proposal)
    work, state = proposal.work, runtime.store.folder
    own_vault = await runtime.approvals.prepare(caller.environment)
    routine = routine_of(work, state, caller.environment)
    check_no_password(work, routine)
    check_watch(proposal.watch, routine)
    values = routine.bind(work.values) if routine and not work.rows else {}
    options = await runtime.options(with_routine_options(routine, caller) if routine else caller)
    environment = storable_environment(caller.environment)
    options = options.model_copy(update={"output_dir": output_root(options, environment)})
    if uses_model := routine is None or work.heal:
        options = await _with_model(options, caller.environment, environment)
    runner = Caller(environment=environment, options=storable_options(options), can_ask=True)

    secrets = await _secrets_of(runtime, work, routine, own_vault, environment)
    if routine:
        await check_ready(runtime, routine, runner, values)
    check_places(runtime, options, environment)
    notes: list[str] = []
    if work.rows:
        _check_batch(proposal, runner, state, notes.append)

    restrictions = await _restrictions(runtime, options)
    needs = needs_of(routine, values, options, restrictions) if routine else []
    hosts = hosts_of(routine, values) if routine else hosts_in(work.task or "", restrictions)
    check_sites(hosts, restrictions)
    _check_servers([*options.allow, *(need.kind for need in needs)], options, environment, state)
    for secret in secrets:
        if hosts and not any(covering({*secret.domains}, host) for host in hosts):
            notes.append(
                f"The secret {secret.name} is typed only on {', '.join(secret.domains)}, not on {hosts[0]}."
            )
    if uses_model:
        notes.append("If a run needs another permission or an answer, it waits in `browser inbox`.")

    run_limits = (options.has_own_max_cost and options.max_cost, work.settings.max_total_cost)
    definition = Definition(
        proposal=proposal,
        environment=environment,
        options=runner.options,
        routine_digest=digest_of(routine) if routine else "",
        max_daily_cost=proposal.max_daily_cost
        or max([DAILY_COST, *(float(each) for each in run_limits if each and each != "default")]),
    )
    timing = proposal.timing
    return Review(
        next_due_ms=timing.upcoming(timing.after(timing.start_ms), SHOWN_DUE_TIMES),
        browser=options.browser,
        profile=options.profile,
        model=options.model if uses_model else None,
        max_cost=min(options.max_cost, definition.max_daily_cost),
        max_daily_cost=definition.max_daily_cost,
        granted=definition.grants,
        needs=await _not_yet_granted(runtime, needs, options),
        notes=tuple(notes),
    ), definition


def check_places(runtime: Runtime, options: RunOptions, environment: Environment) -> None:
    """The browser, the profile and the folders. A missing profile would be made anew, with no logins."""
    for folder in (environment.folder, options.cwd):
        if not folder.is_dir():
            raise UsageError(f"The working folder {folder} is not there. Make it, or choose another.")
    root = output_root(options, environment)
    nearest = next(each for each in (root, *root.parents) if os.path.lexists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise UsageError(f"Cannot make output folders in {root}. Choose another --output-dir.")
    if options.storage_state and not options.storage_state.is_file():
        raise UsageError(f"There is no file {options.storage_state}. Check --storage-state.")
    has_display = sys.platform != "linux" or any(map(environment.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    if (windowless := options.backend.without_window) and not has_display:
        raise UsageError(f"There is no display to open a window on. Use --browser {windowless}.")
    try:
        backend = runtime.browsers.find(options, environment)
        if options.profile:
            backend.require_profile()
    except BrowserError as error:
        variables = " A schedule never stores a key from a variable." if options.backend.keys else ""
        raise UsageError(f"{error}{variables}") from None


def _check_form(proposal: Proposal) -> None:
    work, cost = proposal.work, proposal.max_daily_cost
    zone_named(proposal.timing.timezone)
    batch_only = (work.sheet, work.encoding, *dict(work.settings).values())
    faults = {
        f"{one_line(proposal.name, 80)!r} cannot name a schedule. Use up to 64 letters, digits, - and _.": (
            not _NAME.fullmatch(proposal.name)
        ),
        "Give either --routine NAME or --task TEXT.": (work.routine is None) == (work.task is None),
        "The task or the routine's name is empty. Say what it should do.": not (
            work.routine or (work.task or "").strip()
        ),
        f"The task is over {MAX_TASK_CHARACTERS:,} characters. Put it in a file, and name that.": (
            len(work.task or "") > MAX_TASK_CHARACTERS
        ),
        "--set and --heal are for a routine. Leave them out.": work.task and (work.values or work.heal),
        "A batch takes its values from the file's columns. Leave --set out.": work.rows and work.values,
        "Those options are for a batch. Add --batch FILE.": not work.rows
        and any(e is not None for e in batch_only),
        "--max-daily-cost must be an amount above 0.": cost is not None and not 0 < cost < math.inf,
        "--pause-after must be 1 or more.": proposal.pause_after < 1,
        f"--keep must be from 1 to {_MOST_KEPT:,}.": not 1 <= proposal.keep <= _MOST_KEPT,
    }
    for message in (message for message, applies in faults.items() if applies):
        raise UsageError(message)


async def _with_model(options: RunOptions, own: Environment, stored: Environment) -> RunOptions:
    """The server is stored with the model, so that the saved key goes to no other."""
    check_choice(options, own)
    provider, _ = split_choice(options.model)
    url = url_of(provider, options.base_url, own)
    if ProviderKey(provider, own).source == "environment" and not ProviderKey(provider, stored).source:
        raise UsageError(
            f"The key for {provider.name} is only in {provider.key_variable}, which a schedule never stores. "
            f"{key_hint(provider, url).partition(', or set')[0]} to save it."
        )
    try:
        RunOptions(base_url=url)
    except ValueError:
        raise UsageError(f"{provider.url_variable} is no plain address. Pass one with --base-url.") from None
    options = options.model_copy(update={"base_url": url})
    await check_saved_key(options, stored)
    return options


async def _secrets_of(
    runtime: Runtime, work: Work, routine: Routine | None, own: Vault, stored: Environment
) -> list[Secret]:
    defaults = {name: each.default or "" for name, each in routine.parameters.items()} if routine else {}
    texts = " ".join([work.task or "", *(defaults | work.values).values()])
    names = [*dict.fromkeys([*(routine.secrets if routine else ()), *secrets_in(texts)])]
    vault = await runtime.approvals.prepare(stored)
    for name in (name for name in names if name not in vault.secrets):
        known, shown = own.secrets.get(name), one_line(name, 64)
        where = "only in a variable, which a schedule never stores" if known else "not stored"
        domains = ",".join(known.domains) if known else "DOMAIN"
        raise UsageError(
            f"The secret {shown} is {where}. Save it with `browser secrets set {shown} --domain {domains}`."
        )
    try:
        await vault.require(names)
    except ManagerError as error:
        raise UsageError(f"A schedule's runs do not have this shell's sessions. {error}") from None
    return [vault.secrets[name] for name in names]


def _check_servers(kinds: list[str], options: RunOptions, environment: Environment, state: Path) -> None:
    servers = read_servers(options.mcp_config, state)
    for name in (kind.removeprefix("mcp:") for kind in kinds if kind.startswith("mcp:")):
        if name not in servers:
            raise UsageError(f"There is no MCP server {one_line(name, 60)}. Check --mcp-config.")
        try:
            servers[name].filled_in(environment)
        except UsageError as error:
            raise UsageError(
                f"A schedule keeps no variables for the MCP server {name}, and {error}."
            ) from None


def _check_batch(proposal: Proposal, runner: Caller, state: Path, warn: Callable[[str], None]) -> None:
    from ...batch.planning import draft_batch
    from ...batch.results import check_new_output

    spec = batch_of(proposal.work, runner, proposal.timing.local(proposal.timing.start_ms))
    if spec.settings.output:
        check_new_output(spec.settings.output)
    draft_batch(spec, state, warn)


async def _restrictions(runtime: Runtime, options: RunOptions) -> Restrictions:
    restrictions, settings = Restrictions(), await runtime.store.settings.all()
    restrictions.tighten(options.model_dump())
    restrictions.tighten(
        {name: settings.get(name) for name in ("block_domain", "read_only_domain", "ask_domain")}
    )
    return restrictions


async def _not_yet_granted(runtime: Runtime, needs: list[Need], options: RunOptions) -> tuple[Need, ...]:
    lasting = await lasting_grants(runtime.store)
    return tuple(
        need
        for need in needs
        if need.kind not in options.allow
        and (need.kind, need.subject) not in lasting
        and not (options.dangerously_unrestricted and need.kind != "act")
    )


def routine_of(work: Work, state: Path, environment: Environment) -> Routine | None:
    return Library(state, environment.folder).load(work.routine) if work.routine else None
