"""A saved `collect` step reads the same list, or stops."""

import json
from pathlib import Path

from tests.support.flows import Flow
from tests.support.lists import read_csv

ACCOUNTS = "".join(f"<div><a href=#{n}>Account {n}</a> <span>{n}00.00</span></div>" for n in range(8))


def payments(*shops):
    return "".join(f"<div class=payment><span>{shop}</span> <span>2.50</span></div>" for shop in shops)


async def test_a_late_list_is_waited_for_and_a_missing_one_stops_the_replay(routines, site):
    page = f"<div id=accounts>{ACCOUNTS}</div><main>%s</main>"
    first = page % f"<div id=payments>{payments('Inn', 'Mill', 'Farm')}</div>"
    steps = [("collect", None, {"text": "Mill", "columns": {"name": "Shop"}})]
    saved = await routines.record(Flow(first, steps))
    assert not saved.warnings

    rows = json.dumps(f"<div id=payments>{payments('Dock')}</div>")
    site.page(page % f"<script>setTimeout(() => $('main').innerHTML = {rows}, 700)</script>")
    path = (await routines.replay(saved.routine)).result.removeprefix("Saved ")
    assert read_csv(Path(path)) == [{"Shop": "Dock"}]

    site.page(page % "")
    ended = await routines.replay(saved.routine, timeout=0.3)
    assert 'does not show the list with the columns "name"' in ended.error
