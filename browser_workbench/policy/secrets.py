"""The user's secrets: named, bound to a domain, and filled in at the last moment."""

import asyncio
import re
import time
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal, get_args

from ..protocol.environment import Environment
from ..protocol.events.recording import RecordingSecret
from ..protocol.refusals import Refusal
from ..store import Store
from ..util.errors import UsageError
from ..util.passwords import PLACEHOLDER, placeholder
from ..util.redaction import conceal
from ..util.text import one_line
from ..util.urls import host_and_port, host_of, is_loopback, is_public_suffix, scheme_of, within
from . import passwords
from .credentials import Credentials, KeyringUnavailable
from .password_managers.items import Item, Reference
from .password_managers.reader import ItemReader
from .private_network import address_of
from .restrictions import covering, parse_domains

Kind = Literal["password", "any-field", "totp"]
LONGEST_VALUE = 4096
_SHORTEST_VALUE = 3
_LONGEST_USERNAME = 254
_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,63}")
_KEY = "secret:"
_VARIABLE = "BROWSER_WORKBENCH_SECRET_"
_SUFFIXES = ("_DOMAIN", "_KIND", "_HTTP_HOST")
_STORED = ("domains", "kind", "username", "item", "http_host")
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
    item: Reference | None = None
    """Where a password manager keeps its value."""
    http_host: str | None = None
    """The one `host:port` at which it may also be typed over plain HTTP."""

    @property
    def placeholder(self) -> str:
        return placeholder(self.name)

    @property
    def use(self) -> str:
        return {"password": "password fields", "any-field": "any field", "totp": "one-time code"}[self.kind]

    @property
    def details(self) -> str:
        """For the user's lists."""
        source = "the environment" if self.from_environment else self.item.described if self.item else ""
        parts = (
            self.use,
            source and f"from {source}",
            self.http_host and f"also over HTTP at {self.http_host}",
        )
        return ", ".join(filter(None, parts))


def kind_named(written: str) -> Kind:
    kinds: tuple[Kind, ...] = get_args(Kind)
    for kind in kinds:
        if kind == written.strip().lower():
            return kind
    raise UsageError(f"{one_line(written)!r} is not a kind of secret. Use one of: {', '.join(kinds)}.")


def new_secret(
    name: str, domains: list[str], kind: Kind, username: str | None = None, http_host: str | None = None
) -> Secret:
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
    return _allowing_http(Secret(name, bound, kind, username=_checked_username(name, username)), http_host)


def _allowing_http(secret: Secret, written: str | None) -> Secret:
    if not (text := (written or "").strip().strip("\"'<>")):
        return replace(secret, http_host=None)
    url = text if "://" in text else f"http://{text}"
    host, port = host_and_port(url)
    if scheme_of(url) != "http" or not (host and port) or "@" in url:
        raise UsageError(
            "Name one host for plain HTTP, with its port unless that is 80, such as wiki.corp.example:8080."
        )
    if not covering({*secret.domains}, host):
        raise UsageError(
            f"{secret.name} belongs to {', '.join(secret.domains)}, and {host} does not. "
            "Name a host there, or add it to the secret's domains."
        )
    return replace(secret, http_host=address_of(url))


def _checked_username(name: str, written: str | None) -> str | None:
    username = (written or "").strip()
    if len(username) > _LONGEST_USERNAME or not username.isprintable():
        raise UsageError(
            f"The user name of {name} must be one line of at most {_LONGEST_USERNAME} visible characters."
        )
    return username or None


