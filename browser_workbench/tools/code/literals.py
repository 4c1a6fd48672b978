"""The texts that code spells out for a field. One that it never got to type may be a password that no one has noticed."""

import ast
import warnings
from collections.abc import Iterator

from ...protocol.sequences import MOST_PARTS
from ...util.redaction import mask_of
from ..tool import ToolContext
from ..untyped import note_if_password


async def note_passwords_in(context: ToolContext, code: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore"):  # one about `"\d"` would land on the user's terminal
            fields = [*dict.fromkeys(_fields_in(ast.parse(code)))]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for target, text in fields[:MOST_PARTS]:
        if text.strip() and not mask_of(text):
            await note_if_password(context, target, text)


def _fields_in(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Each target with its text, where both are literals or variables that were given one."""
    nodes = [*ast.walk(tree)]
    assigned = {
        name.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign)
        for name in node.targets
        if isinstance(name, ast.Name)
    }

    def value_of(node: ast.expr | None) -> ast.expr | None:
        return assigned.get(node.id) if isinstance(node, ast.Name) else node

    pairs: list[tuple[ast.expr | None, ast.expr | None]] = []
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(attr="type"), args=args, keywords=keywords):
                given = dict(zip(("ref", "text"), args, strict=False)) | {
                    str(each.arg): each.value for each in keywords
                }
                pairs.append((given.get("ref"), given.get("text")))
            case ast.Call(func=ast.Attribute(attr="fill"), args=[first]) if isinstance(
                form := value_of(first), ast.Dict
            ):
                pairs += zip(form.keys, form.values, strict=True)
    for pair in pairs:
        match [*map(value_of, pair)]:
            case [ast.Constant(value=str(target)), ast.Constant(value=str(text))]:
                yield target, text
