"""Moving a slider to a value with real keys and a real drag. Many commit only when a key or the pointer comes up."""

import math
from contextlib import suppress
from dataclasses import dataclass

from ..protocol.refusals import Refusal
from ..util.text import quoted
from . import keyboard
from .dragging import dragging
from .injected.api import SliderState
from .step import Step
from .world import World

_MOST_KEYS = 60
"""A longer way is dragged first."""
_MOST_REPEATS = 1000
_MOST_ROUNDS = 8
_MOST_MOVES = 24
_MOST_LABELS = 200
_FIRST_MOVE_PX = 12


def _is_at(state: SliderState, value: float) -> bool:
    return state.now is not None and math.isclose(state.now, value, abs_tol=1e-9)


@dataclass(slots=True)
class Slider:
    step: Step
    world: World
    readout: int | None = None
    """Which of the numbers around it is its value, where it does not state that itself."""

    async def move_to(self, written: str) -> None:
        """A number, or the words that the slider says at one of its stops."""
        state, value = await self._read(), math.nan
        with suppress(ValueError):
            value = float(written)
        if state.numbers is not None and math.isfinite(value):
            state = await self._find_readout(state)
        says_more = bool(state.label) and not _says_number(state)
        if math.isfinite(value) and (not state.bounded or state.low <= value <= state.high):
            await self._reach(state, value)
            await self.step.settle()
            state = await self._read()
            reached = _is_at(state, value)
        elif says_more and written.strip():
            await self._find_label(state, written.strip().casefold())
            await self.step.settle()
            state = await self._read()
            reached = state.label.casefold() == written.strip().casefold()
        else:
            span = f" from {state.low:.15g} to {state.high:.15g}" * state.bounded
            raise Refusal(
                "invalid_arguments", f"this slider takes a number{span}, not {quoted(written, 40)}."
            )
        if not reached:
            self.step.note(
                "text_differs", found=state.label or (None if state.now is None else f"{state.now:.15g}")
            )

    async def _read(self) -> SliderState:
        state = await self.world.api.slider_state()
        if self.readout is not None and state.numbers and self.readout < len(state.numbers):
            return state.model_copy(update={"now": state.numbers[self.readout]})
        return state

    async def _find_readout(self, state: SliderState) -> SliderState:
        """The number that a key moves."""
        if not state.numbers:
            raise Refusal("not_editable", "this slider shows no value to go by. Use `drag`.")
        for key, back in (("ArrowUp", "ArrowDown"), ("ArrowDown", "ArrowUp")):
            moved = await self._hold(key)
            pairs = enumerate(zip(state.numbers, moved.numbers or (), strict=False))
            self.readout = next((index for index, (old, new) in pairs if old != new), None)
            if self.readout is not None:
                return await self._read()
            if moved.handle != state.handle:
                return await self._hold(back)
        return state

    async def _hold(self, key: str, repeats: int = 1) -> SliderState:
        await keyboard.hold(self.step.tab, key, repeats)
        return await self._state()

    async def _state(self) -> SliderState:
        await self.world.api.paint(1)
        return await self._read()

    async def _reach(self, state: SliderState, value: float) -> None:
        if state.now is None or _is_at(state, value):
            return
        if state.native:
            await self._hold(await self.world.api.approach_value(value))
            return
        more, less = ("ArrowUp", "ArrowDown") if state.vertical else ("ArrowRight", "ArrowLeft")
        gain, has_dragged = 0.0, False
        """What one press of `more` adds. It is negative where the slider runs the other way."""
        for _ in range(_MOST_ROUNDS):
            before = state.now or 0
            presses = round((value - before) / gain) if gain else 1 if value > before else -1
            if not presses or _is_at(state, value):
                return
            if abs(presses) > _MOST_KEYS and not has_dragged:
                state, has_dragged = await self._drag(state, value), True
                continue
            presses = max(-_MOST_REPEATS, min(presses, _MOST_REPEATS))
            state = await self._hold(more if presses > 0 else less, abs(presses))
            if state.now == before and not gain:  # it may be at the end that this key leads to
                presses = -presses
                state = await self._hold(more if presses > 0 else less)
            if state.now != before:
                gain = ((state.now or 0) - before) / presses
            elif has_dragged:
                return
            else:
                state, has_dragged = await self._drag(state, value), True

    async def _drag(self, state: SliderState, value: float) -> SliderState:
        """The track's length and scale are unknown, so each move is judged by the value that it gave."""
        if not state.handle:
            return state
        tab, points = self.step.tab, [state.handle]
        for outer, frame in self.world.owners():
            points = await outer.api.out_of_frame(frame, points)
        x, y = points[0]["x"], points[0]["y"]
        vertical, start = state.vertical, state.now or 0

        def at(offset: float) -> tuple[float, float]:
            return (x, y - offset) if vertical else (x + offset, y)

        offset = math.copysign(_FIRST_MOVE_PX, value - start)
        short, beyond = 0.0, None
        async with dragging(tab) as drag:
            await drag.arrive(x, y)
            await drag.press()
            for _ in range(_MOST_MOVES):
                await drag.travel(*at(offset), steps=1)
                state = await self._state()
                share = ((state.now or 0) - start) / (value - start)
                if _is_at(state, value) or (beyond is not None and abs(beyond - short) < 0.5):
                    break
                short, beyond = (offset, beyond) if share < 1 else (short, offset)
                if share < 0 and beyond is None and abs(offset) == _FIRST_MOVE_PX:
                    short, offset = 0, -offset
                elif beyond is None and abs(offset) > 2000:
                    break
                else:
                    offset = offset * 2 if beyond is None else (short + beyond) / 2
            await drag.release()
        return await self._state()

    async def _find_label(self, state: SliderState, label: str) -> None:
        """Goes back to where it was if no stop says that."""
        first = state
        for key in (
            ("ArrowUp", "ArrowDown") if state.vertical or state.native else ("ArrowRight", "ArrowLeft")
        ):
            for _ in range(_MOST_LABELS):
                if state.label.casefold() == label:
                    return
                before, state = state, await self._hold(key)
                if (state.now, state.label) == (before.now, before.label):
                    break
        if first.now is not None:
            await self._reach(state, first.now)


def _says_number(state: SliderState) -> bool:
    """Its words are its value and no more."""
    with suppress(ValueError):
        return _is_at(state, float(state.label))
    return False
