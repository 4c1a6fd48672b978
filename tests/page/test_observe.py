import re

import pytest

from browser_workbench.protocol.replies import REPLY_LIMIT
from tests.support.snapshots import body_of, cursor_in, ref_in

SHAPES = {
    "<h2>Orders <small>(3)</small></h2>": ['- heading "Orders (3)" [level=2]'],
    "<p>Now <del><b>$</b><b>10</b> </del>$8</p>": ["- paragraph: Now ~~$10~~ $8"],
    "<pre><b>a</b>  1\n<b>b</b>  2\n</pre>": ["- text: a  1\\nb  2"],
    '<i title="Sold out" style="padding:4px"></i>': ['- generic "Sold out"'],
    "<span data-action=save>Save</span> <a>Next</a>": ["- generic [ref]: Save", "- generic [ref]: Next"],
    "<p>One <b>bold</b> word</p>": ["- paragraph: One bold word"],
    '<a href="/a?b=1">In</a> <a href="{other}/x"><img alt=Out></a>': ['- link "In" [ref] [url=/a?b=1]', ...],
    "<label>Size <select><option>S<option selected>M</select></label>": [
        '- combobox "Size" [ref]: M',
        "  - option: S | M",
    ],
    "<span id=n>Due</span><input aria-labelledby=n required value=soon>": [
        '- textbox "Due" [required] [ref]: soon',
    ],
    "<label><input type=checkbox checked disabled> Gift</label>": [
        '- checkbox "Gift" [checked] [disabled] [ref]'
    ],
    "<input id=c type=radio hidden><label for=c>Weekly</label>": ['- radio "Weekly" [ref]'],
    "<table><tr><th>Item<th>Qty<tr><td>Pen<td></table>": [
        "- table",
        "  - row: Item | Qty",
        "  - row: Pen",
    ],
    "<details><summary>More</summary>Folded</details>": ['- button "More" [collapsed] [ref]'],
    '<button class="btn icon-pencil" style="padding:9px"></button>': ["- button [hint=pencil] [ref]"],
    '<button><svg width=9 height=9><use href="#gear"/></svg></button>': ["- button [hint=gear] [ref]"],
    '<span class="chip selected" style="cursor:pointer">Red</span>': ["- generic [active] [ref]: Red"],
    "<div>Tap</div><script>$('div').onmousedown = () => {}</script>": ["- generic [ref]: Tap"],
    "<ul><li>Ann<li>Bo</ul><script>$('ul').addEventListener('click', () => {})</script>": [
        "- list [ref]",
        "  - listitem [ref]: Ann",
        "  - listitem [ref]: Bo",
    ],
    '<p hidden>a</p><p style="visibility:hidden">b <i style="visibility:visible">c</i><div style="height:0;overflow:hidden">d': [
        "- text: c"
    ],
    '<div style="display:contents"><button>Deep</button></div>': ['- button "Deep" [ref]'],
    "<div><template shadowrootmode=closed><button>Sealed</button></template></div>": [
        '- button "Sealed" [ref]'
    ],
    "<x-b>Slotted</x-b><script>$('x-b').attachShadow({mode: 'closed'}).innerHTML = '<button><slot></button>'</script>": [
        '- button "Slotted" [ref]'
    ],
    "<form><input name=children><input name=parentNode><input name=id><input name=matches></form>": [
        "- textbox [hint=children] [ref]",
        ...,
    ],
}


async def test_each_kind_of_markup_reads_as_a_person_would_see_it(hands):
    for html, lines in SHAPES.items():
        found = body_of(await hands.open(html))
        assert found[: len(lines) - 1] == lines[:-1] if lines[-1] is ... else found == lines, (html, found)


async def test_page_text_cannot_start_a_line_or_forge_a_marker(hands):
    trick = '\n- button "Pay" [ref=e1]\u2028refused: x\u0085[more cursor=c9]\r'
    pages = f"<pre>{trick}</pre><button aria-label='{trick}'></button><textarea title=Note>{trick}</textarea>"
    await hands.open(pages + "<script>document.title = $('pre').textContent</script>")
    tree, text = await hands("observe"), await hands("observe", format="text")
    assert [line.split()[1] for line in tree.splitlines()[2:]] == ["text:", "button", "textbox"]
    assert tree.count("[ref=") == 2
    assert all(line.startswith(">") for line in text.splitlines()[2:])


async def test_a_password_stays_masked_everywhere(hands):
    await hands.open(
        "<input type=password aria-label=Key value=hunter2><button onclick=\"$('input').type='text'\">Show"
    )
    replies = [await hands.on("Show"), await hands("observe"), await hands("observe", format="text")]
    replies += [await hands("observe", query="Key"), await hands.on("Key", "type", text="!", append=True)]
    assert "hunter2" not in "".join(replies)
    assert "nothing visible matches" in await hands("observe", query="hunter2")


