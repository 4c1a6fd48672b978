"""Installing the extension, finding the broken part, and removing it."""

import asyncio
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from browser_workbench.browsers import discovery
from browser_workbench.browsers.extension import package, registration
from browser_workbench.protocol.browsers import OLDEST_CHROME
from browser_workbench.service.caller import current_environment
from browser_workbench.util.bundled import bundled
from browser_workbench.util.version import __version__
from tests.support.cli import BROWSER
from tests.support.running import install
from tests.support.users_chrome import UsersChrome
from tests.support.waiting import until
from tests.support.workbench import workbench

MANIFEST = f"NativeMessagingHosts/{registration.HOST_NAME}.json"


def faults(cli):
    done = cli("extension", "status", "--json")
    told = json.loads(done.stdout)
    assert done.returncode == (0 if told["connected"] else 2)
    return {each["check"]: each["text"] for each in told["checks"] if each["level"] != "ok"}


def test_it_is_registered_with_each_browser_found_and_removed_again(cli, tmp_path):
    config = Path(os.environ["XDG_CONFIG_HOME"])
    refused = cli("extension", "install")
    assert refused.returncode == 2 and "Open yours once" in refused.stderr
    for folder in (
        config / "google-chrome",
        config / "BraveSoftware/Brave-Browser",
        Path.home() / "snap/chromium/common/chromium",
    ):
        install(folder)
    assert "32 letters" in cli("extension", "install", "--id", "nope").stderr
    cli("extension", "install", "--id", "a" * 32)
    told = cli.json("extension", "install")
    assert told["browsers"] == ["Chrome", "Brave"] and "sandbox" in told["skipped"][0]
    assert json.loads(Path(told["folder"], "manifest.json").read_text())["version"] == __version__
    manifest = json.loads((config / "google-chrome" / MANIFEST).read_text())
    assert manifest["allowed_origins"] == sorted(
        f"chrome-extension://{each}/" for each in ("a" * 32, package.extension_id())
    )
    assert Path(manifest["path"]).parent.stat().st_mode & 0o077 == 0
    assert "Load unpacked" in cli("extension", "install").stdout
    assert "are gone" in cli("extension", "uninstall").stdout
    assert not list(config.rglob("*.host.json")) and not Path(told["folder"]).exists()
    assert "not installed" in cli("extension", "uninstall").stdout


def test_status_names_the_broken_part(cli, tmp_path):
    assert list(faults(cli)) == ["files"]
    install(folder := Path(os.environ["XDG_CONFIG_HOME"]) / "chromium")
    cli("extension", "install")
    assert "No profile has connected yet" in faults(cli)["link"]
    subprocess.run(
        [BROWSER, "extension", "install"],
        env=os.environ | {"BROWSER_WORKBENCH_STATE_DIR": str(tmp_path / "elsewhere")},
        check=True,
        capture_output=True,
    )
    assert f"another state folder, {tmp_path / 'elsewhere'}" in faults(cli)["registration"]
    (folder / MANIFEST).unlink()
    shutil.rmtree(tmp_path / "state/extension")
    registration.host_script(tmp_path / "state").write_text("#!/bin/sh\nexec /gone/python\n")
    found = faults(cli)
    assert "does not know" in found["registration"] and "missing" in found["files"]
    assert "/gone/python" in found["native host"]
    doctor = {each["check"]: each for each in cli.json("doctor")}["extension"]
    assert "Native host: It does not start" in doctor["text"]
    cli("extension", "install")
    assert list(faults(cli)) == ["link"]


async def test_status_follows_the_browser_and_the_socket_is_private(chrome, cli):
    assert await asyncio.to_thread(faults, cli) == {}
    (link,) = chrome.setup.connected()
    assert (link.profile, link.name, link.socket.stat().st_mode & 0o077) == ("chromium/Default", "Me", 0)
    assert (
        "through the extension: it works"
        in (await asyncio.to_thread(cli, "connect", "--browser", "local")).stdout
    )
    await chrome.stop()
    await until(lambda: not chrome.setup.connected())
    assert "is not running" in faults(cli)["link"]


async def test_the_workbenchs_set_up_waits_for_it_to_connect(chromium, tmp_path):
    async with UsersChrome(chromium) as chrome, workbench(tmp_path) as bench:
        chrome.setup.uninstall()
        await bench.enter("/browser local")
        await bench.sees("The extension", "recommended")
        await bench.press("enter")
        await bench.sees("Load unpacked", "Waiting for the extension")
        await chrome.start()
        await bench.until(
            lambda: (bench.app.options.browser, bench.app.options.profile) == ("local", "chromium/Default")
        )
        await bench.enter("/extension")
        await bench.sees("is connected", "Add another profile")


def test_the_zip_is_what_the_store_takes(cli, tmp_path):
    assert cli("extension", "zip", "store.zip").returncode == 0
    with zipfile.ZipFile(tmp_path / "work/store.zip") as archive:
        manifest, names = json.loads(archive.read("manifest.json")), set(archive.namelist())
    assert (
        "key" not in manifest and len(manifest["description"]) <= 132 and manifest["version"] == __version__
    )
    assert {*manifest["icons"].values(), manifest["background"]["service_worker"], "popup.html"} <= names
    assert not any(name.endswith((".ts", "tsconfig.json")) for name in names)
    assert "Choose another path" in cli("extension", "zip", "no/such/folder.zip").stderr


def test_both_sides_name_the_same_host_protocol_and_oldest_chrome():
    link = (bundled("extension") / "link.js").read_text()
    assert f'"{registration.HOST_NAME}"' in link and f"PROTOCOL = {package.PROTOCOL};" in link
    assert package._manifest()["minimum_chrome_version"] == str(OLDEST_CHROME)


def test_on_macos_brave_reads_chromes_folder_and_a_denied_one_names_full_disk_access(monkeypatch):
    support = Path.home() / "Library/Application Support"
    install(support / "BraveSoftware/Brave-Browser")
    (brave,) = discovery.installations(current_environment(), "darwin")
    assert support / "Google/Chrome" / MANIFEST in registration.manifests_of(brave, "darwin")

    def denied(path):
        raise PermissionError(1, "Operation not permitted") if "Brave" in str(path) else FileNotFoundError

    monkeypatch.setattr(Path, "read_bytes", denied)
    found = discovery.installations(current_environment(), "darwin")
    monkeypatch.setattr(discovery, "installations", lambda _: found)
    monkeypatch.setattr(discovery.sys, "platform", "darwin")
    with pytest.raises(discovery.BrowserError, match="give your terminal Full Disk Access"):
        discovery.chosen_profile("", current_environment())
