"""Node-RED, with one flow of sensors and rules. The truth is the flow that its API says is deployed."""

import json
from typing import Any

import httpx

from . import packages
from .application import HOST, PASSWORD, Application, State, until
from .task import Rejected, Suite, Task, Values

Node = dict[str, Any]


def _id(name: str) -> str:
    return name.replace(" ", "-")


def _node(kind: str, name: str, x: int, y: int, **rest: object) -> Node:
    return {"id": _id(name), "z": "yard", "type": kind, "name": name, "x": x, "y": y, **rest}


def _sensor(name: str, y: int) -> Node:
    payload = {"props": [{"p": "payload"}], "payload": "1", "payloadType": "num"}
    return _node("inject", name, 130, y, wires=[[]], repeat="", crontab="", once=False, **payload)


def _rule(name: str, y: int) -> Node:
    return _node("function", name, 360, y, wires=[[]], outputs=1, func=f"// {name}\nreturn msg;")


class NodeRed(Application):
    name = "nodered"
    sign_in = """
        open ${url}/
        wait Username --seconds 60
        fill "Username" mira "Password" "<secret>password</secret>"
        click button "Login"
        wait Yard --seconds 60
    """

    def install(self) -> None:
        packages.npm(self.installed, "node-red@4.1.18")

    def start(self) -> None:
        modules = self.installed / "node_modules"
        (self.folder / "settings.js").write_text(f"""
            const password = require({json.dumps(str(modules / "bcryptjs"))}).hashSync("{PASSWORD}", 4);
            module.exports = {{
                uiHost: "{HOST}",
                uiPort: {self.port},
                adminAuth: {{ type: "credentials", users: [{{ username: "mira", password, permissions: "*" }}] }},
                flowFile: "flows.json",
                telemetry: {{ enabled: false, updateNotification: false }},
                externalModules: {{ palette: {{ allowInstall: false }} }},
                editorTheme: {{ tours: false, palette: {{ catalogues: [] }} }},
            }};
        """)
        sensors = [
            _sensor(name, 60 * row) for row, name in enumerate(("gate", "gate two", "scale", "ramp"), 1)
        ]
        rules = [
            _rule(name, 60 * row) for row, name in enumerate(("count", "count all", "round", "alarm"), 1)
        ]
        flow = [{"id": "yard", "type": "tab", "label": "Yard"}, *sensors, *rules]
        (self.folder / "flows.json").write_text(json.dumps(flow))
        self.serve("node", modules / "node-red" / "red.js", "--userDir", self.folder, port=self.port)
        self._client = self.exits.enter_context(httpx.Client(base_url=self.url, timeout=60, trust_env=False))
        account = {"client_id": "node-red-admin", "grant_type": "password", "scope": "*", "username": "mira"}
        answer = self._client.post("auth/token", data={**account, "password": PASSWORD}).raise_for_status()
        self._client.headers["Authorization"] = f"Bearer {answer.json()['access_token']}"
        until(self.nodes, 60)

    def nodes(self) -> list[Node]:
        return list(self._client.get("flows").raise_for_status().json())

    def deploy(self, nodes: list[Node]) -> None:
        self._client.post("flows", json=nodes).raise_for_status()

    def state(self) -> State:
        return {
            node["id"]: {key: node.get(key) for key in ("type", "name", "wires", "func", "payload", "d")}
            for node in self.nodes()
        }


_START = """
    open ${url}/
    wait Yard --seconds 60
"""


def _turn_over(nodes: list[Node]) -> list[Node]:
    """The same nodes, in the opposite order both on the sheet and in the document."""
    tab, *rest = nodes
    return [tab, *(node | {"y": 420 - node["y"]} for node in reversed(rest))]


def _add_similar_nodes(red: NodeRed, values: Values) -> None:
    similar = [_sensor(f"{values['sensor']} spare", 300), _rule(f"{values['rule']} down", 300)]
    red.deploy(_turn_over([*red.nodes(), *similar]))


def _wired(before: State, values: Values) -> State:
    sensor = before[key := _id(values["sensor"])]
    return {key: sensor | {"wires": [[*sensor["wires"][0], _id(values["rule"])]]}}


WIRE = Task(
    name="wire-and-deploy",
    signs_in=True,
    steps="""
        drag "${sensor}, right" "${rule}, left"
        click link "Deploy"
    """,
    recorded={"sensor": "ramp", "rule": "alarm"},
    other={"sensor": "gate", "rule": "count all"},
    change=_add_similar_nodes,
    changed={"sensor": "scale", "rule": "round"},
    writes=_wired,
)


def _rewrite(red: NodeRed, values: Values) -> None:
    code = "".join(f"msg.step{number} = {number};\n" for number in range(60)) + "return msg;"
    nodes = [node | {"func": code} if node["id"] == _id(values["rule"]) else node for node in red.nodes()]
    red.deploy(_turn_over([*nodes, _rule(f"{values['rule']} twice", 360)]))


EDIT_FUNCTION = Task(
    name="edit-function",
    steps=_START
    + """
        click "${rule}" --count 2
        type textbox "Editor content" "${code}"
        click button "Done"
        click link "Deploy"
    """,
    recorded={"rule": "alarm", "code": "if (msg.payload > 9) {\n    return msg;\n}\nreturn null;"},
    other={"rule": "count all", "code": 'msg.payload = {\n    seen: [msg.payload, "x"]\n};\nreturn msg;'},
    change=_rewrite,
    changed={"rule": "count", "code": "msg.payload += 1;\nreturn msg;"},
    rejected=Rejected({"rule": "round", "code": "return msg +;"}, "not properly configured"),
    writes=lambda before, values: {(key := _id(values["rule"])): before[key] | {"func": values["code"]}},
)

SUITE = Suite(NodeRed, [WIRE, EDIT_FUNCTION])
