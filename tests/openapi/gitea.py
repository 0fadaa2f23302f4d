"""A real Gitea on loopback, and its user at a browser."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from html import unescape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import httpx

from servers import free_port, running

USER = "ada"
PASSWORD = "a password for the trial"
TOKEN_SECONDS = 6

CONFIG = """\
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ACCESS_TOKEN_EXPIRATION_TIME = {seconds}
INVALIDATE_REFRESH_TOKENS = true
JWT_SIGNING_ALGORITHM = HS256
[cron.update_checker]
ENABLED = false
[log]
MODE = file
LEVEL = warn
ROOT_PATH = {folder}/log
logger.access.MODE = access
ACCESS_LOG_TEMPLATE = {{{{.Ctx.Req.Method}}}} {{{{.Ctx.Req.URL.Path}}}} {{{{.ResponseWriter.Status}}}} \
{{{{.Ctx.Req.Header.Get "Authorization"}}}}
[log.access]
MODE = file
LEVEL = info
FLAGS = none
FILE_NAME = access.log
"""


class Gitea:
    def __init__(self, origin: str, folder: Path) -> None:
        self.origin = origin
        self.folder = folder
        self.client = httpx.Client(base_url=f"{origin}/api/v1", auth=(USER, PASSWORD), timeout=60, trust_env=False)

    def api(self, method: str, path: str, body: Any = None) -> Any:
        """Asks Gitea directly, as its administrator."""
        return self.client.request(method, path, json=body).raise_for_status().json()

    def access_log(self) -> list[str]:
        """A line for each request, with its method, path, status and Authorization header."""
        # Gitea writes the log in the background, so wait until it holds a later request.
        marker = f"/marker-{uuid4()}"
        self.client.get(marker)
        while marker not in (log := (self.folder / "log/access.log").read_text()):
            time.sleep(0.05)
        return log.splitlines()

    def consent(self, authorization_url: str) -> httpx.Response:
        """Signs in, agrees if Gitea asks, and follows the redirect back to the client."""
        assert authorization_url.startswith(f"{self.origin}/"), authorization_url
        with httpx.Client(base_url=self.origin, follow_redirects=True, timeout=60, trust_env=False) as browser:
            form = hidden_fields(browser.get("/user/login").text)
            browser.post("/user/login", data=form | {"user_name": USER, "password": PASSWORD}).raise_for_status()
            page = browser.get(authorization_url)
            if "/login/oauth/grant" not in page.text:
                return page
            return browser.post("/login/oauth/grant", data=hidden_fields(page.text) | {"granted": "true"})


def hidden_fields(page: str) -> dict[str, str]:
    fields = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page)
    return {name: unescape(value) for name, value in fields}


@contextmanager
def start() -> Iterator[Gitea]:
    with TemporaryDirectory() as scratch:
        folder, port = Path(scratch), free_port()
        config = folder / "app.ini"
        config.write_text(CONFIG.format(folder=folder, port=port, seconds=TOKEN_SECONDS))
        command = ["env", f"HOME={folder}", "gitea", "--config", str(config)]
        # Gitea refuses to run as root.
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            shutil.chown(config, "nobody")
            command = ["setpriv", "--reuid", "nobody", "--regid", "nogroup", "--clear-groups", *command]

        account = ["--username", USER, "--password", PASSWORD, "--email", "ada@example.com", "--admin"]
        for step in (["migrate"], ["admin", "user", "create", *account, "--must-change-password=false"]):
            subprocess.run([*command, *step], cwd=folder, stdout=subprocess.DEVNULL, check=True)
        with running([*command, "web"], port, folder):
            yield Gitea(f"http://127.0.0.1:{port}", folder)
