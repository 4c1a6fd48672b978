"""Records a task with `browser routine record`, while a scripted person does it in the window."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from browser_workbench.service.action_words import page_tools
from browser_workbench.service.step_words import Step, split_steps, steps_of
from tests.support.desk import with_debugging_port
from tests.support.running import display

from . import packages
from .person import Person
from .runner import Runner
from .task import A, Output, Task
from .workbench import pairs


class TeachingRunner(Runner[A]):
    taught = True

    def record(self, task: Task[A], routine: Path) -> Output:
        packages.debian("xvfb", "xdotool")
        tools, workbench = page_tools(), self.workbench
        opening, *steps = (
            step for line in split_steps(self.steps(task), [*tools]) for step in steps_of(line, tools)
        )
        chromium, address = with_debugging_port(workbench.chromium, workbench.folder)
        words = ["routine", "record", str(routine), opening["url"], f"--chromium={chromium}"]
        words += [*pairs("--param", task.recorded), *self.options(task)]
        earlier = workbench.saved_files()
        with display("1440x1000") as screen, workbench.in_background(*words, screen=screen):
            asyncio.run(_show(steps, address, screen))
        return Output(sorted(workbench.saved_files() - earlier))


async def _show(steps: Sequence[Step], address: Callable[[], str | None], screen: str) -> None:
    person = await Person.at_window(address, screen)
    try:
        for step in steps:
            await person.take(step)
        await person.finish()
    finally:
        await person.leave()
