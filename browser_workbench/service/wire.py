"""The client's arguments, results and errors, as they cross the service's socket.

Both ends run the same build, so values go as pickles. Only the protocol's data types are read back.
"""

import base64
import io
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..protocol.refusals import Refusal
from ..util import errors

_PROTOCOL = f"{__name__.partition('.')[0]}.protocol."
_OTHER_TYPES = {
    ("pathlib", "PosixPath"),
    ("pathlib._local", "PosixPath"),
    ("datetime", "datetime"),
    ("datetime", "timedelta"),
    ("datetime", "timezone"),
    ("decimal", "Decimal"),
    (__name__, "Callback"),
    (__name__, "Failure"),
}
_ERRORS = (errors.BrowserBusy, errors.UsageError, errors.StoreError, errors.WorkbenchError)


@dataclass(frozen=True, slots=True)
class Callback:
    """Stands for a function of the client's, which the service may call."""

    number: int


@dataclass(frozen=True, slots=True)
class Failure:
    """An error, as far as front ends tell them apart."""

    kind: str
    message: str
    refusal_code: str | None = None

    @classmethod
    def of(cls, error: errors.WorkbenchError) -> "Failure":
        if isinstance(error, Refusal):
            return cls(Refusal.__name__, str(error).removeprefix(f"refused: {error.code}: "), error.code)
        return cls(next(kind for kind in _ERRORS if isinstance(error, kind)).__name__, str(error))

    def error(self) -> errors.WorkbenchError:
        if self.refusal_code:
            return Refusal(self.refusal_code, self.message)
        return next(kind for kind in _ERRORS if kind.__name__ == self.kind)(self.message)


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Callable[..., Any]:
        if module.startswith(_PROTOCOL) or (module, name) in _OTHER_TYPES:
            found = super().find_class(module, name)
            if isinstance(found, type) and found.__module__ == module:
                return found
        raise pickle.UnpicklingError(f"{module}.{name} is not one of the protocol's types")


def encode(value: object) -> str:
    return base64.b64encode(pickle.dumps(value)).decode()


def decode(text: str) -> Any:
    return _DataOnly(io.BytesIO(base64.b64decode(text))).load()
