"""The background service, as the real process that commands start."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from browser_workbench.service import address, supervisor

from .waiting import eventually


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def service_pid(state=None):
    """None if no service answers for the test's state folder."""
    link = address.current_socket(Path(state or os.environ["BROWSER_WORKBENCH_STATE_DIR"]))
    if connection := address.dial(link):
        connection.close()
        return int(link.readlink().stem)
    return None


def run_service(state, **settings):
    """With other times than the real ones, and in the foreground."""
    code = f"""
import runpy
from browser_workbench.service.daemon import server
from browser_workbench.service.schedules import scheduler
scheduler.LOOK_EVERY_S = 0.05
vars(server).update({settings | {"_UPKEEP_EVERY_S": 0.05}!r})
runpy.run_module("browser_workbench.service.daemon", run_name="__main__")
"""
    return subprocess.Popen([sys.executable, "-c", code, str(state)])


def kill_service(state=None):
    pid = service_pid(state)
    psutil.Process(pid).kill()
    eventually(lambda: is_gone(pid))


def stop_services(folder):
    """Those of any state folder in or just below `folder`."""
    for path in [*folder.glob("*/service/supervisor"), *folder.glob("*/*/service/supervisor")]:
        if pid := supervisor.running(path.parent.parent):
            psutil.Process(pid).terminate()
            eventually(lambda pid=pid: is_gone(pid))
    for path in [*folder.glob("*/service/*.sock"), *folder.glob("*/*/service/*.sock")]:
        if connection := address.dial(path):
            connection.close()
            with suppress(psutil.NoSuchProcess):
                psutil.Process(int(path.stem)).terminate()
            eventually(lambda path=path: is_gone(int(path.stem)))
