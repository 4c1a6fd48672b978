"""What several actions tell of the things that showed between the first and the last."""


async def test_a_screen_on_the_way_is_no_message_but_its_error_is(sessions):
    hands = await sessions()
    await hands.open("""<button onclick="m.innerHTML = plans">Plans</button><button onclick="m.innerHTML = 'Home'">Leave</button>
        <div id=m></div><script>const card = (name) => `<div><b>${name} plan</b> <button>Edit</button></div>`;
        const plans = card('Monthly') + card('Yearly') + '<p>One plan could not be loaded</p>'</script>""")
    reply = await hands("steps", steps=[{"tool": "click", "ref": name} for name in ("Plans", "Leave")])
    assert 'came and went: "One plan could not be loaded"' in reply and "Monthly" not in reply
