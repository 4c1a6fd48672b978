"""Looking up a result's values, in logs that are built by hand."""

import json
import time
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from browser_workbench.protocol import effects as fx
from browser_workbench.protocol.events import Event
from browser_workbench.protocol.events.model import ContextNote, ModelConfig
from browser_workbench.protocol.events.permission import QuestionAnswered
from browser_workbench.protocol.events.session import FileAttached, SessionDone, SessionFollowup, SessionInput
from browser_workbench.protocol.events.tool import ToolFailed, ToolFinished, ToolStarted
from browser_workbench.protocol.nodes import Gone, Node, Passage, Remark
from browser_workbench.store.upgrade_outputs import with_origin
from browser_workbench.views.sources.claims import claims_in
from browser_workbench.views.sources.lookup import Log, sources_of
from browser_workbench.views.sources.wording import warning

SHOP = "https://shop.example/lamps"


@pytest.fixture(autouse=True)
def nothing_failed(caplog):
    """A lookup logs what goes wrong in it, and goes on."""
    yield
    assert not caplog.get_records("call")


class Story:
    def __init__(self, task="Do it", kind="agent", name="main", clock=None):
        self.name, self.kind, self.events, self.pictures = name, kind, [], {}
        self.clock = clock or iter(range(10**9))
        self.add(SessionInput(text=task))

    def add(self, payload):
        self.events.append(Event(self.name, len(self.events) + 1, next(self.clock), payload.type, payload))
        return len(self.events)

    def start(self, tool, parent=None, **arguments):
        call_id = f"c{len(self.events)}"
        self.add(ToolStarted(call_id=call_id, name=tool, arguments=arguments, parent_call_id=parent))
        return call_id

    def finish(self, call_id, tool, *effects, images=()):
        return self.add(
            ToolFinished(call_id=call_id, name=tool, text="ok", summary=tool, effects=effects, images=images)
        )

    def step(self, tool, *effects, images=(), **arguments):
        return self.finish(self.start(tool, **arguments), tool, *effects, images=images)

    def page(self, *lines, at=SHOP, tool="click", also=(), **arguments):
        nodes = tuple(Node(role="text", text=each) if isinstance(each, str) else each for each in lines)
        return self.step(
            tool, fx.Navigated(url=at, title="Shop"), fx.Snapshot(nodes=nodes), *also, **arguments
        )

    def prints(self, tool, text, origin="computation", summary="Ran", **arguments):
        return self.step(tool, fx.Output(text=text, summary=summary, origin=origin), **arguments)

    @property
    def log(self):
        return Log(self.name, self.kind, self.events, self.pictures, "/pictures")

    def sources(self, result, *helpers):
        found = sources_of(self.add(SessionDone(result=result)), [self.log, *(each.log for each in helpers)])
        assert all(result[each.start : each.end] == each.value for each in found)
        return found

    def told(self, result, *helpers):
        return {each.value: each.origin or each.doubt for each in self.sources(result, *helpers)}


def shown(*lines):
    story = Story()
    story.page(*lines)
    return story


