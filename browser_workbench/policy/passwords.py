"""Passwords that were typed, and never stored. As with concealment, this process alone knows them."""

import secrets
from dataclasses import dataclass, field

from ..util.passwords import placeholder
from ..util.redaction import conceal_password, unconceal
from ..util.urls import host_of, scheme_of, site_of

_MOST_IDLE = 50
"""Each concealed value slows every reply, and a batch may type thousands."""


@dataclass(eq=False)
class Password:
    value: str = field(repr=False)
    is_common: bool
    """It may as well be an ordinary word or number, so it is masked only where it stands as a password."""
    name: str = field(default_factory=lambda: f"password-{secrets.token_hex(3)}")
    """Random, so that a name from another process's log never means one of ours."""
    sites: set[tuple[str, str]] = field(default_factory=set)
    """The schemes and sites that it was given to."""
    used_at: dict[str, int] = field(default_factory=dict)
    """By session, its last event when the password was last used."""
    users: set[str] = field(default_factory=set)
    """The live sessions among those."""

    @property
    def placeholder(self) -> str:
        return placeholder(self.name)

    def belongs_to(self, origin: str) -> bool:
        scheme, site = _site(origin)
        return bool(site) and any(
            site == own and scheme in (own_scheme, "https") for own_scheme, own in self.sites
        )

    def use(self, session_id: str, origin: str) -> None:
        self.sites.add(_site(origin))
        self.users.add(session_id)
        _recent.pop(self, None)
        _recent[self] = None
        conceal_password(self.value, self.placeholder, is_common=self.is_common)


_by_value: dict[str, Password] = {}
_by_name: dict[str, Password] = {}
_recent: dict[Password, None] = {}
"""Those that are concealed, the last used last."""


def add(value: str, *, is_common: bool) -> Password:
    password = Password(value, is_common)
    while password.name in _by_name:
        password = Password(value, is_common)
    _by_value[value] = _by_name[password.name] = password
    return password


def with_value(value: str) -> Password | None:
    return _by_value.get(value)


def named(name: str) -> Password | None:
    return _by_name.get(name.lower())


def release(session_id: str) -> None:
    """The session's run has ended."""
    for password in _recent:
        password.users.discard(session_id)
    for password in [each for each in _recent if not each.users][:-_MOST_IDLE]:
        del _recent[password]
        unconceal(password.value, password.placeholder)


def forgotten(name: str) -> str:
    return (
        f"{name} stands for a password that an earlier process typed and did not keep. Give the password "
        f"again, in a follow-up or a new task, or store it with `browser secrets set {name} --domain DOMAIN`."
    )


def _site(origin: str) -> tuple[str, str]:
    host = host_of(origin)
    return scheme_of(origin), host and site_of(host)
