"""`--user-agent`, `--location` and `--trust-certificate`."""

import ssl
from contextlib import contextmanager
from datetime import datetime
from ipaddress import ip_address
from pathlib import Path

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from pydantic import ValidationError

from browser_workbench.browsers.certificates import TrustedCertificate
from browser_workbench.protocol.options import RunOptions
from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession
from browser_workbench.util.errors import UsageError
from tests.support.hands import Hands
from tests.support.site import Site

AUTHORITY = trustme.CA()
SERVER = AUTHORITY.issue_cert("127.0.0.1")
PEM = AUTHORITY.create_child_ca().cert_pem.bytes()


@contextmanager
def secure_site(certificate):
    context, site = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Site()
    certificate.configure_cert(context)
    site.socket = context.wrap_socket(site.socket, server_side=True, do_handshake_on_connect=False)
    with site:
        yield site.page("<h1>Storage</h1>").replace("http:", "https:")


async def hands_with(runtime, site=None, **given):
    return Hands(await HeldSession.start(runtime, "A test", current_caller(given), kind="test"), site)


def written(data):
    Path("trusted.pem").write_bytes(data)
    return Path("trusted.pem")


async def test_a_user_agent_is_in_every_request_and_script(runtime, site):
    hands = await hands_with(runtime, site, user_agent="Kiosk/2 (Macintosh)")
    page = "<a href=/next target=_blank>Next</a><input aria-label=Old value=old><script>tell(navigator.userAgent)</script>"
    await hands.open(page, next="Hello")
    await hands("click", ref='link "Next"')
    assert {visit.headers["User-Agent"] for visit in site.visits} == set(site.told) == {"Kiosk/2 (Macintosh)"}
    assert "/next" in [visit.path for visit in site.visits]
    await hands.held.close()


async def test_an_authority_is_trusted_for_its_own_sites_and_for_that_start_only(runtime):
    authority = written(AUTHORITY.cert_pem.bytes())
    with (
        secure_site(SERVER) as own,
        secure_site(AUTHORITY.issue_cert("nas.test")) as misnamed,
        secure_site(trustme.CA().issue_cert("127.0.0.1")) as foreign,
    ):
        hands = await hands_with(
            runtime, trust_certificate=authority, profile="home", allow_domain="127.0.0.1"
        )
        assert "Storage" in await hands("navigate", url=own)
        assert "Storage" in await hands("fetch", url=own)
        assert "for another host name" in await hands("navigate", url=misnamed)
        assert "certificate_error" in await hands("navigate", url=foreign)
        await hands.held.close()
        hands = await hands_with(runtime, profile="home")
        reply = await hands("navigate", url=own)
        assert "authority that the browser does not know" in reply and "--trust-certificate" in reply
        await hands.held.close()


def self_signed(*names):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=nas")
    dates = datetime(2020, 1, 1), datetime(2999, 1, 1)
    made = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *dates)
    if names:
        made = made.add_extension(x509.SubjectAlternativeName(names), critical=False)
    key_pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return key_pem, made.sign(key, SHA256()).public_bytes(Encoding.PEM)


async def test_a_self_signed_certificate_is_trusted_and_not_a_server_that_only_shows_it(runtime):
    key, pem = self_signed(x509.IPAddress(ip_address("127.0.0.1")))
    impostor = trustme.LeafCert(SERVER.private_key_pem.bytes(), SERVER.cert_chain_pems[0].bytes(), [pem])
    hands = await hands_with(runtime, trust_certificate=written(pem))
    with secure_site(trustme.LeafCert(key, pem, [])) as own, secure_site(impostor) as other:
        assert "Storage" in await hands("navigate", url=own)
        assert "certificate_error" in await hands("navigate", url=other)
    await hands.held.close()


@pytest.mark.parametrize(
    "data",
    [
        ssl.PEM_cert_to_DER_cert(PEM.decode()),
        PEM.decode().replace("\n", "\r\n").encode("utf-16"),
        b"\xef\xbb\xbf" + PEM,
        b"subject=nas\n" + PEM.replace(b"\n", b" \n    "),
        AUTHORITY.cert_pem.bytes() + PEM + SERVER.private_key_pem.bytes(),
    ],
    ids=["der", "utf-16", "bom", "indented", "chain and key"],
)
def test_a_certificate_is_read_however_it_was_saved(data):
    assert TrustedCertificate.read(written(data)).der == ssl.PEM_cert_to_DER_cert(PEM.decode())


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (b"", "holds no certificate"),
        (SERVER.private_key_pem.bytes(), "holds no certificate"),
        (PEM[:300], "holds no certificate"),
        (PEM + trustme.CA().cert_pem.bytes(), "holds 2 unrelated"),
        (SERVER.cert_chain_pems[0].bytes(), "that authority's certificate"),
        (
            AUTHORITY.issue_cert("nas.test", not_after=datetime(2020, 1, 1)).cert_chain_pems[0].bytes(),
            "Renew",
        ),
        (self_signed()[1], "lists no host name"),
    ],
    ids=["empty", "key", "cut", "two", "issued", "expired", "nameless"],
)
def test_a_file_that_names_no_one_sound_certificate_is_refused(data, complaint):
    with pytest.raises(UsageError, match=complaint):
        TrustedCertificate.read(written(data))


@pytest.mark.parametrize("given", [{"user_agent": "Kiosk"}, {"trust_certificate": "nas.pem"}])
async def test_a_browser_that_we_do_not_start_refuses_them(runtime, site, given):
    with pytest.raises(UsageError, match="does not apply to a remote browser"):
        await hands_with(runtime, cdp=site.url, **given)


@pytest.mark.parametrize(
    "written", ["-33.5,151.25", "(-33.5, 151.25)", "33.5°S 151.25°E", "\N{MINUS SIGN}33.5; 151.25"]
)
def test_a_location_is_read_as_maps_give_it(written):
    assert RunOptions(location=written).location == RunOptions(location="-33.5,151.25").location


@pytest.mark.parametrize(
    "given",
    [
        {"location": "Paris"},
        {"location": "151,33"},
        {"location": "48,85,2,35"},
        {"user_agent": "a\r\nCookie: b"},
    ],
)
def test_a_value_that_cannot_work_is_refused(given):
    with pytest.raises(ValidationError, match="write"):
        RunOptions(**given)
