"""Sends each notice to the channels that the user chose. No task and no channel waits for another."""

import asyncio
import logging
import secrets
from collections import Counter, defaultdict
from collections.abc import Coroutine
from typing import Any

from ...protocol.environment import Environment
from ...protocol.notices import Channel, Notice, SentNotice
from ...store import Store
from ...store.database import now_ms
from ...util.background import in_background, logged
from ...util.errors import WorkbenchError
from ...util.session_bus import remember_bus
from ...views.notices import fit_to_send
from .command import run_command
from .desktop import Desktop
from .errors import NotDelivered
from .history import NoticeHistory
from .settings import LocalNotices
from .throttle import Throttle
from .webhook import post

log = logging.getLogger(__name__)
MOST_QUEUED = 100
UNDER_WAY = "Not delivered yet."
_LAST_DELIVERIES_S = 3
_TEST = Notice(
    kind="test", title="A test notice", text="Notices reach you here.", command="browser notify list"
)


class Notifier:
    def __init__(self, store: Store, environment: Environment) -> None:
        """The service's own `environment` only says where the desktop is."""
        self._environment = environment.model_copy(update={"state_folder": store.folder})
        self._stored, self._history = LocalNotices(store), NoticeHistory(store.folder)
        self._desktop = Desktop(self._environment)
        self._throttle = Throttle(lambda notice: self.start(self._deliver(notice)))
        self._work: set[asyncio.Task[Any]] = set()
        self._turns: dict[Channel, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._queued: Counter[Channel] = Counter()
        self._broken: set[Channel] = set()
        self._in_order, self._saving = asyncio.Lock(), asyncio.Lock()
        self._unsaved: dict[str, SentNotice] = {}

    def send(self, notice: Notice) -> None:
        """Returns at once, and never raises."""
        with logged("Sending a notice"):
            self._throttle.offer(fit_to_send(notice))

    async def test(self, environment: Environment) -> dict[Channel, str]:
        if environment.is_users:
            await asyncio.to_thread(remember_bus, self._environment.state_folder, environment.variables)
        return (await self._deliver(_TEST)).problems

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        """For work that leads to a notice, which the service then waits for before it exits."""
        task = in_background("Sending a notice", work)
        self._work.add(task)
        task.add_done_callback(self._work.discard)

    @property
    def is_busy(self) -> bool:
        return bool(self._work or self._throttle)

    async def close(self) -> None:
        try:
            async with asyncio.timeout(_LAST_DELIVERIES_S):
                while self.is_busy:
                    self._throttle.flush()
                    await asyncio.wait(self._work, return_when=asyncio.FIRST_COMPLETED)
        except TimeoutError:
            for task in self._work:
                task.cancel()
            await asyncio.gather(*self._work, return_exceptions=True)
            await self._save()

    async def _deliver(self, notice: Notice) -> SentNotice:
        async with self._in_order:
            settings = await self._stored.settings()
        channels = [
            each for each in settings.channels if notice.kind != "channel_broken" or each not in self._broken
        ]
        problems = dict.fromkeys(channels, UNDER_WAY)
        sent = SentNotice(id=secrets.token_hex(8), sent_ms=now_ms(), notice=notice, problems=problems)

        async def deliver_to(channel: Channel) -> None:
            try:
                sent.problems[channel] = await self._in_turn(channel, sent)
            except asyncio.CancelledError:
                sent.problems[channel], self._unsaved[sent.id] = "The service stopped first.", sent
                raise
            self._note_outcome(channel, sent)
            await self._save(sent)

        await asyncio.gather(self._save(sent), *map(deliver_to, channels))
        return sent

    async def _in_turn(self, channel: Channel, sent: SentNotice) -> str:
        """Returns the problem, if there was one. A test does not queue, since someone waits for it."""
        if self._queued[channel] >= MOST_QUEUED:
            return f"{MOST_QUEUED} earlier notices were still waiting for it."
        self._queued[channel] += 1
        try:
            async with asyncio.Lock() if sent.notice.kind == "test" else self._turns[channel]:
                await self._send_by(channel, sent)
        except WorkbenchError as error:
            return str(error)
        except Exception as error:  # its words may quote the webhook's address
            return f"Unexpected {type(error).__name__}."
        finally:
            self._queued[channel] -= 1
        return ""

    async def _send_by(self, channel: Channel, sent: SentNotice) -> None:
        settings = await self._stored.settings()  # they may have changed while it waited
        if channel not in settings.channels:
            raise NotDelivered("It was turned off first.")
        match channel:
            case "desktop":
                await self._desktop.show(sent.notice)
            case "webhook":
                await post(sent, self._environment)
            case "command":
                await run_command(settings, sent, self._environment)

    def _note_outcome(self, channel: Channel, sent: SentNotice) -> None:
        """The other channels are told once when one breaks. A server has no desktop, which is no news."""
        problem, was_broken = sent.problems[channel], channel in self._broken
        if not problem:
            self._broken.discard(channel)
        elif channel != "desktop" and sent.notice.kind != "test" and not was_broken:
            self._broken.add(channel)
            title = f"Notices are not reaching your {channel}"
            log.warning("%s. %s", title, problem)
            self.send(Notice(kind="channel_broken", title=title, text=problem, command="browser notify test"))

    async def _save(self, *changed: SentNotice) -> None:
        self._unsaved |= {each.id: each for each in changed}
        async with self._saving:
            unsaved, self._unsaved = [*self._unsaved.values()], {}
            if unsaved:
                with logged("Keeping a notice", OSError):
                    await asyncio.to_thread(self._history.keep, unsaved)
