"""The button that `select` presses to close a list meets the guards as any other."""

from tests.support.rules import context_of

PAGE = """<button role=combobox aria-expanded=false aria-controls=l onclick="m.hidden = !m.hidden; ariaExpanded = !m.hidden"
aria-label=Orders>Orders</button><div id=m role=dialog hidden style="position:absolute"><p>Delete these orders for ever?</p>
<div role=listbox id=l><div role=option onclick="ariaSelected = true">Old</div><div role=option>New</div></div>
<button onclick="tell('deleted'); m.hidden = true">OK</button></div>"""


async def test_an_ok_that_deletes_is_asked_about(sessions, person, site):
    hands = await sessions(f"Look at {site.url}")
    context_of(hands).guard.in_users_browser = True
    for answer, told in ("no", []), ("once", ["deleted"]):
        await hands.open(PAGE)
        person.will_say(answer)
        await hands("select", ref='combobox "Orders"', values=["Old"])
        assert site.told == told and "“OK”" in person.asked[-1].detail
