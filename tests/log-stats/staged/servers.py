"""PostgreSQL, the shop and nginx, on loopback. Each runs for the length of a `with`."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
# PostgreSQL refuses to run as root.
UNPRIVILEGED: dict[str, Any] = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command: list[str], log: Path, is_ready: Callable[[], bool], **options: Any) -> Iterator[None]:
    log.parent.mkdir(exist_ok=True)
    with log.open("a") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_ready():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


@contextmanager
def postgresql(work: Path, logs: Path) -> Iterator[str]:
    """Gives the database's URL."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    port, folder, log = free_port(), work / "postgresql", logs / "postgresql.log"
    folder.mkdir()
    folder.chmod(0o777)
    initdb = [str(programs / "initdb"), "--no-sync", "-A", "trust", "-U", "shop", "-E", "UTF8", "--no-locale", "data"]
    subprocess.run(initdb, cwd=folder, stdout=subprocess.DEVNULL, check=True, **UNPRIVILEGED)
    command = [str(programs / "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", "", "-F"]
    command += ["--log_min_duration_statement=10", "--log_timezone=UTC", "--max_parallel_workers_per_gather=0"]
    with running(command, log, lambda: "ready to accept" in log.read_text(), cwd=folder, **UNPRIVILEGED):
        yield f"postgresql://shop@127.0.0.1:{port}/postgres"


def psql(database: str, *arguments: str) -> None:
    subprocess.run(["psql", "-qX", "-v", "ON_ERROR_STOP=1", database, *arguments], check=True)


@contextmanager
def shop(work: Path, logs: Path, port: int, database: str, is_fixed: bool) -> Iterator[None]:
    command = [sys.executable, "-m", "uvicorn", "shop:app", "--app-dir", str(HERE), "--no-access-log"]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {"DATABASE_URL": database, "CHECKS_QUANTITY": "1" if is_fixed else ""}
    with running(command, logs / "api.log", lambda: is_listening(port), cwd=work, env=environment):
        yield


@contextmanager
def nginx(work: Path, logs: Path, api_port: int) -> Iterator[int]:
    """Gives its port."""
    port, config, log = free_port(), (HERE / "nginx.conf").read_text(), logs / "nginx/error.log"
    for name, value in {"WORK": work, "LOGS": logs, "PORT": port, "API_PORT": api_port}.items():
        config = config.replace(f"@{name}@", str(value))
    (work / "nginx.conf").write_text(config)
    command = [shutil.which("nginx") or "/usr/sbin/nginx", "-e", str(log), "-c", str(work / "nginx.conf")]
    with running(command, log, lambda: is_listening(port)):
        yield port
