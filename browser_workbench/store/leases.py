"""Which task holds which tab, for every process to see."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select

from .database import Database, now_ms
from .tables import leases

_FORGOTTEN_AFTER_MS = 30 * 86_400_000


@dataclass(frozen=True, slots=True)
class Lease:
    target_id: str
    context_id: str
    """The profile. Its id is new each time that the browser starts."""
    session_id: str
    epoch: str
    """One task's one connection."""
    place: str
    """Where the task last saw the tab. If it has moved since, the user has taken it over."""
    opened: bool
    """The task opened the tab, and was not given it."""
    expires_ms: int
    working: bool = True
    shown: bool = False
    """The task's current page, which stays for the user to see."""

    @property
    def expired(self) -> bool:
        return self.expires_ms <= now_ms()

    @property
    def in_force(self) -> bool:
        return self.working and not self.expired


class Leases:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def take(self, lease: Lease) -> bool:
        """False if another task is working in the tab."""

        def take_in(sql: Connection) -> bool:
            row = sql.execute(select(leases).where(leases.c.target_id == lease.target_id)).first()
            if row and Lease(*row).in_force and row.session_id != lease.session_id:
                return False
            sql.execute(leases.insert().prefix_with("OR REPLACE"), asdict(lease))
            return True

        return await self._database.write(take_in)

    async def update(self, epoch: str, places: Mapping[str, str], shown: str, **values: object) -> set[str]:
        """Change an epoch's leases, and return the tabs that it still holds."""

        def update_in(sql: Connection) -> set[str]:
            held = leases.update().where(leases.c.epoch == epoch)
            for target_id, place in places.items():
                sql.execute(held.where(leases.c.target_id == target_id).values(place=place))
            changed = held.values(**values, shown=leases.c.target_id == shown)
            return set(sql.scalars(changed.returning(leases.c.target_id)))

        return await self._database.write(update_in)

    async def drop(self, epoch: str, target_ids: Collection[str]) -> set[str]:
        """Returns those that the epoch still held."""
        held = (leases.c.epoch == epoch) & leases.c.target_id.in_(target_ids)
        change = leases.delete().where(held).returning(leases.c.target_id)
        return await self._database.write(lambda sql: set(sql.scalars(change)))

    async def all(self, context_id: str | None = None) -> list[Lease]:
        query = select(leases).where(leases.c.context_id == context_id) if context_id else select(leases)
        return await self._database.read(lambda sql: [Lease(*row) for row in sql.execute(query)])

    async def forget_old(self) -> None:
        change = leases.delete().where(leases.c.expires_ms < now_ms() - _FORGOTTEN_AFTER_MS)
        await self._database.write(lambda sql: sql.execute(change))
