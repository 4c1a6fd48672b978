"""How a model is told of the user's secrets: by name, site and user name, and never by value."""

from collections.abc import Collection, Iterable
from itertools import accumulate

from ..policy.naming import sites_named
from ..policy.secrets import Secret
from ..util.text import quoted
from ..util.urls import site_of, within

_FIRST_ROOM = 300


def all_secrets(secrets: Iterable[Secret]) -> str:
    return f"Type these secrets as written, and their value goes in: {'; '.join(map(_described, secrets))}."


def first_secrets(secrets: Collection[Secret], task: str) -> str:
    """As many as fit in a first request, beginning with those of the sites that the task names."""
    if not secrets:
        return ""
    named = sites_named(task)
    ordered = sorted(secrets, key=lambda each: (named.isdisjoint(map(site_of, each.domains)), each.name))
    shown = max(1, _fitting(ordered))
    rest = f" You are told of {len(ordered) - shown} more on reaching their sites." * (shown < len(ordered))
    return all_secrets(ordered[:shown]) + rest


def secrets_for(host: str, secrets: Collection[Secret]) -> list[str]:
    """Nothing, if the first request had room for all."""
    if _fitting(secrets) == len(secrets):
        return []
    return [_described(each) for each in secrets if any(within(host, domain) for domain in each.domains)]


def _fitting(secrets: Iterable[Secret]) -> int:
    return sum(end <= _FIRST_ROOM for end in accumulate(len(_described(each)) + 2 for each in secrets))


def _described(secret: Secret) -> str:
    username = f", user name {quoted(secret.username, 254)}" if secret.username else ""
    return f"{secret.placeholder} ({', '.join(secret.domains)}, {secret.use}{username})"
