"""A Chromium that has a temporary folder of its own and cannot reach the home's hidden folders, as a snap."""

import shutil
import subprocess
from pathlib import Path

import pytest

from browser_workbench.browsers.launcher import TempFolder, orphaned_temp_folders
from browser_workbench.browsers.profiles import ManagedProfiles
from browser_workbench.browsers.snaps import shared_folder, snap_of
from browser_workbench.session.runtime import Runtime
from browser_workbench.util.errors import UsageError
from tests.support.running import RunningChromium
from tests.support.site import Answer
from tests.support.waiting import until

# The home is inside the temporary folder, so it is held open while that is covered.
CONFINED = """#!/bin/sh
[ -n "$CONFINED" ] || CONFINED=1 exec unshare -rm sh -c "$(cat "$0")" sh "$@"
set -e
exec 7<"$HOME"
mount -t tmpfs tmpfs /tmp
mkdir -p "$HOME"
{home}
exec 7<&-
cd /
export TMPDIR=/tmp XDG_CONFIG_HOME=/tmp/config XDG_CACHE_HOME=/tmp/cache XDG_DATA_HOME=/tmp/data
{chromium}
"""
SHARE_HOME = """mount --no-canonicalize --bind /proc/self/fd/7 "$HOME"
for hidden in "$HOME"/.[!.]*/; do [ ! -d "$hidden" ] || mount -t tmpfs -o ro tmpfs "$hidden"; done"""
FILES = """<a href=/file>Get</a><input type=file multiple aria-label=Papers
  onchange="Promise.all([...this.files].map(async (file) => `${file.name}: ${await file.text()}`)).then(tell)">"""


@pytest.fixture
def confine(chromium, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("this machine allows no mount namespace")
    if not tmp_path.is_relative_to("/tmp"):
        pytest.skip("the tests' files are not in /tmp")
    (Path.home() / ".local").mkdir(parents=True)

    def wrapper(*, shares_home=True):
        script = CONFINED.format(home=SHARE_HOME * shares_home, chromium=Path(chromium).read_text())
        (path := tmp_path / "confined").write_text(script)
        path.chmod(0o755)
        return str(path)

    return wrapper


async def files_cross(task, site, tmp_path):
    site.routes["/file"] = Answer("sums", headers={"Content-Disposition": "attachment; filename=May.csv"})
    papers = [tmp_path / "work/outside.txt", Path.home() / ".local/hidden.txt", Path.home() / "plain.txt"]
    for paper in papers:
        paper.write_text(paper.stem)
    await task.open(FILES)
    await task.on("Papers", "upload", paths=[*map(str, papers)])
    assert await until(lambda: site.told, 30) == [[f"{paper.name}: {paper.stem}" for paper in papers]]
    await task.on("Get")
    await task.held.close()
    assert [path.read_text() for path in (tmp_path / "output").glob("*/May.csv")] == ["sums"]


@pytest.mark.parametrize("shares_home", [True, False])
async def test_downloads_and_uploads_cross_and_nothing_is_left(start, confine, site, tmp_path, shares_home):
    task = await start(chromium=confine(shares_home=shares_home), allow=["files"])
    await files_cross(task, site, tmp_path)
    assert task.pages.connected.context.browser.is_snap == shares_home
    await task.runtime.browsers.close()
    assert list(shared_folder("chromium", Path.home()).iterdir()) == []


async def test_files_cross_to_the_users_own_snap(start, confine, site, tmp_path):
    with RunningChromium(confine(), Path.home() / "snap/chromium/common/chromium") as theirs:
        await files_cross(await start(cdp=theirs.http, allow=["files"]), site, tmp_path)


async def test_a_profile_moves_to_where_the_snap_can_keep_it(start, confine, chromium, site):
    state, snap = Path.home() / ".local/state", confine()
    url = site.page(
        "<script>tell(document.cookie); document.cookie = `visits=${document.cookie.length}`</script>"
    )
    for executable in (chromium, snap, snap, chromium):
        async with Runtime.open(state) as runtime:
            await (await start(on=runtime, chromium=executable, profile="shop"))("navigate", url=url)
    assert site.told == ["", "visits=0", "visits=8", "visits=8"]
    profiles = ManagedProfiles(state)
    assert [profile.name for profile in await profiles.list()] == ["shop"]
    await profiles.delete("shop")
    assert await profiles.list() == [] and not list(shared_folder("chromium", Path.home()).glob("profiles/*"))


async def test_a_profile_that_cannot_be_kept_is_refused(start, confine):
    with pytest.raises(UsageError, match="cannot keep a profile"):
        await (await start(chromium=confine(shares_home=False), profile="shop"))("observe")


def test_a_snap_is_known_by_its_link_or_by_ubuntus_script(tmp_path, chromium):
    (tmp_path / "snap").touch()
    (tmp_path / "brave").symlink_to(tmp_path / "snap")
    (tmp_path / "brave-browser").symlink_to("brave")
    (tmp_path / "chromium-browser").write_text('#!/bin/sh\nexec /snap/bin/chromium "$@"\n')
    found = [
        snap_of(str(tmp_path / name)) for name in ("brave", "brave-browser", "chromium-browser", chromium)
    ]
    assert found == ["brave", "brave", "chromium", None]


def test_what_a_dead_process_left_with_a_snap_is_found():
    dead = TempFolder(shared_folder("chromium", Path.home()))
    dead._lock.release()
    assert dead.path in orphaned_temp_folders(Path.home())
