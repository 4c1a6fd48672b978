"""`once` never takes two documents for one, and keeps no second copy."""

from browser_workbench.routines.receipts import Receipts
from browser_workbench.util.redaction import conceal, unconceal
from browser_workbench.views.summary import summarise
from tests.support.flows import table
from tests.support.site import Answer

STEP = '  - {click: link "Get", expect: {download: true}, once: true}\n'


def attachment(text):
    return Answer(text, headers={"Content-Disposition": "attachment; filename=file.txt"})


async def saved(routines, routine):
    """What the run's files hold."""
    await routines.replay(routine)
    summary = summarise(routines.run.session_id, await routines.run.context.journal.read())
    assert summary.status == "done", summary.error
    return [open(path).read() for path in summary.files]  # noqa: PTH123


async def test_documents_with_the_same_row_and_link_are_told_apart_by_their_page(routines, site):
    shown = []
    site.routes["/file"] = lambda visit: attachment(f"document {len(shown)}")
    files = table(["File", ""], [["attachment-1.pdf", "<a href=/file>Get</a>"]])
    site.page(lambda visit: shown.append(1) or f"<p>Case {visit.query.get('page', '')}</p>{files}")
    queries = ("ticket=1", "ticket=2", "state=1", "page=7", "page=8")
    routine = routines.written(
        "steps:\n" + "".join(f"  - navigate: '{{home}}/?{each}'\n{STEP}" for each in queries)
    )
    assert await saved(routines, routine) == [f"document {n}" for n in range(1, 6)]
    assert await saved(routines, routine) == []
    assert [visit.path for visit in site.visits].count("/file") == 5


async def test_a_row_that_names_no_document_is_fetched_and_compared(routines, site, tmp_path):
    site.page(table(["File", ""], [["Latest statement", "<a href=/file>Get</a>"]]))
    routine = routines.written("steps:\n  - navigate: '{home}/'\n" + STEP)
    for content, new in [("May", ["May"]), ("May", []), ("June", ["June"])]:
        site.routes["/file"] = attachment(content)
        assert await saved(routines, routine) == new
    assert len([*routines.run.context.output.path.parent.rglob("file*.txt")]) == 2


def test_a_copy_is_known_by_its_content_also_from_a_receipt_that_is_a_bare_path(tmp_path):
    def file(name, stamp, text):
        (tmp_path / name).write_bytes(b"%PDF /CreationDate (D:" + stamp + b") " + text)
        return tmp_path / name

    (tmp_path / "fetched").mkdir()
    (tmp_path / "fetched/abc").write_text(str(earlier := file("bill.pdf", b"2020", b"May")))
    receipts = Receipts(tmp_path, "bills")
    assert receipts.copy_of(file("bill (2).pdf", b"2021", b"May"), []) == earlier
    assert receipts.copy_of(file("bill (3).pdf", b"2020", b"Jun"), []) is None
    assert receipts.copy_of(file("other.pdf", b"2020", b"May"), []) is None


def test_a_receipt_holds_no_secret_and_still_knows_its_row(tmp_path):
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("May")
    conceal(number := "DE02-1203-0000", mask := "<secret>account</secret>")
    try:
        Receipts(tmp_path, "bills").note("may", tmp_path / "a.txt", [f"Statement of {number}"])
        copy = Receipts(tmp_path, "bills").copy_of(tmp_path / "b.txt", [f"Statement of {number}"])
    finally:
        unconceal(number, mask)
    (receipt,) = (tmp_path / "fetched").iterdir()
    assert number not in receipt.read_text()
    assert copy == tmp_path / "a.txt"
