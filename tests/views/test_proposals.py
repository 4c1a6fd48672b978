import pytest

from browser_workbench.protocol.timing_words import find_timing
from browser_workbench.views.proposals import asks_for_schedule, name_for


def is_wish(text):
    phrase = find_timing(text, "UTC")
    return bool(phrase and asks_for_schedule(text, phrase))


@pytest.mark.parametrize(
    "text",
    [
        "Every Monday at 9, check the price of the lamp",
        "every weekday at 8:30am download the report",
        "Every day at 25:00, check the lamp",
        "Please, every hour: see whether a slot is free",
        "Check the price of the lamp every morning",
        "Pay the rent every month on the 1st",
        "Find the flights that cost under $200, every Friday at noon",
        "Do this every Monday at 9",
        "Every Friday, the price of the lamp on shop.example",
    ],
)
def test_a_wish_for_a_schedule(text):
    assert is_wish(text)


@pytest.mark.parametrize(
    "text",
    [
        "Find a yoga class that meets every Monday",
        "Which museums are closed every Monday?",
        "Find out why the report that I get every Monday is late",
        "Find the cheapest plan billed monthly",
        'Post "See you every Monday at 9"',
        "Every Monday the shop posts offers. Find this week's.",
        "Each day of the conference has a keynote; list them",
        "Daily sales report: download it",
    ],
)
def test_a_task_that_only_mentions_a_time(text):
    assert not is_wish(text)


def test_a_name_is_made_from_the_work_and_is_free():
    assert name_for("Go to https://www.shop.example and check it", []) == "shop-example-check"
    assert name_for("Check the lamp", ["Check-Lamp", "check-lamp-2"]) == "check-lamp-3"
    assert name_for("?!", []) == "task"
