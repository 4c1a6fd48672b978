"""One `browser action` or `browser do` in a held browser: its words as a call, and its pictures as files."""

from pathlib import Path

from ..protocol.effects import Stopped, has, printed_in
from ..protocol.refusals import Refusal
from ..protocol.sequences import Fill, RunCode, Steps
from ..util.errors import UsageError
from ..util.files import expanded
from .action_words import ActionParser, save_picture
from .client import Client
from .rpc import Json
from .step_words import Step, split_steps, steps_of


async def run_words(
    client: Client, browser_id: str, words: list[str], cwd: Path, *, is_script: bool, quiet: bool
) -> Json:
    held = client.held
    tools = {each.name: each for each in await held.tools(browser_id) if each.name != Steps.tool}
    run_code = tools.pop(RunCode.tool, None)  # it is never one step of several
    code_tool = run_code if words[:1] == [RunCode.tool] else None
    if code_tool:
        steps = [{"tool": code_tool.name} | ActionParser(code_tool).arguments(words[1:])]
    else:
        lines = split_steps(words, [*tools]) if is_script else [words]
        steps = [step for line in lines for step in steps_of(line, tools)]
    outputs = iter([_picture_file(step, cwd) for step in steps if step["tool"] == "screenshot"])
    for step in steps:
        if "paths" in step:
            step["paths"] = [str(cwd / expanded(path)) for path in step["paths"]]
        elif step["tool"] == Fill.tool:
            step["folder"] = str(cwd)
    if code_tool or (len(steps) == 1 and not (quiet or is_script)):
        result = await held.call(browser_id, steps[0].pop("tool"), steps[0])
    else:
        result = await held.call(
            browser_id, Steps.tool, {"steps": steps, "quiet": quiet, "outline": is_script}
        )
    if result.refusal:
        raise Refusal(*result.refusal)
    files = list(result.reply.files)
    for image in result.reply.images:
        files.append(next(outputs, None) or await held.reserve_file(browser_id, "screenshot.jpg"))
        save_picture(image.data, files[-1])
    stopped = {"partly_done": True} if has(result.reply.effects, Stopped) else {}
    printed = {"printed": printed_in(result.reply.effects)} if code_tool else {}
    return {"text": result.text, "files": [*map(str, files)], **printed, **stopped}


def _picture_file(step: Step, cwd: Path) -> Path | None:
    output = step.pop("output", None)
    if output and Path(output).suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UsageError("--output is a picture, and replaces that file. End its name in .jpg or .png.")
    return cwd / output if output else None
