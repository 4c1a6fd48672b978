"""A schedule that posts a form, while its service is killed again and again."""

import itertools
import json
import queue
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.support.chromium import loopback_launcher
from tests.support.processes import browsers_started_by
from tests.support.service import kill_service
from tests.support.waiting import eventually

KILLS, EVERY_MS = 25, 1000
MOMENTS = ("claimed", "form", "post", "receipt", "ended")
ORDER = """
steps:
  - navigate: {url}/form
  - click: button "Order"
    expect: {{text: Ordered}}
"""
FORM = "<form method=post action=/post><input type=hidden name=run value={run}><button>Order</button></form>"


class Shop:
    """Each form names the run that asked for it. The answer at `moment` waits until the service is dead."""

    def __init__(self, site, database):
        self.orders, self.moment, self._database = [], None, database
        self.reached, self.killed = queue.Queue(), threading.Event()
        site.routes["/form"] = lambda _: self._answer("form", FORM.format(run=self.run()))
        site.routes["/post"] = self._order
        site.routes["/receipt.js"] = lambda _: self._answer("receipt", "")

    def progress(self):
        with closing(sqlite3.connect(self._database, timeout=30)) as database:
            return json.loads(database.execute("SELECT progress FROM schedules").fetchone()[0])

    def run(self):
        return self.progress()["runs"]

    def done(self):
        return self.progress()["totals"].get("done", 0)

    def _order(self, visit):
        self.orders.append(int(visit.body.partition(b"=")[2]))
        return self._answer("post", "<script src=/receipt.js></script>Ordered")

    def _answer(self, moment, page):
        if moment == self.moment:
            killed = self.killed
            self.reached.put(moment)
            killed.wait(120)
        return page


@pytest.mark.timeout(900)
def test_no_form_is_posted_twice_and_every_due_time_is_accounted_for(cli, site, tmp_path):
    shop = Shop(site, tmp_path / "state" / "state.db")
    (cli.folder / "order.yaml").write_text(ORDER.format(url=site.url))
    words = ("--every", "1s", "--routine", "order.yaml", "--chromium", loopback_launcher(tmp_path))
    added = cli("schedule", "add", "orders", *words)
    assert added.returncode == 0, added.stderr
    eventually(shop.done)
    kill_service()

    for moment in itertools.islice(itertools.cycle(MOMENTS), KILLS - 1):
        shop.moment, shop.reached, shop.killed = moment, queue.Queue(), threading.Event()
        run, done = shop.run(), shop.done()
        assert cli("service", "start").returncode == 0
        if moment == "claimed":
            eventually(lambda run=run: shop.run() > run)
        elif moment == "ended":
            eventually(lambda done=done: shop.done() > done)
        else:
            shop.reached.get(timeout=120)
        kill_service()
        shop.killed.set()
        # Only then, or a request that it had sent already could pass for the next run's.
        eventually(lambda: not browsers_started_by(tmp_path))

    shop.moment, done = None, shop.done()
    cli("service", "start")
    eventually(lambda: shop.done() > done)
    cli("schedule", "pause", "orders")
    eventually(lambda: not shop.progress()["running"])
    shown = cli.json("schedule", "show", "orders")

    runs = {each["number"]: each for each in shown["due_times"] if each["number"]}
    assert len(shop.orders) == len(set(shop.orders)) >= 3 * KILLS // len(MOMENTS)
    assert {runs[number]["outcome"] for number in shop.orders} == {"done", "interrupted"}
    assert {number for number, run in runs.items() if run["outcome"] == "done"} <= {*shop.orders}
    assert shown["totals"]["interrupted"] >= 3 * KILLS // len(MOMENTS)
    due = sorted(
        each["due_ms"] + step * EVERY_MS for each in shown["due_times"] for step in range(each["count"])
    )
    assert due == list(range(shown["timing"]["start_ms"] + EVERY_MS, due[-1] + 1, EVERY_MS))
    assert due[-1] >= max(run["began_ms"] for run in runs.values()) - EVERY_MS
