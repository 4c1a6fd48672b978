"""A PDF's text and its pages as pictures, from a process that can be stopped whatever the file does to it."""

import asyncio
import base64
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ... import formats
from ...protocol.environment import Environment
from ...protocol.messages import Image
from ...protocol.refusals import Refusal
from ..processes import kill_group, spawn

TIMEOUT_S = 60
_WORKER = Path(formats.__file__).with_name("pdf_worker.py")
_REFUSALS = {
    "damaged": ("unreadable", "this PDF is damaged or cut short. Get it again."),
    "locked": ("unreadable", "this PDF is locked with a password. Save a copy without one."),
    "xfa": ("unreadable", "this PDF is an XFA form, which only Adobe Reader shows. Print it to a PDF there."),
    "too_large": ("too_large", "this PDF has over 10,000 pages or 20 million characters. Split it."),
    "no_such_page": ("invalid_arguments", "its last page is {pages}."),
}


@dataclass(frozen=True, slots=True)
class Page:
    text: str
    needs_picture: bool = False
    """Its text is not what a person would read on it, as with a scan."""
    has_figure: bool = False
    is_damaged: bool = False


async def pages_of(data: bytes, environment: Environment) -> list[Page]:
    pages = [Page(**answer) for answer in await _ask(data, (), environment)]
    if all(page.is_damaged for page in pages):
        raise Refusal(*_REFUSALS["damaged"])
    return pages


async def pictures_of(data: bytes, numbers: Sequence[int], environment: Environment) -> tuple[Image, ...]:
    answers = await _ask(data, numbers, environment) if numbers else []
    return tuple(Image(data=base64.b64decode(answer["jpeg"])) for answer in answers)


async def _ask(data: bytes, numbers: Sequence[int], environment: Environment) -> list[dict[str, Any]]:
    arguments = map(str, (2 * TIMEOUT_S, *numbers))
    process = await spawn(
        sys.executable, "-I", str(_WORKER), *arguments, environment=environment, merged=False
    )
    try:
        async with asyncio.timeout(TIMEOUT_S):
            output, _ = await process.communicate(data)
    except TimeoutError:
        raise Refusal(
            "timeout", f"this PDF could not be read in {TIMEOUT_S} s. Split it, or print it to a new PDF."
        ) from None
    finally:
        if process.returncode is None:
            kill_group(process)
            await process.communicate()
    answers = (
        [{"error": "damaged"}] if process.returncode else [json.loads(line) for line in output.splitlines()]
    )
    for answer in answers:
        if "error" in answer:
            code, message = _REFUSALS[answer["error"]]
            raise Refusal(code, message.format(**answer))
    return answers
