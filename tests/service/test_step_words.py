import pytest

from browser_workbench.protocol.refusals import Refusal
from browser_workbench.service.action_words import page_tools
from browser_workbench.service.step_words import split_steps, steps_of

TOOLS = page_tools()


def parsed(*arguments):
    return [step for words in split_steps(arguments, [*TOOLS]) for step in steps_of(words, TOOLS)]


def click(ref):
    return {"tool": "click", "ref": ref}


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("click e1;; click Save\n", [click("e1"), click("Save")]),
        ('click "e1" "search" e2', [click('"e1"'), click('"search"'), click("e2")]),
        ("click button 'Go' in Ely in dialog", [click('button "Go" in "Ely" in dialog')]),
        ('click checkbox in e4 "Sign in"', [click("checkbox in e4"), click('"Sign in"')]),
        ("""click 'link "A"'""", [click('link "A"')]),
        (r'type Note "a;\n\"b\" \d"', [{"tool": "type", "ref": "Note", "text": 'a;\n"b" \\d'}]),
        ("type e1 O'Neill --submit", [{"tool": "type", "ref": "e1", "text": "O'Neill", "submit": True}]),
        ('type e1 --text="a b"', [{"tool": "type", "ref": "e1", "text": "a b"}]),
        ('type e1 "--x"', [{"tool": "type", "ref": "e1", "text": "--x"}]),
        ('drag "A" --to list "B"', [{"tool": "drag", "ref": '"A"', "to": 'list "B"'}]),
        ('wait "404"; wait 2', [{"tool": "wait", "text": "404"}, {"tool": "wait", "seconds": "2"}]),
        ('click "Qty" #2 "#3"', [click('"Qty" #2'), click('"#3"')]),
        ('click File "Save as" button OK', [click("File"), click('"Save as"'), click('button "OK"')]),
        ("press Tab Enter", [{"tool": "press", "keys": "Tab Enter"}]),
        ("uncheck e1 e2", [{"tool": "check", "ref": ref, "checked": False} for ref in ("e1", "e2")]),
        ('read "Totals"', [{"tool": "observe", "format": "text", "scope": '"Totals"'}]),
        ("back; dialog dismiss", [{"tool": "navigate", "url": "back"}, {"tool": "dialog", "accept": False}]),
        (
            'fill "Qty" in "Lamp" 2 e3 ""',
            [
                {
                    "tool": "fill",
                    "fields": [{"ref": '"Qty" in "Lamp"', "value": "2"}, {"ref": "e3", "value": ""}],
                }
            ],
        ),
    ],
)
def test_text_becomes_steps(text, steps):
    assert parsed(text) == steps


def test_arguments_are_steps_unless_the_shell_has_split_one():
    assert parsed("reload", "click e1") == [{"tool": "navigate", "url": "reload"}, click("e1")]
    assert parsed("click", "Save; close") == [click("Save; close")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("click Delete all", "one word too many"),
        ('click "Save', "is not closed"),
        ("fill Name Ada Lovelace", "a field and its value"),
        ("clik e1", "there is no 'clik'"),
    ],
)
def test_a_mistake_is_named(text, cause):
    with pytest.raises(Refusal, match=cause):
        parsed(text)
