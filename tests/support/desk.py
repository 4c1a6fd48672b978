"""A person at a browser: real pointer and keys by xdotool, or trusted input over a connection of their own."""

import asyncio
import json
import os
from contextlib import suppress
from pathlib import Path

from browser_workbench.browsers.remote import RemoteBrowser, open_socket
from browser_workbench.cdp import CdpError
from browser_workbench.page import keys
from tests.support.waiting import until

# Gives the element, once it is shown and has come to rest.
_FIND = """async (selector, text) => {
  const roots = (root) => [root, ...[...root.querySelectorAll("*")].flatMap((e) => (e.shadowRoot ? roots(e.shadowRoot) : []))];
  const all = roots(document).flatMap((root) => [...root.querySelectorAll(selector)]);
  const shown = all.filter((each) => each.checkVisibility({ visibilityProperty: true }) && each.getClientRects().length);
  const said = (each) => (each.innerText ?? each.textContent).trim();
  const found = text ? shown.find((e) => said(e) === text) ?? shown.findLast((e) => said(e).includes(text)) : shown[0];
  if (!found) return null;
  const { top, bottom, height } = found.getBoundingClientRect();
  const isOutOfReach = top < 0 || (bottom > innerHeight - 60 && height < innerHeight / 2);
  if (isOutOfReach) found.scrollIntoView({ block: "center", behavior: "instant" });
  const before = JSON.stringify(found.getBoundingClientRect());
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  return before === JSON.stringify(found.getBoundingClientRect()) ? found : null;
}"""
_BOX = """function () {
  const { x, y, width, height } = this.getClientRects()[0];
  return [x, y, width, height, this.clientLeft, this.clientTop];
}"""
_CORNER = "[screenX + (outerWidth - innerWidth) / 2, screenY + outerHeight - innerHeight - (outerWidth - innerWidth) / 2]"
_X_KEYS = {
    "Enter": "Return",
    "Backspace": "BackSpace",
    "Space": "space",
    "Control": "ctrl",
    "PageDown": "Next",
}
_BUTTONS = {"left": 1, "middle": 2, "right": 3}


def with_debugging_port(launcher, folder):
    """A Chromium for `routine record` that also listens on a port. Gives it, and a function for its address."""
    script, told = Path(folder, "watched-chromium"), Path(folder, "chromium-arguments")
    script.write_text(
        f'#!/bin/sh\nprintf "%s\\n" "$@" >"{told}"\nexec "{launcher}" --remote-debugging-port=0 "$@"\n'
    )
    script.chmod(0o755)
    told.unlink(missing_ok=True)

    def address():
        with suppress(OSError, StopIteration, ValueError):
            flag = next(line for line in told.read_text().splitlines() if line.startswith("--user-data-dir="))
            port, path = Path(flag.partition("=")[2], "DevToolsActivePort").read_text().split()
            return f"ws://127.0.0.1:{port}{path}"

    return str(script), address


