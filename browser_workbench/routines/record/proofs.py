"""What each recorded step is to check next time, and what it is to put up with.

A step that sent something needs proof that the site took it. Any other needs little, since the next step's target
is its check.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import PurePath

from ...page.locator import whole_words
from ...protocol import effects as fx
from ...protocol.effects import find, flashes_in, has, items_in
from ...protocol.evidence import Evidence, Sent
from ...protocol.nodes import SEPARATOR, Node
from ...util.text import one_line
from ...util.urls import is_web
from ..problems import answer_of, counts_nothing, is_in_progress, problems_in
from ..steps import deviation
from ..templates import ANY, Values, names_in, pattern, secrets_in, templated, without_numbers
from .calls import Call
from .codegen import Data, path_of
from .commits import Commits, is_conclusive, only_looks, only_types, submits, writes_of
from .wording import address_of, message_template, own_words

_INPUTS = ("click", "check", "type", "press", "select", "drag", "dialog", "upload")
_LOOKING = ("wait", "observe", "screenshot")
_READING = ("read_value", "collect", "save")
_TEXTS = ("text", "paragraph", "listitem", "status", "alert", "heading")
_FIELDS = ("textbox", "searchbox", "combobox", "spinbutton", "option")
_SUCCESS = re.compile(
    r"\b(success\w*|thank(s| you))\b|^\W*(\S+ ){0,2}(saved|sent|added|created|updated|deleted|published)\b"
    r"|\b(was|were|been) (saved|sent|added|created|updated|changed|deleted|removed|submitted|received)\b",
    re.IGNORECASE,
)
_FEW_WORDS = 4
_LONGEST_VALUE = 60
_NO_PROOF = (
    "it sends something to the site, and nothing on the page showed that it was accepted, so a replay ends as "
    "unverified. To mend that, give the step an `expect` and remove `unverified`."
)


@dataclass
class _Action:
    """A call, with the waits and looks that followed it."""

    calls: list[Call]
    index: int
    values: Values

    @property
    def call(self) -> Call:
        return self.calls[self.index]

    @cached_property
    def looks(self) -> list[Call]:
        return [*takewhile(lambda each: each.name in _LOOKING, self.calls[self.index + 1 :])]

    @cached_property
    def evidence(self) -> Evidence:
        own = self.call.answer.evidence or Evidence()
        later = (
            said for each in self.looks if each.answer.evidence for said in each.answer.evidence.messages
        )
        return own.model_copy(update={"messages": tuple(dict.fromkeys((*own.messages, *later)))})

    @cached_property
    def nodes(self) -> list[Node]:
        """What came with it. A later look at the whole page tells of that too, if all of it had been seen."""
        known = {*self.shown_before}

        def shown_by(call: Call) -> Iterator[Node]:
            for item in items_in(call.answer.effects):
                if isinstance(item, Node) and "hidden" not in item.states:
                    is_news = self.was_seen_whole and not known.issuperset(_texts_of(item))
                    yield from [item] if call.name != "observe" or is_news else ()

        return [node for each in (self.call, *self.looks) for node in shown_by(each)]

    @cached_property
    def was_seen_whole(self) -> bool:
        effects = (effect for each in self.earlier for effect in each.answer.effects)
        return any(isinstance(each, fx.Snapshot) and each.cursor is None for each in effects)

    @property
    def has_loaded(self) -> bool:
        return self.call.answer.new_document

    @cached_property
    def earlier(self) -> list[Call]:
        """The calls since the page was loaded."""
        calls = self.calls[: self.index]
        return calls[max((at for at, each in enumerate(calls) if each.answer.new_document), default=0) :]

    @cached_property
    def shown_before(self) -> list[str]:
        """All that the log shows of the page, outside its fields."""
        items = [item for each in self.earlier for item in items_in(each.answer.effects)]
        return [text for item in items if isinstance(item, Node) for text in _texts_of(item)]

    def was_shown(self, template: str) -> bool:
        wanted = re.compile(whole_words(pattern(template, self.values)), re.IGNORECASE)
        return any(map(wanted.search, self.shown_before))

    @cached_property
    def entered(self) -> list[str]:
        """What was typed or chosen for this action, parameters first."""
        if self.call.name == "upload":  # a file's name will differ if its path does
            paths = [str(each) for each in self.call.arguments["paths"]]
            names = [(PurePath(each).name, names_in(templated(each, self.values))) for each in paths]
            return [name for name, used in names if names_in(templated(name, self.values)) == used]
        since = takewhile(
            lambda each: not (submits(each) and writes_of(each)), reversed(self.calls[: self.index])
        )
        given = [
            str(value)
            for each in (self.call, *since)
            if each.name in ("type", "select") and not each.place.password and not only_looks(each)
            for value in each.arguments.get("values", [each.arguments.get("text", "")])
        ]
        usable = [
            text
            for text in given
            if 0 < len(text.strip()) <= _LONGEST_VALUE and "\n" not in text and not secrets_in(text)
        ]
        return sorted(
            usable, key=lambda text: (not names_in(templated(text, self.values)), not own_words(text))
        )

    @cached_property
    def row_texts(self) -> list[str]:
        """Of the rows that were worked in so far, without their buttons' names."""
        targets = [each.target for each in self.calls if each.target]
        names = {each.name for each in targets if each.role == "button"}
        worked = (
            each
            for each in self.calls[: self.index + 1]
            if each.target and each.name not in ("type", "select")
        )
        return [
            text
            for each in worked
            if each.target and each.place.row
            for text in each.target.row
            if text not in names
        ]

    def template(self, message: str) -> str:
        """Without the words of rows that were worked in, and of values that were read."""
        read = [str(each.arguments["text"]) for each in self.calls[self.index :] if each.name == "read_value"]
        return message_template(message, self.values, [*self.row_texts, *read])

    @cached_property
    def following(self) -> Call | None:
        return next(
            (each for each in self.calls[self.index + 1 + len(self.looks) :] if each.name != "done"), None
        )

    @property
    def brings_next_target(self) -> bool:
        name = self.following.target.name if self.following and self.following.target else ""
        is_new = bool(name) and name not in self.shown_before
        return is_new and any(name in _texts_of(each) for each in self.nodes)

    @cached_property
    def address(self) -> Data:
        after = (self.looks or [self.call])[-1].after.url if self.has_loaded else self.call.after.url
        data = [*self.entered, *self.row_texts]
        return address_of(after, self.call.before.url, self.values, data) if is_web(after) else {}


