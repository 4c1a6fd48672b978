"""The user's Chrome, with "Ask where to save each file" turned on."""

from browser_workbench.views.plain import plain_line
from tests.support.running import RunningChromium
from tests.support.site import Answer
from tests.support.waiting import until


async def test_the_dialog_is_told_to_the_user_and_the_file_is_not_passed_over(
    start, chromium, screen, site, tmp_path
):
    site.routes["/file"] = Answer("sums", headers={"Content-Disposition": "attachment; filename=May.csv"})
    with RunningChromium(chromium, tmp_path / "theirs", screen=screen, asks_where=True) as theirs:
        task = await start(cdp=theirs.http)
        await task.open("<a href=/file>Get</a>")
        await task.on("Get")
        await until(lambda: task.logged("browser.download"))
        assert "asking the user where to save it" in await task("observe")
        lines = map(plain_line, await task.runtime.store.events.read(task.id))
        assert any("Your browser is asking where to save May.csv" in line for line in lines if line)
        task.held.session.hurry()
        await task.held.close()
        error = (await task.held.session.wait()).error
        assert '"May.csv"' in error and "among its own downloads" in error
