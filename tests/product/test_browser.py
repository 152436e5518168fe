import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress

import pytest
from helpers import AWKWARD, NOTEBOOKS, command

FAULTS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const ratio = image => image.width / image.height * image.naturalHeight / image.naturalWidth;
  return {
    scroll: document.documentElement.scrollWidth > innerWidth,
    pictures: all('img').filter(i => !i.naturalWidth || !i.alt).length,
    distorted: all('.fp img').filter(i => Math.abs(ratio(i) - 1) > 0.06).length,
    formulas: all('math').filter(m => !m.getBoundingClientRect().width).length,
    unknown: all('math').filter(m => m.textContent.includes('\\\\')).length,
    links: all('a[href^="#"]').filter(a => !document.querySelector(a.hash)).length,
  };
}"""


def opened(browser, path, width):
    page, requests = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: requests.append(message.text))  # a blocked request is logged
    page.goto(path.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not any((faults := page.evaluate(FAULTS)).values()), faults
    return page


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", [*NOTEBOOKS, "index"])
def test_pages(browser, orl_reports, name, width):
    with opened(browser, orl_reports / f"{name}.html", width) as page:
        assert page.locator("img").count() > 0 and "$" not in page.inner_text("main")
        if name != "index":
            assert (
                page.locator("h1 + div .fp-finding").is_visible()
                and page.locator(".contents a").count() > 2
            )
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert not page.evaluate(FAULTS)["scroll"]
        if name in ("primer", "experiment_a"):
            assert page.locator("mfrac").first.bounding_box()["height"] > 25


def test_awkward_names_appear_as_typed(browser, awkward_reports):
    text = {}
    for name in [*NOTEBOOKS, "index"]:
        with opened(browser, awkward_reports / f"{name}.html", 390) as page:
            text[name] = page.inner_text("main")
            assert "<i>{a} é" in text[name] and page.locator("main i, b:text-is('x')").count() == 0
    assert all(name in "".join(text.values()) for name in AWKWARD) and "<b>x</b>" in text["views"]


@pytest.fixture
def lab(tmp_path):
    """The address of `explore` in a JupyterLab of our own, on loopback."""
    command("init", tmp_path / "work")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, token = free.getsockname()[1], secrets.token_hex()
    options = [f"--port={port}", "--ServerApp.port_retries=0", f"--IdentityProvider.token={token}"]
    options += [
        f"--LabApp.{kind}_dir={tmp_path / kind}" for kind in ("workspaces", "user_settings")
    ]
    options += [
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    line = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--ip=127.0.0.1",
        "--no-browser",
        "--allow-root",
        *options,
    ]
    with subprocess.Popen(line, cwd=tmp_path / "work") as server:
        while server.poll() is None:
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/lab/tree/explore.ipynb?token={token}"
        server.terminate()


def test_a_slider_in_jupyterlab_changes_the_picture(browser, lab):
    from playwright.sync_api import expect

    # Tall, since JupyterLab draws only the cells in view.
    with browser.new_page(viewport={"width": 1280, "height": 6000}) as page:
        page.set_default_timeout(120_000)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        page.get_by_text("Six views of the face space that 160").wait_for()
        panel = page.locator(".widget-vbox").first
        picture = panel.locator("img").nth(1)
        before = picture.get_attribute("src")
        handle = panel.locator(".noUi-handle").nth(1)
        handle.drag_to(panel.locator(".widget-readout").nth(1))
        expect(panel).to_contain_text("K = 159", timeout=120_000)
        assert picture.get_attribute("src") != before
