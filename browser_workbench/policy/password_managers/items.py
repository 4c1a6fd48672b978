"""A password manager's item: how the user names it, how it is found again, and what it holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...util.errors import UsageError
from ...util.text import one_line

LABELS = {"1password": "1Password", "bitwarden": "Bitwarden"}
_PREFIXES = {"1password": "1password", "op": "1password", "bitwarden": "bitwarden", "bw": "bitwarden"}
_LONGEST = 500
_FORMS = "Write 1password:ITEM, op://VAULT/ITEM or bitwarden:ITEM."


class ManagerError(UsageError):
    """A password manager does not give an item now."""


@dataclass(frozen=True, slots=True)
class Reference:
    """Once it is stored, `item` and `vault` are ids, so that neither a new name nor a twin changes what it means."""

    manager: str
    item: str
    vault: str = ""
    field: str = ""
    """`LABEL` or `SECTION/LABEL`. Without it, the password or the one-time code, as the secret's kind says."""
    title: str = ""

    @property
    def described(self) -> str:
        return f"{LABELS[self.manager]} item {one_line(self.title or self.item, 80)!r}"

    @property
    def written(self) -> str:
        """As `reference_in` reads it."""
        if not self.vault:
            return f"{self.manager}:{self.item}"
        return "op://" + "/".join(filter(None, (self.vault, self.item, self.field)))


@dataclass(frozen=True, slots=True)
class ItemField:
    names: frozenset[str]
    """Each way to write it in a reference, in lower case."""
    value: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    title: str
    vault: str = ""
    username: str = ""
    defaults: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Its `password` and its `one-time code`, which is the set-up key."""
    fields: tuple[ItemField, ...] = ()

    def value(self, reference: Reference, *, is_code: bool) -> str:
        if reference.field:
            what = f"field {one_line(reference.field, 80)!r}"
            found = [each.value for each in self.fields if reference.field.casefold() in each.names]
        else:
            what = "one-time code" if is_code else "password"
            found = [self.defaults.get(what, "")]
        if len(found) > 1:
            raise ManagerError(
                f"The {reference.described} has more than one {what}. Write op://VAULT/ITEM/SECTION/FIELD."
            )
        if not any(found):
            raise ManagerError(
                f"The {reference.described} has no {what}. Add it there, or name another item."
            )
        return found[0]


def manager_named(written: str) -> str:
    if manager := _PREFIXES.get(written.strip().lower()):
        return manager
    raise UsageError(f"There is no such password manager. Choose {' or '.join(LABELS)}.")


def reference_in(written: str) -> Reference:
    """1Password copies a reference in quotes. A text of another form may be a password, so no error repeats it."""
    text = written.strip().removeprefix("\ufeff")
    if len(text) > 1 and text[0] in "\"'“" and text[-1] in "\"'”":
        text = text[1:-1]
    prefix, _, rest = text.partition(":")
    manager = _PREFIXES.get(prefix.strip().lower())
    if not manager or len(text) > _LONGEST or not text.replace("\xa0", " ").isprintable():
        raise UsageError(f"That does not name an item. {_FORMS}")
    if manager == "1password" and rest.startswith("//"):
        path = rest[2:].removesuffix("?attribute=otp").removesuffix("?attribute=totp")
        parts = [part.strip() for part in path.rstrip("/").split("/")]
        if not (2 <= len(parts) <= 4 and all(parts)):
            raise UsageError(
                "Write op://VAULT/ITEM, or op://VAULT/ITEM/FIELD. For a name with a /, give the ID."
            )
        reference = Reference(manager, parts[1], parts[0], "/".join(parts[2:]))
    else:
        reference = Reference(manager, rest.removeprefix("//").strip())
    if not reference.item:
        raise UsageError(f"The item's name is missing. {_FORMS}")
    if flag := next((each for each in (reference.item, reference.vault) if each.startswith("-")), None):
        raise UsageError(
            f"{LABELS[manager]}'s command would take {one_line(flag, 80)!r} for a flag. "
            "Give its ID instead, or rename it."
        )
    return reference


def several(reference: Reference, candidates: list[str]) -> ManagerError:
    return ManagerError(
        f"Several {LABELS[reference.manager]} items match {one_line(reference.item, 80)!r}. "
        f"Give the ID of one, as {reference.manager}:ID.{listed(candidates)}"
    )


def listed(candidates: list[str]) -> str:
    more = [f"and {len(candidates) - 8} more"] * (len(candidates) > 8)
    return "".join(f"\n  {one_line(each, 160)}" for each in (*candidates[:8], *more))
