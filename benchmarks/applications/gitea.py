"""Gitea, with one repository and its issues. The truth is in its API."""

import os
from collections.abc import Sequence
from typing import Any

import httpx

from . import packages
from .application import HOST, PASSWORD, Application, State
from .commands import run
from .exports import wrong_rows
from .task import Output, Rejected, Suite, Task, Values

_REPOSITORY = "repos/mira/depot"
_LABELS = ("fault", "fault-minor", "request", "manual", "urgent", "won't do")
_BLOCKED = "Scanner 9 drops a digit"
_WAITS_FOR = ("Waits for Bergen", "Waits for Dijon", "Waits for Faro", "Waits for Faro North")


class Gitea(Application):
    name = "gitea"
    sign_in = """
        open ${url}/user/login
        fill "Username or Email Address" mira "Password" "<secret>password</secret>" "Remember This Device" on
        click button "Sign In"
    """

    def install(self) -> None:
        packages.conda_forge(self.installed, "gitea=1.25.5")

    def start(self) -> None:
        settings = self.folder / "app.ini"
        settings.write_text(f"""
            I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
            [server]
            HTTP_ADDR = {HOST}
            HTTP_PORT = {self.port}
            ROOT_URL = {self.url}/
            OFFLINE_MODE = true
            DISABLE_SSH = true
            [database]
            DB_TYPE = sqlite3
            SQLITE_JOURNAL_MODE = WAL
            [security]
            INSTALL_LOCK = true
            [indexer]
            ISSUE_INDEXER_TYPE = db
            [ui]
            ISSUE_PAGING_NUM = 10
            [api]
            MAX_RESPONSE_ITEMS = 1000
            [cron.update_checker]
            ENABLED = false
        """)
        programs = self.installed / "bin"
        gitea = (programs / "gitea", "--work-path", self.folder, "--config", settings)
        env = {"HOME": str(self.folder), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        run(*gitea, "migrate", env=env)
        account = ("--username=mira", "--email=mira@depot.test", f"--password={PASSWORD}", "--admin")
        said = run(*gitea, "admin", "user", "create", *account, "--access-token", env=env)
        token = said.partition("successfully created... ")[2].split()[0]
        self.serve(*gitea, "web", port=self.port, env=env)
        self._client = self.exits.enter_context(
            httpx.Client(
                base_url=f"{self.url}/api/v1",
                headers={"Authorization": f"token {token}"},
                timeout=60,
                trust_env=False,
            )
        )
        self._seed()

    def _seed(self) -> None:
        self.api("POST", "user/repos", name="depot", auto_init=True, default_branch="main")
        self.labels: dict[str, int] = {}
        self.add_labels(*_LABELS)
        self.add_people("jon", "jonas", "tess")
        for number in range(1, 70):
            title = f"Scanner {number} drops a digit"
            self.add_issue(title, [("fault", "request", "manual")[number % 3]])
        self.api("POST", f"{_REPOSITORY}/issues/9/dependencies", owner="mira", repo="depot", index=2)
        for number in range(1, 9):
            self.add_milestone(f"Rollout {number}", _WAITS_FOR[number % len(_WAITS_FOR)])

    def api(self, method: str, path: str, /, **body: object) -> Any:
        answer = self._client.request(method, path, json=body or None).raise_for_status()
        return answer.json() if answer.content else None

    def add_labels(self, *names: str) -> None:
        for name in names:
            self.labels[name] = self.api("POST", f"{_REPOSITORY}/labels", name=name, color="#3a6ea5")["id"]

    def add_people(self, *names: str) -> None:
        for name in names:
            self.api("POST", "admin/users", username=name, email=f"{name}@depot.test", password=PASSWORD)
            self.api("PUT", f"{_REPOSITORY}/collaborators/{name}", permission="write")

    def add_issue(self, title: str, labels: Sequence[str]) -> None:
        self.api("POST", f"{_REPOSITORY}/issues", title=title, labels=[self.labels[each] for each in labels])

    def add_milestone(self, title: str, description: str) -> None:
        self.api("POST", f"{_REPOSITORY}/milestones", title=title, description=description)

    def _all(self, kind: str) -> Any:
        return self.api("GET", f"{_REPOSITORY}/{kind}?state=all&limit=1000")

    def _text(self, url: str) -> str:
        return self._client.get(url).raise_for_status().text

    def state(self) -> State:
        comments, found = self._all("issues/comments"), {}
        for issue in self._all("issues"):
            found[f"issues/{issue['title']}"] = {
                "state": issue["state"],
                "body": _lines(issue["body"]),
                "labels": [label["name"] for label in issue["labels"]],
                "assignees": [user["login"] for user in issue["assignees"] or ()],
                "files": {asset["name"]: asset["size"] for asset in issue["assets"]},
                "comments": [
                    _lines(each["body"]) for each in comments if each["issue_url"] == issue["html_url"]
                ],
            }
        for label in self._all("labels"):
            found[f"labels/{label['name']}"] = {key: label[key] for key in ("color", "description")}
        for milestone in self._all("milestones"):
            found[f"milestones/{milestone['title']}"] = {
                key: milestone[key] for key in ("state", "description")
            }
        for entry in self.api("GET", f"{_REPOSITORY}/git/trees/main?recursive=true")["tree"]:
            if entry["type"] == "blob":
                found[f"files/{entry['path']}"] = {"text": self._text(f"{_REPOSITORY}/raw/{entry['path']}")}
        # Two records of one name would share a key.
        return {**found, "issue count": len(self._all("issues")), "label count": len(self._all("labels"))}


def _lines(text: str) -> str:
    """A form sends its line breaks as CRLF."""
    return text.replace("\r\n", "\n")


_UPLOADS = {
    "scan.log": b"read 4711\n",
    "feeder.txt": b"belt stopped at noon\n",
    "tray.csv": b"tray,load\n4,heavy\n",
    "driver.exe": b"MZ",
}


def _opened(before: State, values: Values) -> State:
    issue = {
        "state": "open",
        "body": values["body"],
        "labels": [values["label"]],
        "assignees": [values["assignee"]],
        "files": {values["file"]: len(_UPLOADS[values["file"]])},
        "comments": [],
    }
    return {f"issues/{values['title']}": issue, "issue count": before["issue count"] + 1}


def _add_similar_choices(gitea: Gitea, values: Values) -> None:
    gitea.add_labels(f"almost {values['label']}", f"{values['label']}-later")
    gitea.add_people(f"a{values['assignee']}", f"{values['assignee']}a")


NEW_ISSUE = Task(
    name="new-issue",
    signs_in=True,
    steps="""
        open ${url}/mira/depot/issues
        click link "New Issue"
        type textbox "Title" "${title}"
        type textbox "Leave a comment" "${body}"
        select "Labels" "${label}"
        select "Assignees" "${assignee}"
        upload "Drop files or click here to upload." ${file}
        click button "Create Issue"
    """,
    uploads=_UPLOADS,
    recorded={
        "title": "Printer jams on wide rolls",
        "body": "Seen twice today.\n\n- bay 4\n- bay 7",
        "label": "urgent",
        "assignee": "jon",
        "file": "scan.log",
    },
    other={
        "title": "Belt stops & restarts",
        "body": "It happens at noon.",
        "label": "fault-minor",
        "assignee": "jonas",
        "file": "feeder.txt",
    },
    change=_add_similar_choices,
    changed={
        "title": "Tray 4 is too heavy",
        "body": "1. Load it\n2. Lift it",
        "label": "urgent",
        "assignee": "tess",
        "file": "tray.csv",
    },
    rejected=Rejected(
        {
            "title": "New driver",
            "body": "Try it.",
            "label": "urgent",
            "assignee": "jon",
            "file": "driver.exe",
        },
        "cannot upload files of this type",
    ),
    writes=_opened,
)


def _closed(before: State, values: Values) -> State:
    issue = before[key := f"issues/{values['title']}"]
    comments = [*issue["comments"], values["comment"]]
    return {key: issue | {"state": "closed", "labels": [values["label"]], "comments": comments}}


def _discuss_and_copy(gitea: Gitea, values: Values) -> None:
    issue = f"{_REPOSITORY}/issues/{values['title'].split()[1]}"
    gitea.api("PUT", f"{issue}/labels", labels=[gitea.labels["urgent"], gitea.labels["fault-minor"]])
    gitea.api("PATCH", issue, assignees=["tess"], body="Only on cold mornings.")
    gitea.api("POST", f"{issue}/comments", body="Labels peel off, too.")
    gitea.add_issue(f"{values['title']} again", ["urgent"])
    gitea.add_issue(f"Old {values['title']}", [])


CLOSE_ISSUE = Task(
    name="relabel-and-close",
    steps="""
        open ${url}/mira/depot/issues
        type searchbox "Search…" "${title}" --submit
        click link "${title}"
        select "Labels" "${label}"
        type textbox "Leave a comment" "${comment}"
        click button "Close with Comment"
    """,
    recorded={"title": "Scanner 12 drops a digit", "label": "won't do", "comment": "It is being replaced."},
    other={
        "title": "Scanner 4 drops a digit",
        "label": "fault",
        "comment": "Cleaned the lens.\nIt works now.",
    },
    change=_discuss_and_copy,
    changed={"title": "Scanner 35 drops a digit", "label": "request", "comment": "Moved indoors."},
    rejected=Rejected(
        {"title": _BLOCKED, "label": "urgent", "comment": "Giving up."},
        "close all issues that are blocking this issue",
    ),
    writes=_closed,
)


def _commit_neighbours(gitea: Gitea, values: Values) -> None:
    files = [
        {"operation": "create", "path": f"{start}{values['file']}", "content": "cGFzcwo="} for start in "a_"
    ]
    gitea.api("POST", f"{_REPOSITORY}/contents", files=files, message="Add placeholders")


COMMIT_FILE = Task(
    name="commit-file",
    steps="""
        open ${url}/mira/depot
        click "Add File"
        click menuitem "New File"
        type textbox "Name your file…" ${file}
        type textbox "Editor content" "${code}"
        click button "Commit Changes"
    """,
    recorded={
        "file": "weigh.py",
        "code": "def weigh(box):\n    if box:\n        return box[0]\n    return 0",
    },
    other={"file": "bays.py", "code": 'BAYS = {\n    "north": [1, 2],\n    "south": (3,),\n}'},
    change=_commit_neighbours,
    changed={"file": "notes.md", "code": "# Bays\n\n- north\n  - cold\n- south"},
    rejected=Rejected({"file": "README.md", "code": "Start here."}, "already exists"),
    writes=lambda before, values: {f"files/{values['file']}": {"text": values["code"]}},
)


def _labelled(before: State, values: Values, output: Output) -> str | None:
    return wrong_rows(
        output,
        [
            [key.removeprefix("issues/")]
            for key, issue in before.items()
            if key.startswith("issues/") and issue["state"] == "open" and values["label"] in issue["labels"]
        ],
    )


def _report_more(gitea: Gitea, values: Values) -> None:
    for number in range(1, 10):
        gitea.add_issue(f"Ramp {number} has no sign", [values["label"], *["urgent"] * (number % 2)])


EXPORT_ISSUES = Task(
    name="export-issues",
    steps="""
        open ${url}/mira/depot/issues
        select combobox "Label" "${label}"
        collect --file issues.csv
    """,
    recorded={"label": "request"},
    other={"label": "fault"},
    change=_report_more,
    changed={"label": "manual"},
    output=_labelled,
)


def _milestones_closed(before: State, values: Values) -> State:
    return {
        key: milestone | {"state": "closed"}
        for key, milestone in before.items()
        if key.startswith("milestones/") and milestone["description"] == values["note"]
    }


def _plan_more(gitea: Gitea, values: Values) -> None:
    for number, note in enumerate([values["note"], f"{values['note']} North", values["note"]], 1):
        gitea.add_milestone(f"Pilot {number}", note)


CLOSE_MILESTONES = Task(
    name="close-each-milestone",
    steps="""
        open ${url}/mira/depot/milestones
        click link "Close" in "Rollout 4"
        click link "Close" in "Rollout 8"
    """,
    for_each="${note}",
    recorded={"note": _WAITS_FOR[0]},
    other={"note": _WAITS_FOR[1]},
    change=_plan_more,
    changed={"note": _WAITS_FOR[2]},
    writes=_milestones_closed,
)

NEW_LABEL: Task[Gitea] = Task(
    name="new-label",
    taught=True,
    steps="""
        open ${url}/mira/depot/labels
        click button "New Label"
        type textbox "Name" "${name}"
        type textbox "Description" "${description}"
        type textbox "Color" "${color}"
        click button "Save"
    """,
    recorded={"name": "cold store", "description": "Below five degrees", "color": "#1177cc"},
    other={"name": "night shift", "description": "After ten", "color": "#223344"},
    change=lambda gitea, values: gitea.add_labels(f"{values['name']} gate", "aisle"),
    changed={"name": "yard", "description": "Out of doors", "color": "#55aa22"},
    rejected=Rejected(
        {"name": "roof", "description": "Up top", "color": "greenish"}, "match the requested format"
    ),
    writes=lambda before, values: {
        f"labels/{values['name']}": {"color": values["color"][1:], "description": values["description"]},
        "label count": before["label count"] + 1,
    },
)

SUITE = Suite(Gitea, [NEW_ISSUE, CLOSE_ISSUE, COMMIT_FILE, EXPORT_ISSUES, CLOSE_MILESTONES, NEW_LABEL])
