"""A scripted model that knows only what the replies tell it."""

import re

from tests.support.chat import error_answer, tool_replies


class Model:
    """Plays a generator, which yields each turn's calls and is sent their replies, joined.

    A refusal fails the test: these jobs are done as a competent model would do them.
    """

    def __init__(self, chat):
        self._chat, self._fault = chat, None

    def play(self, script):
        calls = []

        def turn(request):
            nonlocal calls
            try:
                replies = tool_replies(request)[-len(calls) :] if calls else []
                for made, reply in zip(calls, replies, strict=True):
                    print(f"\n>>> {made['name']} {made['arguments']}\n{reply}")
                    assert reply.startswith("ok"), reply
                calls = script.send("\n".join(replies) if calls else None)
            except Exception as fault:
                self._fault = fault
                return error_answer(400, "The script broke.")
            calls = calls if isinstance(calls, list) else [calls]
            if calls[-1]["name"] != "done":
                self._chat.script(turn)
            return calls

        self._chat.script(turn)

    def check(self):
        fault, self._fault = self._fault, None
        if fault:
            raise fault

    def finish(self, cli, script, *words):
        """The summary of `browser run`, which must succeed."""
        self.play(script)
        summary = cli.json("run", *words)
        self.check()
        assert summary["status"] == "done", summary["error"]
        return summary


def refs_in(reply, words):
    return [
        found[1] for line in reply.splitlines() if words in line if (found := re.search(r"\[ref=(\w+)", line))
    ]
