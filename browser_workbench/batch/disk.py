"""Stopping a batch before the state folder's disk is full, since a row that cannot write its log is cut off."""

import shutil

from ..store import Store

ROOM_FOR_A_ROW = 2_000_000


def has_room(store: Store, rows: int) -> bool:
    """For so many rows at once."""
    return store.database.path is None or shutil.disk_usage(store.folder).free >= rows * ROOM_FOR_A_ROW


def no_room(store: Store) -> str:
    return (
        f"The disk that holds {store.folder} is nearly full: a row needs {ROOM_FOR_A_ROW // 10**6} MB of "
        "free space there. No result is lost."
    )
