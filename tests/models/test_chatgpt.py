"""Sign in with ChatGPT, against loopback stand-ins for its token and model servers."""

import asyncio
import json
import ssl
import threading
import time
from urllib.parse import parse_qsl, urlsplit

import httpx
import jwt
import pytest
import trustme
from pydantic_ai.providers import openai_chatgpt

from browser_workbench.models.catalog import Listed, list_models
from browser_workbench.models.factory import open_model, sign_in_to_chatgpt, try_choice
from browser_workbench.models.keys import ProviderKey
from browser_workbench.models.model import ModelError, Request, RetryableError, ignore_delta
from browser_workbench.models.providers import PROVIDERS
from browser_workbench.protocol.messages import (
    AssistantMessage,
    ToolCall,
    ToolDefinition,
    ToolResult,
    UserMessage,
)
from browser_workbench.protocol.options import RunOptions
from browser_workbench.service.caller import current_environment
from browser_workbench.util.errors import UsageError, WorkbenchError
from tests.support.agents import without_proxies
from tests.support.chat import call, json_answer
from tests.support.providers import ProviderServer
from tests.support.waiting import until


def our_key():
    return ProviderKey(PROVIDERS["chatgpt"], current_environment())


def token(seconds, **claims):
    return jwt.encode({"exp": int(time.time() + seconds)} | claims, None, "none")


class Issuer:
    """Each refresh token works once. The first access token has already expired."""

    def __init__(self, server):
        self.server, self.asked, self.grants = server, {}, []
        self.refresh_token, self.may_refresh = None, threading.Event()
        self.may_refresh.set()

    def __call__(self, visit):
        form = dict(parse_qsl(visit.body.decode()))
        self.grants.append(form["grant_type"])
        self.may_refresh.wait()
        refreshing = form["grant_type"] == "refresh_token"
        if refreshing and form["refresh_token"] != self.refresh_token:
            return json_answer({"error": "refresh_token_reused"}, 400)
        self.refresh_token = f"refresh-{len(self.grants)}"
        access = token(3600 if refreshing else -1)
        self.server.key = access if refreshing else "none yet"
        identity = token(
            3600, iss="https://auth.openai.com", aud="issued", sub="ada", nonce=self.asked["nonce"]
        )
        tokens = {"access_token": access, "refresh_token": self.refresh_token, "id_token": identity}
        return json_answer(tokens | {"scope": self.asked["scope"]})

    async def sign_in(self, **callback):
        shown = asyncio.get_running_loop().create_future()
        signing_in = asyncio.create_task(sign_in_to_chatgpt(shown.set_result, None, current_environment()))
        self.asked = dict(parse_qsl(urlsplit(await shown).query))
        async with httpx.AsyncClient(transport=httpx.AsyncHTTPTransport(retries=8)) as browser:
            await browser.get(self.asked["redirect_uri"], params={"state": self.asked["state"]} | callback)
        await signing_in


@pytest.fixture
def issuer(site, monkeypatch, tmp_path):
    without_proxies(monkeypatch)
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    server = ProviderServer("chatgpt")
    server.socket, server.url = (
        tls.wrap_socket(server.socket, server_side=True),
        server.url.replace("http", "https"),
    )
    monkeypatch.setattr(openai_chatgpt, "_TOKEN_URL", site.page(Issuer(server), "/token") + "?delay=100")
    with server:
        yield site.routes["/token"]


async def test_rivals_share_one_refresh_and_the_new_token_is_kept(issuer):
    await issuer.sign_in(code="granted", client_id="issued")
    assert our_key().source == "saved"
    issuer.server.script(*["ok"] * 3)
    await asyncio.gather(
        *(try_choice(RunOptions(**issuer.server.given), current_environment()) for _ in range(3))
    )
    assert issuer.grants == ["authorization_code", "refresh_token"] and len(issuer.server.requests) == 3
    assert json.loads(our_key().stored())["refresh_token"] == issuer.refresh_token

    our_key().forget()
    with pytest.raises(UsageError, match="browser auth login chatgpt"):
        await try_choice(RunOptions(**issuer.server.given), current_environment())


async def test_a_cancel_during_a_refresh_does_not_lose_the_new_token(issuer):
    await issuer.sign_in(code="granted", client_id="issued")
    issuer.may_refresh.clear()
    asking = asyncio.create_task(try_choice(RunOptions(**issuer.server.given), current_environment()))
    await until(lambda: "refresh_token" in issuer.grants)
    asking.cancel()
    issuer.may_refresh.set()
    await asyncio.wait([asking])
    assert json.loads(our_key().stored())["refresh_token"] == issuer.refresh_token


async def test_a_revoked_sign_in_fails_at_once(issuer):
    await issuer.sign_in(code="granted", client_id="issued")
    issuer.refresh_token = "another"
    with pytest.raises(ModelError, match="browser auth login chatgpt") as raised:
        await try_choice(RunOptions(**issuer.server.given), current_environment())
    assert not isinstance(raised.value, RetryableError)
    with pytest.raises(ModelError, match="browser auth login chatgpt"):
        await list_models("chatgpt", issuer.server.url, current_environment())


async def test_the_accounts_own_models_are_listed(issuer):
    await issuer.sign_in(code="granted", client_id="issued")
    issuer.server.routes["/v1/models"] = {
        "models": [
            {"slug": "gpt-6-luna", "visibility": "list", "context_window": 272_000},
            {"slug": "reviewer", "visibility": "hide"},
            {"slug": "gpt-6.2-sol", "visibility": "list"},
        ]
    }
    listed = await list_models("chatgpt", issuer.server.url, current_environment())
    assert listed == [Listed("gpt-6-luna", True, 272_000), Listed("gpt-6.2-sol", True)]


async def test_tools_go_in_a_namespace_and_so_do_another_models_calls(issuer):
    await issuer.sign_in(code="granted", client_id="issued")
    tools = [ToolDefinition(name="look", description="Looks.", parameters={"type": "object"})]
    history = [UserMessage(text="Go"), AssistantMessage(parts=(ToolCall(id="a", name="look", arguments={}),))]
    issuer.server.script(call("look"), call("look"))
    model = await open_model(RunOptions(**issuer.server.given), current_environment())
    for _ in range(2):
        history.append(ToolResult(call_id=history[-1].calls[0].id, name="look", text="ok"))
        history.append((await model.respond(Request("Rules", history, tools), ignore_delta)).message)
    await model.close()
    assert [each.name for each in history[-1].calls] == ["look"] and not issuer.server.rejected


async def test_a_declined_sign_in_saves_nothing(issuer):
    with pytest.raises(WorkbenchError, match="access_denied"):
        await issuer.sign_in(error="access_denied")
    assert our_key().source is None
