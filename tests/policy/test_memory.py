"""The memory's files: what may go in, and what is read back from files as people save them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from browser_workbench.policy.memory.checks import checked_entry, checked_site, holds_password
from browser_workbench.policy.memory.files import MemoryFiles
from browser_workbench.util.errors import UsageError

WORDS = "Give prices in euros, s'il vous plaît.\n\n- Très important : répondez en français."


@pytest.fixture
def files(tmp_path):
    return MemoryFiles(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_instructions_as_editors_save_them(files, encoding, ending):
    files.instructions_file.write_bytes(f"{WORDS}  \n".replace("\n", ending).encode(encoding))
    assert (files.instructions().text, files.instructions().problems) == (WORDS, ())


@pytest.mark.parametrize(
    ("data", "given", "why"),
    [
        (b"First.\n" + b"x" * 2000 + b"\nLast.", "First.", "left out from line 2 on"),
        (b"First.\nMy password is hunter2\nLast.", "First.\nLast.", "Line 2 of"),
        (b"word\n" * 30_000, "", "at most 100,000 bytes"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 20, "", "not plain text"),
    ],
    ids=["long", "password", "huge", "binary"],
)
def test_what_is_left_out_of_a_file_is_said(files, data, given, why):
    files.instructions_file.write_bytes(data)
    reading = files.instructions()
    assert reading.text == given and why in reading.problems[0] and "hunter2" not in str(reading)


def test_a_list_that_was_written_by_hand_keeps_its_form(files):
    files.sites_folder.mkdir(parents=True)
    (facts := files.folder / "facts.md").write_text("# About me\n* I am left-handed.\n\n1. I live in Graz.\n")
    (files.sites_folder / "Shop.Example.md").write_text("Use codes.")
    (files.sites_folder / "my notes.md").write_text("Lost.")
    files.add("I  like\ntea.")
    entries, problems = files.entries()
    assert [(each.site, each.text) for each in entries] == [
        ("", "I am left-handed."),
        ("", "I live in Graz."),
        ("", "I like tea."),
        ("shop.example", "Use codes."),
    ]
    assert len(problems) == 1 and "my notes.md is not used" in problems[0]
    for entry in entries[1::2]:
        files.remove(entry)
    assert facts.read_text() == "# About me\n* I am left-handed.\n\n- I like tea.\n"
    assert [path.name for path in files.sites_folder.iterdir()] == ["my notes.md"]


@pytest.mark.parametrize("text", ["- 5 is my floor.", "# 4 is my flat.", "1. FC Köln is my club."])
def test_an_entry_reads_back_exactly_as_it_was_added(files, text):
    assert [files.add(text)] == files.entries()[0] and files.facts().text == text


def test_nothing_is_added_past_a_bound(files):
    for letter in "abcd":
        files.add(letter * 199)
    with pytest.raises(UsageError, match="Delete one first"):
        files.add("One more.")
    files.set_instructions("Short.")
    with pytest.raises(UsageError, match="2,001 characters"):
        files.set_instructions("x" * 2001)
    assert (len(files.facts().lines), files.facts().problems, files.instructions().text) == (4, (), "Short.")


def test_edits_at_the_same_time_are_all_kept(files, tmp_path):
    old = [files.add(f"Old {number}.") for number in range(8)]

    def replace(entry):
        MemoryFiles(tmp_path).add(entry.text.replace("Old", "New"))
        MemoryFiles(tmp_path).remove(entry)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(replace, old))
    assert sorted(files.facts().lines) == [f"New {number}." for number in range(8)]


def test_instructions_that_are_a_link_stay_one(files, tmp_path):
    files.instructions_file.symlink_to(dotfile := tmp_path / "dotfile.md")
    files.set_instructions("Be brief.")
    assert files.instructions_file.is_symlink() and dotfile.read_text() == "Be brief.\n"


@pytest.mark.parametrize(
    "hidden", ["\u200b", "\u202e", "\x1b[8m", "\U000e0041", "\ufe0f", "\u3164", "\ud800", "\u0301" * 9]
)
def test_an_entry_holds_nothing_unseen(hidden):
    with pytest.raises(UsageError, match="cannot be seen"):
        checked_entry(f"I like{hidden} tea.")


@pytest.mark.parametrize("text", ["Je préfère le thé.", "मुझे चाय पसंद है", "窓側の席が好きです", "I like 🍵"])
def test_any_script_can_be_remembered(text):
    assert checked_entry(text) == text


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("My password is sunshine.", True),
        ("The password for shop.example is Tr0ub4dor and it rarely changes", True),
        ("Log in with password hunter22 each time", True),
        ("PIN: 4821", True),
        ("API key = abcd1234", True),
        ("Use https://ada:letmein@shop.example/", True),
        ("Type <secret>password-0a1b2c</secret>", True),
        ("The password is <secret>shop</secret>.", False),
        ("Sign in with <secret>shop-2</secret> as ada77.", False),
        ("The password is in my safe.", False),
        ("The password field comes on a second page.", False),
        ("My customer number is AB12345.", False),
    ],
)
def test_a_password_is_known_by_what_it_is_called(line, holds):
    assert holds_password(line) == holds


def test_a_site_has_one_spelling_and_is_no_path():
    assert checked_site("https://Bücher.example/cart") == "xn--bcher-kva.example"
    for written in ("../../instructions", "co.uk", "two words"):
        with pytest.raises(UsageError):
            checked_site(written)