def add_proofs(
    made: list[tuple[Call, Data]], calls: list[Call], values: Values, warn: Callable[[Call, str], None]
) -> None:
    """Completes each step that was made of one of the session's `calls`."""
    places = {id(call): index for index, call in enumerate(calls)}
    commits = Commits([call for call, _ in made], calls)
    for call, step in made:
        action, writes = _Action(calls, places[id(call)], values), commits.of(call)
        expect = _proof(action, writes) if writes else {}
        if writes and not expect and _is_a_lookup(action, writes):
            # A button may as well have done its work, and then the next step proves that.
            writes = writes if call.name == "upload" or (submits(call) and call.name == "click") else []
            expect = _answer(writes) or {"changed": True}
        if not writes:
            expect = _plain_check(action, is_last=call is made[-1][0])
        step |= {"sends": True} if writes else {}
        if expect and "expect" not in step:
            step |= expect.pop("_step", {}) | {"expect": expect}
        elif writes:
            step["unverified"] = True
            warn(call, _NO_PROOF)
        tolerated = _tolerated(action, sends=bool(writes)) if call.name in _INPUTS else {}
        step |= {"tolerate": tolerated} if tolerated else {}
        if fault := deviation(call.answer.effects, call.after.url, tolerated.get("errors", ())):
            warn(
                call,
                f"{fault}. A replay stops if that happens again. If it does no harm, add `exact: false`.",
            )


