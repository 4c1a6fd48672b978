"""WordPress, with a club's news. The truth is in MariaDB."""

import json
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from io import BytesIO
from pathlib import PurePath
from typing import Any, NamedTuple
from unittest.mock import ANY

from bs4 import BeautifulSoup
from PIL import Image

from . import packages
from .application import HOST, PASSWORD, Application, State
from .commands import run
from .exports import wrong_rows
from .php import MARIADB_PACKAGES, PHP_PACKAGES, MariaDb, copy_package, serve_php
from .task import Output, Rejected, Suite, Task, Values

_PLACES = (
    "Alder",
    "Birch",
    "Cedar",
    "Elm",
    "Fir",
    "Hazel",
    "Larch",
    "Maple",
    "Oak",
    "Pine",
    "Rowan",
    "Willow",
    "Yew",
)
_KINDS = (
    ("Race results {}", "Racing"),
    ("Race results {} juniors", "Racing"),
    ("Work day at {}", "Upkeep"),
    ("Tour to {}", "Tours"),
    ("Tour to {} cancelled", "Tours"),
)
_POST_COLUMNS = (
    "ID",
    "post_type",
    "post_title",
    "post_status",
    "post_date",
    "post_content",
    "comment_status",
)


class Post(NamedTuple):
    title: str
    category: str
    date: str


class WordPress(Application):
    name = "wordpress"
    sign_in = """
        open ${url}/wp-login.php
        type textbox "Username or Email Address" editor
        type textbox "Password" "<secret>password</secret>"
        click button "Log In"
    """

    def install(self) -> None:
        packages.debian(*PHP_PACKAGES, *MARIADB_PACKAGES, "wordpress", "wordpress-theme-twentytwentythree")

    def start(self) -> None:
        self.database, self._root = MariaDb(self, "club"), self.folder / "www"
        copy_package("/usr/share/wordpress", self._root)
        constants = {
            "DB_HOST": f"{HOST}:{self.database.port}",
            "DB_NAME": "club",
            "DB_USER": "club",
            "DB_PASSWORD": PASSWORD,
            "DB_CHARSET": "utf8mb4",
            "WP_HOME": self.url,
            "WP_SITEURL": self.url,
            "WP_HTTP_BLOCK_EXTERNAL": True,
            "DISABLE_WP_CRON": True,
        }
        defined = "".join(f"define('{name}', {json.dumps(value)});\n" for name, value in constants.items())
        (self._root / "wp-config.php").write_text(
            f"<?php\n{defined}$table_prefix = 'wp_';\nrequire_once ABSPATH . 'wp-settings.php';\n"
        )
        plugins = self._root / "wp-content" / "mu-plugins"
        plugins.mkdir()
        (plugins / "no-mail.php").write_text("<?php add_filter('pre_wp_mail', '__return_true');\n")
        self._php(
            f"""wp_install('Rowing club', 'editor', 'editor@example.test', false, '', '{PASSWORD}');
            update_option('show_avatars', 0);""",
            first="define('WP_INSTALLING', true);",
        )
        titles = [(title.format(place), category) for place in _PLACES for title, category in _KINDS]
        first = datetime(2024, 2, 5, 10)
        self.add([Post(*each, str(first + timedelta(days=6 * number))) for number, each in enumerate(titles)])
        serve_php(self, self._root)

    def add(self, posts: Sequence[Post]) -> None:
        self._php(
            """foreach (json_decode(getenv('POSTS')) as [$title, $category, $date]) wp_insert_post([
                'post_title' => $title, 'post_content' => "<p>About $title.</p>", 'post_status' => 'publish',
                'post_author' => 1, 'post_date' => $date, 'post_category' => [wp_create_category($category)]]);""",
            POSTS=json.dumps(posts),
        )

    def state(self) -> State:
        """Posts by their type and title. Revisions and the editor's empty drafts are left out."""
        terms = self.database.rows(
            "wp_term_relationships join wp_term_taxonomy using (term_taxonomy_id) join wp_terms using (term_id)",
            *("object_id", "taxonomy", "name"),
        )
        kept = "wp_posts where post_type in ('post', 'page', 'attachment') and post_status != 'auto-draft' order by ID"
        found: dict[str, Any] = {}
        for post in self.database.rows(kept, *_POST_COLUMNS):
            for taxonomy in ("category", "post_tag"):
                own = (
                    term for term in terms if (term["object_id"], term["taxonomy"]) == (post["ID"], taxonomy)
                )
                post[taxonomy] = sorted(term["name"] for term in own)
            post["day"], post["time"] = post.pop("post_date").split()
            post["post_content"] = _blocks(post["post_content"])
            key = f"{post['post_type']}/{post['post_title']}"
            found[f"{key}, again: {post['ID']}" if key in found else key] = post
        return found

    def _php(self, code: str, first: str = "", **variables: str) -> None:
        loading = "require 'wp-load.php'; require_once 'wp-admin/includes/upgrade.php';"
        run(
            "php",
            stdin=f"<?php {first} {loading} {code}",
            cwd=self._root,
            env={"HTTP_HOST": HOST, **variables},
        )


