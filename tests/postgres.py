"""A throwaway PostgreSQL on loopback, which a test can stop, freeze and start again."""

import os
import shutil
import signal
import socket
import stat
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg

NOBODY = 65534
# Shows the folder $2 at its own path, and nothing else of the closed folder $1 that holds it.
_EXPOSE = """mkdir -p held && mount --bind "$2" held && mount -t tmpfs -o mode=755 none "$1" && umask 022 &&
mkdir -p "$2" && mount --bind held "$2" && shift 2 && exec "$@" """


def programs():
    """The folder with initdb: the one that is named, the project's own, one on PATH, or Debian's."""
    if named := os.environ.get("ASSAY_TEST_POSTGRES_BIN"):
        return Path(named).resolve()
    own = Path(__file__).parents[1] / ".venv/postgres/bin/initdb"
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    for initdb in filter(None, [own, shutil.which("initdb"), *debian]):
        if Path(initdb).exists():
            return Path(initdb).resolve().parent
    raise RuntimeError("Install PostgreSQL with pgvector, and set ASSAY_TEST_POSTGRES_BIN to its bin folder.")


def unprivileged(installed):
    """What to put before a command, since PostgreSQL must not run as root."""
    if os.geteuid():
        return []
    nobody = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    # As in a checkout in root's home. conda's programs cannot be moved, so they get mounts of their own.
    closed = [above for above in installed.parents if not above.stat().st_mode & stat.S_IXOTH]
    return (
        ["unshare", "--mount", "sh", "-c", _EXPOSE, "sh", closed[-1], installed, *nobody]
        if closed
        else nobody
    )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    def __init__(self, folder, durable):
        self._folder, self._durable, self._numbers = folder, durable, count()
        self._bin, self._process, self.port = programs(), None, free_port()
        if os.geteuid() == 0:
            os.chown(folder, NOBODY, NOBODY)
        made = self._run("initdb", "-U", "assay", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        assert made.wait() == 0, self._log()

    def _run(self, program, *words):
        with (self._folder / "log").open("ab") as log:
            command = [
                *unprivileged(self._bin.parent),
                self._bin / program,
                "-D",
                self._folder / "data",
                *words,
            ]
            return subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)

    def _log(self):
        return (self._folder / "log").read_text(errors="replace")

    @property
    def pid(self):
        return self._process.pid

    def url(self, database="postgres", user="assay"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement, url=None):
        with psycopg.connect(url or self.url(), autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def emptied(self):
        """The URL of its first database, without a library. That is much quicker than a new database."""
        self.execute("DROP SCHEMA IF EXISTS assay CASCADE")
        return self.url()

    def database(self, options=""):
        """The URL of a new, empty database."""
        name = f"library{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def start(self):
        place = ("-h", "127.0.0.1", "-p", str(self.port), "-k", "")
        self._process = self._run("postgres", *place, *([] if self._durable else ["-F"]))
        _wait_until_up(self._process, self.url(), self._log)

    def stop(self, crash=False):
        if self._process and self._process.poll() is None:
            self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self._process.wait(60)

    @contextmanager
    def stopped(self, crash=False):
        self.stop(crash)
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Its sockets stay open, and nothing answers on them."""
        clients = self.execute("SELECT pid FROM pg_stat_activity WHERE application_name = 'assay'")
        pids = [self.pid, *(pid for (pid,) in clients)]
        _signal(pids, signal.SIGSTOP)
        try:
            yield
        finally:
            _signal(pids, signal.SIGCONT)


@contextmanager
def running_pgbouncer(cluster, sessions=3):
    """Yields the URL of the cluster's first database behind PgBouncer, in transaction mode.

    It takes its sessions in turn, so that no two transactions of a client in a row get the same one.
    """
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    assert program, "Install PgBouncer: on Debian, apt-get install pgbouncer."
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="assay-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        settings = Path(folder, "pgbouncer.ini")
        settings.write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={cluster.port} user=assay\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {sessions}\nserver_round_robin = 1\n"
        )
        settings.chmod(0o644)
        url = f"postgresql://assay@127.0.0.1:{port}/postgres"
        command = [*unprivileged(Path(program).parent), program, "--quiet", settings]
        with subprocess.Popen(command, cwd=folder) as process:
            try:
                _wait_until_up(process, url, lambda: "PgBouncer did not start")
                with ExitStack() as clients:  # Each holds a session of its own until all are made.
                    for _ in range(sessions):
                        clients.enter_context(psycopg.connect(url)).execute("SELECT 1")
                yield url
            finally:
                process.kill()


def _wait_until_up(process, url, log):
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return
        time.sleep(0.05)
    raise RuntimeError(log())


def _signal(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def running_cluster(durable=False):
    """Only a `durable` one waits for the disk, as a real one does."""
    with tempfile.TemporaryDirectory(prefix="assay-postgres-") as folder:
        cluster = Cluster(Path(folder), durable)
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop(crash=True)
