from tests.support.chat import call, tool_replies
from tests.support.snapshots import ref_in
from tests.support.workbench import workbench


async def test_a_password_leaves_the_screen_once_it_is_typed(tmp_path, chat, site):
    async with workbench(tmp_path) as bench:
        await bench.enter("Get in with scr33n-pass")
        await bench.sees("❯ Get in with scr33n-pass")
        chat.script(
            call("navigate", url=site.page("<input type=password aria-label=Key>")),
            lambda request: call("type", ref=ref_in(tool_replies(request)[-1], "Key"), text="scr33n-pass"),
            "I am in.",
        )
        await bench.sees("I am in.", "❯ Get in with <secret>password-", "Ask a follow-up...")
        assert "scr33n" not in bench.text
        await bench.press("up")
        assert bench.app.main.composer.text.startswith("Get in with <secret>password-")
