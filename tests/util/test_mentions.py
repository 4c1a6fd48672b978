"""Which words name a file with `@`."""

from pathlib import Path

import pytest

from browser_workbench.util.mentions import dropped_files, mention_of, mentions_in, with_full_paths

NAMES = [
    "cv.pdf",
    "my cv.pdf",
    "my",
    "Makefile",
    "tax/2026 (1).csv",
    "简历.pdf",
    'a "b".txt',
    "it's.txt",
    "example.com",
]


@pytest.fixture(autouse=True)
def files():
    Path("tax").mkdir()
    for name in NAMES:
        Path(name).touch()


@pytest.mark.parametrize(
    ("words", "paths"),
    [
        ('Use @cv.pdf, then (@"Makefile") or @./my.', ["cv.pdf", "Makefile", "./my"]),
        ("Follow @my, and thank @Makefile", []),
        ("@cv.pdf's dates,@./cv.pdf?", ["cv.pdf", "./cv.pdf"]),
        ('@"my cv.pdf" @my\\ cv.pdf @my cv.pdf and @“my cv.pdf”', ["my cv.pdf"] * 4),
        ("See @tax/2026\\ \\(1\\).csv or @tax/2026 (1).csv.", ["tax/2026 (1).csv"] * 2),
        ("请看@简历.pdf并填写", ["简历.pdf"]),
        ("@tax/2026 (1).csv,and a.b c.d @" + "字" * 2000, ["tax/2026 (1).csv"]),
        ("All of @tax/ please", ["tax/"]),
        ("Mail ada@example.com or first.last+x@cv.pdf", []),
        ("Follow @ada, @tax, @ada.bsky.social and @my@mastodon.social", []),
        ("https://medium.com/@cv.pdf npm i @types/node, 3 @ $5 @/ @", []),
        ("@cv.pdf.bak @tax/{year}", []),
        ('Mail {user}@example.com, "ada l"@example.com or o\'@example.com', []),
        (
            "https://ann:<secret>wiki</secret>@wiki.test/a.pdf https://key:@tax/ https://a.test/?q=by:@cv.pdf",
            [],
        ),
        ("The password is Tr0ub!@/x9, or else Qu1nce#@cv.pdf", []),
        (
            """See:@cv.pdf '@cv.pdf' **@cv.pdf** https://a.test,@cv.pdf https://a.test上传@cv.pdf""",
            ["cv.pdf"] * 5,
        ),
    ],
)
def test_only_files_are_mentions(words, paths):
    assert [(each.written, each.exists) for each in mentions_in(words, Path)] == [
        (path, True) for path in paths
    ]


def test_what_is_plainly_a_file_counts_when_it_is_missing():
    found = mentions_in('@cvv.pdf, @"old cv.docx" and @./notes. @' + "n" * 5000, Path)
    assert [(each.written, each.exists) for each in found] == [
        ("cvv.pdf", False),
        ("old cv.docx", False),
        ("./notes", False),
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_mention_is_read_back_whole(name):
    assert [each.written for each in mentions_in(f"Use {mention_of(name)} now", Path)] == [name]


def test_paths_are_spelled_out_for_another_folder():
    full = with_full_paths("Use @my cv.pdf, @ada and @gone.txt", lambda written: Path.cwd() / written)
    assert full == f'Use @"{Path.cwd()}/my cv.pdf", @ada and @gone.txt'


def test_a_drop_is_told_from_other_pastes():
    one, two = Path.cwd() / "my cv.pdf", Path.cwd() / "cv.pdf"
    for pasted in (
        f"'{one}' '{two}' ",
        str(one).replace(" ", "\\ ") + f" {two}",
        f"{one}\n{two}",
        f"{one.as_uri()}\n{two.as_uri()}",
    ):
        assert dropped_files(pasted) == [str(one), str(two)]
    for pasted in ("cv.pdf", f"See {two}", str(Path.cwd()), "", " ", "it's", "/" + "n" * 5000):
        assert dropped_files(pasted) == []
