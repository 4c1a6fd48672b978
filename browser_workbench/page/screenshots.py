"""Pictures of a tab: of its view, of one element, or of all that it can be scrolled to show."""

import asyncio
from dataclasses import dataclass

from ..protocol.messages import Image
from .panels import chosen_panel, whole_panel, with_panel
from .pictures import Style, encode, expose, in_tab, overlap
from .tab import Tab
from .world import World

LONGEST_SIDE = 2000
"""Providers reject, or shrink, larger images."""


@dataclass(frozen=True, slots=True)
class Framing:
    """Where a picture lies on its page."""

    tab: Tab
    documents: int
    left: float
    top: float
    """The page coordinates of its corner."""
    scale: float
    """Its pixels for each CSS pixel."""
    size: tuple[int, int]
    cut_at: int
    """Its height in CSS pixels, if there was more to show."""
    is_joined: bool
    """It was made by scrolling a panel, so its points are not the page's."""


async def capture(
    tab: Tab,
    *,
    ref: str | None = None,
    full_page: bool = False,
    style: Style = Style(),  # noqa: B008
    longest: int = LONGEST_SIDE,
) -> tuple[Image, Framing]:
    """One pixel is at most one CSS pixel, whatever the device's scale. With no options, the page is untouched."""
    top, crop, panel = await World.of(tab), None, None
    if ref and not full_page:
        world = await World.holding(tab, ref)
        await world.api.reveal(ref)
        await top.api.paint(2)
        crop = await in_tab(world, await world.api.corners(ref))
    view = await top.api.view()
    if full_page:
        async with chosen_panel(tab, ref) as panel:
            if panel and ref:
                picture = await whole_panel(panel, view, style, in_place=False)
            else:
                picture = await expose(tab, view, style, full_page=True)
                if panel:
                    whole = await whole_panel(panel, view, style, in_place=True)
                    picture = await asyncio.to_thread(with_panel, picture, panel.box, whole, style.tallest)
    else:
        picture = await expose(tab, view, style)
    shown = overlap(crop, picture.area) if crop else picture.area
    height = shown[3] - shown[1]
    scale = min(1, longest / max(shown[2] - shown[0], height))
    data, size = await asyncio.to_thread(encode, picture, shown, scale, lossless=style.lossless)
    corner, cut_at = (shown[0] + view.x, shown[1] + view.y), round(height) * picture.cut
    image = Image(data=data, media_type="image/png" if style.lossless else "image/jpeg")
    return image, Framing(tab, tab.main.documents, *corner, scale, size, cut_at, panel is not None)