def link(url, name="More"):
    return Node(role="link", name=name, ref="e1", url=url)


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("1,234.50", "1234.5"),
        ("1.234,50 €", "€1,234.50"),
        ("1 234,50 kr", "1,234.50"),
        ("CHF 1'234.50", "1234.50 CHF"),
        ("1,23,456", "123456"),
        ("USD 39.00", "$39"),
        ("$39", "39 dollars"),
        ("RMB 139", "139 CNY"),
        ("₹139", "INR 139"),
        ("3 APRİL 2026", "2026-04-03"),
        ("2026-04-03", "3 APRİL 2026"),
        ("−12.5 %", "-12.5%"),
        ("12,5 %", "12.5 percent"),
        ("-$120.00", "$-120"),
        ("(1,200.00)", "-1200"),
        ("1.2M", "1,200,000"),
        ("1,200,000", "1.2 million"),
        ("256GB", "256 GB"),
        ("11h", "11 hours"),
        (r">>> math.perm(10, 3)\n720", "720"),
        ("Łukasz", '"Lukasz"'),
        ("１２８０円", "¥1,280"),
        ("120-150", "150"),
        ("order A-1042.", "A-1042"),
        ("#10423", "10423"),
        ("v3.11.2", "3.11.2"),
        ("(555) 010-2000", "+1 555 010 2000"),
        ("555-010-2000", "(555) 010-2000"),
        ("3 March 2026", "2026-03-03"),
        ("2026-03-03T10:00:00Z", "Mar 3, 2026"),
        ("March 3rd, 2026", "3 March 2026"),
        ("3. März 2026", "March 3, 2026"),
        ("3 de marzo de 2026", "03.03.2026"),
        ("03/14/26", "14 Mar 2026"),
        ("14/03/2026", "March 14"),
        ("2026年3月14日", "March 2026"),
        ("14-Mar-2026", "2026"),
        ("14:30", "2:30 PM"),
        ("2026-03-03T09:00:00Z", "9 am"),
        ("Write to Ada@Shop.example.", "ada@shop.example"),
        (link("mailto:ada@shop.example?subject=Hi"), "ada@shop.example"),
        (link("tel:+15550102000"), "555-010-2000"),
        (link("/lamps/heron?size=2&colour=teal"), "https://shop.example/lamps/heron?colour=teal&size=2"),
        (link("#stock"), "https://shop.example/lamps#stock"),
        (link("https://www.other.example/caf%C3%A9/?utm_source=x"), "other.example/café"),
        (link("/wiki/Heron_(lamp)"), "[it](https://shop.example/wiki/Heron_(lamp))"),
        (Passage(passage="See [the Heron](/heron)"), "<https://shop.example/heron>"),
        ("THE HERON’S CAFÉ", '"The Heron\'s Cafe"'),
        ("Salt and Pepper", '"Salt & Pepper"'),
        ("Heron lamp", "“**Heron** lamp,”"),
        ("北京大学图书馆", "「北京大学」"),
        ("221B Baker Street, London", "221B Baker St"),
        ("Hauptstr. 12", "Hauptstraße 12"),
    ],
)
def test_a_value_is_found_however_it_was_rewritten(page, result):
    (source,) = shown(page).sources(f"It is {result} now.")
    assert (source.origin, source.match) == ("page", "whole")


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("1,234.50", "234.50"),
        ("1,234.50", "1,234"),
        ("1 299 kr", "299"),
        ("11234", "1234"),
        ("$129.99", "$130"),
        ("€139", "$139"),
        ("139%", "$139"),
        ("139 CHF", "$139"),
        ("₹139", "€139"),
        ("CAD 139", "USD 139"),
        ("139 SEK", "139 NOK"),
        ("A-1042", "1042"),
        ("A-1042", "B-1042"),
        ("3.11.2", "3.11"),
        ("00123", "123"),
        ("2026-11-28", "28"),
        ("14:30", "30"),
        ("2:30 PM", "2:30 AM"),
        ("3 March 2026", "3 March 2025"),
        ("13 March 2026", "3 March 2026"),
        ("04.03.2026", "April 3, 2026"),
        ("https://shop.example/item/4711", "4711"),
        ("bada@shop.example", "ada@shop.example"),
        (link("/lamps/heron-2"), "https://shop.example/lamps/heron"),
        (link("/item?id=5"), "https://shop.example/item?id=6"),
        (link("/heron"), "https://other.example/heron"),
        (link("https://other.example/…"), "https://other.example/made/up"),
        ("Herons", '"Heron"'),
        ("1221 Baker Street", "221 Baker Street"),
        (Node(role="heading", name="Lamps", ref="e417", states={"level": 417}), "417"),
        (Remark(remark="left_out", detail="417"), "417"),
        (Gone(gone=(), more=417), "417"),
    ],
)
def test_a_value_is_not_found_inside_another_or_in_our_wording(page, result):
    (source,) = shown(page).sources(f"It is {result} now.")
    assert (source.origin, source.doubt) == (None, "not_shown")


@pytest.mark.parametrize(
    ("page", "result", "match"),
    [
        ("33.3333", "33.33", "rounded"),
        ("1,234,567", "1.2 million", "rounded"),
        ("Mar 3", "3 March 2026", "partial"),
        (link("https://other.example/long/path?…"), "https://other.example/long/path?id=7", "partial"),
    ],
)
def test_a_match_that_is_not_whole_says_so(page, result, match):
    (source,) = shown(page).sources(f"It is {result} now.")
    assert (source.origin, source.match) == ("page", match)


def test_a_lost_minus_sign_is_pointed_out():
    assert shown("Balance −$120.00").told("The balance is $120.") == {"$120": "sign"}


