"""Lexmount's case files, and their steps as ours."""

import asyncio
import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ..page.locator import locate
from ..page.screenshots import capture
from ..page.tab import Tab
from ..page.world import World
from ..protocol.actions import Aim, Arguments, AtScript
from ..protocol.base import Record
from ..protocol.messages import ToolDefinition
from ..protocol.refusals import Refusal
from ..protocol.replies import Reply
from ..tools.acting import admit
from ..tools.tool import AnyTool, Tool, ToolContext
from ..util.attempts import note_input_sent
from ..util.redaction import redact
from ..util.text import one_line, well_formed
from .replay.finder import Finder, PageMismatch
from .steps import Step
from .templates import templated

_REQUIRED = {
    "open-url": ("url",),
    "wait-selector": ("selector",),
    "click": ("selector",),
    "type": ("selector", "text"),
    "eval": ("expression",),
}
_TOOL = "case_step"


class LexmountStep(Arguments):
    # Their runner passes over keys that it does not know, so files hold notes and names.
    model_config = ConfigDict(extra="ignore")
    tool = _TOOL

    action: Literal["open-url", "wait-selector", "click", "type", "screenshot", "eval", "snapshot"]
    timeout_ms: float = Field(30_000, ge=0)
    url: str | None = None
    wait_until: Literal["commit", "domcontentloaded", "load", "networkidle"] = "load"
    selector: str | None = None
    state: Literal["attached", "detached", "hidden", "visible"] = "visible"
    wait_after_ms: float = Field(0, ge=0, le=600_000)
    text: str | None = None
    press_enter: bool = False
    output: str | None = None
    full_page: bool = False
    expression: str | None = None
    max_chars: int = 8000

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        for key in _REQUIRED.get(self.action, ()):
            if getattr(self, key) is None or (key != "text" and not getattr(self, key).strip()):
                raise ValueError(f"`{self.action}` needs `{key}`. Add it, in quotes if it starts with #.")
        return self

    @property
    def aims(self) -> tuple[Aim, ...]:
        return (AtScript(),) if self.action == "eval" else ()

    @property
    def seconds(self) -> float:
        """A timeout of 0 means none."""
        return min(self.timeout_ms / 1000 or 600, 600)

    def as_ours(self) -> dict[str, Any]:
        # A selector stands for its first match there, and an HTTP error is a page like any other.
        target = {"css": templated(self.selector or "", {}), "nth": 1}
        given = self.model_dump(exclude_unset=True, exclude_none=True)
        steps: dict[str, dict[str, Any]] = {
            "open-url": {"navigate": templated(self.url or "", {})},
            "click": {"click": target},
            "type": {"type": target, "text": templated(self.text or "", {}), "submit": self.press_enter},
        }
        call = {
            "call": _TOOL,
            "with": {k: templated(v, {}) if isinstance(v, str) else v for k, v in given.items()},
        }
        return steps.get(self.action, call) | {"timeout": self.seconds, "exact": False}

    def afterwards(self, dialog_is_open: bool) -> list[Step]:
        steps = [Step(dialog="dismiss")] if dialog_is_open else []
        return steps + ([Step(wait=self.wait_after_ms / 1000)] if self.wait_after_ms else [])


class LexmountTarget(Record):
    connect_url: str | None = None
    session_id: str | None = None
    direct_url: bool = False


class LexmountSession(Record):
    create: bool = False
    context_id: str | None = None
    create_context: bool = False
    context_mode: str = "read_write"


class LexmountCase(Record):
    steps: tuple[LexmountStep, ...] = Field(min_length=1)
    session: LexmountSession | None = None
    target: LexmountTarget | None = None
    run_id: str | None = None
    close_created_session: bool = False


@dataclass
class LexmountTools:
    """The steps that are no page action. Only a case's session has this tool."""

    folder: Path | None
    """Where outputs go, if not in the session's output folder."""
    index: int = 0
    result: dict[str, Any] = field(default_factory=dict)

    @property
    def tools(self) -> list[AnyTool]:
        described = ToolDefinition(name=_TOOL, description="A step of a Lexmount case.", parameters={})
        return [Tool(LexmountStep, self._run, described=described)]

    async def _run(self, context: ToolContext, step: LexmountStep) -> Reply:
        if step.action == "eval":
            await context.approver.approve("script", f"Run in the page:\n{step.expression}")
        await admit(context, await context.driver(), step)
        work = {"wait-selector": _wait, "eval": _evaluate, "snapshot": _snapshot, "screenshot": _picture}[
            step.action
        ]
        self.result = await Finder(context, {}).poll(lambda tab: work(tab, step), step.seconds)
        picture, path = self.result.pop("picture", None), None
        if picture or (step.action == "snapshot" and step.output):
            folder = (self.folder or context.output.path).resolve()
            path = (folder / (step.output or f"step-{self.index:02d}-screenshot.png")).resolve()
            if not path.is_relative_to(folder):
                path = await context.guard.check_path(str(path), write=True)
            await asyncio.to_thread(_save, path, picture, self.result)
            self.result["path"] = str(path)
        subject = one_line(step.selector or step.expression or "", 60)
        return Reply.plain(summary=f"Ran {step.action} {subject}".strip(), files=(path,) if path else ())


def _save(path: Path, picture: bytes | None, snapshot: dict[str, Any]) -> None:
    from PIL import Image

    path.parent.mkdir(parents=True, exist_ok=True)
    if picture is None:
        path.write_text(
            redact(well_formed(json.dumps(snapshot, ensure_ascii=False, indent=2))), encoding="utf-8"
        )
    else:
        Image.open(io.BytesIO(picture)).save(
            path, "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG"
        )


async def _wait(tab: Tab, step: LexmountStep) -> dict[str, Any]:
    search = await locate(tab, {"css": step.selector, "hidden": step.state in ("attached", "detached")})
    if bool(search.count) != (step.state in ("attached", "visible")):
        raise PageMismatch(
            "timeout", f"{one_line(step.selector or '')} was not {step.state} after {step.seconds:g} s."
        )
    return {
        "selector": step.selector,
        "state": step.state,
        "text": search.found[0].value if search.found else None,
    }


async def _evaluate(tab: Tab, step: LexmountStep) -> dict[str, Any]:
    # As in Playwright, an expression that gives a function is called.
    source = (step.expression or "").strip()
    source = f"({source.rstrip(';')})" if source.startswith(("function", "async function")) else source
    call = f"((value) => typeof value === 'function' ? value() : value)((0, eval)({json.dumps(source)}))"
    params = {
        "expression": call,
        "awaitPromise": True,
        "returnByValue": True,
        "allowUnsafeEvalBlockedByCSP": True,
    }
    tab.check()
    note_input_sent()
    answer = await tab.race(tab.session.send("Runtime.evaluate", params, deadline=step.seconds))
    if problem := answer.get("exceptionDetails"):
        raise Refusal(
            "script_error", one_line(problem.get("exception", {}).get("description", problem["text"]))
        )
    return {"expression": step.expression, "value": answer["result"].get("value")}


async def _snapshot(tab: Tab, step: LexmountStep) -> dict[str, Any]:
    source = await (await World.of(tab)).api.source()
    limit = step.max_chars if step.max_chars > 0 else None
    return {
        "title": source.title,
        "html": source.html[:limit],
        "text": source.text[:limit],
        "url": tab.main.url,
    }


async def _picture(tab: Tab, step: LexmountStep) -> dict[str, Any]:
    image, _ = await capture(tab, full_page=step.full_page)
    return {"picture": image.data, "full_page": step.full_page}
