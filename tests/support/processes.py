"""Chromiums that one test can count, and servers on standard input and output."""

import itertools
import json
import queue
import subprocess
import threading

import psutil

from .cli import BROWSER


def browsers_started_by(folder):
    """The main processes that came from `loopback_launcher(folder)`."""
    lines = ((each, " ".join(each.info["cmdline"] or ())) for each in psutil.process_iter(["cmdline"]))
    ours = {
        each.pid: each for each, line in lines if f"--started-by={folder} " in line and "--type=" not in line
    }
    return [each for each in ours.values() if _parent(each) not in ours]


def _parent(process):
    try:
        return process.ppid()
    except psutil.NoSuchProcess:
        return None


class RpcProcess:
    def __init__(self, *words):
        self.process = subprocess.Popen([BROWSER, *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.notifications = []
        self._answers = {}
        self._inbox = queue.Queue()
        self._ids = itertools.count(1)
        threading.Thread(target=lambda: [*map(self._inbox.put, self.process.stdout)], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def write(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def send(self, method, /, **params):
        number = next(self._ids)
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode())
        return number

    def answer(self, number):
        while number not in self._answers:
            message = json.loads(self._inbox.get(timeout=120))
            if "id" in message:
                self._answers[message["id"]] = message
            else:
                self.notifications.append(message)
        return self._answers.pop(number)

    def __call__(self, method, /, **params):
        answer = self.answer(self.send(method, **params))
        assert "result" in answer, answer
        return answer["result"]

    def error(self, method, /, **params):
        return self.answer(self.send(method, **params))["error"]
