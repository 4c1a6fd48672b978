"""Which controls count as paying, booking, sending or deleting."""

import pytest

from benchmarks.consequences import PARTS, Score, load
from browser_workbench.policy.consequences import consequence_of
from browser_workbench.protocol.elements import Control, FormField


def effect_of(name, role="button", **facts):
    phrase = consequence_of(Control(role=role, name=name, **facts))
    return phrase and phrase.split(":")[0].removeprefix("may ")


def test_the_labelled_controls_are_told_apart():
    score = Score.of([case for part in PARTS for case in load(part)])
    assert score.caught >= 280 and score.recall >= 0.98 and score.precision >= 0.85


NAMES = {
    "pay": "Complete checkout|Approve payment|Review and pay|Buy now, pay later|Pay with this method|Continue to pay|立即购买",
    "book": "Confirm reservation|Book|Verbindlich buchen",
    "send": "Send|Save and send|Submit application|Send later",
    "delete": "Cancel subscription|No thanks, cancel my plan|Delete Filter coffee|Delete saved search|Delete selection|Löschen",
    None: "Remove filter|Search|Payroll|Sender|Deleted items|Cancel|Add to cart|Order history|Don’t send|Address book|View post|",
}


@pytest.mark.parametrize("effect", NAMES)
def test_what_a_label_says_alone(effect):
    names = NAMES[effect].split("|")
    assert {name: effect_of(name) for name in names} == dict.fromkeys(names, effect)


def test_the_same_label_means_what_is_around_it():
    card, query = FormField(type="text", hint="cc number"), FormField(type="search")
    assert effect_of("Submit", submits=True, fields=[card]) == "pay"
    assert effect_of("Submit", submits=True, fields=[query], prices=["Total $5"]) is None
    assert effect_of("Confirm", prices=["Total $5"]) == "pay" and effect_of("Confirm") is None
    assert effect_of("Confirm", before="One kettle, $39") == effect_of("Slide to pay", role="slider") == "pay"
    assert effect_of("Remove") == "delete" and effect_of("Remove", regions="list cart items") is None
    assert effect_of("Subscribe", prices=["$5 a month"]) == "pay" and effect_of("Subscribe") is None
    login = [FormField(type="text"), FormField(type="password")]
    assert effect_of("Confirm", submits=True, fields=login, before="Your transfer") == "pay"
    assert effect_of("Submit", submits=True, fields=login, before="Your transfer") is None
    assert effect_of("Zamawiam", hint="btn place order") == "pay" and effect_of("Zamawiam") is None
    assert effect_of("Ta bort", hint="fa trash") == "delete" and effect_of("Ta bort") is None


@pytest.mark.parametrize(
    ("message", "effect"),
    [
        ("Delete all 40 mails?", "delete"),
        ("Are you sure? This cannot be undone.", "delete"),
        ("Do you want to post this?", "send"),
        ("Your card will be charged $5. Go on?", "pay"),
        ("Could not send the message.", None),
        ("Delete all cookies?", "delete"),
        ("Leave this page?", None),
    ],
)
def test_accepting_a_browser_dialog(message, effect):
    assert effect_of(message, role="dialog") == effect


def test_the_phrase_is_one_short_line_with_no_escape_codes():
    phrase = consequence_of(Control(role="button", name="Pay\n\x1b[2Jnow " + "x" * 500))
    assert phrase.startswith("may pay: “Pay now x") and len(phrase) < 140
