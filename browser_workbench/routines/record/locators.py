"""A recorded target, in a routine's words: of its descriptions, those that last and that tell it from the rest."""

import re
from dataclasses import dataclass, field
from typing import Any

from ...protocol.descriptions import Descriptions, Rivals, Text
from ...protocol.elements import Place, Target
from ..templates import ANY, COUNT, Values, names_in, templated, without_numbers
from .circumstances import Circumstances
from .codegen import Data, path_of
from .row_keys import Key, lasting_key, loosened, mentioned_key, named_key

_ATTRIBUTES = ("test_id", "field", "id", "href")
_ITEMS = ("option", "treeitem", "listitem", "radio", "checkbox")
_FLAGS = ("opened", "focused")
_ORDER = (
    "role",
    "name",
    "has",
    "label",
    "hint",
    "row",
    "row_column",
    "column",
    "cell",
    "section",
    "heading",
    "after",
)
_MOST_CLUES = 2
_TIME_AGO = re.compile(r"\b(\d+ ?|an? |a few )\w+ ago\b|\bjust now\b", re.IGNORECASE)
_GENERATED = re.compile(r"\d|([a-z][A-Z]\w{0,2}){3}|[b-df-hj-np-tv-xz]{6}")


def locator_of(target: Target, values: Values, around: Circumstances | None = None) -> Data:
    place = target.place or Place(row=target.row, section=target.section)
    choice = _Choice(
        target, place.descriptions or _as_descriptions(target, place), values, around or Circumstances()
    )
    locator = choice.locator(is_read=bool(place.text))
    if not place.descriptions and place.nth:
        locator["nth"] = place.nth
    if target.frames:
        locator["frame"] = _frame_of(target, values)
    return locator


def reading_of(
    target: Target, name: str, value: str, values: Values, around: Circumstances | None = None
) -> Data:
    locator = locator_of(target, values, around)
    said = target.place.text if target.place else ""
    if said and said != value and value in said:
        before, _, after = said.partition(value)
        sides = [without_numbers(templated(part, values)) for part in (before, after)]
        locator["text"] = f"${{{name}}}".join(sides)
    return locator if locator.keys() & {"role", "text", "after", "column"} else {"text": ANY, **locator}


def without_derived(template: str, around: Circumstances) -> str:
    """ "Edit Ann Lee" is "Edit Bo Chan" when a parameter has chosen another row."""
    marked = templated(
        template.replace("${", "\0"), {f"?{at}": text for at, text in enumerate(around.derived)}
    )
    return re.sub(r"\$\{\?\d+\}", lambda _: ANY, marked).replace("\0", "${")


def _frame_of(target: Target, values: Values) -> str:
    name = templated(target.frames[-1], values, any_case=True)
    if name and not _GENERATED.search(name):
        return name
    if " " in name:  # a title for people, in which only the numbers may change
        return without_numbers(name)
    is_made_up = not target.url.startswith(("http", "about:", "file:"))
    return ANY if is_made_up else path_of(target.url, values).partition("#")[0].partition("?")[0]


def _as_descriptions(target: Target, place: Place) -> Descriptions:
    """An older log holds only what told the element from its lookalikes, so each part of it is needed."""
    texts = [*dict.fromkeys([*place.row, *place.unique, *(target.row if place.row else ())])]
    parts = {key: text for key in ("column", "section", "heading", "after") if (text := getattr(place, key))}
    needed = [
        *parts,
        *(f"row {at}" for at, text in enumerate(texts) if text in place.row and text not in place.unique),
    ]
    rows = [f"row {at}" for at in range(len(texts))]
    is_hinted = not (place.after or (target.role not in ("button", "link", "generic", "img") and place.row))
    return Descriptions(
        stem=stem if (stem := re.sub(r"(?<=\D) \(\d{1,3}\)$", "", target.name)) != target.name else "",
        parts=parts | ({"hint": target.hint} if target.hint and is_hinted else {}),
        row=tuple(
            Text(text=text, unique=text in place.unique, changes="seldom" if text in place.row else "often")
            for text in texts
        ),
        standing="listed" if place.row else "alone",
        rivals=tuple(
            Rivals(shares=("name", "stem", *sorted({*needed, *(rows if key in parts else ())} - {key})))
            for key in needed
        ),
    )


