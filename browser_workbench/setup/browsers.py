"""Which browsers a caller can choose, with their profiles and their cloud accounts. None of this starts one."""

from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from ..browsers.backend import offered_backends, open_profiles
from ..browsers.profiles import Profiles
from ..protocol.browsers import BACKENDS, BackendInfo
from ..protocol.environment import Environment
from ..store.store import make_private
from ..util.errors import UsageError

if TYPE_CHECKING:
    from ..browsers.cloud import Cloud


class BrowserSetup:
    """A `name` is one that `--browser` takes. The methods that are not async may wait for the disk or the keyring."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment

    def offered(self) -> list[BackendInfo]:
        return offered_backends(self._environment)

    def profiles(self, name: str) -> Profiles:
        return open_profiles(name, self._environment)

    def missing_keys(self, name: str) -> tuple[str, ...]:
        from ..browsers.cloud import missing_keys

        make_private(self._environment.state_folder)
        return missing_keys(name, self._environment)

    def save_keys(self, name: str, keys: Mapping[str, str]) -> None:
        from ..browsers.cloud import save_keys

        make_private(self._environment.state_folder)
        save_keys(name, self._environment, keys)

    async def rejection(self, name: str) -> str | None:
        """What the cloud says against its keys, if it does not take them."""
        from ..browsers.cloud import CloudError

        try:
            await self.profiles(name).list()
        except CloudError as error:
            if error.code != "unauthorized":
                raise
            return str(error)
        return None

    def cloud(self, name: str) -> AbstractAsyncContextManager["Cloud"]:
        from ..browsers.cloud import open_cloud

        if not BACKENDS[name].keys:
            flags = (
                f"--browser {info.name}" + f" for {info.label}" * (info.label.lower() != info.name)
                for info in BACKENDS.values()
                if info.keys
            )
            raise UsageError(f"Name the cloud: {', or '.join(flags)}.")
        return open_cloud(name, self._environment)

    async def shared_lexmount_url(self) -> str:
        from ..browsers.cloud.lexmount import Lexmount

        async with self.cloud("lexmount") as cloud:
            assert isinstance(cloud, Lexmount)
            return cloud.shared_url
