import pytest


async def test_native_lists(hands, site):
    await hands.open("""<select aria-label=Many multiple onchange="tell([...this.selectedOptions].map((o) => o.value))">
        <option value=b>a<option value=c>b<option value=z disabled>c</select>
        <select aria-label=Fickle onchange="this.value = 'x'"><option>x<option>y</select>""")
    await hands.on("Many", "select", values=["A", "b"])
    assert site.told == [["b", "c"]]
    assert (await hands.on("Many", "select", values=["c"])).startswith("refused: disabled")
    assert 'It offers "a", "b", "c"' in await hands.on("Many", "select", values=["q"])
    assert 'note: the page changed the choice to "x"' in await hands.on("Fickle", "select", values=["y"])


SHOW = """<ul role=listbox hidden style="max-height:90px;overflow:auto" onclick="tell(event.target.textContent)"></ul><script>
    const show = (names) => { $('ul').hidden = false; $('ul').innerHTML = names.map((n) => `<li role=option>${n}`).join('') }
    </script>"""
LISTS = {
    "opened by a click": f"""<div role=combobox aria-label=City onclick="show(['Oslo City', 'Oslo'])">Pick</div>{SHOW}""",
    "searched on a server": f"""<input role=combobox aria-label=City oninput="clearTimeout(this.t); this.t = setTimeout(
        async () => show([await (await fetch('/echo?delay=90&text=' + this.value)).text(), 'Osaka']), 150)">{SHOW}""",
    "under its own choice": f"""<div style="position:relative" onmousedown="show(['Bern', 'Oslo'])">
        <input role=combobox aria-label=City readonly><b style="position:absolute;inset:0">Bern</b></div>{SHOW}""",
    "with no roles": """<button aria-label=City onclick="$('div').hidden = false">Pick</button>
        <div hidden onclick="tell(event.target.textContent)"><div>Bern</div><div>Oslo</div></div>""",
    "drawn only where it is seen": f"""<button aria-label=City onclick="draw(0)">Pick</button>{SHOW}<script>
        const draw = (at) => {{ show([0, 1, 2, 3, 4].map((n) => n + at == 30 ? 'Oslo' : 'Town ' + (n + at)));
          $('li').style.marginTop = at * 18 + 'px'; $('li:last-child').style.marginBottom = (50 - at) * 18 + 'px' }};
        $('ul').style.overflowAnchor = 'none'; $('ul').onscroll = () => draw(Math.floor($('ul').scrollTop / 18))</script>""",
}


@pytest.mark.parametrize("kind", LISTS)
async def test_scripted_lists(hands, site, kind):
    await hands.open(LISTS[kind])
    reply = await hands.on("City", "select", values=["Oslo"])
    assert site.told == ["Oslo"], reply


MORE_LISTS = {
    "open already, with no roles": """<div role=combobox aria-label=City aria-expanded=true aria-controls=copy>Pick</div>
        <div style="position:absolute"><div id=copy role=listbox hidden></div>
        <div onclick="tell(event.target.textContent); this.hidden = true"><div>Bern</div><div>Oslo</div></div></div>""",
    "opened below the option": LISTS["drawn only where it is seen"].replace(
        'onclick="draw(0)"', """onclick="draw(45); $('ul').scrollTop = 45 * 18\""""
    ),
    "a tree whose words alone listen": """<div role=tree aria-label=City>
        <div role=treeitem><span onclick="tell('Bern')">Bern</span></div>
        <div role=treeitem><span onclick="tell('Oslo')">Oslo</span></div></div>""",
    "radio buttons": """<div role=radiogroup aria-label=City onchange="tell(event.target.value)" style="width:80px">
        <label><input type=radio name=c value=Bern>Bern</label><br><label><input type=radio name=c value=Rome>Rome</label>
        <br><label><input type=radio name=c value=Oslo>Oslo</label></div>""",
    "a native list that its widget ignores": f"""<select aria-label=City style="position:absolute;width:1px;height:1px">
        <option>Bern<option>Oslo</select><div role=combobox onclick="show(['Bern', 'Oslo'])">Bern</div>{SHOW}""",
    "with its first match highlighted": f"""<input role=combobox aria-label=City oninput="show([this.value]);
        $('li').ariaSelected = true; $('li').onclick = () => setTimeout(() => {{ this.value = ''; $('ul').hidden = true }})">
        {SHOW}""",
}


