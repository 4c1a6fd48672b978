"""The one certificate that the user has named for a managed Chromium to trust."""

import base64
import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..util.errors import UsageError
from ..util.files import decoded

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

_LARGEST_FILE = 1 << 20
_DER_SEQUENCE = b"\x30\x82"


@dataclass(frozen=True, slots=True)
class TrustedCertificate:
    der: bytes
    pinned_key: str | None
    """For a server's certificate that could never pass the browser's checks: the digest by which it skips them."""

    @property
    def base64(self) -> str:
        return base64.b64encode(self.der).decode()

    @classmethod
    def read(cls, path: Path) -> Self:
        """PEM or DER. A key in the same file is ignored, and so is the chain after a certificate."""
        from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

        first = _first_in(path)
        key = first.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        digest = base64.b64encode(hashlib.sha256(key).digest()).decode()
        return cls(first.public_bytes(Encoding.DER), None if _can_be_verified(first) else digest)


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


def _can_be_verified(certificate: "Certificate") -> bool:
    """Whether trusting it as an authority is enough. Many devices sign their own with no host name, or let it expire."""
    from cryptography import x509

    extensions = {type(each.value): each.value for each in certificate.extensions}
    if x509.SubjectAlternativeName not in extensions:
        return x509.KeyUsage in extensions and bool(extensions[x509.KeyUsage].key_cert_sign)
    is_authority = x509.BasicConstraints in extensions and extensions[x509.BasicConstraints].ca
    is_current = certificate.not_valid_before_utc <= datetime.now(UTC) <= certificate.not_valid_after_utc
    return is_current and (is_authority or certificate.issuer == certificate.subject)
