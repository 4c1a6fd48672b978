"""From a session's calls to a routine's steps."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...protocol.effects import DialogAnswered, Performed, TabsListed, find
from ...protocol.elements import Target
from ...protocol.routines import Treatment
from ...util.errors import UsageError
from ...util.text import quoted
from ..steps import VERBS, Step
from ..templates import names_in, secrets_in, templated, templated_url
from .calls import Call
from .circumstances import Circumstances, circumstances_of, entered_by
from .codegen import Data
from .collecting import list_arguments, templated_list
from .conditions import add_conditions
from .control_flow import with_conditions
from .locators import locator_of, reading_of
from .mentions import Task
from .parameters import says
from .proofs import add_proofs
from .treatments import default_treatments
from .waits import wait_of

_NO_EFFECT = {
    "observe",
    "screenshot",
    "done",
    "update_plan",
    "remember",
    "load_tools",
    "read_file",
    "list_files",
    "search_files",
    "search",
    "view_image",
    "browser",
    "list_agents",
    "wait_agent",
    "close_agent",
}
_NEEDS_A_MIND = {
    "ask_user",
    "write_file",
    "apply_patch",
    "spawn_agent",
    "followup_task",
    "send_input",
    "send_message",
    "write_stdin",
}
PERMISSIONS = {"browser_script": "script", "exec_command": "shell"}


def _tab_number(name: str) -> int:
    """3 for `t3`, and 0 for what is no tab's name."""
    return int(name[1:]) if re.fullmatch(r"t\d+", name) else 0


@dataclass
class Entry:
    """A recorded call as a step, and what becomes of it."""

    id: int
    """The call's place in the session."""
    call: Call
    step: Data
    treatment: Treatment
    reason: str
    """Why it is dropped or optional, unless the user chose that."""


