"""What a routine needs before its first step: secrets, permissions and files."""

from collections.abc import Mapping

from ..policy.grants import lasting_grants
from ..policy.secrets import Vault
from ..protocol.options import RunOptions
from ..store import Store
from ..util.errors import UsageError
from .routine import Routine
from .steps import walk
from .templates import filled, names_in


async def check_needs(
    routine: Routine,
    values: Mapping[str, str],
    options: RunOptions,
    vault: Vault,
    store: Store,
    *,
    can_ask: bool,
) -> None:
    if routine.secrets:
        stored = {secret.name for secret in await vault.list()}
        for name in (name for name in routine.secrets if name not in stored):
            raise UsageError(
                f"The routine {routine.name} needs the secret {name}. "
                f"Store it with `browser secrets set {name} --domain DOMAIN`."
            )
        await vault.require(routine.secrets)
    missing = [kind for kind in routine.permissions if kind not in options.allow]
    if missing:
        lasting = {kind for kind, _ in await lasting_grants(store)}
        missing = [kind for kind in missing if kind not in lasting]
    if missing and not (can_ask or options.dangerously_unrestricted):
        raise UsageError(
            f"The routine {routine.name} needs permission, and no one is here to ask. "
            f"Read it, then pass --allow {','.join(missing)}."
        )
    for _, step in walk(routine.steps):
        for path in (filled(each, values) for each in step.paths or ()):
            if not names_in(path) and not path.startswith("~") and not (options.cwd / path).is_file():
                raise UsageError(
                    f"The routine {routine.name} uploads {path}, which is not there. Check the path."
                )
