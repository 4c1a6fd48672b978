"""Colours and marks."""

from textual.content import Content
from textual.theme import Theme

from ..util.text import printable

# The greys stay near neutral, or a terminal of 256 colours would round them to black and navy.
DARK = Theme(
    "workbench-dark",
    primary="#7cb7ff",
    secondary="#b79cff",
    accent="#7cb7ff",
    success="#7fd6a0",
    warning="#f0c274",
    error="#ff8a8a",
    foreground="#e0e2e6",
    background="#15161a",
    surface="#212328",
    panel="#33363d",
)
LIGHT = Theme(
    "workbench-light",
    primary="#1a5fc8",
    secondary="#7443d6",
    accent="#1a5fc8",
    success="#177a43",
    warning="#946200",
    error="#c2302f",
    foreground="#24262b",
    background="#fbfbf9",
    surface="#eff0ee",
    panel="#d0d4d9",
    dark=False,
)

MUTED = "$foreground 60%"
STATUS_MARKS = {
    "created": ("○", "muted"),
    "running": ("●", "primary"),
    "waiting": ("◆", "warning"),
    "paused": ("‖", "warning"),
    "interrupted": ("!", "warning"),
    "done": ("✓", "success"),
    "unverified": ("?", "warning"),
    "failed": ("✗", "error"),
    "cancelled": ("■", "muted"),
}
"""Each differs in shape as well as in colour."""

_KEY_NAMES = {"escape": "Esc", "left": "←", "right": "→", "up": "↑", "down": "↓"}


def toned(tone: str) -> str:
    return MUTED if tone == "muted" else f"${tone or 'foreground'}"


def literal(text: str, style: str = "") -> Content:
    """Outside text, with no markup and no escape codes."""
    return Content.styled(printable(text).expandtabs(4), style)


def key_name(key: str) -> str:
    return "+".join(_KEY_NAMES.get(part, part.capitalize()) for part in key.split("+"))


def hints(*pairs: tuple[str, str]) -> Content:
    """Keys, each with what it does."""
    return Content("   ").join(
        Content.assemble((key, "$foreground 90%"), (f" {does}", MUTED)) for key, does in pairs
    )


def spread(left: Content, right: Content, width: int) -> Content:
    """One line with `right` at its far end. `left` gives way."""
    room = max(0, width - right.cell_length - (2 if right else 0))
    left = left.truncate(room, ellipsis=True)
    return Content.assemble(left, " " * max(0, width - left.cell_length - right.cell_length), right)
