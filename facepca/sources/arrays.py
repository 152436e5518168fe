"""Faces stored as arrays: NumPy's .npz and MATLAB's .mat. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facepca.base import InputError, some
from facepca.sources import limits

Arrays = tuple[NDArray[Any], NDArray[Any]]  # images, subjects

_MATLAB_TYPES = {"double": "float64", "single": "float32", "uint8": "uint8", "uint16": "uint16"}


def read_npz(path: Path) -> Arrays:
    """`images` of shape (n, height, width) and `subjects`."""
    with _damage(path), zipfile.ZipFile(path) as archive:
        found = [name.removesuffix(".npy") for name in archive.namelist()]
        _require(path, ("images", "subjects"), found, found)
        for name in ("images", "subjects"):
            with archive.open(f"{name}.npy") as stream:
                old = np.lib.format.read_magic(stream) == (1, 0)
                read = (
                    np.lib.format.read_array_header_1_0
                    if old
                    else np.lib.format.read_array_header_2_0
                )
                shape, _, dtype = read(stream)
            if dtype.hasobject:
                raise InputError(
                    f"{path.name} stores {name} as pickled Python objects, which could run code. "
                    "Save plain arrays, such as np.array(subjects, dtype=str)."
                )
            _check_shape(path, name, shape, dtype.itemsize)
        with np.load(path, allow_pickle=False) as arrays:
            return arrays["images"], arrays["subjects"]


def read_mat(path: Path) -> Arrays:
    """`fea`, with one square image per row in column-major order, and `gnd`."""
    from scipy import io as matlab  # slow to import, and rarely needed

    with _damage(path):
        if matlab.matlab.matfile_version(str(path))[0] == 2:
            raise InputError(
                f"{path.name} is a MATLAB 7.3 (HDF5) file. In MATLAB, save it again with "
                "save('faces.mat', 'fea', 'gnd', '-v7')."
            )
        found = {name: (shape, kind) for name, shape, kind in matlab.whosmat(str(path))}
        described = [f"{name} {shape}" for name, (shape, _) in found.items()]
        _require(path, ("fea", "gnd"), list(found), described)
        shape, kind = found["fea"]
        side = math.isqrt(shape[-1])
        if len(shape) != 2 or side * side != shape[1]:
            raise InputError(
                f"fea in {path.name} has shape {shape}, so its rows are not square images. "
                "Reshape them yourself and use FaceSet.from_arrays or an .npz file."
            )
        itemsize = np.dtype(_MATLAB_TYPES.get(kind, "int64")).itemsize
        _check_shape(path, "fea", (shape[0], side, side), itemsize)
        _check_shape(path, "gnd", found["gnd"][0], 8)
        arrays = matlab.loadmat(str(path), variable_names=["fea", "gnd"])
        images = arrays["fea"].reshape(-1, side, side).transpose(0, 2, 1)
        subjects = [np.asarray(cell).item() for cell in arrays["gnd"].ravel()]
        # MATLAB pads the rows of a character array with spaces.
        return images, np.array([s.rstrip() if isinstance(s, str) else s for s in subjects])


def _require(path: Path, wanted: tuple[str, str], names: list[str], described: list[str]) -> None:
    if not set(wanted) <= set(names):
        raise InputError(
            f"{path.name} must hold {' and '.join(wanted)}; it holds "
            f"{some(described, 10) or 'nothing'}."
        )


def _check_shape(path: Path, name: str, shape: tuple[int, ...], itemsize: int) -> None:
    if len(shape) < 3:
        limits.check_file_count(shape[0] if shape else 0, path.name)
        limits.check_file_size(math.prod(shape) * itemsize, f"{name} in {path.name}")
        return
    limits.check_file_count(shape[0], path.name)
    if shape[1] * shape[2] > limits.MAX_IMAGE_PIXELS:
        raise limits.too_many_pixels(f"Each image in {path.name} is {shape[2]}x{shape[1]}")
    limits.check_set_size(shape[0], math.prod(shape[1:]) * itemsize)


@contextmanager
def _damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # both readers raise many kinds on damaged data
        raise InputError(
            f"{path.name} is damaged or not a {path.suffix} file ({error})."
        ) from error
