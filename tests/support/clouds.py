"""Browser Use's and Lexmount's APIs on loopback. Each browser that they hand out is a real Chromium."""

import json
import threading
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from .running import RunningChromium
from .site import Answer, QuietHandler, QuietServer

KEY = "key-of-the-test-cloud-0123456789"


@dataclass
class Rented:
    id: str
    chromium: RunningChromium
    asked: dict

    @property
    def running(self):
        return self.chromium.process.poll() is None

    @property
    def files(self):
        return [path for path in self.chromium.downloads.glob("[!.]*") if path.suffix != ".crdownload"]


class CloudServer(QuietServer):
    """`faults` maps start, describe or stop to a status, or to `hang up` after acting."""

    def __init__(self, executable, folder):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.browsers, self.profiles, self.faults = {}, {}, {}
        self.cdp_url = None
        """Handed out in place of the real one."""
        self.may_answer = threading.Event()
        self.may_answer.set()
        self._executable, self._folder = executable, folder

    def __exit__(self, *_):
        self.may_answer.set()
        super().__exit__()
        for each in self.browsers.values():
            each.chromium.stop()

    @property
    def running(self):
        return [each.id for each in self.browsers.values() if each.running]

    def start(self, asked):
        if isinstance(status := self.faults.get("start"), int):
            raise _Refused(status)
        name = f"b{len(self.browsers) + 1}"
        self.browsers[name] = Rented(name, RunningChromium(self._executable, self._folder / name), asked)
        self.may_answer.wait()
        if status:
            raise _Refused(None)
        return self.browsers[name]

    def find(self, name, doing=""):
        if name not in self.browsers or doing in self.faults:
            raise _Refused(self.faults.get(doing, 404))
        if doing == "stop" or (doing == "describe" and "boot" in self.faults):
            self.browsers[name].chromium.stop()
        return self.browsers[name]

    def new_profile(self, name):
        self.profiles[made := f"p{len(self.profiles) + 1}"] = name
        return made


class BrowserUse(CloudServer):
    kind = "cloud"

    @property
    def environment(self):
        return {"BROWSER_USE_BASE_URL": self.url, "BROWSER_USE_API_KEY": KEY}

    def admits(self, headers):
        return headers["X-Browser-Use-API-Key"] == KEY

    def error(self, status):
        return {"detail": [{"msg": f"no, {KEY}"}]}

    def route(self, method, path, query, body):
        match method, path:
            case "POST", ["browsers"]:
                return self._told(self.start(body))
            case "GET", ["browsers"]:
                return _page([self._told(each) for each in self.browsers.values()], query)
            case "GET", ["browsers", name]:
                each = self.find(name, "describe")
                return self._told(each) | (
                    {"cdpUrl": self.cdp_url or each.chromium.http} if each.running else {}
                )
            case "PATCH", ["browsers", name] if body == {"action": "stop"}:
                return self._told(self.find(name, "stop"))
            case "GET", ["browsers", name, "downloads"]:
                files = [
                    {
                        "path": f.name,
                        "size": f.stat().st_size,
                        "lastModified": "",
                        "url": f"{self.url}/files/{name}/{at}",
                    }
                    for at, f in enumerate(self.find(name).files)
                ]
                return {"files": files, "hasMore": False}
            case "GET", ["files", name, at]:
                return self.find(name).files[int(at)].read_bytes()
            case "GET", ["profiles"]:
                return _page([{"id": key, "name": name} for key, name in self.profiles.items()], query)
            case "POST", ["profiles"]:
                return {"id": self.new_profile(body["name"])}
            case "DELETE", ["profiles", name]:
                return {"name": self.profiles.pop(name)}
        raise _Refused(404)

    def _told(self, each):
        status = "active" if each.running else "stopped"
        return {
            "id": each.id,
            "status": status,
            "liveUrl": f"{self.url}/live/{each.id}",
            "metadata": each.asked["metadata"],
        }


class Lexmount(CloudServer):
    kind = "lexmount"

    @property
    def environment(self):
        return {"LEXMOUNT_BASE_URL": self.url, "LEXMOUNT_API_KEY": KEY, "LEXMOUNT_PROJECT_ID": "project"}

    def admits(self, headers):
        return (headers["x-api-key"], headers["x-project-id"]) == (KEY, "project")

    def error(self, status):
        return {"error": f"no, {KEY}", "code": "context_locked" if status == 409 else "error", "metadata": {}}

    def route(self, method, path, query, body):
        match method, path:
            case "POST", ["instance", "v2"]:
                return {"session_id": self.start(body).id}
            case "POST", ["instance", "session"]:
                return self._told(self.find(body["session_id"], "describe"))
            case "GET", ["json", "version"]:
                address = self.cdp_url or self.find(query["session_id"]).chromium.address
                return {"webSocketDebuggerUrlTransformed": address}
            case "DELETE", ["instance"]:
                return self._told(self.find(body["session_id"], "stop"))
            case "POST", ["instance", "v2", "sessions"]:
                told = [self._told(each) for each in self.browsers.values()]
                return {"sessions": told[body["page"] - 1 :][:1], "pagination": {"totalPages": len(told)}}
            case "POST", ["instance", "v1", "sessions", name, "downloads", "list"]:
                files = enumerate(self.find(name).files)
                return {
                    "downloads": [
                        {"id": str(at), "filename": f.name, "size": f.stat().st_size} for at, f in files
                    ]
                }
            case "GET", ["instance", "v1", "sessions", name, "downloads", at]:
                return self.find(name).files[int(at)].read_bytes()
            case "POST", ["instance", "v1", "contexts", "list-contexts"]:
                return {
                    "contexts": [
                        {"context_id": key, "description": name} for key, name in self.profiles.items()
                    ]
                }
            case "POST", ["instance", "v1", "contexts", "create-context"]:
                return {"context_id": self.new_profile(body["description"])}
            case "DELETE", ["instance", "v1", "contexts", name]:
                return {"description": self.profiles.pop(name)}
        raise _Refused(404)

    def _told(self, each):
        status = "active" if each.running else "closed"
        return {
            "session_id": each.id,
            "status": status,
            "inspect_url": f"{self.url}/live/{each.id}",
            "api_key": KEY,
        }


def _page(items, query):
    """One item a page, whatever was asked for."""
    return {"items": items[int(query["pageNumber"]) - 1 :][:1], "totalItems": len(items)}


class _Refused(Exception):
    pass


class _Handler(QuietHandler):
    def do_GET(self):
        cloud, url, body = self.server, urlsplit(self.path), json.loads(self.body() or "null")
        try:
            if not cloud.admits(self.headers):
                raise _Refused(401)
            told = cloud.route(self.command, url.path.strip("/").split("/"), dict(parse_qsl(url.query)), body)
            self.answer(Answer(told if isinstance(told, bytes) else json.dumps(told)))
        except _Refused as refused:
            if status := refused.args[0]:
                self.answer(Answer(json.dumps(cloud.error(status)), status))

    do_POST = do_PATCH = do_DELETE = do_GET
