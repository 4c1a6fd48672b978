"""Turning the bytes of a user's file into text."""

_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs", "euc_jis_2004", "mac-roman"),
)
"""What editors and spreadsheets commonly save. Each rarer one would win some short Western files."""
_EXAMINED_BYTES = 20_000_000
"""chardet makes a copy of them."""


def encoding_of(data: bytes) -> str:
    """Python's name for it. Raises `UnicodeError` if the bytes are not text."""
    import chardet

    found = chardet.detect(data, max_bytes=_EXAMINED_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise UnicodeError("it is not text")
    return found["encoding"].replace("ascii", "utf-8")  # the same, but for what was not examined


def decoded(data: bytes) -> str:
    """Raises `UnicodeError` if the bytes are not text."""
    return data.decode(encoding_of(data))
