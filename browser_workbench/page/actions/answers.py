"""What `dialog` does with each of the browser's own prompts. The user's word has been had where it is needed."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from ...browsers.context import BrowserContext
from ...protocol.actions import Dialog
from ...protocol.effects import DialogAnswered
from ...protocol.options import place_named
from ...protocol.refusals import Refusal
from ...util.text import one_line
from ...util.urls import origin_of
from ..browser_prompts import Kind, Prompt
from ..file_contents import CarriedFiles
from ..injected import files_script
from ..print_copies import save_printed_copy
from ..printing import save_printed
from ..step import Field, Step
from ..tab import DocumentChanged
from ..world import World

Accept = Callable[[Step, Prompt, str], Awaitable[None]]


async def answer_prompt(step: Step, prompt: Prompt, action: Dialog) -> None:
    """A refusal leaves the prompt open."""
    step.performed = DialogAnswered(accepted=action.accept, message=one_line(prompt.message, 60))
    if action.accept:
        await _ACCEPTS[prompt.kind](step, prompt, action.text or "")
    else:
        await step.begin()
        step.tab.prompts.answer(prompt, "dismiss")


async def _sign_in(step: Step, prompt: Prompt, text: str) -> None:
    tab, (name, colon, password) = step.tab, text.partition(":")
    if not (colon and step.reveal):
        raise Refusal(
            "invalid_arguments",
            "signing in needs `text` as NAME:PASSWORD, such as ann:<secret>wiki</secret>.",
        )
    password = await step.reveal(password, Field(prompt.origin, password=True))
    name = await step.reveal(name, Field(prompt.origin, password=False))
    await step.begin()
    tab.sign_in.remember(prompt, name, password)
    tab.prompts.answer(prompt, "accept")
    frame = tab.frames.get(prompt.details["frameId"])
    if prompt.details["resourceType"] != "Document" or frame is None:
        step.note("repeat_after_sign_in")
        return
    tab.resubmission.allow(frame.id)  # the server turned the form away
    url, documents = prompt.details["request"]["url"], frame.documents
    if frame.url.partition("#")[0] == url:
        if frame is tab.main:
            tab.session.send("Page.reload")
        else:
            with suppress(DocumentChanged):
                await (await World.of(tab, frame)).api.reload()
    else:
        tab.session.send("Page.navigate", {"url": url, "frameId": frame.id})
    await tab.until(lambda: frame.navigating or frame.documents != documents, 1)


async def _locate(step: Step, prompt: Prompt, text: str) -> None:
    try:
        place = place_named(text) if text else None
    except ValueError as error:
        raise Refusal("invalid_arguments", f"`text` is no place: {error}.") from None
    await step.begin()
    if place:
        step.tab.prompts.answers.granted[prompt.kind, prompt.origin] = place
    else:
        step.note("no_location")
    step.tab.prompts.answer(prompt, "accept", place)


async def _notify(step: Step, prompt: Prompt, _: str) -> None:
    await step.begin()
    step.tab.prompts.answers.granted[prompt.kind, prompt.origin] = None
    step.tab.prompts.answer(prompt, "accept")


async def _give_clipboard(step: Step, prompt: Prompt, text: str) -> None:
    clipboard = {"text/plain": text} if text else step.tab.prompts.answers.clipboard
    await step.begin()
    if not clipboard:
        step.note("clipboard_empty")
    step.tab.prompts.answer(prompt, "accept", clipboard)


async def _grant(step: Step, prompt: Prompt, text: str) -> None:
    context = step.page.context
    if not needs_approval(context, prompt):
        await _leave_to_person(step, prompt, text)
        return
    await step.begin()
    for name in prompt.details["names"]:
        # A frame has its page's permissions, as far as the page passes them on.
        await context.browser.grant_permission(context.context_id, origin_of(step.tab.main.url), name)
    step.tab.prompts.answer(prompt, "real")


async def _show_passkey_prompt(step: Step, prompt: Prompt, text: str) -> None:
    if step.page.context.browser.headless:
        await _leave_to_person(step, prompt, text)
        return
    await step.begin()
    step.tab.prompts.shows_passkey = True
    step.tab.prompts.answer(prompt, "real")
    step.note("user_is_asked")


async def _open_link(step: Step, prompt: Prompt, _: str) -> None:
    context = step.page.context
    await step.begin()
    step.tab.prompts.answer(prompt, "accept")
    if needs_approval(context, prompt):
        await context.browser.open_for_user(prompt.subject)  # its dialog then covers no tab of the task's
        step.note("link_passed_on")
    else:
        step.note("no_other_programs")


async def _leave_to_person(step: Step, prompt: Prompt, _: str) -> None:
    await step.begin()
    step.tab.prompts.answer(prompt, "dismiss")
    step.note("needs_person")


async def _print(step: Step, prompt: Prompt, _: str) -> None:
    details, source = prompt.details, prompt.source
    is_as_it_was = source and source.is_top and source.is_shown()
    if details["isFile"]:
        pass  # the page downloads it
    elif is_as_it_was and not (details.get("isPassedUp") or details.get("isOutdated")):
        await save_printed(step.page.downloads, step.tab)
    else:
        await save_printed_copy(step.page, prompt.url, details["html"])
    await step.begin()
    step.tab.prompts.answer(prompt, "accept")


async def _leave(step: Step, prompt: Prompt, _: str) -> None:
    tab, documents = step.tab, step.tab.main.documents
    await step.begin()
    tab.prompts.answer(prompt, "accept")
    await tab.until(lambda: tab.main.navigating or tab.main.documents != documents, 1)


async def _save(step: Step, prompt: Prompt, text: str) -> None:
    await step.begin()
    step.tab.prompts.answer(prompt, "accept", Path(text).name)


async def _give_folder(step: Step, prompt: Prompt, text: str) -> None:
    """`text` is a real path, and all that it holds may be read."""
    assert prompt.source
    folder, source = Path(text), prompt.source
    paths = await asyncio.to_thread(_files_in, folder) if text else []
    if paths:
        browser = step.page.context.browser
        made = {
            "expression": "Object.assign(document.createElement('input'), {type: 'file', multiple: true})"
        }
        field = await step.tab.race(
            source.session.send("Runtime.evaluate", made | {"contextId": source.context_id})
        )
        handle = {"objectId": field["result"]["objectId"]}
        if browser.capabilities.is_tab_level:
            await (await CarriedFiles.bring(step.tab, source.session, handle["objectId"], paths)).deliver(
                "set"
            )
        else:
            files = await browser.reachable(list(map(str, paths)))
            await step.tab.race(source.session.send("DOM.setFileInputFiles", handle | {"files": files}))
        source.session.send("Runtime.callFunctionOn", handle | {"functionDeclaration": files_script()})
    await step.begin()
    listing = {"name": folder.name or "folder", "paths": [path.relative_to(folder).parts for path in paths]}
    step.tab.prompts.answer(prompt, "accept", listing)


def _files_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise Refusal("no_such_file", f"{one_line(str(folder))} is not a folder.", "Check the path.")
    walked = os.walk(folder, followlinks=True)
    return sorted(Path(parent, name) for parent, _, names in walked for name in names)


def needs_approval(context: BrowserContext, prompt: Prompt) -> bool:
    """Whether accepting would reach the user's devices or programs. Where it cannot, nothing is granted."""
    if prompt.kind == "permission":  # in a profile, a grant would reach other tabs
        return context.isolated
    return prompt.kind == "app_link" and not context.browser.headless


_ACCEPTS: dict[Kind, Accept] = {
    "sign_in": _sign_in,
    "passkey": _show_passkey_prompt,
    "location": _locate,
    "notifications": _notify,
    "clipboard": _give_clipboard,
    "permission": _grant,
    "chooser": _leave_to_person,
    "print": _print,
    "app_link": _open_link,
    "save_picker": _save,
    "folder_picker": _give_folder,
    "beforeunload": _leave,
}
