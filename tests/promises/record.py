"""Write this version's samples: `python -m tests.promises.record`. Those of a released version never change."""

import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from browser_workbench import __version__
from tests.promises.shop import open_shop
from tests.promises.surface import documented, surface
from tests.support.chat import ChatServer, call, tool_replies
from tests.support.chromium import loopback_launcher
from tests.support.cli import Cli
from tests.support.site import Site
from tests.support.snapshots import ref_in


def on(words, tool, nth=0, **arguments):
    return lambda request: call(tool, ref=ref_in(tool_replies(request)[0], words, nth), **arguments)


def record(samples, scratch, site, chat):
    def run(*words):
        done = cli(*map(str, words))
        assert done.returncode == 0, done.stderr
        return done.stdout

    cli = Cli(scratch)
    chat.script(
        call("navigate", url=open_shop(site)),
        call("update_plan", steps=[{"step": "Ship it", "status": "in_progress"}]),
        on("Note", "type", text="Fragile"),
        on('"Ship"', "click"),
        call("click", ref="e99"),
        on("Label", "click"),
        call("screenshot", ref="e1"),
        call("done", result="Shipped A-1 to Zoë"),
    )
    session = json.loads(run("run", "Ship order A-1", "--json"))["session_id"]
    values = ("order=A-1", "note=Fragile", f"site={site.url}")
    run("routine", "save", session, samples / "routine.yaml", *(f"--param={each}" for each in values))
    run("export", session, samples / "export.zip")
    (scratch / "rows.csv").write_text(f"order,note,site\nB-2,Heavy,{site.url}\n")
    shutil.copy(samples / "routine.yaml", scratch / "ship.yaml")
    run("batch", "run", "rows.csv", "--routine", "ship.yaml", "--output", "results.csv")
    run("config", "set", "max-turns", "77")

    history = json.loads(run("history", "--json"))
    logs = {each["id"]: cli.events(each["id"]) for each in history}
    (samples / "contents.json").write_text(
        json.dumps({"task": session, "history": history, "logs": logs}) + "\n"
    )
    shutil.copytree(scratch / "state/artifacts", samples / "state/artifacts")
    with closing(sqlite3.connect(scratch / "state/state.db")) as database:
        database.execute("VACUUM INTO ?", [str(samples / "state/state.db")])
    promised = documented(surface(), Path(__file__).parents[2] / "docs")
    (samples / "surface.txt").write_text("\n".join(promised) + "\n")


if __name__ == "__main__":
    folder = Path(__file__).parent / __version__
    folder.mkdir()
    with tempfile.TemporaryDirectory(prefix="sample-") as name, Site() as shop, ChatServer() as model:
        settings = {
            "STATE_DIR": f"{name}/state",
            "OUTPUT_DIR": f"{name}/output",
            "CHROMIUM": loopback_launcher(Path(name)),
            "MODEL": "compatible:scripted",
            "BASE_URL": model.url,
        }
        os.environ |= {f"BROWSER_WORKBENCH_{key}": value for key, value in settings.items()}
        record(folder, Path(name), shop, model)