@dataclass
class Recorder:
    values: dict[str, str]
    """The parameters and, as the session reads them, the named values."""
    user_words: str = ""
    permissions: list[str] = field(default_factory=list)
    notes: list[tuple[Call, str]] = field(default_factory=list)
    """Warnings, each with the call that it is about."""
    _calls: list[Call] = field(default_factory=list)
    _parameters: dict[str, str] = field(default_factory=dict)
    _seen: str = ""
    _typed_before: set[str] = field(default_factory=set)
    _last_key: str = ""
    _foreign_tabs: set[int] = field(default_factory=set)

    def steps(self, calls: list[Call]) -> list[Data]:
        return self.arranged(self.entries(calls, {}))

    def entries(
        self, calls: list[Call], chosen: Mapping[int, Treatment], *, is_a_loop: bool = False
    ) -> list[Entry]:
        """A step for each call that can be one, dropped or not. `chosen` overrules what would be done with it."""
        defaults = default_treatments(calls, self.user_words, self.values, is_a_loop=is_a_loop)
        treatments = {index: usual for index, (usual, _) in defaults.items()} | {**chosen}
        self._calls = [call for index, call in enumerate(calls) if treatments.get(index) != "drop"]
        self._parameters, entries = dict(self.values), list[Entry]()
        for index, call in enumerate(calls):
            usual, reason = defaults.get(index, ("keep", ""))
            treatment = treatments.get(index, "keep")
            if step := self._dropped_step(call, calls) if treatment == "drop" else self._step(call):
                entries.append(Entry(index, call, step, treatment, reason if treatment == usual else ""))
            self._note_seen(call)
        while entries and entries[-1].call.name == "scroll":
            entries.pop()
        made = [(each.call, each.step) for each in entries if each.treatment != "drop"]
        for call, step in made:
            if (
                call.downloads
                and "click" in step
                and re.search(r"\d|\$\{", str(step["click"].get("row", "")))
            ):
                step["once"] = True
        add_proofs(made, self._calls, self.values, self._warn)
        for entry in (each for each in entries if each.treatment == "optional"):
            self._make_optional(entry)
        return entries

    def arranged(self, entries: list[Entry]) -> list[Data]:
        """The steps that are kept, with signing in under a condition."""
        made = [(each.call, each.step) for each in entries if each.treatment != "drop"]
        steps = with_conditions(made)
        required = [step for step in steps if not step.get("optional")]
        add_conditions(made, required, self._parameters, Task(self.user_words))
        for call, step in made:
            if call.name == "type" and call.place.password and any(each is step for each in steps):
                self._warn(
                    call, "it is done every time. If it only signs in, put that form's steps under `if`."
                )
        return steps

    def _dropped_step(self, call: Call, calls: list[Call]) -> Data | None:
        """It is only shown, and must leave no value, warning or permission behind."""
        lasting = self.values, self.notes, self.permissions, self._calls
        self.values, self.notes, self.permissions, self._calls = {**self.values}, [], [], calls
        step = self._step(call)
        self.values, self.notes, self.permissions, self._calls = lasting
        return step

    def _make_optional(self, entry: Entry) -> None:
        call, step = entry.call, entry.step
        if entry.reason and "press" in step and call.target and call.target.name:
            step["focus"] = self._locator(call, call.target)
        if not (awaited := Step.model_validate(step).awaited):
            if not entry.reason:
                raise UsageError(
                    "That step has no target to wait for, so it cannot be optional. Keep it or drop it."
                )
            entry.treatment, entry.reason = "keep", ""
            return
        if entry.reason:  # that the next step can be taken shows that the way is clear
            step.pop("expect", None)
            step.pop("unverified", None)
            self.notes = [note for note in self.notes if note[0] is not call]
        if call.target and call.target.overlay is not None and (entry.reason or awaited.section is None):
            next(step[key] for key in step if isinstance(step[key], dict))["overlay"] = True
        step["optional"] = True

    def _note_seen(self, call: Call) -> None:
        if call.name not in ("press", "observe", "screenshot", "wait"):
            self._last_key = ""
        if call.name not in ("type", "select"):
            self._seen += call.words
        if listed := find(call.answer.effects, TabsListed):
            self._foreign_tabs |= {_tab_number(each.tab) for each in listed.tabs if each.owner != "task"}

    def _warn(self, call: Call, what: str) -> None:
        self.notes.append((call, what))

    def _around(self, call: Call) -> Circumstances:
        return circumstances_of(call, self._calls, self.values, Task(self.user_words))

    def _locator(self, call: Call, target: Target) -> Data:
        locator = locator_of(target, self.values, self._around(call))
        if "nth" in locator:
            self._warn(
                call, "only its position tells it from its lookalikes, so a change of order would mislead it."
            )
        return locator

    def _step(self, call: Call) -> Data | None:
        name, given, targets = call.name, call.arguments, call.answer.targets
        rest = {
            key: self._templated(given[key])
            for key in VERBS.get(name, ())
            if given.get(key) not in (None, False)
        }
        rest = {
            key: value
            for key, value in rest.items()
            if (key, value) not in (("button", "left"), ("count", 1))
        }
        match name:
            case _ if name in _NO_EFFECT:
                return None
            case _ if name in _NEEDS_A_MIND:
                self._warn(call, "left out, since it would repeat what was true when it was recorded.")
                return None
            case "navigate":
                return {"navigate": self._url(call, given["url"])}
            case "click" if "ref" not in given and not (targets and targets[0].name):
                self._warn(
                    call, "it clicks a point, not an element, so any change of layout will mislead it."
                )
                return {"call": "click", "with": given}
            case "click" if call.place.checked is not None and not rest:
                is_unchecking = call.place.checked and "radio" not in targets[0].role
                return {"uncheck" if is_unchecking else "check": self._locator(call, targets[0])}
            case "check" if targets:
                is_unchecking = Performed(verb="uncheck") in call.answer.effects
                return {"uncheck" if is_unchecking else "check": self._locator(call, targets[0])}
            case "type" if targets:
                return {"type": self._locator(call, targets[0]), **rest, "text": self._typed(call)}
            case "drag" | "scroll" if "x" in given or "path" in given:
                return self._by_points(call)
            case "drag" if len(targets) == 2:
                ends = [self._locator(call, target) for target in targets]
                return {"drag": ends[0], **rest, "to": ends[1]}
            case "select_text":
                within = {"within": self._locator(call, targets[0])} if targets else {}
                return {"select_text": self._templated(given["text"]), **rest, **within}
            case "click" | "select" | "hover" | "drag" | "upload" if targets:
                return {name: self._locator(call, targets[0]), **rest}
            case "press":
                has_focus = (
                    targets and targets[0].name and targets[0].role != "generic" and given["keys"] != "Escape"
                )
                if not (pressed := self._pressed(str(given["keys"]))):
                    return None
                return {"press": pressed} | ({"focus": self._locator(call, targets[0])} if has_focus else {})
            case "scroll":
                return {"scroll": given["direction"], **rest} | (
                    {"within": self._locator(call, targets[0])} if targets else {}
                )
            case "save":
                return {"save": self._locator(call, targets[0]) if targets else "page", **rest}
            case "dialog":
                answer = find(call.answer.effects, DialogAnswered)
                return {"dialog": "accept" if answer and answer.accepted else "dismiss", **rest}
            case "wait":
                entered = (text for each in self._calls for text in entered_by(each))
                return wait_of(call, self.values, " ".join([self.user_words, *entered]))
            case "tabs":
                return self._tabs(call)
            case "read_value":
                value = " ".join(str(given["text"]).split())
                others = {key: each for key, each in self.values.items() if key != given["name"]}
                step = {
                    "read": reading_of(targets[0], given["name"], value, others, self._around(call)),
                    "as": given["name"],
                }
                if "nth" in step["read"]:
                    self._warn(
                        call,
                        "only its position tells it from other text, so a change of order would mislead it.",
                    )
                if value not in others.values():
                    self.values[given["name"]] = value
                return step
        return self._other(call)

    def _by_points(self, call: Call) -> Data:
        self._warn(call, "it goes by points, not elements, so any change of layout will mislead it.")
        given, targets = dict(call.arguments), call.answer.targets
        ends = {
            key: self._locator(call, targets[index])
            for key, index in (("ref", 0), ("to", -1))
            if given.pop(key, None)
        }
        return {"call": call.name, "with": given} | ({"targets": ends} if ends else {})

    def _other(self, call: Call) -> Data | None:
        given, step = dict(call.arguments), Data(call=call.name)
        if call.name == "collect" and call.target:
            given = {key: value for key, value in given.items() if key not in ("ref", "text", "next")}
            given |= list_arguments(call)
            if len(call.answer.targets) > 1:
                step["targets"] = {"next": self._locator(call, call.answer.targets[1])}
            if call.target.hint:
                self._warn(call, "the list is known only by one of its rows, which may be gone next time.")
        if "ref" in given:
            has_no_step = call.target and call.name != "collect"
            why = "routines have no such step" if has_no_step else "its element could not be described"
            self._warn(call, f"left out, since {why}.")
            return None
        if kind := PERMISSIONS.get(call.name):
            self.permissions.append(kind)
            self._warn(call, "it runs again as written, with no parameters, and its output is not checked.")
            # A value pasted into code would be run as code.
            return step | {
                "with": {k: templated(v, {}) if isinstance(v, str) else v for k, v in given.items()}
            }
        saved = (
            {"list": templated_list(given.pop("list"), self.values)}
            if call.name == "collect" and "list" in given
            else {}
        )
        arguments = (
            self._templated(given)
            | saved
            | ({"url": self._url(call, given["url"])} if "url" in given else {})
        )
        return step | ({"with": arguments} if arguments else {})

    def _tabs(self, call: Call) -> Data | None:
        action, given = call.arguments["action"], call.arguments
        if action == "claim":
            self._warn(
                call, "left out: a routine cannot count on your tab. Add a `navigate` step in its place."
            )
        if action not in ("new", "switch", "close"):
            return None
        step: Data = {"tabs": action}
        if number := _tab_number(str(given.get("tab", ""))):
            step["tab"] = number - sum(other < number for other in self._foreign_tabs)
        return step | ({"url": self._url(call, given["url"])} if action == "new" and "url" in given else {})

    def _pressed(self, keys: str) -> str:
        """A password that took several calls is named in each, and goes in once."""
        first, _, rest = keys.partition(" ")
        goes_on = first == self._last_key and secrets_in(first)
        self._last_key = keys.rpartition(" ")[2]
        return rest if goes_on else keys

    def _typed(self, call: Call) -> str:
        text = str(call.arguments["text"])
        template = templated(text, self.values)
        if call.place.password and text and not secrets_in(text):
            self._warn(
                call,
                "the password is not saved. Store it with `browser secrets set password --domain DOMAIN`.",
            )
            return "<secret>password</secret>"
        # A plain word is on many a page by chance. A number or a code is not.
        is_a_code = len(text) > 3 and re.search(r"\d", text) and text not in self._typed_before
        self._typed_before.add(text)
        if template == text and is_a_code and text not in self.user_words and says(self._seen, text):
            self._warn(
                call,
                f"{quoted(text, 60)} seems to come from a page, but will be typed as it is. "
                "If it changes, make it a parameter or add a `read` step.",
            )
        return template

    def _url(self, call: Call, url: str) -> str:
        template = templated_url(str(url), self.values)
        if not names_in(template) and re.search(
            r"[?&](\w*token|session\w*|sid|sig\w*|code)=[^&#]{8}", template, re.IGNORECASE
        ):
            self._warn(call, "the address holds a token, which may expire and should not be shared.")
        return template

    def _templated(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._templated(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._templated(each) for each in value]
        return templated(value, self.values) if isinstance(value, str) else value
