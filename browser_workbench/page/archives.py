"""Taking passwords and secrets out of a page that is saved as MHTML."""

import email
import email.encoders
import html
import re
from collections.abc import Collection
from email.header import decode_header, make_header
from email.message import Message

from ..util.redaction import redact

# The browser has written the markup anew, so each attribute has a value in double quotes.
_INPUT = re.compile(r'<input(?: [^\s=]+="[^"]*")+')
_VALUE = re.compile(r' value="([^"]*)"')
_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_SITES_HEADERS = ("Subject", "Snapshot-Content-Location", "Content-Location")


def redacted_archive(archive: bytes, passwords: Collection[str]) -> bytes:
    """`passwords` are what the page's password fields hold, in whatever way they are marked as such."""
    message = email.message_from_bytes(archive)
    changes = [(_redact_headers(part), _redact_page(part, passwords)) for part in message.walk()]
    policy = message.policy.clone(linesep="\r\n", max_line_length=None)
    return message.as_bytes(policy=policy) if any(map(any, changes)) else archive


def _redact_headers(part: Message) -> bool:
    said = {name: str(make_header(decode_header(part[name]))) for name in _SITES_HEADERS if name in part}
    changed = {name: clean for name, text in said.items() if (clean := redact(text)) != text}
    for name, clean in changed.items():
        part.replace_header(name, clean)
    return bool(changed)


def _redact_page(part: Message, passwords: Collection[str]) -> bool:
    """Its encoding breaks lines anywhere, so it is searched as the text that it stands for."""
    data = part.get_payload(decode=True)
    if part.get_content_type() not in _PAGE_TYPES or not isinstance(data, bytes):
        return False

    def emptied(field: re.Match[str]) -> str:
        value = _VALUE.search(field[0])
        is_password = ' type="password"' in field[0].lower() or (
            value and html.unescape(value[1]) in passwords
        )
        return _VALUE.sub("", field[0]) if is_password else field[0]

    text = data.decode(errors="surrogateescape")
    if (clean := redact(_INPUT.sub(emptied, text))) == text:
        return False
    del part["Content-Transfer-Encoding"]
    part.set_payload(clean.encode(errors="surrogateescape"))
    email.encoders.encode_base64(part)
    return True
