from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_workbench.routines.dates import format_date
from browser_workbench.routines.library import Library
from browser_workbench.routines.routine import parse_routine
from browser_workbench.routines.templates import filled, matches, templated, templated_url
from browser_workbench.util.errors import UsageError


@pytest.mark.parametrize(
    ("step", "told"),
    [
        ('clik: button "Go"', "line 3: `clik` is not a step. Did you mean `click`?"),
        ("click: Go", 'line 3: a target is a role and a quoted name, such as: button "Save"'),
        ("click: {role: link,\n      nmae: Go}", "line 4: `nmae` means nothing here. Did you mean `name`?"),
        ('click: buton "Go"', "line 3: `buton` is not a role. Did you mean `button`?"),
        ('type: textbox "A"', "line 3: `text` needs a value"),
        ('type: textbox "A"\n    text: ${nam}', "line 4: ${nam} has no value here. Did you mean `name`?"),
        ('press: Tab\n    click: button "Go"', "`press` and `click` are two steps"),
        ('type: textbox "A"\n    text: Order #12', "line 4: # starts a comment"),
        ("expect: {text: Hello, world}", "put all of that in quotes"),
        ("expect: {count: 2}", "need a `target`"),
        ("press: Control+Entr", "line 3: 'Entr' is not a key"),
        ("call: colect", "line 3: `colect` is not a tool. Did you mean `collect`?"),
        ("expect: {}", "this expects nothing"),
        ("click: {role: link, row: '${row}'}", "${row} has no value here"),
        ("if: link\n    then:\n      - wait: soon", "line 5: `wait`"),
    ],
)
def test_a_mistake_names_its_line_and_cure(step, told):
    with pytest.raises(UsageError) as raised:
        parse_routine(f"parameters: {{name: Ada}}\nsteps:\n  - {step}", "r")
    assert told in str(raised.value) and "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("head", "told"),
    [
        ("browser: chrome", "line 1: `browser`: Input should be 'local', 'headless'"),
        ("permissions: scripts", "line 1: 'scripts' is not a permission"),
        ("```yaml", "Remove the ``` lines"),
        ("timeout:\xa05", "no-break space"),
        ("// mine", "Remove the comment"),
    ],
)
def test_a_mistake_above_the_steps(head, told):
    with pytest.raises(UsageError) as raised:
        parse_routine(f"{head}\nsteps: [wait: 1]", "r")
    assert told in str(raised.value)


@pytest.mark.parametrize("step", ["press: Control+${name}", "call: tracker__fetch", "call: collect"])
def test_a_name_that_may_be_right_is_left_to_the_run(step):
    (read,) = parse_routine(f"parameters: {{name: a}}\nsteps:\n  - {step}", "r").steps
    assert str(read) == step.replace(":", "")


@pytest.mark.parametrize("target", ["Button 'Go'", "button\xa0“Go”"])
def test_a_file_as_people_type_it(target):
    routine = parse_routine(f"description:\nparameters:\nsteps:\n- click: {target}", "r")
    assert str(routine.steps[0]) == 'click button "Go"'


def test_parameters_are_checked_and_an_example_is_no_default():
    text = (
        "parameters:\n  who: {example: Ada}\n  month: {default: last month, date: '%B %Y'}\nsteps: [wait: 1]"
    )
    routine = parse_routine(text, "r")
    assert routine.bind({"who": "Bo"}, date(2026, 1, 31)) == {"who": "Bo", "month": "December 2025"}
    for values, told in [
        ({}, "--set who='Ada'"),
        ({"woh": "x"}, "Did you mean `who`"),
        ({"who": "x", "month": "01/02/26"}, "is a date"),
    ]:
        with pytest.raises(UsageError, match=told):
            routine.bind(values)


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("Yesterday", "2024-03-30"),
        ("1 month ago", "2024-02-29"),
        ("in 2 weeks", "2024-04-14"),
        ("start of this week", "2024-03-25"),
        ("end of last year", "2023-12-31"),
        ("start of last month", "2024-02-01"),
        ("24.12.2026", "2026-12-24"),
        ("2026-01-02 13:05:00", "2026-01-02"),
        ("3 days", None),
        ("9999 years ago", None),
    ],
)
def test_relative_dates(words, day):
    assert format_date(words, "%Y-%m-%d", date(2024, 3, 31)) == day


def test_a_dollar_sign_may_stand_before_a_placeholder():
    assert filled("$${price} ${$}{price}", {"price": "5"}) == "$5 ${price}"
    assert filled(templated("$5", {"price": "5"}), {"price": "7"}) == "$7"


def test_only_whole_words_become_parameters():
    assert templated("12, 12.50, 112, INV-12 and 12", {"n": "12"}) == "${n}, 12.50, 112, INV-12 and ${n}"
    assert (
        templated_url("http://127.0.0.1/p/1?q=a+b", {"n": "1", "q": "a b"})
        == "http://127.0.0.1/p/${n}?q=${q}"
    )


@settings(derandomize=True, max_examples=200)
@given(st.text("ab1 .*(\\${}"), st.text("ab1.*(", min_size=1))
def test_a_template_gives_its_text_back(text, value):
    template = templated(text, {"v": value})
    assert filled(template, {"v": value}) == text
    assert matches(template, {"v": value}, text)


def test_a_name_stays_in_the_library_and_is_never_overwritten_unasked(tmp_path):
    library = Library(tmp_path)
    library.save("greet", "steps: [wait: 1]", replace=False)
    for name, told in [("../greet", "cannot name a routine"), ("greet", "--replace")]:
        with pytest.raises(UsageError, match=told):
            library.save(name, "", replace=False)
    assert [routine.name for routine in library.all()] == ["greet"]


def test_a_month_is_a_date_where_no_day_is_wanted_and_a_time_is_dropped():
    today = date(2024, 3, 31)
    assert format_date("2026-03", "%B %Y", today) == "March 2026"
    assert format_date("2026-03", "%d.%m.%Y", today) is None
    assert {format_date(f"2026-04-03{time}", "%d.%m.%Y", today) for time in ("T10:00:00", " 10:00")} == {
        "03.04.2026"
    }
