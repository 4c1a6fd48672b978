import pytest
from pydantic import BaseModel, ConfigDict

from browser_workbench.util.errors import UsageError
from browser_workbench.util.yaml_files import parse_yaml, read_yaml


class Item(BaseModel):
    model_config = ConfigDict(extra="forbid")
    label: str
    count: int = 0


def test_scalars_stay_as_typed_until_a_model_wants_otherwise():
    file = parse_yaml("- {label: 007, count: 007}\n- label: no\n- label: 1.10\n- label: 2026-01-31", "f")
    assert [(item.label, item.count) for item in file.checked(list[Item])] == [
        ("007", 7),
        ("no", 0),
        ("1.10", 0),
        ("2026-01-31", 0),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["---\r\nlabel: é😀\r\n---\r\n", '{\n\t"label":"é\\ud83d\\ude00"\n}'])
def test_files_as_editors_save_them(tmp_path, text, encoding):
    (tmp_path / "f").write_bytes(text.encode(encoding))
    assert read_yaml(tmp_path / "f").data == {"label": "é😀"}


def test_an_anchor_can_be_merged_and_defined_again():
    file = parse_yaml("- &a {label: x, count: 1}\n- {<<: *a, count: 2}\n- &a {label: y}\n- *a", "f")
    assert [(item.label, item.count) for item in file.checked(list[Item])] == [
        ("x", 1),
        ("x", 2),
        ("y", 0),
        ("y", 0),
    ]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("- label: a\n- label: b\n  cont: 1", "line 3: `cont` means nothing here. Did you mean `count`?"),
        ("- label: a\n\n- count: 1", "line 3: `label` is missing"),
        ("- label: a\n  label: b", "line 2: `label` is given twice"),
        ("- label: a\n- label: b: c", "line 2: mapping values are not allowed"),
        ("- label: a\n---\n- label: b", "line 2: a second document"),
        ("- label: a\n- label: *star", "line 2: *star names no anchor"),
        ("- label: Order #12", "line 1: # starts a comment"),
        ("- label: {{name}}", "line 1: a key must be plain text"),
        ("- &loop [*loop]", "line 1: this is nested more than 40 deep"),
        ("# nothing", "is empty"),
        (bytes(range(256)), "Save it again as UTF-8"),
        pytest.param("[" * 5000, "nested more than 40 deep", id="deep"),
        pytest.param(BOMB, "aliases make over", id="aliases"),
        pytest.param("#" * 1_000_001, "is over 1,000,000 bytes", id="large"),
    ],
)
def test_a_mistake_names_its_line_and_what_to_do(content, told):
    with pytest.raises(UsageError) as raised:
        parse_yaml(content, "f").checked(list[Item])
    assert told in str(raised.value)
