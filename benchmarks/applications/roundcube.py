"""Roundcube, with Dovecot for the mailbox and a server that keeps what is sent. The truth is in two Maildirs."""

import grp
import os
import pwd
import secrets
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.utils import make_msgid
from mailbox import Maildir
from pathlib import Path
from typing import Any
from unittest.mock import ANY

from bs4 import BeautifulSoup

from . import packages
from .application import HOST, PASSWORD, Application, State, free_port
from .commands import run
from .exports import wrong_file, wrong_rows
from .php import PHP_PACKAGES, serve_php
from .task import Output, Rejected, Suite, Task, Values

_FOLDERS = ("Sent", "Drafts", "Trash", "Orders", "Orders 2024", "Reading", "Travel")
_SENDERS = (
    ("Harbour Freight", "Delivery note DN-{}"),
    ("Rail Desk", "Booking {} confirmed"),
    ("Mina Okafor", "Minutes of meeting {}"),
    ("Trade Bulletin", "Bulletin {}"),
    ("Paper Mill", "Order {} shipped"),
)


class Roundcube(Application):
    name = "roundcube"
    sign_in = """
        open ${url}/
        type textbox "Username" ines
        type textbox "Password" "<secret>password</secret>"
        click button "Login"
    """

    def install(self) -> None:
        answers = "roundcube-core roundcube/dbconfig-install boolean false\n"
        packages.debian(
            *PHP_PACKAGES, "roundcube-sqlite3", "roundcube-core", "dovecot-imapd", answers=answers
        )
        packages.pypi(self.installed, "aiosmtpd==1.4.6")

    def start(self) -> None:
        # Dovecot will not handle mail as root.
        self._owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        self._inbox = self.folder / "mail"
        self._received = 0
        for name in _FOLDERS:
            Maildir(self._inbox).add_folder(name)
        (self._inbox / "subscriptions").write_text("".join(f"{name}\n" for name in _FOLDERS))
        run("chown", "--recursive", self._owner.pw_name, self._inbox)
        for number in range(501, 569):
            sender, subject = _SENDERS[number % len(_SENDERS)]
            self.receive(sender, subject.format(number))
        for number in range(101, 158):
            self.receive("River Times", f"Issue {number}", "Reading")
        self._start_webmail(self._start_imap(), self._start_smtp())

    def receive(self, sender: str, subject: str, folder: str = "", flags: str = "") -> None:
        """A delivery note has itself attached."""
        self._received += 1
        message = EmailMessage()
        message["From"] = f"{sender} <{sender.lower().replace(' ', '.')}@example.test>"
        message["To"], message["Subject"] = "ines@example.test", subject
        message["Date"] = datetime(2025, 3, 3, 8, tzinfo=UTC) + timedelta(hours=13 * self._received)
        message["Message-ID"] = make_msgid(domain="example.test")
        message.set_content(f"Dear Ines,\n\nPlease note: {subject}.\n")
        if "Delivery note" in subject:
            content = f"{subject}\npallets,{self._received}\n".encode()
            message.add_attachment(
                content, maintype="text", subtype="csv", filename=f"{subject.split()[-1]}.csv"
            )
        place = self._inbox / f".{folder}" if folder else self._inbox
        path = place / "new" / Maildir(place).add(message)
        shutil.chown(path.rename(place / "cur" / f"{path.name}:2,{flags}"), self._owner.pw_uid)

    def state(self) -> State:
        """Mail by its folder and subject. What left for other people is in the folder `outgoing`."""
        folders = {"Inbox": self._inbox, "outgoing": self.folder / "outgoing"}
        found: dict[str, Any] = {}
        for name, folder in (folders | {name: self._inbox / f".{name}" for name in _FOLDERS}).items():
            for path in sorted([*folder.glob("new/*"), *folder.glob("cur/*")]):
                record = _record(path)
                key = f"{name}/{record['subject']}"
                found[f"{key}, again: {path.name.partition(':')[0]}" if key in found else key] = record
        return found

    def _start_imap(self) -> int:
        port, settings = free_port(), self.folder / "dovecot.conf"
        user, group = self._owner.pw_name, grp.getgrgid(self._owner.pw_gid).gr_name
        settings.write_text(f"""
            protocols = imap
            listen = {HOST}
            ssl = no
            base_dir = {self.folder}/dovecot
            state_dir = {self.folder}/dovecot
            log_path = /dev/stderr
            default_internal_user = {user}
            default_internal_group = {group}
            default_login_user = {user}
            mail_location = maildir:{self._inbox}
            mail_uid = {user}
            mail_gid = {group}
            passdb {{
              driver = static
              args = password={PASSWORD}
            }}
            service anvil {{
              chroot =
            }}
            service imap-login {{
              chroot =
              inet_listener imap {{
                port = {port}
              }}
            }}
        """)
        self.serve("/usr/sbin/dovecot", "-F", "-c", settings, port=port)
        return port

    def _start_smtp(self) -> int:
        port, keeper = free_port(), ("--class", "aiosmtpd.handlers.Mailbox", self.folder / "outgoing")
        self.serve(
            self.installed / "bin" / "aiosmtpd", "--nosetuid", f"--listen={HOST}:{port}", *keeper, port=port
        )
        return port

    def _start_webmail(self, imap: int, smtp: int) -> None:
        settings, database = self.folder / "settings", self.folder / "roundcube.db"
        settings.mkdir()
        shutil.copy("/etc/roundcube/defaults.inc.php", settings)
        with closing(sqlite3.connect(database)) as connection:
            connection.executescript(Path("/usr/share/roundcube/SQL/sqlite.initial.sql").read_text())
        (settings / "config.inc.php").write_text(f"""<?php
            $config['db_dsnw'] = 'sqlite:///{database}';
            $config['imap_host'] = '{HOST}:{imap}';
            $config['smtp_host'] = '{HOST}:{smtp}';
            $config['smtp_user'] = $config['smtp_pass'] = '';
            $config['mail_domain'] = 'example.test';
            $config['des_key'] = '{secrets.token_hex(12)}';
            $config['temp_dir'] = $config['log_dir'] = '{self.folder}';
            $config['session_lifetime'] = 120;
            $config['enable_spellcheck'] = false;
        """)
        serve_php(self, Path("/var/lib/roundcube/public_html"), {"ROUNDCUBE_CONFIG_DIR": f"{settings}/"})


