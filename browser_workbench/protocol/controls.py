"""What is known of a control and its surroundings, from which its consequence is judged."""

from .base import Record


class Control(Record):
    role: str
    """`dialog` stands for accepting a browser dialog, whose message is then the name."""
    name: str = ""
    hint: str = ""
    section: str = ""
