"""A real run's sources, in `--json`, on the terminal, in the SDK and in the report."""

import json

from bs4 import BeautifulSoup

from browser_workbench import Agent
from tests.support.chat import call
from tests.support.site import Answer

SHOP = """<h1>Lamps</h1>
<table><tr><th>Lamp<th>Price<th>Due
<tr><td><a href="/heron">Heron</a><td>1.234,50 €<td>3 March 2026
<tr><td>&lt;img src=x onerror=alert()&gt;<td>58,00 €<td>never</table>
<input aria-label="Budget" oninput="said.textContent = 'Nothing for ' + this.value"><p id="said"></p>"""

SUM = """prices = [row["Price"][:-2].replace(".", "").replace(",", ".") for row in page.table("Heron")]
print(sum(map(float, prices)), "discount", 555)"""


def test_a_run_tells_where_its_values_came_from(cli, chat, site, tmp_path):
    url, gone = site.page(SHOP), site.page(Answer("No page /gone", status=404), "/gone")
    result = (
        f'"Heron" is €1,234.50, due 2026-03-03: {site.url}/heron. '
        f"One is €58, <b>none</b> 777 or 999. Both cost 1292.5 with 555 off. {gone}"
    )
    chat.script(
        call("navigate", url=url),
        call("type", ref='textbox "Budget"', text="777"),
        call("observe", query="999"),
        call("run_code", code=SUM),
        call("navigate", url=gone),
        call("done", result=result),
    )
    done = cli("run", f"Compare the lamps at {url}", "--json")
    sources = {each["value"]: each for each in json.loads(done.stdout)["sources"]}
    assert {value: each["origin"] or each["doubt"] for value, each in sources.items()} == {
        **dict.fromkeys(("Heron", "€1,234.50", "2026-03-03", f"{site.url}/heron", "€58"), "page"),
        "1292.5": "computation",
        "555": "own_words",
        "777": "own_words",
        "999": "not_shown",
        gone: "own_words",
    }
    price = sources["€1,234.50"]
    assert price["url"] == url and price["excerpt"].endswith("| 1.234,50 € | 3 March 2026")
    assert "1.234,50 €" in cli.events()[price["seq"] - 1]["payload"]["text"]
    line = f"No source found for: 777; 999; 555; {gone}."
    assert done.returncode == 0 and done.stderr.splitlines()[-1] == line
    assert cli("show", "last").stdout.splitlines()[-1].strip() == line

    assert cli("export", "last", "report.html").returncode == 0
    report = BeautifulSoup((tmp_path / "work" / "report.html").read_text(encoding="utf-8"), "html.parser")
    shown = report.select_one("p.ending")
    assert shown.text.replace("[?]", "") == result and not report.select("b, img[onerror]")
    assert [each.text for each in shown.select(".unsourced")] == ["777[?]", "999[?]", "555[?]", f"{gone}[?]"]
    assert "1.234,50 €" in report.find(id=shown.find("a", string="€1,234.50")["href"][1:]).text
    assert "<img src=x onerror=alert()> | 58,00 € | never" in [each.text for each in report.select("q")]


async def test_the_sdk_follows_files_commands_and_helpers(chat, tmp_path):
    (tmp_path / "work" / "stock.csv").write_text("lamp,count\nHeron,120\nComet,345\n")

    def turn(request):
        if "Count the lamps" not in json.dumps(request["messages"][1]):  # the helper's
            steps = [call("exec_command", cmd="expr 120 + 345"), call("done", result="465")]
        else:
            steps = [
                call("read_file", path="stock.csv"),
                call("write_file", path="notes.txt", content="Moth 888"),
                call("search_files", pattern="Moth"),
                call("spawn_agent", task="Add up"),
                call("wait_agent"),
                call("done", result="Comet: 345\nMoth: 888\nAll: 465\nExit status: 0"),
            ]
        return steps[sum(message["role"] == "tool" for message in request["messages"])]

    chat.script(*[turn] * 8)
    result = await Agent("Count the lamps in stock.csv", allow=["shell", "files"]).run()
    comet, moth, total, status = result.sources
    assert (comet.origin, comet.step, moth.doubt, status.doubt) == (
        "file",
        "Read stock.csv",
        "own_words",
        "not_shown",
    )
    assert (total.origin, total.step) == ("computation", "Ran expr 120 + 345")
    assert total.session_id != result.session_id
