"""`browser inbox`, and the commands that answer what it lists."""

import json
import time
from typing import TYPE_CHECKING, Annotated

import typer

from ...protocol.events.permission import (
    Answer,
    PermissionAnswered,
    PermissionRequested,
    QuestionAnswered,
    QuestionAsked,
    Response,
    SignInAnswered,
    SignInRequested,
)
from ...protocol.inbox import InboxEntry
from ...protocol.options import extent_of
from ...util.errors import UsageError, WorkbenchError
from ...util.text import one_line
from ...views import inbox as words
from ..options import AsJson, caller, command, open_client

if TYPE_CHECKING:
    from ...service.client import Client

app = typer.Typer()

RequestId = Annotated[
    str, typer.Argument(metavar="ID", help="A request's id as `browser inbox` shows it, or its session's.")
]
_LONGEST_ANSWER = 100_000
_TEXT_MAY_BEGIN_WITH_A_DASH = {"ignore_unknown_options": True}


@app.command()
@command
async def inbox(as_json: AsJson = False) -> None:
    """List the approvals, questions and sign-ins that tasks wait for."""
    async with open_client() as client:
        entries = await client.inbox.entries()
        if as_json:
            print(json.dumps([*map(words.as_data, entries)]), flush=True)
        else:
            print(_listing(entries) or "Nothing waits for you.", flush=True)
        await client.inbox.mark_shown(entries, caller({}))


@app.command()
@command
async def approve(
    reference: RequestId,
    session: Annotated[
        bool, typer.Option("--session", help="Also allow the like for the rest of this session.")
    ] = False,
    always: Annotated[bool, typer.Option("--always", help="Also allow the like in every task.")] = False,
) -> None:
    """Let a task do what it asks, this once."""
    if session and always:
        raise UsageError("Give --session or --always, not both.")
    extent: Answer = "always" if always else "session" if session else "once"
    async with open_client() as client:
        entry = await _meant(client, reference, "approval", "sign_in")
        if not isinstance(request := entry.request, PermissionRequested):
            if extent != "once":
                raise UsageError(f"{entry.id} is a sign-in, which takes no --{extent}.")
            await _send(
                client,
                entry,
                SignInAnswered(request_id=request.request_id),
                "Told it that you have signed in",
            )
            return
        reply = PermissionAnswered(request_id=request.request_id, kind=request.kind, answer=extent)
        await _send(client, entry, reply, "Approved once" if extent == "once" else "Approved")
        if extent != "once":
            span = (
                "in every task, until `/permissions` revokes it" if always else "for the rest of this session"
            )
            print(f"Also allowed {span}: {one_line(extent_of(request.kind, request.subject), 1000)}.")


@app.command(context_settings=_TEXT_MAY_BEGIN_WITH_A_DASH)
@command
async def deny(
    reference: RequestId, reason: Annotated[str, typer.Argument(help="The model is told this.")] = ""
) -> None:
    """Refuse what a task asks. It goes on without."""
    reason = _checked(reason)
    async with open_client() as client:
        entry = await _meant(client, reference, "approval", "sign_in")
        request = entry.request
        reply: Response = (
            PermissionAnswered(request_id=request.request_id, kind=request.kind, answer="no", reason=reason)
            if isinstance(request, PermissionRequested)
            else SignInAnswered(request_id=request.request_id, is_done=False, reason=reason)
        )
        await _send(client, entry, reply, "Denied")


@app.command(context_settings=_TEXT_MAY_BEGIN_WITH_A_DASH)
@command
async def answer(
    reference: RequestId,
    text: Annotated[str, typer.Argument(help="The answer, or a choice's number. A sign-in takes none.")] = "",
    literal: Annotated[
        bool, typer.Option("--literal", help="Take a number as the answer itself, not as a choice.")
    ] = False,
) -> None:
    """Answer a task's question, or sign in for it."""
    text = _checked(text)
    async with open_client() as client:
        entry = await _meant(client, reference, "question", "sign_in")
        if isinstance(request := entry.request, SignInRequested):
            await _sign_in(client, entry, request, text)
            return
        assert isinstance(request, QuestionAsked)
        if not text:
            raise UsageError(f"The answer is missing.\n{_listing([entry])}")
        choice = None if literal else _choice_numbered(text, request.choices)
        reply = QuestionAnswered(request_id=request.request_id, answer=choice or text)
        # The user's own words are not printed again, since they may hold a password.
        await _send(client, entry, reply, f"Answered “{one_line(choice)}”" if choice else "Answered")


async def _sign_in(client: "Client", entry: InboxEntry, request: SignInRequested, text: str) -> None:
    from ..signing_in import answer_sign_in

    if text:
        raise UsageError(
            f"{entry.id} is a sign-in, which takes no text. `browser answer {entry.id}` shows its page."
        )
    await client.inbox.mark_shown([entry], caller({}))
    await answer_sign_in(client, entry.session_id, request)


def _checked(text: str) -> str:
    if len(text) > _LONGEST_ANSWER:
        raise UsageError(f"That is over {_LONGEST_ANSWER:,} characters. Put it in a file, and name that.")
    return text.strip()


def _choice_numbered(text: str, choices: tuple[str, ...]) -> str | None:
    if not (choices and text.isascii() and text.isdigit()):
        return None
    choice = {str(number): each for number, each in enumerate(choices, 1)}.get(text)
    if text in choices and choice not in (None, text):
        raise UsageError(
            f"{text} is a choice, and also the number of the choice “{one_line(choice or '')}”. "
            "Write the one that you mean, with --literal."
        )
    if choice is None and text not in choices:
        raise UsageError(
            f"The choices are numbered 1 to {len(choices)}. To answer with that number itself, add --literal."
        )
    return choice


async def _meant(client: "Client", reference: str, *types: words.RequestType) -> InboxEntry:
    """The one request that the user can have meant. If there is doubt, it shows them what waits, and raises."""
    caller({}).environment.require_users()
    waiting = await client.inbox.named(reference)
    match [each for each in waiting if words.type_of(each.request) in types]:
        case [entry] if await client.inbox.is_meant_by(reference, entry):
            return entry
        case [entry]:
            raise WorkbenchError(
                "`browser inbox` has not shown you the request that waits now, so nothing was done. "
                f"Read it, and give its own id.\n\n{_listing([entry])}"
            )
        case []:
            raise UsageError(f"That waits for another kind of answer.\n\n{_listing(waiting)}")
        case several:
            raise UsageError(f"Several requests wait there. Give the id of one.\n\n{_listing(several)}")


async def _send(client: "Client", entry: InboxEntry, reply: Response, done: str) -> None:
    if not await client.inbox.answer(entry, reply, caller({})):
        raise WorkbenchError(
            f"The request {entry.id} no longer waits: it has just been answered or given up. "
            "`browser inbox` lists what does."
        )
    print(f"{done}: “{one_line(entry.part or entry.task, 80)}” {words.headline(entry.request)}")
    if shown := words.set_off(words.body(entry.request)):
        print(shown)


def _listing(entries: list[InboxEntry]) -> str:
    return "\n\n".join(words.listed(entry, round(time.time() * 1000)) for entry in entries)
