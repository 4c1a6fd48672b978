"""What goes into a password field, or stands as the login of an address, is a secret from then on."""

import base64
import json
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from urllib.parse import quote

from ..cdp import CdpError
from ..page.actions.keyboard import Appended, Keyed
from ..page.step import Field
from ..page.tab import DialogOpened, DocumentChanged
from ..page.world import World, worlds_read
from ..policy import passwords
from ..policy.passwords import Password
from ..protocol.events import Event
from ..protocol.events.session import SessionImported
from ..protocol.messages import ToolCall
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..protocol.sequences import SEQUENCES
from ..store import Store
from ..util.passwords import PLACEHOLDER, TYPED_NAME, logins_in, placeholder, without_logins
from ..util.redaction import conceal_password, mask_of
from ..util.urls import host_of
from ..views.replies import for_model
from .scrubbing import SAID, is_common, lineage_of, principal, scrub, words_of
from .tool import ToolContext

_LOOKING = ("observe", "screenshot", "wait")
_MAY_FILL = re.compile(r"value|Input\.|insertText", re.IGNORECASE)


@dataclass
class _Entry:
    """A password that is being pressed key by key. Until it is whole, there is no telling what to remove."""

    origin: str
    text: str = ""
    pressed: list[tuple[str, int]] = field(default_factory=list)
    """Each key's call, and its place among that call's keys."""


class PasswordTracker:
    """Watches one session's calls for passwords, and follows one that is pressed over several calls."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._entry: _Entry | None = None
        self._written: dict[str, list[str]] = {}
        """By call, its keys as the log should have them."""

    async def run(self, call: ToolCall, run: Callable[[ToolCall], Awaitable[Reply]]) -> Reply:
        """Runs a call that has been recorded as started."""
        store, session_id = self._context.store, self._context.journal.session_id
        if call.name not in ("press", *_LOOKING, *SEQUENCES):
            await self._end_entry()
        for text in _texts_in(call.arguments):
            await note_logins(store, session_id, text)
        token = _calls.set((*_calls.get(), (call, self)))
        try:
            reply = await run(await _with_logins(self._context, call))
        finally:
            try:
                await self._after(call)
            finally:
                _calls.reset(token)
        if call.name == "ask_user":
            await note_logins(store, session_id, for_model(reply.effects), from_user=True)
        return reply

    async def note_key(self, call: ToolCall, character: str, field: Keyed) -> None:
        """An empty `character` is Backspace."""
        if self._entry and field.place and self._entry.pressed[-1] != (call.id, field.place - 1):
            await self._end_entry()
        self._written.setdefault(call.id, list(field.keys))
        self._entry = entry = self._entry or _Entry(field.origin)
        entry.text = entry.text + character if character else entry.text[:-1]
        entry.pressed.append((call.id, field.place))
        self._context.guard.grants.typed_a_secret = True

    async def close(self) -> None:
        await self._end_entry()

    async def _after(self, call: ToolCall) -> None:
        if call.name == "press" and self._entry:
            if self._entry.pressed[-1] != (call.id, len(self._written.get(call.id, ())) - 1):
                await self._end_entry()
        elif call.name in ("js", "cdp"):
            await _note_set_by_code(self._context, "\n".join(_texts_in(call.arguments)))

    async def _end_entry(self) -> None:
        entry, self._entry = self._entry, None
        if not (entry and entry.text.strip()):
            return

        def masked(password: Password) -> dict[str, str]:
            mask = password.placeholder
            if not password.is_common:  # as a routine's step or a script spells it
                conceal_password(" ".join(entry.text), mask, is_common=False)
            places: dict[str, int] = {}
            for call_id, place in entry.pressed:
                self._written[call_id][place] = mask if places.setdefault(call_id, place) == place else ""
            return {call_id: " ".join(filter(None, self._written[call_id])) for call_id in places}

        await _note(self._context.store, self._context.journal.session_id, entry.text, entry.origin, masked)


_calls: ContextVar[tuple[tuple[ToolCall, PasswordTracker], ...]] = ContextVar("calls", default=())
"""The call in hand, after those that made it, each with its session's tracker."""