@pytest.mark.parametrize("kind", MORE_LISTS)
async def test_exactly_the_wanted_option_is_pressed_once(hands, site, kind):
    await hands.open(MORE_LISTS[kind])
    reply = await hands.on("City", "select", values=["Oslo"])
    assert site.told == ["Oslo"], reply
    assert "note:" not in reply


def several(chosen, *, closes):
    """A list of several choices that does not declare itself one."""
    return f"""<div><span id=chips></span><button role=combobox aria-label=Cities onclick="draw(true)">+</button></div>
        <ul role=listbox style="position:absolute"></ul>
        <button style="float:right" onclick="tell([...chosen].sort())">Send</button>
        <script>const chosen = new Set({chosen});
        function draw(open) {{
          chips.innerHTML = [...chosen].map((name) => `<i>${{name}}</i>`).join('');
          $('button').ariaExpanded = open;
          $('ul').innerHTML = !open ? '' : ['Bern', 'Oslo', 'Rome'].map((name) =>
            `<li role=option aria-selected=${{chosen.has(name)}}>${{name}}`).join('');
        }}
        $('ul').onclick = ({{target}}) => {{ chosen.delete(target.textContent) || chosen.add(target.textContent);
          draw({int(not closes)} > 0) }};
        onkeydown = ({{key}}) => key == 'Escape' && draw(false);
        draw(false)</script>"""


@pytest.mark.parametrize("closes", [True, False])
@pytest.mark.parametrize(
    ("before", "wanted"),
    [
        (["Bern", "Rome"], ["Bern", "Oslo"]),
        (["Bern"], ["Bern"]),
        (["Bern"], ["Oslo"]),
        ([], ["Oslo", "Rome"]),
    ],
)
async def test_a_list_of_several_choices_ends_with_just_those_wanted(hands, site, before, wanted, closes):
    await hands.open(several(before, closes=closes))
    assert "note:" not in await hands.on("Cities", "select", values=wanted)
    await hands.on("Send")
    assert site.told == [wanted]


async def test_a_group_of_check_boxes_is_a_list(hands, site):
    boxes = "".join(
        f"<label><input type=checkbox {on}>{name}</label>"
        for name, on in zip("ABC", ["checked", "", "checked"], strict=True)
    )
    await hands.open(f"""<fieldset aria-label=Letters>{boxes}</fieldset>
        <button onclick="tell([...document.querySelectorAll('input')].map((box) => box.checked))">Send</button>""")
    await hands.on("Letters", "select", values=["A", "B"])
    await hands.on("Send")
    assert site.told == [[True, True, False]]


async def test_a_choice_that_the_list_ignores_is_noted(hands):
    await hands.open("""<ul role=listbox aria-label=City><li role=option aria-selected=true>Bern
        <li role=option aria-selected=false>Oslo</ul>""")
    assert 'note: the list does not show "Oslo" as chosen' in await hands.on(
        "City", "select", values=["Oslo"]
    )


@pytest.mark.parametrize("wanted", ["Oslo, Norway", "Rome"])
async def test_a_highlighted_suggestion_is_no_earlier_choice(hands, site, wanted):
    await hands.open(f"""<div><input role=combobox aria-label=City onclick="show(['Oslo', 'Oslo, Norway', 'Rome']);
        $('li').ariaSelected = true"><p>Recent: <i>Oslo</i> <i>Rome</i></div>{SHOW}<script>$('ul').addEventListener('click',
        (event) => {{ $('input').value = event.target.textContent; $('ul').hidden = true }})</script>""")
    await hands.on("City", "select", values=[wanted])
    assert site.told == [wanted]


async def test_choosing_in_a_menu_leaves_its_other_ticks_alone(hands, site):
    await hands.open("""<div role=menu aria-label=View onclick="tell(event.target.textContent); event.target.ariaChecked = true">
        <p role=menuitemcheckbox aria-checked=true>Archived</p><p role=menuitemcheckbox aria-checked=false>Drafts</p></div>""")
    await hands.on("View", "select", values=["Drafts"])
    assert site.told == ["Drafts"]


async def test_an_option_is_chosen_rather_than_starred(hands, site):
    option = (
        """<div role=option aria-label={0} onclick="tell('{0}')"><b onclick="tell('star')">☆</b> {0}</div>"""
    )
    await hands.open(
        f"<div role=listbox aria-label=City>{option.format('Bern')}{option.format('Oslo')}</div>"
    )
    await hands.on("City", "select", values=["Oslo"])
    assert site.told == ["Oslo"]


