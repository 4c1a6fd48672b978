"""`/context` and `/events`."""

import json
from collections import Counter

from textual.content import Content

from ...protocol.messages import ToolResult
from ...views.wording import dollars, tokens
from ..app import Workbench
from ..command_table import Command
from ..surfaces import Panel, Picker, Row
from ..theme import MUTED

_BAR = 32
_EVENTS = 2000


async def context(app: Workbench, argument: str) -> None:
    from ...agent.context import request_at, tokens_in
    from ...models.model import Request

    if not app.session:
        return
    request, state = await request_at(app.runtime.store.journal(app.session.id)), app.state
    nothing = tokens_in(Request("", [], []))
    shares = Counter(
        {
            "Instructions": tokens_in(Request(request.system, [], [])) - nothing,
            "Tools": tokens_in(Request("", [], request.tools)) - nothing,
        }
    )
    for message in request.messages:
        share = "Pages and replies" if isinstance(message, ToolResult) else "Conversation"
        shares[share] += tokens_in(Request("", [message], [])) - nothing
    total, usage = max(1, shares.total()), state.usage
    window = f" of {tokens(state.context_window)}" if state.context_window else ""
    lines = [Content.styled(f"The next request: about {tokens(total)}{window} tokens", "bold"), Content()]
    for share, count in shares.items():
        filled = round(_BAR * count / total)
        bar = (("━" * filled, "$primary"), ("━" * (_BAR - filled), "$foreground 15%"))
        lines.append(Content.assemble(f"{share:20}", *bar, (f"{tokens(count):>8}", MUTED)))
    spent = f"{tokens(usage.input_tokens)} in ({tokens(usage.cached_tokens)} cached), {tokens(usage.output_tokens)} out"
    cost = "price unknown" if usage.cost is None else dollars(usage.cost)
    lines += [Content(), Content.assemble(f"{'Spent so far':20}", (f"{spent} · {cost}", MUTED))]
    await app.show(Panel("Context", Content("\n").join(lines)))


async def events(app: Workbench, argument: str) -> None:
    if not app.session:
        return
    log = await app.runtime.store.events.read(app.session.id, last=_EVENTS)
    rows = [
        Row(event, event.type, event.payload.model_dump_json(exclude_defaults=True)[:300], str(event.seq))
        for event in reversed(log)
    ]
    event = None
    while picked := await app.show(Picker(f"Events of {app.session.id}", rows, enter="read", current=event)):
        event = picked.value
        await app.show(Panel(event.type, json.dumps(event.as_json(), indent=2, ensure_ascii=False)))


COMMANDS = [
    Command(
        "context", "What fills the model's context, and the cost", context, None, lambda app: app.session, 40
    ),
    Command("events", "The session's raw events", events, "f12", lambda app: app.session, 86),
]
