"""How each block of the transcript looks."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rich.text import Text
from textual.strip import Strip

from ..protocol.sources import Source
from ..util.text import one_line, shortened
from ..views import blocks
from ..views.sources.wording import tally
from ..views.wording import counted, duration, headline
from .marks import VALUE
from .renderer import Renderer, plain
from .theme import STATUS_MARKS

Target = blocks.Block | Path | None
"""What a click on a line is about: a block to fold or to open, or a file."""
Line = tuple[Strip, Target]

BLANK: Line = (Strip([]), None)
_STEPS_SHOWN = 8
_LINES_SHOWN = 8
_LONGEST = 60_000
_TRACK = 48
_PLAN_MARKS = {
    "done": ("✓", "success", "muted"),
    "in_progress": ("▸", "primary", "bold"),
    "pending": ("○", "muted", ""),
}
_FAILURES = {
    "limit": ("Limit reached", "warning", "continue"),
    "setup": ("Set-up needed", "warning", "retry"),
    "gave_up": ("Could not finish", "error", "try again"),
    "unanswered": ("No one answered in time", "warning", "resume"),
    "interrupted": ("Interrupted", "warning", "resume"),
}


def draw(block: blocks.Block, renderer: Renderer, *, unfolded: bool, last: bool) -> list[Line]:
    """Only the last block offers what to do next."""
    return list(_lines(block, renderer, unfolded, last))


def _about(strips: Iterable[Strip], target: Target = None) -> list[Line]:
    return [(strip, target) for strip in strips]


def _lines(block: blocks.Block, renderer: Renderer, unfolded: bool, last: bool) -> Iterator[Line]:
    match block:
        case blocks.Said(text):
            strips = renderer.hang(
                "❯", "key", plain(shortened(text, _LONGEST if unfolded else 4000), "bold"), fill="band"
            )
            yield from _folded(strips, block, renderer, unfolded)
        case blocks.Prose(text):
            yield from _about(renderer.markdown(shortened(text, _LONGEST), "•"))
        case blocks.Thought(text):
            yield from _about(renderer.hang("", "", plain(" ".join(text[-1200:].split()), "thought"))[-3:])
        case blocks.Steps():
            yield from _steps(block, renderer, unfolded)
        case blocks.Plan(steps):
            done = sum(step.status == "done" for step in steps)
            yield from _about(
                renderer.line(
                    "≡", "primary", Text.assemble(("Plan", "bold"), (f"  {done} of {len(steps)}", "muted"))
                )
            )
            for step in steps:
                mark, tone, style = _PLAN_MARKS[step.status]
                yield from _about(renderer.hang(mark, tone, plain(step.step, style), indent=2))
        case blocks.Note(text, warning):
            tone = "warning" if warning else "muted"
            yield from _about(renderer.hang("!" if warning else "·", tone, plain(text, tone)))
        case blocks.Exchange(asked, answer):
            yield from _folded(
                renderer.hang("◆", "warning", plain(shortened(asked, _LONGEST), "soft")),
                block,
                renderer,
                unfolded,
            )
            yield from _about(renderer.hang("↳", "muted", plain(answer), indent=2))
        case blocks.Child():
            yield from _about(_child(block, renderer, unfolded), block)
        case blocks.Progress(rows):
            track = min(_TRACK, renderer.width - 4)
            done, ended = (track * count // max(1, rows.total) for count in (rows.done, rows.finished))
            parts = ((done, "success"), (ended - done, "error"), (track - ended, "faint"))
            bar = Text.assemble(*(("─━"[tone != "faint"] * length, tone) for length, tone in parts))
            yield from _about(
                [*renderer.hang("", "", bar), *renderer.hang("", "", plain(rows.words, "soft"))]
            )
        case blocks.Result(text, files, took_ms, unverified):
            took = f"  in {duration(took_ms)}" if took_ms >= 1000 else ""
            mark, tone = STATUS_MARKS["unverified" if unverified else "done"]
            yield from _about(
                renderer.line(mark, tone, Text.assemble((unverified or "Done", tone), (took, "muted")))
            )
            shown, sources = shortened(text, _LONGEST), block.sources or ()
            yield from _about(renderer.markdown(shown, values=sources), block)
            if len(text) > _LONGEST:
                yield from _offer(renderer, ("Ctrl+Y", "copies the whole of it"))
            if sources:
                yield from _tally(block, sources, renderer, last)
            yield from _files(files, renderer)
        case blocks.Failure(error, reason, files):
            title, tone, verb = _FAILURES.get(reason, ("Failed", "error", "retry"))
            yield from _about(renderer.line("✗" if tone == "error" else "!", tone, Text(title, tone)))
            yield from _about(renderer.hang("", "", plain(shortened(error, _LONGEST))))
            yield from _files(files, renderer)
            if last:
                yield from _offer(renderer, ("Ctrl+R", verb), _way_out(block))
        case blocks.Stopped(files):
            yield from _about(renderer.line("■", "muted", Text("Stopped")))
            yield from _files(files, renderer)
            if last:
                yield from _offer(renderer, ("Ctrl+R", "go on"), ("", "or type what to do instead"))


def _tally(result: blocks.Result, sources: Sequence[Source], renderer: Renderer, last: bool) -> list[Line]:
    lacking = next((at for at, source in enumerate(sources) if not source.origin), None)
    words = Text.assemble((tally(sources), "muted" if lacking is None else "warning"))
    if last:
        words.append_text(Text.assemble(("  F9", "key"), (" sources", "muted")))
    words.apply_meta({VALUE: lacking or 0})
    return [BLANK, *_about(renderer.hang("", "", words), result)]


def _way_out(failure: blocks.Failure) -> tuple[str, str]:
    if "`browser auth " in failure.error:
        return "/auth", "enter a key"
    return ("/setup", "mend the set-up") if failure.reason == "setup" else ("", "or type what to do instead")


def _folded(strips: list[Strip], block: blocks.Block, renderer: Renderer, unfolded: bool) -> list[Line]:
    if unfolded or len(strips) <= _LINES_SHOWN + 1:
        return _about(strips, block if unfolded else None)
    return _about(
        [*strips[:_LINES_SHOWN], *renderer.line("▸", "muted", Text("the rest  Ctrl+O", "muted"))], block
    )


def _steps(group: blocks.Steps, renderer: Renderer, unfolded: bool) -> Iterator[Line]:
    shown = group.steps
    if len(shown) > _STEPS_SHOWN:
        if not unfolded:
            failures = [step for step in shown[:-5] if step.status == "failed"]
            shown = [*failures[-2:], *shown[-5:]]
        hidden = len(group.steps) - len(shown)
        words = counted(hidden, "earlier step") if hidden else counted(len(shown), "step")
        yield from _about(
            renderer.line("▸" if hidden else "▾", "muted", Text(f"{words}  Ctrl+O", "muted"), indent=2), group
        )
    for step in shown:
        style = {"done": "muted", "running": "", "failed": "soft"}[step.status]
        yield from _about(
            renderer.line(*STATUS_MARKS[step.status], plain(one_line(step.words), style), indent=2), group
        )
        if step.detail and (unfolded or step.status != "done"):
            strips = renderer.hang("", "", plain(shortened(step.detail.strip(), 4000), "muted"), indent=2)
            yield from _about(
                strips if unfolded else strips[:4] if step.status == "failed" else strips[-4:], group
            )


def _child(child: blocks.Child, renderer: Renderer, unfolded: bool) -> Iterator[Strip]:
    kind = "" if child.kind == "row" else f"{one_line(child.name or child.kind, 30)}  "
    yield from renderer.line(
        *STATUS_MARKS[child.status], Text.assemble((kind, "helper"), headline(child.task)), indent=2
    )
    shown = child.recent if unfolded else child.recent[-1:]
    for at, line in enumerate(shown, 1):
        words = headline(line)
        yield from renderer.line("└" if at == len(shown) else "├", "faint", plain(words, "muted"), indent=4)


def _files(files: tuple[str, ...], renderer: Renderer) -> Iterator[Line]:
    if files:
        yield BLANK
    for file in files[:20]:
        yield from _about(renderer.hang("↓", "primary", plain(file, "file"), indent=2), Path(file))
    if len(files) > 20:
        yield from _offer(renderer, ("/files", f"lists all {len(files):,}"))


def _offer(renderer: Renderer, *choices: tuple[str, str]) -> list[Line]:
    words = Text("  ").join(Text.assemble((key, "key"), (f" {does}", "muted")) for key, does in choices)
    return [BLANK, *_about(renderer.hang("", "", words))]
