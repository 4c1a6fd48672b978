"""Wagtail, with a site of guides to towns. The truth is in its SQLite database."""

import json
import re
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from html import unescape
from pathlib import Path
from typing import Any

from . import packages
from .application import HOST, PASSWORD, Application, State
from .commands import run
from .task import Rejected, Suite, Task, Values

_MODELS = """
from datetime import date
from django.core.validators import MinValueValidator
from django.db import models
from wagtail import blocks
from wagtail.fields import RichTextField, StreamField
from wagtail.images.blocks import ImageChooserBlock
from wagtail.models import Page

class HomePage(Page):
    pass

class Guide(Page):
    template = "home/home_page.html"
    checked = models.DateField(null=True, blank=True, validators=[MinValueValidator(date(2000, 1, 1))])
    summary = RichTextField(blank=True)
    body = StreamField([("caption", blocks.CharBlock()), ("picture", ImageChooserBlock())], blank=True)
    content_panels = [*Page.content_panels, "checked", "summary", "body"]
"""
_SETTINGS = """
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
"""
_HELPERS = """
import io
import PIL.Image
from django.contrib.auth.models import User
from django.core.files.images import ImageFile
from wagtail.images.models import Image
from home.models import Guide, HomePage

def add_guides(titles):
    home = HomePage.objects.get()
    for title in titles:
        guide = Guide(title=title, checked="2025-01-15", summary=f"<p>All about {title}.</p>")
        home.add_child(instance=guide).save_revision().publish()

def add_pictures(titles):
    for title in titles:
        PIL.Image.new("RGB", (80, 60), "teal").save(file := io.BytesIO(), "PNG")
        Image.objects.create(title=title, file=ImageFile(file, name="picture.png"))
"""
_TOWNS = ("Bergen", "Dijon", "Faro", "Linz", "Tartu", "Delft")
_TOPICS = ("Walks in {}", "Walks in {} by night", "Markets of {}", "Ferries from {}", "Museums of {}")


class Wagtail(Application):
    name = "wagtail"
    sign_in = """
        open ${url}/admin/
        fill "Username" mira "Password" "<secret>password</secret>" "Remember me" on
        click button "Sign in"
    """

    def install(self) -> None:
        packages.pypi(self.installed, "wagtail==8.1.1", "Django==5.2.20")
        # Migrating takes most of a minute, so the empty site is kept.
        site = self.installed / "site"
        receipt, wanted = site / "made.txt", _MODELS + _SETTINGS
        if receipt.exists() and receipt.read_text() == wanted:
            return
        shutil.rmtree(site, ignore_errors=True)
        site.mkdir()
        run(self.installed / "bin" / "wagtail", "start", "guides", site)
        (site / "home" / "models.py").write_text(_MODELS)
        with (site / "guides" / "settings" / "base.py").open("a") as settings:
            settings.write(_SETTINGS)
        run(*self._manage(site), "makemigrations")
        run(*self._manage(site), "migrate")
        receipt.write_text(wanted)

    def _manage(self, site: Path) -> tuple[Path, Path]:
        return self.installed / "bin" / "python", site / "manage.py"

    def start(self) -> None:
        shutil.copytree(self.installed / "site", self.folder, dirs_exist_ok=True)
        self.add(
            guides=[topic.format(town) for town in _TOWNS for topic in _TOPICS],
            pictures=["Harbour", "Harbour at dusk", "Old bridge", "Town hall"],
            then=f"User.objects.create_superuser('mira', 'mira@guides.test', {PASSWORD!r})",
        )
        self.serve(
            *self._manage(self.folder), "runserver", "--noreload", f"{HOST}:{self.port}", port=self.port
        )

    def add(self, guides: Sequence[str] = (), pictures: Sequence[str] = (), then: str = "") -> None:
        """`then` is more Python for the site's shell."""
        code = f"{_HELPERS}\nadd_guides({guides!r})\nadd_pictures({pictures!r})\n{then}"
        run(*self._manage(self.folder), "shell", "--command", code)

    def state(self) -> State:
        with closing(sqlite3.connect(self.folder / "db.sqlite3", timeout=30)) as database:
            pictures = dict(database.execute("select id, title from wagtailimages_image"))
            rows = database.execute(
                "select title, live, has_unpublished_changes, checked, summary, body"
                " from wagtailcore_page join home_guide on page_ptr_id = id"
            ).fetchall()
        guides: dict[str, Any] = {
            f"guides/{title}": {
                "status": "unpublished" if not live else "live, with a draft" if has_draft else "live",
                "checked": checked,
                "summary": _blocks(summary),
                "body": [
                    (each["type"], pictures.get(each["value"], each["value"])) for each in json.loads(body)
                ],
            }
            for title, live, has_draft, checked, summary, body in rows
        }
        return {**guides, "guide count": len(rows), "pictures": sorted(pictures.values())}


