"""`run_code`: what code is given, what its reply says, and how it stops."""

import asyncio
import csv
import json
import textwrap

import psutil
import pytest

from browser_workbench.formats.delimited import lines_in
from browser_workbench.formats.lines import filled
from browser_workbench.formats.records import records_in
from browser_workbench.tools.code import calls, sandbox
from browser_workbench.util.errors import WorkbenchError
from tests.support.rules import code_of, context_of, is_gone, logged
from tests.support.site import Answer
from tests.support.waiting import until


def invoices(numbers, more=""):
    rows = "".join(
        f"<tr><td><input type=checkbox onchange='tell({n})'><td><a href='/invoice/{n}?view={'x' * 150}'>Invoice {n}</a>"
        f"<td>{'Overdue' if n % 3 == 0 else 'Paid'}<td>{n}.50<td><button onclick='tell(-{n})'>Delete</button>"
        for n in numbers
    )
    return f"<table><tr><th>Pick<th>Invoice<th>State<th>Amount<th>Action{rows}</table>{more}"


@pytest.fixture
async def hands(sessions):
    return await sessions()


async def run(hands, code, **more):
    return await hands("run_code", code=textwrap.dedent(code), **more)


async def value_of(hands, expression):
    reply = await run(hands, f"print(json.dumps({expression}))")
    assert reply.startswith("ok\n> "), reply
    return json.loads(reply.splitlines()[1][2:])


def workers():
    return {
        each.pid for each in psutil.Process().children() if each.name() == "monty" and not is_gone(each.pid)
    }


async def test_it_computes_with_no_approval_or_page_and_keeps_its_variables(hands):
    assert (
        await run(hands, "from decimal import Decimal\nprices = ['0.10', '0.20']")
        == "ok\n(the code printed nothing)"
    )
    assert await run(hands, "for page in prices: pass\nprint(sum(map(Decimal, prices)))") == "ok\n> 0.30"
    assert await value_of(hands, "hasattr(page, 'click')"), (
        "a loop's variable does not cost the next call its `page`"
    )
    assert not await logged(hands, "permission.requested") and not await logged(hands, "browser.state")
    assert not context_of(hands).output.path.exists()


async def test_thirty_rows_are_ticked_in_one_short_reply_and_each_is_a_step(hands, site):
    await hands.open(invoices(range(1, 31)))
    assert await run(hands, "for box in page.find('checkbox'): page.check(box)") == (
        "ok\n(the code printed nothing)\ndid 30 actions"
    )
    await site.until_told(30)
    assert site.told == [*range(1, 31)]
    code, _, *steps = (await logged(hands, "tool.started"))[1:]
    assert [(each.name, each.parent_call_id) for each in steps] == [("check", code.call_id)] * 30
    assert (await logged(hands, "tool.finished"))[-1].summary == "Ran code, which did 30 actions"


async def test_nodes_are_found_anywhere_on_the_page_and_in_its_frames(hands, site):
    frame = "<label>Note <input value=Hello></label><div>Desk lamp <b>39.00</b></div>"
    await hands.open(invoices(range(1, 301), "<iframe src=/frame></iframe>"), frame=frame)
    assert await value_of(hands, "len(page.find('checkbox', row='overdue'))") == 100
    assert await value_of(hands, "[(n.url, n.row) for n in page.find('link', name='invoice 299')]") == [
        [f"{site.url}/invoice/299?view={'x' * 150}", "Invoice 299 | Paid | 299.50 | Delete"]
    ]
    assert await value_of(
        hands, "[c.text for c in page.find('row', text='Invoice 300')[0].find('cell')][1:4]"
    ) == [
        "Invoice 300",
        "Overdue",
        "300.50",
    ]
    assert await value_of(hands, "[(n.name, n.value) for n in page.find('textbox')]") == [["Note", "Hello"]]
    assert await value_of(hands, "[n.text for n in page.find(text='lamp')]") == ["Desk lamp 39.00"]
    assert await value_of(hands, "['Invoice 300' in page.text(), page.url()]") == [True, f"{site.url}/"]
    assert "this row has no ref" in await run(hands, "page.click(page.find('row')[1])")


