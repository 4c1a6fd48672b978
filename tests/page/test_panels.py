"""`full_page` pictures of panels that scroll. Each row has a colour of its own, by which it is found again."""

import io
import itertools

import pytest
from PIL import Image

COUNT, HEIGHT = 36, 50
GREEN, BLUE = (0, 255, 0), (0, 0, 255)


def row(number):
    return f"<div style='height:{HEIGHT}px; flex:none; background:rgb({20 + 6 * number},0,0)'></div>"


ROWS = "".join(map(row, range(COUNT)))
STICKY = "<div style='position:sticky; top:0; height:40px; background:#0f0'></div>"
VIRTUAL = f"""<div id=room style="height:{COUNT * HEIGHT}px; box-sizing:border-box"></div><script>
const rows = {[*map(row, range(COUNT))]}, main = $('main');
const draw = () => {{ const first = Math.floor(main.scrollTop / {HEIGHT});
  room.style.paddingTop = first * {HEIGHT} + 'px'; room.innerHTML = rows.slice(first, first + 15).join('') }};
main.onscroll = () => setTimeout(draw, 250); draw()</script>"""
APP = """<body style="margin:0; height:100vh; display:flex; flex-direction:column"><header style="height:60px">Orders</header>
<div style="flex:1; display:flex; min-height:0"><nav style="width:200px; background:#00f"></nav>{}</div>
<footer style="height:40px; background:#0f0"></footer>"""
PANELS = {
    "plain": f"<main style='flex:1; overflow:auto; scroll-behavior:smooth'>{ROWS}</main>",
    "virtual": f"<main style='flex:1; overflow:auto'>{VIRTUAL}</main>",
    "reversed": "<main style='flex:1; overflow:auto; display:flex; flex-direction:column-reverse'>"
    + "".join(map(row, reversed(range(COUNT))))
    + "</main>",
    "frame": "<iframe src={other}/rows style='flex:1; border:0'></iframe>",
}


def bands(image, x):
    """Each row's number or other colour down one column, with its height."""
    pixels = (image.getpixel((x, y)) for y in range(image.height))
    runs = [(colour, len([*run])) for colour, run in itertools.groupby(pixels)]
    return [((r - 20) // 6 if r and not g + b else (r, g, b), height) for (r, g, b), height in runs]


async def whole(hands, **arguments):
    assert "note:" not in await hands("save", format="png", **arguments)
    return Image.open(hands.last.reply.files[0])


async def view(hands):
    await hands("screenshot")
    return hands.last.reply.images


EVERY_ROW = [(number, HEIGHT) for number in range(COUNT)]


@pytest.mark.parametrize("kind", PANELS)
async def test_the_main_panel_is_shown_whole_in_its_page_and_left_as_it_was(hands, kind):
    await hands.open(APP.format(PANELS[kind]), rows=f"<body style='margin:0'>{ROWS}")
    await hands("scroll", direction="up" if kind == "reversed" else "down", pages=0.5)
    before = await view(hands)
    image = await whole(hands)
    assert bands(image, 700) == [((255, 255, 255), 60), *EVERY_ROW, (GREEN, 40)]
    assert bands(image, 150)[1] == (BLUE, COUNT * HEIGHT)
    assert "picture of 1280 by 1900 pixels" in await hands("screenshot", full_page=True)
    assert (await hands("click", x=700, y=1500)).startswith("refused: invalid_arguments")
    assert await view(hands) == before


async def test_what_sticks_or_floats_is_shown_once(hands):
    button = (
        "<div style='position:fixed; right:0; bottom:60px; width:90px; height:30px; background:#00f'></div>"
    )
    await hands.open(APP.format(f"<main style='flex:1; overflow:auto'>{STICKY}{ROWS}</main>{button}"))
    image = await whole(hands)
    assert bands(image, 700)[1:-1] == [(GREEN, 40), *EVERY_ROW]
    assert [band for band in bands(image, 1250) if band[0] == BLUE] == [(BLUE, 30)]


async def test_a_scroller_by_its_ref_is_shown_whole_both_ways_even_if_taller_than_the_view(hands):
    await hands.open(f"""<p style="height:900px"></p><section aria-label=Log style="width:500px; height:900px; overflow:auto;
        border:3px solid"><div style="width:1200px">{ROWS}</div></section><p style="height:900px">""")
    ref, before = await hands.ref("Log"), await view(hands)
    image = await whole(hands, ref=ref)
    assert image.width == 1200 and bands(image, 0) == bands(image, 1199) == EVERY_ROW
    assert await view(hands) == before


async def test_a_panel_past_the_limit_is_cut_with_a_note_and_marks_go_where_their_controls_are(hands):
    tall = "<button style='display:block; margin:1000px 0 9000px; width:900px; height:400px'>Far</button>"
    await hands.open(APP.format(f"<main style='flex:1; overflow:auto'>{tall}</main>"))
    reply = await hands("screenshot", full_page=True, marks=True)
    assert "note: the picture ends 8000 pixels down" in reply
    image = Image.open(io.BytesIO(hands.last.reply.images[0].data))
    edge = [y for y in range(20, image.height - 20) if (p := image.getpixel((200, y)))[2] - p[1] > 60]
    assert abs(edge[0] - 1060 / 4) < 3 and abs(edge[-1] - 1460 / 4) < 3


async def test_an_empty_preview_gives_way_to_the_list_beside_it(hands):
    panels = f"<main style='width:330px; overflow:auto'>{ROWS}</main><iframe srcdoc='Choose one' style='flex:1'></iframe>"
    await hands.open(APP.format(panels))
    assert bands(await whole(hands), 300)[1:-1] == EVERY_ROW
