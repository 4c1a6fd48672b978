"""Browsers rented from Browser Use or Lexmount."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from ...policy.credentials import Credentials, OtherEndpoint
from ...util.errors import UsageError
from ..errors import MissingKey
from ..profiles import Profile, profile_named
from .browser_use import BrowserUse
from .lexmount import Lexmount
from .provider import Cloud, CloudSession

__all__ = [
    "PROVIDERS",
    "Cloud",
    "CloudProfiles",
    "CloudSession",
    "cloud_keys",
    "missing_keys",
    "open_cloud",
    "save_keys",
]

PROVIDERS: dict[str, type[Cloud]] = {"cloud": BrowserUse, "lexmount": Lexmount}


def cloud_keys(kind: str, state_folder: Path) -> dict[str, str]:
    """By the name of its variable, which also names it in the keyring."""
    provider, credentials = PROVIDERS[kind], Credentials(state_folder)

    def saved(name: str) -> str:
        try:
            return credentials.get(name, endpoint=provider.base_url(), variable=name) or ""
        except OtherEndpoint as error:
            raise OtherEndpoint(f"{error} Set {name}, or save the key again.") from None

    return _whole(kind, {name: os.environ.get(name) or saved(name) for name in provider.variables})


def missing_keys(kind: str, state_folder: Path) -> tuple[str, ...]:
    try:
        cloud_keys(kind, state_folder)
    except MissingKey as missing:
        return missing.variables
    except OtherEndpoint:
        return PROVIDERS[kind].variables
    return ()


def save_keys(kind: str, state_folder: Path, typed: Mapping[str, str]) -> None:
    try:
        keys = _whole(kind, typed)
    except MissingKey as missing:
        raise UsageError(
            f"{missing.variables[0]} is empty, or holds characters that no key has. Enter it again."
        ) from None
    for name, key in keys.items():
        Credentials(state_folder).set(name, key, endpoint=PROVIDERS[kind].base_url())


def _whole(kind: str, written: Mapping[str, str]) -> dict[str, str]:
    keys = {name: key.strip() for name, key in written.items()}
    if missing := tuple(
        name for name, key in keys.items() if not (key and key.isascii() and key.isprintable())
    ):
        raise MissingKey(kind, PROVIDERS[kind].name, missing)
    return keys


@asynccontextmanager
async def open_cloud(kind: str, state_folder: Path) -> AsyncIterator[Cloud]:
    cloud = PROVIDERS[kind](await asyncio.to_thread(cloud_keys, kind, state_folder))
    try:
        yield cloud
    finally:
        await cloud.close()


class CloudProfiles:
    def __init__(self, kind: str, state_folder: Path) -> None:
        self._kind, self._state_folder = kind, state_folder

    async def list(self) -> list[Profile]:
        async with open_cloud(self._kind, self._state_folder) as cloud:
            return await cloud.profiles()

    async def create(self, name: str) -> Profile:
        async with open_cloud(self._kind, self._state_folder) as cloud:
            return await cloud.create_profile(name)

    async def delete(self, name: str) -> None:
        async with open_cloud(self._kind, self._state_folder) as cloud:
            await cloud.delete_profile(profile_named(name, await cloud.profiles(), self._kind).id)
