"""Steps that are skipped when their target does not come."""

import pytest

from browser_workbench.protocol.events.routine import RoutineStep
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.routines.routine import parse_routine
from browser_workbench.util.errors import UsageError
from tests.support.flows import button

ROUTINE = """
steps:
  - navigate: {home}/
  - click: {role: button, name: Next, overlay: true}
    optional: true
    timeout: 600
  - click: {role: button, name: Done, overlay: true}
    optional: true
    timeout: 600
  - type: textbox "Note"
    text: hello
  - click: button "Go"
"""
PAGE = "<input aria-label=Note>" + button("Go", "go") + button("Next", "page two")
TOUR = (
    "<div id=tour HIDDEN style='position: fixed; inset: 0; background: #0008'>"
    """<button onclick="tell(innerText); innerText == 'Done' ? tour.remove() : innerText = 'Done'">Next</button></div>"""
)
LATE = TOUR.replace("HIDDEN", "hidden") + "<script>$('input').oninput = () => tour.hidden = false</script>"


@pytest.mark.parametrize(
    ("tour", "told", "skipped"),
    [
        ("", ["go"], 2),
        (TOUR.replace("HIDDEN", ""), ["Next", "Done", "go"], 0),
        (LATE, ["Next", "Done", "go"], 2),
    ],
    ids=["absent", "there", "late"],
)
async def test_a_tour_is_clicked_through_only_where_it_comes(routines, site, tour, told, skipped):
    site.page(PAGE + tour)
    assert isinstance(await routines.replay(routines.written(ROUTINE)), SessionDone)
    await site.until_told(len(told))
    assert site.told == told
    assert [step.status for step in await routines.logged(RoutineStep)].count("skipped") == skipped


def test_a_step_with_no_target_cannot_be_optional():
    with pytest.raises(UsageError, match="this `navigate` waits for none"):
        parse_routine("steps:\n  - navigate: https://example.com\n    optional: true", "r")
