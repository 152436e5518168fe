import os
import re
import tomllib

import pytest
from helpers import NOTEBOOKS, ROOT, command, record


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_runs_outside_the_checkout(tmp_path, route):
    if route == "wheel":
        command("--no-isolation", "--outdir", tmp_path, ROOT, module="build")
        source = next(tmp_path.glob("*.whl"))
    elif (ROOT / ".git").exists():
        source = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    site = tmp_path / "site"
    command(
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        source,
        module="pip",
    )
    assert sorted(path.stem for path in (site / "facepca" / "notebooks").iterdir()) == NOTEBOOKS
    # Only the installed copy has this name, so the run cannot have used the checkout.
    (site / "facepca/notebooks/experiment_a.ipynb").rename(
        site / "facepca/notebooks/installed.ipynb"
    )
    assert (site / "facepca/photos/landmarks.npz").exists() and (
        site / "facepca/runner/lab"
    ).exists()
    command("run", "installed", cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert record(tmp_path / "reports" / "ORL", "installed")["results"]["correct"] == 71
    commit = record(tmp_path / "reports" / "ORL", "installed")["commit"]
    assert re.fullmatch("[0-9a-f]{40}", commit) if route == "git" else commit is None


def test_every_dependency_is_pinned_by_name_and_version_and_is_in_the_conda_file():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins, conda = ((ROOT / name).read_text() for name in ("constraints.txt", "environment.yml"))
    assert "://" not in pins + conda
    for requirement in project["dependencies"]:
        name = re.match(r"[\w-]+", requirement)[0]
        assert f"\n{name}==" in pins and name in conda.replace("_", "-")