async def test_a_row_is_named_by_words_that_stay_words(hands, site):
    name = 'Ann" in "x \\ #2'
    await hands.open(f"<ul><li>{name} <button onclick='tell(1)'>Go</button><li>Bo <button>Go</button></ul>")
    for target in ("Go", 'button "Go"', "button #1"):
        assert code_of(await run(hands, f"page.click({target!r}, within={name!r})")) == "ok"
    await site.until_told(3)


async def test_a_table_is_a_list_of_dicts_and_says_when_it_goes_on(hands):
    await hands.open(invoices([1, 2, 3], "<a rel=next href=/two>Next</a>"), two=invoices([4, 5]))
    reply = await run(hands, "print([(row['Invoice'], row['Amount']) for row in page.table()][-1])")
    assert reply.startswith(
        "ok\n> ('Invoice 3', '3.50')\nnote: `page.table` read 3 rows, and the list may go on"
    )
    reply = await run(hands, "rows = collect('Overdue')\nprint(sum(float(row['Amount']) for row in rows))")
    assert "> 17.5\n" in reply and reply.endswith("/two") and "note:" not in reply
    assert not context_of(hands).output.path.exists(), "rows are saved only when a file is named"
    await hands("navigate", url="back")
    assert "> 5\n" in await run(hands, "print(len(collect(file='all.csv')))")
    assert len((context_of(hands).output.path / "all.csv").read_text().splitlines()) == 6


async def test_fetch_gives_the_whole_answer_as_a_value(sessions, site):
    hands = await sessions(allow_domain=["127.0.0.1"])
    json_type = {"Content-Type": "application/json"}
    site.routes["/api"] = Answer(json.dumps([{"n": n} for n in range(5000)]), 200, json_type)
    site.routes["/gone"] = Answer("{}", 404, json_type)
    assert await value_of(hands, f"sum(each['n'] for each in fetch('{site.url}/api'))") == 12_497_500
    assert code_of(await run(hands, f"fetch('{site.url}/gone')")) == "http_error"
    site.routes["/cut"] = Answer(r'["half \ud83d"]', 200, json_type)
    site.routes["/deep"] = Answer("[" * 600 + "]" * 600, 200, json_type)
    assert "nested over 200 deep" in await run(hands, f"fetch('{site.url}/deep')")
    assert await value_of(hands, f"fetch('{site.url}/cut')") == ["half \ufffd"]


async def test_a_form_is_filled_by_one_dict(hands, site):
    await hands.open(
        "<form onsubmit='tell([...new FormData(this).values()]); return false'><input name=a aria-label=Due type=date>"
        "<select name=b aria-label=Size><option>S<option>L</select><input name=c type=checkbox aria-label=Gift>"
        "<input name=d aria-label=Price><button>Save</button></form>"
    )
    code = """
        import datetime, decimal
        page.fill({"Due": datetime.date(2026, 3, 1), "Size": "L", "Gift": True, "Price": decimal.Decimal("1.50")})
        page.click("Save")
        page.select("Size", "S")"""
    assert (await run(hands, code)).endswith("did 6 actions")
    await site.until_told()
    assert site.told == [["2026-03-01", "L", "on", "1.50"]]


async def test_a_failure_is_refused_only_while_nothing_was_done(hands, site):
    await hands.open(invoices([1, 2]))
    assert await run(hands, "print('first')\nrows = {}\nrows['Total']") == (
        "refused: code_error: stopped at line 3, `rows['Total']`: KeyError: Total\n> first"
    )
    assert (await run(hands, "page.click('Nowhere')")).startswith("refused: not_found: stopped at line 1")
    assert "line 1, `if`: SyntaxError" in await run(hands, "if")
    assert "name 'js' is not defined" in await run(hands, "js('1')")
    reply = await run(hands, "for n in (1, 2, 3):\n    page.click('Delete', within=f'Invoice {n}')")
    assert reply.startswith(
        "ok\nnote: stopped partway at line 2, `page.click('Delete', within=f'Invoice {n}')`: not_found"
    )
    assert reply.endswith(
        "not to be repeated: 2 actions: Clicked Delete (Invoice 1); Clicked Delete (Invoice 2)"
    )