def _proof(action: _Action, writes: list[Sent]) -> Data:
    """Signs that would also follow a rejection count only together with the site's answer."""
    if dialog := _native_dialog(action):
        return dialog
    answered = [each for each in writes if 0 < (each.status or 0) < 400]
    write = answered[0] if answered else None
    conclusive = next(filter(is_conclusive, answered), None)
    answer = _answer(writes)
    if message := _success(action):
        return {"message": message} | (answer if write and write.method == "GET" else {})
    if awaited := _awaited(action):
        return awaited
    # An application that is drawn by its server hears of every choice, and a later step hands them in.
    if (
        all(each.via == "socket" for each in writes)
        and action.call.name in ("select", "check", "type")
        and not submits(action.call)
    ):
        return {}
    if not (write or any(each.via == "socket" or each.status is None for each in writes)):
        return {}
    gone = action.evidence.gone
    # A form that is turned down is often answered at the same address as one that is accepted.
    has_moved_on = not (write and write.via == "page") or write.is_redirected
    if action.address and has_moved_on and (action.has_loaded or ("control" in gone and not conclusive)):
        return action.address | answer
    if "row" in gone and not action.entered:
        return {"gone": "row"} | answer | _same_page(action)
    shown = {"shows": value} if (value := _value_shown(action)) else {}
    # Beside a status that says it all, an unmarked note that has gone again only adds a chance of a false stop.
    said = {"message": message} if (message := _remark(action, may_pass=not conclusive)) else {}
    closed = {"gone": "control"} if "control" in gone else {}
    if action.has_loaded and not has_moved_on:
        # A page that turns the form down may lack it too, but would not have the next step's target.
        signs = said or _new_screen(action) or shown or (closed if action.brings_next_target else {})
        return signs and signs | answer
    if signs := shown or closed or said:
        return signs | answer | _same_page(action)
    return {"request": answer_of(conclusive)} if conclusive else {}


def _answer(writes: list[Sent]) -> Data:
    return next(({"request": answer_of(each)} for each in writes if 0 < (each.status or 0) < 400), {})


def _same_page(action: _Action) -> Data:
    """On another page, such as one that asks to sign in, everything is gone."""
    return {"url": path_of(action.call.after.url, action.values)} if action.has_loaded else {}


def _is_a_lookup(action: _Action, writes: list[Sent]) -> bool:
    """Many an application asks by POST or over a socket. It then shows what the next step works with."""
    following = action.following
    if any(each.is_redirected or each.method not in ("POST", "") for each in writes) or not following:
        return False
    if not action.nodes:
        return not submits(action.call) and all(each.via == "socket" for each in writes)
    is_brought = action.brings_next_target
    is_a_choice = action.call.name != "click" or not submits(action.call)
    opens = any(said.kind == "dialog" for said in action.evidence.messages)
    is_live = is_a_choice and all(each.via == "socket" for each in writes)
    is_read = following.name in _READING and (is_a_choice or len(action.nodes) > 2)
    return is_brought or opens or is_live or is_read or following.downloads or action.call.name == "upload"


def _plain_check(action: _Action, *, is_last: bool) -> Data:
    call = action.call
    if dialog := _native_dialog(action):
        return dialog
    if call.downloads:
        return {"download": True}
    # A log of an earlier version does not say what was sent, so there any step may have.
    is_unknown = call.answer.evidence is None
    if call.name not in _INPUTS or only_types(call) or not (is_last or is_unknown or submits(call)):
        return {}
    has_alert = any(node.role == "alert" for node in action.nodes)
    calm = {"no_alert": True} if is_unknown and submits(call) and action.has_loaded and not has_alert else {}
    if action.address and (action.has_loaded or is_unknown or (is_last and not submits(call))):
        return action.address | calm
    if not only_looks(call) and (
        message := _success(action) or ((is_last or is_unknown) and _remark(action))
    ):
        return {"message": message}
    has_changed = has(call.answer.effects, fx.Changed, fx.Navigated) and not action.has_loaded
    return {"changed": True} if (is_last or is_unknown) and call.name == "click" and has_changed else calm