async def reveal(context: ToolContext, text: str, field: Field) -> str:
    """What to type for `text`. Called just before the keys go."""
    if isinstance(field, Keyed):
        call, tracker = _calls.get()[-1]
        await tracker.note_key(call, text, field)
        return text
    filled = await _filled(context, text, field)
    if filled == text and field.password:
        if isinstance(field, Appended):
            await _note_typed(context, field.value + text, field.origin)
        await _note_typed(context, text, field.origin)
    context.guard.grants.typed_a_secret |= filled != text
    return filled


async def note_logins_said(store: Store, said: Event) -> None:
    """Those in a task or a follow-up. A helper's was written by a model, and is not the user's word."""
    if "@" in (text := words_of(said)):
        is_helper = (await store.sessions.find(said.session_id)).kind == "helper"
        await note_logins(store, said.session_id, text, from_user=not is_helper)


async def note_steer(store: Store, steer: Event) -> None:
    """For a steer that has reached the log, before the model reads it."""
    if TYPED_NAME.search(words_of(steer)):  # its sender may not have known the password for one
        await store.rewriter.purge()
    await note_logins_said(store, steer)


async def note_logins(store: Store, session_id: str, text: str, *, from_user: bool = False) -> None:
    for login in logins_in(text):
        if found := PLACEHOLDER.search(login.password):
            if from_user and (known := passwords.named(found[1])):
                known.use(session_id, login.origin)
        elif (
            password := await _note(store, session_id, login.password, login.origin)
        ) and password.is_common:
            basic = base64.b64encode(f"{login.user}:{login.password}".encode(errors="replace")).decode()
            conceal_password(basic, password.placeholder, is_common=False)


async def _note(
    store: Store,
    session_id: str,
    value: str,
    origin: str,
    masked: Callable[[Password], Mapping[str, str]] | None = None,
    *,
    is_sent: bool = True,
) -> Password | None:
    """None for a stored secret, which has its own name. `masked` gives the keys that pressed it."""
    password, mask = passwords.with_value(value), mask_of(value)
    if is_stored := bool(mask and not TYPED_NAME.search(mask) and PLACEHOLDER.fullmatch(mask)):
        password = Password(value, is_common=False, name=PLACEHOLDER.sub(r"\1", mask or ""))
    is_new = password is None
    if password is None:
        common = await is_common(store, session_id, value, origin)
        password = passwords.with_value(value) or passwords.add(value, is_common=common)
    lineage = await lineage_of(store, session_id)
    if not is_stored:
        password.use(principal(lineage).id, origin)
        if is_sent:
            password.used_at[principal(lineage).id] = principal(lineage).last_seq
    code = [
        text
        for call, _ in _calls.get()
        if call.name not in ("type", "press", *SEQUENCES)
        for text in _texts_in(call.arguments)
    ]
    pressed = masked(password) if masked else None
    await scrub(
        store, lineage, password, everywhere=is_new, code=[c for c in code if c != value], keys=pressed
    )
    return None if is_stored else password


async def note_untyped(context: ToolContext, text: str, origin: str) -> None:
    """It was meant for a password field. Its own site may be yet to come, so the user's word for it still stands."""
    if not PLACEHOLDER.search(text):
        await _note(context.store, context.journal.session_id, text, origin, is_sent=False)


async def note_shown(context: ToolContext, text: str, origin: str) -> str:
    """For a password that the user typed themselves. Gives the name that stands for it."""
    context.guard.grants.typed_a_secret = True
    password = await _note(context.store, context.journal.session_id, text, origin)
    return password.placeholder if password else mask_of(text) or placeholder("password")


async def _note_typed(context: ToolContext, text: str, origin: str) -> None:
    if text.strip():
        context.guard.grants.typed_a_secret = True
        await _note(context.store, context.journal.session_id, text, origin)


