"""`/search`: the API through which the agent searches the web."""

from ...setup.search import PROVIDERS, Provider, SearchSetup
from ...util.errors import UsageError
from ..app import Command, Workbench
from ..menu import Row
from ..surfaces import Field, Form, Picker


async def search(app: Workbench, argument: str) -> None:
    setup = SearchSetup(app.caller().environment, (await app.client.settings.options(app.caller())).proxy)
    try:
        choice, intro = setup.chosen(), setup.described()
    except UsageError as error:
        choice, intro = None, str(error)
    rows = [
        Row(each, each.label, f"a key from {each.key_page}" if each.key_page else "a server of your own")
        for each in PROVIDERS.values()
    ]
    if choice:
        rows = [
            Row("test", "Try it", "send one query"),
            *rows,
            Row("off", "Turn it off", "and forget its key"),
        ]
    picked = await app.show(Picker("Web search", rows, intro=intro))
    match picked.value if picked else None:
        case "test":
            app.notify(f"It answers. Results: {len(await setup.test())}.")
        case "off":
            await setup.turn_off()
            app.notify(setup.described())
        case Provider() as provider:
            url = choice.url if choice and choice.provider is provider else ""
            if await app.show(_form(setup, provider, url)):
                app.notify(f"{setup.described()} Your next task can search.")


def _form(setup: SearchSetup, provider: Provider, url: str) -> Form:
    async def choose(values: dict[str, str]) -> None:
        await setup.choose(setup.choice_of(provider.name, values.get("url", url)), values.get("key", ""))

    field = (
        Field("key", f"Key, unless {provider.key_variable} holds it", masked=True, required=False)
        if provider.key_variable
        else Field("url", "Address", url, "http://localhost:8888")
    )
    return Form(f"Search with {provider.label}", [field], intro="One query is sent, to try it.", check=choose)


COMMANDS = [Command("search", "Let the agent search the web through an API", search)]
