"""The patch format, apart from any file."""

import difflib

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from browser_workbench.protocol.refusals import Refusal
from browser_workbench.tools.workspace.editing import added, parse_patch, patched

seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
SYNTAX = ["*** End Patch", "*** Add File: x", "@@", "+a", "-a", " a", "a", "é\u2028\x0c", "\t"]
lines = st.lists(st.sampled_from([*SYNTAX, ""]), max_size=10)


def wrapped(*body):
    return "\n".join(["*** Begin Patch", *body, "*** End Patch"])


def applied(text, *body):
    (change,) = parse_patch(wrapped("*** Update File: f", *body))
    return patched(text, change)


@seeded
@given(lines, lines, st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), st.integers(1, 10))
def test_a_diff_turns_the_old_text_into_the_new_or_is_refused_as_ambiguous(old, new, ending, mark, context):
    assume(old and old != new)
    hunks = list(difflib.unified_diff(old, new, lineterm="", n=context))[2:]
    before, after = (mark + "".join(line + ending for line in each) for each in (old, new))
    try:
        assert applied(before, *hunks) == after
    except Refusal as refusal:
        assert "Add context" in refusal.message and context < len(old)


@seeded
@given(lines, st.sampled_from(["\n", "\r\n"]))
def test_an_added_file_holds_its_lines_whatever_they_look_like(content, ending):
    patch = wrapped("*** Add File: my notes.txt ", *(f"+{line}" for line in content), "")
    (change,) = parse_patch(f"\n{patch}\n".replace("\n", ending))
    assert (change.path, added(change)) == ("my notes.txt", "".join(f"{line}\n" for line in content))


@seeded
@given(
    st.lists(
        st.sampled_from([*SYNTAX, "", "@@ a", "*** Move to: y", "*** End of File"]) | st.text(max_size=5)
    ),
    lines,
)
def test_any_patch_applies_or_is_refused_cleanly(body, old):
    try:
        result = applied("\n".join(old), *body) if "*** Add File: x" not in body else ""
    except Refusal as refusal:
        assert refusal.code == "patch_failed"
    else:
        offered = {
            *old,
            "",
            *(line[1:] for each in body for line in each.split("\n") if line.startswith("+")),
        }
        assert {line.rstrip("\r") for line in result.split("\n")} <= {line.rstrip("\r") for line in offered}


def test_an_anchor_or_the_end_picks_among_like_places():
    text = "def a():\n    pass\ndef b():\n    pass"
    assert applied(text, "@@ def b():", "-    pass", "+    two") == "def a():\n    pass\ndef b():\n    two"
    assert applied(text, "-    pass", "+    end", "*** End of File").endswith("pass\ndef b():\n    end")
    assert applied(text, "@@ def a():", "+    first").startswith("def a():\n    first\n    pass")
    assert applied("one  \n\ntwo\n", " one", "", "-two", "+2") == "one  \n\n2\n"


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b", "starts with the line"),
        ("*** Begin Patch\n*** Add File: f\n+cut short", "ends with"),
        ("", "starts with the line"),
        (wrapped(), "names no file"),
        (wrapped("*** Update File: f"), "holds no lines"),
        (wrapped("*** Add File: f", "no plus"), "line 3"),
    ],
)
def test_a_malformed_patch_names_its_fault(patch, cause):
    with pytest.raises(Refusal, match=cause):
        parse_patch(patch)
