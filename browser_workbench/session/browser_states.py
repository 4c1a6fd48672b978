"""The states of a session's browser side, and the moves between them."""

from enum import Enum, auto


class State(Enum):
    CLOSED = auto()
    """It has no pages. The next action connects."""
    ACTIVE = auto()
    """A run is working in its pages."""
    RESTING = auto()
    """The run has ended, and its pages stay open for a follow-up."""
    RESUMING = auto()
    """A new run has begun, and has yet to check that the user did not take a tab meanwhile."""
    HANDED_OVER = auto()
    """The user has the page, until the next action takes it back."""
    PARKED = auto()
    """Its pages were closed to save memory, and what brings them back is kept."""
    EXPIRED = auto()
    """It let go of its browser during an idle run. The next action is refused, to say so."""
    RELEASED = auto()
    """It let go of its browser when it was idle. The next action connects."""


class Trigger(Enum):
    BEGIN_RUN = auto()
    END_RUN = auto()
    OPEN = auto()
    WAKE = auto()
    HAND_OVER = auto()
    PARK = auto()
    TIME_OUT = auto()
    REPORT_EXPIRY = auto()
    CLOSE = auto()


_WITH_PAGES = (State.ACTIVE, State.RESTING, State.RESUMING, State.HANDED_OVER)
_TRANSITIONS: dict[Trigger, dict[State, State]] = {
    Trigger.BEGIN_RUN: {State.RESTING: State.RESUMING},
    Trigger.END_RUN: {
        State.ACTIVE: State.RESTING,
        State.RESUMING: State.RESTING,
        State.EXPIRED: State.RELEASED,
    },
    Trigger.OPEN: dict.fromkeys((State.CLOSED, State.PARKED, State.EXPIRED, State.RELEASED), State.ACTIVE),
    Trigger.WAKE: {State.RESUMING: State.ACTIVE, State.HANDED_OVER: State.ACTIVE},
    Trigger.HAND_OVER: dict.fromkeys(_WITH_PAGES, State.HANDED_OVER),
    Trigger.PARK: {State.RESTING: State.PARKED},
    Trigger.TIME_OUT: dict.fromkeys(State, State.EXPIRED),
    Trigger.REPORT_EXPIRY: {State.EXPIRED: State.RELEASED},
    Trigger.CLOSE: dict.fromkeys((*_WITH_PAGES, State.PARKED), State.CLOSED),
}


def next_state(state: State, trigger: Trigger, *, running: bool) -> State:
    """A trigger that does not apply changes nothing. With no run, the states of a run give way at once."""
    state = _TRANSITIONS[trigger].get(state, state)
    return state if running else _TRANSITIONS[Trigger.END_RUN].get(state, state)
