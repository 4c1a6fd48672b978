"""The installed Chromium, able to reach this machine and nothing else."""

import shlex

from browser_workbench.browsers.discovery import find_chromium
from browser_workbench.service.caller import current_environment


def loopback_launcher(folder, *flags):
    """Every process that it starts names `folder` on its command line."""
    # Names under `.test` stand for public sites.
    rules = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1"
    fence = f"--host-resolver-rules={rules}"
    command = shlex.join(
        [find_chromium(None, current_environment()), fence, "--disable-gpu", f"--started-by={folder}", *flags]
    )
    launcher = folder / "loopback-chromium"
    launcher.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    launcher.chmod(0o755)
    return str(launcher)
