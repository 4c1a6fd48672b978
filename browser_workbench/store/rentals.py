"""The cloud browsers that we asked for and have not seen stop."""

from dataclasses import asdict, dataclass

from sqlalchemy import select

from .database import Database
from .tables import rentals


@dataclass(frozen=True, slots=True)
class Rental:
    tag: str
    """Our name for it, chosen before the cloud is asked."""
    cloud: str
    browser_id: str | None = None
    """None until the cloud has answered."""


class Rentals:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, rental: Rental) -> None:
        await self._database.write(
            lambda sql: sql.execute(rentals.insert().prefix_with("OR REPLACE"), asdict(rental))
        )

    async def remove(self, tag: str) -> None:
        await self._database.write(lambda sql: sql.execute(rentals.delete().where(rentals.c.tag == tag)))

    async def all(self) -> list[Rental]:
        return await self._database.read(lambda sql: [Rental(*row) for row in sql.execute(select(rentals))])
