import shlex

import pytest

from browser_workbench.page.actions import HANDLERS
from browser_workbench.protocol.messages import ToolDefinition
from browser_workbench.protocol.refusals import Refusal
from browser_workbench.service.action_words import ActionParser
from browser_workbench.util.validation import compact_schema


def parsed(line):
    name, *words = shlex.split(line)
    action = next(each for each in HANDLERS if each.tool == name)
    parser = ActionParser(ToolDefinition(name=name, description="", parameters=compact_schema(action)))
    return action.model_validate(parser.arguments(words)).model_dump(exclude_unset=True)


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("click e1", {"ref": "e1"}),
        ("click --x 3 --y 4.5 --modifiers Alt", {"x": 3, "y": 4.5, "modifiers": ("Alt",)}),
        ("type e1 --submit 'desk lamp'", {"ref": "e1", "text": "desk lamp", "submit": True}),
        ("type --ref e1 ''", {"ref": "e1", "text": ""}),
        ("type e1 --text=--text", {"ref": "e1", "text": "--text"}),
        ("type e1 -- --text", {"ref": "e1", "text": "--text"}),
        ("select e1 Red Blue", {"ref": "e1", "values": ("Red", "Blue")}),
        ("select e1 --values Red --values Blue", {"ref": "e1", "values": ("Red", "Blue")}),
        ("drag e1 --dy -40", {"ref": "e1", "dy": -40}),
        ("dialog --no-accept", {"accept": False}),
        ("dialog --accept Ada", {"accept": True, "text": "Ada"}),
        ("screenshot --full-page", {"full_page": True}),
        ("tabs new --url shop.example", {"action": "new", "url": "shop.example"}),
        ("tabs new shop.example", {"action": "new", "url": "shop.example"}),
        ("tabs switch t2", {"action": "switch", "tab": "t2"}),
        ("tabs", {"action": "list"}),
        ("drag e1 e2", {"ref": "e1", "to": "e2"}),
        ("observe", {}),
    ],
)
def test_words_become_arguments(line, arguments):
    assert parsed(line) == arguments


def test_unquoted_text_is_refused_rather_than_cut():
    with pytest.raises(Refusal, match="'lamp' is one word too many"):
        parsed("type e1 desk lamp")


def test_help_needs_no_session(cli):
    assert "open-url" in cli("action", "--help").stdout
    assert "--full-page" in cli("action", "screenshot", "--help").stdout
