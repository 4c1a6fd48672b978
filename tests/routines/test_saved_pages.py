from browser_workbench.protocol.events.session import SessionDone
from tests.support.flows import Flow
from tests.support.pdfs import words_in

FLOW = Flow(
    "<h1>Order 88</h1><section aria-label=Terms><p>Returns within 45 days</p></section>",
    [("save", None, {"name": "order A-88"}), ("save", '"Terms"', {"format": "md"})],
)


async def test_saving_is_recorded_and_replayed_under_another_name(routines, tmp_path):
    routine = (await routines.record(FLOW, order="A-88")).routine
    assert "save: page" in routine.text and 'save: region "Terms"' in routine.text, routine.text
    assert isinstance(await routines.replay(routine, {"order": "2024/17"}), SessionDone)
    (saved,) = tmp_path.glob("output/*/order 2024-17.pdf")
    assert words_in(saved) == "Order 88 Returns within 45 days"
    assert (saved.parent / "Test.md").read_text() == "Returns within 45 days\n"
