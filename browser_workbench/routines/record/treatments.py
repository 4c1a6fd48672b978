"""Which recorded calls are dropped or made optional, unless the user says otherwise."""

from itertools import pairwise

from ...protocol.routines import Treatment
from ..templates import Values
from .actions import Action, actions_in
from .calls import Call
from .dead_ends import dead_ends, is_named_by
from .dismissals import dismissals
from .parameters import says


def default_treatments(
    calls: list[Call], task: str, parameters: Values, *, is_a_loop: bool = False
) -> dict[int, tuple[Treatment, str]]:
    """Each with its reason, by the call's index. In a loop, opening each row may be the whole of the work."""
    values = "\n".join(parameters.values())

    def is_variable(action: Action) -> bool:
        return any(says(action.name, value) for value in parameters.values())

    def is_meant(action: Action) -> bool:
        is_a_row = is_a_loop and bool(action.record)
        return is_a_row or is_variable(action) or is_named_by(f"{task}\n{values}", action)

    actions = actions_in(calls)

    if not any(each.is_measured for each in actions):  # an older log does not say what was sent
        return {}
    dropped = dead_ends(actions, is_meant=is_meant)
    left = [each for each in actions if each.index not in dropped]
    optional = dismissals(left, is_variable=is_variable)
    # Clearing a banner is no work on a page, so a visit that did only that was in vain too.
    dropped |= dead_ends([each for each in left if each.index not in optional], is_meant=is_meant)
    for before, action in pairwise(left):
        for index, look in before.looks.items() if action.index in optional else ():
            if look.name == "wait" and _is_about(action, str(look.arguments.get("text", ""))):
                dropped[index] = "it waits for something that may not come again"
    treatments: dict[int, tuple[Treatment, str]] = {at: ("drop", why) for at, why in dropped.items()}
    return treatments | dict.fromkeys(optional, ("optional", "it closes something that may not come again"))


def _is_about(dismissal: Action, text: str) -> bool:
    went = [words for each in dismissal.gone for node in each.gone for words in (node.name, node.text)]
    return bool(text) and text.lower() in " ".join([dismissal.overlay or "", dismissal.name, *went]).lower()
