import os
import shutil
from pathlib import Path

import pytest
from helpers import AWKWARD, command, write
from hypothesis import settings

import facepca

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED_IN_A_FILE = {"album", "browser", "explore", "exported", "first_run", "original"}


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one process, so that it is made only once."""
    for item in items:
        fixtures = set(item.fixturenames)
        if fixtures & {"browser", "orl_reports", "awkward_reports"}:
            item.add_marker(pytest.mark.slow)
        if "orl_reports" in fixtures:
            item.add_marker(pytest.mark.xdist_group("orl_reports"))
        elif fixtures & SHARED_IN_A_FILE:
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session")
def orl():
    return facepca.load_faces()


@pytest.fixture(scope="session")
def split_a(orl):
    return orl.split(train="3-6", gallery="7-10", test="1-2")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("FACEPCA_TEST_DATA"):
        pytest.skip("FACEPCA_TEST_DATA names no folder with att_faces.zip and cmu_faces.tar.gz")
    return Path(os.environ["FACEPCA_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def cmu(real_data):
    return facepca.load_faces(real_data / "cmu_faces.tar.gz", include="*_2.pgm")


@pytest.fixture(scope="module")
def quick_detector():
    """The face detector learns from fewer patches, and searches one small sample photograph."""
    samples = facepca.photos.samples
    scenes = samples.scenes()[2:3]
    sample = samples.photographs()[0]
    small = sample._replace(image=sample.image[::8, ::8])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("facepca.methods.detector._HEADS", 40)
        patch.setattr(samples, "scenes", lambda: scenes)
        patch.setattr(samples, "photographs", lambda: [small])
        yield


@pytest.fixture(scope="session")
def orl_reports(tmp_path_factory):
    """Every notebook's report on the default data."""
    out = tmp_path_factory.mktemp("reports") / "orl"
    command("run", "all", "--out", out)
    return out


@pytest.fixture(scope="session")
def awkward_reports(tmp_path_factory):
    """Every report on a small set whose subjects, views and own name look like markup."""
    folder = tmp_path_factory.mktemp("awkward")
    faces = facepca.load_faces(size="23x28")[: 10 * len(AWKWARD)]
    rows = (
        f"{n}.pgm,{AWKWARD[n // 10]},{AWKWARD[n % 2]},{AWKWARD[2 + n % 3]}"
        for n in range(len(faces))
    )
    manifest = "path,subject,view,expression\n" + "\n".join(rows)
    write(
        folder,
        {f"{n}.pgm": image for n, image in enumerate(faces.images)} | {"<i>{a} é.csv": manifest},
    )
    options = ["-p", "n_components", 8, "-p", "component_counts", "2,8", "-p", "repeats", 2]
    command("run", "all", "--data", folder / "<i>{a} é.csv", "--out", folder / "{out}", *options)
    return folder / "{out}"


@pytest.fixture(scope="session")
def browser():
    program = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if program is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
