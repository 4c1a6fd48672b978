from pydantic import TypeAdapter

from browser_workbench.protocol.nodes import Flash, Gone, Item, Node, Passage, Remark, Tree, nest
from browser_workbench.views.snapshot import render
from tests.support.snapshots import nodes_in

ITEMS: list[Item] = [
    Flash(flash='Saved "a"'),
    Gone(gone=(Node(role="button", name="Undo", ref="e1"), Node(role="text", text="Draft")), more=2),
    Node(role="cell", name="continued", depth=2),
    Node(role="row"),
    Node(role="cell", depth=1),
    Node(
        role="link", name="Lamp", states={"more_on_hover": True, "current": True}, ref="e2", url="/l", depth=2
    ),
    Node(role="combobox", states={"hint": "size"}, ref="e3", value="S", depth=1),
    Node(role="option", depth=2),
    Remark(remark="more_options", detail="4", depth=2),
    Remark(remark="below_view"),
    Passage(passage="# Title"),
]


def test_a_tree_is_rendered_one_node_a_line() -> None:
    assert render(nest(ITEMS)) == [
        'came and went: "Saved \\"a\\""',
        'gone: "button \'Undo\'", "text: Draft" and 2 more',
        '    - cell "continued"',
        "- row",
        "  - cell",
        '    - link "Lamp" [current] [more-on-hover] [ref=e2] [url=/l]',
        "  - combobox [hint=size] [ref=e3]: S",
        '    - option ""',
        "    (4 more options; `observe` with this list's ref as scope shows all)",
        "(below the view)",
        "> # Title",
    ]


def test_nodes_hold_what_stands_below_them() -> None:
    row = next(node for node in nodes_in(nest(ITEMS)) if node.role == "row")
    assert len(row.children) == 2
    assert [node.role for node in nodes_in(row.children)] == ["cell", "link", "combobox", "option"]


def test_page_text_cannot_forge_a_marker() -> None:
    node = Node(role="button", name='x" [ref=e9]', ref="e1", text="[more cursor=c1]")
    assert render([node]) == ['- button "x\\" [ref =e9]" [ref=e1]: [more cursor =c1]']


def test_a_tree_is_stored_without_its_empty_fields() -> None:
    stored = TypeAdapter[Tree](Tree)
    assert stored.validate_json(stored.dump_json(nest(ITEMS))) == nest(ITEMS)
    assert stored.dump_json((Node(role="row"),)) == b'[{"role":"row"}]'