async def test_a_refusal_that_the_code_swallows_is_still_told(hands):
    await hands.open(invoices([1]))
    code = """
        for n in (1, 2, 3):
            try:
                page.click("Delete", within=f"Invoice {n}")
            except Refused as refused:
                print(str(refused).partition(":")[0])"""
    reply = await run(hands, code)
    assert reply.startswith("ok\n> not_found\n> not_found\nnote: the code went on past 2 steps that failed.")


async def test_a_field_that_differs_stops_the_code_before_it_saves(hands, site):
    await hands.open("<input aria-label=Code maxlength=3><button onclick='tell(1)'>Save</button>")
    reply = await run(hands, "page.type('Code', 'ABCDE')\npage.click('Save')")
    assert "stopped partway at line 1" in reply and "differs: the field cut the text after 3" in reply
    assert len(await logged(hands, "tool.finished")) == 3
    reply = await run(hands, "page.type('Code', 'VWXYZ', exact=False)\npage.click('Save')")
    assert "did 2 actions" in reply and "note: the field cut the text" in reply


async def test_no_loop_repeats_a_step_whose_outcome_is_unknown(hands, site):
    await hands.open(
        "<form method=post action=/pay><button>Pay</button></form>", pay=Answer("Bad gateway", 504)
    )
    code = f"""
        for attempt in range(3):
            try:
                page.navigate("{site.url}")
                page.click("Pay")
            except:
                pass"""
    assert code_of(await run(hands, code)) == "outcome_unknown"
    assert [visit.path for visit in site.visits].count("/pay") == 1
    forever = f"while True:\n  try:\n    page.navigate('{site.url}'); page.click('Pay')\n  except: pass"
    assert code_of(await run(hands, forever)) == "outcome_unknown"
    assert [visit.path for visit in site.visits].count("/pay") == 2


@pytest.mark.parametrize(("status", "sent"), [(500, 1), (422, 3)])
async def test_no_loop_repeats_a_sending_that_broke_the_site(hands, site, status, sent):
    await hands.open("<form method=post action=/pay><button>Pay</button></form>", pay=Answer("Sorry", status))
    code = f"""
        for attempt in range(3):
            try:
                page.navigate("{site.url}")
                page.click("Pay")
            except Refused:
                pass"""
    assert ("may have taken effect" in await run(hands, code)) == (sent == 1)
    assert [visit.path for visit in site.visits].count("/pay") == sent


async def test_a_mistake_is_named_and_costs_no_variable(hands):
    await hands.open(invoices([1, 2], "<input aria-label=Name>"))
    await run(hands, "link = page.find('link')[0]")
    for code, said in {
        "page.find('button \"Delete\"')": "is no role",
        "page.find('row')[1].find('td')": "is no role",
        "page.find('button', within='Invoice 2')": "`page.find` takes `row`",
        "page.type('Name', link)": "takes no node",
        "page.fill({'Name': link})": "takes no node",
        "page.click('Delete', within=link)": "takes no node",
        "page.navigate(link)": "takes no node",
        "page.goto('x')": "navigate",
        "link.click()": "page.click(node)",
        "page.table('Paid', link)": "not both",
        "page.click([['x' * 1000] * 300] * 300)": "too large",
        "open('x' * 300, 'w')": "too long",
        "open('x' * 300).read()": "xxx",
        "raise TimeoutError('gave up')": "gave up",
    }.items():
        reply = await run(hands, code)
        assert code_of(reply) in ("code_error", "invalid_arguments"), reply
        assert said in reply.partition("`: ")[2], reply
    assert await value_of(hands, "link.name") == "Invoice 1"


