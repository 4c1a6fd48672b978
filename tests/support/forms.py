"""A form that counts its submissions, and a model that fills it in for any number of sessions at once."""

import csv
import re
import threading
from pathlib import Path

from .chat import call, tool_replies

FORM = """<form method="post" action="/submit"><label>Name <input name="name"></label>
<button>Send</button></form>"""

ROUTINE = """parameters:
  name:
  times: "1"
steps:
  - navigate: {url}
  - type: {{role: textbox, name: Name}}
    text: ${{name}}
  - click: {{role: button, name: Send}}
    expect: {{text: Thanks}}
  - read: {{role: heading}}
    as: answer
result: ${{answer}} x${{times}}
"""


class Forms:
    """The answer to a submission of a name in `held` waits for `release`."""

    def __init__(self, site):
        self.site, self.url = site, site.page(FORM, "/form")
        self.task = f"Send <{{name}}> at {self.url}"
        self.submitted, self.held, self.release = [], set(), threading.Event()
        site.routes["/submit"] = self._submit

    def save_routine(self, folder):
        (path := Path(folder, "send.yaml")).write_text(ROUTINE.format(url=self.url))
        return str(path)

    def _submit(self, visit):
        name = visit.body.decode().removeprefix("name=")
        self.submitted.append(name)
        if name in self.held:
            self.release.wait(120)
        return f"<h1>Thanks, {name}</h1>"


def task_of(request):
    said = next(message["content"] for message in request["messages"] if message["role"] == "user")
    return said.partition("\n\n<note>")[0]


def fill_in_the_form(request):
    """For the task `Send <NAME> at URL`. It gives up on the name `bad`."""
    name, url = re.search(r"Send <(.*)> at (\S+)", task_of(request)).groups()
    replies = tool_replies(request)
    if not replies:
        return call("navigate", url=url)
    if name == "bad" or replies[-1].startswith("refused"):
        return call("done", result=f"Could not send {name}", success=False)
    if len(replies) == 1:
        return call("type", ref=re.search(r"textbox.*\[ref=(\w+)\]", replies[0])[1], text=name, submit=True)
    return call("done", result=f"Sent {name}")


def names_file(*names):
    path = Path("names.csv").absolute()
    path.write_text("\n".join(["Name,Note", *(f"{name},note" for name in names)]))
    return path


def read_results(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def statuses(path):
    return {row["Name"]: row["status"] for row in read_results(path)}
