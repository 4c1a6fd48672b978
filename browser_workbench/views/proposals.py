"""Telling a wish for a schedule from a task that only mentions a time, and a proposed schedule in plain words."""

import re
from collections.abc import Collection

from ..protocol.schedules import Proposal, Review
from ..protocol.timing_words import TimingPhrase
from .schedules import time_words, timing_words, work_words
from .wording import dollars

_SUBJECT = re.compile(
    r"(?:the|an?|my|our|their|his|her|there|it|they|he|she|we|is|are|has|of)\b", re.IGNORECASE
)
_CLAUSE = re.compile(r"\w\s+(?:that|which|who|where)\s+\w|^\W*(?:wh\w+|how|is|are|does)\b", re.IGNORECASE)
_ORDER = re.compile(r"\b(?:every|each|once|at)\b", re.IGNORECASE)
_FILLERS = re.compile(
    "an?|and|at|for|from|go|i|if|in|is|it|me|my|of|on|please|then?|to|whether|www|https?|com"
)
_NAME_WORDS = 3


def asks_for_schedule(text: str, phrase: TimingPhrase) -> bool:
    """Not if the timing belongs to a statement, as in "Every Monday the shop closes" or "a class that meets daily"."""
    if not (phrase.rest and text.strip().startswith(phrase.rest)):  # the timing comes first
        before = text[: text.find(phrase.rest)].rstrip()
        return before.endswith((",", ":")) or not _SUBJECT.match(phrase.rest)
    is_set_off = text.strip()[len(phrase.rest) :][:1] != " " or phrase.rest.endswith((".", "!"))
    return is_set_off or bool(_ORDER.search(phrase.words) and not _CLAUSE.search(phrase.rest))


def name_for(work: str, taken: Collection[str]) -> str:
    words = [word for word in re.findall(r"[^\W_]+", work[:200].lower()) if not _FILLERS.fullmatch(word)]
    stem = "-".join(words[:_NAME_WORDS])[:40] or "task"
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in {each.lower() for each in taken})


def proposal_facts(proposal: Proposal, review: Review) -> list[tuple[str, str]]:
    """What is granted and may be spent comes before the work, whose words may fill the screen."""
    timing, cost = proposal.timing, "nothing: it uses no model"
    if review.model:
        cost = f"at most {dollars(review.max_cost)} a run and {dollars(review.max_daily_cost)} in 24 hours"
    when = timing_words(proposal.timing)
    facts = {
        "When": when if timing.timezone in when else f"{when} ({timing.timezone})",
        "Next": ", ".join(time_words(timing, each) for each in review.next_due_ms),
        "Browser": f"{review.browser}, " + (f"profile {review.profile}" if review.profile else "no profile"),
        "Grants": ", ".join(each.words for each in (*review.granted, *review.needs)) or "none",
        "Cost": cost,
        "Model": review.model or "",
        "Notify": str(proposal.watch),
        "Does": work_words(proposal.work),
        "Note": " ".join(review.notes),
    }
    return [(label, text) for label, text in facts.items() if text]