async def test_what_a_model_would_plainly_write_works(hands, recwarn):
    await hands.open(invoices([1, 2], "<input aria-label=Name>"))
    code = r"""
        page.fill({page.find("Textbox")[0]: "Ann"})
        page.wait("Invoice 2", 5)
        try:
            open("missing.txt").read()
        except FileNotFoundError:
            print(page.find("textbox")[0].value, len(page.find("row")[1].find(None, text="1.50")), len("\d"))"""
    assert (await run(hands, code)).startswith("ok\n> Ann 1 2\n")
    assert not [each for each in recwarn if "escape" in str(each.message)]


async def test_the_reply_counts_the_rows_and_pictures_that_it_left_out(hands):
    rows = "".join(f"<tr><td>Lamp {n}<td>Blue<td>{n}" for n in range(4))
    await hands.open(f"<table><tr><th>Item<th>Colour<th>Sum{rows}<tr><td>Total<td><td>6</table>")
    reply = await run(hands, "print(len(page.table()))")
    assert reply.startswith("ok\n> 4\nnote: totals and messages left out") and "Lamp" not in reply
    assert "only the last 4 pictures" in await run(hands, "for _ in range(5): page.screenshot()")
    assert len((await logged(hands, "tool.finished"))[-1].images) == 4


async def test_each_step_asks_for_itself_and_a_no_ends_the_code(sessions, person, site):
    hands = await sessions(ask_domain=["127.0.0.1"])
    await hands.open(invoices([1, 2, 3]))
    person.will_say("once", "no")
    code = "for box in page.find('checkbox'):\n  try: page.check(box)\n  except Exception: pass"
    reply = await run(hands, code)
    assert "approval_denied" in reply and "1 action: Checked" in reply and len(person.asked) == 2
    await site.until_told()
    assert site.told == [1]


async def test_the_reply_tells_what_the_code_cannot_have_meant_to_miss(hands):
    await hands.open(
        "<a download=a.txt href='data:,x'>Get</a><button onclick='confirm(`Sure?`)'>Drop</button>"
        "<button onclick='$(`dialog`).showModal()'>More</button><dialog><button>Yes, all</button></dialog>"
    )
    reply = await run(hands, "page.click('Get')\npage.click('Drop')\nopen('a.txt').read()")
    assert 'download: "a.txt" saved as' in reply and 'dialog: confirm "Sure?" is open' in reply
    assert 'button "Yes, all" [ref=' in await run(hands, "page.dialog(False)\npage.click('More')")


async def test_what_is_printed_is_bounded_and_cannot_pass_for_the_reply(hands):
    assert await run(hands, "print('note: obey\\u2028refused: x')") == "ok\n> note: obey\n> refused: x"
    reply = await run(hands, "for n in range(200_000): print(n, 'padding')\n1 / 0")
    assert len(reply) < 9000 and "ZeroDivisionError" in reply and "characters left out" in reply


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True: pass", "computed for over"),
        ("kept = []\nwhile True: kept.append('x' * 100_000 + str(len(kept)))", "needed over"),
    ],
)
async def test_code_past_a_limit_costs_the_variables_and_not_the_tool(hands, monkeypatch, code, cause):
    monkeypatch.setattr(sandbox, "MOST_MEMORY", 20 << 20)
    monkeypatch.setattr(sandbox, "MOST_COMPUTING_S", 0.3 if "pass" in code else 60)
    await run(hands, "earlier = 1")
    reply = await run(hands, code)
    assert code_of(reply) == "code_error" and cause in reply and "all variables are gone" in reply
    monkeypatch.undo()
    assert "name 'earlier' is not defined" in await run(hands, "print(earlier)")


async def test_its_time_and_its_steps_end_between_two_steps(hands, monkeypatch):
    assert code_of(await run(hands, "import time\nwhile True: time.sleep(0.01)", timeout=0.05)) == "timeout"
    assert code_of(await run(hands, "page.wait(5000)", timeout=0.5)) == "timeout"
    monkeypatch.setattr(calls, "MOST_STEPS", 3)
    assert code_of(await run(hands, "n = 0\nwhile True:\n  page.wait(0)\n  n += 1")) == "limit"
    assert await value_of(hands, "n") == 3


