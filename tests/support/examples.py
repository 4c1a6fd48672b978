"""The examples in the docs, and the shop that they visit."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHOP = """<title>Shop</title><label>Product <input></label>
<button onclick="tell($('input').value); $('p').textContent = $('input').value + ' costs $40'">Search</button><p></p>"""


def examples(page, language, url=""):
    """The page's fenced blocks, with `url` in place of the address that they visit."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    return [re.sub(r"https://(shop\.example|example\.com)", url, block) for block in blocks]


def run_example(code, language):
    """What it printed. It must succeed, and leave no warning behind."""
    command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, env=os.environ | {"PATH": path}, text=True, capture_output=True, timeout=240
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert not re.search("Traceback|Warning|never retrieved|was destroyed", done.stderr), done.stderr
    return done.stdout
