"""The one host at which a secret may be typed over plain HTTP."""

import pytest

from browser_workbench.policy.secrets import Vault, new_secret
from browser_workbench.protocol.refusals import Refusal
from browser_workbench.service.caller import current_environment
from browser_workbench.util.errors import UsageError
from tests.support.rules import code_of
from tests.support.site import Answer

WIKI = "<secret>wiki</secret>"


async def test_it_holds_for_a_field_and_for_a_sign_in_prompt(sessions, shared_runtime, keep_secret, site):
    await keep_secret("wiki", "plum-Tart-4471", "corp.test")
    host, hands = f"wiki.corp.test:{site.server_port}", await sessions()
    site.page("<input type=password aria-label=Password onchange='tell(value)'>")
    site.routes["/basic"] = lambda visit: (
        "In" if "Authorization" in visit.headers else Answer("", 401, {"WWW-Authenticate": "Basic"})
    )

    async def tried(at):
        await hands("navigate", url=f"http://{at}/")
        typed = await hands.on("Password", "type", text=WIKI, submit=True)
        await hands("navigate", url=f"http://{at}/basic")
        return typed, await hands("dialog", accept=True, text=f"ann:{WIKI}")

    assert all(f"`browser secrets allow-http wiki {host}`" in reply for reply in await tried(host))
    await Vault(shared_runtime.store, current_environment()).allow_http(
        "wiki", f"HTTP://{host.upper()}/login"
    )
    assert [*map(code_of, await tried(f"sub.{host}"))] == ["secret_domain"] * 2
    assert [*map(code_of, await tried(host))] == ["ok"] * 2
    assert site.told == ["plum-Tart-4471"]
    assert {visit.headers["Host"] for visit in site.visits if "Authorization" in visit.headers} == {host}


async def test_it_is_one_exact_host_and_port(store, monkeypatch):
    async def is_typed_at(origin, name="wiki"):
        try:
            return bool(
                await Vault(store, current_environment()).fill(
                    f"<secret>{name}</secret>", origin, password=True
                )
            )
        except Refusal:
            return False

    vault = Vault(store, current_environment())
    await vault.set(
        new_secret("wiki", ["corp.test", "intranet"], "password", http_host="wiki.corp.test"), "a-value"
    )
    assert await is_typed_at("http://wiki.corp.test") and await is_typed_at("https://corp.test")
    for origin in (
        "http://wiki.corp.test:8080",
        "http://corp.test",
        "http://intranet",
        "ftp://wiki.corp.test:80",
    ):
        assert not await is_typed_at(origin), origin
    for written in (
        "*.corp.test",
        "a.corp.test,b.corp.test",
        "corp.test:*",
        "https://corp.test",
        "other.test",
    ):
        with pytest.raises(UsageError, match=r"Name (one|a) host"):
            await vault.allow_http("wiki", written)
    await vault.allow_http("wiki", "intranet:8080")
    assert await is_typed_at("http://intranet:8080") and not await is_typed_at("http://wiki.corp.test")
    await vault.allow_http("wiki", None)
    assert not await is_typed_at("http://intranet:8080")
    for suffix, value in {"": "a-value", "_DOMAIN": "10.0.0.5", "_HTTP_HOST": "10.0.0.5:81"}.items():
        monkeypatch.setenv(f"BROWSER_WORKBENCH_SECRET_NAS{suffix}", value)
    assert await is_typed_at("http://10.0.0.5:81", "nas") and not await is_typed_at("http://10.0.0.5", "nas")
