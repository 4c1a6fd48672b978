"""What a watch makes of a series of results."""

import pytest

from browser_workbench.protocol.watches import parse_watch
from browser_workbench.service.watching.items import Findings, Item, items_in
from browser_workbench.service.watching.judge import WatchState, judge
from browser_workbench.util.errors import UsageError
from browser_workbench.util.numbers import numbers_in


def table(*rows, columns="name price"):
    items = [Item("", dict(zip(columns.split(), row.split("|"), strict=True))) for row in rows]
    return Findings(items, has_table=True)


def worded(text):
    return Findings(items_in(text, is_worded=True), is_worded=True)


def verdicts(rule, *results):
    state, found = WatchState(), []
    for result in results:
        findings = Findings(items_in(result)) if isinstance(result, str) else result
        state, verdict = judge(parse_watch(rule), state, findings, 1)
        state = WatchState.model_validate_json(state.model_dump_json())
        found.append(verdict)
    return found


def kinds(rule, *results):
    return " ".join(each.kind if each else "-" for each in verdicts(rule, *results))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        *[(each, "1299") for each in ("1.299,00 €", "$1,299", "$1,299.00", "1.299 €", "€1,299", "1299")],
        *[
            (each, "1299")
            for each in ("1 299 kr", "1\u202f299,00\xa0€", "CHF 1'299.–", "1.299,- €", "EUR1299")
        ],
        *[
            (each, "1299")
            for each in ("1,299円", "￥１，２９９", "R$ 1.299,00", "Rs.1,299", "Now only US$1,299!")
        ],
        *[(each, "1299/1.299") for each in ("1,299", "1.299", "$1.299", "1,299 €")],
        ("₹1,29,999", "129999"),
        ("1.234.567", "1234567"),
        ("0,999 €", "0.999"),
        ("19,9", "19.9"),
        ("$.99", "0.99"),
        ("-$5.50", "-5.5"),
        ("−3 °C", "-3"),
        ("$1.2M", "1200000"),
        ("Price:19.99.", "19.99"),
        ("10-20 €", "10 20"),
        ("$10 $20", "10 20"),
        ("10 € 20 €", "10 20"),
        ("45 m²", "45"),
        ("2027-01-04 at 10:30, 04.01.2027, 1/4/2027, v1.2.3, A-1042, iPhone15", ""),
    ],
)
def test_numbers_are_read_as_pages_write_them(text, values):
    read = ("/".join(f"{value.normalize():f}" for value in each.values) for each in numbers_in(text))
    assert " ".join(read) == values


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Changes", "change"),
        ("unit price below 1.299,50 €", "unit price below 1299.50"),
        ("above $1,000", "above 1000"),
        ("below 1,799 with decimal comma", "below 1.799 with decimal comma"),
        ("below 1.7990", "below 1.7990"),
        ("contains 'new dates below'", "contains new dates below"),
        ("new price change", "new price change"),
    ],
)
def test_a_watch_is_written_as_it_is_read(written, meant):
    assert str(parse_watch(written)) == meant


@pytest.mark.parametrize(
    "written",
    [
        "",
        "sometimes",
        "below",
        "below cheap",
        "below 1 or 2",
        "below 1,299",
        "contains ''",
        "lacks " + "x" * 400,
    ],
)
def test_a_bad_watch_is_refused(written):
    with pytest.raises(UsageError):
        parse_watch(written)


def test_a_condition_notifies_when_it_becomes_true():
    prices = ("1.299,00 €", "999,00 €", "999,00 €", "950,00 €", "1.100,00 €", "900 €")
    assert kinds("below 1000", *prices) == "- condition - - - condition"
    assert verdicts("below 1000", *prices)[1][1:] == ("the result is below 1000", "1.299,00 € → 999,00 €")
    assert kinds("above 5", "6 seats", "7 seats", "5 seats") == "condition - -"
    assert kinds("price below 10", "stock: 3\nprice: $12 for 2", "stock: 3\nprice: $9 for 2") == "- condition"


