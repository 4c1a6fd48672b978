"""The rules on accepting one of the browser's own prompts, and on the clipboard."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from urllib.parse import quote

from ..page.actions.answers import needs_approval
from ..page.browser_prompts import Prompt
from ..page.clipboard import check_holds_no_secret, use_of
from ..page.driver import PageDriver
from ..page.keys import strokes_of
from ..policy.uploads import check_uploads
from ..protocol.actions import Aim, AtClipboard, AtKeys, Dialog
from ..protocol.effects import Effect, Mismatch
from ..protocol.refusals import Refusal
from ..util.passwords import PLACEHOLDER
from ..util.urls import host_of, origin_of, site_of
from .passwords import note_logins
from .tool import ToolContext


async def approved_answer(context: ToolContext, page: PageDriver, action: Dialog) -> Dialog:
    """A page can talk the model into accepting, so what reaches beyond the page needs the user's word."""
    if not (action.accept and (tab := page.current) and (prompt := tab.open_prompt)):
        return action
    if needs_approval(page.context, prompt):
        await _approve_device(context, prompt, tab.main.url)
    elif prompt.kind == "sign_in":  # noted as an address's login is, since it travels in the same header
        name, _, password = (
            quote(part, errors="replace", safe="") for part in (action.text or "").partition(":")
        )
        if password and not PLACEHOLDER.search(action.text or ""):
            address = prompt.origin.replace("://", f"://{name}:{password}@")
            await note_logins(context.store, context.journal.session_id, address)
    elif prompt.kind == "clipboard" and not action.text:
        check_holds_no_secret(page.answers)
    elif prompt.kind == "folder_picker" and action.text:
        [folder] = await check_uploads(context.guard, [action.text], detail="and give it to the page")
        action = action.model_copy(update={"text": str(folder)})
    if tab.open_prompt is not prompt:  # the next one has not been approved
        raise Refusal("no_dialog", "the page withdrew that prompt meanwhile.", "Call `observe`.")
    return action


async def _approve_device(context: ToolContext, prompt: Prompt, page_url: str) -> None:
    """A frame's permission is granted to the page around it, so that is the site to ask about."""
    detail, url = prompt.message, prompt.url
    if prompt.kind == "permission" and origin_of(page_url) != prompt.origin:
        detail, url = f"{detail}\nThe page around it, {origin_of(page_url)}, gets that too.", page_url
    if prompt.subject not in detail:
        detail += f"\nThe whole link: {prompt.subject}"
    await context.approver.approve("device", detail, site_of(host_of(url)))


def check_clipboard(context: ToolContext, page: PageDriver, aims: Iterable[Aim]) -> None:
    """A part of a secret could be copied from its field, and would not be recognised elsewhere."""
    uses = _clipboard_uses(aims)
    if context.guard.grants.typed_a_secret and "copy" in uses:
        raise Refusal("secret_domain", "copying by keys is off once a secret has been typed. Use `type`.")
    if "paste" in uses:
        check_holds_no_secret(page.answers)


@asynccontextmanager
async def guarding_paste(page: PageDriver, aims: Iterable[Aim]) -> AsyncIterator[list[Effect]]:
    """Meanwhile a paste brings what the task copied, and nothing else. Gives the notes for the reply."""
    notes: list[Effect] = []
    if not (page.current and "paste" in (uses := _clipboard_uses(aims))):
        yield notes
        return
    prompts = (await page.tab()).prompts
    await prompts.start_pasting()
    try:
        yield notes
    finally:
        prompts.stop_pasting()
    if not page.answers.clipboard and "button" not in uses:
        notes.append(Mismatch(problem="clipboard_empty"))


def _clipboard_uses(aims: Iterable[Aim]) -> set[str]:
    uses = set()
    for aim in aims:
        if isinstance(aim, AtClipboard):
            uses |= {"paste", "button"}
        elif isinstance(aim, AtKeys):
            uses.update(filter(None, (use_of(*stroke) for stroke in strokes_of(aim.keys))))
    return uses
