"""Refs, targets, locators, diffs and `collect` agree on the row that an element belongs to."""

import re

import pytest

from browser_workbench.page.locator import locate
from tests.support.lists import read_csv
from tests.support.rules import context_of

NAMES = ["Ann", "Bob", "Cyd", "Dee"]
NAME, PLAN, DELETE = (
    "<b id={name}>{name}</b>",
    "<i id=plan{name}>Plan {number}</i>",
    "<button>Delete</button>",
)
CELLS = f"<td>{NAME}<td>{PLAN}<td>{DELETE}"

LAYOUTS = {
    "table": ("<table><tr><th>Name<th>Plan<th>Action{}</table>", f"<tr>{CELLS}"),
    "table with rowspans": (
        "<table><tr><th>Team<th>Name<th>Plan<th>Action{}</table>",
        f"<tr>{{span}}{CELLS}",
    ),
    "grid with roles": (
        "<div role=grid>{}</div>",
        "<div role=row>"
        + "".join(f"<div role=gridcell>{cell}</div>" for cell in (NAME, PLAN, DELETE))
        + "</div>",
    ),
    "grid of plain divs": (
        "<div>{}</div>",
        f"<div><div>{NAME}</div><div>{PLAN}</div><div>{DELETE}</div></div>",
    ),
    "cards": (
        "<h1>Members</h1><div>{}</div>",
        f"<div class=card><h3>{NAME}</h3><p>{PLAN}</p><div><button>Edit</button>{DELETE}</div></div>",
    ),
    "articles with tags": (
        "<main>{}</main>",
        f"<article><h3>{NAME}</h3><p>{PLAN}</p><ul><li>red<li>blue</ul>{DELETE}</article>",
    ),
    "list": ("<ul>{}</ul>", f"<li><div>{NAME}</div><p>{PLAN}</p>{DELETE}"),
    "nested list": ("<ul><li>Staff<ul>{}</ul><li>Guests</ul>", f"<li><div>{NAME}</div><p>{PLAN}</p>{DELETE}"),
    "definition list": ("<dl>{}</dl>", f"<div><dt>{NAME}<dd>{PLAN}<dd>{DELETE}</div>"),
}

# Draws every name and plan anew, as a framework would, with one plan changed.
REDRAW = """<script>function redraw(name) {
  for (const old of document.querySelectorAll("h3, b, i")) old.replaceWith(old.cloneNode(true));
  document.getElementById("plan" + name).textContent = "Plan Gold";
}</script><p><a href=# onclick="redraw('Cyd'); return false">Upgrade one</a></p>
<footer><a href=# onclick="redraw('Bob'); return false">Upgrade another</a></footer>"""


def names_in(texts):
    return re.findall("|".join(NAMES), " ".join(texts))


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_every_user_of_rows_takes_the_same_one(hands, layout):
    holder, row = LAYOUTS[layout]
    rows = [
        row.format(name=name, number=11 + index, span="" if index % 2 else f"<td rowspan=2>Team {index}")
        for index, name in enumerate(NAMES)
    ]
    await hands.open(holder.format("".join(rows)) + REDRAW)
    tab = await (await context_of(hands).driver()).tab()
    bobs = await hands.ref('"Delete"', 1)

    await hands("click", ref=bobs)
    (target,) = hands.last.reply.targets
    assert names_in(target.row) == ["Bob"] and "Plan 12" in target.row
    assert target.place.row == ("Bob", "Plan 12")

    search = await locate(tab, {"role": "button", "name": "Delete", "row": ["Bob"]})
    assert [(found.ref, found.row) for found in search.found] == [(bobs, list(target.row))]
    assert search.count == 1

    await hands("collect", text="Bob")
    collected = read_csv(hands.last.reply.files[0])
    assert [names_in(each.values()) for each in collected] == [[name] for name in NAMES]
    assert "Plan 12" in collected[1].values()

    changes = await hands.on("Upgrade one")
    assert "Plan Gold" in changes and set(names_in([changes])) == {"Cyd"}
    assert (await hands("click", ref=bobs)).startswith("ok")

    await hands.on("Upgrade another")
    refusal = await hands("click", ref=bobs)
    assert refusal.startswith("refused: stale_ref") and names_in([refusal]) == ["Bob"]


async def test_a_term_is_a_row_however_far_its_descriptions_set_it_from_the_next(hands):
    terms = "".join(f"<dt>{name}<dd>Plan of {name}<dd>Town of {name}<dd>Team of {name}" for name in NAMES)
    await hands.open(f"<dl>{terms}</dl>")
    await hands("collect", text="Bob")
    collected = read_csv(hands.last.reply.files[0])
    assert [names_in(each.values()) for each in collected] == [[name] * 4 for name in NAMES]


@pytest.mark.parametrize(
    ("page", "words"),
    [
        pytest.param(
            f"<article><h1>Team</h1><div><h3>Ann</h3>{DELETE}</div><div><h3>Bob</h3>{DELETE}</div></article>",
            ["Team", "Ann", "Delete", "Bob", "Delete"],
            id="a marked item wins over the cards in it",
        ),
        pytest.param(f"<p>Ann {DELETE}<p>Bob {DELETE}", ["Ann", "Delete"], id="paragraphs that begin alike"),
        pytest.param(
            f"<ul><li>Ann {DELETE}<ul><li>Bob</ul></ul>",
            ["Ann", "Delete"],
            id="without the rows nested in it",
        ),
        pytest.param(
            f"<div><h2>Team</h2><div>Ann {DELETE}</div></div>",
            ["Team", "Ann", "Delete"],
            id="the words around a lone control",
        ),
    ],
)
async def test_the_words_that_saved_routines_hold_for_a_row_stay_the_same(hands, page, words):
    await hands.open(page)
    tab = await (await context_of(hands).driver()).tab()
    search = await locate(tab, {"role": "button", "row": words})
    assert search.found[0].row == words
