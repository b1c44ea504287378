"""A throwaway MariaDB, which listens only on a socket in its own folder."""

import getpass
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pymysql


@contextmanager
def running_mariadb():
    """Gives the socket's path. The server has an empty database called `shop`."""
    program = shutil.which("mariadbd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    assert program, "Install MariaDB's server: Debian calls it mariadb-server-core."
    with (
        tempfile.TemporaryDirectory(prefix="assay-mariadb-") as folder,
        Path(folder, "log").open("w+") as log,
    ):
        socket = f"{folder}/socket"
        place = [f"--user={getpass.getuser()}", f"--datadir={folder}", f"--socket={socket}"]
        bare = [
            "--skip-networking",
            "--skip-grant-tables",
            "--skip-innodb",
            "--default-storage-engine=MyISAM",
        ]
        with subprocess.Popen([program, "--no-defaults", *place, *bare], stdout=log, stderr=log) as server:
            try:
                _create_database(server, socket)
                yield socket
            finally:
                server.kill()


def _create_database(server, socket):
    deadline = time.monotonic() + 60
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(pymysql.OperationalError), pymysql.connect(unix_socket=socket) as db:
            db.cursor().execute("CREATE DATABASE shop")
            return
        time.sleep(0.05)
    raise RuntimeError(Path(socket).with_name("log").read_text())
