"""Loopback sites that are built as real ones are. Each keeps what happened to it."""

from pathlib import Path
from urllib.parse import parse_qsl

from tests.support.site import Answer

_HERE = Path(__file__).parent


def framed(title, body, status=200):
    """The header, navigation and footer that stand around any real page."""
    frame = (_HERE / "frame.html").read_text()
    return Answer(frame.replace("{title}", title).replace("{body}", body), status)


def written(name):
    return (_HERE / name).read_text()


def posted(visit):
    return dict(parse_qsl(visit.body.decode(), keep_blank_values=True))


def redirect(path, cookie=None):
    return Answer(status=303, headers={"Location": path} | ({"Set-Cookie": cookie} if cookie else {}))