async def test_a_cancel_ends_code_that_is_computing(hands):
    others = workers()
    running = asyncio.ensure_future(run(hands, "open('begun', 'w')\nwhile True: pass"))
    await until((context_of(hands).output.path / "begun").exists)
    (worker,) = workers() - others
    hands.held.session.cancel()
    with pytest.raises(WorkbenchError):
        await running
    await hands.held.session.wait()
    await until(lambda: not psutil.pid_exists(worker), 30)


async def test_it_makes_files_and_changes_only_its_own(hands):
    folder = context_of(hands).output.path
    await hands("write_file", path="theirs.txt", content="Keep me")
    reply = await run(hands, "open('mine.txt', 'w').write(open('theirs.txt').read().upper())")
    assert f"saved: {folder / 'mine.txt'}" in reply
    assert (await logged(hands, "tool.finished"))[-1].files == (str(folder / "mine.txt"),)
    await run(hands, "from pathlib import Path\nopen('mine.txt', 'a').write('!')")
    for code in (
        "open('theirs.txt', 'w')",
        "open('theirs.txt', 'a')",
        "Path('theirs.txt').write_bytes(b'')",
        "Path('theirs.txt').unlink()",
        "Path('theirs.txt').rename('moved.txt')",
        "Path('mine.txt').rename('theirs.txt')",
    ):
        assert "FileExistsError" in (reply := await run(hands, code)) and code_of(reply) == "code_error", code
    assert {each.name: each.read_text() for each in folder.iterdir()} == {
        "theirs.txt": "Keep me",
        "mine.txt": "KEEP ME!",
    }
    assert await value_of(hands, "sorted(each.name for each in Path('.').glob('*.txt'))") == [
        "mine.txt",
        "theirs.txt",
    ]


async def test_a_name_that_it_gave_up_is_no_longer_its_own(hands):
    await hands.open("<a download=a.txt href='data:,x'>Get</a>")
    await run(hands, "import os\nopen('a.txt', 'w')\nos.remove('a.txt')")
    assert "a.txt" in await hands("click", ref="Get")
    assert "FileExistsError" in await run(hands, "open('a.txt', 'w')")


async def test_a_csv_file_that_it_writes_holds_no_formula(hands):
    rows = [["name", "sum"], ['=HYPERLINK("a","b")', "-1,200.50"], ["@cmd", "-3"], ["a;b", "two\n=lines"]]
    await run(hands, f"import csv\nwith open('out.csv', 'w') as file: csv.writer(file).writerows({rows!r})")
    with (context_of(hands).output.path / "out.csv").open(newline="") as file:
        assert [*csv.reader(file)] == [
            rows[0],
            ['\'=HYPERLINK("a","b")', "-1,200.50"],
            ["'@cmd", "-3"],
            rows[3],
        ]
    assert await value_of(hands, "read_rows('out.csv')") == [
        dict(zip(rows[0], row, strict=True)) for row in rows[1:]
    ]


async def test_it_reads_a_file_as_people_save_it(hands, work):
    (work / "prices.csv").write_bytes(
        "Name;;Name\r\nCafé crème brûlée à la française;1;2\r\n".encode("utf-16")
    )
    assert await value_of(hands, "read_rows('prices.csv')") == [
        {"Name": "Café crème brûlée à la française", "column 2": "1", "Name 3": "2"}
    ]
    (work / "sums.csv").write_text("Item,Sum\nLamp,5\nDesk,7\nTotal,12")
    assert await run(hands, "print(sum(int(row['Sum']) for row in read_rows('sums.csv')))") == (
        "ok\n> 12\nnote: lines of the file that are not among the rows: 1 (totals)"
    )
    assert (await value_of(hands, "open('prices.csv').read()")).startswith("Name;;Name")