def _record(path: Path) -> dict[str, Any]:
    message = message_from_bytes(path.read_bytes(), policy=policy.default)
    html = message.get_body(("html",))
    body = BeautifulSoup(html.get_content() if html else "", "html.parser")
    for line_break in body.find_all("br"):
        line_break.replace_with("\n")
    lines = [line.strip() for each in body.find_all("p") for line in each.get_text().splitlines()]
    return {
        "subject": str(message["Subject"]),
        "from": message["From"].addresses[0].display_name,
        "to": str(message["X-RcptTo"] or message["To"]),
        "flags": path.name.partition(":2,")[2],
        "lines": [line.replace("\xa0", " ") for line in lines if line],
        "bold": [each.get_text() for each in body.find_all("strong")],
        "attachments": {
            each.get_filename(): each.get_payload(decode=True) for each in message.iter_attachments()
        },
    }


def _in_folder(state: State, folder: str) -> list[dict[str, Any]]:
    return [message for key, message in state.items() if key.startswith(f"{folder}/")]


def _listed(before: State, values: Values, output: Output) -> str | None:
    return wrong_rows(
        output, [(each["subject"], each["from"]) for each in _in_folder(before, values["folder"])]
    )


def _fill_folder(application: Roundcube, values: Values) -> None:
    for number in range(1, 104):
        application.receive(
            "Rope Works", f"Receipt {number % 100}", values["folder"], ("", "S", "FRS")[number % 3]
        )


EXPORT = Task(
    name="export-folder",
    steps="""
        click <<treeitem "${folder}>>
        collect "Issue 157" --file mail.csv
    """,
    recorded={"folder": "Reading"},
    other={"folder": "Inbox"},
    change=_fill_folder,
    changed={"folder": "Orders"},
    output=_listed,
    signs_in=True,
)

_UPLOADS = {"crates.csv": b"crates,12\n", "route.txt": b"By the north quay.\n", "weights.csv": b"kg\n310\n"}


