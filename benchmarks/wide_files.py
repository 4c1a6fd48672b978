"""A wide input within the limits must not take much memory: to plan, to run, or to resume.

Every figure is the peak resident memory of the real `browser` command. A scripted model finishes a few rows
and then rejects its key, so each run stores every row and writes the whole file of results.
"""

import argparse
import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from openpyxl import Workbook
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from tests.support.chat import ChatServer, call, error_answer
from tests.support.cli import BROWSER

BAR_MB = 300
NAMES = ["name", *(f"column{number}" for number in range(2, 1001))]


def write_csv(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(",".join(cells) + "\n" for cells in itertools.chain([NAMES], rows))


def write_json(path, rows):
    with path.open("w", encoding="utf-8") as file:
        for number, cells in enumerate(rows):
            file.write("[,"[bool(number)] + json.dumps(dict(zip(NAMES, cells, strict=False))))
        file.write("]")


def write_xlsx(path, rows):
    """With shared texts, as spreadsheets write it and openpyxl does not."""
    Workbook().save(empty := io.BytesIO())
    listed = f'<Override PartName="/xl/texts.xml" ContentType="{SHARED_STRINGS}"/></Types>'.encode()
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in set(parts.namelist()) - {sheet := "xl/worksheets/sheet1.xml"}:
            archive.writestr(name, parts.read(name).replace(b"</Types>", listed))
        widths, index = [], itertools.count()
        with archive.open("xl/texts.xml", "w") as file:
            file.write(f'<sst xmlns="{SHEET_MAIN_NS}">'.encode())
            for cells in itertools.chain([NAMES], rows):
                file.write("".join(f"<si><t>{cell}</t></si>" for cell in cells).encode())
                widths.append(len(cells))
            file.write(b"</sst>")
        with archive.open(sheet, "w") as file:
            file.write(f'<worksheet xmlns="{SHEET_MAIN_NS}"><sheetData>'.encode())
            for width in widths:
                cells = "".join(f'<c t="s"><v>{next(index)}</v></c>' for _ in range(width))
                file.write(f"<row>{cells}</row>".encode())
            file.write(b"</sheetData></worksheet>")


def short_rows(count):
    return ([f"n{row}", "x"] for row in range(count))


def full_rows(count, length=7):
    """The emoji makes a text that holds it four bytes a character."""
    return (["😀", *(f"{row * 1000 + n:0{length}}" for n in range(999))] for row in range(count))


def long_rows(count):
    return full_rows(count, 1950)


CASES = [
    ("short.csv", write_csv, short_rows, 100_000, ".xlsx"),
    ("full.csv", write_csv, full_rows, 12_000, ".csv"),
    ("long.csv", write_csv, long_rows, 50, ".xlsx"),
    ("full.json", write_json, full_rows, 4000, ".jsonl"),
    ("long.json", write_json, long_rows, 50, ".csv"),
    ("full.xlsx", write_xlsx, full_rows, 5000, ".csv"),
    ("long.xlsx", write_xlsx, long_rows, 200, ".jsonl"),
]


def peak_mb(*words, says):
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([BROWSER, "batch", *words], stdout=output, stderr=subprocess.STDOUT)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        if says not in (said := output.read()):
            sys.exit(f"browser batch {' '.join(words)} did not say {says!r}:\n{said[-2000:]}")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def measure(chat, file, count, suffix):
    turns = itertools.count()
    chat.next_turn = lambda _: call("done", result="ok") if next(turns) < 3 else error_answer(401, "No.")
    run, done = ("run", str(file), "--task", "Greet {name}"), f"3 of {count:,} rows done"
    return [
        peak_mb(*run, "--dry-run", says=f"{count}: Greet"),
        peak_mb(*run, "--output", f"{file}{suffix}", says=done),
        peak_mb("resume", says=done),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows")
    share, highest, least = 10 if parser.parse_args().quick else 1, 0, 0
    for variable in [each for each in os.environ if each.startswith("BROWSER_WORKBENCH_")]:
        del os.environ[variable]
    for name, write, rows, count, suffix in [("tiny.csv", write_csv, short_rows, 50, ".csv"), *CASES]:
        with tempfile.TemporaryDirectory() as folder, ChatServer() as chat:
            settings = {"STATE_DIR": f"{folder}/state", "OUTPUT_DIR": folder, "CHROMIUM": "/bin/false"}
            settings |= {"MODEL": "compatible:scripted", "BASE_URL": chat.url}
            os.environ.update({f"BROWSER_WORKBENCH_{key}": value for key, value in settings.items()})
            write(file := Path(folder, name), rows(count // share))
            peaks = measure(chat, file, count // share, suffix)
            highest, least = max(highest, *peaks), least or max(peaks)
            told = "dry run {:.0f} MB, run {:.0f} MB, resume {:.0f} MB".format(*peaks)
            print(f"{name} ({file.stat().st_size / 1e6:.1f} MB) to {suffix}: {told}", flush=True)
    verdict = "ok" if highest <= BAR_MB else "MISS"
    print(
        f"Highest peak: {highest:.0f} MB (bar {BAR_MB}), {highest / least:.2f} of the tiny file's {verdict}"
    )
    sys.exit(highest > BAR_MB)


if __name__ == "__main__":
    main()
