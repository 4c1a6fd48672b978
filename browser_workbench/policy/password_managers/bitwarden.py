"""Bitwarden, through `bw`."""

import re
import unicodedata
from collections.abc import Mapping
from functools import partial
from typing import Any

from ...protocol.environment import Environment
from ...util.text import one_line
from .items import Item, ManagerError, Reference, listed, several
from .programs import Program

_ID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_UNLOCK = (
    "Run `export BW_SESSION=$(bw unlock --raw)`, and start again from that shell. "
    "For schedules, `browser secrets session save bitwarden` then keeps that session."
)

PROGRAM = Program(
    "bw",
    install="https://bitwarden.com/help/cli",
    if_silent="Check that `bw status` answers.",
    prefix="BW_",
    noisy=("BW_RESPONSE", "BW_QUIET", "BW_CLEANEXIT", "BITWARDENCLI_DEBUG"),
    session_variable="BW_SESSION",
    session_prefixes=("BW_SESSION",),
)


async def read_item(reference: Reference, environment: Environment, session: Mapping[str, str]) -> Item:
    async def ask(*arguments: str) -> Any:
        explain = partial(_explained, reference)
        return await PROGRAM.ask([*arguments, "--nointeraction"], environment, session, explain)

    if _ID.fullmatch(reference.item):
        found = await ask("get", "item", reference.item.lower())
    else:
        # `get item` would settle for a part of another item's name, user name or address.
        # Its search drops the accents from what is asked for, and then finds no name that has them.
        search = [f"--search={reference.item}"] * reference.item.isascii()
        found = _exactly(reference, await ask("list", "items", *search))
    if found.get("deletedDate"):
        raise ManagerError(f"The {reference.described} is in the trash. Restore it, or name another item.")
    login = found.get("login") or {}
    defaults = {"password": login.get("password") or "", "one-time code": login.get("totp") or ""}
    return Item(found["id"], found["name"], username=login.get("username") or "", defaults=defaults)


def _exactly(reference: Reference, items: list[dict[str, Any]]) -> dict[str, Any]:
    wanted = _folded(reference.item)
    logins = [each for each in items if each.get("login") and wanted in _folded(each["name"])]
    named = [each for each in logins if _folded(each["name"]) == wanted]
    if len(named) == 1:
        return named[0]
    lines = [
        f"{each['id']}  {each['name']}  {each['login'].get('username') or ''}" for each in named or logins
    ]
    if named:
        raise several(reference, lines)
    missing = f"No Bitwarden login is named {one_line(reference.item, 80)!r}."
    if lines:
        raise ManagerError(f"{missing} Give the whole name or the ID of one of these.{listed(lines)}")
    raise ManagerError(f"{missing} If it is new, run `bw sync`.")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _explained(reference: Reference, complaint: str) -> ManagerError | None:
    said = complaint.lower()
    if "not logged in" in said:
        return ManagerError(f"`bw` is not logged in to Bitwarden. Run `bw login` first. {_UNLOCK}")
    if "is locked" in said:
        return ManagerError(f"Bitwarden is locked. {_UNLOCK}")
    if "not found." in said:
        return ManagerError(f"There is no {reference.described}. Run `bw sync`, or name another item.")
    return None
