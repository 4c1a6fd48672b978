import pytest

SEND = '<button onclick="tell(+saved)">Send</button>'
KEYS = "onkeydown = ({key}) => set(now + ({ArrowRight: STEP, ArrowLeft: -STEP}[key] ?? 0));"
POINTER = "onpointermove = (e) => e.buttons && set(Math.round((e.clientX - 20) / 400 * most / STEP) * STEP);"


def scripted(*inputs, most=100, step=1):
    """It commits as a key or the pointer comes up."""
    return f"""<i role=slider tabindex=0 aria-label=Amount aria-valuemin=0 aria-valuemax={most}
        style="position:absolute;top:50px;width:20px;height:20px"></i>{SEND}<script>
        let now, saved = 10; const most = {most}, STEP = {step};
        function set(value) {{ now = Math.max(0, Math.min(most, value));
          $('i').ariaValueNow = now; $('i').style.left = 10 + now / most * 400 + 'px' }}
        {"".join(inputs)} $('i').onkeyup = $('i').onpointerup = () => saved = now;
        $('i').onpointerdown = (e) => e.target.setPointerCapture(e.pointerId); set(10)</script>"""


def native(attributes):
    return f"""<input type=range aria-label=Amount value=10 {attributes} onkeyup="saved = this.value">{SEND}
        <script>let saved = 10</script>"""


SLIDERS = {
    "native": (native(""), 17),
    "native, long and from right to left": (native("max=1000000 dir=rtl"), 654321),
    "native, down to its end": (native("min=-2 step=0.5"), -2),
    "native, with no steps": (native("step=any"), 12.345),
    "by keys": (scripted(KEYS, step=5), 85),
    "by keys that run the other way": (scripted(KEYS, step=-1), 3),
    "by the pointer alone": (scripted(POINTER), 63),
    "with more values than pixels": (scripted(KEYS, POINTER, most=9000), 7777),
}


@pytest.mark.parametrize("kind", SLIDERS)
async def test_a_slider_commits_the_exact_value(hands, site, kind):
    html, value = SLIDERS[kind]
    await hands.open(html)
    assert "note:" not in await hands.on("Amount", "type", text=str(value))
    await hands.on("Send")
    assert site.told == [value]


async def test_a_value_that_a_slider_cannot_take(hands):
    await hands.open(scripted(KEYS, step=5))
    assert "takes a number from 0 to 100" in await hands.on("Amount", "type", text="101")
    assert 'it reads "20"' in await hands.on("Amount", "type", text="21")


async def test_a_slider_is_set_by_the_words_of_a_stop(hands, site):
    await hands.open("""<input type=range aria-label=Size max=2 value=1 aria-valuetext=Medium
        oninput="this.ariaValueText = ['Small', 'Medium', 'Large'][this.value]">
        <button onclick="tell($('input').value)">Send</button>""")
    await hands.on("Size", "type", text="small")
    assert 'it reads "Small"' in await hands.on("Size", "type", text="Huge")
    await hands.on("Send")
    assert site.told == ["0"]


async def test_a_slider_that_is_redrawn_with_its_old_value_is_noted(hands):
    await hands.open(
        '<input type=range aria-label=Size onchange="setTimeout(() => outerHTML = outerHTML, 50)">'
    )
    assert 'it reads "50"' in await hands.on("Size", "type", text="20")


async def test_a_slider_without_a_role_goes_by_the_number_that_it_moves(hands):
    page = await hands.open("""<p>Step 2</p><p>Price: $<b>10</b></p><div style="position:relative;height:9px">
        <span tabindex=0 style="position:absolute;left:10%;width:16px;height:16px;background:gray"></span></div>
        <script>let now = 10; $('span').onkeydown = ({key}) => {
          now += /Up|Right/.test(key) ? 5 : -5; $('b').textContent = now; $('span').style.left = now + '%' }</script>""")
    assert 'slider "Price' in page
    reply = await hands("type", ref="slider", text="45")
    assert "note:" not in reply and "45" in reply
