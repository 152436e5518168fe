"""Larger sets, made from ORL."""

import os
from pathlib import Path

import numpy as np
from scipy import ndimage

import facepca
from facepca import FaceSet


def copies_of_orl(images: int, seed: int = 0) -> FaceSet:
    """ORL, then shifted and noisy copies of it under new subjects."""
    orl, rng = facepca.load_faces(), np.random.default_rng(seed)
    sets, subjects = [orl.images], [orl.subjects]
    for copy in range(1, -(-images // len(orl))):
        shifted = np.roll(orl.images, rng.integers(-6, 7, 2), axis=(1, 2))
        noise = rng.integers(-12, 13, shifted.shape, dtype=np.int16)
        sets.append((shifted + noise).clip(0, 255).astype(np.uint8))
        subjects.append(np.char.add(f"c{copy}", orl.subjects))
    return FaceSet.from_arrays(np.concatenate(sets)[:images], np.concatenate(subjects)[:images])


def write_folder(faces: FaceSet, folder: Path, maxval: int = 255) -> Path:
    """A folder of PGM files per subject."""
    _, height, width = faces.images.shape
    for name, image in zip(faces.names, faces.images, strict=True):
        path = folder / f"{name}.pgm"
        path.parent.mkdir(parents=True, exist_ok=True)
        raster = (image.astype(np.uint16) * maxval // 255).astype(np.uint8)
        path.write_bytes(f"P5\n{width} {height}\n{maxval}\n".encode() + raster.tobytes())
    return folder


def crowd(people: int, seed: int) -> tuple[FaceSet, FaceSet]:
    """A gallery in which nine of ten people have one image, and one test image of each.

    A person is a fixed blend of two ORL subjects under a fixed smooth warp. Test images are made
    from photographs that no gallery image uses.
    """
    orl, rng = facepca.load_faces().images.reshape(40, 10, 112, 92), np.random.default_rng(seed)
    orl = np.array([rng.permutation(photographs) for photographs in orl], dtype=np.float32)
    gallery, owners, test = [], [], []
    for person in range(people):
        warp = ndimage.gaussian_filter(rng.normal(size=(2, 112, 92)), (0, 12, 12), mode="wrap")
        places = np.mgrid[:112, :92] + 4 * warp / warp.std()
        known = 3 if person % 10 == 0 else 1
        first, second = (
            orl[parent, [*rng.permutation(5)[:known], rng.integers(5, 10)]]
            for parent in rng.permutation(40)[:2]
        )
        blends = 0.6 * first + 0.4 * second
        images = [ndimage.map_coordinates(b, places, order=1, mode="nearest") for b in blends]
        gallery += images[:-1]
        owners += [person] * known
        test.append(images[-1])
    return FaceSet.from_arrays(np.rint(gallery), owners), FaceSet.from_arrays(
        np.rint(test), range(people)
    )


def cmu_archive() -> Path | None:
    """The CMU faces, where FACEPCA_TEST_DATA names a folder that holds them."""
    path = Path(os.environ.get("FACEPCA_TEST_DATA", "no such folder"), "cmu_faces.tar.gz")
    if not path.is_file():
        print("CMU is left out: set FACEPCA_TEST_DATA to a folder with cmu_faces.tar.gz.")
        return None
    return path


def many_small(folder: Path, images: int = 11_554, people: int = 68) -> Path:
    """An array file in the shape of CMU PIE at 32×32: ORL, mirrored too, moved and lit anew."""
    orl = facepca.load_faces(size="32x32").images.reshape(40, 10, 32, 32)
    orl, rng = np.concatenate([orl, orl[..., ::-1]]).astype(float), np.random.default_rng(0)
    subjects, ramp = np.arange(images) * people // images, np.linspace(-1, 1, 32)
    faces = [
        ndimage.shift(orl[who, rng.integers(10)], rng.normal(0, 1.2, 2), order=1, mode="nearest")
        * (0.8 + rng.uniform(-0.6, 0.6) * ramp + rng.uniform(-0.2, 0.2) * ramp[:, None])
        + rng.normal(0, 6, (32, 32))
        for who in subjects
    ]
    pixels = np.rint(faces).clip(0, 255).astype(np.uint8)
    np.savez(path := folder / "many_small.npz", images=pixels, subjects=subjects)
    return path