class Desk:
    """With a `screen`, input comes from its X server.

    An element is a CSS selector, which sees into open shadow roots, and perhaps its `text`. `a >> b` is `b` in the frame `a`.
    """

    def __init__(self, browser, screen):
        self.browser, self.screen = browser, screen
        self.session = self.target = None
        self._frames = {}
        self._at = (0, 0)

    @classmethod
    async def at(cls, address, screen=None):
        return cls(RemoteBrowser(await open_socket(address), "theirs", Path.home()), screen)

    async def close(self):
        await self.browser.close()

    async def look_at(self, words=""):
        """Turns to the tab whose address holds `words`."""

        async def found():
            return next(
                (
                    tab.id
                    for tab in await self.browser.pages()
                    if words in tab.url and tab.url != "about:blank"
                ),
                None,
            )

        self.target = await until(found, 60)
        self.session = await self.browser.attach(self.target)
        await self.browser.bring_to_front(self.target)

    async def see_closed(self):
        """A tab that closes brings another to the front, and only that one is drawn."""

        async def is_gone():
            return all(tab.id != self.target for tab in await self.browser.pages())

        await until(is_gone, 60)

    async def run(self, expression):
        answer = await self.session.send(
            "Runtime.evaluate", {"expression": expression, "returnByValue": True}
        )
        return answer["result"].get("value")

    async def find(self, selector, text=None, at=(0.5, 0.5)):
        """Waits for the element, and gives a point of it in the tab. `at` is in shares of its box."""

        async def point():
            with suppress(CdpError):
                return await self._point(selector, text, at)

        try:
            return await until(point, 60)
        except TimeoutError:
            raise AssertionError(f"{selector} {text or ''} never showed") from None

    async def _point(self, selector, text, at):
        session, context, left, top = self.session, {}, 0, 0
        *frames, last = selector.split(" >> ")
        for part, words in (*((frame, None) for frame in frames), (last, text)):
            call = {"expression": f"({_FIND})({json.dumps(part)}, {json.dumps(words)})", "awaitPromise": True}
            if not (
                element := (await session.send("Runtime.evaluate", call | context))["result"].get("objectId")
            ):
                return None
            measuring = {"objectId": element, "functionDeclaration": _BOX, "returnByValue": True}
            x, y, width, height, *border = (await session.send("Runtime.callFunctionOn", measuring))[
                "result"
            ]["value"]
            if part is last:
                return left + x + width * at[0], top + y + height * at[1]
            left, top = left + x + border[0], top + y + border[1]
            frame = (await session.send("DOM.describeNode", {"objectId": element}))["node"]["frameId"]
            with suppress(CdpError):  # only a cross-site frame is a target
                session = self._frames[frame] = self._frames.get(frame) or await self.browser.attach(frame)
            world = await session.send("Page.createIsolatedWorld", {"frameId": frame, "worldName": "desk"})
            context = {"contextId": world["executionContextId"]}
        return None

    async def bar(self, label):
        """Presses a button of the recording's own bar."""
        await self.move(await self.find_on_bar(label))
        with suppress(CdpError):  # Finish closes the window
            await self.button(down=True)
            await self.button(down=False)

    async def find_on_bar(self, label):
        """The bar stands in a closed shadow root, and comes once the page is being recorded."""

        def holder(node):
            children = [*node.get("children", ()), *node.get("shadowRoots", ())]
            if any(child["nodeValue"] == label for child in children) and node["localName"] == "span":
                return node
            return next(filter(None, map(holder, children)), None)

        async def point():
            with suppress(CdpError):
                root = (await self.session.send("DOM.getDocument", {"depth": -1, "pierce": True}))["root"]
                hosts = [
                    each
                    for each in (root.get("children") or [{}])[-1].get("children", ())
                    if each.get("shadowRoots")
                ]
                if button := next(filter(None, map(holder, hosts)), None):
                    box = await self.session.send(
                        "DOM.getBoxModel", {"backendNodeId": button["backendNodeId"]}
                    )
                    corners = box["model"]["border"]
                    return sum(corners[::2]) / 4, sum(corners[1::2]) / 4
            return None

        return await until(point, 60)

    async def hover(self, selector, text=None, at=(0.5, 0.5)):
        await self.move(await self.find(selector, text, at))

    async def click(self, selector, text=None, *, at=(0.5, 0.5), button="left", count=1, modifiers=()):
        await self.hover(selector, text, at)
        if self.screen:
            held = [_X_KEYS.get(name, name.lower()) for name in modifiers]
            clicking = ["click", "--repeat", count, "--delay", 60, _BUTTONS[button]]
            await self.xdotool(
                *(w for k in held for w in ("keydown", k)),
                *clicking,
                *(w for k in held for w in ("keyup", k)),
            )
            return
        details = {"button": button, "modifiers": keys.modifier_bits(modifiers)}
        presses = [
            self._mouse(kind, clickCount=n + 1, **details)
            for n in range(count)
            for kind in ("mousePressed", "mouseReleased")
        ]
        await asyncio.gather(*presses, return_exceptions=True)

    async def drag(self, start, end):
        """Between two points, as `find` gives them."""
        await self.move(start)
        await self.button(down=True)
        for step in range(1, 11):
            await self.move(
                [a + (b - a) * step / 10 for a, b in zip(start, end, strict=True)], button="left", buttons=1
            )
            await self.session.send(
                "Runtime.evaluate", {"expression": "new Promise(requestAnimationFrame)", "awaitPromise": True}
            )
        await self.button(down=False)

    async def type(self, text):
        """Into whatever has the focus. A line break is Enter."""
        if self.screen:
            await self.xdotool("type", "--delay", 25, "--", text.replace("\n", "\r"))
            return
        for character in text:
            await self.press("Enter" if character == "\n" else "Space" if character == " " else character)

    async def fill(self, selector, text):
        """Clicks into a field, and types over what it holds."""
        await self.click(selector)
        await self.press("Control+a")
        await self.type(text)

    async def press(self, chords):
        """Named as the `press` tool names them."""
        if self.screen:
            names = [
                "+".join(_X_KEYS.get(name, name.removeprefix("Arrow")) for name in chord.split("+"))
                for chord in chords.split()
            ]
            await self.xdotool("key", "--delay", 40, *names)
            return
        calls = [self.session.send(*call) for chord in keys.chords(chords, is_mac=False) for call in chord]
        await asyncio.gather(*calls, return_exceptions=True)

    async def choose_files(self, selector, *paths):
        """Sets a file field as the system's chooser would. Its look differs from desktop to desktop."""
        field = (
            await self.session.send(
                "Runtime.evaluate", {"expression": f"document.querySelector({json.dumps(selector)})"}
            )
        )["result"]
        await self.session.send(
            "DOM.setFileInputFiles", {"objectId": field["objectId"], "files": [*map(str, paths)]}
        )

    async def move(self, point, **details):
        self._at = point
        if self.screen:
            left, top = await self.run(_CORNER)
            await self.xdotool("mousemove", round(left + point[0]), round(top + point[1]))
            return
        await self._mouse("mouseMoved", **details)

    async def button(self, *, down):
        if self.screen:
            await self.xdotool("mousedown" if down else "mouseup", 1)
            return
        await self._mouse("mousePressed" if down else "mouseReleased", button="left", clickCount=1)

    def _mouse(self, kind, **details):
        return self.session.send(
            "Input.dispatchMouseEvent", {"type": kind, "x": self._at[0], "y": self._at[1], **details}
        )

    async def xdotool(self, *words):
        process = await asyncio.create_subprocess_exec(
            "xdotool", *map(str, words), env=os.environ | {"DISPLAY": self.screen}
        )
        assert await process.wait() == 0
