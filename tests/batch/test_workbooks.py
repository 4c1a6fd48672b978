"""A cell is what the sheet shows, and a row is one that it shows as data."""

import re
import zipfile
from datetime import date, datetime, time
from pathlib import Path

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.table import Table

from browser_workbench.batch.planning import draft_tasks
from browser_workbench.batch.tables import read_table
from browser_workbench.util.errors import UsageError
from tests.support.drafts import print_jobs, warn_of_faults

PATH = Path("rows.xlsx")
ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'


def sheet_of(*rows):
    sheet = Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def read(sheet):
    sheet.parent.save(PATH)
    return read_table(PATH, ["name"])


def names(table):
    return [row.cells["name"] for row in table.rows]


def rewrite(changes):
    """For what openpyxl does not write. Each change takes a part's text, or nothing for a new part."""
    with zipfile.ZipFile(PATH) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(PATH, "w") as archive:
        for name in parts | changes:
            archive.writestr(name, changes.get(name, str)(parts.get(name, "")))
    return read_table(PATH, ["name"])


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (7, r"0\%", "7%"),
        (7, '0" %"', "7 %"),
        (0.075, "0.00%", "7.50%"),
        (-0.075, "0.0%_);(0.0%)", "(7.5%)"),
        (311, '"PO-"00000', "PO-00311"),
        (24.9, "0.00", "24.90"),
        (1.005, "0.00", "1.01"),
        (1200, r'#,##0.00\ "€"', "1,200.00 €"),
        (1200, r"#,##0.00\ [$zł-415]", "1,200.00 zł"),
        (1200, "[$USD] #,##0", "USD 1,200"),
        (1200, "[$-10409]#,##0.00", "1,200.00"),
        (-1200, ACCOUNTING, "$(1,200.00)"),
        (0, ACCOUNTING, "$-"),
        ("n/a", ACCOUNTING, "n/a"),
        (-12.5, "0.00;[Red]0.00", "-12.50"),
        (-12.5, '0.00" Dr";0.00" Cr"', "12.50 Cr"),
        (-1234, '[>=1000]0.0,"K";0', "-1234"),
        (1234, '[>=1000]0.0,"K";0', "1.2K"),
        (5551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "555-1234"),
        (2125551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(212) 555-1234"),
        (1234567000189, '00"."000"."000"/"0000"-"00', "01.234.567/0001-89"),
        (3.5, '0.00" m/s"', "3.50 m/s"),
        (1, '"Yes";;"No"', "Yes"),
        (2.75, "# ?/?", "2 3/4"),
        (12345.678, "0.00E+00", "1.23E+04"),
        ("x7", '"ID-"@', "ID-x7"),
        ("a  b", "@", "a  b"),
        (123456789012345, "@", "123456789012345"),
        (123456789012345, "General", "123456789012345"),
        (123456789012345, '"No. "General', "No. 123456789012345"),
        (2.5, 'General" kg"', "2.5 kg"),
        (1e-7, "General", "0.0000001"),
        (2.125, "[h]:mm", "51:00"),
        (95 / 86400, "[h]:mm", "0:01"),
        (-0.0625, "[h]:mm", "-1:30"),
        (95 / 86400, "mm:ss", "01:35"),
        (0.0625, "[mm]", "90"),
        (time(13, 5), "h:mm AM/PM", "13:05"),
        (time(9, 5, 7), "[$-F400]h:mm:ss AM/PM", "09:05:07"),
        (date(2026, 3, 4), "dd/mm/yyyy;@", "2026-03-04"),
        (date(2026, 3, 4), "mmmm", "2026-03-04"),
        (date(2026, 3, 4), '[$-411]ggge"年"m"月"d"日"', "2026-03-04"),
        (datetime(2026, 3, 4, 13, 5), "d-mmm-yy", "2026-03-04"),
        (datetime(2026, 3, 4, 13, 5), "m/d/yy h:mm", "2026-03-04 13:05:00"),
    ],
)
def test_a_cell_is_what_its_format_shows(value, code, shown):
    sheet = sheet_of(["name"], [value])
    sheet["A2"].number_format = code
    assert [(row.cells["name"], row.state) for row in read(sheet).rows] == [(shown, "pending")]


@pytest.mark.parametrize(
    ("value", "code", "fault"),
    [(4111111111111111, "0", "rounded"), (20260304, "yyyy-mm-dd", "no date")],
)
def test_a_value_that_the_sheet_has_spoiled_does_not_run(value, code, fault):
    sheet = sheet_of(["name"], [value])
    sheet["A2"].number_format = code
    with pytest.raises(UsageError, match=fault):
        read(sheet)


