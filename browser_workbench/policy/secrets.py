"""The user's secrets: named, bound to a domain, and filled in at the last moment."""

import asyncio
import re
import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, get_args

from ..protocol.environment import Environment
from ..protocol.events.recording import RecordingSecret
from ..protocol.refusals import Refusal
from ..store import Store
from ..util.errors import UsageError
from ..util.passwords import PLACEHOLDER, placeholder
from ..util.redaction import conceal
from ..util.text import one_line
from ..util.urls import host_of, is_loopback, is_public_suffix, scheme_of, within
from . import passwords
from .credentials import Credentials, KeyringUnavailable
from .restrictions import parse_domains

Kind = Literal["password", "any-field", "totp"]
LONGEST_VALUE = 4096
_SHORTEST_VALUE = 3
_LONGEST_USERNAME = 254
_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")
_KEY = "secret:"
_VARIABLE = "BROWSER_WORKBENCH_SECRET_"
_LAST_SECONDS = 3
"""A one-time code this close to its end would expire on the way."""


@dataclass(frozen=True, slots=True)
class Secret:
    name: str
    domains: tuple[str, ...]
    kind: Kind = "password"
    from_environment: bool = False
    username: str | None = None
    """The account that it belongs to. It is no secret: the model is told of it."""

    @property
    def placeholder(self) -> str:
        return placeholder(self.name)

    @property
    def use(self) -> str:
        return {"password": "password fields", "any-field": "any field", "totp": "one-time code"}[self.kind]


def kind_named(written: str) -> Kind:
    kinds: tuple[Kind, ...] = get_args(Kind)
    for kind in kinds:
        if kind == written.strip().lower():
            return kind
    raise UsageError(f"{one_line(written)!r} is not a kind of secret. Use one of: {', '.join(kinds)}.")


def new_secret(name: str, domains: list[str], kind: Kind, username: str | None = None) -> Secret:
    if not _NAME.fullmatch(name := name.strip().lower()):
        raise UsageError(
            f"{one_line(name)!r} cannot name a secret. Use up to 64 letters, digits, `_`, `-` and `.`."
        )
    if not (bound := parse_domains(",".join(domains))):
        raise UsageError(f"The secret {name} needs the domain that it belongs to, such as example.com.")
    if wide := next(filter(is_public_suffix, bound), None):
        raise UsageError(
            f"Anyone can have a site under {wide}. Give the secret's own, such as example.{wide}."
        )
    return Secret(name, bound, kind, username=_checked_username(name, username))


def _checked_username(name: str, written: str | None) -> str | None:
    username = (written or "").strip()
    if len(username) > _LONGEST_USERNAME or not username.isprintable():
        raise UsageError(
            f"The user name of {name} must be one line of at most {_LONGEST_USERNAME} visible characters."
        )
    return username or None


