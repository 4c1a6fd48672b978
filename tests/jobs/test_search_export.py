"""Export all results of a filtered search."""

import csv
import re
from pathlib import Path

from tests.jobs.sites import framed, written
from tests.support.chat import call, json_answer
from tests.support.snapshots import ref_in

FLATS = [
    {
        "id": n,
        "title": f"{1 + n % 4} rooms, {('Quay Street', 'Rue de l’Église', 'Mill Lane')[n % 5 % 3]} {n % 40}",
        "district": ("Harbour", "Old Town", "Parkside")[n % 3],
        "rent": 700 + n * 37 % 900,
        "balcony": n % 7 < 4,
        "fresh": n % 11 == 0,
    }
    for n in range(400)
]
WANTED = [
    each for each in FLATS if each["district"] == "Old Town" and each["rent"] <= 1300 and each["balcony"]
]


def search(visit):
    query = visit.query
    found = [
        each
        for each in FLATS
        if query.get("district", each["district"]) == each["district"]
        and each["rent"] <= int(query.get("most", 9999))
        and (each["balcony"] or "balcony" not in query)
    ]
    return json_answer({"total": len(found), "flats": found[int(query["offset"]) :][:12]})


def export_flats(url):
    page = yield call("navigate", url=url)
    changes = yield [
        call("select", ref=ref_in(page, 'combobox "District"'), values=["Old Town"]),
        call("type", ref=ref_in(page, "Highest rent"), text="1300"),
        call("click", ref=ref_in(page, 'checkbox "Balcony"')),
    ]
    stated = re.findall(r"(\d+) results", changes)[-1]
    assert f"{stated} rows" in (yield call("collect", file="flats.csv"))
    yield call("done", result=f"{stated} flats", result_file="flats.csv")


def test_the_file_holds_exactly_what_the_filters_leave(cli, model, site):
    site.routes |= {"/flats": framed("Flats to rent", written("search.html")), "/api/flats": search}
    url = f"{site.url}/flats"
    summary = model.finish(
        cli, export_flats(url), f"Export all Old Town flats with a balcony up to €1,300: {url}"
    )

    assert summary["result"] == f"{len(WANTED)} flats"
    (path,) = summary["files"]
    rows = list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))
    for row, flat in zip(rows, WANTED, strict=True):
        assert {flat["title"], f"{site.url}/flats/{flat['id']}", f"€{flat['rent']:,} a month"} <= set(
            row.values()
        )