@pytest.mark.parametrize(
    ("result", "values"),
    [
        ("1. Heron: **$39**\n2) Comet: _58_ [1]\n   10. Moth[^2]\n### 3. More", ["$39", "58"]),
        ("| # | Price |\n|---|--:|\n| 1 | 39 |\n| 2 | 58 |", ["39", "58"]),
        ("| Count | Price |\n|---|--:|\n| 1 | 39 |", ["1", "39"]),
        ("Saved /home/ada/2026-03-03-lamps/top-10.csv and q3.md with 12 rows", ["12"]),
        ("It's Ada's, and the lamps' best is 'Heron' at 5\" by 7\".", ["Heron", "5", "7"]),
        ("Signed in with <secret>bank2</secret> &#39;", []),
        ("A 3-year top-10 list of 1,2,3", ["3", "10", "1", "2", "3"]),
        ("42.", ["42"]),
        ("```python\nx = 139\n```\n```\n140\n```\n\x1b[31mred", ["140"]),
        (
            '{"q1": [12,345], "n": "Heron", "s": "in stock", "at": "2026-03-03"}',
            ["12", "345", "Heron", "2026-03-03"],
        ),
        ('Here:\n```json\n{"note": "caf\\u00e9 \\"Ada\\" has\\n12"}\n```\nAnd 7.', ["Ada", "12", "7"]),
    ],
)
def test_syntax_states_nothing(result, values):
    assert [result[claim.start : claim.end] for claim in claims_in(result)] == values


def test_a_structured_result_is_matched_object_by_object():
    story = Story()
    story.page("Heron", "Stock: 4", "1,125 sold")
    comet = story.page("Comet", "Stock: 4", "Order 1042", at=f"{SHOP}/2")
    found = story.sources(
        json.dumps([{"name": "Comet", "stock": 4, "kg": 1.126, "about": "Shipped as 1042"}])
    )
    assert [(each.value, each.seq) for each in found] == [
        ("Comet", comet),
        ("4", comet),
        ("1.126", None),
        ("1042", comet),
    ]


def test_the_place_whose_words_fit_best_is_chosen():
    story = Story()
    story.page("Page 3 of 9")
    heron = story.page("Heron lamp", "Only 3 left in stock")
    story.page("Comet lamp", "3 reviews")
    first, second = story.sources("The Heron has 3 left. We met 9 giraffes.")
    assert (first.seq, first.excerpt) == (heron, "Shop · Heron lamp · Only 3 left in stock")
    assert (second.origin, second.doubt) == (None, "unrelated")


def test_a_table_cell_is_told_by_its_row_and_column():
    rows = ["Lamp | Stock | Reviews", *(f"{name} | 7 | 7" for name in ("Heron", "Comet", "Moth"))]
    story = shown(*(Node(role="row", text=row) for row in rows))
    (source,) = story.sources("| Lamp | Stock |\n|---|---|\n| Comet | 7 |")
    assert source.excerpt == "Comet | 7 | 7"


def test_the_users_words_are_a_source_of_their_own():
    story = Story("Find a lamp under $50")
    story.add(SessionFollowup(text="It must come by 3 March"))
    story.add(ContextNote(text="I live at 12 Baker Street.", topic="memory"))
    story.add(QuestionAnswered(request_id="1", answer="Send it to ada@shop.example"))
    story.page("Deliver to ada@shop.example", tool="type", text="ada@shop.example")
    assert set(story.told("None under $50 comes by March 3 to 12 Baker St, ada@shop.example.").values()) == {
        "user"
    }


def test_a_small_number_may_have_been_a_word():
    story = Story("Order two lamps from twenty-three shops")
    assert story.told("Ordered 2 lamps from 3 shops.") == {"2": "user", "3": "not_shown"}


def test_a_searchs_results_are_a_source_and_its_query_is_not():
    story = shown("Home")
    found = fx.SearchResult(title="Heron", url="https://other.example/heron", snippet="Now 139")
    story.step("search", fx.Searched(query="heron 139 or 555", results=(found,)), query="heron 139 or 555")
    price, guess, address = story.sources("139, not 555: other.example/heron")
    assert (price.origin, price.url, guess.doubt, address.origin) == ("page", "", "not_shown", "page")


