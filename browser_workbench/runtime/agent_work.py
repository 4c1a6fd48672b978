"""The agent as the work of a run."""

from ..agent.loop import Agent
from ..models.model import Model
from ..models.providers import open_model
from ..protocol.events.session import Ending
from .run import Run


class AgentWork:
    def __init__(self, model: Model | None = None) -> None:
        """Without a model, the run's options choose one."""
        self._model = model

    async def __call__(self, run: Run) -> Ending:
        if self._model is None:
            self._model = await open_model(run.context.options)
            run.context.closers.append(self._model.close)
        return await Agent(self._model, run.dispatcher, run.before_turn).run()
