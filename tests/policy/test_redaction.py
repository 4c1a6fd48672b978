"""A concealed value is gone in every form in which a page or a program gives it back."""

import base64
import html
import json
import logging
from unittest.mock import patch
from urllib.parse import quote, quote_plus, unquote

from hypothesis import assume, given, settings
from hypothesis import strategies as st

from browser_workbench.util import redaction
from browser_workbench.util.errors import UsageError
from browser_workbench.util.redaction import (
    RedactingFormatter,
    conceal,
    conceal_password,
    conceal_url,
    redact,
    redact_piece,
)
from browser_workbench.util.text import shortened

NAME = "<secret>bank</secret>"
seeded = settings(derandomize=True, max_examples=150, deadline=None, database=None)
awkward = st.text("aZ9 \"'\\/&<>%+=?#.*[(é€😀", min_size=3, max_size=16)
values = (awkward | st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=3, max_size=16)).filter(
    lambda value: len(value.strip()) >= 3 and value.strip().lower() not in NAME
)
FORMS = [
    str,
    quote,
    quote_plus,
    lambda value: quote(quote(value, safe="")),
    lambda value: json.dumps(value)[1:-1],
    lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
    lambda value: json.dumps(json.dumps(value)[1:-1].replace("/", "\\/"))[1:-1],
    lambda value: repr(value)[1:-1],
    lambda value: repr(value.encode())[2:-1],
    html.escape,
]


def alone():
    return patch.object(redaction, "_concealed", {})


@seeded
@given(values, st.sampled_from(FORMS))
def test_a_value_is_replaced_whole_in_every_form(value, form):
    with alone():
        conceal(value, NAME)
        clean = redact(f"~\n{form(value.strip())}\n~\n{form(value.strip())}\n~")
        assert clean == f"~\n{NAME}\n~\n{NAME}\n~"
        assert redact(clean) == clean


@seeded
@given(st.text("abcdef0123-", min_size=12, max_size=40), st.data())
def test_a_value_that_was_cut_leaves_at_most_three_characters(value, data):
    cut = data.draw(st.integers(4, len(value) - 4))
    with alone():
        conceal(value, NAME)
        assert redact(shortened(f"is {value}", cut + 4)) == f"is {NAME}…"
        assert redact_piece(f"is {value[:cut]}", cut_after=True) == f"is {NAME}"
        assert redact_piece(f"{value[cut:]} it is", cut_before=True) == f"{NAME} it is"


@seeded
@given(st.text())
def test_other_text_is_left_alone(text):
    assume("horse" not in text.lower())
    conceal("correct horse", NAME)
    assert redact(text) == redact_piece(text) == text


def test_overlapping_values_leave_nothing_and_a_short_one_spares_longer_words():
    conceal("alpha-bravo", "<a>")
    conceal("bravo-charlie", "<b>")
    conceal("4711", "<pin>")
    assert redact("alpha-bravo-charlie") == "<a>"
    assert redact("pin=4711&order=147110 %204711") == "pin=<pin>&order=147110 %20<pin>"


def test_the_tokens_of_an_address_are_masked_in_errors_and_in_the_log():
    url = (
        "wss://me:pass%2Bword1@cloud.test/devtools/browser/0f8fad5b-d9cb-469f-a165?apiKey=key-0123456789&v=2"
    )
    assert conceal_url(url) == "wss://***@cloud.test/devtools/browser/***?apiKey=***&v=***"
    error = UsageError(f"Cannot reach {url}: key-0123456789 and pass+word1 are wrong")
    line = RedactingFormatter().format(logging.makeLogRecord({"msg": "%s", "args": (url,)}))
    for token in ("word1", "0f8fad5b", "0123456789"):
        assert token not in str(error) and token not in line
    assert "cloud.test" in line


@seeded
@given(
    st.text("abXY019 /?>~é", min_size=8, max_size=90).map(lambda text: f"k{text}k"),
    st.binary(max_size=5),
    st.binary(max_size=5),
    st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes]),
    st.sampled_from([str, lambda text: quote(text, safe="\n")]),
)
def test_a_value_in_base64_is_replaced_wherever_it_begins(value, before, after, encode, form):
    with alone():
        conceal(value, NAME)
        head, mask, tail = redact(form(encode(before + value.encode() + after).decode())).partition(NAME)
        assert mask and len(unquote(head)) <= len(before) * 4 // 3
        assert len(unquote(tail).replace("\n", "").rstrip("=")) <= len(after) * 4 // 3 + 1


def test_a_common_password_is_masked_only_as_a_password():
    conceal_password("admin", NAME, is_common=True)
    text = (
        'admin at http://admin:#@h/admin?user=admin&pass=#, {"password": "#"} and the password administrator'
    )
    assert redact(text.replace("#", "admin")) == text.replace("#", NAME)
