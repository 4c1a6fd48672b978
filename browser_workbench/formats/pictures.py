"""A picture file, made fit for any model: upright, opaque, RGB, and of a size that providers take."""

import io
import warnings
from dataclasses import dataclass

from PIL import Image, ImageOps

from ..protocol.refusals import Refusal

_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
"""Pillow knows more, but runs an outside program for some, and takes plain text for others."""
_MOST_PIXELS = 100_000_000


@dataclass(frozen=True, slots=True)
class Picture:
    jpeg: bytes
    size: tuple[int, int]
    """Of the original, upright."""
    pages: int = 1
    """A scanner's TIFF may have several."""
    is_animated: bool = False


def fitted_picture(data: bytes, longest_side: int, page: int = 1) -> Picture | None:
    """None if the bytes are no picture. Of an animation, the first frame."""
    too_large = Refusal(
        "too_large", f"the picture has over {_MOST_PIXELS // 10**6} million pixels. Make it smaller."
    )
    try:
        with warnings.catch_warnings(action="ignore"):  # of its size, which is checked below
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        return None
    try:
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        is_animated = image.format not in ("TIFF", "MPO") and getattr(image, "is_animated", False)
        if page > pages:
            raise Refusal("invalid_arguments", f"its last page is {pages}.")
        image.seek(page - 1)
        longer, shorter = max(image.size), min(image.size)
        image.draft(None, (longest_side, longest_side))
        if image.width * image.height > _MOST_PIXELS:
            raise too_large
        ImageOps.exif_transpose(image, in_place=True)
        size = (longer, shorter) if image.width >= image.height else (shorter, longer)
        return Picture(_as_jpeg(image, longest_side), size, pages, is_animated)
    except Refusal:
        raise
    except Exception as error:  # a damaged file can fail in any way inside the library
        raise Refusal("unreadable", "the picture is damaged or cut short. Get it again.") from error


def _as_jpeg(image: Image.Image, longest_side: int) -> bytes:
    if image.mode.startswith("I;16"):  # converting would turn all but the darkest greys white
        image = image.convert("I").point(lambda value: value / 256)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((longest_side, longest_side))
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, _backdrop(image)), image).convert("RGB")
    image.save(output := io.BytesIO(), "JPEG", quality=85)
    return output.getvalue()


def _backdrop(image: Image.Image) -> str:
    """White, unless all that is drawn would vanish on it, as a logo made for a dark page does."""
    drawn = image.convert("L").histogram(image.getchannel("A"))
    return "dimgray" if any(drawn) and not any(drawn[:230]) else "white"