@pytest.mark.parametrize("setting", [{"epoch": CALENDAR_MAC_1904}, {"iso_dates": True}])
def test_dates_however_they_are_stored(setting):
    sheet = sheet_of(["name"], [date(2026, 3, 4)])
    for name, value in setting.items():
        setattr(sheet.parent, name, value)
    assert names(read(sheet)) == ["2026-03-04"]


def test_a_japanese_workbook_with_shared_texts_and_a_built_in_date():
    sheet = sheet_of(["name"], [0], [1], [46085])
    sheet["A4"].number_format = "0.00"
    sheet.parent.save(PATH)
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    texts = """<sst xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">
        <si><t>山田</t><rPh sb="0" eb="2"><t>ヤマダ</t></rPh></si>
        <si><r><t>a_x000D_\n</t></r><r><rPr><b/></rPr><t>_x005F_x0041_</t></r></si></sst>"""
    table = rewrite(
        {
            "[Content_Types].xml": lambda xml: re.sub("<Override[^>]*sharedStrings[^>]*>", "", xml).replace(
                "</Types>", f'<Override PartName="/xl/texts.xml" ContentType="{kind}"/></Types>'
            ),
            "xl/texts.xml": lambda _: texts,
            "xl/styles.xml": lambda xml: xml.replace('numFmtId="2"', 'numFmtId="31"'),
            "xl/worksheets/sheet1.xml": lambda xml: re.sub('(r="A[23]") t="n"', r'\1 t="s"', xml),
        }
    )
    assert names(table) == ["山田", "a\n_x0041_", "2026-03-04"]


def test_rows_that_are_not_shown_and_totals_are_left_out_and_counted(capsys):
    sheet = sheet_of(["name", "n"], ["a", 1], ["b", 2], ["c", 3], ["d", 4], ["Nord", "=SUBTOTAL(9,B2:B5)"])
    sheet.auto_filter.ref = "A1:B5"
    sheet.row_dimensions[3].hidden = sheet.row_dimensions[4].hidden = True
    sheet.parent.save(PATH)
    warn_of_faults(draft := draft_tasks(PATH, "{name}"))
    print_jobs(draft)
    assert capsys.readouterr() == (
        "1: a\n2: d\n",
        "Left out 2 rows (filtered out or hidden): line 3, 4.\nLeft out 1 row (totals): line 6.\n",
    )


def test_a_filter_that_shows_nothing_is_named():
    sheet = sheet_of(["name"], ["a"])
    sheet.row_dimensions[2].hidden = True
    with pytest.raises(UsageError, match="filtered out"):
        read(sheet)


@pytest.mark.parametrize(
    ("cells", "is_total"),
    [
        (["=SUBTOTAL(109,$B$2:$B$3)"], True),
        (["=ROUND(_xlfn.AGGREGATE(9,5,B2:B3),2)"], True),
        (["=SUM(B2:B3)"], True),
        ([None, "=SUBTOTAL(9,B2:B3)"], True),
        (["=SUBTOTAL(109,Orders[n])"], True),
        ([3, "=SUBTOTAL(9,B$2:B4)"], False),
        ([3, "=SUBTOTAL(103,$A$1:A3)"], False),
        (["=AGGREGATE(4,7,B$1:B3)+1"], False),
        ([3, "=B4/SUBTOTAL(9,B:B)"], False),
        ([3, "=SUBTOTAL(103,A4)"], False),
        ([3, "=SUBTOTAL(109,Orders[n])"], False),
        (["=SUBTOTAL(103,Orders[[#This Row],[n]])"], False),
        (["=SUM(Other!B2:B3)"], False),
        (["=SUM(C4:D4)", 1, 2], False),
    ],
)
def test_only_a_formula_that_sums_other_rows_makes_a_total(cells, is_total):
    sheet = sheet_of(["name", "n", "m", "k"], ["a", 1], ["b", 2], ["c", *cells])
    sheet.add_table(Table(displayName="Orders", ref="A1:B3"))
    assert names(read(sheet)) == (["a", "b"] if is_total else ["a", "b", "c"])


def test_a_tables_totals_row_is_left_out_whatever_it_holds():
    sheet = sheet_of(["name", "n"], ["a", 1], ["Ergebnis", 1])
    sheet.add_table(Table(displayName="Orders", ref="A1:B3", totalsRowCount=1))
    assert names(read(sheet)) == ["a"]


def test_a_formula_gives_its_stored_value():
    sheet = sheet_of(["name"], ["=1/4"])
    sheet["A2"].number_format = "0%"
    sheet.parent.save(PATH)
    stored = {"xl/worksheets/sheet1.xml": lambda xml: re.sub("<v ?/>|<v></v>", "<v>0.25</v>", xml)}
    assert names(rewrite(stored)) == ["25%"]
