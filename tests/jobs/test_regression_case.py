"""Run a regression case in CI: no model, no terminal, an exit status and a JUnit report."""

import json
from pathlib import Path
from xml.etree import ElementTree

from tests.jobs.sites import framed, written
from tests.support.chat import json_answer

PRICES = {"Desk lamp": 40, "Desk lamp shade": 15, "Bulb": 5}
CASE = """\
description: A coupon takes a tenth off the order
parameters:
  base: {description: The deployment under test}
timeout: 2
steps:
  - navigate: ${base}/shop
  - click: {role: button, name: Add to cart, row: Desk lamp}
    expect: {text: Desk lamp added}
  - click: {role: button, name: Add to cart, row: Bulb}
  - click: {role: button, name: Add to cart, row: Bulb}
  - expect: {target: {role: cell, row: Bulb, column: Quantity, text: 2}}
  - type: textbox "Coupon"
    text: WINTER
    submit: true
    expect: {text: 'Total: $45.00'}
  - click: button "Place order"
    expect: {dialog: Pay $45.00?}
  - dialog: accept
    expect: {url: /thanks, text: Order received}
"""


def deploy(site, coupons):
    orders = []

    def price(visit):
        cart = json.loads(visit.body)
        lines = [(name, count, PRICES[name] * count) for name, count in cart["items"].items()]
        total = sum(line[2] for line in lines) * coupons.get(cart["code"], 1)
        return json_answer({"lines": lines, "total": f"${total:.2f}"})

    site.routes |= {
        "/shop": framed("Shop", written("cart.html")),
        "/api/price": price,
        "/api/orders": lambda visit: orders.append(json.loads(visit.body)) or json_answer("/thanks"),
        "/thanks": framed("Thanks", "<h1>Order received</h1>"),
    }
    return orders


def test_it_passes_and_then_catches_a_regression(cli, site):
    def build():
        flags = ("--set", f"base={site.url}", "--stop-on-error", "--artifacts-dir", "reports")
        done = cli("case", "run", "--file", "checkout.yaml", *flags)
        return done, ElementTree.parse("reports/junit.xml")

    Path("checkout.yaml").write_text(CASE)
    orders = deploy(site, {"WINTER": 0.9})
    done, report = build()
    assert (done.returncode, len(report.findall(".//testcase")), report.findall(".//failure")) == (0, 8, [])
    assert orders == [{"items": {"Desk lamp": 1, "Bulb": 2}, "code": "WINTER"}]

    orders = deploy(site, {})
    done, report = build()
    (failure,) = report.findall(".//failure")
    assert (done.returncode, len(report.findall(".//skipped")), orders) == (1, 2, [])
    assert "Total: $45.00" in failure.get("message")
    assert "Total: $50.00" in "".join([failure.get("message"), *failure.itertext()]), "it says what was there"
    assert Path(json.loads(done.stdout)["steps"][5]["picture"]).read_bytes().startswith(b"\xff\xd8")