def _blocks(html: str) -> list[str]:
    found = BeautifulSoup(html, "html.parser").find_all(["h2", "p", "li", "img"])
    return [f"{each.name}: {PurePath(str(each.get('src', ''))).name or each.get_text()}" for each in found]


def _in_category(before: State, values: Values, output: Output) -> str | None:
    posts = [post for post in before.values() if values["category"] in post["category"]]
    return wrong_rows(output, [(post["post_title"], values["category"]) for post in posts])


def _add_older_posts(application: WordPress, values: Values) -> None:
    days = [f"2023-03-{day:02} 09:00:00" for day in range(1, 31)]
    application.add([Post(f"Boat check {day[8:10]}", values["category"], day) for day in days])


EXPORT = Task(
    name="filter-and-export",
    steps="""
        open ${url}/wp-admin/edit.php
        select combobox "Filter by category" "${category}"
        click button "Filter"
        collect --text "Author" --file posts.csv
    """,
    recorded={"category": "Racing"},
    other={"category": "Tours"},
    change=_add_older_posts,
    changed={"category": "Upkeep"},
    output=_in_category,
)


def _redated(before: State, values: Values) -> State:
    post = before[key := f"post/{values['title']}"]
    return {key: post | {"day": post["day"][:-2] + values["day"], "post_tag": [values["tag"]]}}


def _add_lookalikes(application: WordPress, values: Values) -> None:
    titles = (f"{values['title']} 2", f"Photos: {values['title']}")
    application.add([Post(title, "Racing", "2025-06-02 12:00:00") for title in titles])


QUICK_EDIT = Task(
    name="quick-edit",
    steps="""
        open ${url}/wp-admin/edit.php
        click "Quick Edit" in "${title}"
        type textbox "Day" "${day}"
        type combobox "Tags" "${tag}"
        click button "Update"
    """,
    recorded={"title": "Tour to Yew", "day": "21", "tag": "picnic"},
    other={"title": "Work day at Willow", "day": "26", "tag": "varnish"},
    change=_add_lookalikes,
    changed={"title": "Race results Willow", "day": "28", "tag": "sculls"},
    rejected=Rejected({"title": "Work day at Yew", "day": "45", "tag": "paint"}, "Invalid date"),
    writes=_redated,
    taught=True,
)

_STATUSES = {"Draft": "draft", "Pending Review": "pending", "Private": "private"}


def _withdrawn(before: State, values: Values) -> State:
    keys = (f"post/Tour to {values['place']}", f"post/Work day at {values['place']}")
    return {
        key: before[key] | {"post_status": _STATUSES[values["status"]], "comment_status": "closed"}
        for key in keys
    }


def _add_namesakes(application: WordPress, values: Values) -> None:
    titles = ("Tour to {} Bay", "Work day at {} moved", "{}")
    application.add([Post(title.format(values["place"]), "Tours", "2025-06-09 12:00:00") for title in titles])


