import pytest

SEND = """<button onclick="tell($('input').value)">Send</button>"""


@pytest.mark.parametrize(
    ("attributes", "written"),
    [
        ("placeholder=MM/DD/YYYY", "03/04/2031"),
        ("title='Datum (TT.MM.JJJJ)'", "04.03.2031"),
        ("data-date-format='d MMM yy'", "4 Mar 31"),
        ("placeholder=YYYY-MM-DD", "2031-03-04"),
        ("value=25/12/2020", "04/03/2031"),
        ("value=01/02/2020", "2031-03-04"),
        ("", "2031-03-04"),
    ],
)
async def test_a_date_is_written_as_the_field_shows_that_it_wants(hands, site, attributes, written):
    await hands.open(f"<input aria-label=Due {attributes}>{SEND}")
    assert "note:" not in await hands.on("Due", "type", text="2031-03-04")
    await hands.on("Send")
    assert site.told == [written]


def calendar(attributes):
    return f"""<html lang=de><input aria-label=Due {attributes} onclick="draw(0)">{SEND}
        <div style="position:absolute;top:40px;width:300px"></div><script>let month = 0;
        const dayAt = (day) => new Date(2031, month, day);
        function draw(turn) {{ month += turn;
          $('div').innerHTML = `<button onclick=draw(-12) class=prev-year>«</button><button onclick=draw(-1)>‹</button>
            <b>${{dayAt(1).toLocaleString('de', {{month: 'long', year: 'numeric'}})}}</b><button onclick=draw(1)>›</button><br>` +
            Array.from({{length: 42}}, (_, at) =>
              `<button onclick=pick(${{at - 3}})>${{dayAt(at - 3).getDate()}}</button>`).join('') }}
        function pick(day) {{ $('div').innerHTML = '';
          if (day != 13) $('input').value = dayAt(day).toLocaleDateString('en-GB') }}</script>"""


@pytest.mark.parametrize(
    ("attributes", "date", "written"),
    [("readonly", "2031-03-04", "04/03/2031"), ("", "2030-11-29", "29/11/2030")],
)
async def test_a_date_is_picked_in_the_calendar(hands, site, attributes, date, written):
    await hands.open(calendar(attributes))
    assert "note:" not in await hands.on("Due", "type", text=date)
    await hands.on("Send")
    assert site.told == [written]


async def test_a_day_that_the_calendar_does_not_take_is_noted(hands):
    await hands.open(calendar("readonly"))
    assert "note: the field does not hold" in await hands.on("Due", "type", text="2031-01-13")


async def test_a_read_only_field_without_a_calendar_is_still_refused(hands):
    await hands.open("<input aria-label=Due readonly>")
    assert (await hands.on("Due", "type", text="2031-01-13")).startswith("refused: not_editable")


async def test_a_date_is_shared_out_among_its_parts(hands, site):
    parts = "/".join(
        f"<span role=spinbutton contenteditable aria-label=Teil aria-valuemax={most}>00</span>"
        for most in (31, 12, 9999)
    )
    await hands.open(f"""<div role=group aria-label=Due onkeydown="const part = event.target; if (/^\\d$/.test(event.key))
        part.textContent = (part.textContent + event.key).slice(-part.ariaValueMax.length); return false">{parts}</div>
        <button onclick="tell($('div').textContent)">Send</button>""")
    assert "note:" not in await hands.on("Due", "type", text="2031-03-04")
    await hands.on("Send")
    await hands("fill", fields=[{"ref": await hands.ref("Due"), "value": "2032-11-30"}])
    await hands.on("Send")
    assert site.told == ["04/03/2031", "30/11/2032"]
