"""A POST of JSON to the user's address. That often holds a token, so it is a credential, and no message quotes it."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

from ...policy.credentials import Credentials
from ...protocol.base import Record
from ...protocol.environment import Environment
from ...protocol.notices import SentNotice
from ...util.errors import UsageError
from ...util.urls import host_of, is_loopback, is_web
from ...views.notices import as_chat_text
from .errors import NotDelivered

CREDENTIAL = "notices:webhook"
LONGEST_URL = 4000
TIMEOUT_S = 10
RETRY_AFTER_S = (2, 10, 45)
"""Long enough in all for the network to come back after a sleep."""
_LONGEST_PAUSE_S = 120
_PASSING = (408, 425, 429)


class Webhook(Record):
    """With the way to it that the user's variables gave when they set it."""

    url: str
    proxy: str | None = None
    certificates: dict[str, str]

    @classmethod
    def checked(cls, written: str, environment: Environment) -> "Webhook":
        import httpx

        url = written.strip()
        try:
            is_usable = is_web(url) and url.isprintable() and " " not in url and bool(httpx.URL(url).host)
        except (httpx.InvalidURL, ValueError):
            is_usable = False
        if not is_usable or not host_of(url) or len(url) > LONGEST_URL:
            raise UsageError(
                f"That is not a webhook's address. Give one that starts with https:// or http://, "
                f"with no spaces and up to {LONGEST_URL:,} characters."
            )
        return cls(
            url=url,
            proxy=None if is_loopback(host_of(url)) else environment.proxy_for(url),
            certificates={
                name: str(environment.path(environment.get(name)))
                for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")
                if environment.get(name)
            },
        )


def payload_of(sent: SentNotice) -> dict[str, object]:
    """`text` is for a chat. The keys before it are as they were, for a program."""
    notice = sent.notice
    return {
        "id": sent.id,
        "time": datetime.fromtimestamp(sent.sent_ms / 1000, UTC).isoformat(timespec="seconds"),
        "kind": notice.kind,
        "title": notice.title,
        "message": notice.text,
        "command": notice.command,
        "session_id": notice.session_id,
        "schedule": notice.schedule,
        "text": as_chat_text(notice),
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _saved(state: Path) -> Webhook:
    return Webhook.model_validate_json(Credentials(state).get(CREDENTIAL, saved=True) or "")


async def post(sent: SentNotice, service: Environment) -> None:
    """A test is tried once, since someone waits for it."""
    webhook = await asyncio.to_thread(_saved, service.state_folder)
    for pause_s in () if sent.notice.kind == "test" else RETRY_AFTER_S:
        try:
            return await _post_once(webhook, sent, service)
        except _PassingFault as fault:
            await asyncio.sleep(min(max(pause_s, fault.retry_after_s), _LONGEST_PAUSE_S))
    return await _post_once(webhook, sent, service)


class _PassingFault(NotDelivered):
    def __init__(self, message: str, retry_after_s: int = 0) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


async def _post_once(webhook: Webhook, sent: SentNotice, service: Environment) -> None:
    import httpx

    try:
        verify = service.model_copy(update={"variables": webhook.certificates}).certificates()
        client = await asyncio.to_thread(  # it reads the certificates
            httpx.AsyncClient, proxy=webhook.proxy, verify=verify, trust_env=False, timeout=None
        )
        # Streamed, so that the answer's body is never read.
        request = client.stream("POST", webhook.url, json=payload_of(sent), follow_redirects=False)
        async with asyncio.timeout(TIMEOUT_S), client, request as answer:
            status, retry_after = answer.status_code, answer.headers.get("retry-after", "")
    except TimeoutError:
        raise _PassingFault(f"The server did not answer in {TIMEOUT_S} seconds.") from None
    except (httpx.HTTPError, OSError, ValueError, ImportError) as error:
        why = "its certificate is not trusted" if "CERTIFICATE" in str(error) else type(error).__name__
        raise _PassingFault(f"The server could not be reached: {why}.") from None
    if status >= 500 or status in _PASSING:
        raise _PassingFault(
            f"The server answered {status}.", int(retry_after) if retry_after.isdecimal() else 0
        )
    if status >= 300:
        hint = "Redirects are not followed, so give" if status < 400 else "Check the address, and give"
        raise NotDelivered(f"The server answered {status}. {hint} the right one to `browser notify webhook`.")
