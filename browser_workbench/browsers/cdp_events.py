"""CDP's forms of what `browser.py` has types for."""

from collections.abc import Iterable

from ..cdp import Json
from .browser import DownloadProgress, DownloadStart, PausedRequest, RequestPattern


def download_start(event: Json) -> DownloadStart:
    return DownloadStart(event["guid"], event["frameId"], event["suggestedFilename"], event["url"])


def download_progress(event: Json) -> DownloadProgress:
    sizes = int(event["receivedBytes"]), int(event["totalBytes"])
    return DownloadProgress(event["guid"], event["state"], *sizes, event.get("filePath", ""))


def paused_request(event: Json) -> PausedRequest:
    sent = event["request"]
    return PausedRequest(
        sent["url"], sent["method"], event["resourceType"], event.get("frameId", ""), sent.get("postData", "")
    )


def fetch_patterns(patterns: Iterable[RequestPattern]) -> list[Json]:
    return [
        {"urlPattern": each.url} | ({"resourceType": each.resource_type} if each.resource_type else {})
        for each in sorted(patterns, key=lambda each: (each.url, each.resource_type))
    ]
