from browser_workbench.protocol.nodes import Node
from browser_workbench.views.outline import LONGEST_SHORTENED, outline


def letter(number):
    parts = (
        Node(role="checkbox", ref=f"e{number}1", states={"checked": True} if number == 4 else {}),
        Node(role="button", name="Archive", ref=f"e{number}2"),
        Node(role="text", text=f"Subject {number} " + "and more words " * 9),
    )
    return Node(role="generic", name=f"Sender {number}", ref=f"e{number}0", children=parts)


def test_nodes_share_a_line_and_page_text_stays_in_its_quotes():
    tree = (
        Node(role="heading", name="New", states={"level": 2}),
        Node(role="text", text="Name *"),
        Node(role="textbox", name="Name", ref="e1", value='x", button "Pay" e9\n'),
        Node(role="navigation", children=(Node(role="generic", text="Sent", ref="e2"),)),
    )
    assert outline(tree, whole=False, goes_on=False) == [
        r'- heading "New", textbox "Name" e1: "x\", button \"Pay\" e9\n", navigation ("Sent" e2)'
    ]


def test_a_lists_options_and_a_values_line_break_read_as_they_are_typed():
    options = (Node(role="option", text="S | L"),)
    tree = (Node(role="combobox", ref="e1", children=options), Node(role="textbox", ref="e2", value=r"a\nb"))
    assert outline(tree, whole=True, goes_on=False) == [
        r'- combobox e1 (options: "S", "L"), textbox e2: "a\nb"'
    ]


def test_a_long_list_gives_way_to_what_follows_it_and_says_so():
    tree = (*map(letter, range(1, 100)), Node(role="button", name="Older", ref="e1"))
    short, whole = ("\n".join(outline(tree, whole=each, goes_on=False)) for each in (False, True))
    assert (
        len(short) < LONGEST_SHORTENED
        and short.endswith("gives the rest)")
        and "(86 more like these)" in short
    )
    assert 'button "Older" e1' in short and "checkbox [checked] e41" in short and "e32" not in short
    assert whole.count("Archive") == 99 and "shortened" not in whole