def test_todays_date_is_the_clocks():
    story = Story()
    story.add(ContextNote(text="Today is Tuesday, 2026-03-03.", topic="time"))
    story.add(ContextNote(text="A message from your parent: 4711"))
    assert story.told("As of 3 March 2026: 4711") == {"3 March 2026": "clock", "4711": "not_shown"}


def test_a_password_in_the_task_stays_out_of_an_excerpt():
    (source,) = Story("Sign in with password Tr0ub4dor&3 and pay $120").sources("Paid $120.")
    assert source.origin == "user" and "Tr0ub4dor" not in source.excerpt


ECHOES = {
    "typed": lambda s: s.page("No results for $4,711.00", tool="type", text="4711"),
    "typed key by key": lambda s: [s.step("press", keys=key) for key in "4711"] and s.page("Amount 4711"),
    "in a query": lambda s: s.page(
        "Results for 4711", at=f"{SHOP}?q=4711", tool="navigate", url=f"{SHOP}?q=4711"
    ),
    "in a path": lambda s: s.page("No order 4711", at=f"{SHOP}/4711", tool="navigate", url=f"{SHOP}/4711"),
    "after a redirect": lambda s: s.page(
        "No order 4711", at=f"{SHOP}/none", tool="navigate", url=f"{SHOP}/4711"
    ),
    "in a page of its own": lambda s: s.page(
        "4711", at="data:text/html,4711", tool="navigate", url="data:text/html,4711"
    ),
    "written and read": lambda s: (
        s.prints("write_file", "saved: /a (4,711 bytes)", None, path="a.csv", content="total,4711"),
        s.prints("read_file", "total,4711", "file", path="a.csv"),
    ),
    "printed": lambda s: s.prints("run_code", "4711", code="print(4_711)"),
    "printed later": lambda s: (
        s.prints("run_code", "", code="n = '4711'"),
        s.prints("run_code", "4711", code="print(n)"),
    ),
    "rounded by code": lambda s: s.prints("run_code", "4711.2", code="print(4711.2)"),
    "echoed by a command": lambda s: s.prints("exec_command", "exit status 0\n4711", cmd="echo 4711"),
    "evaluated": lambda s: s.prints("js", "4711", "page", expression="4711"),
    "sent to a server": lambda s: s.prints("notes_add", "Noted 4711", "tool", note={"text": 4711}),
    "quoted by an error": lambda s: s.add(
        ToolFailed(
            call_id=s.start("browser_script", code="assert n == 4711"),
            name="browser_script",
            code="script_error",
            text="refused: script_error\nassert n == 4711",
            printed=fx.Output(text="assert n == 4711", origin="computation"),
        )
    ),
}


@pytest.mark.parametrize("echo", ECHOES)
def test_an_echo_is_no_source(echo):
    ECHOES[echo](story := Story())
    assert story.told("The total is 4711.") == {"4711": "own_words"}


def test_what_only_repeats_a_call_shows_nothing():
    story = Story()
    story.step("observe", fx.Performed(verb="search", value="4711"), fx.Excerpt(cursor="4711"), query="4711")
    story.prints("update_plan", "4711", None, steps=[{"step": "Pay 4711"}])
    story.prints("ask_user", "Is it 4711?", None, question="Is it 4711?")
    story.step("click", fx.Output(text="A note on this site: 4711"), fx.Unchanged())
    story.add(
        ToolFailed(call_id=story.start("wait", text="4711"), name="wait", code="timeout", text="no\n4711")
    )
    assert story.told("The total is 4711.") == {"4711": "not_shown"}


def test_a_value_that_was_seen_keeps_its_source_when_it_is_typed_or_looked_for():
    story = Story()
    seen = story.page("Invoice 4711", tool="observe", query="4711")
    story.page("The total is 4711", tool="type", text="4711")
    assert [(each.origin, each.seq) for each in story.sources("The total is 4711.")] == [("page", seen)]


def test_an_address_that_it_made_up_counts_only_if_it_loaded():
    story, lost, gone, good = Story(), f"{SHOP}/lost", f"{SHOP}/gone", f"{SHOP}/good"
    story.add(
        ToolFailed(call_id=story.start("navigate", url=lost), name="navigate", code="timeout", text=lost)
    )
    error = fx.HttpError(status=404, method="GET", url=gone)
    story.page(f"{gone} was not found", link("#top"), at=gone, tool="navigate", url=gone, also=[error])
    story.step("observe", fx.Location(url=gone))
    story.page("Lamps", at=good, tool="navigate", url=good)
    assert story.told(f"{lost} {gone} {good}") == {lost: "own_words", gone: "own_words", good: "page"}


