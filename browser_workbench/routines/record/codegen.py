"""A step as data, and an address in a routine's words."""

import re
from typing import Any
from urllib.parse import unquote, urlsplit

from ..templates import ANY, Values, templated_url

Data = dict[str, Any]


def path_of(url: str, values: Values) -> str:
    """An address without its site, its query or anything that looks like an id."""
    parts = urlsplit(url)
    if parts.scheme == "about":
        return url
    route = parts.path + (
        f"#{parts.fragment.partition('?')[0]}" if parts.fragment.startswith(("/", "!")) else ""
    )
    segments = templated_url("x" + route, values)[1:].split("/")
    # A site may spell a value its own way in an address, as it does in a slug.
    slugs = {re.sub(r"[\W_]", "", value).lower() for value in values.values()} - {""}

    def varies(segment: str) -> bool:
        plain = re.sub(r"[\W_]", "", unquote(re.sub(r"\$\{.*?\}", "", segment))).lower()
        return plain in slugs or bool(re.search(r"\d", plain))

    return "/".join(ANY if varies(each) else each for each in segments) or "/"