def _native_dialog(action: _Action) -> Data:
    """The browser may not ask its own questions again, as when a profile is signed in by then."""
    dialog = find(
        (effect for each in (action.call, *action.looks) for effect in each.answer.effects), fx.DialogShown
    )
    if not dialog or dialog.type == "beforeunload" or dialog.is_browsers or action.call.name in _LOOKING:
        return {}
    return {"dialog": action.template(dialog.message)}


def _awaited(action: _Action) -> Data:
    """A text that the session then waited for."""
    for look in action.looks:
        text = templated(str(look.arguments.get("text", "")), action.values)
        said = any(
            re.search(whole_words(pattern(text, action.values)), each, re.I)
            for node in action.nodes
            for each in _texts_of(node)
        )
        if look.name == "wait" and text and said and not action.was_shown(text):
            seconds = float(look.arguments.get("seconds", 0))
            return {"text": text} | ({"_step": {"timeout": seconds}} if seconds > 10 else {})
    return {}


def _success(action: _Action) -> str:
    """A message that says so by its colour or, failing that, by its words."""
    said = action.evidence.messages
    coloured = [(each.text, each.is_fresh) for each in said if each.kind == "success"]
    others = [(each.text, each.is_fresh) for each in said if each.kind not in ("invalid", "dialog")]
    others += [(text, True) for text in _flashes(action)]
    # Another page has many words that are new, and its address says more than they do.
    is_redirected = any(each.is_redirected for each in action.evidence.sent)
    others += [] if action.address and is_redirected else [(text, False) for text in _new_texts(action)]
    worded = [(text, is_fresh) for text, is_fresh in others if _SUCCESS.search(text)]
    coloured.sort(key=lambda each: not _SUCCESS.search(each[0]))
    return next(
        filter(None, (_lasting(action, text, is_fresh) for text, is_fresh in (*coloured, *worded))), ""
    )


def _remark(action: _Action, *, may_pass: bool = True) -> str:
    """A message with no such marks. A tip takes another's place, and a count has a number with a word or two."""
    calm = [each for each in action.evidence.messages if each.kind in ("status", "alert", "text")]
    said = [each for each in calm if not (each.replaces and len(each.text.split()) > _FEW_WORDS)]
    unmarked = [each for each in said if not each.is_announced and not is_in_progress(each.text)]
    if len(unmarked) > 1:  # these are a panel, unless one speaks of what was entered
        typed = [str(each.arguments["text"]) for each in action.earlier if each.name == "type"]
        named = [text for text in (*typed, *action.values.values()) if len(text) > 2]
        unmarked = [each for each in unmarked if any(text in each.text for text in named)]
    shown = {text for node in action.nodes for text in _texts_of(node)}
    unmarked = [each for each in unmarked if may_pass or each.text in shown]
    announced = [each for each in reversed(said) if each.is_announced]
    texts = [(each.text, each.is_fresh and each.kind != "text") for each in (*announced, *unmarked)]
    if action.has_loaded or action.call.answer.evidence is None:
        news = [text for text in _new_texts(action) if text not in action.shown_before]
        has_replaced = action.has_loaded and any(
            len(text.split()) > _FEW_WORDS for text in {*action.shown_before} - shown
        )
        if len(news) == 1 and not (has_replaced and len(news[0].split()) > _FEW_WORDS):
            texts.append((news[0], False))
    if action.call.answer.evidence is None:
        texts += [(text, True) for text in _flashes(action)]
    for text, is_fresh in texts:
        template = _lasting(action, text, is_fresh)
        numbers = len(re.findall(r"(?<!\S)\d[\d,.]*(?!\S)", text)) if ANY in template else 0
        if template and numbers < (1 if len(own_words(text)) < 2 else 2):
            return template
    return ""


def _lasting(action: _Action, message: str, is_fresh: bool) -> str:
    """Its template, if that has words of its own and did not hold before."""
    template = action.template(message)
    if not own_words(template) or is_in_progress(message) or counts_nothing(message):
        return ""
    wanted = re.compile(pattern(template, action.values), re.IGNORECASE)
    is_old = any(map(wanted.fullmatch, action.shown_before))
    is_a_count = is_old and message not in action.shown_before and not _SUCCESS.search(message)
    return "" if is_a_count or (is_old and not is_fresh and not _is_repeated(action, message)) else template


