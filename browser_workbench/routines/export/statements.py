"""A routine's steps as the body of a Playwright test."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from ...page.keys import split, strokes_of
from ...util.errors import UsageError
from ..routine import Routine
from ..steps import Expectation, Locator, Position, Step, number_of
from ..templates import names_in, secrets_in
from .expressions import Expressions, call, literal

_HISTORY = {"back": "page.go_back()", "forward": "page.go_forward()", "reload": "page.reload()"}
_WHEEL = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_PAGE_PX = 650
_HAVE_NO_EQUAL = ("call", "save", "select_text")


def _under(heading: str, lines: Sequence[str]) -> list[str]:
    return [f"{heading}:", *(indent(line, "    ") for line in lines or ["pass"])]


class Statements:
    def __init__(self, routine: Routine, expressions: Expressions) -> None:
        self._routine, self._code = routine, expressions
        self._last_in_row: Locator | None = None
        self.warnings: list[str] = []

    def block(self, steps: Sequence[Step], within: Position = ("steps",)) -> list[str]:
        lines: list[str] = []
        for index, step in enumerate(steps):
            position, later = (*within, index), steps[index + 1 :]
            if step.dialog and index and steps[index - 1].verb not in ("dialog", "if", "for_each"):
                continue  # Playwright must know the answer before the dialog opens
            if step.verb in (*_HAVE_NO_EQUAL, "dialog"):
                raise self._refusal(step, position)
            answer = later[0] if later and later[0].dialog else None
            made = self._checked(step, self._action(step, position, later), answer)
            if step.optional and step.awaited:
                blank = [f'{self._code.variable(step.as_)} = ""'] if step.as_ else []
                made = [*blank, *_under(self._condition(step.awaited, later), made)]
            if step.unverified or (answer and answer.unverified):
                self.warnings.append(f"Nothing checks that the site accepted step {number_of(position)}.")
                made.append("# Unverified: add a check that the site accepted this.")
            lines += made
        return lines

    def _refusal(self, step: Step, position: Position) -> UsageError:
        where = f"Step {number_of(position)} (line {self._routine.file.line_of(position)})"
        what = f"`call: {step.call}`" if step.call else f"this `{step.verb}`"
        return UsageError(
            f"{where} cannot be exported: Playwright has nothing like {what}. "
            "Export a copy of the routine without that step, and write it in the test."
        )

    def _condition(self, target: Locator, later: Sequence[Step]) -> str:
        ahead = next((step for step in later if not step.optional), None)
        instead = ahead.locator if ahead and not ahead.if_ and not ahead.as_ else None
        # A frame is waited for, and may come only after this step.
        other = self._code.locator(instead) if instead and not instead.frame else None
        return "if " + call("appears", self._code.locator(target), instead=other)

    def _action(self, step: Step, position: Position, later: Sequence[Step]) -> list[str]:
        code = self._code
        is_pressed = step.verb in ("click", "check", "uncheck", "hover")
        target = code.locator(step.locator, capture=step.as_, is_pressed=is_pressed) if step.locator else ""
        if step.locator and step.locator.row and not (step.as_ or step.if_ or step.for_each):
            self._last_in_row = step.locator
        match step.verb:
            case "navigate":
                return [
                    _HISTORY.get(step.navigate or "") or call("page.goto", code.address(step.navigate or ""))
                ]
            case "click":
                options = {
                    "button": step.button,
                    "click_count": step.count,
                    "modifiers": step.modifiers and list(step.modifiers),
                    "delay": step.hold and step.hold * 1000,
                }
                return [
                    call(f"{target}.click", **{key: literal(each) for key, each in options.items() if each})
                ]
            case "check" | "uncheck" | "hover":
                return [f"{target}.{step.verb}()"]
            case "type":
                typed = call(
                    "fill", target, code.text(step.text or ""), append="True" if step.append else None
                )
                return [typed, *(['page.keyboard.press("Enter")'] if step.submit else [])]
            case "select":
                return [call("choose", target, *map(code.text, step.values or ()))]
            case "upload":
                return [call("upload", target, *map(code.text, step.paths or ()))]
            case "drag":
                offsets = {key: literal(each) for key, each in (("dx", step.dx), ("dy", step.dy)) if each}
                dragged = call("drag", target, code.locator(step.to) if step.to else None, **offsets)
                return self._holding(step, [dragged])
            case "press":
                focus = [f"expect({code.locator(step.focus)}).to_be_attached()"] if step.focus else []
                return [*focus, *map(self._pressed, split(step.press or ""))]
            case "scroll":
                pixels = (
                    literal(round(way * _PAGE_PX * (step.pages or 1))) for way in _WHEEL[step.scroll or ""]
                )
                point = f"{code.locator(step.within)}.hover()" if step.within else "page.mouse.move(640, 360)"
                return [point, *self._holding(step, [call("page.mouse.wheel", *pixels)])]
            case "wait":
                return [*self._waits(step)]
            case "tabs":
                return [*self._tabs(step)]
            case "read":
                assert step.read and step.as_
                is_part = step.as_ in names_in(step.read.text or "")
                wording = code.pattern(step.read.text or "", capture=step.as_) if is_part else None
                value = code.variable(step.as_)
                return [
                    f"{value} = {call('read', target, wording)}",
                    call("print", literal(f"{step.as_}:"), value),
                ]
            case "if":
                assert step.if_
                condition = self._condition(step.if_, [*(step.else_ or ()), *later])
                lines = _under(condition, self.block(step.then or (), (*position, "then")))
                return lines + (
                    _under("else", self.block(step.else_, (*position, "else"))) if step.else_ else []
                )
            case "for_each":
                if not step.next:
                    self.warnings.append(
                        f"The loop of step {number_of(position)} has no `next`, so the test turns no pages."
                    )
                assert step.for_each
                rows = call(
                    "each_row",
                    code.locator(step.for_each),
                    next_page=code.locator(step.next) if step.next else None,
                )
                return _under(f"for row in {rows}", self.block(step.do or (), (*position, "do")))
        return []

    def _holding(self, step: Step, lines: list[str]) -> list[str]:
        down, up = (
            [call(f"page.keyboard.{way}", literal(key)) for key in step.modifiers or ()]
            for way in ("down", "up")
        )
        return [*down, *lines, *up]

    def _pressed(self, chord: str) -> str:
        if secrets_in(chord) or names_in(chord):
            return call(
                "page.keyboard.type" if secrets_in(chord) else "page.keyboard.press", self._code.text(chord)
            )
        key, held = strokes_of(chord)[0]
        return call(
            "page.keyboard.press", literal("+".join([*sorted(held - {key}), "Space" if key == " " else key]))
        )

    def _waits(self, step: Step) -> Iterator[str]:
        milliseconds = literal(round((step.wait or 0) * 1000))
        if step.text is None and step.gone is None:
            yield call("page.wait_for_timeout", milliseconds)
        for template, shown in ((step.text, None), (step.gone, "False")):
            if template is not None:
                text = self._code.pattern(f"${{*}}{template}${{*}}")
                yield call("expect_text", "page", text, shown=shown, timeout=milliseconds)

    def _tabs(self, step: Step) -> Iterator[str]:
        named = call("tab", "page", literal(step.tab)) if step.tab else "page"
        if step.tabs == "switch":
            yield f"page = {named}"
        elif step.tabs == "close":
            yield from (f"{named}.close()", "page = page.context.pages[-1] if page.is_closed() else page")
        else:
            yield "page = page.context.new_page()"
            if step.url:
                yield call("page.goto", self._code.address(step.url))

    def _checked(self, step: Step, action: list[str], answer: Step | None) -> list[str]:
        """`answer` is the step that answers this one's dialog."""
        expected = [each.expect for each in (step, answer) if each and each.expect]
        managers = [manager for each in expected for manager in self._around(each)]
        if answer:
            says = self._code.pattern(step.expect.dialog) if step.expect and step.expect.dialog else None
            text = answer.text and self._code.text(answer.text)
            managers.append(
                call("dialog", "page", says, accept=literal(answer.dialog == "accept"), text=text)
            )
        lines = _under(f"with {', '.join(managers)}", action) if managers else action
        return lines + [line for each in expected if each.dialog is None for line in self._after(step, each)]

    def _around(self, expect: Expectation) -> Iterator[str]:
        """The checks that must begin before the action."""
        if expect.shows is not None:
            yield call("newly_shown", "page", self._code.pattern(expect.shows, "words"))
        if expect.download:
            yield call("download", "page", "tmp_path")
        if expect.request:
            method, status = expect.request.split()
            yield call("answered", "page", literal(method), status)

    def _after(self, step: Step, expect: Expectation) -> Iterator[str]:
        code = self._code
        timeout = literal(round(step.timeout * 1000)) if step.timeout else None
        if expect.url is not None or expect.query:
            query = ", ".join(
                f"{literal(key)}: {code.pattern(each)}" for key, each in (expect.query or {}).items()
            )
            address = code.pattern(expect.url) if expect.url is not None else "None"
            yield call("expect_address", "page", address, query=query and f"{{{query}}}")
        if expect.title is not None:
            yield call("expect(page).to_have_title", code.pattern(expect.title), timeout=timeout)
        for template, kind, shown in (
            (expect.message, "whole", None),
            (expect.text, "words", None),
            (expect.no_text, "words", "False"),
        ):
            if template is not None:
                yield call("expect_text", "page", code.pattern(template, kind), shown=shown, timeout=timeout)
        if gone := expect.gone and (step.awaited if expect.gone == "control" else self._last_in_row):
            yield call(f"expect({code.locator(gone)}).to_have_count", "0", timeout=timeout)
        elif expect.gone:
            self.warnings.append(f"`gone: {expect.gone}` is not checked, since no step before it names one.")
        if expect.no_alert:
            yield r'expect(page.get_by_role("alert").filter(has_text=re.compile(r"\S"))).to_have_count(0)'
        if expect.target:
            yield from self._of_target(expect, code.locator(expect.target), timeout)

    def _of_target(self, expect: Expectation, target: str, timeout: str | None) -> Iterator[str]:
        count = 1 if expect.count is None else expect.count
        yield call(f"expect({target}).to_have_count", literal(count), timeout=timeout)
        if expect.value is not None:
            yield f"assert until(page, lambda: {self._code.pattern(expect.value)}.search(read({target})))"
        if expect.checked is not None:
            yield call(f"expect({target}).to_be_checked", checked=literal(expect.checked))
