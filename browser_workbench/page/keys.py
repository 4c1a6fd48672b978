"""Key names and characters as the events of a US keyboard."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..cdp import Json
from ..protocol.refusals import Refusal
from ..util.passwords import PLACEHOLDER

MODIFIER_BITS = {"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}


@dataclass(frozen=True, slots=True)
class Key:
    key: str
    code: str = ""
    number: int = 0
    text: str = ""
    shifted: bool = False


_NUMBERS = {
    "Backspace": 8, "Tab": 9, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
    "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46,
    "ContextMenu": 93, **{f"F{n}": 111 + n for n in range(1, 13)},
}  # fmt: skip
_NAMED = {name.lower(): Key(name, name, number) for name, number in _NUMBERS.items()} | {
    "enter": Key("Enter", "Enter", 13, "\r"),
    "space": Key(" ", "Space", 32, " "),
    "shift": Key("Shift", "ShiftLeft", 16),
    "control": Key("Control", "ControlLeft", 17),
    "alt": Key("Alt", "AltLeft", 18),
    "meta": Key("Meta", "MetaLeft", 91),
}
_ALIASES = {
    "ctrl": "control", "cmd": "meta", "command": "meta", "option": "alt", "esc": "escape", "return": "enter",
    "del": "delete", "up": "arrowup", "down": "arrowdown", "left": "arrowleft", "right": "arrowright",
}  # fmt: skip
_PAIRS = [
    (";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188), ("-_", "Minus", 189),
    (".>", "Period", 190), ("/?", "Slash", 191), ("`~", "Backquote", 192), ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220), ("]}", "BracketRight", 221), ("'\"", "Quote", 222),
    *((f"{n}{sign}", f"Digit{n}", 48 + n) for n, sign in enumerate(")!@#$%^&*(")),
    *((chr(n + 32) + chr(n), f"Key{chr(n)}", n) for n in range(65, 91)),
]  # fmt: skip
_CHARACTERS = {" ": _NAMED["space"]} | {
    character: Key(character, code, number, character, shifted=bool(place))
    for pair, code, number in _PAIRS
    for place, character in enumerate(pair)
}
_SHIFTED = {pair[0]: pair[1] for pair, _, _ in _PAIRS}
# On macOS the system, not the page, turns these chords into editing commands.
_MAC_COMMANDS = {
    "a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo", "Z": "redo",
    "ArrowUp": "moveToBeginningOfDocument", "ArrowDown": "moveToEndOfDocument",
    "ArrowLeft": "moveToLeftEndOfLine", "ArrowRight": "moveToRightEndOfLine",
}  # fmt: skip
_MAC_PLAIN_COMMANDS = {"Backspace": "deleteBackward", "Delete": "deleteForward"}

Call = tuple[str, Json]


def modifier_bits(names: Iterable[str]) -> int:
    return sum({MODIFIER_BITS[name] for name in names})


def _event(kind: str, key: Key, modifiers: int, **details: object) -> Call:
    params = {"type": kind, "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.number}
    return "Input.dispatchKeyEvent", params | {"modifiers": modifiers} | details


def _stroke(key: Key, modifiers: int = 0, command: str | None = None) -> Iterator[Call]:
    modifiers |= MODIFIER_BITS["Shift"] * key.shifted
    text = key.text if modifiers in (0, MODIFIER_BITS["Shift"]) else ""
    yield _event(
        "keyDown" if text else "rawKeyDown", key, modifiers, text=text, commands=[command] * bool(command)
    )
    yield _event("keyUp", key, modifiers)


def inserted(text: str) -> Call:
    return "Input.insertText", {"text": text}


def new_paragraph() -> list[Call]:
    """What Enter does in an editor, without the key, which in a chat box would send the text."""
    return list(_stroke(Key("Unidentified"), command="insertParagraph"))


def character(text: str) -> list[Call]:
    """One character, as a keystroke where a key could give it."""
    if text in "\n\t" or ord(text) > 0xFFFF:
        return [inserted(text)]
    return list(_stroke(_CHARACTERS.get(text) or Key(text, text=text)))


def _key_named(name: str, is_mac: bool) -> Key:
    if PLACEHOLDER.fullmatch(name):
        return Key("Unidentified")  # `press` types the secret in its place
    if len(name) == 1:
        return _CHARACTERS.get(name) or Key(name, text=name)
    folded = name.lower().replace("_", "").replace("controlormeta", "meta" if is_mac else "control")
    if key := _NAMED.get(_ALIASES.get(folded, folded)):
        return key
    raise Refusal(
        "invalid_arguments",
        f"{name!r} is not a key. Use names such as Enter, Tab, ArrowDown or Control+a; `type` enters text.",
    )


def chords(keys: str, *, is_mac: bool) -> list[list[Call]]:
    """The events of each chord in, for instance, `Control+a Delete`."""
    return [_chord(re.split(r"(?<=[^+])\+(?=.)", chord), is_mac) for chord in split(keys)]


def strokes_of(written: str) -> list[tuple[str, set[str]]]:
    """Each chord's last key, with the modifiers that are held."""
    downs = [[p for _, p in chord if p["type"] != "keyUp"][-1] for chord in chords(written, is_mac=False)]
    return [(d["key"], {name for name, bit in MODIFIER_BITS.items() if d["modifiers"] & bit}) for d in downs]


def split(keys: str) -> list[str]:
    """Each chord as it is written."""
    return re.sub(r"(?i)\b(control|ctrl|shift|alt|meta|cmd) *\+ *(?=\S)", r"\1+", keys).split() or ["Space"]


def typed_by(chord: list[Call]) -> str | None:
    """The character that it gives, "" for Backspace, and None if it does something else."""
    down = [params for _, params in chord if params["type"] != "keyUp"][-1]
    if down["key"] == "Backspace":
        return ""
    return text if (text := down.get("text", "")) and text != "\r" else None


def _chord(names: list[str], is_mac: bool) -> list[Call]:
    *held, last = (_key_named(name, is_mac) for name in names)
    if strange := [key.key for key in held if key.key not in MODIFIER_BITS]:
        raise Refusal(
            "invalid_arguments", f"{strange[0]!r} is not a modifier. Put spaces between separate keys."
        )
    pressed = [key.key for key in held]
    if held and len(last.key) == 1 and (last.key.isalpha() or "Shift" in pressed):
        plain = last.key.lower()
        last = _key_named(_SHIFTED.get(plain, last.key) if "Shift" in pressed else plain, is_mac)
    commands = _MAC_COMMANDS if "Meta" in pressed else {} if pressed else _MAC_PLAIN_COMMANDS
    downs = [_event("rawKeyDown", key, modifier_bits(pressed[: n + 1])) for n, key in enumerate(held)]
    ups = [_event("keyUp", key, modifier_bits(pressed[:n])) for n, key in enumerate(held)]
    return [
        *downs,
        *_stroke(last, modifier_bits(pressed), commands.get(last.key) if is_mac else None),
        *ups[::-1],
    ]
