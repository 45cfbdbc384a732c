"""A throw-away PostgreSQL server, on a socket folder and a loopback port of its own."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support import REPOSITORY, wait_for

PASSWORD = "hunter2-Zq7"
_ON_PATH = shutil.which("initdb")
# Anyone on the socket is trusted, and the folder is private. TCP takes a password.
_ACCESS = "local all all trust\nhost all all 127.0.0.1/32 scram-sha-256\n"


def programs():
    """The folder with `initdb` and `postgres`. Debian and Homebrew keep them off PATH."""
    patterns = ("usr/lib/postgresql/*/bin", "opt/homebrew/opt/postgresql*/bin", "usr/local/opt/postgresql*/bin")
    found = [one for pattern in patterns for one in sorted(Path("/").glob(pattern), reverse=True)]
    on_path = [Path(_ON_PATH).resolve().parent] if _ON_PATH else []
    for folder in [*on_path, *found, REPOSITORY / ".venv/postgres/bin"]:
        if (folder / "initdb").exists():
            return folder
    raise RuntimeError("PostgreSQL is not installed. `make test-team` installs it.")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """It runs as `nobody` if we are root, whom PostgreSQL refuses. `durable` is for benchmarks."""

    def __init__(self, *, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="ck-pg-", dir="/tmp"))
        self.data, self.port, self._durable = self.folder / "data", free_port(), durable
        self._process, self._made, self._user = None, 0, {}
        self._in_use, self._spare = [], []
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self.own(self.folder)
        self.run("initdb", "-D", self.data, "-U", "admin", "-E", "UTF8", "--locale=C", "--no-sync", "-A", "trust")
        (self.data / "pg_hba.conf").write_text(_ACCESS)
        self.start()
        self.sql("postgres", f"CREATE ROLE owner LOGIN PASSWORD '{PASSWORD}'")

    def own(self, path):
        if self._user:
            os.chown(path, self._user["user"], self._user["group"])

    def run(self, program, *arguments):
        done = subprocess.run([programs() / program, *arguments], capture_output=True, text=True, **self._options())
        assert done.returncode == 0, done.stderr

    def start(self):
        settings = {"listen_addresses": "127.0.0.1", "port": self.port, "unix_socket_directories": self.folder}
        # Autovacuum would come at any moment, hold a snapshot and change the tables' files.
        for_tests = {"fsync": "off", "shared_buffers": "32MB", "autovacuum": "off"}
        settings |= {"max_connections": 200} | ({} if self._durable else for_tests)
        flags = [f"--{name}={value}" for name, value in settings.items()]
        with (self.folder / "log").open("a") as log:
            command = [programs() / "postgres", "-D", self.data, *flags]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._options())
        wait_for(self._answers, 60)

    def stop(self, *, crash=False):
        """`crash` stops it with no checkpoint, so that it has to recover."""
        if self._process:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(60)
            self._process = None

    def ensure_running(self):
        if self._process is None:
            self.start()

    def remove(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def connect(self, database):
        return psycopg.connect(host=str(self.folder), port=self.port, user="admin", dbname=database, autocommit=True)

    def sql(self, database, *statements):
        """As the administrator. Returns the last statement's rows."""
        with self.connect(database) as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_database(self):
        self._made += 1
        self._in_use.append(name := f"lab{self._made}")
        if not self._spare:
            self.sql("postgres", f"CREATE DATABASE {name} OWNER owner")
            return Database(self, name)
        old = self._spare.pop()
        self.sql(
            "postgres",
            f"ALTER DATABASE {old} ALLOW_CONNECTIONS false",
            f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{old}'",
            f"ALTER DATABASE {old} RENAME TO {name}",
            f"ALTER DATABASE {name} ALLOW_CONNECTIONS true",
        )
        self.sql(name, "DROP SCHEMA IF EXISTS cockpit CASCADE")
        return Database(self, name)

    def reclaim(self):
        """The last test's databases are emptied and used again, since each is hundreds of files to make and remove."""
        self._spare, self._in_use = self._spare + self._in_use, []

    def _options(self):
        return {"cwd": self.folder, "env": {"LANG": "C", "PATH": "/usr/bin:/bin"}, **self._user}

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        try:
            return self.sql("postgres", "SELECT 1")
        except psycopg.OperationalError:
            return None


class Database:
    def __init__(self, server, name):
        self.server, self.name = server, name
        # Over the socket, which needs no password.
        self.url = f"postgresql://owner@/{name}?host={server.folder}&port={server.port}"

    def tcp_url(self, password=PASSWORD, *, role="owner", port=None):
        return f"postgresql://{role}{f':{password}' * bool(password)}@127.0.0.1:{port or self.server.port}/{self.name}"

    def sql(self, *statements):
        return self.server.sql(self.name, *statements)

    def tamper(self, *statements):
        """With the triggers off, as only an administrator can."""
        return self.sql("SET session_replication_role = replica", *statements)
