"""An application that was not written for these tests: sign in, create, edit, search, delete, and replay."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.jobs.sites import django_admin
from tests.support.chat import call
from tests.support.snapshots import ref_in


@pytest.fixture
def admin(tmp_path):
    command = [sys.executable, "-P", django_admin.__file__, tmp_path / "django.db"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/admin/"
        finally:
            server.kill()


def replace_account(url):
    page = yield call("navigate", url=url)
    page = yield [
        call("type", ref=ref_in(page, "Username"), text="admin"),
        call("type", ref=ref_in(page, "Password"), text="<secret>admin</secret>"),
        call("click", ref=ref_in(page, 'button "Log in"')),
    ]
    page = yield call("click", ref=ref_in(page, 'link "Users"'))
    page = yield call("click", ref=ref_in(page, 'link "Add user"'))
    page = yield [
        call("type", ref=ref_in(page, "Username"), text="grace"),
        call("click", ref=ref_in(page, 'radio "Disabled"')),
        call("click", ref=ref_in(page, 'button "Save"')),
    ]
    assert "was added successfully" in page
    page = yield [
        call("type", ref=ref_in(page, "Last name"), text="Hopper"),
        call("click", ref=ref_in(page, 'checkbox "Staff status"')),
        call("select", ref=ref_in(page, 'listbox "Available groups'), values=["Editors"]),
        call("click", ref=ref_in(page, "Choose selected groups")),
        call("click", ref=ref_in(page, 'button "Save"')),
    ]
    assert "was changed successfully" in page
    page = yield call("type", ref=ref_in(page, 'textbox "Search'), text="grace", submit=True)
    page = yield [
        call("click", ref=ref_in(page, 'for an action - grace.old"')),
        call("select", ref=ref_in(page, 'combobox "Action'), values=["Delete selected users"]),
        call("click", ref=ref_in(page, 'button "Go"')),
    ]
    assert "Successfully deleted 1 user" in (yield call("click", ref=ref_in(page, "Yes, I’m sure")))
    yield call("done", result="Replaced the account.")


def test_the_agent_does_it_and_a_routine_does_it_again(cli, model, chat, admin, keep_secret, tmp_path):
    def accounts():
        with closing(sqlite3.connect(tmp_path / "django.db")) as database:
            return database.execute(
                """SELECT username, last_name, is_staff, auth_group.name FROM auth_user
                LEFT JOIN auth_user_groups ON user_id = auth_user.id LEFT JOIN auth_group ON group_id = auth_group.id
                WHERE username NOT LIKE 'clerk%' AND username != 'admin' ORDER BY username"""
            ).fetchall()

    keep_secret("admin", django_admin.PASSWORD)
    task = f"At {admin}, add grace (Hopper) as staff in Editors, and delete grace.old"
    model.finish(cli, replace_account(admin), task)
    grace = ("grace", "Hopper", 1, "Editors")
    assert accounts() == [grace, ("linus.old", "", 0, None)]

    saved = cli(
        "routine",
        "save",
        "last",
        "account",
        "--param=user=grace",
        "--param=name=Hopper",
        "--param=group=Editors",
    )
    assert saved.returncode == 0, saved.stderr
    asked = len(chat.requests)
    replay = ("routine", "run", "account", "--set=user=linus", "--set=name=Pauling", "--set=group=Auditors")
    summary = cli.json(*replay)
    assert (summary["status"], summary["error"], len(chat.requests)) == ("done", None, asked)
    assert accounts() == [grace, ("linus", "Pauling", 1, "Auditors")]
