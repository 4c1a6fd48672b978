"""What a routine is known to need before it runs: sites and permissions."""

import re
from collections.abc import Mapping

from ...policy.control_context import verb_effect
from ...policy.control_words import normalised
from ...policy.naming import addresses_named
from ...policy.restrictions import Restrictions, covering
from ...protocol.options import RunOptions
from ...protocol.schedules import Need
from ...routines.record.recorder import PERMISSIONS
from ...routines.routine import Routine
from ...routines.steps import Step, walk
from ...routines.templates import filled, names_in
from ...util.errors import UsageError
from ...util.urls import full_url, host_of, is_web, scheme_of, site_of

_ACTING = ("click", "check", "uncheck", "type", "select", "press", "drag", "upload")


def _addresses_of(routine: Routine, values: Mapping[str, str]) -> list[str]:
    """Those that it opens by name, where their host is known beforehand."""
    written = (step.navigate or (step.url if step.tabs else None) for _, step in walk(routine.steps))
    urls = [filled(each, values) for each in written if each and each not in ("back", "forward", "reload")]
    return [full_url(url) for url in urls if not names_in("/".join(url.split("/")[:3]))]


def hosts_of(routine: Routine, values: Mapping[str, str]) -> list[str]:
    return [*dict.fromkeys(host_of(url) for url in _addresses_of(routine, values) if is_web(url))]


def hosts_in(task: str, restrictions: Restrictions) -> list[str]:
    """Those of its full addresses. A bare name may as well be a file's, so it counts only if a rule names it."""
    words = re.sub(r"\S*\{\S*", " ", task)  # a batch's column may stand for any host
    named = sorted(host for host, _ in addresses_named(words))
    linked = {host for host, _ in addresses_named(" ".join(re.findall(r"https?://\S+", words)))}
    return [host for host in named if host in linked or covering(restrictions.blocked, host)]


def check_sites(hosts: list[str], restrictions: Restrictions) -> None:
    for objection in filter(None, map(restrictions.objection, hosts)):
        raise UsageError(
            f"Its runs would be refused: {objection}. Change --allow-domain or --block-domain, or that setting."
        )


def _may_be_irreversible(step: Step) -> bool:
    """A step that was written by hand does not say that it sends, but its button may."""
    return step.sends or bool(step.click and verb_effect(normalised(step.click.name or "")))


def needs_of(
    routine: Routine, values: Mapping[str, str], options: RunOptions, restrictions: Restrictions
) -> list[Need]:
    """Raises if the rules forbid what it does."""
    steps, urls = [step for _, step in walk(routine.steps)], _addresses_of(routine, values)
    hosts, sends = hosts_of(routine, values), any(map(_may_be_irreversible, steps))
    acts = any(step.verb in _ACTING for step in steps)
    if acts and hosts and all(covering(restrictions.read_only, host) for host in hosts):
        raise UsageError(
            f"The routine clicks or types, and {hosts[0]} is read-only. Change --read-only-domain."
        )

    kinds = [*routine.permissions]
    for call in (step.call for step in steps if step.call):
        kinds += [f"mcp:{call.partition('__')[0]}"] if "__" in call else filter(None, [PERMISSIONS.get(call)])
    kinds += filter(None, ({"file": "files", "data": "script"}.get(scheme_of(url)) for url in urls))
    for kind in kinds:
        if restrictions.bounded and (kind in ("script", "shell") or kind.startswith("mcp:")):
            raise UsageError(f"The routine needs `{kind}`, which bounded mode never gives. Leave --mode out.")

    needs = [Need(kind=kind) for kind in kinds if kind != "irreversible"]
    if acts:
        needs += [
            Need(kind="act", subject=each) for host in hosts if (each := covering(restrictions.asking, host))
        ]
    if options.capabilities.has_user_logins:
        unnamed = [host for host in hosts if not covering({*options.allow_domain}, host)]
        needs += [Need(kind="site", subject=site_of(host)) for host in unnamed]
        if sends or "irreversible" in kinds:
            needs += [Need(kind="irreversible", subject=site) for site in [*map(site_of, hosts)] or [""]]
    return [*dict.fromkeys(needs)]
