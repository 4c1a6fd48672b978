"""Which sessions are live, and which have ended since the user last looked."""

import json
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from ..protocol.activity import HELD_KINDS, Activity, ActivityState
from ..protocol.events.permission import PermissionRequested, QuestionAsked, SignInRequested
from ..protocol.sessions import SessionRecord
from .database import Database, now_ms
from .requests import Requests
from .tables import settings

_SEEN = "seen"
"""A setting: `until` a time, and by session the time of the ending that was `opened` or `dismissed`."""
_NEWS_FOR_MS = 30 * 86_400_000
_FIRST_NEWS_MS = 7 * 86_400_000
"""For a user who has never looked."""
_MOST_ENDED = 100
_LONGEST_DETAIL = 1000
_COLUMNS = (
    "own.id, own.parent_id, own.kind, own.task, own.status, own.last_seq, own.created_ms, own.updated_ms"
)
_ENDING = """(
    SELECT payload FROM events INDEXED BY events_by_type
    WHERE session_id = {} AND type IN ('session.done', 'session.failed') ORDER BY seq DESC LIMIT 1
)"""
_LIVE = f"""
    SELECT {_COLUMNS}, started_ms, parent.kind = 'schedule' OR parent.status != 'running', (
        SELECT type FROM events INDEXED BY events_by_type WHERE session_id = own.id
        AND type IN ('session.started', 'session.paused', 'session.unpaused') ORDER BY seq DESC LIMIT 1
    ) = 'session.paused'
    FROM runs CROSS JOIN sessions AS own ON own.id = session_id LEFT JOIN sessions AS parent ON parent.id = own.parent_id
    WHERE ended_ms IS NULL AND own.kind != 'schedule' ORDER BY started_ms DESC"""
# The user stopped what is cancelled, and a session that another program drove has no result of its own.
_ENDED = f"""
    SELECT {_COLUMNS}, (SELECT max(ended_ms) FROM runs WHERE session_id = own.id) AS at, {_ENDING.format("own.id")}
    FROM sessions AS own
    WHERE parent_id IS NULL AND status IN ('done', 'failed') AND updated_ms > :oldest AND at > :oldest
    AND kind NOT IN {("schedule", "demo", *HELD_KINDS)} AND (at > :until OR status = 'failed')
    ORDER BY at DESC"""
_SCHEDULES = f"""
    WITH counted AS (
        SELECT own.id AS schedule, run.id AS last, max(run.updated_ms) AS at, count(*) AS runs,
        sum(run.status = 'failed') AS failed
        FROM sessions AS own CROSS JOIN sessions AS run ON run.parent_id = own.id
        WHERE own.parent_id IS NULL AND own.kind = 'schedule' AND run.status IN ('done', 'failed')
        AND run.updated_ms > max(:until, coalesce(json_extract(:opened, '$."' || own.id || '"'), 0))
        GROUP BY own.id
    )
    SELECT {_COLUMNS}, at, {_ENDING.format("last")}, runs, failed
    FROM counted JOIN sessions AS own ON own.id = schedule"""


def _seen_in(sql: Connection) -> dict[str, Any]:
    seen = sql.scalar(select(settings.c.value).where(settings.c.key == _SEEN)) or {}
    until = min(
        max(seen.get("until", now_ms() - _FIRST_NEWS_MS), now_ms() - _NEWS_FOR_MS), now_ms()
    )  # the clock may have gone back
    return {"opened": {}, "dismissed": {}} | seen | {"until": until}


def _outcome(ending: dict[str, Any]) -> str:
    return str(ending.get("error") or ending.get("result") or "")[:_LONGEST_DETAIL]


def _asked(request: object) -> str:
    match request:
        case PermissionRequested(kind=kind, detail=detail):
            return f"Allow {kind}? {detail}"
        case SignInRequested(site=site):
            return f"Sign in to {site}"
    assert isinstance(request, QuestionAsked)
    return request.question


class Activities:
    def __init__(self, database: Database, requests: Requests) -> None:
        self._database, self._requests = database, requests

    async def all(self) -> list[Activity]:
        """What needs the user comes first, and within each state the newest."""
        order = ("waiting", "paused", "interrupted", "running", "finished")
        found = [*await self._live(), *await self._database.read(self._ended_in)]
        return sorted(found, key=lambda each: (order.index(each.state), -each.at_ms))

    async def mark_seen(
        self, session_ids: Iterable[str] = (), *, until_ms: int = 0, dismiss: bool = False
    ) -> None:
        """These sessions' endings, and all up to a time. An interruption is shown until it is dismissed."""

        def mark_in(sql: Connection) -> None:
            seen, now = _seen_in(sql), now_ms()
            until, marked = max(seen["until"], until_ms), dict.fromkeys(session_ids, now)
            opened, dismissed = seen["opened"] | marked, seen["dismissed"] | (marked if dismiss else {})
            value = {
                "until": until,
                "opened": {each: at for each, at in opened.items() if at > until},
                "dismissed": {each: at for each, at in dismissed.items() if at > now - _NEWS_FOR_MS},
            }
            upsert = insert(settings).values(key=_SEEN, value=value)
            sql.execute(upsert.on_conflict_do_update(index_elements=["key"], set_={"value": value}))

        await self._database.write(mark_in)

    async def _live(self) -> list[Activity]:
        rows = await self._database.rows(_LIVE, {})
        records = {row[0]: SessionRecord(*row[:8]) for row in rows}
        tasks = {row[0]: row[8:] for row in rows if row[1] is None or row[9]}
        asking: dict[str | None, tuple[int, str]] = {}
        for event in await self._requests.pending() if rows else ():
            asker: str | None = event.session_id
            while asker not in tasks and asker in records:
                asker = records[asker].parent_id
            words = _asked(event.payload)
            asking.setdefault(asker, (event.ts_ms, words[:_LONGEST_DETAIL]))
        return [
            Activity(records[each], "waiting", *asking[each])
            if each in asking
            else Activity(records[each], "paused" if is_paused else "running", started_ms)
            for each, (started_ms, _, is_paused) in tasks.items()
        ]

    def _ended_in(self, sql: Connection) -> list[Activity]:
        seen, found = _seen_in(sql), list[Activity]()
        values = {
            "until": seen["until"],
            "oldest": now_ms() - _NEWS_FOR_MS,
            "opened": json.dumps(seen["opened"]),
        }
        for *columns, at_ms, payload in sql.exec_driver_sql(_ENDED, values):
            ending = json.loads(payload or "{}")
            session = SessionRecord(*columns, bool(ending.get("unverified")))  # type: ignore[call-arg]
            state: ActivityState = (
                "interrupted" if ending.get("reason") in ("interrupted", "unanswered") else "finished"
            )
            looked_ms = (
                seen["dismissed"].get(session.id, 0)
                if state == "interrupted"
                else max(seen["until"], seen["opened"].get(session.id, 0))
            )
            if at_ms > looked_ms and len(found) < _MOST_ENDED:
                found.append(Activity(session, state, at_ms, _outcome(ending)))
        for *columns, at_ms, payload, runs, failed in sql.exec_driver_sql(_SCHEDULES, values):
            outcome = _outcome(json.loads(payload or "{}"))
            found.append(Activity(SessionRecord(*columns), "finished", at_ms, outcome, runs, failed))
        return found
