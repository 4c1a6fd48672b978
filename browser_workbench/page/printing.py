"""A page as a PDF, as the browser's own "Save as PDF" makes it."""

import re

from ..cdp import CdpError, CdpTimeout, Disconnected
from ..protocol.refusals import Refusal
from ..util.text import one_line
from ..util.urls import host_of
from .downloads import Download, Downloads
from .streams import read_stream
from .tab import Tab

PRINTING_S = 60.0


async def save_printed(downloads: Downloads, tab: Tab) -> Download:
    """Into the output folder. The step's reply tells of it in a `download:` line."""
    return await downloads.keep(f"{page_name(tab)}.pdf", await print_to_pdf(tab))


def page_name(tab: Tab) -> str:
    return re.sub(r"[/\\]", "-", one_line(tab.title, 100)) or host_of(tab.main.url) or "page"


async def print_to_pdf(tab: Tab) -> bytes:
    params = {"transferMode": "ReturnAsStream", "printBackground": True, "preferCSSPageSize": True}
    try:
        printed = await tab.race(tab.session.send("Page.printToPDF", params, deadline=PRINTING_S))
    except (CdpTimeout, Disconnected):
        raise
    except CdpError as error:
        raise Refusal(
            "not_saved", f"the browser could not print this page ({one_line(str(error))})."
        ) from error
    return await read_stream(tab.session, printed["stream"])
