"""A JupyterLab of our own on loopback, and the steps that a user takes in it."""

import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import command

PATIENCE = 180_000  # milliseconds
PLAIN = (
    *("-m", "jupyterlab"),
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
)


class Lab(NamedTuple):
    folder: Path
    address: str
    token: str
    environment: dict

    def trust(self, notebook):
        command("trust", notebook, module="jupyter", env=self.environment)

    @contextmanager
    def opened(self, browser, name):
        """A page with this notebook open and its kernel ready, in a workspace of its own."""
        # Tall, since JupyterLab draws only the cells in view.
        with browser.new_page(viewport={"width": 1280, "height": 9000}) as page:
            page.set_default_timeout(PATIENCE)
            place = f"lab/workspaces/{secrets.token_hex(4)}/tree/{name}"
            page.goto(f"{self.address}/{place}?token={self.token}")
            page.get_by_text("| Idle").wait_for()
            yield page


def choose(page, menu, item):
    """Click an item of JupyterLab's main menu."""
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu").get_by_text(item, exact=True).click()


@contextmanager
def serving(home, program=PLAIN):
    """A server in `home`/work, which holds the notebooks. It has no settings of the user's.

    `program` is what follows `python`, and must pass further options on to JupyterLab.
    """
    command("init", folder := home / "work")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    options = ["--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
    options += [f"--IdentityProvider.token={token}", "--no-browser", "--allow-root"]
    # The data folder holds the signatures that make a notebook trusted.
    own = os.environ | {
        f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    line = [sys.executable, *program, *options]
    with subprocess.Popen(line, cwd=folder, env=own) as server:
        try:
            while True:
                assert server.poll() is None, "JupyterLab did not start"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield Lab(folder, f"http://127.0.0.1:{port}", token, own)
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A plain `jupyter lab` with default limits."""
    with serving(tmp_path_factory.mktemp("lab")) as running:
        yield running
