import os
import re

import nbformat
import pytest
from helpers import AWKWARD, NOTEBOOKS, ROOT, command
from lab import choose, serving

PHONE, DESKTOP = 390, 1280
CRAMPED = {"wide tables", "broken intervals"}  # a phone has no room to avoid these
FAULTS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  const lines = element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getClientRects().length;
  };
  const ratio = image => image.width / image.height * image.naturalHeight / image.naturalWidth;
  return {
    scroll: document.documentElement.scrollWidth > innerWidth,
    pictures: all('img').filter(i => !i.naturalWidth || !i.alt).length,
    distorted: all('.fp img').filter(i => Math.abs(ratio(i) - 1) > 0.06).length,
    formulas: all('math').filter(m => !m.getBoundingClientRect().width).length,
    unknown: all('math').filter(m => m.textContent.includes('\\\\')).length,
    cut: all('.formula').filter(f => f.scrollWidth > f.clientWidth + 1).length,
    'wide tables': all('.fp-scroll').filter(t => t.scrollWidth > t.clientWidth + 1).length,
    'broken intervals': all('td small')
      .filter(note => /^[0-9.–]+$/.test(note.textContent) && lines(note) > 1).length,
    links: all('a[href^="#"]').filter(a => !document.querySelector(a.hash)).length,
  };
}"""


@pytest.fixture(scope="module")
def visit(browser):
    """Opens a report, which must ask the network for nothing. One tab serves them all."""
    requests = []

    def opened(path):
        requests.clear()
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        return page

    with browser.new_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: requests.append(message.text))  # as a blocked one is
        yield opened


def faults_at(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    return {fault for fault, found in page.evaluate(FAULTS).items() if found}


@pytest.mark.parametrize("name", [*NOTEBOOKS, "index"])
def test_pages(visit, orl_reports, name):
    page = visit(orl_reports / f"{name}.html")
    assert faults_at(page, PHONE) <= CRAMPED and not faults_at(page, DESKTOP)
    assert page.locator("img").count() > 0 and "$" not in page.inner_text("main")
    if name in ("primer", "experiment_a"):
        assert page.locator("mfrac").first.bounding_box()["height"] > 25
    if name != "index":
        assert page.locator("h1 + div .fp-finding").is_visible()
        assert page.locator(".contents a").count() > 2
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert "scroll" not in faults_at(page, PHONE) | faults_at(page, DESKTOP)


def test_awkward_names_appear_as_typed(visit, awkward_reports):
    text = {}
    for name in [*NOTEBOOKS, "index"]:
        page = visit(awkward_reports / f"{name}.html")
        assert faults_at(page, PHONE) <= CRAMPED
        text[name] = page.inner_text("main")
        assert "<i>{a} é" in text[name] and page.locator("main i, b:text-is('x')").count() == 0
    assert all(name in "".join(text.values()) for name in AWKWARD) and "<b>x</b>" in text["views"]


@pytest.fixture(scope="module")
def own_lab(tmp_path_factory):
    """`facepca lab`, as `make lab` starts it, from a shell that cannot find `facepca`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.defpath)
        with serving(tmp_path_factory.mktemp("lab"), ("-m", "facepca", "lab", ".")) as running:
            yield running


def with_cells(lab, name, change):
    node = nbformat.read(lab.folder / "experiment_a.ipynb", 4)
    change(node.cells)
    nbformat.write(node, lab.folder / name)
    return name


def test_jupyterlab_asks_nothing_and_finds_facepca(browser, own_lab):
    def shell_cell(cells):
        cells[:] = [nbformat.v4.new_code_cell("!facepca --version")]

    with own_lab.opened(browser, with_cells(own_lab, "shell.ipynb", shell_cell)) as page:
        choose(page, "Run", "Run All Cells")
        page.get_by_text("facepca, version").wait_for()
        assert page.get_by_text("Jupyter news").count() == 0
        choose(page, "File", "New")
        page.locator(".lm-Menu").get_by_text("Terminal", exact=True).click()
        page.locator(".xterm").click()
        page.wait_for_timeout(2000)
        page.keyboard.type("facepca init from_terminal\n")
        for _ in range(120):
            if not (own_lab.folder / "from_terminal").exists():
                page.wait_for_timeout(500)
        assert (own_lab.folder / "from_terminal").is_dir()


def test_a_wrong_value_shows_as_one_sentence_at_the_top_too(browser, own_lab):
    def wrong(cells):
        cells[1].source = cells[1].source.replace('metric = "mahalanobis"', 'metric = "cosin"')

    with own_lab.opened(browser, with_cells(own_lab, "wrong.ipynb", wrong)) as page:
        choose(page, "Run", "Run All Cells")
        page.locator(".fp-finding", has_text="Did you mean 'cosine'").wait_for()
        error = page.locator("[data-mime-type='application/vnd.jupyter.stderr']").inner_text()
        assert error.startswith("InputError: Unknown metric") and len(error.splitlines()) == 1


def test_the_record_follows_a_value_that_is_changed_and_used_again(browser, own_lab):
    def again(cells):
        code = [cell.source for cell in cells if cell.cell_type == "code"]
        first = next(n for n, source in enumerate(code) if "fit_spectrum" in source)
        changed = code[0].replace("n_components = None", "n_components = 30")
        cells += map(nbformat.v4.new_code_cell, [changed, *code[first:], "print('the', 'end')"])

    with own_lab.opened(browser, with_cells(own_lab, "again.ipynb", again)) as page:
        choose(page, "Run", "Run All Cells")
        page.get_by_text("the end").wait_for()
        assert "With 30 eigenfaces" in page.locator(".fp-finding").inner_text()
        assert "n_components=30" in page.locator(".fp-about").last.inner_text()


def test_stock_papermill_and_nbconvert_number_the_figures(browser, tmp_path):
    command(ROOT / "notebooks/experiment_b.ipynb", tmp_path / "b.ipynb", module="papermill")
    command("--to", "html", tmp_path / "b.ipynb", module="nbconvert")
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "b.html").as_uri())
    tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
    captions = page.locator(".fp figcaption").count()
    page.close()
    texts = (node["name"]["value"] for node in tree if node["role"]["value"] == "StaticText")
    numbers = re.findall(r"Figure (\d+)\. ", "".join(texts))
    assert sorted(map(int, numbers)) == list(range(1, captions + 1)) and captions > 2