class Vault:
    """One caller's secrets: those that are stored, and those in its variables.

    Names, domains and references to items are settings. Values are credentials or stay in a password manager,
    and never touch the database.
    """

    def __init__(self, store: Store, environment: Environment) -> None:
        self.secrets: dict[str, Secret] = {}
        """As of the last `load`."""
        self._settings, self._credentials = store.settings, Credentials(store.folder, environment.variables)
        self._environment, self._items = environment, ItemReader(self._credentials, environment)
        self._values: dict[str, str] = {}
        self._withheld: dict[str, KeyringUnavailable] = {}

    async def list(self) -> list[Secret]:
        """Opens no keyring."""
        return sorted((await self._survey())[0].values(), key=lambda secret: secret.name)

    async def set(self, secret: Secret, value: str) -> None:
        if secret.http_host:
            self._require_user("allow a secret over HTTP")
        value = _checked(secret, value)
        await asyncio.to_thread(self._credentials.set, _KEY + secret.name, value)
        await self._store(secret)
        await self.load()

    async def link(self, secret: Secret, reference: Reference) -> Secret:
        """Points it to an item, once that has given a usable value. Returns it as it was stored."""
        self._require_user("point a secret to a password manager")
        item = await self._items.read_afresh(reference)
        pinned = replace(reference, item=item.id, vault=item.vault, title=one_line(item.title))
        _value_in(item, pinned, secret)
        secret = replace(secret, item=pinned, username=_username_in(item) or secret.username)
        if self._credentials.has(_KEY + secret.name):
            await asyncio.to_thread(self._credentials.delete, _KEY + secret.name)
        await self._store(secret)
        return secret

    async def allow_http(self, name: str, host: str | None) -> Secret:
        """In place of any earlier host. None takes it back."""
        self._require_user("allow a secret over HTTP")
        await self._store(secret := _allowing_http(await self._stored(name), host))
        return secret

    async def save_session(self, manager: str, token: str) -> None:
        self._require_user("save a password manager's session")
        await self._items.save_session(manager, token)

    async def forget_session(self, manager: str) -> None:
        await self._items.forget_session(manager)

    async def keep_typed(self, typed: RecordingSecret) -> None:
        """Stores a password that the user typed during a recording of this caller's."""
        if (password := passwords.named(typed.typed)) is None:
            raise UsageError("That password was typed in another process, which did not keep it.")
        if typed.name in (await self._survey())[0]:
            raise UsageError(f"Another secret has been stored as {typed.name} since.")
        await self.set(new_secret(typed.name, [typed.domain], "password"), password.value)

    async def remove(self, name: str) -> None:
        secret = await self._stored(name)
        if not secret.item:
            await asyncio.to_thread(self._credentials.delete, _KEY + secret.name)
        await self._settings.unset(_KEY + secret.name)
        self.secrets.pop(secret.name, None)

    async def load(self) -> None:
        """Conceals every value, since a page may show one that this session never typed.

        A password manager may prompt, so it is asked only for a value that is needed.
        """
        secrets, values = await self._survey()
        withheld: dict[str, KeyringUnavailable] = {}
        for name, secret in secrets.items():
            if secret.item:
                continue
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
        """Raises if the keyring or a password manager withholds one of these. Any other may be out of reach."""
        if wanted := [name.lower() for name in names]:
            await self.load()
            for name in filter(self.secrets.__contains__, wanted):
                await self._kept_value(self.secrets[name])

    async def conceal_items(self, names: Iterable[str]) -> None:
        """For values that a page may show, though none is to be typed now. One that is out of reach is passed over."""
        for name in names:
            if (secret := self.secrets.get(name.lower())) and secret.item:
                with suppress(UsageError):
                    await self._kept_value(secret)

    async def fill(self, text: str, origin: str, *, password: bool) -> str:
        """`text` with its placeholders filled in for a field at `origin`."""
        if names := {name.lower() for name in PLACEHOLDER.findall(text)}:
            await self.load()
        values = {name: await self._value(name, origin, password) for name in names}
        return PLACEHOLDER.sub(lambda found: values[found[1].lower()], text)

    def _require_user(self, to: str) -> None:
        if not self._environment.is_users:
            raise UsageError(f"A task cannot {to}. Run this in a terminal of your own.")

    async def _store(self, secret: Secret) -> None:
        fields = {name: value for name, value in asdict(secret).items() if name in _STORED}
        await self._settings.set(_KEY + secret.name, fields | {"set_ns": time.time_ns()})

    async def _stored(self, name: str) -> Secret:
        if stored := (await self._settings.all()).get(_KEY + (key := name.strip().lower())):
            return _from_setting(key, stored)
        raise UsageError(f"No stored secret is named {one_line(name)!r}. `browser secrets list` shows them.")

    async def _kept_value(self, secret: Secret) -> str:
        """Concealed by the time that it is returned."""
        if error := self._withheld.get(secret.name):
            raise error
        if not secret.item:
            return self._values[secret.name]
        try:
            item = await self._items.read(secret.item)
            value = _value_in(item, secret.item, secret)
        except UsageError as error:
            raise type(error)(f"The secret {secret.name} cannot be read. {error}") from None
        if (username := _username_in(item)) not in (None, secret.username):
            self.secrets[secret.name] = replace(secret, username=username)
            with suppress(UsageError):
                if await self._stored(secret.name) == secret:  # it may have been changed during a prompt
                    await self._store(self.secrets[secret.name])
        return value

    async def _stored_value(self, name: str) -> str:
        ask = partial(self._credentials.get, _KEY + name, saved=True, variable=_VARIABLE + name.upper())
        return await asyncio.to_thread(ask) or ""

    async def _value(self, name: str, origin: str, password: bool) -> str:
        secret, host = self.secrets.get(name), host_of(origin)
        if error := self._withheld.get(name):
            raise error
        with_values = [each.name for each in self.secrets.values() if each.item or self._values[each.name]]
        if secret is None or name not in with_values:
            known = ", ".join(with_values) or "none"
            raise Refusal(
                "unknown_secret",
                f"no value is set for {one_line(name, 64)!r} (set: {known}). The user can run `browser secrets set`.",
            )
        if not any(within(host, domain) for domain in secret.domains):
            where = f"{name} belongs to {', '.join(secret.domains)}, and this field to {host or 'no site'}"
            raise Refusal(
                "secret_domain", f"{where}. Nothing was typed. Tell the user if a page asked for it."
            )
        is_allowed = scheme_of(origin) == "http" and address_of(origin) == secret.http_host
        if not (scheme_of(origin) == "https" or is_loopback(host) or is_allowed):
            raise _plain_http(secret, address_of(origin))
        if secret.kind == "password" and not password:
            raise Refusal(
                "secret_field",
                f"{name} goes only into a password field, unless the user sets it with --any-field.",
            )
        value = await self._kept_value(secret)  # only now, so that no other site can raise a manager's prompt
        if secret.kind != "totp":
            return value
        code, seconds_left = _one_time_code(value)
        if seconds_left < _LAST_SECONDS:
            await asyncio.sleep(seconds_left + 0.05)
            code, _ = _one_time_code(value)
        conceal(code, secret.placeholder)
        return code

    async def _survey(self) -> tuple[dict[str, Secret], dict[str, str]]:
        """The secrets, and the values that the environment gives."""
        variables, settings = self._environment.variables, await self._settings.all()
        stored = {key.removeprefix(_KEY): each for key, each in settings.items() if key.startswith(_KEY)}
        secrets = {name: _from_setting(name, each) for name, each in stored.items()}
        values = {}
        for variable, value in variables.items():
            if variable.startswith(_VARIABLE) and value and not variable.endswith(_SUFFIXES):
                secret = _from_variable(variable, variables, secrets)
                secrets[secret.name], values[secret.name] = secret, value
        return secrets, values


