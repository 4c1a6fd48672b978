"""Targets in words: exactly one element, or a refusal that lists the candidates."""

import pytest

from browser_workbench.protocol.target_words import TargetWords, parse_target
from tests.support.rules import code_of
from tests.support.snapshots import ref_in

# Each element that a case may reach tells its `data-is`.
PAGE = """<style>.item, .pick {cursor: pointer} .item {display: flex} .card {margin: 4px}</style>
<body onclick="tell(event.target.closest('[data-is]')?.dataset.is ?? 'nothing')">
<nav><div class=item data-is=inbox><span>📁</span><span>Inbox</span><span>12</span></div>
<div class=item data-is=sent><span>📁</span><span>Sent</span></div></nav>
<h2>Invoices</h2><p>Invoice 19 was paid.</p><table><tr><th>Number<th>Town<th>
<tr><td><input type=checkbox data-is=box17> Invoice 17<td>Ely<td><button data-is=17>Delete</button>
<tr><td><input type=checkbox data-is=box18> Invoice 18<td>Ely<td><button data-is=18>Delete</button>
  <button class=trash data-is=trash18 style="width:20px;height:20px"></button>
<tr><td>Invoice 19<td>Rye<td>locked</table>
<h2>Keys</h2><div><div class=card><b>Build key</b><span>Never used</span></div>
<div class=card><b>Deploy key</b><span>Used today</span><div><button data-is=revoke>Revoke</button></div></div></div>
<h2>Drafts</h2><button data-is=all>Remove <b>all</b></button><button data-is=new>+ New draft…</button>
<button data-is=draft>Save</button><button style="display:none">Save</button>
<section aria-label=Profile><button data-is=profile>Save</button>
<div id=host><template shadowrootmode=open><p>Shade</p>
<button onclick="tell('shadow');event.stopPropagation()">Open</button></template></div></section>
"""
FOUND = {
    'button "Delete" in "Invoice 17"': "17",
    "'delete' in 'INVOICE 18'": "18",
    'button "Delete" in "Ely" in "Invoice 18"': "18",
    'button "Delete" in row "Invoice 17"': "17",
    'checkbox in "Invoice 18"': "box18",
    '"trash" in "Invoice 18"': "trash18",
    'button [hint=trash] in "Ely"': "trash18",
    '"Revoke" in "Deploy key"': "revoke",
    '"Revoke" in "Keys"': "revoke",
    '"Delete" in "Ely" #2': "18",
    '"Save" #last': "profile",
    '"Delete" in "Ely | Invoice 18 | Del…"': "18",
    "Inbox": "inbox",
    "Remove all": "all",
    "New draft": "new",
    '"Save" in "Profile"': "profile",
    '"Save" in region': "profile",
    '"Open" in "Shade"': "shadow",
}
MISSING = [
    'button "Delete" in "Invoice 1"',
    'button "Delete" in "Invoice 19"',
    'button "Delete" in "Rye"',
    'button "Delete" in "Keys"',
    '"Revoke" in "Build key"',
    '"Revoke" in "Never used"',
    '"Revoke" in "Invoices"',
    '"Delete" #3',
    'link "Delete"',
    'button "Remove"',
    "Remove",
]


@pytest.mark.parametrize(
    ("written", "element", "within"),
    [
        ("Save as", {"name": "Save as"}, ()),
        ("Issue #2", {"name": "Issue #2"}, ()),
        ("Sign in", {"name": "Sign in"}, ()),
        ('Say "hi"', {"name": 'Say "hi"'}, ()),
        (r'link "A \"b\" in c" [current]', {"role": "link", "name": 'A "b" in c'}, ()),
        ("checkbox in f1e7", {"role": "checkbox"}, ({"ref": "f1e7"},)),
        ('"OK" in dialog "Sure?"', {"name": "OK"}, ({"role": "dialog", "name": "Sure?"},)),
    ],
)
def test_the_forms_of_a_target(written, element, within):
    assert parse_target(written) == TargetWords(element, within)


async def test_words_reach_the_one_element_and_never_its_neighbour(hands, site):
    await hands.open(PAGE)
    reached = {}
    for target in [*FOUND, *MISSING]:
        site.told.clear()
        reply = await hands("click", ref=target)
        reached[target] = site.told[0] if site.told else code_of(reply)
    assert reached == FOUND | dict.fromkeys(MISSING, "not_found")


async def test_a_refusal_lists_candidates_whose_refs_work(hands, site):
    await hands.open(PAGE)
    several = await hands("click", ref='button "Delete" in "Ely"')
    assert code_of(several) == "ambiguous" and not site.told
    await hands("click", ref=ref_in(several, "Invoice 18"))
    await hands("click", ref=ref_in(await hands("click", ref="Revok"), "Deploy key"))
    assert site.told == ["18", "revoke"]


async def test_a_field_wins_over_other_things_with_its_words(hands, site):
    await hands.open(
        """<button>Name</button><label>Name * <input oninput="tell(this.value)"></label>
        <div><h3>Size</h3><div><select onchange="tell(this.value)"><option>S<option>L</select></div></div>"""
    )
    await hands("type", ref="Name", text="A")
    await hands("select", ref="Size", values=["L"])
    assert site.told == ["A", "L"]


async def test_frames_are_searched_and_a_modal_hides_the_rest(hands, site):
    await hands.open(
        """<button onclick="d.showModal()">Pay</button><iframe title=Card src=/card></iframe>
        <dialog id=d><h2>Pay</h2><button onclick="tell('dialog')">Pay</button></dialog>""",
        card="""<button onclick="tell('frame')">Pay</button><button onclick="tell('help')">Help</button>""",
    )
    several = await hands("click", ref="Pay")
    assert code_of(several) == "ambiguous"
    for target in ("Help", '"Pay" in "Card"', ref_in(several, "- button"), "Pay", '"Pay" in "Pay"'):
        await hands("click", ref=target)
    assert site.told == ["help", "frame", "dialog", "dialog"]


async def test_a_scope_in_words_is_the_section_that_they_head(hands):
    await hands.open("<div><h2>Open</h2><p>One<p>Two</div><div><h2>Paid</h2><p>Three<p>Four</div>")
    shown = await hands("observe", scope="Paid")
    assert "Four" in shown and "Two" not in shown


async def test_check_sets_a_state_and_does_not_turn_it(hands, site):
    await hands.open(
        """<label><input type=checkbox id=b onchange="tell(this.checked)">Gift</label><button>Go</button>
        <script>b.indeterminate = true</script>"""
    )
    for checked in (False, False, True, True):
        await hands("check", ref="Gift", checked=checked)
    assert [str(each).lower() for each in site.told] == ["true", "false", "true"]
    assert code_of(await hands("check", ref="Go")) == "not_editable"


@pytest.mark.parametrize(
    "html",
    [
        "<dl><dt>Email<dd>a@b.example<dt>Phone<dd>123 {}</dl>",
        "<div><span>Email</span> <span>set</span><br><span>Phone</span> {}</div>",
        "<div style='display:grid;grid-template-columns:9em 9em'><b>Email</b><i>set</i><b>Phone</b>{}</div>",
    ],
)
async def test_words_do_not_speak_for_the_next_record_that_has_no_box(hands, html):
    await hands.open(html.format("<button>Change</button>"))
    assert (await hands("click", ref='"Change" in "Email"')).startswith("refused: not_found")
    assert (await hands("click", ref='"Change" in "Phone"')).startswith("ok")