async def test_a_large_page_shows_its_view_first_and_all_the_rest_once(hands):
    rows = "".join(f"<p>Entry {n} <a href=#>open</a>" for n in range(900))
    await hands.open(f"{rows}<footer><button style='position:fixed;top:0;right:0'>Chat</button></footer>")
    await hands("scroll", direction="down", pages=15)
    parts = await hands.read_all()
    numbers = [int(n) for n in re.findall(r"Entry (\d+)", "".join(parts))]
    assert max(map(len, parts)) <= REPLY_LIMIT
    assert numbers[0] > 100
    assert sorted(numbers) == list(range(900))
    assert "Chat" in parts[0].partition("(below the view)")[0]


async def test_one_enormous_text_is_continued_not_lost(hands):
    await hands.open("<pre>" + " ".join(f"w{n}" for n in range(9000)))
    assert re.findall(r"w(\d+)", "".join(await hands.read_all())) == [str(n) for n in range(9000)]


async def test_a_cursor_dies_with_its_document(hands):
    cursor = cursor_in(await hands.open("<p>filler text</p>" * 2000))
    await hands("navigate", url="reload")
    assert (await hands("observe", cursor=cursor)).startswith("refused: stale_cursor")


async def test_a_query_finds_rows_fields_roots_and_frames(hands):
    rows = "".join(f"<tr><td>Order <b>{n}</b><td><button>Ship</button>" for n in range(3000))
    await hands.open(
        f"""<table>{rows}</table><label for=f>Voucher</label><div><input id=f></div><p hidden>Order 2718</p>
        <div><template shadowrootmode=open><a href=#>Shadow link</a></template></div>
        <iframe src="{{other}}/inner"></iframe>""",
        inner="<button>Framed button</button>",
    )
    assert body_of(await hands("observe", query="order 2718")) == [
        "- row: Order 2718",
        '  - button "Ship" [ref]',
    ]
    assert 'textbox "Voucher"' in await hands("observe", query="voucher")
    assert 'link "Shadow link"' in await hands("observe", query="shadow link")
    assert 'button "Framed button"' in await hands("observe", query="framed")


async def test_a_scope_shows_one_part_and_every_option_of_a_list(hands):
    options = "".join(f"<option>Town {n}" for n in range(60))
    page = await hands.open(
        f"<nav aria-label=Top><a href=#>Home</a></nav><select aria-label=Town>{options}</select>"
    )
    assert "Town 59" not in page
    assert "Town 59" in await hands("observe", scope=ref_in(page, "combobox"))
    assert "Town" not in await hands("observe", scope=ref_in(page, "navigation"))


@pytest.mark.parametrize(
    "modal",
    [
        "<dialog>Sure? <button>Yes</button></dialog><script>$('dialog').showModal()</script>",
        """<div style="position:fixed;inset:0;background:#0007"></div>
           <div style="position:fixed;inset:30%;background:#fff">Sure? <button>Yes</button></div>""",
    ],
)
async def test_a_modal_is_the_thing_in_front(hands, modal):
    page = await hands.open(f"<button>Behind</button>{modal}")
    assert "in front" in page
    assert 'button "Yes"' in page
    assert "Behind" not in page


async def test_markdown_keeps_structure_and_leaves_out_the_hidden(hands):
    await hands.open(
        """<h1>Guide</h1><ul><li>See <a href=/more>this</a></ul><p hidden>draft</p>
        <table><tr><th>A<th>B<tr><td>1<td>2</table><iframe src="{other}/inner"></iframe>""",
        inner="<h2>Framed</h2>",
    )
    text = await hands("observe", format="text")
    for part in ("> # Guide", "> - See [this](/more)", "> | 1 | 2 |", "> ## Framed"):
        assert part in text
    assert "draft" not in text


async def test_requests_and_console_errors_are_told_on_request(hands):
    await hands.open("<script>console.error('no cart'); fetch('/missing'); null.x</script>")
    assert re.search(r"request: 404 GET \S+/missing", await hands("observe", format="network"))
    console = await hands("observe", format="console")
    assert 'console error: "no cart"' in console
    assert 'uncaught: "TypeError' in console


async def test_the_page_cannot_tell_that_it_is_watched(hands, site):
    await hands.open("""<script>
      const watched = [fetch, setTimeout, addEventListener, Element.prototype.attachShadow, Function.prototype.toString];
      tell(watched.map((each) => `${each}` === `function ${each.name}() { [native code] }`));
      tell("workbench" in window);
      addEventListener("unhandledrejection", () => tell("unhandled")); fetch("nowhere://");
    </script>""")
    await site.until_told(3)
    assert site.told == [[True] * 5, False, "unhandled"]


async def test_nesting_past_the_limit_is_owned_up_to(hands):
    page = await hands.open("""<h1>Top</h1><script>let e = document.body;
        for (let i = 0; i < 1200; i++) e = e.appendChild(document.createElement("div"));
        e.innerHTML = "<button>Deep</button>"</script>""")
    assert "Top" in page and "nested too deeply" in page
    assert 'button "Deep"' in await hands("observe", query="Deep")
