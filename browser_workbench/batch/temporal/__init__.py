"""Rows on a Temporal cluster. Each row is a small workflow of its own, so no history grows with the batch."""

from importlib.util import find_spec

from ...util.errors import UsageError

if find_spec("temporalio") is None:
    raise UsageError("Temporal needs an extra. Install `browser-workbench[temporal]`.")
