"""A stored session that needs no browser: it pays a bill, with a slip and a first-run dialog on the way."""

from browser_workbench.protocol import effects as fx
from browser_workbench.protocol.elements import Place, Target
from browser_workbench.protocol.events.browser import BrowserState
from browser_workbench.protocol.events.session import SessionDone
from browser_workbench.protocol.events.tool import ToolFinished, ToolStarted
from browser_workbench.protocol.evidence import Evidence, Message, Sent
from browser_workbench.protocol.nodes import Gone, Node

from .logs import payloads

TASK = "Pay bill B-204 with the reference March rent"
HOME = "https://bank.example/bills"


def did(tool, target=None, *changes, sent=False, said="", **arguments):
    evidence = Evidence(
        sent=(Sent(via="script", method="POST", path="/bills", status=200),) * sent,
        messages=(Message(kind="success", text=said, is_fresh=True),) * bool(said),
    )
    effects = (fx.Changed(nodes=changes),) if changes else ()
    targets, is_a_load = (target,) if target else (), tool == "navigate"
    return [
        ToolStarted(call_id="c", name=tool, arguments=({"ref": target.name} if target else {}) | arguments),
        *[BrowserState(url=arguments.get("url", ""))] * is_a_load,
        ToolFinished(
            call_id="c", name=tool, text="ok", targets=targets, effects=effects, new_document=is_a_load,
            evidence=None if is_a_load else evidence,
        ),
    ]  # fmt: skip


def control(role, name, row=(), **more):
    return Target(role=role, name=name, row=row, place=Place(row=row, unique=row), **more)


PAYING = [
    *did("navigate", url=HOME),
    *did("click", control("button", "Got it", overlay="New look"), Gone(gone=(Node(role="dialog"),))),
    *did("click", control("link", "Open", ("B-204",)), Node(role="textbox", name="Reference")),
    *did("type", control("textbox", "Reference"), text="Mach rent"),
    *did("type", control("textbox", "Reference"), text="March rent"),
    *did("select", control("combobox", "From account"), values=["Savings"]),
    *did("click", control("button", "Pay"), sent=True, said="Payment sent"),
    *did("click", control("button", "Archive"), sent=True),
]


async def stored_recording(store, steps=PAYING, task=TASK):
    session_id = await store.runs.begin_new(task, payloads("result")[1])
    for payload in steps:
        await store.events.append(session_id, payload)
    await store.runs.end(session_id, SessionDone(result="Paid."))
    return session_id
