"""Temporary surfaces over the main screen. `await app.show(surface)` gives the answer, or None after Esc."""

from ..menu import Row
from .form import Field, Form
from .panel import Panel
from .picker import Action, Picked, Picker
from .surface import Surface

__all__ = ["Action", "Field", "Form", "Panel", "Picked", "Picker", "Row", "Surface"]
