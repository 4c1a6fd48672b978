"""Events and model requests as plain text: for progress, `browser show` and inspection."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from ..protocol.events import Event
from ..protocol.events.browser import (
    BrowserDownload,
    BrowserLiveUrl,
    BrowserNotice,
    LoginDropped,
    LoginKept,
    LoginNoticed,
)
from ..protocol.events.fanout import HelperEnded, HelperSpawned
from ..protocol.events.inbox import RequestUnattended
from ..protocol.events.model import ContextCompacted, ModelMessage, ModelRetry, ModelWarning
from ..protocol.events.permission import QuestionAnswered, RequestBlocked, SignInAnswered, SignInRequested
from ..protocol.events.routine import RoutineMended, RoutineStep
from ..protocol.events.session import (
    FileAttached,
    SessionCancelled,
    SessionDone,
    SessionFailed,
    SessionFollowup,
    SessionImported,
    SessionInput,
)
from ..protocol.events.tool import ToolFailed, ToolFinished
from ..protocol.messages import (
    AssistantMessage,
    FileMessage,
    Message,
    Thinking,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ..util.passwords import likely_passwords, logins_in, replaced, without_guesses
from ..util.text import one_line, printable
from .inbox import clock_time
from .logins import login_news
from .schedules import schedule_line


def call_text(name: str, arguments: object) -> str:
    return f"{name} {json.dumps(arguments, ensure_ascii=False)}"


def sections(
    system: str, tools: Sequence[ToolDefinition], messages: Sequence[Message]
) -> Iterator[tuple[str, str]]:
    """Each part under a heading, in the order sent."""
    yield "System", system
    yield (
        "Tools",
        "\n\n".join(f"{call_text(tool.name, tool.parameters)}\n{tool.description}" for tool in tools),
    )
    for message in messages:
        if isinstance(message, AssistantMessage):
            parts = (
                call_text(part.name, part.arguments) if isinstance(part, ToolCall) else part.text
                for part in message.parts
                if not isinstance(part, Thinking) or part.text
            )
            yield "Model", "\n".join(parts)
        elif isinstance(message, ToolResult):
            yield f"Reply to {message.name}", message.text + "\n[picture]" * len(message.images)
        elif isinstance(message, FileMessage):
            yield "Attached file", message.text + "\n[picture]" * len(message.images)
        else:
            yield "User", message.text


SAID = (SessionInput, SessionFollowup, QuestionAnswered)


def plain_line(event: Event) -> str | None:
    match event.payload:
        case SessionInput(text=text) | SessionFollowup(text=text):
            return f"> {printable(text)}"
        case FileAttached(path=path, error=error) if error:
            return f"  Could not attach {one_line(path, 400)}: {one_line(error, 400)}"
        case FileAttached(path=path, summary=summary):
            return f"  Attached {one_line(PurePath(path).name)} ({one_line(summary)})"
        case ModelMessage(parts=parts) if (
            message := AssistantMessage(parts=parts)
        ).calls and message.text.strip():
            return printable(message.text.strip())
        case ToolFinished(summary=summary, files=files) if summary:
            return "\n".join([f"  {one_line(summary)}", *(f"  Saved {printable(file)}" for file in files)])
        case ToolFailed(name=name, text=text, code=code) if code != "skipped":
            return f"  {one_line(name)} {one_line(text, 300)}"
        case ModelRetry(error=error, delay_s=delay):
            return f"  {one_line(error)} Trying again in {delay:.0f} s."
        case ContextCompacted(summary=str()):
            return "  Summarised the earlier work to make room"
        case BrowserDownload() as download:
            return f"  {_download_words(download)}"
        case BrowserLiveUrl(live_url=url):
            return f"  Watch live: {one_line(url, 500)}"
        case ModelWarning(text=text) | BrowserNotice(text=text):
            return f"  {one_line(text, 600)}"
        case RequestUnattended(gives_up_ms=ms):
            return f"  Waiting for your answer until {clock_time(ms)}. `browser inbox` shows the request."
        case SignInRequested(site=site):
            return f"  Waiting for you to sign in to {one_line(site)}"
        case SignInAnswered(is_done=is_done):
            return "  Going on after the sign-in" if is_done else "  You did not sign in"
        case LoginNoticed() | LoginKept() | LoginDropped() as news:
            return f"  {login_news(news)}"
        case HelperSpawned(name=name, task=task):
            return f"  Helper {one_line(name)}: {one_line(task)}"
        case HelperEnded(name=name, status=status, result=result):
            return f"  Helper {one_line(name)} {status}: {one_line(result)}"
        case SessionImported(source=source, missing=missing):
            lacking = f", which lacked {one_line(', '.join(missing), 600)}" if missing else ""
            return f"  Imported from {one_line(source)}{lacking}"
        case RequestBlocked(url=url):
            return f"  Blocked {one_line(url)}"
        case RoutineStep(status="skipped", step=step, message=message):
            return f"  Skipped {one_line(step)}: {one_line(message)}"
        case RoutineMended(name=name, diff=diff):
            return f"  The routine {one_line(name)} was mended. Saving this session under its name accepts:\n{printable(diff)}"
        case SessionDone(result=result, unverified=doubt):
            return printable("\n".join(filter(None, (result, doubt)))) or "Done."
        case SessionFailed(error=error):
            return f"Failed: {printable(error)}"
        case SessionCancelled():
            return "Stopped."
    return schedule_line(event.payload)


def _download_words(download: BrowserDownload) -> str:
    name = one_line(download.name) or "a download"
    match download.state:
        case "asking":
            return (
                f"Your browser is asking where to save {name}, or whether to keep it. Answer it there. "
                'For unattended tasks, turn off "Ask where to save each file" in its settings.'
            )
        case "waiting":
            return f"Waiting for {name} to arrive"
        case "lost":
            return f"Lost {name}: {one_line(download.reason, 600)}"
    return f"Saved {printable(', '.join(download.files)) or name}"


class Progress:
    """A printed line cannot be taken back, so likely passwords are left out beforehand."""

    def __init__(self, said: Iterable[Event]) -> None:
        """`said` holds the session's earlier events of the types `SAID`."""
        self._guesses: set[str] = set()
        for event in said:
            self.line(event)

    def line(self, event: Event) -> str | None:
        match event.payload:
            case SessionInput(text=text) | SessionFollowup(text=text) | QuestionAnswered(answer=text):
                self._guesses |= likely_passwords(text)
        line = plain_line(event)
        if line is None or isinstance(event.payload, ToolFinished):  # by then it is known what was typed
            return line
        line = replaced(line, [(login.start, login.end) for login in logins_in(line)], "***")
        return without_guesses(line, self._guesses)
