"""What a case leaves behind: `summary.json`, `events.jsonl` and `junit.xml`."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ..protocol.events import Event
from ..util.redaction import redact
from ..util.text import printable
from .cases import Verdict


def tally(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['not_run']} not run"


def write_reports(folder: Path, facts: dict[str, Any], verdicts: list[Verdict], events: list[Event]) -> str:
    """Returns the summary's JSON."""
    steps = [
        {key: value for key, value in asdict(verdict).items() if value is not None}
        | {"ok": verdict.status == "passed"}
        for verdict in verdicts
    ]
    paths = {
        "artifacts_dir": folder,
        "events_path": folder / "events.jsonl",
        "junit_path": folder / "junit.xml",
    }
    summary = {"ok": all(step["ok"] for step in steps), **facts, **paths, "steps": steps}
    text = json.dumps(_redacted(summary), indent=2, default=str)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "summary.json").write_text(text + "\n", encoding="utf-8")
    paths["events_path"].write_text(
        "".join(json.dumps(event.as_json()) + "\n" for event in events), encoding="utf-8"
    )
    _junit(facts, verdicts).write(paths["junit_path"], encoding="utf-8", xml_declaration=True)
    return text


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    return redact(value) if isinstance(value, str) else value


def _junit(facts: dict[str, Any], verdicts: list[Verdict]) -> "ElementTree.ElementTree[ElementTree.Element]":
    def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
        plain = {key: printable(redact(str(value))) for key, value in attributes.items()}
        return ElementTree.SubElement(parent, tag, plain)

    counts, name = Counter(verdict.status for verdict in verdicts), Path(facts["file"]).stem
    root = ElementTree.Element("testsuites")
    seconds = sum(verdict.duration_ms for verdict in verdicts) / 1000
    # A browser that never started fails no step, and must not look like a pass.
    has_error = bool(facts.get("error")) and not counts["failed"]
    totals = {
        "tests": len(verdicts) + has_error,
        "failures": counts["failed"],
        "errors": int(has_error),
        "skipped": counts["not_run"],
    }
    suite = add(root, "testsuite", name=name, time=seconds, **totals)
    for each in verdicts:
        title = f"{each.index + 1}. {each.step}"
        test = add(
            suite,
            "testcase",
            classname=name,
            name=title,
            file=facts["file"],
            line=each.line,
            time=each.duration_ms / 1000,
        )
        if each.status == "failed":
            add(test, "failure", type=each.error, message=each.message)
        elif each.status == "not_run":
            add(test, "skipped", message="not run")
        if each.picture:
            add(test, "system-out").text = printable(f"[[ATTACHMENT|{each.picture}]]")
    if has_error:
        add(add(suite, "testcase", classname=name, name="the run"), "error", message=facts["error"])
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)
