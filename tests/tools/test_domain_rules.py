"""Domain rules in a real browser: a forbidden host gets no request, by any road."""

import pytest

from tests.support.site import Answer


def reached(site):
    return [visit.path for visit in site.visits if visit.host.startswith("localhost")]


@pytest.fixture(
    params=[{"allow_domain": ["127.0.0.1"]}, {"block_domain": ["HTTP://Localhost.:1/x"]}],
    ids=["allow", "block"],
)
async def fenced(request, open_hands, site):
    site.routes["/hop"] = Answer(status=302, headers={"Location": f"{site.other}/echo"})
    return await open_hands(**request.param)


async def test_no_road_leads_to_a_forbidden_host(fenced, site):
    await fenced.open("""<label>Draft <input></label><a href="{other}/echo">Link</a>
        <form method=post action="{other}/echo"><button>Post</button></form>
        <button onclick="location = '{other}/echo'">Script</button>
        <button onclick="window.open('{other}/echo')">Popup</button>
        <a href="/hop" target=_blank>Blank</a><iframe src="{other}/echo"></iframe>""")
    await fenced.on("Draft", "type", text="kept")
    for url in (f"{site.other}/echo", f"{site.url}/hop"):
        assert (await fenced("navigate", url=url)).startswith("refused: domain_blocked")
    assert (await fenced("tabs", action="new", url=site.other)).startswith("refused: domain_blocked")
    for control in ("Link", "Post", "Script"):
        assert (await fenced.on(f'"{control}"')).startswith("refused: domain_blocked")
    for control in ("Popup", "Blank"):
        assert "a request was stopped" in await fenced.on(f'"{control}"')
    await fenced.on('"Link"', modifiers=["Control"])
    assert ": kept" in await fenced("observe")
    assert reached(site) == []


async def test_a_block_covers_what_a_page_loads_and_spares_other_tasks(open_hands, site):
    page = """<img src="{other}/picture"><script>fetch("{other}/data", {mode: "no-cors"}).finally(() => tell(1))</script>"""
    blocked, free = await open_hands(block_domain=["localhost"]), await open_hands()
    await blocked.open(page)
    site.wait_until_told()
    assert reached(site) == []
    assert "hello" in await free("navigate", url=f"{site.other}/echo?text=hello")


async def test_other_schemes_are_no_way_round(hands, site, tmp_path):
    for url in (
        "javascript:alert(1)",
        " JavaScript:void(0)",
        "chrome://settings",
        f"view-source:{site.url}",
        "about:version",
    ):
        assert (await hands("navigate", url=url)).startswith("refused: domain_blocked"), url
    for url in ("data:text/html,hi", (tmp_path / "work/page.html").as_uri()):
        assert (await hands("navigate", url=url)).startswith("refused: approval_required"), url


async def test_a_local_page_cannot_lead_into_the_state_folder(open_hands, shared_runtime, tmp_path):
    kept = shared_runtime.store.folder / "kept.txt"
    kept.write_text("private words")
    page = tmp_path / "page.html"
    page.write_text(f'<a href="{kept.as_uri()}">On</a><iframe src="{kept.as_uri()}"></iframe>')
    hands = await open_hands(allow=["files"])
    assert (await hands("navigate", url=kept.as_uri())).startswith("refused: protected")
    shown = await hands("navigate", url=page.as_uri())
    assert 'link "On"' in shown and "private words" not in shown
    assert (await hands.on('"On"')).startswith("refused: domain_blocked")
