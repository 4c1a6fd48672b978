"""The notices for a sign-in by hand that no one is there to keep, and for one that is lost."""

from collections.abc import Callable

from ...protocol.events.browser import LoginDropped, LoginNoticed
from ...protocol.notices import Notice
from ...views.logins import keep_command, login_news, sites_named


def tell_of_login(
    send: Callable[[Notice], object],
    is_attended: Callable[[str], bool],
    session_id: str,
    news: LoginNoticed | LoginDropped,
) -> None:
    if isinstance(news, LoginNoticed):
        is_due, title = not is_attended(session_id), f"Keep your login to {sites_named(news.sites)}?"
        command = keep_command(session_id)
    else:
        is_due, title = news.reason != "declined", f"Your login to {sites_named(news.sites)} was not kept"
        command = "browser login NAME URL"
    if is_due:
        send(Notice(kind="login", title=title, text=login_news(news), command=command, session_id=session_id))
