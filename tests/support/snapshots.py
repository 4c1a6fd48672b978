"""Reading replies as a model would."""

import re

from browser_workbench.protocol.nodes import Node, walk


def ref_in(reply, words, nth=0):
    """The ref on the nth line that holds `words`, such as `button "Save"`."""
    refs = [
        found[1]
        for line in reply.splitlines()
        if words in line and (found := re.search(r"\[ref=(\w+)\]", line))
    ]
    assert len(refs) > nth, f"no ref for {words} in:\n{reply}"
    return refs[nth]


def body_of(reply):
    """The lines after the page's, with ref numbers taken out."""
    return [re.sub(r"ref=\w+", "ref", line) for line in reply.splitlines()[2:]]


def cursor_in(reply):
    found = re.search(r"^\[more cursor=(\w+)\]", reply, re.MULTILINE)
    return found and found[1]


def nodes_in(tree):
    return (item for item in walk(tree) if isinstance(item, Node))
