"""What a recording's log says of the secrets that its routine needs."""

from collections.abc import Iterable

from ..protocol.events import Event
from ..protocol.events.recording import RecordingSecret
from ..util.passwords import placeholder


def unstored_secrets(events: Iterable[Event], routine_text: str) -> list[RecordingSecret]:
    """Where a password was typed twice into one field, the later one counts."""
    latest = {each.payload.name: each.payload for each in events if isinstance(each.payload, RecordingSecret)}
    return [secret for name, secret in latest.items() if placeholder(name) in routine_text]


def how_to_store(secret: RecordingSecret) -> str:
    command = f"browser secrets set {secret.name} --domain {secret.domain}"
    if secret.kind == "totp":
        return f"A one-time code works once. Store the site's set-up key with `{command} --totp`."
    return f"The password is not saved. Store it with `{command}`."
