import csv
import io
import json
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from browser_workbench.batch.jobs import fill, placeholders
from browser_workbench.batch.tables import read_table
from browser_workbench.formats.lines import MAX_LINE_CHARACTERS
from browser_workbench.util.errors import UsageError

CLEAN = "name,zip\nZoë Müller,00501\n€ Ltd,10115\n"
FILLED = ["Zoë Müller|00501", "€ Ltd|10115"]


def read(content, name="rows.csv", columns=("name", "zip"), **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_table(Path(name), columns, **options)


def filled(table):
    return [fill("{name}|{zip}", row.cells) for row in table.rows if row.state == "pending"]


def faults(table):
    return {row.number: row.outcome.error for row in table.rows if row.outcome}


def cells_of(table):
    return [row.cells for row in table.rows]


def workbook(**sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([each[0] if isinstance(each, tuple) else each for each in row])
            for cell, each in zip(sheet[sheet.max_row], row, strict=False):
                if isinstance(each, tuple):
                    cell.number_format = each[1]
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        f"```csv\n{CLEAN}```\n",
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Customers, by town, in May\n\nName\n" + CLEAN,
        CLEAN.replace("\n", "\n,\n\n"),
        CLEAN.replace("name,zip", " NAME\u00a0, Zip "),
        CLEAN.replace("00501", '="00501"'),
        CLEAN.replace(" ", "\u00a0").replace("00501", "\u200b00501"),
        CLEAN.replace("€", "name,zip\n€"),
        "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(content):
    table = read(content)
    assert (filled(table), len(table.columns), faults(table)) == (FILLED, 2, {})


@pytest.mark.parametrize(
    "content",
    [
        '{"name": "Zoë Müller", "zip": "00501"}\r\n\r\n{"ZIP": 10115, " Name": "€ Ltd"}',
        '[\n {"name": "Zoë Müller",\n  "zip": "00501"},\n {"name": "€ Ltd", "zip": 10115}\n]',
    ],
)
def test_json_lines(content):
    assert filled(read(content, "rows.jsonl")) == FILLED


def test_json_values_keep_their_spelling():
    table = read('{"name": 19.90, "zip": [true, "é"], "note": null}', "rows.jsonl")
    assert cells_of(table) == [{"name": "19.90", "zip": '[true, "é"]'}] and "note" in table.columns


def test_a_workbook_gives_what_its_cells_show():
    rows = [["Report"], [], ["Name", "ZIP", "Note"], ["Zoë Müller", (501, "00000")], [], ["€ Ltd", 10115.0]]
    assert filled(read(workbook(Cover=[["Hello"]], Data=rows), "rows.xlsx")) == FILLED
    cells = [datetime(2026, 3, 4), 0.1 + 0.2, (0.15, "0%"), True, 4111111111111, (1234567, r"000\-00\-0000")]
    table = read(workbook(Data=[["name"], *([cell] for cell in cells)]), "rows.xlsx", ["name"])
    expected = ["2026-03-04", "0.3", "15%", "TRUE", "4111111111111", "001-23-4567"]
    assert [row["name"] for row in cells_of(table)] == expected


def test_a_literal_zero_in_a_format_is_kept():
    assert filled(read(workbook(Data=[["name", "zip"], ["a", (1234, '"0"0000')]]), "rows.xlsx")) == [
        "a|01234"
    ]


def test_two_sheets_that_fit_need_a_choice():
    book = workbook(May=[["name", "zip"], ["a", "1"]], June=[["name", "zip"], ["b", "2"]])
    with pytest.raises(UsageError, match="--sheet"):
        read(book, "rows.xlsx")
    assert filled(read(book, "rows.xlsx", sheet="june")) == ["b|2"]


def test_a_formula_without_a_value_is_not_an_empty_cell():
    table = read(workbook(Data=[["name", "zip"], ["a", "=1+1"], ["b", 2]]), "rows.xlsx")
    assert "formula with no stored value" in faults(table)[1]


def test_a_line_of_units_is_no_task():
    table = read("name,zip\n,(digits)\nAda,1\nBo,15\nCy,2\n")
    assert filled(table) == ["Ada|1", "Bo|15", "Cy|2"] and "units" in faults(table)[1]


def test_one_column_may_hold_commas():
    assert cells_of(read("name\nSmith, John\n1,5\n", columns=["name"])) == [
        {"name": "Smith, John"},
        {"name": "1,5"},
    ]


def test_another_code_page_can_be_named():
    assert filled(read("name;zip\nЖанна;1".encode("cp1251"), encoding="cp1251")) == ["Жанна|1"]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("Smith, John,1,x", "more cells"),
        ("Exported on Monday", "ends before"),
        ("Total,12,", "totals"),
        ("Total,EUR,12", "totals"),
        (",,a note", "no value"),
        ("Ann,4.11111E+15,", "rounded"),
        pytest.param(f"{'a' * 60_000},{'1' * 60_000},", "over 100,000 characters", id="long"),
        ("Ann,#N/A,", "spreadsheet's error"),
    ],
)
def test_a_spoiled_row_is_set_aside_with_its_line(line, fault):
    table = read(f'name,zip,note\nAda,1,"two\nlines"\n{line}\nBo,2,#N/A\n')
    assert filled(table) == ["Ada|1", "Bo|2"]
    assert faults(table)[2].startswith("line 4 ") and fault in faults(table)[2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name;postcode\nAda;1", 'no column "zip". The columns seem to be "name", "postcode"'),
        ("a.csv", "name,zip,Name\na,1,b", "two columns"),
        ("a.csv", 'name,zip\n"Ada,1\nBo,2', "line 2 has a quote"),
        ("a.csv", "name,zip\n", "no row"),
        ("a.csv", "", "empty"),
        ("a.csv", workbook(Data=[["name"]]), "not text"),
        ("a.xlsx", CLEAN, "not a readable xlsx"),
        ("a.xls", CLEAN, "Save it as .xlsx"),
        ("a.jsonl", '{"name": 1}\n{"name": ', "line 2 is not JSON"),
        ("a.jsonl", '{"name":' * 100_000, "nested too deeply"),
        ("a.jsonl", '"Ada"', "not an object"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_says_why(name, content, message):
    with pytest.raises(UsageError, match=message):
        read(content, name)


_cells = st.text('ab,;\t|"\n é', min_size=1).map(lambda text: f"x{text}x")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(_cells, _cells), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_writes_is_read_back(rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("name", "zip"), *rows])
    assert [tuple(row.values()) for row in cells_of(read(text.getvalue()))] == rows


def test_a_cell_stays_text_in_a_template():
    template = 'Greet {first_name} at ${ URL }, as {"to": 1} and {{literally}}'
    assert placeholders(template) == ["first_name", "URL"]
    cells = {"First Name": r"{url} \1", "url": "x"}
    assert fill(template, cells) == r'Greet {url} \1 at x, as {"to": 1} and {literally}'


def test_a_firm_may_be_called_total():
    assert filled(read("name,zip\nTotal,France\nBo,2\n")) == ["Total|France", "Bo|2"]


def test_the_apostrophe_that_guards_a_cell_in_results_is_no_part_of_it():
    assert filled(read("name,zip\n'+49 30 1,'t Hoen\n")) == ["+49 30 1|'t Hoen"]


@pytest.mark.parametrize(
    ("encoding", "lines"),
    [
        ("cp1251", ["Анна Кузнецова;Новосибирск", "Сергей Фёдоров;Нижний Новгород"]),
        ("cp1250", ["Małgorzata Dębska;Białystok", "Stanisław Żółkiewski;Częstochowa"]),
        ("cp932", ["髙橋さくら;神奈川県横浜市", "㈱渡辺商店;北海道札幌市"]),
        ("cp1252", ["Hélène Ferrière;Besançon", "Benoît Lemaître;Nîmes", "Thérèse Noël;Orléans"]),
        ("cp1252", ["Jörg Weißmüller;Düsseldorf", "José Gonçalves;São Paulo"]),
        ("mac_roman", ["Hélène Crème;Besançon", "Jörg Weißmüller;Düsseldorf"]),
    ],
)
def test_a_code_page_is_found_and_told(encoding, lines):
    table = read("\r\n".join(["name;zip", *lines]).encode(encoding))
    assert filled(table) == [line.replace(";", "|") for line in lines]
    assert lines[0].split(";")[0].split()[0] in table.notes[0] and "--encoding" in table.notes[0]


@pytest.mark.parametrize("name", ["é", "Ł", "я", "日", "😀", "+AOk-", "~{ab~}", "<meta charset=koi8-r>é"])
@pytest.mark.parametrize("plain_rows", [0, 3000])
def test_one_character_of_utf_8_is_enough_wherever_it_stands(name, plain_rows):
    table = read("name,zip\n" + f"{'a' * 100},1\n" * plain_rows + f"{name},2")
    assert filled(table)[-1] == f"{name}|2" and not table.notes


def test_letters_beyond_the_examined_bytes_are_utf_8_or_refused(monkeypatch):
    monkeypatch.setattr("browser_workbench.util.files._EXAMINED_BYTES", 10)
    assert filled(read(CLEAN)) == FILLED
    with pytest.raises(UsageError, match="name its --encoding"):
        read(CLEAN.encode("cp1252"))


@pytest.mark.parametrize("encoding", ["ascii", "no-such", "hex"])
def test_a_wrong_encoding_is_refused(encoding):
    with pytest.raises(UsageError, match="Correct --encoding"):
        read(CLEAN, encoding=encoding)


def test_json_is_read_across_the_pieces_that_it_is_taken_in():
    records = [{"name": f"{number}é" * 9000, "zip": str(number)} for number in range(60)]
    text = json.dumps(records, indent=1)
    assert len(text) > 2 * MAX_LINE_CHARACTERS and cells_of(read(text, "rows.json")) == records
    with pytest.raises(UsageError, match="line 242 is not JSON"):
        read(text[:-1] + "{oops}", "rows.json")


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.csv", "name,zip,note\na,1,%s"), ("a.jsonl", '{"name": 1, "zip": 1}\n{"name": 1, "note": "%s"}')],
)
@pytest.mark.parametrize("times", [1, 3])
def test_a_line_past_the_limit_is_refused(name, form, times):
    with pytest.raises(UsageError, match="line 2 has over 2,000,000 characters"):
        read(form % ("x" * MAX_LINE_CHARACTERS * times), name)


def test_short_rows_under_a_wide_header_hold_only_their_own_cells():
    table = read("name,zip," + ",".join(f"c{n}" for n in range(998)) + "\na,\nb,2,,x")
    assert cells_of(table) == [{"name": "a", "zip": ""}, {"name": "b", "zip": "2", "c1": "x"}]
    assert len(table.columns) == 1000