BULK_EDIT = Task(
    name="bulk-edit",
    steps="""
        open ${url}/wp-admin/edit.php
        type searchbox "Search Posts" "${place}" --submit
        check checkbox "Select Tour to ${place}"
        check checkbox "Select Work day at ${place}"
        select combobox "Select bulk action" #1 "Edit"
        click button "Apply" #1
        select combobox "Comments" "Do not allow"
        select combobox "Status" "${status}"
        click button "Update"
    """,
    recorded={"place": "Elm", "status": "Draft"},
    other={"place": "Hazel", "status": "Pending Review"},
    change=_add_namesakes,
    changed={"place": "Cedar", "status": "Private"},
    writes=_withdrawn,
    signs_in=True,
)


def _picture(colour: str) -> bytes:
    Image.new("RGB", (140, 90), colour).save(file := BytesIO(), "png")
    return file.getvalue()


def _announcement(title: str, heading: str, items: str, picture: str, day: date) -> Values:
    when = {"year": str(day.year), "month": f"{day:%B}", "day": str(day.day)}
    return {"title": title, "heading": heading, "items": items, "picture": picture, **when}


def _scheduled(before: State, values: Values) -> State:
    day = datetime.strptime(f"{values['year']} {values['month']} {values['day']}", "%Y %B %d").date()
    new = {"ID": ANY, "time": ANY, "comment_status": "open", "post_tag": []}
    items = [f"li: {item}" for item in values["items"].splitlines()]
    post = {"post_type": "post", "post_title": values["title"], "post_status": "future", "day": str(day)}
    content = [f"h2: {values['heading']}", f"img: {values['picture']}", *items]
    name = PurePath(values["picture"]).stem
    picture = {"post_type": "attachment", "post_title": name, "post_status": "inherit", "day": ANY}
    return {
        f"post/{values['title']}": new | post | {"post_content": content, "category": ["Uncategorized"]},
        f"attachment/{name}": new | picture | {"post_content": [], "category": []},
    }


def _add_categories(application: WordPress, values: Values) -> None:
    application.add(
        [Post(f"{values['title']} {name}", name, "2025-07-01 08:00:00") for name in ("List", "Image")]
    )


_NEXT_YEAR = date.today().year + 1
SCHEDULE = Task(
    name="schedule-post",
    steps="""
        open ${url}/wp-admin/post-new.php
        click button "Close dialog"
        type textbox "Add title" "${title}"
        click button "Toggle block inserter"
        click option "Heading"
        type textbox "Block: Heading" "${heading}"
        click button "Toggle block inserter"
        click option "Image"
        upload button "Upload" "${picture}"
        click button "Toggle block inserter"
        click option "List"
        type textbox "List text" "${items}"
        click button "Publish"
        click button "Publish: Immediately"
        type spinbutton "Year" "${year}"
        select combobox "Month" "${month}"
        type spinbutton "Day" "${day}"
        click button "Schedule" in "Editor publish"
    """,
    recorded=_announcement(
        "Spring regatta", "What to bring", "Oars\nWater\nA dry shirt", "boat.png", date(_NEXT_YEAR + 1, 5, 14)
    ),
    other=_announcement("Autumn supper", "On the menu", "Soup\nPie", "table.png", date(_NEXT_YEAR, 10, 23)),
    change=_add_categories,
    changed=_announcement(
        "Winter training", "Three drills", "Catch\nDrive\nFinish\nRest", "gym.png", date(_NEXT_YEAR + 2, 1, 9)
    ),
    rejected=Rejected(
        _announcement("Open day", "Who comes", "Friends\nFamily", "poster.svg", date(_NEXT_YEAR, 8, 16)),
        "Sorry, you are not allowed to upload",
    ),
    writes=_scheduled,
    uploads={
        "boat.png": _picture("navy"),
        "table.png": _picture("olive"),
        "gym.png": _picture("teal"),
        "poster.svg": b'<svg xmlns="http://www.w3.org/2000/svg"/>',
    },
)

SUITE = Suite(WordPress, [EXPORT, QUICK_EDIT, BULK_EDIT, SCHEDULE])
