"""Stand-ins for `op` and `bw`. Run as a program, this file is either. It refuses any flag that they would."""

import json
import os
import re
import subprocess
import sys
import time
import unicodedata

PASSWORD = 'tr0ub4dor "& é/+ horse'
KEY = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"
SESSION = "c2Vzc2lvbi10b2tlbi1vZi10aGUtdmF1bHQ="
VAULT_ID = "v" * 26


def login(title, password=PASSWORD, **more):
    return {"title": title, "password": password, "username": "ann@corp.test", **more}


def op_id(number):
    return f"{number:026}"


def bw_id(number):
    return f"{number:08}-aaaa-4bbb-8ccc-dddddddddddd"


class Managers:
    """Both hold the same items, and are unlocked by the caller's variables."""

    def __init__(self, folder, monkeypatch):
        self.folder, self._monkeypatch = folder, monkeypatch
        folder.mkdir()
        for name in ("op", "bw"):
            (folder / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" -IS "{__file__}" "$0" "$@"\n')
            (folder / name).chmod(0o755)
        (folder / "calls").touch()
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        self.hold(login("Wiki", totp=KEY))
        self.unlock()

    def hold(self, *items, fault=None, daemon=False):
        """A `daemon` outlives the command, and keeps its output open until `approve`."""
        (self.folder / "items").write_text(json.dumps({"items": items, "fault": fault, "daemon": daemon}))

    def approve(self):
        (self.folder / "approved").touch()

    def unlock(self):
        for name in ("BW_SESSION", "OP_SESSION_corp"):
            self._monkeypatch.setenv(name, SESSION)

    def lock(self):
        for name in ("BW_SESSION", "OP_SESSION_corp"):
            self._monkeypatch.delenv(name)

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().split("\n")[:-1]]


def _op(words, items):
    def fail(message):
        sys.exit(f"[ERROR] 2026/01/02 03:04:05 {message}")

    flags = dict(word.partition("=")[::2] for word in words if word.startswith("-"))
    if unknown := flags.keys() - {"--vault", "--format", "--reveal"}:
        fail(f"unknown flag: {unknown.pop()}")
    noun, verb, wanted = (word for word in words if not word.startswith("-"))
    assert (noun, verb, flags["--format"]) == ("item", "get", "json")
    if SESSION not in (os.getenv("OP_SESSION_corp"), os.getenv("OP_SERVICE_ACCOUNT_TOKEN")):  # noqa: SIM112
        fail("You are not currently signed in. Please run `op signin --help` for instructions")
    if os.getenv("OP_SERVICE_ACCOUNT_TOKEN") and "--vault" not in flags:
        fail("a vault query must be provided when this command is called by a service account.")
    if flags.get("--vault", "Work") not in ("Work", VAULT_ID):
        fail(f'"{flags["--vault"]}" isn\'t a vault in this account. Specify the vault with its ID or name.')
    found = [(op_id(n), each) for n, each in items if wanted.lower() in (op_id(n), each["title"].lower())]
    if not found:
        fail(f'"{wanted}" isn\'t an item. Specify the item with its UUID, name, or domain.')
    if len(found) > 1:
        lines = "".join(f'\n\t* for the item "{each["title"]}" in vault Work: {id_}' for id_, each in found)
        fail(f'More than one item matches "{wanted}". Try again and specify the item by its ID:{lines}')
    [(item_id, item)] = found
    fields = [
        {"id": "username", "type": "STRING", "purpose": "USERNAME", "label": "username"},
        {"id": "password", "type": "CONCEALED", "purpose": "PASSWORD", "label": "password"},
        {"id": "totp", "type": "OTP", "label": "one-time password", "totp": "000000"},
        {"id": "pin", "type": "CONCEALED", "label": "Card PIN", "section": {"id": "s1", "label": "More"}},
    ]
    for each in fields:
        if value := item.get(each["id"]):
            each["value"] = f"otpauth://totp/Wiki?secret={value}" if each["type"] == "OTP" else value
    return {
        "id": item_id,
        "title": item["title"],
        "vault": {"id": VAULT_ID, "name": "Work"},
        "fields": fields,
    }


def _bw(words, items):
    if os.getenv("BW_SESSION") != SESSION:
        if "--nointeraction" not in words:
            time.sleep(600)  # it asks for the master password
        sys.exit("Vault is locked.")
    listed = [
        {
            "id": bw_id(n),
            "name": each["title"],
            "deletedDate": each.get("deleted"),
            "login": {name: each.get(name) for name in ("username", "password", "totp")},
        }
        for n, each in items
    ]
    match [word for word in words if word != "--nointeraction"]:
        case ["get", "item", wanted]:
            answer = next((each for each in listed if each["id"] == wanted), None) or sys.exit("Not found.")
        case ["list", "items", search] if search.startswith("--search="):
            bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", search[9:].lower()))
            answer = [each for each in listed if bare in each["name"].lower()]
        case ["list", "items"]:
            answer = listed
        case _:
            sys.exit("error: unknown option")
    return {"success": True, "data": answer} if os.getenv("BW_RESPONSE") else answer


if __name__ == "__main__":
    home, program = os.path.split(sys.argv[1])
    with open(f"{home}/calls", "a") as calls, open(f"{home}/items") as held:  # noqa: PTH123
        if (state := json.load(held))["daemon"]:
            waiting = 'while [ -d "$0" ] && [ ! -e "$0/approved" ]; do sleep 0.05; done'
            subprocess.Popen(["/bin/sh", "-c", waiting, home], start_new_session=True)
        print(json.dumps({"words": sys.argv[2:], "variables": [*os.environ], "pid": os.getpid()}), file=calls)
    while state["fault"] == "prompt" and not os.access(f"{home}/approved", os.F_OK):
        time.sleep(0.02)
    match state["fault"]:
        case "crash":
            print(PASSWORD)
            sys.exit(f"panic: {PASSWORD}")
        case "flood":
            while True:
                print("[" * 100_000)
        case "garbage":
            print(json.dumps({"password": PASSWORD}))
        case _:
            print(json.dumps({"op": _op, "bw": _bw}[program](sys.argv[2:], [*enumerate(state["items"])])))