@dataclass
class _Choice:
    target: Target
    described: Descriptions
    values: Values
    around: Circumstances
    _parts: Data = field(default_factory=dict)
    _key: Key = field(default_factory=dict)
    _held: set[str] = field(default_factory=set)
    """What has been chosen, as rivals' `shares` call it."""

    def locator(self, *, is_read: bool) -> Data:
        described, role = self.described, self.target.role
        self._parts = {"role": role} if role else {}
        self._choose_row_by_words()
        if is_read:
            self._held.add("name")
            for key in ("column", "after"):
                self._take(key if getattr(self.target.place, key) else "")
        else:
            self._choose_name()
        if described.parts.get("focused") == "editor" and self._rivals() and not self._key:
            self._take("focused")  # what tells one editor from the next is its text, or its number
        else:
            self._choose_row()
        if self._is_known_by_its_cell or (described.needs_cell and self._key):
            self._take("column" if "column" in described.parts else "cell")
        self._narrow("column")
        if described.section_lasts and (not self._key or self.target.overlay is not None):
            self._take("section")
        self._narrow("section")
        if (
            self._is_known_by_its_cell
            and described.shows != "content"
            and not self._rivals("name")
            and self._rivals()
        ):
            self._parts["name"] = self._name()
            self._held = self._held - {"cell"} | {"name"}
            self._parts.pop("cell", None)
        self._single_out(is_read=is_read)
        is_placed = self._parts.keys() & {"has", "label", "after", "any_of", "column", "cell", *_ATTRIBUTES}
        needs_name = described.shows != "content" and described.standing != "row" and not is_placed
        if self.target.name and needs_name and self._parts.get("name", ANY) == ANY:
            self._parts["name"] = self._name()
        self._write_row()
        return {key: self._parts[key] for key in dict.fromkeys([*_ORDER, *self._parts]) if key in self._parts}

    # What is left to rule out

    def _rivals(self, *more: str) -> list[Rivals]:
        wanted = {*self._held, *more, *(f"row {index}" for index in self._key)}
        return [each for each in self.described.rivals if wanted <= {*each.shares}]

    def _written(self, key: str) -> Any:
        if key == "name":
            return self._name()
        text = self.described.parts[key]
        if key in _FLAGS or key == "cell":
            return key in _FLAGS or int(text)
        template = templated(text, self.values, any_case=key not in _ATTRIBUTES)
        return (
            template
            if key in (*_ATTRIBUTES, "column", "hint")
            else loosened(without_derived(template, self.around))
        )

    def _take(self, key: str) -> None:
        if key in self.described.parts:
            self._parts[key] = self._written(key)
            self._held.add(key)

    def _narrow(self, *keys: str) -> None:
        for key in keys:
            if len(self._rivals(key)) < len(self._rivals()):
                self._take(key)

    # Its name

    def _name(self) -> str:
        described, name = self.described, self.target.name
        template = templated(name, self.values, any_case=True)
        general = without_derived(template, self.around)
        if names_in(" ".join(self._key.values())) and re.search(r"\w", general):
            template = general
        value_words = {word for key in names_in(template) for word in self.values[key].lower().split()}
        is_item = self.target.role not in ("button", "menuitem") and not value_words & {
            *(described.usual or ())
        }
        is_item &= described.shows in ("entry", "value") or self.target.role in _ITEMS
        return _TIME_AGO.sub(
            lambda _: ANY, loosened(template, described.usual if is_item else None, only_after=True)
        )

    @property
    def _is_known_by_its_cell(self) -> bool:
        return (
            self._parts.get("name", ANY) == ANY
            and self.described.standing in ("listed", "repeated")
            and not self._held & {"name", "stem"}
            and "has" not in self._parts
            and bool(self._key)
        )

    def _choose_name(self) -> None:
        described, name = self.described, self.target.name
        has_own_value = bool(names_in(templated(name, self.values, any_case=True)))
        if self._takes_own_text():
            return
        if name and self._is_data(has_own_value):
            # A plain element without a name would be any text at all.
            self._parts |= {"name": ANY} if self.target.role == "generic" else {}
        elif described.shows == "setting":
            self._parts["name"] = f"{templated(name.partition(': ')[0], self.values)}: {ANY}"
            self._held.add("name")
        elif described.stem and not has_own_value and self._may_lose_count():
            stem = templated(described.stem, {})
            self._parts["name"] = stem + COUNT if name.startswith(described.stem) else COUNT + stem
            self._held.add("stem")
        elif self.target.role:
            self._parts["name"] = self._name()
            self._held.add("name")

    def _may_lose_count(self) -> bool:
        """Not if it is all that tells "Room 1" from "Room 2"."""
        return any(not self._rivals("stem", *more) for more in ((), ("section",), *zip(_ATTRIBUTES)))

    def _takes_own_text(self) -> bool:
        """A card or an option says several things, of which one names it."""
        texts = self.described.texts
        templates = [templated(each.text, self.values, any_case=True) for each in texts]
        named = [at for at, template in enumerate(templates) if names_in(template)]
        name = templated(self.target.name, self.values, any_case=True)
        if self.target.role == "button" and "by_itself" not in [each.changes for each in texts] and not named:
            return False
        if named and not re.fullmatch(r"\W*\$\{\w+\}\W*", name) and self._is_item(named):
            chosen = [min(named, key=lambda at: len(texts[at].text))]
        elif (
            not named
            and not self._key
            and not self.described.stem
            and any(
                each.changes != "seldom" and re.search(r"\w", each.text) and each.text in self.target.name
                for each in texts
            )
        ):
            chosen = [at for at, each in enumerate(texts) if each.changes == "seldom"][:1]
            if chosen and self._rivals(f"text {chosen[0]}") != self._rivals(f"text {chosen[0]}", "name"):
                return False
        else:
            return False
        for at in chosen:
            self._parts["has"] = loosened(templates[at])
            self._held.add(f"text {at}")
        return bool(chosen)

    def _is_item(self, named: list[int]) -> bool:
        """In "Delete <b>Ann</b>" the other words say what it does."""
        texts = self.described.texts
        is_first = not any(each.changes == "seldom" for each in texts[: named[0]])
        return is_first or (len(texts) > 2 and self.target.role not in ("button", "menuitem"))

    def _is_data(self, has_own_value: bool) -> bool:
        described, around = self.described, self.around
        if described.standing == "row":
            is_whole = (
                any(each.text == self.target.name for each in described.row) and len(described.row) == 1
            )
            is_key = self._key and all(template == self._name() for template in self._key.values())
            if is_whole or is_key or (has_own_value and not self._key):
                self._key = {}
                return False
            return bool(self._key) or described.shows == "content" or len(described.row) > 1
        if described.shows == "content":
            return True
        if described.shows == "choice" or around.takes_choice:
            others = {"label", "after", *_ATTRIBUTES} & described.parts.keys()
            return (
                bool(self._key)
                or described.standing == "listed"
                or bool("label" in others or (others and around.takes_choice))
            )
        if described.standing == "alone" and not described.needs_cell:
            return False
        if has_own_value and not (self._key and around.is_edited):
            return False
        if self._key:
            return described.shows in ("value", "entry") or around.is_edited
        is_rows_name = any(described.row[at].own for at in lasting_key(described, with_own=True))
        return (
            (described.shows == "value" or around.is_edited)
            and not is_rows_name
            and bool(lasting_key(described))
        )

    # Its row

    def _choose_row_by_words(self) -> None:
        name = templated(self.target.name, self.values, any_case=True)
        is_whole = re.fullmatch(r"\$\{\w+\}", name) and self.described.standing != "row"
        is_value = (is_whole or self.described.standing == "alone") and not self._rivals("name")
        self._key = named_key(self.described, self.values, self.around, names_in(name) if is_value else ())
        if self.described.standing != "alone":
            self._key |= {
                at: text
                for at, text in mentioned_key(self.described, self.around).items()
                if at not in self._key
            }

    def _choose_row(self) -> None:
        described = self.described
        own = " ".join(str(self._parts.get(key, "")) for key in ("name", "has"))
        by_values = names_in(own) or names_in(" ".join(self._key.values()))
        if described.standing == "alone":
            self._key = {at: text for at, text in self._key.items() if text != own.strip()}
            return
        is_named_by_itself = bool(self._held & {"name", "stem"} or "has" in self._parts) and (
            described.standing == "row"
            or any(described.row[at].own for at in lasting_key(described, with_own=True))
            or described.shows in ("entry", "value")
        )
        is_singled_out = any(described.row[at].unique for at in self._key)
        is_needed = bool(self._rivals()) or (described.standing != "repeated" and not is_named_by_itself)
        # A parameter says which row is meant, so the recorded row's other words must not.
        if is_needed and not by_values and not is_singled_out:
            lasting = lasting_key(described)
            if described.standing != "repeated" or any(
                self._rivals(f"row {at}") != self._rivals() for at in lasting
            ):
                self._key |= lasting
        if not (by_values and self._can_do_without_row()):
            self._narrow_by_row("seldom")

    def _can_do_without_row(self) -> bool:
        """A card's own heading is its row's word, and no place that several rows share."""
        parts, own = self.described.parts, {each.text for each in self.described.row}
        places = (key for key in ("column", "section", "heading") if key in parts)
        return not self._rivals(*(key for key in places if key == "column" or parts[key] not in own))

    def _narrow_by_row(self, changes: str) -> None:
        for at, each in sorted(enumerate(self.described.row), key=lambda it: not it[1].unique):
            if (
                each.changes == changes
                and not each.own
                and len(self._rivals(f"row {at}")) < len(self._rivals())
            ):
                self._key[at] = templated(each.text, self.values, any_case=True)

    def _write_row(self) -> None:
        if not self._key:
            return
        order = sorted(self._key, key=lambda at: (not names_in(self._key[at]), at))
        self._parts["row"] = [self._key[at] for at in order]
        # A value may stand in another column of another row, as a number or a person's name does.
        if names_in(self._key[order[0]]) and (column := self.described.row[order[0]].column):
            self._parts["row_column"] = templated(column, {})

    # The rest

    def _single_out(self, *, is_read: bool) -> None:
        described, parts = self.described, self.described.parts
        is_named = bool(self._parts.get("name", "").replace(ANY, "") or "has" in self._parts)
        is_placed = (
            is_read
            or bool(self._held & {"column", "cell"})
            or (described.standing == "row" and bool(self._key))
        )
        is_plain = self.target.role in ("button", "link", "generic", "img")
        is_vague = not is_named and not is_placed and (is_plain or not self._key)
        attributes = self._attributes()
        if not self._rivals() and not is_vague:
            if (
                is_named
                and described.shows in ("caption", "choice")
                and attributes
                and not names_in(self._name())
            ):
                del self._parts["name"]
                self._parts |= {"name": ANY} if self.target.role == "generic" else {}
                self._parts["any_of"] = {key: self._written(key) for key in ("name", *attributes)}
            elif attributes and not self._key and not is_read:
                self._parts["also"] = {key: self._written(key) for key in attributes}
            return
        is_floating = parts.get("opened") == "floating"
        words = ["label", "hint"] if is_vague else ["label", "hint", "heading"]
        sure = [key for key in (*attributes, *words) if key in parts and not self._rivals(key)]
        is_drawn = described.shows == "content" or (not is_named and not is_plain and "label" not in parts)
        late = ["opened", "heading", "after"] if is_floating or is_drawn else ["heading", "after", "opened"]
        if is_floating and is_named:
            sure = [key for key in sure if key != "heading"]
        if is_drawn and "focused" in parts and not {*sure} - {"hint"}:
            self._take("focused")
            return
        if len(sure) == 1 and sure[0] in _ATTRIBUTES and "after" in parts and not self._rivals("after"):
            sure.append("after")
        if len(sure) > 1:
            self._parts["any_of"] = {key: self._written(key) for key in sure}
            self._held.add(sure[0])
        elif sure:
            self._take(sure[0])
        elif is_vague:
            self._take(
                next((key for key in ("label", "hint" if is_plain else "after", "hint") if key in parts), "")
            )
        self._narrow("label", *attributes, "hint", *(["cell"] if self._key else []), *late)
        if described.standing == "alone":
            self._narrow_by_row("seldom")
        self._narrow_by_row("often")
        self._narrow("focused")
        self._narrow_by_row("by_itself")
        if rivals := self._rivals():
            self._parts["nth"] = 1 + sum(each.before for each in rivals)

    def _attributes(self) -> list[str]:
        """Not where a parameter picks the element, since they would go on pointing at the recorded one."""
        parts, said = self.described.parts, " ".join(str(each) for each in self._parts.values())
        found = {parts[key].lower(): key for key in reversed(_ATTRIBUTES) if key in parts}
        if names_in(said):
            return []
        return [key for key in _ATTRIBUTES if key in found.values()][:_MOST_CLUES]
