import re
from pathlib import Path

import pytest
from nbformat import v4

from facepca import InputError
from facepca.report.record import MIMETYPE
from facepca.runner import pages, sweeps
from facepca.runner.catalog import Notebook


def page_of(*cells):
    node = v4.new_notebook(cells=[v4.new_markdown_cell("# Title"), *cells])
    return pages.report_page(Notebook(Path("mine.ipynb"), node), node)


@pytest.mark.parametrize(
    "source", ['<img src="attachment:my%20sketch.png" width=50>', "![x](attachment:a.png)"]
)
def test_an_attached_picture_is_in_the_page(source):
    attachments = {name: {"image/png": "QUJD\n"} for name in ("my sketch.png", "a.png")}
    assert "data:image/png;base64,QUJD" in page_of(
        v4.new_markdown_cell(source, attachments=attachments)
    )


def test_a_formula_is_joined_to_its_full_stop_and_to_nothing_else():
    page = page_of(v4.new_markdown_cell("Both $x$ and $y$. Then $z$ ends"))
    (joined,) = re.findall(r'<span class="unbroken">(.*?)</span>', page)
    assert re.sub("<[^>]+>", "", joined) == "y."


@pytest.mark.parametrize("kind", ["aligned", "align*", "split", "eqnarray"])
@pytest.mark.parametrize("fence", ["$$", ""])
def test_equations_that_are_lined_up_keep_their_rows(kind, fence):
    source = rf"{fence}\begin{{{kind}}} a &= b \\ c &= d \end{{{kind}}}{fence}"
    formula = re.search("(?s)<math.*</math>", page_of(v4.new_markdown_cell(source)))[0]
    assert formula.count("<mtr>") == 2 and "&<" not in formula


def test_a_formula_that_cannot_be_set_shows_its_source():
    assert r"<code>\nosuchthing{x}</code>" in page_of(v4.new_markdown_cell(r"$\nosuchthing{x}$"))


@pytest.mark.parametrize(
    "typed", ['"/home/secret/faces"', r'r"C:\Users\secret\faces"', r"'C:\\Users\\secret\\faces'"]
)
def test_a_typed_path_loses_its_folders(typed):
    page = page_of(v4.new_code_cell(f"data = {typed}  # 'fa/*'"))
    assert "secret" not in page and "…/faces" in page and "fa/*" in page


def test_links_name_the_neighbours_and_follow_later_reports():
    page, listed = page_of(), {"a": {"title": "First"}, "mine": {"title": "Mine"}}
    page = pages.with_links(page, "mine", listed)
    assert page.count("←&nbsp;First") == 2 and 'rel="next"' not in page
    page = pages.with_links(page, "mine", listed | {"z": {"title": "<Last>"}})
    assert page.count("←&nbsp;First") == page.count("&lt;Last&gt;&nbsp;→") == 2


def test_the_index_tells_two_sets_apart_and_shows_parameters():
    def entry(checksum, **parameters):
        identity = {"images": 6, "subjects": 3, "sha256": checksum * 64}
        return {"title": "T", "data": "faces", "identity": identity, "parameters": parameters}

    page = pages.index_page({"a": entry("1", metric="cosine"), "b": entry("2")})
    assert re.search(r"(?s)checksum 1{8}.*metric = cosine.*checksum 2{8}.*default parameters", page)


def test_the_values_of_a_sweep():
    assert sweeps.values_in("1-3, 10,2", ranges=True) == ["1", "2", "3", "10"]
    assert sweeps.values_in("1-2;3,4", ranges=False) == ["1-2", "3,4"]
    for text, message in [("9-1", "backwards"), ("1-999999999", "1 to 1,000"), (",", "1 to 1,000")]:
        with pytest.raises(InputError, match=message):
            sweeps.values_in(text, ranges=True)


@pytest.mark.parametrize(
    ("data", "noted"),
    [
        ({"application/vnd.plotly.v1+json": {}}, True),
        (
            {"application/vnd.plotly.v1+json": {}, "text/html": "<div></div><script>x</script>"},
            True,
        ),
        ({"text/html": '<iframe src="map.html"></iframe>', "text/plain": "<Map>"}, True),
        ({"application/javascript": "x", "text/plain": "<Javascript object>"}, True),
        ({"application/vnd.plotly.v1+json": {}, "image/png": "QUJD"}, False),
        ({"text/html": "<table><td>QUJD</td></table><script>x</script>"}, False),
        ({"text/plain": "QUJD"}, False),
    ],
)
def test_an_output_is_shown_or_leaves_a_note(data, noted):
    page = page_of(v4.new_code_cell("x", outputs=[v4.new_output("display_data", data)]))
    assert ("the page cannot show it" in page, "QUJD" in page) == (noted, not noted)


def test_a_page_explains_the_terms_that_it_uses():
    attached = v4.new_output("display_data", {MIMETYPE: {"record": {"results": {}}}})
    last = v4.new_code_cell("x", outputs=[attached])
    page = page_of(v4.new_markdown_cell("On the *gallery*."), last)
    assert re.findall("<dt>(.*?)</dt>", page) == ["Gallery"]


def test_one_source_is_one_group_with_the_experiments_first():
    def entry(checksum):
        identity = {"images": 6, "subjects": 3, "sha256": checksum * 64}
        return {"title": "T", "data": "faces", "identity": identity, "location": "here"}

    page = pages.index_page({"experiment_a": entry("1"), "recognize_photos": entry("2")})
    assert re.findall("<h2>(.*?)</h2>", page) == [
        "Start here: the three experiments",
        "Photographs",
    ]
    assert (
        "On faces:" not in page and "as loaded here: 6 images of 3 subjects, checksum 2222" in page
    )


def test_the_author_stands_under_the_title_as_text():
    node = v4.new_notebook(cells=[v4.new_markdown_cell("# Title\n\nThe question.")])
    page = pages.report_page(Notebook(Path("mine.ipynb"), node), node, "Zoë <b>{{7}}</b>")
    body = page.partition("<body")[2]
    places = [body.index(text) for text in ("</h1>", "Zoë &lt;b&gt;{{7}}", "The question.")]
    assert places == sorted(places) and "<b>" not in body


def test_the_glossary_comes_after_the_last_cell():
    attached = v4.new_output("display_data", {MIMETYPE: {"record": {"results": {}}}})
    cells = [v4.new_code_cell("x", outputs=[attached]), v4.new_markdown_cell("My own *gallery*.")]
    page = page_of(*cells)
    assert page.index("My own") < page.index("<dt>Gallery")
