"""How often a true value is marked as having no source, and how often a wrong one is given a source.

python -m benchmarks.sources [--replies]

Each case in sources.yaml is a real session in Chromium, on Python's documentation (Debian's python3.11-doc) or a
MiniWoB++ page, with a scripted model. It ends once with a true result, and once with every value replaced.
`--replies` prints what the steps showed, for writing a new case.
"""

import asyncio
import os
import re
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from ruamel.yaml import YAML

from browser_workbench import Agent
from browser_workbench.evals.miniwob import _Pages, pages_folder
from tests.support.chat import ChatServer, call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.site import QuietServer

DOCS = "/usr/share/doc/python3.11/html"
VALUE = re.compile(r"<<(.*?)\|\|(!?)(.*?)>>")
"""`<<true||wrong>>`. After `!`, the wrong value is one that the session did see, as something else."""


def written(template: str, group: int) -> tuple[str, list[tuple[int, int, bool]]]:
    """The result, and where each labelled value stands in it."""
    text, spans, at = "", [], 0
    for found in VALUE.finditer(template):
        text += template[at : found.start()]
        spans.append((len(text), len(text) + len(found[group]), bool(found[2])))
        text, at = text + found[group], found.end()
    return text + template[at:], spans


async def measure(case: dict, sites: dict[str, str], counts: Counter) -> None:
    def filled(text: str) -> str:
        return re.sub("|".join(sites), lambda name: sites[name[0]], text)

    results = [written(filled(case["result"]), group) for group in (1, 3)]
    with ChatServer() as model:
        for step in case["steps"]:
            model.script(
                call(
                    step["tool"],
                    **{k: filled(v) if k == "url" else v for k, v in step.items() if k != "tool"},
                )
            )
        model.script(*(call("done", result=text) for text, _ in results))
        async with Agent(case["task"], model="compatible:scripted", base_url=model.url) as agent:
            runs = [await agent.run(), await agent.run("Say it again.")]
        if "--replies" in sys.argv:
            print(f"## {case['task']}", *tool_replies(model.requests[-1]), sep="\n")
    for is_true, run, (text, spans) in zip((True, False), runs, results, strict=True):
        for start, end, was_seen in spans:
            found = [each for each in run.sources if each.start < end and start < each.end]
            kind = "true" if is_true else "wrong, seen as something else" if was_seen else "wrong"
            is_marked = any(not each.origin for each in found)
            counts[case["set"], kind, "values"] += 1
            if not found or is_marked == is_true:
                counts[case["set"], kind, "errors"] += 1
                print(
                    f"{kind}: {text[start:end]}",
                    [(each.doubt or each.origin, each.excerpt) for each in found],
                )


async def main() -> None:
    counts: Counter = Counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        QuietServer(partial(_Pages, {}, directory=DOCS)) as docs,
        QuietServer(partial(_Pages, {}, directory=str(pages_folder()))) as miniwob,
    ):
        os.environ["BROWSER_WORKBENCH_CHROMIUM"] = loopback_launcher(Path(folder))
        os.environ["BROWSER_WORKBENCH_STATE_DIR"] = os.environ["BROWSER_WORKBENCH_OUTPUT_DIR"] = folder
        sites = {
            "DOCS": f"http://127.0.0.1:{docs.server_port}",
            "MINIWOB": f"http://127.0.0.1:{miniwob.server_port}/miniwob",
        }
        for case in YAML(typ="safe").load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")):
            await measure(case, sites, counts)
    for name, kind in dict.fromkeys(key[:2] for key in sorted(counts)):
        print(f"{name:10}{kind:32}{counts[name, kind, 'errors']} errors in {counts[name, kind, 'values']}")


if __name__ == "__main__":
    asyncio.run(main())
