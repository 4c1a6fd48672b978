"""What the page tells of an element: the words that find it again, and the facts that show what it does."""

from typing import Literal

from .base import Record
from .descriptions import Descriptions


class Place(Record):
    """Where an element stood when it was acted on.

    Older logs have no `descriptions`, and in the other fields only what told it from its lookalikes.
    """

    descriptions: Descriptions | None = None
    row: tuple[str, ...] = ()
    """The texts that identify its row."""
    section: str = ""
    heading: str = ""
    after: str = ""
    """The text just before it."""
    column: str = ""
    nth: int | None = None
    """Set when only its position among its lookalikes told it from them. Counts from 1."""
    unique: tuple[str, ...] = ()
    """Every text of its row that no lookalike's row had."""
    text: str = ""
    """All that it said, for an element that was read."""
    checked: bool | None = None
    password: bool = False


class Target(Record):
    """An element in words, with no ref."""

    role: str
    name: str = ""
    """The accessible name or, lacking one, the element's text."""
    hint: str = ""
    row: tuple[str, ...] = ()
    """The texts of the table row, list item or card that it stands in."""
    section: str = ""
    """The name of the dialog, form or region around it."""
    overlay: str | None = None
    """The first words of the dialog, menu or bar that it stands in, if that lies over the page."""
    frames: tuple[str, ...] = ()
    """The names of the frames around it, outermost first."""
    url: str = ""
    """The address of its own document."""
    place: Place | None = None


class FormField(Record):
    """What a field asks for, and never what it holds."""

    type: str
    """An input's type, or `multiline`, `code`, `select` or `frame`."""
    label: str = ""
    hint: str = ""
    """Its `autocomplete`, `name` and `id`."""
    filled: bool = False


class Control(Record):
    """A control and its surroundings, from which the consequence of working it is judged."""

    role: str
    """`dialog` stands for accepting a browser dialog, whose message is then the name."""
    name: str = ""
    gesture: Literal["press", "enter", "control_enter", "delete_key", "choice", "drop"] = "press"
    """With `enter` and `control_enter`, this is the field that has the focus or a button that the key may work."""
    title: str = ""
    hint: str = ""
    """The words of its id, its classes and its icon."""

    address: str = ""
    """The path and query that it opens or submits to."""
    method: str = ""
    """The HTTP method that its form or its own attributes declare, in lower case."""
    writes_to: str = ""
    """The origin of `address`, where the method is one that writes."""
    is_link: bool = False
    """Its markup says no more than that it opens `address`."""
    opens: bool = False
    """Its markup says that it shows or hides a menu, a panel or a dialog."""
    submits: bool = False
    """It submits its form or, where there is none, is the last button after the fields."""
    confirmation: str = ""
    """The question that its markup says will be asked."""

    fields: tuple[FormField, ...] = ()
    """Those of its form, or else of the nearest group of fields. A field that has the focus is its own first."""
    chosen: tuple[str, ...] = ()
    """What the lists right beside it show."""
    ticked: tuple[str, ...] = ()
    """The labels of the checked boxes among its fields."""
    awaits_button: bool = False
    """For a choice: a button beside the list carries it out."""

    row: str = ""
    """The text of the table row, list item or card that it stands in."""
    regions: str = ""
    """The roles, names and classes of what it stands in, nearest first."""
    dialog: str = ""
    """The text of the dialog that it stands in."""
    heading: str = ""
    before: str = ""
    """The text that leads up to it."""
    prices: tuple[str, ...] = ()
    """The amounts of money in its dialog or page, each with the words around it."""
