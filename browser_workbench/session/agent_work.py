"""The agent as the work of a run."""

from weakref import WeakKeyDictionary

from ..agent.loop import Agent
from ..agent.metering import Meter
from ..models.factory import open_model
from ..models.model import Model
from ..protocol.events.session import Ending
from ..protocol.options import RunOptions
from .run import Run

_meters: WeakKeyDictionary[Run, Meter] = WeakKeyDictionary()


def meter_of(run: Run) -> Meter:
    """A run with no agent of its own has one too, for its helpers."""
    if run not in _meters:
        _meters[run] = Meter(run.context.options, meter_of(run.leader) if run.leader else None)
    return _meters[run]


class AgentWork:
    def __init__(self, model: Model | None = None) -> None:
        """Without a model, the run's options choose one."""
        self._model = model
        self._agents: dict[Run, Agent] = {}

    async def __call__(self, run: Run) -> Ending:
        """A steer that races the end calls this again for the same run."""

        async def opened(options: RunOptions) -> Model:
            if self._model:
                return self._model
            model = await open_model(options)
            run.context.closers.append(model.close)
            return model

        if run not in self._agents:
            self._agents[run] = Agent(opened, run.dispatcher, run, None if self._model else meter_of(run))
            run.finished.add_done_callback(lambda _: self._agents.pop(run))
        return await self._agents[run].run()
