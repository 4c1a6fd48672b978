"""Looks that only the computed styles tell."""


async def test_text_with_no_face_or_ink_is_left_out(hands):
    card = """<div style="transform-style:preserve-3d;transform:rotateY({}deg)">
        <p style="backface-visibility:hidden">{}</p>
        <p style="backface-visibility:hidden;transform:rotateY(180deg)">{}</p></div>""".format
    page = await hands.open(
        card(0, "Front", "Unseen")
        + card(180, "Unseen", "Back")
        + "<p style=content-visibility:hidden>Unseen</p><svg><text y=20 fill=none>Unseen</text></svg>"
    )
    assert "Front" in page and "Back" in page and "Unseen" not in page


async def test_a_knob_that_its_track_aligns_tells_the_state(hands):
    page = await hands.open("""<style>p {display:flex} b {display:flex;width:40px;border-radius:9px;background:gray}
        b::after {content:'';width:20px;height:20px;background:white}</style>
        <p>Sound <b onclick=0 style=justify-content:flex-end></b><p>Light <b onclick=0></b>""")
    assert 'switch "Sound" [checked]' in page and 'switch "Light" [ref' in page
