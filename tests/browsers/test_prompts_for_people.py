"""Beside a user, a task changes no setting, and a person who has the page gets the browser's own prompts."""

from tests.support.waiting import until

ASK = "<button onclick='Notification.requestPermission().then(tell)'>Ask</button>"
# The browser rejects this at once, since it names another site. Held, it would wait for an answer.
REACHES_BROWSER = """Promise.race([
  navigator.credentials.get({publicKey: {challenge: new Uint8Array(16), rpId: "elsewhere.test"}}).catch((e) => e.name),
  new Promise((resolve) => setTimeout(resolve, 1500, "held"))])"""


async def test_an_answer_reaches_none_of_the_users_tabs(start, running, person, site):
    task = await start(cdp=running.address, allow="device")
    await task.open(ASK + "<button onclick='IdleDetector.requestPermission().then(tell)'>Idle</button>")
    await task("click", ref='button "Ask"')
    await task("dialog", accept=True)
    await task("click", ref='button "Idle"')
    assert "only a person" in await task("dialog", accept=True)
    await until(lambda: site.told == ["granted", "denied"])
    assert await person.run(await person.open(site.url), "Notification.permission") == "default"
    await task.held.close()


async def test_a_paused_or_released_page_asks_the_browser(start, running, person, runtime):
    task = await start(cdp=running.address)
    await task.open(ASK)

    async def reaches_browser():
        return await person.run(task.tab, REACHES_BROWSER) == "SecurityError"

    await runtime.pause(task.id)
    await until(reaches_browser)
    await person.go(task.tab, f"{task.site.other}/")
    assert await reaches_browser()
    await runtime.unpause(task.id)
    await task("observe")
    assert "dialog: notifications" in await task("click", ref='button "Ask"')
    await task("tabs", action="release")
    assert await reaches_browser()
    await task.held.close()
