"""A batch's draft, printed as `browser batch run --dry-run` prints it."""

from browser_workbench.cli.batches import say


def warn_of_faults(draft):
    for line in draft.warnings():
        say(line)


def print_jobs(draft):
    for line in draft.preview():
        print(line)
