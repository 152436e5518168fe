"""Small files and commands that many tests need."""

import io
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from reference import COUNTS

import facepca

ROOT = Path(__file__).parent.parent
NOTEBOOKS = sorted(path.stem for path in (ROOT / "notebooks").glob("*.ipynb"))
AWKWARD = ["<b>x</b>", "a$_$b", "_bob", "=1+1", "张三", "007", "$d$ __a__ {{7}}"]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def distinct_people(subjects=6, each=10, shape=(12, 10), spread=6, seed=0):
    """A random picture per subject, with noise of the given spread on each image."""
    rng = np.random.default_rng(seed)
    images = rng.uniform(40, 215, (subjects, 1, *shape)) + rng.normal(
        0, spread, (subjects, each, *shape)
    )
    labels = np.repeat([f"s{n + 1}" for n in range(subjects)], each)
    return facepca.FaceSet.from_arrays(
        images.clip(0, 255).astype(np.uint8).reshape(-1, *shape), labels
    )


def pgm(image, maxval=255):
    raster = np.asarray(image).astype(">u2" if maxval > 255 else np.uint8).tobytes()
    return b"P5\n%d %d\n%d\n" % (image.shape[1], image.shape[0], maxval) + raster


def encoded(image, kind, **options):
    picture = image if isinstance(image, Image.Image) else Image.fromarray(image)
    picture.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def write(folder, files):
    """Files from a mapping of names to bytes, text or images; or noise for a list of names."""
    if not isinstance(files, dict):
        files = {name: noise(6, 5, seed=seed) for seed, name in enumerate(files)}
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = pgm(content) if isinstance(content, np.ndarray) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_faces(folder, faces):
    return write(
        folder,
        {
            f"{n.removesuffix('.pgm')}.pgm": i
            for n, i in zip(faces.names, faces.images, strict=True)
        },
    )


def write_assignment(folder, faces):
    """Flat files named like 0204.pgm."""
    names = (
        f"{faces.people.index(s) + 1:02}{n:02}.pgm"
        for s, n in zip(faces.subjects, faces.numbers, strict=True)
    )
    return write(folder, dict(zip(names, faces.images, strict=True)))


def photograph(face, seed):
    """The face, enlarged, somewhere on a plain background of any size."""
    rng = np.random.default_rng(seed)
    zoom = rng.uniform(1.3, 2.2)
    head = np.asarray(Image.fromarray(face).resize((int(92 * zoom), int(112 * zoom))))
    return np.pad(head, rng.integers(30, 140, (2, 2)), constant_values=45)


def command(*arguments, module="facepca", status=0, **options):
    """Run a command in this interpreter, and check how it ends."""
    line = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stdout + done.stderr
    if status == 2:
        assert "Traceback" not in done.stderr and len(done.stderr.splitlines()) < 12, done.stderr
    return done


def record(folder, name):
    def refuse(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    return json.loads((folder / f"{name}.json").read_text("utf-8"), parse_constant=refuse)


def check_reference(faces, expected):
    train, gallery, test = faces.split(expected["train"], expected["gallery"], expected["test"])
    model = facepca.Eigenfaces(None).fit(train.images)
    assert (len(test), model.n_components_) == (expected["total"], expected["rank"])
    np.testing.assert_allclose(
        model.eigenvalues_[:3], expected["largest_eigenvalues"], atol=5.1e-4, rtol=0
    )
    np.testing.assert_allclose(
        model.eigenvalues_[-1], expected["smallest_eigenvalue"], atol=5.1e-4, rtol=0
    )
    for fraction, k in expected["components_for_variance"].items():
        assert facepca.Eigenfaces(float(fraction)).fit(train.images).n_components_ == k
    for metric, counts in expected["correct"].items():
        found = [facepca.identify(model.truncated(k), gallery, test, metric) for k in COUNTS]
        assert [int(matches.correct.sum()) for matches in found] == counts


def prose(folder, name):
    """What a reader sees without opening the code."""
    page = (folder / f"{name}.html").read_text("utf-8")
    return " ".join(
        re.sub(
            r'(?s)<style.*?</style>|<details class="code".*?</details>|<[^>]+>', " ", page
        ).split()
    )
