"""A session's sandbox: it runs each piece of code, and keeps the variables between them."""

from dataclasses import replace

from ...protocol.replies import Reply
from ...protocol.sequences import RunCode
from ...util.redaction import redact
from ..dispatcher import Dispatcher
from .calls import PAGE_METHODS, Calls, Unstoppable
from .kept import keep_variables, take_variables
from .literals import note_passwords_in
from .output_files import OutputFiles
from .report import Report
from .sandbox import Failure, Sandbox

_GONE = "the variables of earlier code are gone"
_ADVICE = {
    "'_Page' object": f"`page` has: {', '.join(sorted([*PAGE_METHODS, 'find']))}.",
    "'Node' object": "A node has .role .name .text .value .url .checked .row .find(). Act on it as in page.click(node).",
}
"""By what an error names."""


class Interpreter:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher, self._context = dispatcher, dispatcher.context
        self._files = OutputFiles(self._context.output)
        self._sandbox: Sandbox | None = None
        self._must_tell = False
        """The variables were lost in a call that gave no reply."""

    async def run(self, wanted: RunCode) -> Reply:
        report = Report(self._context)
        calls = Calls(self._dispatcher, self._files, report, wanted.timeout)
        if self._must_tell:
            report.note(_GONE)
        self._must_tell = True
        try:
            failure = await self._attempt(wanted.code, calls, report)
        except BaseException:
            await self.discard()
            raise
        finally:
            await note_passwords_in(self._context, wanted.code)
        self._must_tell = False
        if failure and failure.is_fatal:
            await self.discard()
            report.note("all variables are gone")
        elif calls.knows_a_secret or redact(wanted.code) != wanted.code:
            await self.discard()
            report.note("all variables were dropped, since the code held a password")
        for named, advice in _ADVICE.items():
            if failure and named in failure.error:
                failure = replace(failure, error=f"{failure.error}. {advice}")
        return await report.reply(failure, self._files.changed)

    async def close(self) -> None:
        saved = await self._sandbox.dump() if self._sandbox else None
        await self.discard()
        if saved:
            keep_variables(self._context.journal.session_id, saved)

    async def _attempt(self, code: str, calls: Calls, report: Report) -> Failure | None:
        if self._sandbox is None:
            self._sandbox = Sandbox()
            await self._sandbox.start(PAGE_METHODS, take_variables(self._context.journal.session_id))
        await report.net.begin()
        try:
            async with self._files.mounted() as mount:
                return await self._sandbox.run(code, calls, self._context.output.path, mount)
        except Unstoppable:
            return Failure("the code would not stop", is_fatal=True)
        finally:
            await report.net.end()

    async def discard(self) -> None:
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            await sandbox.close()