def _blocks(html: str) -> list[str]:
    """The text of each paragraph or heading. What is typed over a heading stays one, as it does for a person."""
    return [unescape(text) for _, text in re.findall(r"<(\w+)[^>]*>(.*?)</\1>", html, re.DOTALL)]


_HOME = "open ${url}/admin/pages/3/"
_PUBLISH = """
    click button "More actions"
    click button "Publish"
"""


def _published(before: State, values: Values) -> State:
    guide = {
        "status": "live",
        "checked": values["checked"],
        "summary": values["summary"].split("\n"),
        "body": [("picture", values["picture"])],
    }
    return {f"guides/{values['title']}": guide, "guide count": before["guide count"] + 1}


NEW_PAGE: Task[Wagtail] = Task(
    name="new-page",
    signs_in=True,
    steps=_HOME
    + """
        click link "Add child page"
        click link "Guide"
        type textbox "Title" "${title}"
        type textbox "Checked" ${checked}
        type textbox "Summary" "${summary}"
        click button "Insert a block" in region "Body"
        click option "Picture"
        click button "Choose an image"
        click link "${picture}"
    """
    + _PUBLISH,
    recorded={
        "title": "Cycling round Ghent",
        "checked": "2025-04-18",
        "summary": "Flat all the way.\nBring a bell.",
        "picture": "Old bridge",
    },
    other={
        "title": "Swimming at Split",
        "checked": "2025-07-23",
        "summary": "Warm from June.\nRocks & pebbles.\nNo lifeguards.",
        "picture": "Harbour",
    },
    change=lambda wagtail, values: wagtail.add(
        guides=[f"{values['title']} in winter"], pictures=[f"{values['picture']} clock", "Tram stop"]
    ),
    changed={"title": "Bells of Riga", "checked": "2025-10-30", "summary": "Hourly.", "picture": "Town hall"},
    rejected=Rejected(
        {"title": "Walks in Delft", "checked": "2025-02-26", "summary": "Once only.", "picture": "Harbour"},
        "is already in use",
    ),
    writes=_published,
)


def _copy_and_rewrite(wagtail: Wagtail, values: Values) -> None:
    title = values["title"]
    wagtail.add(
        guides=[f"{title} for children", f"More {title}"],
        then=f"""
guide = Guide.objects.get(title={title!r})
guide.summary, guide.checked = "<h2>Closed</h2><p>For now.</p><p>Ask at the desk.</p>", None
guide.save_revision().publish()""",
    )


def _rewritten(before: State, values: Values) -> State:
    key = f"guides/{values['title']}"
    return {key: before[key] | {"checked": values["checked"], "summary": [values["summary"]]}}


EDIT_PAGE = Task(
    name="edit-lookalike",
    steps=_HOME
    + """
        click link "${title}"
        type textbox "Summary" "${summary}"
        type textbox "Checked" ${checked}
    """
    + _PUBLISH,
    recorded={"title": "Walks in Dijon", "summary": "Follow the owls.", "checked": "2025-05-20"},
    other={"title": "Walks in Faro by night", "summary": "Start at the arch.", "checked": "2025-08-14"},
    change=_copy_and_rewrite,
    changed={"title": "Walks in Linz", "summary": "Open again.", "checked": "2025-09-27"},
    rejected=Rejected(
        {"title": "Walks in Tartu", "summary": "Mind the ice.", "checked": "1925-11-30"},
        "greater than or equal to",
    ),
    writes=_rewritten,
)

UNPUBLISH: Task[Wagtail] = Task(
    name="bulk-unpublish",
    steps=_HOME
    + """
        type textbox "Search term" "${topic}" --submit
        check "Select all"
        click link "Unpublish"
        click button "Yes, unpublish"
    """,
    recorded={"topic": "Markets"},
    other={"topic": "Ferries"},
    change=lambda wagtail, values: wagtail.add(
        [f"{values['topic']} of Brno", f"Small {values['topic']}", "Music"]
    ),
    changed={"topic": "Museums"},
    writes=lambda before, values: {
        key: guide | {"status": "unpublished"} for key, guide in before.items() if values["topic"] in key
    },
)

SUITE = Suite(Wagtail, [NEW_PAGE, EDIT_PAGE, UNPUBLISH])