def _sent(before: State, values: Values) -> State:
    message = {
        "subject": values["subject"],
        "from": ANY,
        "to": values["to"],
        "lines": [f"Dear {values['name']},", "The papers are attached. Please answer today."],
        "bold": ["answer today"],
        "attachments": {values["file"]: _UPLOADS[values["file"]]},
    }
    return {
        f"{folder}/{values['subject']}": message | {"flags": flags}
        for folder, flags in (("outgoing", ""), ("Sent", "S"))
    }


def _receive_replies(application: Roundcube, values: Values) -> None:
    for subject in (f"Re: {values['subject']}", "Compose", "Send"):
        application.receive(values["name"], subject)


SEND = Task(
    name="send-html-mail",
    steps="""
        open ${url}/?_task=mail&_mbox=INBOX
        click button "Compose"
        type combobox "To" "${to}"
        type textbox "Subject" "${subject}"
        click link "HTML"
        type <<hint=tinymce>> "Dear ${name},\\nThe papers are attached. Please answer today."
        select_text "answer today"
        click button "Bold"
        upload button "Attach a file" "${file}"
        click button "Send"
    """,
    recorded={"to": "t.berg@example.test", "subject": "Load list", "name": "Tove", "file": "crates.csv"},
    other={
        "to": "office@example.test",
        "subject": "Way in & parking",
        "name": "Mr Adeyemi",
        "file": "route.txt",
    },
    change=_receive_replies,
    changed={
        "to": "j.roy@example.test",
        "subject": "Gewichte für März",
        "name": "Jules",
        "file": "weights.csv",
    },
    rejected=Rejected(
        {"to": "kim@example..test", "subject": "Second try", "name": "Kim", "file": "route.txt"},
        "Please enter at least one recipient",
    ),
    writes=_sent,
    uploads=_UPLOADS,
)


def _opened(before: State, values: Values) -> State:
    key = f"Inbox/Delivery note {values['note']}"
    return {key: before[key] | {"flags": "S"}}


def _attached(before: State, values: Values, output: Output) -> str | None:
    return wrong_file(
        output, before[f"Inbox/Delivery note {values['note']}"]["attachments"][f"{values['note']}.csv"]
    )


def _receive_lookalikes(application: Roundcube, values: Values) -> None:
    for subject in ("Delivery note {}0", "Re: Delivery note {}", "Delivery note {}-B"):
        application.receive("Harbour Freight", subject.format(values["note"]))


DOWNLOAD = Task(
    name="download-attachment",
    steps="""
        open ${url}/?_task=mail&_mbox=INBOX
        click link "Delivery note ${note}"
        click link "Options" in "Attachments"
        click menuitem "Download"
    """,
    recorded={"note": "DN-565"},
    other={"note": "DN-540"},
    change=_receive_lookalikes,
    changed={"note": "DN-555"},
    writes=_opened,
    output=_attached,
    taught=True,
)


def _moved(before: State, values: Values) -> State:
    found = [
        each for each in _in_folder(before, "Inbox") if values["words"] in f"{each['from']} {each['subject']}"
    ]
    gone = {f"Inbox/{each['subject']}": None for each in found}
    return gone | {f"{values['folder']}/{each['subject']}": each for each in found}


def _receive_more(application: Roundcube, values: Values) -> None:
    for number in range(900, 904):
        application.receive("Mina Okafor", f"Minutes of meeting {number}")
        application.receive("Mina Okafor", f"Agenda of meeting {number}")
    application.receive("Paper Mill", "Price list", values["folder"])


MOVE = Task(
    name="search-and-move",
    steps="""
        open ${url}/?_task=mail&_mbox=INBOX
        type textbox "Search terms" "${words}" --submit
        click menuitem "Select"
        click menuitem "All"
        click menuitem "More"
        click menuitem "Move to..."
        click link "${folder}" in tooltip
    """,
    recorded={"words": "Booking", "folder": "Travel"},
    other={"words": "shipped", "folder": "Orders"},
    change=_receive_more,
    changed={"words": "Minutes", "folder": "Orders 2024"},
    rejected=Rejected({"words": "Zeppelin", "folder": "Reading"}, "Search returned no matches"),
    writes=_moved,
)

SUITE = Suite(Roundcube, [EXPORT, SEND, DOWNLOAD, MOVE])