def test_following_a_pages_link_supplies_nothing():
    story = shown(link("/orders/4711"))
    story.page(
        "Order 4711",
        at="https://shop.example/orders/4711",
        tool="navigate",
        url="https://shop.example/orders/4711",
    )
    assert story.told("It is order 4711.") == {"4711": "page"}


def test_code_is_the_source_of_what_it_worked_out_and_a_page_of_what_it_read():
    story = Story()
    code = story.start(
        "run_code", code="rows = page.table()\nprint(len(rows), round(total(rows[2]), 2), share)"
    )
    page = story.page("Heron costs 139.50", parent=code, tool="observe")
    story.page("Sum 1830.25", parent=code, tool="type", text="1830.25")
    story.finish(
        code, "run_code", fx.Output(text="2 1830.25 0.4567 139.5", summary="Ran code", origin="computation")
    )
    found = story.sources("2 rows make 1,830.25, or 45.7%. The Heron costs 139.50.")
    assert [each.origin for each in found] == ["computation"] * 3 + ["page"] and found[-1].seq == page


def test_files_are_read_field_by_field_without_our_line_numbers():
    story = Story()
    story.add(
        FileAttached(
            said_seq=1,
            path="/a/stock.csv",
            text='1\tid,count\n417\t120,345\n418\t7,"1,500"',
            wording=("\n1\t", "\n417\t", "\n418\t"),
            is_table=True,
        )
    )
    assert story.told("Counts: 345 and 1,500, not 120,345 or 417.") == {
        "345": "file",
        "1,500": "file",
        "120,345": "not_shown",
        "417": "not_shown",
    }


def test_a_value_that_a_picture_may_have_shown_is_unknown():
    story = Story()
    story.page("Guess 9999", tool="type", text="9999")
    shot = story.step("screenshot", fx.Picture(width=1280, height=720), images=("a.jpg",))
    story.page("Code 4711", tool="type", text="4711")
    read, width, guessed = found = story.sources("4711, 1280 and 9999")
    assert (read.doubt, read.seq, read.picture) == ("picture", shot, "/pictures/a.jpg")
    assert (width.doubt, guessed.doubt) == ("picture", "own_words")
    assert (
        warning(found)
        == "No source found for: 4711; 1280; 9999. The agent saw pictures, which were not searched."
    )
    blind = Story()
    blind.add(ModelConfig(model="m", prompt_version="1", vision=False))
    blind.step("screenshot", images=("a.jpg",))
    assert blind.told("4711") == {"4711": "not_shown"}


def test_the_picture_is_never_of_another_page():
    story = Story()
    story.pictures[story.page("Home")] = "home.jpg"
    story.page("Heron 139", at=f"{SHOP}/heron")
    story.page("Comet 158", at=f"{SHOP}/comet")
    story.pictures[later := story.step("scroll")] = "comet.jpg"
    heron, comet = story.sources("139 and 158")
    assert (heron.picture, comet.picture, comet.picture_seq) == (None, "/pictures/comet.jpg", later)


def test_a_helpers_finding_leads_to_its_own_step():
    parent = Story()
    helper = Story("Check that it costs 555", "helper", "scout", parent.clock)
    parent.step("type", text="777")
    seen = helper.page("Heron 139", "Saved draft 777")
    parent.prints("wait_agent", '- scout [done]: "139, 555, 666, 777"', None)
    found = parent.sources("139, 555, 666, 777", helper)
    assert (found[0].session_id, found[0].seq) == ("scout", seen)
    assert [each.doubt for each in found] == [None, "not_shown", "not_shown", "own_words"]


def test_a_replay_has_no_model_to_doubt_until_one_takes_over():
    story = Story("Routine stock", "routine")
    story.step("type", text="7")
    story.step("read_value", fx.ValueRead(name="left", text="7"))
    assert story.told("Top 10: 7") == {"10": "routine", "7": "page"}
    story.add(ModelConfig(model="m", prompt_version="1"))
    assert story.told("Top 10") == {"10": "not_shown"}


