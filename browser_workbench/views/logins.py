"""Words for a sign-in by hand that can be kept."""

from collections.abc import Iterable
from datetime import datetime

from ..protocol.events.browser import LoginDropped, LoginKept, LoginNoticed
from ..protocol.sessions import LoginOffer
from ..util.text import one_line

WHY_DROPPED = {
    "declined": "you chose not to keep it",
    "expired": "its hour has passed",
    "service_stopped": "the service was stopped or replaced",
}


def sites_named(sites: Iterable[str]) -> str:
    return one_line(", ".join(sites), 300)


def keep_command(session_id: str) -> str:
    return f"browser profile keep {session_id} NAME"


def offer_hint(offer: LoginOffer) -> str:
    until = (
        f"until {datetime.fromtimestamp(offer.expires_ms / 1000):%H:%M}" if offer.expires_ms else "for now"
    )
    return (
        f"Your login to {sites_named(offer.sites)} is in no profile, and is held in memory {until}. "
        f"`{keep_command(offer.session_id)}` keeps it."
    )


def login_news(news: LoginNoticed | LoginKept | LoginDropped) -> str:
    sites = sites_named(news.sites)
    if isinstance(news, LoginNoticed):
        return f"You signed in to {sites}. The login can be kept in a profile until an hour after this task ends."
    if isinstance(news, LoginKept):
        return f"Kept the login to {sites} in the profile {one_line(news.profile)}."
    return f"The login to {sites} is gone: {WHY_DROPPED[news.reason]}."
