import random

from browser_workbench.batch.temporal.codec import MAX_PACKED_CHARACTERS, pack, unpack
from browser_workbench.protocol.effects import Changed, Download
from browser_workbench.protocol.events import Event
from browser_workbench.protocol.events.session import SessionDone, SessionInput
from browser_workbench.protocol.events.tool import ToolFinished
from browser_workbench.protocol.nodes import Node


def log_of(*payloads):
    return [Event("there", seq, 1000 + seq, each.type, each) for seq, each in enumerate(payloads, 1)]


def test_a_log_arrives_whole_but_for_the_workers_files():
    step = ToolFinished(call_id="1", name="screenshot", text="ok é", images=("a.jpg",), files=("/etc/hosts",))
    arrived = unpack(pack(log_of(SessionInput(text="Go"), step)), "here")
    assert [(event.session_id, event.seq, event.ts_ms) for event in arrived] == [
        ("here", 1, 1001),
        ("here", 2, 1002),
    ]
    assert arrived[1].payload == ToolFinished(call_id="1", name="screenshot", text="ok é")


def test_a_huge_log_fits_and_keeps_its_ends():
    noise = random.Random(1)
    steps = [ToolFinished(call_id="1", name="observe", text=noise.randbytes(150).hex()) for _ in range(9000)]
    packed = pack(log_of(SessionInput(text="Go"), *steps, SessionDone(result="42")))
    arrived = unpack(packed, "here")
    assert len(packed) <= MAX_PACKED_CHARACTERS
    assert (arrived[0].payload.text, arrived[-1].payload.result) == ("Go", "42")


def test_the_workers_paths_leave_the_effects_and_a_large_log_sheds_its_nodes():
    noise = random.Random(1)
    saved = Download(state="saved", name="hosts", path="/etc/hosts")

    def effects_after(count):
        nodes = tuple(Node(role="text", text=noise.randbytes(40).hex()) for _ in range(count))
        step = ToolFinished(call_id="1", name="click", text="ok", effects=(saved, Changed(nodes=nodes)))
        return unpack(pack(log_of(step)), "here")[0].payload.effects

    assert len(effects_after(10)[1].nodes) == 10
    assert effects_after(10_000) == (Download(state="saved", name="hosts"), Changed())