def test_a_batchs_own_count_is_not_looked_up():
    assert Story(kind="batch").sources("120 of 120 rows done") == []
    assert Story("Look up 4711", "row").told("4711 costs 139") == {"4711": "user", "139": "not_shown"}


def test_a_later_step_is_no_source_of_an_earlier_result():
    story = Story()
    first = story.add(SessionDone(result="139"))
    story.page("139")
    assert [each.doubt for each in sources_of(first, [story.log])] == ["not_shown"]


def test_thousands_of_values_among_thousands_of_steps():
    story, names = (
        Story(),
        [f"Lamp{n:04}x".translate(str.maketrans("0123456789", "abcdefghij"))[4:] for n in range(2000)],
    )
    steps = [
        story.page(f"{name} costs ${1000 + n}.50", "Stock: 3", at=f"{SHOP}/{n}")
        for n, name in enumerate(names)
    ]
    began = time.process_time()
    found = story.sources("\n".join(f"- {name}: ${1000 + n}.50, 3 in stock" for n, name in enumerate(names)))
    assert [each.seq for each in found] == [seq for seq in steps for _ in range(2)]
    assert time.process_time() - began < 10  # comparing each with each takes minutes


def test_the_largest_and_the_smallest_number_can_be_compared():
    assert shown("9" * 24 + "e+99").told("0.123456e-99") == {"0.123456e-99": "not_shown"}


def test_a_long_gap_under_a_table_row_takes_no_time():
    began = time.process_time()
    assert len(claims_in("a | b\n" + " " * 100_000 + "139")) == 1
    assert time.process_time() - began < 10  # backtracking takes minutes


def test_a_fault_in_the_lookup_spoils_no_result(monkeypatch, caplog):
    monkeypatch.setattr("browser_workbench.views.sources.sightings.shown_by", None)
    assert shown("139").told("139") == {"139": "not_shown"}
    monkeypatch.setattr("browser_workbench.views.sources.lookup.claims_in", None)
    assert shown("139").told("139") == {}
    assert len(caplog.records) == 2
    caplog.clear()


def test_a_lookup_ends_once_nobody_waits_for_it():
    story = shown("139")
    assert sources_of(story.add(SessionDone(result="139")), [story.log], lambda: True) == []


@pytest.mark.parametrize(
    ("tool", "summary", "text", "origin"),
    [
        ("read_file", "Read a.csv", "417\t12,139\n(417 lines in all; go on with offset=417)", "file"),
        ("search_files", "Searched", "in /417:\na.txt:417: 139", "file"),
        ("exec_command", "Ran wc", "exit status 417\n139\n(417 characters left out; see)", "computation"),
        ("fetch", "Fetched", '> [139,"(417 more)"]', "page"),
        ("collect", "", 'repeats left out: 417\nrow 417: {"Price": "139"}', "page"),
        ("research", "Researched", "1 of 417 sources answered\nsource a: 139", "page"),
        ("shop__price", "Used price of shop", "139", "tool"),
    ],
)
def test_an_earlier_versions_output_is_told_from_its_wording(tool, summary, text, origin):
    story = Story()
    story.step(tool, fx.Output(text="A note on this site: 417"), fx.Output(text=text, summary=summary))
    story.prints("wait_agent", "417", None, "Waited")
    story.events = [*map(with_origin, story.events)]
    assert story.told("139 and 417") == {"139": origin, "417": "not_shown"}


PIECES = [
    *"0139.,:-+/$€%()[]{}\"'“”|*_\\\n #@…T",
    "March ",
    "pm",
    "http://",
    "a.com",
    "e+99",
    "٣",
    "²",
    "k",
    "```",
]


@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.booleans())
def test_any_text_gives_values_that_do_not_overlap(text, as_json):
    story = Story(text)
    story.page(text, link(text), tool="navigate", url=text)
    story.prints("run_code", text, code=text)
    found = story.sources(json.dumps({"a": text}) if as_json else text)
    assert all(one.start < one.end <= other.start for one, other in pairwise(found))


def test_a_count_that_code_printed_is_not_taken_for_a_number_on_the_page():
    story = shown("Invoice 5 | Paid | 35.50", "Invoice 6 | Overdue | 42.50")
    story.prints("run_code", "5 317.5", code="print(len(late), total)")
    assert story.told("I reminded 5 overdue invoices.") == {"5": "computation"}
    assert story.told("The paid one is invoice 5.") == {"5": "page"}
