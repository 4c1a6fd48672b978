"""The base of every stored or exchanged record."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    # Schemas are built on first use, so that a command pays only for the records it touches.
    model_config = ConfigDict(frozen=True, defer_build=True)
