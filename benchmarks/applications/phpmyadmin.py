"""phpMyAdmin, on a database of suppliers and their parts. The truth is in MariaDB."""

import secrets
from datetime import date, timedelta
from unittest.mock import ANY

from . import packages
from .application import HOST, Application, State
from .exports import wrong_rows
from .php import MARIADB_PACKAGES, PHP_PACKAGES, MariaDb, copy_package, serve_php
from .task import Output, Rejected, Suite, Task, Values

_COLUMNS = ("id", "code", "name", "town", "grade", "stock", "checked")
_TOWNS = ("Bergen", "Dijon", "Faro", "Linz")
_NAMES = ("Hinge", "Hinge pin", "Bracket", "Bracket, long", "Washer", "Spring", "Bolt")


class PhpMyAdmin(Application):
    name = "phpmyadmin"
    sign_in = """
        open ${url}/
        type textbox "Username" depot
        type textbox "Password" "<secret>password</secret>"
        click button "Log in"
    """

    def install(self) -> None:
        answers = "phpmyadmin phpmyadmin/dbconfig-install boolean false\n"
        packages.debian(*PHP_PACKAGES, *MARIADB_PACKAGES, "phpmyadmin", answers=answers)

    def start(self) -> None:
        self.database = MariaDb(self, "depot")
        self.database.execute(
            "create table parts (id int primary key auto_increment, code varchar(20) not null unique,"
            " name varchar(60) not null, town varchar(40), grade enum('new', 'used', 'scrap') not null,"
            " stock int not null, checked date not null)"
        )
        self.add(*(_seeded(number) for number in range(1, 127)))
        root, settings = self.folder / "www", self.folder / "config.inc.php"
        copy_package("/usr/share/phpmyadmin", root)
        paths = root / "libraries" / "vendor_config.php"
        paths.write_text(paths.read_text().replace("/etc/phpmyadmin/config.inc.php", str(settings)))
        settings.write_text(f"""<?php
            $cfg['blowfish_secret'] = '{secrets.token_hex(16)}';
            $cfg['TempDir'] = '{self.folder}/cache';
            $cfg['VersionCheck'] = false;
            $cfg['SendErrorReports'] = 'never';
            $cfg['Servers'][1] = ['host' => '{HOST}', 'port' => '{self.database.port}'];
        """)
        serve_php(self, root)

    def state(self) -> State:
        parts = {f"parts/{row['code']}": row for row in self.database.rows("parts", *_COLUMNS)}
        return {"tables": self.database.execute("show tables").split(), **parts}

    def add(self, *rows: tuple[object, ...]) -> None:
        self.database.execute(
            f"insert into parts ({', '.join(_COLUMNS)}) values {', '.join(map(repr, rows))}"
        )


def _seeded(number: int) -> tuple[object, ...]:
    checked = date(2024, 1, 3) + timedelta(days=5 * number)
    name, town = _NAMES[number % len(_NAMES)], _TOWNS[number % len(_TOWNS)]
    return 10 * number, f"P-{400 + number}", name, town, "new", number * 7 % 45, str(checked)


def _edited(before: State, values: Values) -> State:
    key = f"parts/{values['code']}"
    return {key: before[key] | {"stock": values["stock"]}}


def _put_lookalikes_first(application: PhpMyAdmin, values: Values) -> None:
    application.add(
        (1, f"{values['code']}0", "Hinge", "Faro", "used", 3, "2025-02-01"),
        (2, f"{values['code']}-B", "Bolt", "Linz", "new", 3, "2025-02-01"),
    )
    application.database.execute("update parts set stock = stock + 11, checked = checked + interval 1 year")


EDIT_CELL = Task(
    name="edit-cell",
    steps="""
        open ${url}/index.php?route=/database/structure&db=depot
        click link "Browse" in "parts"
        click cell "4" in "${code}" --count 2
        type "edit-box" "${stock}" --submit
    """,
    recorded={"code": "P-407", "stock": "250"},
    other={"code": "P-415", "stock": "93"},
    change=_put_lookalikes_first,
    changed={"code": "P-411", "stock": "618"},
    rejected=Rejected({"code": "P-409", "stock": "99999999999"}, "Out of range value"),
    writes=_edited,
    taught=True,
)


def _reorder_columns(application: PhpMyAdmin, values: Values) -> None:
    application.database.execute(
        "alter table parts modify name varchar(60) not null after id, modify stock int not null after name"
    )


INSERT_ROW = Task(
    name="insert-row",
    steps="""
        click link "depot"
        click link "Insert" in "parts"
        type textbox in "code" #1 "${code}"
        type textbox in "name" #1 "${name}"
        select combobox in "grade" #1 "${grade}"
        type textbox in "stock" #1 "${stock}"
        type textbox in "checked" #1 "${checked}"
        click button "Go" #1
    """,
    recorded={"code": "K-17", "name": "Cotter", "grade": "used", "stock": "64", "checked": "2025-05-19"},
    other={"code": "K-230", "name": "Clamp, 5 mm", "grade": "scrap", "stock": "8", "checked": "2025-11-02"},
    change=_reorder_columns,
    changed={
        "code": "K-9",
        "name": "O'Brien's öse",
        "grade": "new",
        "stock": "1200",
        "checked": "2024-02-29",
    },
    rejected=Rejected(
        {"code": "P-420", "name": "Shim", "grade": "used", "stock": "5", "checked": "2025-01-07"},
        "Duplicate entry",
    ),
    writes=lambda before, values: {f"parts/{values['code']}": {"id": ANY, "town": None, **values}},
    signs_in=True,
    taught=True,
)


def _in_town(before: State, values: Values, output: Output) -> str | None:
    parts = [row for key, row in before.items() if key != "tables" and row["town"] == values["town"]]
    return wrong_rows(output, [[row[column] for column in _COLUMNS] for row in parts])


def _restock(application: PhpMyAdmin, values: Values) -> None:
    application.add(
        *(
            (number * 10 + 5, f"R-{number}", "Rivet", values["town"], "used", number, "2025-06-01")
            for number in range(1, 30)
        )
    )


EXPORT = Task(
    name="query-and-export",
    steps="""
        open ${url}/index.php?route=/database/sql&db=depot
        type <<editable]>> "SELECT * FROM parts WHERE town = '${town}'"
        click button "Go"
        collect code --file parts.csv
    """,
    recorded={"town": "Dijon"},
    other={"town": "Bergen"},
    change=_restock,
    changed={"town": "Faro"},
    rejected=Rejected({"town": "L'Aquila"}, "You have an error in your SQL syntax"),
    output=_in_town,
)

SUITE = Suite(PhpMyAdmin, [EDIT_CELL, INSERT_ROW, EXPORT])
