"""The user's stored choices."""

from typing import Any

from sqlalchemy import select
from sqlalchemy.dialects.sqlite import insert

from .database import Database
from .tables import settings


class Settings:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> dict[str, Any]:
        return await self._database.read(
            lambda sql: {row.key: row.value for row in sql.execute(select(settings))}
        )

    async def set(self, key: str, value: Any) -> None:
        upsert = insert(settings).values(key=key, value=value)
        change = upsert.on_conflict_do_update(index_elements=["key"], set_={"value": upsert.excluded.value})
        await self._database.write(lambda sql: sql.execute(change))

    async def unset(self, key: str) -> None:
        await self._database.write(lambda sql: sql.execute(settings.delete().where(settings.c.key == key)))
