import json
import threading
from pathlib import Path

import pytest

from browser_workbench.protocol.tasks import Research
from browser_workbench.research.routing import presets, route
from browser_workbench.util.errors import UsageError
from tests.support.site import Answer


def results(visit):
    return f"""<nav><a href=/home>Home</a></nav><main><h2>Results for {visit.query["q"]}</h2>
        <a href=/one>First result</a><p hidden>Unseen</p></main>"""


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_a_route_encodes_the_query_and_own_presets_replace_those_that_ship(tmp_path):
    (tmp_path / "research.yaml").write_text(
        "web:\n- source_id: a\n  url_template: a.example/?q={query}\n- source_id: b\n  url_template: https://b.example/{query}"
    )
    assert [job.url for job in route(tmp_path, Research(query=" café & 1/2 ")).jobs] == [
        "https://a.example/?q=caf%C3%A9%20%26%201%2F2",
        "https://b.example/caf%C3%A9%20%26%201%2F2",
    ]
    chosen = route(
        tmp_path, Research(query="x", sites=["b, a", "https://c.example/?q={query}", "a"], max_sites=3)
    )
    assert [job.source_id for job in chosen.jobs] == ["b", "a", "c.example"]
    twins = route(tmp_path, Research(query="x", sites=["c.example/1", "c.example/2"]))
    assert [job.source_id for job in twins.jobs] == ["c.example-1", "c.example-2"]
    assert {*presets(tmp_path)} == {"web", "code", "papers"}


@pytest.mark.parametrize(
    ("own", "asked", "words"),
    [
        (None, {"query": " "}, "query is empty"),
        (None, {"preset": "paper"}, "Did you mean `papers`"),
        (None, {"sites": ["nowhere"]}, "no source 'nowhere'"),
        (None, {"sites": ["file:///notes"]}, "not a web address"),
        (
            "web:\n- source_id: a\n  url_template: https://a.example/",
            {},
            "line 3: `url_template` needs {query}",
        ),
    ],
)
def test_mistakes_name_their_cure(tmp_path, own, asked, words):
    if own:
        (tmp_path / "research.yaml").write_text(own)
    with pytest.raises(UsageError, match=words):
        route(tmp_path, Research(**{"query": "x"} | asked))


async def test_sources_are_read_at_once_and_apart_and_one_failure_spoils_nothing(open_hands, site):
    both = threading.Barrier(2, timeout=25)

    def meeting(visit):
        both.wait()
        return results(visit)

    hands = await open_hands(block_domain=["localhost"])
    site.routes |= {"/a": meeting, "/b": meeting, "/busy": Answer("<p>Later</p>", 503)}
    site.routes["/away"] = Answer(status=302, headers={"Location": f"{site.other}/blocked"})
    await hands.open("<script>document.cookie = 'user=ann'</script><h1>Mine</h1>")
    sites = [f"{site.url}/{path}?q={{query}}" for path in ("a", "b", "busy", "away")]
    reply = await hands("research", query="desk lamp", sites=sites, concurrency=2)
    assert "2 of 4 sources answered" in reply
    assert f'link "First result" {site.url}/one' in reply
    routes, events, sources, summary = hands.last.reply.files
    first, _, busy, away = sorted(lines(sources), key=lambda each: each["error"] or "")
    assert (first["text"], first["headings"]) == (
        "Results for desk lamp First result",
        ["Results for desk lamp"],
    )
    assert first["links"] == [{"text": "First result", "href": f"{site.url}/one"}]
    assert {busy["error"].split(":")[0], away["error"].split(":")[0]} == {"http_error", "domain_blocked"}
    assert len(json.loads(routes.read_text())["jobs"]) == 4
    assert [event["type"] for event in lines(events)].count("job_finished") == 4
    assert (
        json.loads(summary.read_text()).items()
        >= {"ok": True, "success_count": 2, "failure_count": 2}.items()
    )
    assert not [
        v for v in site.visits if v.path == "/blocked" or (v.query.get("q") and "Cookie" in v.headers)
    ]
    assert 'heading "Mine"' in await hands("observe")


async def test_a_source_that_hangs_is_given_up(hands, site):
    reply = await hands("research", query="x", sites=[f"{site.url}/echo?delay=60000"], timeout=0.5)
    assert reply.startswith("refused: no_sources")
    assert "timeout: no page within 0.5 s" in reply


def test_the_command_needs_no_model(cli, site, tmp_path):
    site.routes["/find"] = results
    (tmp_path / "state").mkdir()
    (tmp_path / "state/research.yaml").write_text(
        f"mine:\n- source_id: shop\n  url_template: {site.url}/find?q={{query}}"
    )
    assert (
        cli.json("research", "route", "lamp", "--preset", "mine")["jobs"][0]["url"]
        == f"{site.url}/find?q=lamp"
    )
    assert site.visits == []
    done = cli.json("research", "run", "lamp", "--preset", "mine")
    assert done["status"] == "done", done
    assert [Path(file).name for file in done["files"]] == [
        "routes.json",
        "events.jsonl",
        "sources.jsonl",
        "summary.json",
    ]
    assert lines(done["files"][2])[0]["source_id"] == "shop"
