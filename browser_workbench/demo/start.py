"""Starting the demo as a session."""

from ..runtime.agent_work import AgentWork
from ..runtime.run import Run
from ..runtime.runtime import Given, Runtime
from .script import TASK, ScriptedModel


async def start_demo(runtime: Runtime, shop_url: str, given: Given, *, pace_s: float = 0) -> Run:
    """Whatever browser is set up, it takes a managed one: a cloud could not reach the shop."""
    browser = "headed" if given.get("browser") == "headed" else "headless"
    work = AgentWork(ScriptedModel(shop_url, pace_s))
    return await runtime.start(TASK, {**given, "browser": browser}, work=work, kind="demo")
