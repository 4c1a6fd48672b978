"""The results file opens, whatever is in it, and is known again on resume."""

import json
from pathlib import Path

import pytest
from openpyxl import load_workbook

from browser_workbench.batch.results import Results
from browser_workbench.batch.tables import read_table
from browser_workbench.protocol.rows import Row, RowOutcome
from browser_workbench.util.errors import UsageError

AWKWARD = "".join(map(chr, [*range(0xA0), 0x2028, 0x2029, 0xD800, 0xFDD0, 0xFEFF, 0xFFFE, 0xFFFF, 0x1FFFF]))


async def rows(*results):
    for number, result in enumerate(results, 1):
        outcome = RowOutcome(state="done", seconds=2.0).model_copy(update={"result": result})
        yield Row(number, {"name": f"n{number}"}, "done", outcome=outcome)


async def written(name, *texts, columns=("name", "note")):
    results = Results(Path(name), columns)
    await results.rewrite(rows(*texts))
    await results.check_untouched(rows(*texts))
    return results


async def test_no_character_spoils_a_workbook():
    texts = [AWKWARD, "a\ufffeb", "=1+1", "file_x0041_.pdf", "😀" * 20_000]
    results = await written("out.xlsx", *texts, columns=["name", "no\uffffte"])
    assert [cell.value for cell in load_workbook(results.path).active[1]][:2] == ["name", "note"]
    found = [row.cells["result"] for row in read_table(results.path, ["result"]).rows]
    assert "XYZ" in found[0] and found[1:] == ["ab", "=1+1", "file_x0041_.pdf", "😀" * 16_383 + "…"]


async def test_no_character_breaks_a_line_of_json():
    results = await written("out.jsonl", AWKWARD)
    (record,) = map(json.loads, results.path.read_text().splitlines())
    assert (record["result"], record["note"]) == (AWKWARD.replace("\ud800", "\ufffd"), "")


async def test_a_nul_neither_spoils_csv_nor_hides_a_formula():
    results = await written("out.csv", AWKWARD, "\0=1+1")
    assert b"\0" not in results.path.read_bytes() and b",'=1+1," in results.path.read_bytes()


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
async def test_a_file_that_was_cut_short_anywhere_is_still_the_batchs_own(name):
    texts = ["é\nü", "second"]
    results = await written(name, *texts)
    whole = results.path.read_bytes()
    for length in range(len(whole)):
        results.path.write_bytes(whole[:length])
        await results.check_untouched(rows(*texts))
    results.path.write_bytes(whole + b"my note")
    with pytest.raises(UsageError, match="has been changed"):
        await results.check_untouched(rows(*texts))
