"""Giving the model the files that the user names with `@`."""

import asyncio
import logging
from dataclasses import replace
from pathlib import Path

from ..protocol.events import Event, Payload
from ..protocol.events.fanout import BatchPlanned
from ..protocol.events.model import ModelMessage
from ..protocol.events.permission import QuestionAnswered, QuestionAsked
from ..protocol.events.session import FileAttached, SessionFollowup, SessionImported, SessionInput
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..protocol.sessions import SessionRecord
from ..tools.dispatcher import Dispatcher
from ..tools.groups.workspace import ReadFile, read_file
from ..tools.processes import SHOWN
from ..tools.tool import Tool, ToolContext
from ..tools.workspace import reading, search
from ..tools.workspace.excerpts import MOST_PICTURES, Excerpt, Extent, Listing
from ..util.errors import WorkbenchError
from ..util.mentions import Mention, mentions_in
from ..util.text import one_line

log = logging.getLogger(__name__)
_ONLY_ITS_START = "\n(this is only its start: call `read_file` with its path to go on)"
MOST_FILES = 20
_MESSAGE_CHARACTERS = 4 * SHOWN
_MESSAGE_PICTURES = 8
"""For all the files of one message."""
_READ: tuple[type[Payload], ...] = (
    SessionInput,
    SessionFollowup,
    QuestionAsked,
    QuestionAnswered,
    FileAttached,
)


class Attachments:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._context = dispatcher, dispatcher.context
        self._session: SessionRecord | None = None
        self._seq = self._settled = 0
        """The last event that was read, and the last whose words are dealt with."""
        self._choices: set[str] = set()
        self._attached: set[Path] = set()

    async def take(self) -> None:
        """Logs the files of whatever the user has said that the model has yet to read."""
        session = self._session or await self._begin()
        if session.kind == "helper":  # a model wrote its task and its steers
            return
        while events := await self._context.journal.read(self._seq, types=_READ):
            for event in events:
                self._note(event.payload)
            for event in events:
                if event.seq > self._settled and "@" in (words := await self._users_words(event, session)):
                    await self._attach_all(event, words)
            self._seq = events[-1].seq

    async def _begin(self) -> SessionRecord:
        """An imported log's words are not the user's, and a file is read once, not on each resume."""
        store, session_id = self._context.store, self._context.journal.session_id
        for event in await store.events.read(session_id, types=(SessionImported,), last=1):
            self._seq = event.seq
        for event in await store.events.read(session_id, self._seq, types=(ModelMessage,), last=1):
            self._settled = event.seq
        self._session = await store.sessions.find(session_id)
        return self._session

    def _note(self, payload: Payload) -> None:
        if isinstance(payload, QuestionAsked):
            self._choices.update(payload.choices)
        elif isinstance(payload, FileAttached):
            self._settled = max(self._settled, payload.said_seq)
            if not payload.error:
                self._attached.add(path := Path(payload.path))
                self._context.guard.named_files.add(path)
                self._offer_reading()

    async def _users_words(self, event: Event, session: SessionRecord) -> str:
        """The input of other kinds of session is a title that the program made, with values in it."""
        match event.payload:
            case SessionFollowup(text=text):
                return text
            case QuestionAnswered(answer=answer) if answer not in self._choices:
                return answer
            case SessionInput(text=text) if session.kind == "agent":
                return text
            case SessionInput() if session.kind == "row" and session.parent_id:
                # The user wrote the batch's template. The row's cells came from anywhere.
                plans = await self._context.store.events.read(
                    session.parent_id, types=(BatchPlanned,), last=1
                )
                return "".join(
                    each.payload.plan.get("task") or ""
                    for each in plans
                    if isinstance(each.payload, BatchPlanned)
                )
        return ""

    async def _attach_all(self, said: Event, words: str) -> None:
        locate = self._context.guard.file_access.locate
        found = await asyncio.to_thread(mentions_in, words, locate)
        # In a template, `@{name}.pdf` stands for a path that a cell chooses.
        mentions = [
            *{each.written: each for each in found if each.exists or "{" not in each.written}.values()
        ]
        files: list[FileAttached] = []
        for index, mention in enumerate(mentions[:MOST_FILES]):
            room = _MESSAGE_CHARACTERS - sum(len(each.text) for each in files)
            extent = Extent(
                characters=min(SHOWN, room // (min(len(mentions), MOST_FILES) - index)),
                pictures=min(MOST_PICTURES, _MESSAGE_PICTURES - sum(len(each.images) for each in files)),
            )
            files.append(await self._attach(said.seq, mention, extent))
        if rest := mentions[MOST_FILES:]:
            error = f"a message attaches {MOST_FILES} files, so those from this one on were left out ({len(rest)})."
            files.append(FileAttached(said_seq=said.seq, path=rest[0].written, error=error))
        if files:
            await self._context.journal.record(*files)

    async def _attach(self, said_seq: int, mention: Mention, extent: Extent) -> FileAttached:
        guard, journal = self._context.guard, self._context.journal
        if not mention.exists:
            error = f"there is no such file. Check its name, or its path from {guard.file_access.working}."
            return FileAttached(said_seq=said_seq, path=mention.written, error=error)
        try:
            if (named := guard.file_access.locate(mention.written)).is_file():
                guard.named_files.add(named)  # a hidden one still needs permission: the words may be pasted
            path = await guard.check_path(mention.written)
            excerpt = await self._excerpt(path, extent)
        except Refusal as refusal:
            return FileAttached(said_seq=said_seq, path=mention.written, error=refusal.cause)
        except WorkbenchError:
            raise
        except Exception as error:  # or else every resume would fail on the same file
            log.exception("Attaching a file failed")
            return FileAttached(
                said_seq=said_seq, path=mention.written, error=one_line(f"{type(error).__name__}: {error}")
            )
        return FileAttached(
            said_seq=said_seq,
            path=str(path),
            summary=excerpt.summary + "; the agent can read the rest" * excerpt.is_cut,
            text=excerpt.text + _ONLY_ITS_START * excerpt.is_cut,
            wording=excerpt.wording + (_ONLY_ITS_START,) * excerpt.is_cut,
            is_table=excerpt.is_table,
            images=tuple([await journal.keep(each.data, ".jpg", kind="image") for each in excerpt.images]),
        )

    async def _excerpt(self, path: Path, extent: Extent) -> Excerpt:
        environment = self._context.caller.environment
        if not path.is_dir():
            return await reading.excerpt_of(path, extent, environment)
        names, _ = await search.find(environment, self._context.guard.file_access, path, None)
        listing = Listing(extent)
        listing.remark(
            "a folder; `read_file` reads each of its files" if names else "a folder with no visible file"
        )
        if not all(listing.add(number, name) for number, name in enumerate(names, 1)):
            listing.remark("`list_files` shows the rest")
        return replace(listing.excerpt("the names of its files"), is_cut=False)

    def _offer_reading(self) -> None:
        """Without the rest of its group. A bounded run has no file tools, so there it reads only these files."""
        if tool := self._dispatcher.tools.get(ReadFile.tool):
            if tool.group != "core":
                self._dispatcher.add([replace(tool, group="core")])
        else:
            self._dispatcher.add([Tool(ReadFile, self._read_attached, read_only=True)])

    async def _read_attached(self, context: ToolContext, wanted: ReadFile) -> Reply:
        if not any(map(context.guard.file_access.locate(wanted.path).is_relative_to, self._attached)):
            raise Refusal(
                "not_attached", "in bounded mode, only the files that the user attached can be read."
            )
        return await read_file(context, wanted)
