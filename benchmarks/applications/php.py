"""What the PHP applications share: PHP's own web server, and MariaDB."""

import getpass
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .application import HOST, PASSWORD, Application, free_port
from .commands import run

PHP_PACKAGES = ("php-cli", "php-cgi", "php-curl", "php-gd", "php-intl", "php-mbstring", "php-xml", "php-zip")
MARIADB_PACKAGES = ("php-mysql", "mariadb-server-core", "mariadb-client-core")


def serve_php(application: Application, root: Path, env: Mapping[str, str] | None = None) -> None:
    sessions = application.folder / "sessions"
    sessions.mkdir()
    settings = ("opcache.enable_cli=1", "display_errors=0", f"session.save_path={sessions}")
    application.serve(
        "php",
        *(f"--define={setting}" for setting in settings),
        f"--server={HOST}:{application.port}",
        f"--docroot={root}",
        port=application.port,
        env={"PHP_CLI_SERVER_WORKERS": "4", **(env or {})},
    )


def copy_package(source: str, destination: Path) -> None:
    """Debian links a package's libraries in, and some links lead nowhere."""
    shutil.copytree(
        source,
        destination,
        ignore=lambda folder, names: [name for name in names if not Path(folder, name).exists()],
    )


class MariaDb:
    """A server with one database, and an account of the same name."""

    def __init__(self, application: Application, name: str) -> None:
        self.name, self.port, folder = name, free_port(), application.folder / "mariadb"
        common = (
            "--no-defaults",
            f"--datadir={folder}",
            f"--tmpdir={application.folder}",  # a server that starts deletes the temporary tables there
            f"--user={getpass.getuser()}",
            "--innodb-log-file-size=4M",
        )
        run("mariadb-install-db", *common, "--skip-test-db", "--auth-root-authentication-method=socket")
        application.serve(
            "/usr/sbin/mariadbd",
            *common,
            f"--bind-address={HOST}",
            f"--port={self.port}",
            "--socket=socket",
            "--character-set-server=utf8mb4",
            "--innodb-flush-log-at-trx-commit=0",
            port=self.port,
        )
        self._folder = folder
        self._client(
            f"create database {name}; create user {name}@'{HOST}' identified by '{PASSWORD}';"
            f"grant all on {name}.* to {name}@'{HOST}'"
        )

    def execute(self, statements: str) -> str:
        return self._client(f"use {self.name}; {statements}")

    def rows(self, source: str, *columns: str) -> list[dict[str, Any]]:
        """Each value is a text, or None. `source` is what follows `from`."""
        pairs = ", ".join(f"'{column}', cast({column} as char)" for column in columns)
        return [
            json.loads(line)
            for line in self.execute(f"select json_object({pairs}) from {source}").splitlines()
        ]

    def _client(self, statements: str) -> str:
        options = (
            "--no-defaults",
            "--socket=socket",
            "--default-character-set=utf8mb4",
            "--raw",
            "--skip-column-names",
        )
        return run("mariadb", *options, stdin=statements, cwd=self._folder)
