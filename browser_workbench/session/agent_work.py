"""The agent as the work of a run."""

from contextlib import AsyncExitStack

from ..agent.loop import Agent
from ..models.factory import open_model
from ..models.model import Model
from ..protocol.events.session import Ending
from ..protocol.options import RunOptions
from .session import Session


class AgentWork:
    """It serves one run, which calls it again for a steer that raced the end."""

    def __init__(self, model: Model | None = None) -> None:
        """Without a model, the run's options choose one."""
        self._model = model
        self._agent: Agent | None = None
        self._opened = AsyncExitStack()

    async def __call__(self, session: Session) -> Ending:
        async def opened(options: RunOptions) -> Model:
            if self._model:
                return self._model
            model = await open_model(options, session.context.caller.environment)
            self._opened.push_async_callback(model.close)
            return model

        if self._agent is None:
            self._agent = Agent(
                opened, session.dispatcher, session, session.limits, None if self._model else session.meter
            )
        return await self._agent.run()

    async def close(self) -> None:
        await self._opened.aclose()
