"""Only `browsers/` calls a browser's own CDP session, or knows one backend from another."""

import ast
import re
from pathlib import Path

import pytest

import browser_workbench
from browser_workbench.protocol.browsers import BACKENDS

PACKAGE = Path(browser_workbench.__file__).parent
BROWSER_LEVEL = re.compile(r"(Browser|Target|Storage|SystemInfo)\.[a-z]\w*")
SENT_TO_A_TAB = {
    "page/tab.py": {"Target.setAutoAttach", "Target.attachedToTarget", "Target.detachFromTarget"},
    "page/teaching/watcher.py": {"Target.attachedToTarget"},
    "tools/scripting/raw.py": {"Browser.getVersion"},
}
"""A tab's own session takes these, for its frames and workers or for a script."""
CONCRETE = re.compile(r"(Cdp|Managed|Local|Remote|Cloud)Browser|\w+Backend|(Leased|Isolated)Context")


def leaks(source, allowed=()):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(value=str(text)) if BROWSER_LEVEL.fullmatch(text) and text not in allowed:
                yield text
            case ast.ImportFrom(module=str(module), names=names):
                package = module.removeprefix("browser_workbench.").partition(".")[0]
                for name in (each.name for each in names):
                    is_wire = package == "cdp" and name.endswith(("Connection", "Transport"))
                    if is_wire or (package == "browsers" and CONCRETE.fullmatch(name)):
                        yield name
            case ast.Attribute(value=owner, attr="root" | "connection" | "_connection" as name):
                if ast.unparse(owner).endswith(("browser", "session")):
                    yield name
            case ast.Compare(left=left, comparators=[right]) if re.search(r"browser\)?$", ast.unparse(left)):
                written = (each.value for each in ast.walk(right) if isinstance(each, ast.Constant))
                yield from (name for name in written if name in BACKENDS)


def test_nothing_outside_browsers_goes_round_the_interface():
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = [
        (name, leak)
        for name, path in files.items()
        if not name.startswith(("browsers/", "cdp/"))
        for leak in leaks(path.read_text(encoding="utf-8"), SENT_TO_A_TAB.get(name, ()))
    ]
    assert found == [] and SENT_TO_A_TAB.keys() <= files.keys()


@pytest.mark.parametrize(
    "source",
    [
        "tab.session.send('Target.closeTarget', {})",
        "page.context.browser.root.send('Fetch.enable')",
        "tab.session._connection.browser",
        "from ..cdp import Connection",
        "from ..browsers.managed import ManagedBrowser",
        "from browser_workbench.browsers.context import LeasedContext",
        "options.browser in ('local', 'remote')",
        "str(options.browser) == 'local'",
    ],
)
def test_a_leak_is_found(source):
    assert list(leaks(source))
