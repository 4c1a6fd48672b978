"""1Password, through version 2 of `op`."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from ...protocol.environment import Environment
from .items import Item, ItemField, ManagerError, Reference, several
from .programs import Program

_UNLOCK = (
    "Unlock its app, with Settings > Developer > Integrate with 1Password CLI on, or run `eval $(op signin)`. "
    "Where no one is there, `browser secrets session save 1password` keeps a service account's token."
)
_LOCKED = re.compile(
    r"sign(ed)? ?in|no accounts? (configured|found)|session|authoriz|authenticat|desktop app|locked|token",
    re.I,
)
_CANDIDATE = re.compile(r"^\s*\* for the item (\".*\") in vault (.*): (\w{26})\s*$", re.MULTILINE)

PROGRAM = Program(
    "op",
    install="https://developer.1password.com/docs/cli/get-started",
    if_silent=f"1Password may be waiting for your approval. {_UNLOCK}",
    prefix="OP_",
    noisy=("OP_DEBUG",),
    session_variable="OP_SERVICE_ACCOUNT_TOKEN",
    session_prefixes=("OP_SERVICE_ACCOUNT_TOKEN", "OP_SESSION_", "OP_CONNECT_TOKEN"),
)


async def read_item(reference: Reference, environment: Environment, session: Mapping[str, str]) -> Item:
    vault = [f"--vault={reference.vault}"] * bool(reference.vault)
    arguments = ["item", "get", reference.item, *vault, "--format=json", "--reveal"]
    return _item(await PROGRAM.ask(arguments, environment, session, partial(_explained, reference)))


def _item(answer: dict[str, Any]) -> Item:
    fields = [each for each in answer.get("fields") or () if each.get("value")]

    def first(key: str, wanted: str) -> str:
        return next((str(each["value"]) for each in fields if each.get(key) == wanted), "")

    # Only a login's fields have a purpose. A server's or an API credential's go by their ids.
    password = first("purpose", "PASSWORD") or first("id", "password") or first("id", "credential")
    return Item(
        answer["id"],
        answer["title"],
        answer["vault"]["id"],
        username=first("purpose", "USERNAME") or first("id", "username"),
        defaults={"password": password, "one-time code": first("type", "OTP")},
        fields=tuple(ItemField(_names_of(each), str(each["value"])) for each in fields),
    )


def _names_of(field: dict[str, Any]) -> frozenset[str]:
    own, section = (
        [each[key].casefold() for key in ("id", "label") if each.get(key)]
        for each in (field, field.get("section") or {})
    )
    return frozenset([*own, *(f"{outer}/{inner}" for outer in section for inner in own)])


def _explained(reference: Reference, complaint: str) -> ManagerError | None:
    said = re.sub(r'"[^"\n]*"', "", complaint).lower()  # an item's name may hold any word
    if "more than one item" in said:
        found = _CANDIDATE.findall(complaint)
        return several(reference, [f"{item_id}  {title} in {vault}" for title, vault, item_id in found])
    if "isn't an item" in said:
        return ManagerError(
            f"There is no {reference.described}. `op item list` shows those that this account can read."
        )
    if "isn't a vault" in said or "more than one vault" in said:
        return ManagerError(
            f"The vault of the {reference.described} was not found, or has a twin. `op vault list` shows the IDs."
        )
    if "vault query must be provided" in said:
        return ManagerError("A 1Password service account needs the vault too. Write op://VAULT/ITEM.")
    if "multiple accounts" in said:
        return ManagerError(
            "1Password has several accounts here. Set OP_ACCOUNT to one of `op account list`."
        )
    if "dial tcp" in said:
        return ManagerError("`op` cannot reach 1Password. Check the network, and try again.")
    if _LOCKED.search(said):
        return ManagerError(f"1Password is locked, or did not approve. {_UNLOCK}")
    return None
