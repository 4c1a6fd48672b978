"""The one certificate that the user has named for a managed Chromium to trust."""

import base64
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..util.errors import UsageError
from ..util.files import decoded
from ..util.text import one_line

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

_LARGEST_FILE = 1 << 20
_DER_SEQUENCE = b"\x30\x82"


@dataclass(frozen=True, slots=True)
class TrustedCertificate:
    der: bytes

    @property
    def base64(self) -> str:
        return base64.b64encode(self.der).decode()

    @classmethod
    def read(cls, path: Path) -> Self:
        """PEM or DER. A key in the same file is ignored, and so is the chain after a certificate."""
        from cryptography.hazmat.primitives.serialization import Encoding

        first = _first_in(path)
        if flaw := _flaw_of(first):
            raise UsageError(f"The certificate in {path} {flaw}")
        return cls(first.public_bytes(Encoding.DER))


def _first_in(path: Path) -> "Certificate":
    from cryptography import x509

    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise ValueError("too large")
        if data.startswith(_DER_SEQUENCE):
            return x509.load_der_x509_certificate(data)
        found = x509.load_pem_x509_certificates(
            "\n".join(map(str.strip, decoded(data).splitlines())).encode()
        )
    except OSError as error:
        raise UsageError(f"Cannot read {path} ({error.strerror}). Correct --trust-certificate.") from None
    except ValueError:
        raise UsageError(
            f"{path} holds no certificate. Give --trust-certificate a PEM or DER file of up to 1 MiB, "
            "such as a browser's certificate viewer exports."
        ) from None
    issuers = {each.issuer for each in found if each.issuer != each.subject}
    ends = list(dict.fromkeys(each for each in found if each.subject not in issuers)) or found
    if len(ends) > 1:
        raise UsageError(
            f"{path} holds {len(ends)} unrelated certificates. Give --trust-certificate the one to trust."
        )
    return ends[0]


def _flaw_of(certificate: "Certificate") -> str | None:
    """Why it could never pass the browser's checks.

    Chromium can skip them for a key, but then does so for any server that adds the public certificate to its chain.
    """
    from cryptography import x509

    extensions = {type(each.value): each.value for each in certificate.extensions}
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if not start <= datetime.now(UTC) <= end:
        return f"is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}. Renew it."
    if x509.BasicConstraints in extensions and extensions[x509.BasicConstraints].ca:
        return None
    if certificate.issuer != certificate.subject:
        issuer = one_line(certificate.issuer.rfc4514_string())
        return f"was signed by {issuer}. Give --trust-certificate that authority's certificate."
    if x509.SubjectAlternativeName not in extensions:
        return "lists no host name. Make a new one with the host as its subjectAltName."
    return None
