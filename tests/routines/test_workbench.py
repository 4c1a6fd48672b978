"""`/routine`."""

from browser_workbench.routines.library import Library
from tests.support.chat import call, tool_replies
from tests.support.flows import CONTACT
from tests.support.snapshots import ref_in
from tests.support.workbench import workbench


def on(words, tool="click", reply=0, **arguments):
    return lambda request: call(tool, ref=ref_in(tool_replies(request)[reply], words), **arguments)


async def test_a_task_is_saved_replayed_healed_and_deleted(tmp_path, site, chat):
    library = Library(tmp_path / "state")
    chat.script(
        call("navigate", url=site.page(CONTACT)),
        on('"Name"', "type", text="Ada"),
        on('"Save"'),
        call("done", result="Filed her"),
    )
    async with workbench(tmp_path, browser="headless") as bench:
        await bench.enter("File Ada")
        await bench.sees("Filed her")
        await bench.enter("/routine save contact")
        await bench.sees("Review the routine", "name = “Ada”", "Type {name} into the field “Name”")
        await bench.press("r")
        await bench.sees("Rename the parameter")
        await bench.press("end", "ctrl+u")
        await bench.enter("who")
        await bench.sees("Type {who} into the field “Name”", "Review the routine")
        await bench.press("enter")
        await bench.sees("Save as a routine")
        await bench.press("enter")
        await bench.sees("Saved", "Parameter who, such as “Ada”")
        await bench.press("escape")

        await bench.enter("/routine contact")
        await bench.sees("File ${who}")
        await bench.press("end", "ctrl+u")
        await bench.enter("Bo")
        await bench.sees("Routine contact, who=Bo", "Ran contact.")
        assert (site.told, len(chat.requests)) == ([["Ada", "", ""], ["Bo", "", ""]], 4)

        site.page(CONTACT.replace(">Save<", ">Store<"))
        library.save("contact", library.load("contact").text + "timeout: 1\n", replace=True)
        chat.script(call("observe"), on('"Store"', reply=-1), call("done", result="Stored her"))
        await bench.enter("/routine")
        await bench.sees("Routines", "run and heal")
        await bench.press("down", "ctrl+r")
        await bench.sees("File ${who}", "who")
        await bench.press("enter")
        await bench.sees("Keep this repair of contact?", '+  - click: button "Store"')
        await bench.press("enter")
        await bench.told("Saved")
        assert 'button "Store"' in library.load("contact").text

        await bench.enter("/routine")
        await bench.sees("Routines", "run and heal")
        await bench.press("down", "ctrl+d")
        await bench.sees("Delete this routine?")
        await bench.press("enter")
        await bench.until(lambda: not library.names())
