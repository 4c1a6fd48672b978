"""Keeping the garbage collector out of imports, which make many objects and next to no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_collector() -> Iterator[None]:
    """It would walk the growing heap again and again, for up to a third of an import's time.

    Only for what happens once: each use puts off the next full collection.
    """
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # what a host program has frozen stays so
            # This makes all objects old without a walk, which would otherwise fall into a later step.
            gc.freeze()
            gc.unfreeze()
        if was_collecting:
            gc.enable()