def test_text_that_comes_or_goes():
    slots = ("Unavailable", "AVAILABLE: 2 slots", "Available: 1 slot", "Unavailable", "Available")
    assert kinds("contains available", *slots) == "- condition - - condition"
    assert kinds("lacks sold out", "Sold  out", "Add to cart", "Buy now", "Sold out") == "- condition - -"
    assert kinds("contains 空き", "満席です", "本日空きあり") == "- condition"
    assert kinds("badge lacks Sold out", "badge: Sold out", Findings([], has_gaps=True)) == "- condition"


def test_each_row_meets_a_condition_by_itself():
    lists = (
        table("Lamp|$9", "Desk|$90"),
        table("Desk|$90", "Lamp|$8"),
        table("Lamp|$8", "Desk|$40"),
        table(),
    )
    found = verdicts("price below 50", *lists)
    assert [each and each.text.strip() for each in found] == ["Lamp | $9", None, "Desk | $40", None]


@pytest.mark.parametrize(
    ("rule", "result", "said"),
    [
        ("below 100", "Call us", "no number in the result"),
        ("below 100", "1,299", "1,299 could be 1299 or 1.299"),
        ("below 100", "Was $150, now $90", "several numbers in the result ($150; $90)"),
        ("below 100", table("Lamp|$200", "Desk|$300"), "--notify 'price below 100'"),
        ("cost change", table("Lamp|$200"), "no value or column called cost. It has: name, price."),
        ("lacks Sold out", "", "no value, row or file"),
        ("change", Findings((), problem="Too large."), "Too large."),
    ],
)
def test_a_broken_watch_says_so_once(rule, result, said):
    first, second = verdicts(rule, result, result)
    assert first.kind == "watch_broken" and said in first.text and second is None


def test_a_doubt_matters_only_if_it_could_decide():
    assert kinds("below 2000", "1,299") == "condition"
    assert kinds("below 100 with decimal comma", "1,299") == "condition"
    assert kinds("below 100 with decimal point", "1,299", "19,99") == "- condition"
    assert (
        kinds("below 100", "$90", "Call us", "$90", "1,299", "$90")
        == "condition watch_broken - watch_broken -"
    )


def test_rows_are_told_as_added_changed_and_removed():
    before, after = table("Lamp|$9", "Desk|$90", "Rug|$5"), table("Sofa|$5", "Desk|$80", "Lamp|$9")
    baseline, changed = verdicts("change", before, after)
    assert baseline is None and changed.text.splitlines() == [
        "1 added, 1 changed, 1 removed",
        "+ Sofa | $5",
        "~ Desk: price $90 → $80",
        "- Rug | $5",
    ]
    twins = table("Lamp|$9", "Lamp|$9")
    assert (
        kinds("new", table("Lamp|$8", "Rug|$5"), table("Lamp|$9"), twins, table(), twins)
        == "- - changed - changed"
    )
    assert verdicts("change", twins, table("Lamp|$9"))[1].text == "Gone: Lamp | $9"
    assert kinds("new", "First headline", "Second headline") == "- changed"
    assert kinds("new", table("Lamp|$9"), table("Desk|$9")) == "- changed"


def test_order_and_other_columns_are_no_change():
    ranked = {"columns": "place name"}
    assert kinds("change", table("1|Lamp", "2|Desk", **ranked), table("1|Desk", "2|Lamp", **ranked)) == "- -"
    assert kinds("change", "one\ntwo", "two\n\n one") == "- -"
    seen = {"columns": "name seen price"}
    rows = ("Lamp|5 minutes ago|$9", "Lamp|6 minutes ago|$9", "Lamp|7 minutes ago|$8")
    *quiet, cheaper = verdicts("price change", *(table(row, **seen) for row in rows))
    assert quiet == [None, None] and cheaper.text == "Lamp: seen 6 minutes ago → 7 minutes ago, price $9 → $8"


def test_a_models_way_of_writing_is_no_change():
    results = (
        "Price: $1,299.00\nStock: In stock",
        "- **stock**: in stock.\n- price: $1299",
        "price: $1199\nstock: in stock",
    )
    assert kinds("change", *map(worded, results)) == "- - changed"


def test_a_long_difference_is_counted_and_cut():
    text = verdicts("change", table(), table(*(f"Item {n}|$1" for n in range(5000))))[1].text
    assert text.startswith("5,000 added\n") and text.endswith("\nand 4,980 more")
