"""Snapshots and changes as the trees that a page gives, before any text is rendered."""

from browser_workbench.protocol.effects import Changed, Excerpt, Snapshot, find
from browser_workbench.protocol.nodes import MAX_DEPTH, Flash, Gone, Node, Remark
from browser_workbench.views.snapshot import render
from tests.support.snapshots import nodes_in

WHOLE_PAGE_CHARS = 10_800


def shown(hands, kind):
    return find(hands.last.reply.effects, kind)


async def test_a_snapshot_is_one_tree_across_frames(hands):
    await hands.open(
        '<nav><iframe name=Cart src=/cart></iframe></nav><a href="/help">Say "hi" [ref=e1]</a>',
        cart="<h1>Cart</h1><input aria-label=Coupon required value=WINTER>",
    )
    navigation, link = shown(hands, Snapshot).nodes
    (frame,) = navigation.children
    heading, field = frame.children
    assert (navigation.role, frame.role, frame.name) == ("navigation", "iframe", "Cart")
    assert heading == Node(role="heading", name="Cart", states={"level": 1}, depth=2)
    assert (field.name, field.value, field.states) == ("Coupon", "WINTER", {"required": True})
    assert field.ref.startswith("f")
    assert (link.name, link.url) == ('Say "hi" [ref=e1]', "/help")


async def test_a_change_holds_what_flashed_what_went_and_what_came(hands):
    await hands.open(
        """<p>Draft</p><ul></ul><button onclick="
        $('p').remove(); $('ul').innerHTML = '<li>Sent';
        const toast = Object.assign(document.createElement('div'), {role: 'alert', textContent: 'Saved'});
        document.body.append(toast); setTimeout(() => toast.remove(), 100)">Send</button>"""
    )
    await hands.on('"Send"')
    assert shown(hands, Changed).nodes == (
        Flash(flash="Saved"),
        Gone(gone=(Node(role="paragraph", text="Draft"),)),
        Node(role="listitem", text="Sent"),
    )


async def test_a_continuation_keeps_its_place_in_the_tree(hands):
    await hands.open("<nav><ul aria-label=Items>" + "".join(f"<li>Item number {n}" for n in range(2000)))
    first = shown(hands, Snapshot)
    assert first.nodes[0].remark == "too_large"
    await hands("observe", cursor=first.cursor)
    number = int(list(nodes_in(first.nodes))[-1].text.split()[-1]) + 1
    assert shown(hands, Excerpt).nodes[0] == Node(role="listitem", text=f"Item number {number}", depth=2)


async def test_the_page_reckons_a_nodes_size_as_it_is_rendered(hands):
    """The page decides whether it fits a reply whole, without making the text."""

    async def tree_with(padding):
        row = '<li><a href=/a class=active>"A" [ref=1]</a><input type=range><button aria-pressed=mixed>B</button>'
        await hands.open(f"<ul>{row * 3}</ul>" + f"<p>{'x' * 500}" * 19 + f"<p>{'y' * padding}")
        return shown(hands, Snapshot).nodes

    def size(tree):
        return sum(len(line) + 1 for line in render(tree))

    await tree_with(1)  # from here on, refs have two digits
    await tree_with(1)
    padding = 1 + WHOLE_PAGE_CHARS - size(await tree_with(1))
    assert size(await tree_with(padding)) == WHOLE_PAGE_CHARS
    assert isinstance((await tree_with(padding + 1))[0], Remark)


async def test_odd_markup_still_gives_nodes_that_can_be_stored(hands):
    cut_emoji = f"<meta charset=utf-8><button>{'a' * 198}😀😀</button>"
    await hands.open(f"{cut_emoji}<h2 aria-level={'9' * 30}>Huge</h2>" + "<ul><li>Down" * 40)
    snapshot = shown(hands, Snapshot)
    assert next(nodes_in(snapshot.nodes)).name.endswith("a\ufffd…")
    assert max(node.depth for node in nodes_in(snapshot.nodes)) == MAX_DEPTH
    assert Snapshot.model_validate_json(snapshot.model_dump_json()) == snapshot