def _from_setting(name: str, stored: dict[str, Any]) -> Secret:
    return Secret(
        name,
        tuple(stored["domains"]),
        stored["kind"],
        username=stored.get("username"),
        item=Reference(**stored["item"]) if stored.get("item") else None,
        http_host=stored.get("http_host"),
    )


def _from_variable(variable: str, variables: Mapping[str, str], stored: dict[str, Secret]) -> Secret:
    name = variable.removeprefix(_VARIABLE).lower()
    known = stored.get(name, Secret(name, ()))
    own_domains = variables.get(f"{variable}_DOMAIN")
    kind = kind_named(variables.get(f"{variable}_KIND") or known.kind)
    if not (domains := own_domains or ",".join(known.domains)):
        raise UsageError(f"{variable} needs its domain. Set {variable}_DOMAIN too.")
    http_host = variables.get(f"{variable}_HTTP_HOST") or (None if own_domains else known.http_host)
    return replace(new_secret(name, [domains], kind, known.username, http_host), from_environment=True)


def _plain_http(secret: Secret, address: str) -> Refusal:
    also = f", and over HTTP at {secret.http_host}" if secret.http_host else ""
    how = (
        f"set {_VARIABLE}{secret.name.upper()}_HTTP_HOST={address}"
        if secret.from_environment
        else f"run `browser secrets allow-http {secret.name} {address}`"
    )
    return Refusal(
        "secret_domain",
        f"{secret.name} is typed only over HTTPS{also}. Open the page with https://. "
        f"If this is an intranet host that has none, the user can {how}.",
    )


def _value_in(item: Item, reference: Reference, secret: Secret) -> str:
    value = item.value(reference, is_code=secret.kind == "totp")
    if value.startswith("otpauth:") and secret.kind != "totp":
        raise UsageError("That field holds the key to one-time codes. Set the secret with --totp.")
    conceal(value := _checked(secret, value), secret.placeholder)
    return value


def _username_in(item: Item) -> str | None:
    return one_line(item.username, _LONGEST_USERNAME) or None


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
