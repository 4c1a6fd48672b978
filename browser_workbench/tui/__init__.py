"""The workbench: one main screen, and temporary surfaces over it."""

import os

# Textual reads this as it loads. At its usual 60, a key can wait 16 ms behind any other paint.
os.environ.setdefault("TEXTUAL_FPS", "200")
