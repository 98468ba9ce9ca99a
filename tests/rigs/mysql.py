"""MySQL and MariaDB, from the programs on this machine."""

import os
import secrets
import shutil
from pathlib import Path
from typing import ClassVar

import pymysql

from tests.rigs.process import HOST, ProcessServer
from tests.rigs.server import ComposeService

# Debian cannot install the two side by side, so CI puts MySQL in the first of these.
FOLDERS = [Path(__file__).parents[2] / ".cache" / "mysql" / "bin", *os.get_exec_path(), "/usr/sbin"]


class MysqlFamily(ProcessServer):
    """Keyword arguments are server settings, as in `MariadbServer(wait_timeout=1)`."""

    scheme: ClassVar[str]
    own_settings: ClassVar[dict]

    def __init__(self, **settings):
        self._settings = {"max_connections": 300, **self.own_settings, **settings}
        self.password = secrets.token_hex(12)

    @classmethod
    def for_whole_run(cls):
        return cls(innodb_flush_log_at_trx_commit=0, innodb_doublewrite="OFF", performance_schema="OFF")

    @classmethod
    def is_installed(cls):
        return cls.program() is not None

    @property
    def url(self):
        return f"{self.scheme}://pq:{self.password}@{HOST}:{self.port}/pq"

    @property
    def socket(self):
        return self.directory / "socket"

    @property
    def _basics(self):
        as_root = ["--user=root"] if os.geteuid() == 0 and not self.refuses_root else []
        # A server that starts deletes the temporary tables that it finds, also those of another server.
        return [
            "--no-defaults",
            f"--datadir={self.directory / 'data'}",
            f"--tmpdir={self.directory}",
            *as_root,
        ]

    def command(self):
        init_file = self.directory / "init.sql"
        accounts = [f"pq@'{host}'" for host in (HOST, "localhost")]
        init_file.write_text(
            "SET sql_log_bin = 0;\nCREATE DATABASE IF NOT EXISTS pq;\n"
            + "".join(
                f"CREATE USER IF NOT EXISTS {account} IDENTIFIED BY '{self.password}';\n"
                f"GRANT ALL ON *.* TO {account} WITH GRANT OPTION;\n"
                for account in accounts
            )
        )
        places = {"bind_address": HOST, "port": self.port, "socket": self.socket, "init_file": init_file}
        options = (f"--{name}={value}" for name, value in (places | self._settings).items() if value != "")
        return [self.program(), *self._basics, "--skip-name-resolve", "--skip-log-bin", *options]

    def is_ready(self):
        try:
            pymysql.connect(unix_socket=str(self.socket), user="pq", password=self.password).close()
        except pymysql.Error:
            return False
        return True


class MysqlServer(MysqlFamily):
    install_hint = "MySQL's server (`brew install mysql`, or `mysql-server` from conda-forge)"
    compose_service = ComposeService("mysql", 3306, "mysql://root:pq@127.0.0.1:{port}/pq")
    scheme = "mysql"
    own_settings: ClassVar = {"mysqlx": "OFF"}

    @classmethod
    def program(cls):
        found = (shutil.which("mysqld", path=folder) for folder in FOLDERS)
        # MariaDB answers to this name too.
        return next((each for each in found if each and Path(each).resolve().stem == "mysqld"), None)

    def initialise(self):
        self.run(self.program(), *self._basics, "--initialize-insecure")


class MariadbServer(MysqlFamily):
    install_hint = "MariaDB's server (`apt-get install mariadb-server` or `brew install mariadb`)"
    compose_service = ComposeService("mariadb", 3306, "mariadb://root:pq@127.0.0.1:{port}/pq")
    scheme = "mariadb"
    own_settings: ClassVar = {}

    @classmethod
    def program(cls):
        return shutil.which("mariadbd", path=os.pathsep.join(map(str, FOLDERS)))

    def initialise(self):
        self.run("mariadb-install-db", *self._basics, "--skip-test-db")
