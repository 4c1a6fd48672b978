"""Passwords that were typed, and never stored. As with concealment, only the scope of the caller who gave one knows it."""

import secrets
from dataclasses import dataclass, field

from ..util import scopes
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
        _known().recent.pop(self, None)
        _known().recent[self] = None
        conceal_password(self.value, self.placeholder, is_common=self.is_common)


@dataclass
class _Known:
    by_value: dict[str, Password] = field(default_factory=dict)
    by_name: dict[str, Password] = field(default_factory=dict)
    recent: dict[Password, None] = field(default_factory=dict)
    """Those that are concealed, the last used last."""
    running: set[str] = field(default_factory=set)
    """The live sessions that can fill them in."""

    def keep(self, password: Password) -> None:
        self.by_value[password.value] = self.by_name[password.name] = password


def _known() -> _Known:
    return scopes.current().own.part(_Known)


def add(value: str, *, is_common: bool) -> Password:
    password = Password(value, is_common)
    while named(password.name):
        password = Password(value, is_common)
    _known().keep(password)
    return password


def with_value(value: str) -> Password | None:
    return _known().by_value.get(value)


def named(name: str) -> Password | None:
    return _known().by_name.get(name.lower())


def begin(session_id: str) -> None:
    """A run begins. One that goes on in another caller's pages gets the passwords of that session, and no other."""
    _known().running.add(session_id)
    for scope in scopes.current().others or ():
        for password in tuple(scope.part(_Known).by_name.values()):
            if session_id in password.used_at:
                _known().keep(password)


def can_be_filled_by(session_id: str) -> bool:
    """Whether a live session of this process would know a name that is given here."""
    return scopes.current().own is scopes.PROCESS or session_id in _known().running


def release(session_id: str) -> None:
    """The session's run has ended."""
    known = _known()
    known.running.discard(session_id)
    for password in known.recent:
        password.users.discard(session_id)
    for password in [each for each in known.recent if not each.users][:-_MOST_IDLE]:
        del known.recent[password]
        unconceal(password.value, password.placeholder)


def forgotten(name: str) -> str:
    return (
        f"{name} stands for a password that an earlier process typed and did not keep. Give the password "
        f"again, in a follow-up or a new task, or store it with `browser secrets set {name} --domain DOMAIN`."
    )


def _site(origin: str) -> tuple[str, str]:
    host = host_of(origin)
    return scheme_of(origin), host and site_of(host)
