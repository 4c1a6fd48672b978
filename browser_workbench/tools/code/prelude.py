"""What a model's code finds defined. This runs in the sandbox, so it keeps to that subset of Python.

Nothing here is trusted: the code can replace any of it, and `calls.py` checks whatever arrives.
"""

from typing import Any

_call: Any
"""Never bound, so the sandbox passes a call of it out."""

_roles: list[str] = []

Refused = RuntimeError  # the sandbox has no subclasses of exceptions


class Node:
    def __init__(self, given: dict[str, Any]) -> None:
        self.role, self.name, self.ref = given["role"], given["name"], given["ref"]
        self.text, self.value, self.url = given["text"], given["value"], given["url"]
        self.row, self.states = given["row"], given["states"]
        self.checked = self.states.get("checked") is True
        self._inside = given["children"]
        self.children = [Node(each) for each in self._inside]

    def find(self, role: str = "", name: str = "", text: str = "", row: str = "") -> "list[Node]":
        return [Node(each) for each in matching_nodes(self._inside, _roles, role, name, text, row)]

    def __repr__(self) -> str:
        marks = [name if value is True else f"{name}={value}" for name, value in self.states.items()]
        marks += [f"{name}={value}" for name, value in (("ref", self.ref), ("url", self.url)) if value]
        head = " ".join([self.role, *([f'"{self.name}"'] if self.name else []), *[f"[{m}]" for m in marks]])
        return f"{head}: {self.text[:200]}" if self.text not in ("", self.name) else head


def matching_nodes(
    nodes: list[Any], roles: list[str], role: str, name: str, text: str, row: str
) -> list[Any]:
    """`page.find` uses it too, outside the sandbox. Raises where an empty list would only hide a mistake."""
    wanted = [_folded("" if each is None else str(each)) for each in (role, name, text, row)]
    if wanted[0] and wanted[0] not in roles and not _matching(nodes, wanted[0], "", "", ""):
        raise ValueError(
            f"{role!r} is no role. Give one such as row, cell, button, link, textbox or checkbox, "
            "and give words as name=, text= or row=."
        )
    return _matching(nodes, *wanted)


def _matching(nodes: list[Any], role: str, name: str, text: str, row: str) -> list[Any]:
    """At any depth. By `text` alone, only the innermost."""
    found = []
    for node in nodes:
        inner = _matching(node["children"], role, name, text, row)
        is_match = (
            role in ("", node["role"])
            and (not name or name == _folded(node["name"]))
            and (not text or text in _folded(node["text"]))
            and (not row or row in _folded(node["row"]))
        )
        if is_match and (role or name or row or not inner):
            found.append(node)
        found.extend(inner)
    return found


def _folded(text: str) -> str:
    return " ".join(text.lower().split())


def _function(name: str) -> Any:
    return lambda *args, **keywords: _call(name, args, keywords)  # noqa: F821


def _method(name: str) -> Any:
    return lambda _, *args, **keywords: _call(f"page.{name}", args, keywords)  # noqa: F821


class _Page:
    def find(self, *args: Any, **keywords: Any) -> list[Node]:
        return [Node(each) for each in _call("page.find", args, keywords)]  # noqa: F821


def _page_with(methods: list[str]) -> _Page:
    for name in methods:
        setattr(_Page, name, _method(name))
    return _Page()


collect, fetch, read_rows = _function("collect"), _function("fetch"), _function("read_rows")
run_routine = _function("run_routine")
