"""A private session bus, with a listener where the desktop's notification service would be."""

import subprocess
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from jeepney import HeaderFields, MessageType, message_bus, new_method_return
from jeepney.io.blocking import open_dbus_connection

CONFIG = """<busconfig><type>session</type><listen>{address}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


class Shown(NamedTuple):
    title: str
    body: str
    expiry: int


class PrivateDesktop(ExitStack):
    """`folder` stands for XDG_RUNTIME_DIR."""

    def __enter__(self):
        self.shown, self.capabilities = [], ["body", "body-markup"]
        self.folder = Path(
            self.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
        )  # a socket's path is short
        self.address = f"unix:path={self.folder}/bus"
        (config := self.folder / "bus.conf").write_text(CONFIG.format(address=self.address))
        words = ["dbus-daemon", f"--config-file={config}", "--nofork", "--print-address"]
        daemon = self.enter_context(
            subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        )
        self.callback(daemon.terminate)
        assert daemon.stdout.readline()
        return self

    def listen(self):
        connection = open_dbus_connection(self.address)
        connection.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
        threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection):
        with connection, suppress(OSError):
            while message := connection.receive():
                if message.header.message_type != MessageType.method_call:
                    continue
                if message.header.fields[HeaderFields.member] == "GetCapabilities":
                    connection.send(new_method_return(message, "as", (self.capabilities,)))
                else:
                    self.shown.append(Shown(*message.body[3:5], message.body[7]))
                    connection.send(new_method_return(message, "u", (len(self.shown),)))
