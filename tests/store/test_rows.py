import csv
import json

import pytest

from browser_workbench.store.rows import RowWriter, cell_text
from browser_workbench.util.errors import UsageError


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "text", ["=1+1", "+44 20 7946", "-2+3", "@SUM(A1)", "\tx", "\r=1", "  =1", "＝1", "-A1"]
)
def test_a_formula_stays_text(text):
    assert cell_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-5", "-1,200.50", "-$4.00", "-3 %", "-", "-1e-5", "a=b", ""])
def test_numbers_and_plain_text_are_untouched(text):
    assert cell_text(text) == text


def test_csv_keeps_awkward_cells_and_widens_for_a_late_column(tmp_path):
    with RowWriter(tmp_path / "rows.csv", ["=name"]) as writer:
        writer.write([{"=name": 'Zoë, "the"\nfirst'}, {"=name": "=cmd"}])
        assert len(read(writer.path)) == 3
        writer.write([{"=name": None, "tags": ["a"], "n": -2}])
    assert read(writer.path) == [
        ["'=name", "tags", "n"],
        ['Zoë, "the"\nfirst', "", ""],
        ["'=cmd", "", ""],
        ["", '["a"]', "-2"],
    ]
    assert writer.count == 3
    assert [path.name for path in tmp_path.glob("*rows*")] == ["rows.csv"]


def test_json_lines_keep_values_exactly(tmp_path):
    rows = [{"a": "=1", "b": 2}, {"c": None}]
    with RowWriter(tmp_path / "rows.jsonl") as writer:
        writer.write(rows)
    assert [json.loads(line) for line in writer.path.read_text().splitlines()] == rows


@pytest.mark.parametrize(("name", "words"), [("rows.txt", ".csv or .jsonl"), ("no/rows.csv", "Cannot write")])
def test_a_path_that_cannot_work_says_why(tmp_path, name, words):
    with pytest.raises(UsageError, match=words):
        RowWriter(tmp_path / name)
