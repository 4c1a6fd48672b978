"""What the user was asked, and what they answered."""

from typing import Literal

from .base import Payload

Answer = Literal["once", "session", "always", "no"]
GrantSource = Literal["option", "unrestricted", "always", "session"]


class _Asking(Payload):
    request_id: str
    call_id: str | None = None
    """The call that waits for the answer, if it has sent no input yet."""


class PermissionRequested(_Asking):
    type = "permission.requested"
    kind: str
    subject: str = ""
    """What a lasting grant would cover within the kind, such as one site. Empty for the whole kind."""
    detail: str
    """Exactly what would run."""


class PermissionAnswered(Payload):
    type = "permission.answered"
    request_id: str
    kind: str
    answer: Answer
    reason: str = ""


class PermissionGranted(Payload):
    """A run's first use of a permission that it held without asking."""

    type = "permission.granted"
    kind: str
    subject: str = ""
    source: GrantSource


class PermissionRefused(Payload):
    """No one could be asked, or the mode forbids it."""

    type = "permission.refused"
    kind: str
    subject: str = ""
    detail: str


class RequestBlocked(Payload):
    """A page tried to load a document that the rules forbid."""

    type = "request.blocked"
    url: str
    reason: str


class PublicPageRead(Payload):
    """A session's first. From here on, the agent needs `site` for a private address that was not named."""

    type = "permission.public_page_read"
    host: str


class QuestionAsked(_Asking):
    type = "question.asked"
    question: str
    choices: tuple[str, ...] = ()


class QuestionAnswered(Payload):
    type = "question.answered"
    request_id: str
    answer: str


class SignInRequested(_Asking):
    """The run has met a sign-in page. `Browsers.show_sign_in` puts that before the user."""

    type = "sign_in.requested"
    site: str
    reason: str = ""
    """The agent's words, or the routine's step."""
    profile: str = ""
    """The one in which the login will last, if any."""


class SignInAnswered(Payload):
    """Closing the window answers too."""

    type = "sign_in.answered"
    request_id: str
    is_done: bool = True
    reason: str = ""
    """Why the user would not sign in."""


class RequestWithdrawn(Payload):
    """The call that asked was stopped before its answer came."""

    type = "request.withdrawn"
    request_id: str


Request = PermissionRequested | QuestionAsked | SignInRequested
Response = PermissionAnswered | QuestionAnswered | SignInAnswered
RESPONSE_TO: dict[str, type[Response]] = {
    PermissionRequested.type: PermissionAnswered,
    QuestionAsked.type: QuestionAnswered,
    SignInRequested.type: SignInAnswered,
}
