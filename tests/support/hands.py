"""The page tools, called through the dispatcher as any front end would."""

from dataclasses import replace

from browser_workbench.service.caller import current_caller
from browser_workbench.session.held import HeldSession

from .snapshots import cursor_in, ref_in


async def hold(runtime, title, given, **config):
    """A held browser, with these changes to what its session is given."""

    class Held(HeldSession):
        @property
        def config(self):
            return replace(super().config, **config)

    return await Held.start(runtime, title, current_caller(given), kind="test")


class Hands:
    def __init__(self, held, site):
        self.held, self.site = held, site
        self.last = None

    async def __call__(self, tool, /, **arguments):
        self.last = await self.held.call(tool, arguments)
        return self.last.text

    async def open(self, html, **others):
        """Serve `html` at / and each keyword at its own name, and go to /."""
        self.site.routes |= {f"/{name}": page for name, page in others.items()}
        return await self("navigate", url=self.site.page(html))

    async def read_all(self, **arguments):
        parts = [await self("observe", **arguments)]
        while cursor := cursor_in(parts[-1]):
            parts.append(await self("observe", cursor=cursor))
        return parts

    async def ref(self, words, nth=0):
        return ref_in("\n".join(await self.read_all()), words, nth)

    async def on(self, words, tool="click", /, **arguments):
        """Act on the first node whose line holds `words`."""
        return await self(tool, ref=await self.ref(words), **arguments)
