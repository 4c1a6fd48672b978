"""What was added, removed and changed between two results. Order means nothing."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from ...util.numbers import numbers_in
from ...util.text import shortened
from .items import Item

MOST_SHOWN = 20
_LONGEST_LINE = 400
_SAMPLED_ROWS = 20
_ALONE = {"+": "New: ", "~": "", "-": "Gone: "}
"""With no heading above it, a sign would read as a list's mark."""


@dataclass(frozen=True, slots=True)
class Difference:
    added: list[Item] = field(default_factory=list)
    removed: list[Item] = field(default_factory=list)
    changed: list[tuple[Item, Item]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)

    @property
    def new(self) -> list[Item]:
        """A lone value that is another now, such as the latest headline, is new too."""
        return [*self.added, *(now for _, now in self.changed if len(now.cells) == 1 and not now.subject)]

    def __str__(self) -> str:
        kinds: dict[str, Sequence[object]] = {
            "added": self.added,
            "changed": self.changed,
            "removed": self.removed,
        }
        lines = [
            *(f"+ {item}" for item in self.added[:MOST_SHOWN]),
            *(f"~ {_change(*pair)}" for pair in self.changed[:MOST_SHOWN]),
            *(f"- {item}" for item in self.removed[:MOST_SHOWN]),
        ]
        counts = {kind: len(each) for kind, each in kinds.items() if each}
        if sum(counts.values()) == 1:
            return listed([_ALONE[lines[0][0]] + lines[0][2:]], 1)
        heading = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
        return f"{heading}\n{listed(lines, sum(counts.values()))}"


def listed(lines: Sequence[str], count: int) -> str:
    """The first few of `count`."""
    more = [f"and {count - MOST_SHOWN:,} more"] * (count > MOST_SHOWN)
    return "\n".join([*(shortened(line, _LONGEST_LINE) for line in lines[:MOST_SHOWN]), *more])


def difference(before: Sequence[Item], now: Sequence[Item], *, is_worded: bool = False) -> Difference:
    places = _place_columns(before) & _place_columns(now)
    before, now = ([_without(item, places) for item in items] for items in (before, now))
    groups: dict[Hashable, tuple[list[Item], list[Item]]] = defaultdict(lambda: ([], []))
    for side, items in enumerate((before, now)):
        for item in items:
            name = next(iter(item.cells)) if len(item.cells) == 1 else None
            groups[_plain(item.subject) if is_worded else item.subject, name][side].append(item)
    found = Difference()
    for old, new in groups.values():
        gone, come = [*_lacking(old, new, is_worded)], [*_lacking(new, old, is_worded)]
        if gone and come and len(old) == len(new) == len(new[0].cells) == 1 and not new[0].file:
            found.changed.append((gone.pop(), come.pop()))
        elif gone and come and (key := _key_column(old, new)) is not None:
            earlier = {item.cells[key]: item for item in gone}
            found.changed.extend(
                (earlier[each.cells[key]], each) for each in come if each.cells[key] in earlier
            )
            come = [each for each in come if not earlier.pop(each.cells[key], None)]
            gone = [*earlier.values()]
        found.added.extend(come)
        found.removed.extend(gone)
    return found


def _place_columns(items: Sequence[Item]) -> set[str]:
    """Those that only number the rows, and so change with their order."""
    rows = [item.cells for item in items if len(item.cells) > 1]
    return {
        name
        for name in (rows[0] if rows else ())
        if all(row.get(name, "").strip("#.") == str(place) for place, row in enumerate(rows, 1))
    }


def _without(item: Item, names: set[str]) -> Item:
    kept = {name: cell for name, cell in item.cells.items() if name not in names}
    return item._replace(cells=kept) if names and kept else item


def _lacking(items: Sequence[Item], others: Sequence[Item], is_worded: bool) -> Iterator[Item]:
    """Twins count one by one."""

    def content(item: Item) -> Hashable:
        cells = item.cells.items()
        return frozenset(
            (name, _plain(cell) if is_worded and not name else cell) for name, cell in cells if cell
        )

    unmatched = Counter(map(content, others))
    for item in items:
        unmatched[key := content(item)] -= 1
        if unmatched[key] < 0:
            yield item


def _plain(text: str) -> str:
    for number in numbers_in(text):
        if len(number.values) == 1:
            currency = number.written.strip("0123456789.,'’-− ")
            text = text.replace(number.written, f"{number.values[0].normalize():f}{currency}", 1)
    return text.casefold()


def _key_column(old: Sequence[Item], new: Sequence[Item]) -> str | None:
    """The first that tells the rows apart both times. Two rows are not one for having the same amount."""
    for name in new[0].cells:
        columns = [[item.cells.get(name, "") for item in items] for items in (old, new)]
        if all(all(cells) and len(set(cells)) == len(cells) for cells in columns) and not all(
            map(_is_amount, columns[1][:_SAMPLED_ROWS])
        ):
            return name
    return None


def _is_amount(cell: str) -> bool:
    """A whole number may be an id."""
    return not cell.isdigit() and [number.written for number in numbers_in(cell)] == [cell]


def _change(before: Item, now: Item) -> str:
    def arrow(name: str) -> str:
        return f"{before.cells.get(name) or '(empty)'} → {now.cells.get(name) or '(empty)'}"

    if len(now.cells) == 1:
        return ": ".join(filter(None, (now.label, arrow(next(iter(now.cells))))))
    names = [
        name for name in before.cells | now.cells if before.cells.get(name, "") != now.cells.get(name, "")
    ]
    same = Item("", {name: cell for name, cell in now.cells.items() if name not in names} | {"": ""})
    return f"{shortened(str(same), 80)}: {', '.join(f'{name} {arrow(name)}' for name in names)}"