def _is_repeated(action: _Action, message: str) -> bool:
    """A page that answered one form with it has answered the next with it too."""
    earlier = next(
        (each for each in reversed(action.calls[: action.index]) if each.answer.new_document), None
    )
    loads = [
        each for each in action.calls[: action.index] if each.answer.new_document and not writes_of(each)
    ]
    is_an_answer = bool(earlier and writes_of(earlier)) and not any(message in each.words for each in loads)
    return action.has_loaded and is_an_answer


def _value_shown(action: _Action) -> str:
    """What was entered, if it now stands outside its field."""
    texts = [text for node in action.nodes for text in _texts_of(node)]
    for value in action.entered:
        template = templated(value.strip(), action.values)
        wanted = re.compile(whole_words(pattern(template, action.values)), re.IGNORECASE)
        if any(map(wanted.search, texts)) and not action.was_shown(template):
            return template
    return ""


def _new_screen(action: _Action) -> Data:
    """For a form that is answered by a page of its own."""
    call = action.call
    headings = [node.name or node.text for node in action.nodes if node.role == "heading"]
    if message := next(filter(None, (_lasting(action, text, False) for text in headings)), ""):
        return {"message": message}
    title, earlier = (
        without_numbers(templated(each.title, action.values)) for each in (call.after, call.before)
    )
    # A count of what is unread, as in `(3) Inbox`, is left out when it is nought.
    title, earlier = (re.sub(r"\s*\(\$\{\*\}\)\s*", ANY, each) for each in (title, earlier))
    if title and call.after.title != call.before.title:
        return {"title": title if title != earlier else templated(call.after.title, action.values)}
    first = next(filter(None, (_lasting(action, text, False) for text in _plain_texts(action))), "")
    return {"message": first} if first and "control" in action.evidence.gone else {}


def _tolerated(action: _Action, *, sends: bool) -> Data:
    call = action.call
    found = problems_in(action.evidence, sends=sends, submits=submits(call), has_loaded=action.has_loaded)
    failed = [
        f"{each.method} {each.status}"
        for each in call.answer.effects
        if isinstance(each, fx.HttpError) and each.method != "GET" and each.status >= 500
    ]
    errors = [
        each.text if re.fullmatch(r"[A-Z]+ \d{3}", each.text) else action.template(each.text)
        for each in found
        if each.kind != "dialog" and each.text not in action.entered
    ]
    errors = [*dict.fromkeys(each for each in (*errors, *failed) if own_words(each))]
    return ({"dialog": True} if any(each.kind == "dialog" for each in found) else {}) | (
        {"errors": errors} if errors else {}
    )


def _flashes(action: _Action) -> list[str]:
    return [_unmarked(text) for text in reversed(flashes_in(action.call.answer.effects))]


def _plain_texts(action: _Action) -> Iterator[str]:
    return (text for node in action.nodes if node.role in _TEXTS for text in _texts_of(node))


def _new_texts(action: _Action) -> list[str]:
    """Of a long page the log has only a part. What stands beyond that part may have been there all along."""
    texts = [*_plain_texts(action)]
    if not action.has_loaded or action.was_seen_whole:
        return texts
    known = {*action.shown_before}
    last = max((at for at, node in enumerate(action.nodes) if known & {*_texts_of(node)}), default=0)
    above = {text for node in action.nodes[:last] for text in _texts_of(node)}
    return [text for text in texts if text in above]


def _texts_of(node: Node) -> list[str]:
    """A line of several texts is told whole when one of them changes. A picture's name is no text of the page."""
    value = "" if node.states.get("type") == "file" else node.value
    said = [] if node.role in (*_FIELDS, "img") else [node.name, node.text, value]
    return [text.replace("\\|", "|") for each in said if each for text in _unmarked(each).split(SEPARATOR)]


def _unmarked(text: str) -> str:
    """The page's own text has no marks around struck-out words, nor for line breaks."""
    return one_line(re.sub(r"\\[nt]", " ", text.replace("~~", "")), 1000)
