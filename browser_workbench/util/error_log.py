"""`errors.log` in the state folder: bounded, redacted, and shared by all processes."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from . import scopes
from .redaction import redact
from .text import printable, well_formed

MAX_BYTES = 1024 * 1024
"""A full file becomes `errors.log.1`, in place of the one before."""
_MAX_RECORD = 16_000
_LOCK_TIMEOUT_S = 5
_OUR_LOGGER = __name__.partition(".")[0]
_FORMAT = logging.Formatter("%(asctime)s %(levelname)s [%(process)d] %(name)s: %(message)s")


def error_log_path(state_folder: Path) -> Path:
    return state_folder / "errors.log"


class _ErrorLog(logging.Handler):
    """Touches no file until there is something to write, and keeps none open."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.folders: list[Callable[[], Path]] = []

    def emit(self, record: logging.LogRecord) -> None:
        try:
            with scopes.within():  # an error may quote any caller's task
                _redact_in_place(record)
            entry = _entry(_FORMAT.format(record))
            for folder in {find() for find in tuple(self.folders)}:
                with suppress(OSError):  # a full disk, which is often the very error
                    _append(error_log_path(folder), entry)
        except Exception:
            self.handleError(record)


_handlers = {"": _ErrorLog(), _OUR_LOGGER: _ErrorLog()}


@contextmanager
def logging_errors(state_folder: Callable[[], Path], *, whole_process: bool = False) -> Iterator[None]:
    """Inside another's program, only our own logger is listened to, and no level or handler is changed.

    With `whole_process`, so are asyncio and the libraries, and an exception that ends the block.
    """
    name = "" if whole_process else _OUR_LOGGER
    logger, handler = logging.getLogger(name), _handlers[name]
    handler.folders.append(state_folder)
    logger.addHandler(handler)
    try:
        yield
    except Exception:
        if whole_process:
            logging.getLogger(__name__).exception("The program crashed")
        raise
    finally:
        handler.folders.remove(state_folder)
        if not handler.folders:
            logger.removeHandler(handler)


def _redact_in_place(record: logging.LogRecord) -> None:
    """The record goes on to the host program's handlers, which must see no secret either."""
    trace = _FORMAT.formatException(record.exc_info) if record.exc_info else record.exc_text
    record.msg, record.args = well_formed(redact(record.getMessage())), None
    record.exc_info, record.exc_text = None, trace and well_formed(redact(trace))


def _entry(text: str) -> bytes:
    """Only an entry's first line starts at the margin, so that a page's words cannot pass for one."""
    if len(text) > _MAX_RECORD:  # a traceback ends with its cause
        text = f"{text[: _MAX_RECORD // 2]}\n…\n{text[-_MAX_RECORD // 2 :]}"
    return ("\n    ".join(printable(text).splitlines()) + "\n").encode()


def _append(path: Path, entry: bytes) -> None:
    from filelock import FileLock

    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (locks := path.parent / "locks").mkdir(mode=0o700, exist_ok=True)
    with FileLock(locks / "errors.lock", timeout=_LOCK_TIMEOUT_S):
        if path.exists() and path.stat().st_size + len(entry) > MAX_BYTES:
            path.replace(path.with_name(f"{path.name}.1"))
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(entry)
