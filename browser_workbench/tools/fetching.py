"""One HTTP request under the session's rules, which are applied again at every redirect."""

import asyncio
import socket
from dataclasses import dataclass
from functools import cache
from ssl import VERIFY_X509_PARTIAL_CHAIN, SSLContext

import httpx

from ..browsers.certificates import TrustedCertificate
from ..cdp import CdpError
from ..page.step import browser_fault
from ..policy.guard import blocked
from ..policy.private_network import address_objection
from ..policy.restrictions import covering
from ..protocol.refusals import Refusal
from ..util.attempts import note_input_sent
from ..util.text import one_line
from ..util.urls import host_of, is_loopback, site_of
from .tool import ToolContext

MAX_BYTES = 10 * 1024 * 1024
MAX_REDIRECTS = 5
DEADLINE_S = 30.0


@dataclass(frozen=True, slots=True)
class Fetched:
    url: str
    status: int
    media_type: str
    content: bytes
    encoding: str


async def fetch(context: ToolContext, method: str, url: str, body: str | None, *, signed_in: bool) -> Fetched:
    """With `signed_in`, the browser's cookies go along for as long as the request stays on its site."""
    site = site_of(host_of(url))
    for _ in range(MAX_REDIRECTS + 1):
        url = await context.guard.check_url(url, web_only=True)
        at_home = site_of(host_of(url)) == site
        if method != "GET" and not at_home:
            raise blocked(f"the site wanted the request sent on to {host_of(url)}")
        headers = {"Accept": "application/json, */*;q=0.8", "Accept-Encoding": "gzip"}
        if body is not None:
            is_json = body.lstrip().startswith(("{", "["))
            headers["Content-Type"] = "application/json" if is_json else "application/x-www-form-urlencoded"
        if signed_in and at_home:
            headers |= await _browser_headers(context, url)
        try:
            async with asyncio.timeout(DEADLINE_S):
                fetched, location = await _send(context, method, url, body, headers)
        except TimeoutError:
            raise Refusal("timeout", f"{one_line(url)} took over {DEADLINE_S:g} s.", "Try later.") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            why = one_line(str(error) or type(error).__name__)
            raise Refusal("fetch_failed", f"{one_line(url)} failed ({why}).", "Try `navigate`.") from None
        if location is None:
            return fetched
        url = location
        if fetched.status not in (307, 308):
            method, body = "GET", None
    raise Refusal("fetch_failed", f"the site redirected more than {MAX_REDIRECTS} times.", "Try `navigate`.")


async def _send(
    context: ToolContext, method: str, written: str, body: str | None, headers: dict[str, str]
) -> tuple[Fetched, str | None]:
    host = host_of(written).strip("[]")
    # The host is the one that the rules judged, however else the text of the address might be read.
    url = httpx.URL(written).copy_with(host=host)
    environment = context.caller.environment
    proxy = None if is_loopback(host) else context.options.proxy or environment.proxy_for(str(url))
    addresses = await _checked_addresses(context, url, must_resolve=proxy is None)
    headers = headers | {"Host": url.netloc.decode()}
    async with httpx.AsyncClient(
        verify=_authorities(context), proxy=proxy, trust_env=False, timeout=None
    ) as client:
        # Connecting to the address that was checked leaves a second look-up no chance to give another.
        places = [url] if proxy else [url.copy_with(host=address) for address in addresses]
        for place in places:
            extensions = {"sni_hostname": host} | ({} if method == "GET" else {"trace": _note_sending})
            asked = {"content": body, "headers": headers, "extensions": extensions}
            try:
                async with client.stream(method, place, **asked) as response:  # type: ignore[arg-type]
                    location = (
                        str(url.join(response.headers["Location"]))
                        if response.has_redirect_location
                        else None
                    )
                    content = b"" if location else await _bounded_content(response)
                    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
                    fetched = Fetched(
                        written, response.status_code, media_type, content, response.encoding or "utf-8"
                    )
                    return fetched, location
            except httpx.ConnectError:
                if place is places[-1]:
                    raise
    raise OSError("the host has no address")


async def _note_sending(event: str, _: object) -> None:
    """A connection that was never made has sent nothing."""
    if event.endswith("send_request_headers.started"):
        note_input_sent()


async def _checked_addresses(context: ToolContext, url: httpx.URL, *, must_resolve: bool) -> list[str]:
    host = url.raw_host.decode()
    # Browsers take every name under `localhost` to be this machine, and not all systems do.
    name = "localhost" if host.endswith(".localhost") else host
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        if must_resolve:
            raise Refusal("name_not_resolved", f"{host} is no known host. Check the address.") from None
        return []
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    named = covering(context.guard.named_domains, host_of(str(url))) is not None
    port = url.port or (443 if url.scheme == "https" else 80)
    for address in addresses:
        if objection := address_objection(address, private_allowed=named):
            raise blocked(f"{host} {objection}")
        if context.guard.is_endpoint(address, port):
            raise blocked("that is the browser's own debugging address")
    return addresses


async def _bounded_content(response: httpx.Response) -> bytes:
    content = bytearray()
    async for piece in response.aiter_bytes():
        content += piece
        if len(content) > MAX_BYTES:
            raise Refusal(
                "too_large",
                f"the answer is over {MAX_BYTES >> 20} MB.",
                "Ask for less, or download it with `navigate`.",
            )
    return bytes(content)


async def _browser_headers(context: ToolContext, url: str) -> dict[str, str]:
    try:
        page = await context.driver()
        session = (await page.tab()).session
        cookies = (await session.send("Network.getCookies", {"urls": [url]}))["cookies"]
    except CdpError as error:
        raise browser_fault(error) from error
    sent = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in cookies)
    # The library's complaint about a header that it cannot send would quote the cookie.
    agent = {"User-Agent": page.context.browser.user_agent}
    return agent | ({"Cookie": sent.strip()} if sent and sent.isascii() else {})


def _authorities(context: ToolContext) -> SSLContext:
    named, trusted = context.caller.environment.certificates(), context.options.trust_certificate
    if not trusted:
        return _usual_authorities() if named is True else named
    authorities = httpx.create_ssl_context(trust_env=False) if named is True else named
    authorities.load_verify_locations(cadata=TrustedCertificate.read(trusted).der)
    authorities.verify_flags |= VERIFY_X509_PARTIAL_CHAIN
    return authorities


@cache
def _usual_authorities() -> SSLContext:
    return httpx.create_ssl_context(trust_env=False)
