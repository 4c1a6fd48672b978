"""What is remembered or proposed, in words for people."""

from ..protocol.memory import MemoryEntry, ProposedMemory
from ..util.text import one_line
from ..util.urls import host_of, same_site
from .inbox import clock_time
from .notices import without_secrets


def kind_of(each: MemoryEntry | ProposedMemory) -> str:
    return f"note on {each.site}" if each.site else "fact about you"


def proposal_facts(proposal: ProposedMemory) -> list[tuple[str, str]]:
    """The text is whole, and exactly what would be kept."""
    facts = {
        "Text": proposal.text,
        "Told to": f"each task that reaches {proposal.site}" if proposal.site else "every task",
        "Page": one_line(proposal.url, 400) or "none was open",
        "Task": one_line(without_secrets(proposal.task), 120),
        "When": clock_time(proposal.ts_ms),
        "Careful": _warning(proposal),
    }
    return [(label, text) for label, text in facts.items() if text]


def proposal_card(proposal: ProposedMemory) -> str:
    """For beside its task, which then needs no naming."""
    where = f"Proposed at {one_line(proposal.url, 400)}" if proposal.url else "Proposed with no page open."
    return f"“{proposal.text}”\n\n{where}\n{_warning(proposal)}".rstrip()


def _warning(proposal: ProposedMemory) -> str:
    is_elsewhere = proposal.site and proposal.url and not same_site(proposal.url, f"https://{proposal.site}")
    return f"The task was on another site, {host_of(proposal.url)}." if is_elsewhere else ""


def proposal_text(proposal: ProposedMemory) -> str:
    return "\n".join(f"{label:9}{text}" for label, text in proposal_facts(proposal))