def hand_made(chosen, *, several=False, apply=False):
    """No roles, one listener, and the whole page drawn again at each click. It saves as it closes."""
    return f"""<style>.trigger, .item {{ cursor: pointer; width: 200px; padding: 6px }}</style><main></main><script>
        let chosen = {chosen}, open = false;
        const item = (name) => `<div class="item ${{chosen.includes(name) ? 'selected' : ''}}"
          data-name=${{name}}><span>${{chosen.includes(name) ? '✓' : ''}}</span>${{name}}</div>`;
        const draw = () => $('main').innerHTML = `<h1>Oslo</h1><div><div class=trigger>To: ${{chosen.join(', ')}}</div>
          <div style="position:absolute;background:white" ${{open ? '' : 'hidden'}}>
          ${{['Bern', 'Oslo', 'Rome'].map(item).join('')}}{"<button>Apply</button>" * apply}</div></div>`;
        onclick = ({{target}}) => {{
          const name = target.closest('.item')?.dataset.name, was = open;
          if (name) chosen = !{int(several)} ? [name]
            : chosen.includes(name) ? chosen.filter((n) => n != name) : [...chosen, name];
          open = name ? {int(several)} > 0 : !open && !!target.closest('.trigger');
          if (was && !open && ({int(not apply)} || target.localName == 'button')) tell(chosen.toSorted());
          draw() }};
        draw()</script>"""


@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        (hand_made(["Bern"]), ["Oslo"]),
        (hand_made(["Oslo"]), ["Oslo"]),
        (hand_made(["Bern", "Rome"], several=True), ["Oslo", "Rome"]),
        (hand_made(["Bern", "Rome"], several=True), []),
        (hand_made(["Bern"], several=True, apply=True), ["Oslo"]),
    ],
    ids=["one", "the same", "several", "none", "with a button"],
)
async def test_a_hand_made_list_is_closed_with_just_the_values_wanted(hands, site, html, wanted, is_open):
    await hands.open(html)
    if is_open:
        await hands.on("To: ")
    assert "note:" not in await hands.on("To: ", "select", values=wanted)
    assert site.told == [wanted]


async def test_a_list_that_lacks_the_value_is_closed_again(hands):
    await hands.open(hand_made(["Bern"]))
    assert 'It offers "Bern", "Oslo", "Rome"' in await hands.on("To: ", "select", values=["Riga"])
    assert "Rome" not in await hands("observe")


@pytest.mark.parametrize("wanted", [["Oslo"], ["Oslo", "Rome"], ["Rome"], []])
async def test_chips_of_earlier_choices_are_removed(hands, site, wanted):
    await hands.open("""<div><span id=chips></span><input role=combobox aria-label=Cities
        onclick="draw(true)" onblur="draw(false)"></div>
        <ul role=listbox style="position:absolute"
        onmousedown="chosen.add(event.target.textContent); draw(true); return false"></ul>
        <button style="float:right" onclick="tell([...chosen].sort())">Send</button>
        <script>const chosen = new Set(['Bern', 'Rome']);
        function draw(open) {
          chips.innerHTML = [...chosen]
            .map((name) => `<b>${name}<i onclick="chosen.delete('${name}'); draw(false)">×</i></b>`).join('');
          $('input').ariaExpanded = open;
          $('ul').innerHTML = ['Bern', 'Oslo', 'Rome'].filter((name) => open && !chosen.has(name))
            .map((name) => `<li role=option>${name}`).join('');
        }
        draw(false)</script>""")
    reply = await hands.on("Cities", "select", values=wanted)
    assert "note:" not in reply and "[expanded]" not in reply
    await hands.on("Send")
    assert site.told == [wanted]


async def test_a_list_that_will_not_close_is_noted(hands):
    await hands.open(several(["Bern"], closes=False).replace("key == 'Escape'", "false"))
    assert "note: the list stayed open" in await hands.on("Cities", "select", values=["Oslo"])


async def test_what_leads_elsewhere_is_not_refused_as_if_nothing_happened(hands):
    await hands.open("""<div style=cursor:pointer
        onclick="location.hash = '/plan'; outerHTML = '<p>One<p>Two'">Release</div>""")
    assert (await hands("select", ref="Release", values=["Three"])).startswith("refused: outcome_unknown")
