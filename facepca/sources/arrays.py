"""Array files: NumPy's .npz and .npy, and MATLAB's .mat. Nothing is ever unpickled."""

import math
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepca._extras import optional
from facepca.base import InputError
from facepca.sources import limits

ARRAY_SUFFIXES = (".npz", ".npy", ".mat")

_MATLAB_BYTES = {"single": 4, "uint8": 1, "int8": 1, "logical": 1, "uint16": 2, "int16": 2}


class Stored(NamedTuple):
    """An array as its header describes it."""

    shape: tuple[int, ...]
    itemsize: int
    read: Callable[[], Any]


def read_arrays(paths: list[Path]) -> dict[str, NDArray[Any]]:
    """The arrays in these files by name, once their headers have passed the limits."""
    arrays: dict[str, NDArray[Any]] = {}
    for path in paths:
        with _damage(path):
            stored = dict({".npz": _npz, ".npy": _npy, ".mat": _mat}[path.suffix.lower()](path))
            size = sum(math.prod(shape) * itemsize for shape, itemsize, _ in stored.values())
            limits.check_array_size(size, path.name)
            arrays |= {name: _dense(one.read()) for name, one in stored.items()}
    return arrays


def _header(stream: IO[bytes], name: str, read: Callable[[], Any]) -> Stored:
    formats = np.lib.format
    old = formats.read_magic(stream) == (1, 0)
    shape, _, dtype = (formats.read_array_header_1_0 if old else formats.read_array_header_2_0)(
        stream
    )
    if dtype.hasobject:
        raise InputError(
            f"{name} is stored as pickled Python objects, which could run code. Save plain "
            "arrays, such as np.array(subjects, dtype=str)."
        )
    return Stored(shape, dtype.itemsize, read)


def _npy(path: Path) -> Iterator[tuple[str, Stored]]:
    with path.open("rb") as stream:
        yield path.stem, _header(stream, path.name, partial(np.load, path))


def _npz(path: Path) -> Iterator[tuple[str, Stored]]:
    def read(name: str) -> Any:
        with np.load(path) as arrays:
            return arrays[name]

    with zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]
        for name in ("images", "subjects") if {"images", "subjects"} <= set(names) else names:
            with archive.open(f"{name}.npy") as stream:
                yield name, _header(stream, f"{name} in {path.name}", partial(read, name))


def _mat(path: Path) -> Iterator[tuple[str, Stored]]:
    from scipy import io as matlab  # slow to import, and rarely needed

    def read(name: str) -> Any:
        return matlab.loadmat(str(path), variable_names=[name])[name]

    if matlab.matlab.matfile_version(str(path))[0] == 2:
        yield from _hdf5(path)
        return
    for name, shape, kind in matlab.whosmat(str(path)):
        if kind not in ("struct", "object", "function"):
            yield name, Stored(shape, _MATLAB_BYTES.get(kind, 8), partial(read, name))


def _hdf5(path: Path) -> Iterator[tuple[str, Stored]]:
    """MATLAB 7.3, which stores each array transposed, text as codes and cells as references."""
    h5py = optional("h5py", "h5py", "matlab", f"{path.name}, a MATLAB 7.3 file,")

    def value(file: Any, entry: Any) -> Any:
        array = np.asarray(entry).T
        if entry.attrs.get("MATLAB_class") == b"char":
            return np.array(["".join(map(chr, row)) for row in array])
        if array.dtype.kind == "O":
            return np.array([np.ravel(value(file, file[cell]))[0] for cell in array.ravel()])
        return array

    def read(name: str) -> Any:
        with h5py.File(path) as file:
            return value(file, file[name])

    with h5py.File(path) as file:
        for name in file:
            # A link or an external dataset would read some other file.
            if isinstance(file.get(name, getlink=True), h5py.HardLink):
                entry = file[name]
                if isinstance(entry, h5py.Dataset) and not (entry.external or entry.is_virtual):
                    yield name, Stored(entry.shape, entry.dtype.itemsize, partial(read, name))


def _dense(array: Any) -> NDArray[Any]:
    if hasattr(array, "toarray"):
        return array.toarray()
    if array.dtype.kind == "O":  # a cell array: of labels, or of images
        cells = [np.squeeze(cell) for cell in array.ravel()]
        array = np.array(cells if len({cell.shape for cell in cells}) == 1 else [])
    return np.char.rstrip(array) if array.dtype.kind == "U" else array  # MATLAB pads with spaces


@contextmanager
def _damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the readers raise many kinds on damaged data
        raise InputError(
            f"{path.name} is damaged or not a {path.suffix} file ({error})."
        ) from error
