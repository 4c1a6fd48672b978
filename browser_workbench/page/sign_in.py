"""HTTP sign-in. The browser's own prompt would hold the request, and take every click meanwhile."""

from dataclasses import dataclass, field
from functools import partial

from ..cdp import CdpSession, Json
from .browser_prompts import BrowserPrompts, Prompt


@dataclass(frozen=True, slots=True)
class _Login:
    name: str
    password: str = field(repr=False)
    tried: set[str] = field(default_factory=set)
    """The requests that it was given to."""


class SignIn:
    """A challenge is turned down at once, so the page goes on. A login answers it when it comes again."""

    def __init__(self, prompts: BrowserPrompts) -> None:
        self._prompts = prompts
        self._logins: dict[tuple[str, str], _Login] = {}
        """By origin and realm."""

    def watch(self, session: CdpSession) -> None:
        session.on("Fetch.authRequired", partial(self._challenged, session))

    def remember(self, prompt: Prompt, name: str, password: str) -> None:
        self._logins[_place_of(prompt.details)] = _Login(name, password)

    def _challenged(self, session: CdpSession, event: Json) -> None:
        answer = {"requestId": event["requestId"], "authChallengeResponse": self._response_to(event)}
        session.send("Fetch.continueWithAuth", answer)

    def _response_to(self, event: Json) -> Json:
        if self._prompts.is_with_person or event["authChallenge"].get("source") == "Proxy":
            return {"response": "Default"}
        origin, realm = place = _place_of(event)
        login = self._logins.get(place)
        if login and event["requestId"] not in login.tried:
            login.tried.add(event["requestId"])
            return {"response": "ProvideCredentials", "username": login.name, "password": login.password}
        self._logins.pop(place, None)  # more tries could lock the account
        subject = (f"for {realm}" if realm else "") + (", and turned down the last ones" if login else "")
        self._prompts.add(Prompt("sign_in", origin, subject, event))
        return {"response": "CancelAuth"}


def _place_of(event: Json) -> tuple[str, str]:
    return event["authChallenge"]["origin"], event["authChallenge"]["realm"]
