"""Browsers of a process that outlasts its callers."""

import ssl

import pytest
import trustme
from websockets.asyncio.server import serve

from browser_workbench.browsers.cloud import orphaned_browsers
from browser_workbench.browsers.cloud.api import CloudError
from browser_workbench.browsers.remote import open_socket
from browser_workbench.service.caller import current_caller, current_environment
from browser_workbench.session import pool
from tests.support.clouds import Lexmount


async def test_a_cloud_browser_that_would_not_stop_is_tried_again_after_a_while(
    start, runtime, chromium, tmp_path, monkeypatch
):
    with Lexmount(chromium, tmp_path / "cloud") as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        task = await start(browser=cloud.kind)
        await task("observe")
        cloud.faults = {"describe": 500, "stop": 500}
        await task.held.close()
        with pytest.raises(CloudError, match="could not be stopped"):
            await runtime.forget([task.held.session.session_id])
        assert len(await orphaned_browsers(runtime.store)) == 1  # so doctor and `recover` see it meanwhile
        cloud.faults = {}
        await runtime.browsers.close_unused()
        assert cloud.running == ["b1"]
        monkeypatch.setattr(pool, "_RETRY_STOP_AFTER_S", 0)
        await runtime.browsers.close_unused()
        assert cloud.running == [] and not runtime.browsers.backends


async def test_a_remote_browser_is_trusted_as_its_own_caller_says(tmp_path, monkeypatch):
    async def answer(socket):
        async for _ in socket:
            await socket.send('{"id": 1, "result": {"product": "Chrome/1"}}')

    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with monkeypatch.context() as own:
        own.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        trusting = current_environment()
    async with serve(answer, "127.0.0.1", 0, ssl=tls) as server:
        url = f"wss://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        await (await open_socket(url, trusting)).connection.close()
        with pytest.raises(ssl.SSLCertVerificationError):
            await open_socket(url, current_environment())


async def test_callers_with_other_home_folders_share_one_chromium(runtime, tmp_path, monkeypatch):
    options = await runtime.options(current_caller())
    first = runtime.browsers.backend(options, current_environment())
    monkeypatch.setenv("HOME", str(tmp_path))
    assert runtime.browsers.backend(options, current_environment()) is first
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert runtime.browsers.backend(options, current_environment()) is not first
