"""From the last screenshot's pixels, or with none from the view's, to the view as it is now."""

from collections.abc import Sequence

from ..protocol.refusals import Refusal
from .injected.api import Point
from .step import Step
from .world import World


async def on_page(step: Step, pixels: Sequence[tuple[float, float]]) -> list[Point]:
    """From the page's corner, so that they stay true as it scrolls."""
    if not pixels:
        return []
    framing, view = step.page.framing, await (await World.of(step.tab)).api.view()
    if framing and (framing.tab, framing.documents) != (step.tab, step.tab.main.documents):
        raise Refusal("stale_ref", "the last screenshot shows another page. Take a new `screenshot`.")
    if framing and framing.is_joined:
        cause = "the last screenshot was joined from parts of a panel, so its points are not the page's."
        raise Refusal("invalid_arguments", cause, "Use a ref, or take a `screenshot` of the view.")
    width, height = framing.size if framing else (view.width, view.height)
    if not all(0 <= x < width and 0 <= y < height for x, y in pixels):
        raise Refusal("invalid_arguments", f"x and y must lie within the {width} by {height} picture.")
    left, top, scale = (framing.left, framing.top, framing.scale) if framing else (view.x, view.y, 1)
    return [Point(x=left + x / scale, y=top + y / scale) for x, y in pixels]


async def in_view(step: Step, point: Point) -> tuple[float, float]:
    """Scrolls to a point of the page, if need be."""
    view = await (await World.of(step.tab)).api.bring_into_view(point["x"], point["y"])
    return point["x"] - view.x, point["y"] - view.y


async def point_in_view(step: Step, x: float, y: float) -> tuple[float, float]:
    return await in_view(step, *await on_page(step, [(x, y)]))
