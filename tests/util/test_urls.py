"""The rules judge a URL by its host, so ours must be the one that Chromium connects to."""

import itertools
import json
import re

import pytest

from browser_workbench.util.urls import host_and_port, host_of, is_web, same_site

HOSTS = [
    *("Shop.TEST", "shop.test.", "shop。test", "ｓｈｏｐ．test", "%73hop%2Etest", "sh\top.te\nst", "sh\u00adop.test"),
    *("bücher.test", "xn--bcher-kva.test", "faß.test", "ς.test", "İ.test", "💩.test", "a_b.test", "-a-.test"),
    *("ab--c.test", "aӀb.test", "אב.test", "1אב.test", "a\u200db.test", "a b.test", "a%00.test", "a%2fb.test", "xn--a.test"),
    *("127.1", "2130706433", "0x7f.0.0.1", "0177.0.0.1", "127.0.0.1.", "１２７.０.０.１", "0x", "0", "09.1", "1.2.3.4.5"),
    *("256.0.0.1", "4294967296", "shop.1", "[::1]", "[0:0:0:0:0:0:0:1]", "[2001:DB8::0:1]", "[::1%25lo]", "[::1"),
    *("me:pw@shop.test", "good.test@a@shop.test", "shop.test\\@good.test", "shop.test#@good.test", "shop.test?@a"),
    *("shop.test:0080", "shop.test:", "shop.test:0", "shop.test:65536", "shop.test:8a", "", "a" * 300 + ".test"),
]  # fmt: skip
STARTS = ["http://", "HTTPS:", " \x00ht\ttps:/\\/", "ws://"]
PARSED = """urls => JSON.stringify(urls.map(url => URL.parse(url)).map(url =>
    url ? [url.hostname.replace(/\\.$/, ""), +(url.port || (url.protocol == "https:" ? 443 : 80))] : ["", 0]))"""


async def test_odd_hosts_are_read_as_chromium_reads_them(hands):
    urls = [f"{start}{host}" for start, host in itertools.product(STARTS, HOSTS)]
    await hands.open("<p>Ready")
    tab = await (await hands.held.session.context.driver()).tab()
    answer = await tab.session.send("Runtime.evaluate", {"expression": f"({PARSED})({json.dumps(urls)})"})
    # Chromium escapes a space, and then finds no such host.
    theirs = [
        ("", 0) if re.search("%", host) else (host, port)
        for host, port in json.loads(answer["result"]["value"])
    ]
    assert dict(zip(urls, map(host_and_port, urls), strict=True)) == dict(zip(urls, theirs, strict=True))


@pytest.mark.parametrize(
    "url", ["about:blank", "data:text/html,a", "file:///etc/hosts", "null", "http://a*b.test"]
)
def test_an_address_without_a_usable_host_has_none(url):
    assert host_of(url) == ""


def test_a_host_is_found_whatever_else_the_address_holds():
    assert host_of("https://shop.test/\ud83d") == host_of("socks5://SHOP.test:1080") == "shop.test"
    assert is_web(" " * 500 + "HT\nTP://shop.test") and not any(
        map(is_web, ["http", "httpx://a", "blob:http://a"])
    )


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("shop.co.uk", "tracker.co.uk", False),
        ("shop.co.uk", "api.shop.co.uk:8443", True),
        ("ann.github.io", "bob.github.io", False),
        ("10.0.0.1", "192.168.0.1", False),
    ],
)
def test_a_site_ends_at_its_public_suffix(one, other, is_same):
    assert same_site(f"https://{one}/a", f"http://{other}/b") == is_same
