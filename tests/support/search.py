"""Brave, Tavily and SearXNG on loopback. Each turns down what the real one does."""

import json

from .chat import json_answer
from .site import Answer

KEY = "BSA-made-up-key-0123456789"
PATHS = {"brave": "/brave/res/v1/web/search", "tavily": "/tavily/search", "searxng": "/searxng/search"}
_BRAVE_TAKES = {
    "q",
    "count",
    "offset",
    "country",
    "safesearch",
    "freshness",
    "result_filter",
    "text_decorations",
}
_TAVILY_TAKES = {"query", "max_results", "search_depth", "topic", "include_domains", "exclude_domains"}


def brave_error(status, code, detail, **headers):
    error = {"status": status, "code": code, "detail": detail}
    return json_answer({"type": "ErrorResponse", "error": error}, status, **headers)


def tavily_error(status, message, **headers):
    return json_answer({"detail": {"error": message}}, status, **headers)


class SearchApis:
    def __init__(self, site, monkeypatch):
        self.site, self._monkeypatch = site, monkeypatch
        self.pages = [("Lamps & shades", "https://lamps.test/a?b=1", "It's 39 euros")]
        self.faults = []
        """Answered first, in order."""
        self.formats = ["html", "json"]
        for name, path in PATHS.items():
            site.routes[path] = lambda visit, name=name: (
                self.faults.pop(0) if self.faults else getattr(self, f"_{name}")(visit)
            )

    def url(self, name):
        return f"{self.site.url}/{name}"

    def use(self, name, key=KEY):
        self._monkeypatch.setenv("BROWSER_WORKBENCH_SEARCH", name)
        self._monkeypatch.setenv(
            "SEARXNG_URL" if name == "searxng" else f"{name.upper()}_BASE_URL", self.url(name)
        )
        if name != "searxng":
            self._monkeypatch.setenv(f"{name.upper()}_API_KEY", key)

    @property
    def asked(self):
        return [visit for visit in self.site.visits if visit.path in PATHS.values()]

    def _brave(self, visit):
        given = visit.query
        if visit.headers.get("X-Subscription-Token") != KEY:
            return brave_error(
                422, "SUBSCRIPTION_TOKEN_INVALID", "The provided subscription token is invalid."
            )
        is_valid = 0 < len(given.get("q", "")) <= 600 and 1 <= int(given.get("count", 20)) <= 20
        if visit.method != "GET" or given.keys() - _BRAVE_TAKES or not is_valid:
            return brave_error(422, "VALIDATION", "Unable to validate request parameter(s)")
        marked = "{}" if given.get("text_decorations") == "false" else "<strong>{}</strong>"
        results = [
            {"title": title, "url": url, "description": marked.format(text.replace("'", "&#x27;"))}
            for title, url, text in self.pages[: int(given.get("count", 20))]
        ]
        return json_answer({"type": "search"} | ({"web": {"results": results}} if results else {}))

    def _tavily(self, visit):
        if visit.headers.get("Authorization") != f"Bearer {KEY}":
            return tavily_error(401, "Unauthorized: missing or invalid API key.")
        if visit.method != "POST" or visit.headers.get("Content-Type") != "application/json":
            return Answer(status=405)
        given = json.loads(visit.body)
        most = given.get("max_results", 5)
        if given.keys() - _TAVILY_TAKES or not (0 < len(given["query"]) <= 400 and 0 <= most <= 20):
            return tavily_error(400, "Invalid request.")
        return json_answer({"query": given["query"], "results": self._rows()[:most]})

    def _searxng(self, visit):
        if visit.query.get("format", "html") not in self.formats:
            return Answer("<title>403 Forbidden</title>", 403)
        if any(word.startswith("!!") for word in visit.query["q"].split()):
            return Answer(status=302, headers={"Location": self.pages[0][1]})
        if visit.query.get("format") != "json":
            return Answer("<title>SearXNG</title>")
        return json_answer({"query": visit.query["q"], "results": self._rows(), "unresponsive_engines": []})

    def _rows(self):
        return [{"title": title, "url": url, "content": text, "score": 1} for title, url, text in self.pages]
