"""Files that the browser hands over as a stream."""

import base64

from ..cdp import CdpSession
from ..protocol.refusals import Refusal

MAX_FILE_BYTES = 100 * 1024 * 1024


def too_large() -> Refusal:
    return Refusal("too_large", f"this file is over {MAX_FILE_BYTES >> 20} MB.", "Tell the user.")


async def read_stream(session: CdpSession, handle: str) -> bytes:
    data = bytearray()
    try:
        while len(data) <= MAX_FILE_BYTES:
            piece = await session.send("IO.read", {"handle": handle, "size": 1 << 20})
            data += base64.b64decode(piece["data"]) if piece.get("base64Encoded") else piece["data"].encode()
            if piece["eof"]:
                return bytes(data)
    finally:
        session.send("IO.close", {"handle": handle})
    raise too_large()
