"""Streamlit, running a small booking desk. The truth is the file that its script writes."""

import json

from . import packages
from .application import HOST, Application, State
from .exports import wrong_file
from .task import Output, Rejected, Suite, Task, Values

_SCRIPT = """
import json, pathlib, time
import streamlit as st

data = json.loads(pathlib.Path("data.json").read_text())
booking, usage = st.tabs(["Booking", "Usage"])
with booking, st.form("booking"):
    made = {
        "guest": st.text_input("Guest"),
        "room": st.selectbox("Room", data["rooms"]),
        "extras": st.multiselect("Extras", data["extras"], data["extras"][0]),
        "seats": st.slider("Seats", 0, 60, 4),
        "day": str(st.date_input("Day", "2026-02-02")),
    }
    if st.form_submit_button("Book"):
        if made["seats"] > 50:
            st.error("No room holds more than 50.")
        else:
            with open("bookings.jsonl", "a") as file:
                print(json.dumps(made), file=file)
            st.success(f"Booked for {made['guest']}.")
with usage:
    floor = st.selectbox("Floor", data["usage"])
    time.sleep(floor != next(iter(data["usage"])))  # a slow query, while the earlier file is still on offer
    st.download_button("Download hours", data["usage"][floor], "hours.csv")
"""


class Streamlit(Application):
    name = "streamlit"

    def install(self) -> None:
        packages.pypi(self.installed, "streamlit==1.69.0")

    def start(self) -> None:
        (self.folder / "desk.py").write_text(_SCRIPT)
        (self.folder / "bookings.jsonl").touch()
        self.rooms = [f"Room {number}" for number in range(1, 151)]
        self.extras = ["coffee", "screen", "screen, large", "lunch"]
        self.usage = {
            floor: f"floor,hours\n{floor},{len(floor) * 9}\n" for floor in ("Ground", "Attic", "Cellar")
        }
        self.store()
        self.serve(
            self.installed / "bin" / "streamlit",
            "run",
            "desk.py",
            f"--server.address={HOST}",
            f"--server.port={self.port}",
            "--server.headless=true",
            "--server.fileWatcherType=none",
            "--browser.gatherUsageStats=false",
            port=self.port,
            env={"HOME": str(self.folder)},
        )

    def store(self) -> None:
        data = {"rooms": self.rooms, "extras": self.extras, "usage": self.usage}
        (self.folder / "data.json").write_text(json.dumps(data))

    def state(self) -> State:
        bookings = [json.loads(line) for line in (self.folder / "bookings.jsonl").read_text().splitlines()]
        return {"bookings": bookings, "usage": json.loads((self.folder / "data.json").read_text())["usage"]}


_START = """
    open ${url}/
    wait Guest --seconds 60
"""


def _booked(before: State, values: Values) -> State:
    booking = {key: values[key] for key in ("guest", "room", "day")}
    return {
        "bookings": [
            *before["bookings"],
            booking | {"extras": [values["extra"]], "seats": int(values["seats"])},
        ]
    }


def _change_choices(desk: Streamlit, values: Values) -> None:
    desk.rooms = [f"{values['room']} annex", *reversed(desk.rooms)]
    desk.extras = ["tea", f"{values['extra']} box", *desk.extras]
    desk.store()


BOOK = Task(
    name="fill-form",
    steps=_START
    + """
        type textbox "Guest" "${guest}"
        select combobox "Room" "${room}"
        select combobox "Extras" "${extra}"
        type slider "Seats" ${seats}
        type "Day" ${day}
        click button "Book"
    """,
    recorded={
        "guest": "Ines Vale",
        "room": "Room 120",
        "extra": "screen",
        "seats": "17",
        "day": "2026-03-19",
    },
    other={
        "guest": "Olaf Berg",
        "room": "Room 9",
        "extra": "screen, large",
        "seats": "42",
        "day": "2026-11-23",
    },
    change=_change_choices,
    changed={"guest": "Pia Roth", "room": "Room 14", "extra": "lunch", "seats": "8", "day": "2027-01-28"},
    rejected=Rejected(
        {"guest": "Ugo Neri", "room": "Room 3", "extra": "lunch", "seats": "55", "day": "2026-05-15"},
        "No room holds more than 50",
    ),
    writes=_booked,
)


def _add_floors(desk: Streamlit, values: Values) -> None:
    floors = (f"{values['floor']} west", values["floor"])
    desk.usage = {floor: f"floor,hours\n{floor},{len(floor)}\n" for floor in floors} | desk.usage
    desk.store()


def _hours(before: State, values: Values, output: Output) -> str | None:
    return wrong_file(output, before["usage"][values["floor"]].encode())


DOWNLOAD = Task(
    name="filter-and-download",
    steps=_START
    + """
        click tab "Usage"
        select combobox "Floor" "${floor}"
        click button "Download hours"
    """,
    recorded={"floor": "Attic"},
    other={"floor": "Cellar"},
    change=_add_floors,
    changed={"floor": "Roof"},
    output=_hours,
)

SUITE = Suite(Streamlit, [BOOK, DOWNLOAD])