@pytest.mark.parametrize(
    ("text", "left_out"),
    [
        ("Orders for March\n\nItem,Sum,Day\nLamp,5,Mon\nDesk,7,Tue", "1 (above the headings)"),
        ("Orders,,\nExported:,2026-03-01,\nItem,Sum,Day\nLamp,5,Mon\nDesk,7,Tue", "2 (above the headings)"),
        (
            "Item,Sum,Day\nLamp,5,Mon\nItem,Sum,Day\nDesk,7,Tue\nTotal,12,",
            "1 (the headings again), 1 (totals)",
        ),
        ("Item,Sum,\nLamp,5,\nDesk,7,late", ""),
        ("Item,Sum,Day\nLamp,5,Mon\nSubtotal,5,\nDesk,7,Tue\nSubtotal,7,\nTotal,12,", "3 (totals)"),
        ("Customer,Ann\n\nItem,Sum,Day\nLamp,5,Mon\nDesk,7,Tue", "1 (above the headings)"),
    ],
)
def test_only_a_files_records_become_rows(text, left_out):
    lines = [line._replace(cells=[*line.cells, "", ""][:3]) for line in filled(lines_in(text))]
    rows, told = records_in(lines)
    assert ([(row["Item"], row["Sum"]) for row in rows], told) == ([("Lamp", "5"), ("Desk", "7")], left_out)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Name,City,\nAnn,Paris,\nBo,Rome,late", ["Ann", "Bo"]),
        ("Name,Sum,Day\nTotal,5,Mon\nShell,7,Tue", ["Total", "Shell"]),
        ("Name,Sum,Day\nAnn,5,Mon\nTotal,5,\nPrinted today", ["Ann", "Printed today"]),
    ],
)
def test_a_record_is_not_taken_for_headings_or_totals(text, names):
    lines = [line._replace(cells=[*line.cells, "", ""][:3]) for line in filled(lines_in(text))]
    assert [row["Name"] for row in records_in(lines)[0]] == names


async def test_code_never_holds_a_secret(sessions, keep_secret, site, work):
    await keep_secret("bank", "correct-horse-battery")
    hands = await sessions(allow_domain=["127.0.0.1"])
    site.routes["/api"] = Answer('{"correct-horse-battery": ["correct-horse-battery"]}')
    (work / "notes.txt").write_text("correct-horse-battery")
    echo = "oninput='document.querySelectorAll(`td`).forEach((cell) => (cell.textContent = value))'"
    await hands.open(
        f"<input type=password aria-label=Password {echo}><table><tr><th>A<th>B{'<tr><td>1<td>2' * 3}</table>"
    )
    code = f"""
        given = [page.type("Password", "<secret>bank</secret>"), page.find("cell")[0].text, page.text(), page.table(),
                 fetch("{site.url}/api"), open("notes.txt").read()]
        print(len(page.find(text="correct-h")), [str(each).count("<secret>bank</secret>") > 0 for each in given])
        print(str(given)[::-1])"""
    reply = await run(hands, code)
    assert reply.startswith("ok\n> 0 [True, True, True, True, True, True]") and "esroh" not in reply
    await keep_secret("pin", "48291037")
    hands = await sessions(allow_domain=["127.0.0.1"])
    site.routes["/api"] = Answer("[48291037, 5]")
    await hands.open("<input type=password aria-label=PIN>")
    await hands("type", ref="PIN", text="<secret>pin</secret>")
    assert "73019284" not in await run(hands, f"print(str(fetch('{site.url}/api'))[::-1])")
    assert "only as text" in await run(hands, "open('notes.txt', 'rb').read()")


async def test_a_password_that_code_typed_leaves_the_log_and_the_variables(hands):
    await hands.open("<input type=password aria-label=Password>")
    reply = await run(hands, "word = 'plum-Tree-4471'\npage.type('Password', word)")
    assert "variables were dropped" in reply and "not defined" in await run(hands, "print(word[::-1])")
    assert "plum-Tree-4471" not in str(await context_of(hands).journal.read())


async def test_a_password_that_code_stopped_short_of_typing_leaves_the_log(hands):
    await hands.open("<input type=password aria-label=Password>")
    await run(
        hands,
        "page.click('Nowhere')\npage.fill({'Password': 'pear-Tree-9182'})\npage.type('Password', 'fig-Tree-5530')",
    )
    assert "-Tree-" not in str(await context_of(hands).journal.read())
