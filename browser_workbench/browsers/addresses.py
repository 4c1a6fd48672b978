"""Debugging addresses, which may hold tokens."""

from urllib.parse import parse_qsl, urlsplit

_USUAL_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}


def endpoint_of(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or _USUAL_PORTS.get(parts.scheme, 0)


def origin_of(url: str) -> str:
    """Without the path, the query and any password."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else f"{parts.scheme}:"


def masked(url: str) -> str:
    """The address's shape, for showing."""
    parts = urlsplit(url)
    query = "&".join(f"{name}=***" for name, _ in parse_qsl(parts.query))
    return origin_of(url) + ("/***" if parts.path.strip("/") else "") + (f"?{query}" if query else "")


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))