class Vault:
    """One caller's secrets: those that are stored, and those in its variables.

    Names and domains are settings. Values are credentials, and never touch the database.
    """

    def __init__(self, store: Store, environment: Environment) -> None:
        self.secrets: dict[str, Secret] = {}
        """As of the last `load`."""
        self._settings, self._credentials = store.settings, Credentials(store.folder, environment.variables)
        self._variables = environment.variables
        self._values: dict[str, str] = {}
        self._withheld: dict[str, KeyringUnavailable] = {}

    async def list(self) -> list[Secret]:
        """Opens no keyring."""
        return sorted((await self._survey())[0].values(), key=lambda secret: secret.name)

    async def set(self, secret: Secret, value: str) -> None:
        value = _checked(secret, value)
        await asyncio.to_thread(self._credentials.set, _KEY + secret.name, value)
        stored = {
            "domains": secret.domains,
            "kind": secret.kind,
            "username": secret.username,
            "set_ns": time.time_ns(),
        }
        await self._settings.set(_KEY + secret.name, stored)
        await self.load()

    async def keep_typed(self, typed: RecordingSecret) -> None:
        """Stores a password that the user typed during a recording of this caller's."""
        if (password := passwords.named(typed.typed)) is None:
            raise UsageError("That password was typed in another process, which did not keep it.")
        if typed.name in (await self._survey())[0]:
            raise UsageError(f"Another secret has been stored as {typed.name} since.")
        await self.set(new_secret(typed.name, [typed.domain], "password"), password.value)

    async def remove(self, name: str) -> None:
        key = _KEY + name.strip().lower()
        if key not in await self._settings.all():
            raise UsageError(
                f"No stored secret is named {one_line(name)!r}. `browser secrets list` shows them."
            )
        await asyncio.to_thread(self._credentials.delete, key)
        await self._settings.unset(key)
        self.secrets.pop(key.removeprefix(_KEY), None)

    async def load(self) -> None:
        """Conceals every value, since a page may show one that this session never typed."""
        secrets, values = await self._survey()
        withheld: dict[str, KeyringUnavailable] = {}
        for name, secret in secrets.items():
            if name in values:
                self._values[name] = _checked(secret, values[name])
            else:
                try:
                    self._values[name] = await self._stored_value(name)
                except KeyringUnavailable as error:
                    self._values[name], withheld[name] = "", error
            conceal(self._values[name], secret.placeholder)
        self.secrets, self._withheld = secrets, withheld

    async def require(self, names: Iterable[str]) -> None:
        """Raises if the keyring withholds one of these. Any other secret may be out of reach."""
        if wanted := [name.lower() for name in names]:
            await self.load()
            if error := next(filter(None, map(self._withheld.get, wanted)), None):
                raise error

    async def fill(self, text: str, origin: str, *, password: bool) -> str:
        """`text` with its placeholders filled in for a field at `origin`."""
        names = {name.lower() for name in PLACEHOLDER.findall(text)}
        await self.require(names)
        values = {name: await self._value(name, origin, password) for name in names}
        return PLACEHOLDER.sub(lambda found: values[found[1].lower()], text)

    async def _stored_value(self, name: str) -> str:
        ask = partial(self._credentials.get, _KEY + name, saved=True, variable=_VARIABLE + name.upper())
        return await asyncio.to_thread(ask) or ""

    async def _value(self, name: str, origin: str, password: bool) -> str:
        secret, host = self.secrets.get(name), host_of(origin)
        if secret is None or not self._values[name]:
            known = ", ".join(each for each in self.secrets if self._values[each]) or "none"
            raise Refusal(
                "unknown_secret",
                f"no value is set for {one_line(name, 64)!r} (set: {known}). The user can run `browser secrets set`.",
            )
        if not any(within(host, domain) for domain in secret.domains):
            where = f"{name} belongs to {', '.join(secret.domains)}, and this field to {host or 'no site'}"
            raise Refusal(
                "secret_domain", f"{where}. Nothing was typed. Tell the user if a page asked for it."
            )
        if scheme_of(origin) != "https" and not is_loopback(host):
            raise Refusal("secret_domain", f"{name} is typed only over HTTPS. Open the page with https://.")
        if secret.kind == "password" and not password:
            raise Refusal(
                "secret_field",
                f"{name} goes only into a password field, unless the user sets it with --any-field.",
            )
        if secret.kind != "totp":
            return self._values[name]
        code, seconds_left = _one_time_code(self._values[name])
        if seconds_left < _LAST_SECONDS:
            await asyncio.sleep(seconds_left + 0.05)
            code, _ = _one_time_code(self._values[name])
        conceal(code, secret.placeholder)
        return code

    async def _survey(self) -> tuple[dict[str, Secret], dict[str, str]]:
        """The secrets, and the values that the environment gives."""
        stored = {
            k.removeprefix(_KEY): v for k, v in (await self._settings.all()).items() if k.startswith(_KEY)
        }
        secrets = {
            name: Secret(name, tuple(each["domains"]), each["kind"], username=each.get("username"))
            for name, each in stored.items()
        }
        values = {}
        for variable, value in self._variables.items():
            if variable.startswith(_VARIABLE) and value and not variable.endswith(("_DOMAIN", "_KIND")):
                secret = _from_variable(variable, self._variables, secrets)
                secrets[secret.name], values[secret.name] = secret, value
        return secrets, values


def _from_variable(variable: str, variables: Mapping[str, str], stored: dict[str, Secret]) -> Secret:
    name = variable.removeprefix(_VARIABLE).lower()
    known = stored.get(name, Secret(name, ()))
    domains = variables.get(f"{variable}_DOMAIN") or ",".join(known.domains)
    kind = kind_named(variables.get(f"{variable}_KIND") or known.kind)
    if not domains:
        raise UsageError(f"{variable} needs its domain. Set {variable}_DOMAIN too.")
    return replace(new_secret(name, [domains], kind, known.username), from_environment=True)


def _checked(secret: Secret, value: str) -> str:
    value = value.removeprefix("\ufeff").strip("\r\n")
    if "\n" in value or not _SHORTEST_VALUE <= len(value.strip()) <= LONGEST_VALUE:
        raise UsageError(
            f"The value of {secret.name} must be one line of {_SHORTEST_VALUE} to {LONGEST_VALUE:,} characters."
        )
    if secret.kind == "totp":
        try:
            _one_time_code(value)
        except (ValueError, TypeError):
            raise UsageError(
                f"The value of {secret.name} is not a TOTP key. Give the set-up key that the site shows "
                "beside its QR code, or the otpauth://totp/ address inside it."
            ) from None
    return value


def _one_time_code(key: str) -> tuple[str, float]:
    """The current code, and the seconds for which it holds."""
    import pyotp

    key = key.strip()
    with warnings.catch_warnings(action="ignore"):  # of a short key, which the site chose
        is_address = key.startswith("otpauth:")
        generator = pyotp.parse_uri(key) if is_address else pyotp.TOTP(re.sub(r"[\s-]", "", key))
    if not isinstance(generator, pyotp.TOTP) or len(generator.secret) < 16:
        raise ValueError("not a time-based key")
    return generator.now(), generator.interval - time.time() % generator.interval
