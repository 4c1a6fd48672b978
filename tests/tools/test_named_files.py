"""Which files of the working folder our agent may read unasked."""

import pytest

from tests.support.rules import code_of, context_of

FILES = (
    "cv.pdf",
    "My CV.pdf",
    "old cv.pdf",
    "notes",
    "data/a.csv",
    "data/.key",
    "data/deep/b.csv",
    "tax/2026/c.csv",
)
DATA = {"data/a.csv", "data/deep/b.csv"}


@pytest.fixture
def readable(work):
    for name in FILES:
        (work / name).parent.mkdir(exist_ok=True, parents=True)
        (work / name).write_text("words")

    async def found(hands):
        return {name for name in FILES if code_of(await hands("read_file", path=name)) == "ok"}

    return found


@pytest.mark.parametrize(
    ("task", "named"),
    [
        ("Send my data and notes to the tax office, as on example.com/cv.pdf", set()),
        ("Help me file data on the site, follow @data, and get the data file", set()),
        ("Upload old-cv.pdf, cv.pdf.bak and other/cv.pdf", set()),
        ("Upload 'old cv.pdf'", {"old cv.pdf"}),
        *(
            (task, {"cv.pdf"})
            for task in ("Upload cv.pdf.", "把cv.pdf上传", "„cv.pdf“", "a;**cv.pdf**—it is new")
        ),
        ('Upload @"My CV.pdf" and @notes', {"My CV.pdf", "notes"}),
        ("Upload ./My\\ CV.pdf, then 'data/a.csv'", {"My CV.pdf", "data/a.csv"}),
        ("Upload {work}/cv.pdf", {"cv.pdf"}),
        ("Use what is in data/", DATA),
        ("Use the data folder", DATA),
        ('Use the directory "data".', DATA),
        ("Use tax/2026", {"tax/2026/c.csv"}),
        ("Upload all of ./", set(FILES) - {"data/.key"}),
    ],
)
async def test_the_agent_reads_only_what_the_user_named(sessions, readable, work, task, named):
    hands = await sessions(task.format(work=work))
    context_of(hands).guard.hand_to_agent()
    assert await readable(hands) == named


async def test_a_caller_of_the_page_tools_may_name_any_visible_file(sessions, readable, work, monkeypatch):
    assert await readable(await sessions()) == set(FILES) - {"data/.key"}
    monkeypatch.setenv("HOME", str(work))
    assert await readable(await sessions()) == set()


async def test_an_answer_names_a_file_unless_the_model_wrote_it(sessions, person, readable):
    hands = await sessions()
    context_of(hands).guard.hand_to_agent()
    person.reply = lambda asked: asked.choices[0] if asked.choices else "It is cv.pdf"
    await hands("ask_user", question="Which?")
    await hands("ask_user", question="Go on?", choices=["Yes (data/a.csv)"])
    assert await readable(hands) == {"cv.pdf"}
