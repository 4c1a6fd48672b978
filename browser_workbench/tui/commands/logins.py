"""`/keep`: keeping a sign-in that the user did by hand, as a profile."""

from ...protocol.sessions import LoginOffer, SessionRecord
from ...setup.browsers import BrowserSetup
from ...util.errors import UsageError, WorkbenchError
from ..app import Command, Prompt, Workbench
from ..menu import Row
from ..surfaces import Picker

_KEEP = Row("keep", "Keep it in a profile", "tasks in that profile start signed in")
_FORGET = Row("forget", "Forget it", "this task stays signed in")


async def keep(app: Workbench, argument: str) -> None:
    offers = await app.client.browsers.login_offers(app.session.id) if app.session else []
    if not offers:
        raise UsageError(
            "That sign-in is no longer held. `browser profile login NAME` signs in to a profile."
        )
    await keep_login(app, offers[0], argument.strip())


async def keep_login(app: Workbench, offer: LoginOffer, profile: str = "") -> bool:
    """False if the user chose no profile."""
    sites = ", ".join(offer.sites)
    intro, is_troubled = f"Whatever runs in the profile is signed in to {sites}.", False
    while True:
        if not profile:
            listed = await BrowserSetup(app.caller().environment).profiles("headless").list()
            rows = [Row(each.id, each.name or each.id, "add it to this profile") for each in listed]
            suggested = offer.sites[0].replace(".", "-")
            rows = [Row(suggested, suggested, "a new profile")] * all(
                row.value != suggested for row in rows
            ) + rows
            picker = Picker(
                "Keep the sign-in", rows, intro=intro, typed=True, placeholder="Filter, or name a new profile"
            )
            if not (picked := await app.show(picker.set_class(is_troubled, "troubled"))):
                return False
            profile = picked.value
        try:
            said = await app.client.browsers.keep_login(app.caller(), offer.session_id, profile)
        except WorkbenchError as error:
            intro, is_troubled, profile = str(error), True, ""
        else:
            app.notify(f"{said}\nF2 chooses the profile for your next tasks.", timeout=15)
            return True


async def _offer(app: Workbench, session: SessionRecord) -> None:
    """It holds nothing up: the task goes on, and what is typed goes to it as ever."""
    while offers := await app.client.browsers.login_offers(session.id):
        title = f"You signed in to {', '.join(offers[0].sites)}"
        match await app.asker.ask(session.id, title, "", [_KEEP, _FORGET], "", offer=True):
            case str(typed):
                await app.send(typed)
            case Row(value="keep"):
                await keep_login(app, offers[0])
            case Row():
                await app.client.browsers.drop_login(session.id)
            case None:
                return


def _has_login(app: Workbench) -> object:
    return app.state.has_login


COMMANDS = [
    Command("keep", "Keep your sign-in as a profile", keep, None, _has_login, 13, Prompt(_has_login, _offer))
]
