"""Due times, and the durations, cron expressions and words that give them."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_workbench.protocol.timing import cron, every, zone_named
from browser_workbench.protocol.timing_words import find_timing, timing_in_words
from browser_workbench.service.local_zone import local_zone
from browser_workbench.util.errors import UsageError
from browser_workbench.views.schedules import timing_words

BERLIN = "Europe/Berlin"


def ms(written):
    return int(datetime.fromisoformat(written).timestamp()) * 1000


def next_times(timing, start, count):
    timing = timing.started(ms(start))
    return [
        timing.local(each).strftime("%d %H:%M%z")[:-2]
        for each in timing.upcoming(timing.after(ms(start)), count)
    ]


SPRING, AUTUMN = "2027-03-27T02:30+01:00", "2027-10-30T02:30+02:00"


@pytest.mark.parametrize(
    ("timing", "start", "expected"),
    [
        (cron("30 2 * * *", BERLIN), SPRING, ["28 03:00+02", "29 02:30+02"]),
        (cron("30 2 * * *", BERLIN), AUTUMN, ["31 02:30+02", "01 02:30+01"]),
        (cron("*/30 2 * * *", BERLIN), SPRING, ["28 03:00+02", "29 02:00+02", "29 02:30+02"]),
        (cron("*/30 2 * * *", BERLIN), AUTUMN, ["31 02:00+02", "31 02:30+02", "01 02:00+01"]),
        (cron("0 2,3 * * *", BERLIN), "2027-03-28T01:00+01:00", ["28 03:00+02", "29 02:00+02"]),
        (cron("30 2 * * *", BERLIN), "2027-10-31T02:10+01:00", ["01 02:30+01"]),
        (cron("0 * * * *", BERLIN), "2027-10-31T01:30+02:00", ["31 02:00+02", "31 02:00+01", "31 03:00+01"]),
        (
            cron("0 0-23 * * *", BERLIN),
            "2027-03-28T00:30+01:00",
            ["28 01:00+01", "28 03:00+02", "28 04:00+02"],
        ),
        (every("1d", BERLIN), SPRING, ["28 03:00+02", "29 02:30+02"]),
        (every("1d", BERLIN), AUTUMN, ["31 02:30+02", "01 02:30+01"]),
        (every("24h", BERLIN), AUTUMN, ["31 02:30+02", "01 01:30+01"]),
        (cron("0 0 * * *", "America/Havana"), "2027-03-13T12:00-05:00", ["14 01:00-04", "15 00:00-04"]),
        (timing_in_words("every other Tuesday at 10", BERLIN), SPRING, ["30 10:00+02", "13 10:00+02"]),
        (
            timing_in_words("daily at 9 and 17:30", BERLIN),
            SPRING,
            ["27 09:00+01", "27 17:30+01", "28 09:00+02"],
        ),
        (
            timing_in_words("the last day of every month at 6pm", BERLIN),
            SPRING,
            ["31 18:00+02", "30 18:00+02"],
        ),
    ],
)
def test_due_times_cross_daylight_saving(timing, start, expected):
    assert next_times(timing, start, len(expected)) == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(["30 2 * * *", "*/20 1-3 * * *", "*/25 * * * *", "0 */2 * * SUN", "1d", "2w", "50m"]),
    st.sampled_from(["2027-03-28T01:00Z", "2027-10-31T01:00Z"]),
    st.integers(-3 * 3600, 3 * 3600),
)
def test_no_due_time_lies_between_the_latest_and_the_next(written, change, offset_s):
    timing = (cron if " " in written else every)(written, BERLIN).started(ms("2027-01-03T02:30+01:00"))
    now = ms(change) + offset_s * 1000
    latest, following = timing.latest(now), timing.after(now)
    assert latest <= now < following == timing.after(latest)
    assert timing.count(latest, timing.after(following)) == 3


def test_decades_of_due_times_are_estimated():
    first, last = ms("1990-01-01T00:00Z"), ms("2027-01-01T00:00Z")
    assert cron("* * * * *", "UTC").count(first, last) == (last - first) // 60_000 + 1


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("5s", "every 5 seconds"),
        (" 10 Minutes ", "every 10 minutes"),
        ("1h30m", "every 1 hour 30 minutes"),
        ("1.5\N{NO-BREAK SPACE}h", "every 1 hour 30 minutes"),
        ("hour", "every hour"),
        ("1d", "every day at 02:30 (Europe/Berlin)"),
        ("2W", "every 2 weeks on Saturday at 02:30 (Europe/Berlin)"),
        ("1d12h", "every 36 hours"),
    ],
)
def test_durations(written, words):
    assert timing_words(every(written, BERLIN).started(ms(SPRING))) == words


@pytest.mark.parametrize(
    ("parse", "written", "fault"),
    [
        *(
            (every, each, "not a duration")
            for each in ("", "5", "-5s", "5x", "1,5h", "5m5m", "500ms", "9" * 5000)
        ),
        *((every, each, "from 1 second to 366 days") for each in ("0s", "0.5s", "400d")),
        *((every, each, "Months") for each in ("1M", "2 months", "1y")),
        *((cron, each, "five fields") for each in ("", "0 9 * *", "* * * * * *", "@reboot")),
        (cron, "0 25 * * *", "bad hour"),
        (cron, "*/0 * * * *", "bad minute"),
        (cron, "0 0 30 2 *", "bad day-of-month"),
        (timing_in_words, "tomorrow at 9", "Cannot tell how"),
        (timing_in_words, "every day except Sunday", "Cannot tell how"),
    ],
)
def test_a_bad_timing_names_its_fault(parse, written, fault):
    with pytest.raises(UsageError, match=fault):
        parse(written, BERLIN)


def test_a_zone_is_kept_by_its_name(monkeypatch):
    assert [*map(zone_named, ("europe/berlin", "New York", "utc"))] == [BERLIN, "America/New_York", "UTC"]
    for written in ("Mars/Olympus", "+02:00", "../../etc/passwd", "", "EST"):
        with pytest.raises(UsageError, match="Name a place"):
            zone_named(written)
    for zone in ("Asia/Tokyo", BERLIN):
        monkeypatch.setenv("TZ", zone)
        assert local_zone() == zone


@pytest.mark.parametrize(
    ("text", "words", "rest"),
    [
        ("Every Monday at 9, get the bills", "at 09:00 on Monday", "get the bills"),
        ("get the bills every weekday at 8:30am.", "at 08:30 on Monday through Friday", "get the bills"),
        ("daily at 18:00 get the bills", "at 18:00 every day", "get the bills"),
        ("Please, every 10 minutes: look", "every 10 minutes", "look"),
        ("Check it every hour and tell me if it drops", "every hour", "Check it and tell me if it drops"),
        ("at 9 p.m. on Mondays and Fridays look", "at 21:00 on Monday and Friday", "look"),
        ("every evening at 7 look", "at 19:00 every day", "look"),
        ("every Monday at 9 book the class at 6pm", "at 09:00 on Monday", "book the class at 6pm"),
        ("every month on the 1st at noon pay", "at 12:00 on the first day of every month", "pay"),
        ("first Monday of each month pay", "at 09:00 on the first Monday of the month", "pay"),
        ("every other day at 8 look", "every 2 days at 08:00", "look"),
        ("every day at 9 New York time look", "at 09:00 every day (America/New_York)", "look"),
        (
            "every 15 minutes on weekdays from 9 to 5 look",
            "every 15th minute from 09:00 through 16:59 on Monday through Friday",
            "look",
        ),
    ],
)
def test_a_timing_is_found_in_a_task(text, words, rest):
    found = find_timing(text, BERLIN)
    assert (timing_words(found.timing).removesuffix(f" ({BERLIN})"), found.rest) == (words, rest)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("every day at 5 look", "morning or afternoon"),
        ("every Monday book the class at 6pm", "part of the task"),
        ("twice a day look", "does not say when"),
        ("every second Tuesday look", "does not say when"),
        ("every month pay", "which day of the month"),
        ("weekly at 9 look", "which day of the week"),
        ("monthly on the 31st pay", "Not every month"),
        ("every day at 25:00 look", "not a time of day"),
        ("every Friday night at 1 look", "the next day"),
        ("look every day except Sunday", "not understood"),
        ("every day at 9 EST look", "not understood"),
        ("every 7 minutes on weekdays look", "evenly"),
    ],
)
def test_words_that_settle_no_timing_say_why(text, why):
    found = find_timing(text, BERLIN)
    assert found.timing is None and why in found.problem


@pytest.mark.parametrize(
    "text",
    [
        "Daily sales report: download it",
        "Every Monday entry should be deleted",
        "Every second row is a heading",
        "Find a class that meets every Tuesday at 6pm",
        "Create a recurring meeting every Monday at 9",
        "Set the report to daily",
        "Which shops open on Sundays",
        "Is the museum open every day?",
        "Compare the plans billed annually",
        'Type "see you every Monday, bye" in the box',
    ],
)
def test_a_task_that_only_speaks_of_times_has_no_timing(text):
    assert find_timing(text, BERLIN) is None
