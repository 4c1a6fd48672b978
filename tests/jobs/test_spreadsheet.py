"""File a form for each row of a spreadsheet: the agent does one, and a routine does the rest."""

import re
from datetime import date
from html import escape

import openpyxl

from tests.jobs.sites import framed, posted, redirect
from tests.support.chat import call
from tests.support.snapshots import ref_in

FORM = """<h1>New expense claim</h1>{problem}<form method=post>
<label>Employee number <input name=employee required></label>
<label>Date <input name=day type=date required></label>
<label>Category <select name=category><option value="">Choose...<option value=t>Travel<option value=m>Meals
<option value=e>Meals (entertaining)</select></label>
<label>Amount <input name=amount inputmode=decimal required></label>
<label>Purpose <textarea name=purpose></textarea></label><button>File claim</button></form>"""
ROWS = [
    ("00417", date(2025, 3, 4), "Meals", 18.5, 'Lunch, "Chez Zoë" & tip'),
    ("00932", date(2025, 12, 1), "Meals (entertaining)", 240, ""),
    ("99999", date(2025, 3, 6), "Travel", 12, "Bus"),
    ("00417", date(2025, 3, 7), "Parking", 4, "Station"),
    ("00058", date(2025, 3, 9), "Travel", 1204.75, "Flight\nand hotel"),
]


def serve_claims(site):
    claims = []

    def new(visit):
        if not (form := posted(visit)):
            return framed("New claim", FORM.format(problem=""))
        if form["employee"] == "99999":
            return framed("New claim", FORM.format(problem="<p role=alert>There is no employee 99999.</p>"))
        claims.append(tuple(form.values()))
        return redirect(f"/claims?filed={len(claims)}")

    def filed(visit):
        number = int(visit.query["filed"])
        said = f"<p role=status>Claim EX-{500 + number} was filed.</p><p>{escape(claims[number - 1][-1])}</p>"
        return framed("Claims", f"<h1>Claims</h1>{said}")

    site.routes |= {"/claims/new": new, "/claims": filed}
    return claims


def file_claim(url, claim):
    page = yield call("navigate", url=url)
    filed = yield [
        call("type", ref=ref_in(page, "Employee number"), text=claim["employee"]),
        call("type", ref=ref_in(page, '"Date"'), text=claim["date"]),
        call("select", ref=ref_in(page, "Category"), values=[claim["category"]]),
        call("type", ref=ref_in(page, "Amount"), text=claim["amount"]),
        call("type", ref=ref_in(page, "Purpose"), text=claim["purpose"]),
        call("click", ref=ref_in(page, "File claim")),
    ]
    number = re.search(r"EX-\d+", filed)[0]
    yield [call("read_value", name="claim", text=number), call("done", result=number)]


def test_each_row_is_filed_once_and_the_wrong_ones_say_why(cli, model, chat, site):
    claims, url = serve_claims(site), f"{site.url}/claims/new"
    first = {
        "employee": "00123",
        "date": "2025-02-28",
        "category": "Travel",
        "amount": "61.20",
        "purpose": "Train",
    }
    model.finish(cli, file_claim(url, first), f"File this claim at {url}: {', '.join(first.values())}")
    saved = cli(
        "routine", "save", "last", "claim", *(f"--param={key}={value}" for key, value in first.items())
    )
    assert saved.returncode == 0, saved.stderr

    book = openpyxl.Workbook()
    for row in [("March expenses",), (), ("Employee", "Date", "Category", "Amount", "Purpose"), *ROWS]:
        book.active.append(row)
    book.save("claims.xlsx")
    asked = len(chat.requests)
    done = cli("batch", "run", "claims.xlsx", "--routine", "claim", "--output", "filed.xlsx")

    assert (done.returncode, len(chat.requests)) == (1, asked), done.stderr
    assert sorted(claims[1:]) == [
        ("00058", "2025-03-09", "t", "1204.75", "Flight\r\nand hotel"),
        ("00417", "2025-03-04", "m", "18.5", 'Lunch, "Chez Zoë" & tip'),
        ("00932", "2025-12-01", "e", "240", ""),
    ]
    header, *rows = openpyxl.load_workbook("filed.xlsx").active.values
    results = [dict(zip(header, row, strict=True)) for row in rows]
    assert [each["status"] for each in results] == ["done", "done", "failed", "failed", "done"]
    for each in (results[0], results[1], results[4]):
        assert claims[int(re.search(r"EX-(\d+)", each["result"])[1]) - 501][0] == each["Employee"]
    assert "There is no employee 99999." in results[2]["error"]
    assert "Parking" in results[3]["error"]