async def _filled(context: ToolContext, text: str, field: Field) -> str:
    values = {}
    for name in {name.lower() for name in PLACEHOLDER.findall(text)}:
        if password := passwords.named(name):
            await _check_use(context, password, field)
            values[name] = password.value
            continue
        await context.guard.vault.load()
        if TYPED_NAME.fullmatch(name) and name not in context.guard.vault.secrets:
            raise Refusal(
                "unknown_secret",
                f"nothing was typed, since {name} stands for a password that an earlier process did not keep. "
                f"The user can sign in, or store it with `browser secrets set {name} --domain DOMAIN`.",
            )
        values[name] = await context.guard.vault.fill(
            placeholder(name), field.origin, password=field.password
        )
    return PLACEHOLDER.sub(lambda found: values[found[1].lower()], text)


async def _check_use(context: ToolContext, password: Password, field: Field) -> None:
    """It stays on its site, unless the user has given it again since it was last used."""
    store = context.store
    lineage = await lineage_of(store, context.journal.session_id)
    owner = principal(lineage)
    if not password.belongs_to(field.origin):
        said = await store.events.read(
            owner.id, password.used_at.get(owner.id, 0), types=(*SAID, SessionImported)
        )
        if any(isinstance(event.payload, SessionImported) for event in said):
            said = said[max(n for n, e in enumerate(said) if isinstance(e.payload, SessionImported)) :]
        if not any(password.placeholder in without_logins(words_of(event)) for event in said):
            sites = ", ".join(sorted({f"{scheme}://{site}" for scheme, site in password.sites}))
            raise Refusal(
                "secret_domain",
                f"{password.name} belongs to {sites}, not to {field.origin if host_of(field.origin) else 'this page'}. "
                "Nothing was typed. If it is meant for this site too, the user must give it again.",
            )
    if not field.password:
        raise Refusal("secret_field", f"{password.name} goes only into a password field.")
    is_first = owner.id not in password.used_at
    password.use(owner.id, field.origin)
    password.used_at[owner.id] = owner.last_seq
    if is_first:  # a batch's rows are stored as they were given
        await scrub(store, lineage, password, everywhere=False)


async def _with_logins(context: ToolContext, call: ToolCall) -> ToolCall:
    """A command gets back a login that was taken out of its address, but never a stored secret."""
    given = call.arguments if isinstance(call.arguments, dict) else {}
    for key in ("url", "cmd"):
        if isinstance(text := given.get(key), str):
            for login in reversed([*logins_in(text)]):
                names = PLACEHOLDER.findall(login.password)
                if names and (key == "url" or all(map(passwords.named, names))):
                    value = await _filled(context, login.password, Field(login.origin, password=True))
                    text = text[: login.start] + quote(value, safe="", errors="replace") + text[login.end :]
                    call = call.model_copy(update={"arguments": given | {key: text}})
    return call


async def _note_set_by_code(context: ToolContext, code: str) -> None:
    """JavaScript and raw CDP pass no hook, so the password fields are read afterwards."""
    page = context.pages.connected
    if not (page and (tab := page.current) and not tab.blocker and _MAY_FILL.search(code)):
        return
    filled = []
    with suppress(Refusal, CdpError, DialogOpened, DocumentChanged):
        for world in dict.fromkeys([await World.of(tab), *worlds_read(tab)]):
            filled += await world.api.filled_passwords()
    for origin, value in filled:
        spelled = "|".join(map(re.escape, (value, json.dumps(value)[1:-1], repr(value)[1:-1])))
        if re.search(rf"(?<!\w)(?:{spelled})(?!\w)", code):
            await _note_typed(context, value, origin)


def _texts_in(arguments: object) -> Iterator[str]:
    if isinstance(arguments, str):
        yield arguments
    elif isinstance(arguments, dict | list | tuple):
        for each in arguments.values() if isinstance(arguments, dict) else arguments:
            yield from _texts_in(each)
