"""The examples in the manual run as they stand, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, command, photograph, write, write_assignment, write_faces

import facepca

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", ["students", "teachers", "researchers", "api"])
def test_examples(page, tmp_path):
    faces = facepca.load_faces(size="42x42")[:150]
    write_assignment(tmp_path / "data" / "ar", faces)
    write_faces(tmp_path / "my_faces", faces)
    shots = facepca.load_faces().images[:10]
    write(tmp_path / "selfies", {f"{n}.pgm": photograph(face, n) for n, face in enumerate(shots)})
    blocks = re.findall(
        r"(?ms)^```(sh|python|latex)\n(.*?)^```", (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    )
    lines = (
        shlex.split(line, comments=True)
        for kind, text in blocks
        if kind == "sh"
        for line in text.splitlines()
    )
    for kind, text in blocks:
        if named := re.match(r"# (\w+\.py)\n", text) if kind == "python" else None:
            (tmp_path / named[1]).write_text(text)
    programs = ("facepca", "papermill", "jupyter", "python")
    commands = [line for line in lines if line and line[0] in programs]
    script = "\n".join(text for kind, text in blocks if kind == "python")
    assert commands or script
    for program, *arguments in commands:
        if program == "python":
            program, arguments = arguments[0].removesuffix(".py"), []
        command(*arguments, module=program, cwd=tmp_path)
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    for paper in (text for kind, text in blocks if kind == "latex" and shutil.which("pdflatex")):
        (tmp_path / "paper.tex").write_text(paper)
        line = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        subprocess.run(line, cwd=tmp_path, check=True)
        assert "pipeline" in (tmp_path / re.search(r"input{(.*)}", paper)[1]).read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
